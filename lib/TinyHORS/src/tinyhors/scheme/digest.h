// The digest that picks a signature's secrets (docs/formats.md, "Signature").
#pragma once

#include <stdint.h>
#include <string.h>

#include "tinyhors/scheme/suite.h"

namespace tinyhors {

// Hashes the first block, which is the same for every signature of a key.
template <class Hash>
void absorbIdentity(typename Hash::Midstate& midstate, const Identity& key) {
  uint8_t prefix[64] = {};
  // "TinyHORS", as numbers: a string would take RAM on AVR.
  store32(prefix, 0x796E6954UL);
  store32(prefix + 4, 0x53524F48UL);
  memcpy(prefix + 8, &key, sizeof key);
  Hash::absorbPrefix(midstate, prefix);
}

// `header` is a signature up to its secrets. The message goes into `hash` next.
template <class Suite>
void beginDigest(typename Suite::Hash& hash, const typename Suite::Hash::Midstate& midstate,
                 const uint8_t header[Suite::secretsOffset]) {
  hash.begin(midstate);
  hash.update(header + Suite::randomizerOffset, randomizerBytes);
  hash.update(header + Suite::positionOffset, Suite::positionBytes);
}

template <class Suite>
Position positionOf(const uint8_t header[Suite::secretsOffset]) {
  Position position = {0, 0};
  memcpy(&position, header + Suite::positionOffset, Suite::positionBytes);
  return position;
}

template <class Suite>
void makeHeader(uint8_t header[Suite::secretsOffset], const typename Suite::Prf& prf,
                const Identity& key, const Position& position) {
  uint8_t block[Suite::Prf::blockBytes];
  uint8_t label[16];
  makeLabel(label, key, Use::randomizer, position.run, position.step);
  prf.derive(block, label, sizeof label);
  memcpy(header, &key, sizeof key);
  memcpy(header + Suite::positionOffset, &position, Suite::positionBytes);
  memcpy(header + Suite::randomizerOffset, block, randomizerBytes);
  wipe(block, sizeof block);
}

}  // namespace tinyhors
