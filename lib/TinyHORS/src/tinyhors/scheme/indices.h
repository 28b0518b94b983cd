// From a digest to k distinct indices, ascending (docs/formats.md, "Indices").
//
// The digest is public once it is signed, so nothing here needs to take constant time.
#pragma once

#include <stdint.h>
#include <string.h>

#include "tinyhors/scheme/suite.h"

namespace tinyhors {

// Cuts a digest into numbers of `Bits` bits, most significant bit first.
template <uint8_t Bits>
class FieldReader {
 public:
  static constexpr uint8_t fieldCount = 8 * digestBytes / Bits;

  explicit FieldReader(const uint8_t digest[digestBytes]) : byte_(digest) {}

  uint16_t next() {
    if (Bits == 8) return *byte_++;
    // For 6, 7, 9 and 10 bits, two bytes always hold a field and never pass the digest's end.
    const uint16_t pair = static_cast<uint16_t>(byte_[0]) << 8 | byte_[1];
    const uint16_t field = static_cast<uint16_t>(pair << offset_) >> (16 - Bits);
    offset_ += Bits;
    byte_ += offset_ >> 3;
    offset_ &= 7;
    return field;
  }

 private:
  const uint8_t* byte_;
  uint8_t offset_ = 0;
};

// Adds `value` to the `count` ascending numbers in `sorted`, unless it is one of them.
inline bool insertDistinct(uint16_t* sorted, uint8_t count, uint16_t value) {
  uint16_t* const end = sorted + count;
  uint16_t* gap = end;
  while (gap != sorted) {
    const uint16_t below = gap[-1];
    if (below < value) break;
    if (below == value) {
      for (; gap != end; ++gap) gap[0] = gap[1];
      return false;
    }
    *gap-- = below;
  }
  *gap = value;
  return true;
}

// LiteQS and TVPD-HORS: skip repeats, and hash again when the fields run out.
// Overwrites `digest` and `hash`. Returns how many extra hashes it took.
template <class Suite>
uint32_t skipRepeatedFields(uint16_t indices[Suite::k], uint8_t digest[digestBytes],
                            typename Suite::Hash& hash) {
  uint8_t chosen = 0;
  for (uint32_t retries = 0;; ++retries) {
    FieldReader<Suite::indexBits> fields(digest);
    for (uint8_t left = fields.fieldCount; left != 0; --left) {
      if (insertDistinct(indices, chosen, fields.next()) && ++chosen == Suite::k) return retries;
    }
    hash.begin();
    hash.update(digest, digestBytes);
    hash.finish(digest);
  }
}

constexpr uint8_t mumPadCount = 3;

// XORs BLAKE2s-256("TinyHORS pad N") into `digest`, for N = `pad` + 1.
void applyMumPad(uint8_t digest[digestBytes], uint8_t pad);

template <class Suite>
bool takeFieldsIfDistinct(uint16_t indices[Suite::k], const uint8_t candidate[digestBytes]) {
  FieldReader<Suite::indexBits> fields(candidate);
  for (uint8_t chosen = 0; chosen < Suite::k; ++chosen) {
    if (!insertDistinct(indices, chosen, fields.next())) return false;
  }
  return true;
}

// MUM-HORS: the first candidate without a repeat, from the digest, its pads, then a counter.
// Overwrites `digest` and `hash`. Returns how many candidates it refused.
template <class Suite>
uint32_t findDistinctCandidate(uint16_t indices[Suite::k], uint8_t digest[digestBytes],
                               typename Suite::Hash& hash) {
  uint8_t hashed[digestBytes];
  const uint8_t* candidate = digest;
  uint32_t retries = 0;
  for (; !takeFieldsIfDistinct<Suite>(indices, candidate); ++retries) {
    if (retries < mumPadCount) {
      applyMumPad(digest, retries);
      continue;
    }
    uint8_t counter[4];
    store32(counter, retries - mumPadCount + 1);
    hash.begin();
    hash.update(digest, digestBytes);
    hash.update(counter, sizeof counter);
    hash.finish(hashed);
    candidate = hashed;
  }
  return retries;
}

template <class Suite>
uint32_t chooseIndices(uint16_t indices[Suite::k], uint8_t digest[digestBytes],
                       typename Suite::Hash& hash) {
  return Suite::scheme == Scheme::mumHors ? findDistinctCandidate<Suite>(indices, digest, hash)
                                          : skipRepeatedFields<Suite>(indices, digest, hash);
}

}  // namespace tinyhors
