// AES on several registers at once, for any register width.
//
// A file defines TINYHORS_TARGET, the attribute that names its instructions, before it includes
// this. `Lanes` wraps a register of Lanes::blocks blocks. Each kernel does as many whole groups of
// `Ways` registers as it can, and returns how many blocks or keys that was.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/kernels.h"

namespace tinyhors::host {

constexpr int aesRounds = 10;
constexpr int roundConstants[aesRounds] = {1, 2, 4, 8, 16, 32, 64, 128, 0x1B, 0x36};

// With the rotated last word in every column, ShiftRows does nothing, so a last round gives
// SubWord. Unlike aeskeygenassist, that pipelines and comes in every width.
template <class Lanes>
TINYHORS_TARGET typename Lanes::Register nextRoundKey(typename Lanes::Register key, int round) {
  const auto rotated = Lanes::shuffle(key, Lanes::everyWord(0x0C0F0E0D));
  const auto substituted = Lanes::lastRound(rotated, Lanes::everyWord(roundConstants[round]));
  key ^= Lanes::template shiftUp<4>(key);
  key ^= Lanes::template shiftUp<8>(key);
  return key ^ substituted;
}

template <class Lanes, size_t Ways>
TINYHORS_TARGET size_t encryptGroups(uint8_t* blocks, const Aes128& aes, size_t count) {
  constexpr size_t group = Ways * Lanes::blocks;
  constexpr size_t stride = 16 * Lanes::blocks;
  for (size_t left = count / group; left != 0; --left, blocks += 16 * group) {
    typename Lanes::Register state[Ways];
    auto key = Lanes::everyBlock(aes.roundKeys);
    TINYHORS_UNROLL
    for (size_t way = 0; way < Ways; ++way)
      state[way] = Lanes::load(blocks + way * stride, 16) ^ key;
    TINYHORS_UNROLL
    for (int round = 1; round < aesRounds; ++round) {
      key = Lanes::everyBlock(aes.roundKeys + 16 * round);
      TINYHORS_UNROLL
      for (size_t way = 0; way < Ways; ++way) state[way] = Lanes::round(state[way], key);
    }
    key = Lanes::everyBlock(aes.roundKeys + 16 * aesRounds);
    TINYHORS_UNROLL
    for (size_t way = 0; way < Ways; ++way) {
      Lanes::store(blocks + way * stride, 16, Lanes::lastRound(state[way], key));
    }
  }
  return count - count % group;
}

// The round keys are made as they are needed, and never leave the registers.
template <class Lanes, size_t Ways, size_t TweaksPerKey>
TINYHORS_TARGET size_t oneWayGroups(uint8_t* tweaks, const uint8_t* keys, size_t keyCount) {
  constexpr size_t group = Ways * Lanes::blocks;
  constexpr size_t stride = 16 * Lanes::blocks;
  constexpr size_t tweakBytes = 16 * TweaksPerKey;
  for (size_t left = keyCount / group; left != 0; --left) {
    typename Lanes::Register key[Ways];
    typename Lanes::Register state[Ways][TweaksPerKey];
    TINYHORS_UNROLL
    for (size_t way = 0; way < Ways; ++way) {
      key[way] = Lanes::load(keys + way * stride, 16);
      for (size_t part = 0; part < TweaksPerKey; ++part) {
        state[way][part] =
            Lanes::load(tweaks + way * stride * TweaksPerKey + 16 * part, tweakBytes) ^ key[way];
      }
    }
    TINYHORS_UNROLL
    for (int round = 0; round < aesRounds - 1; ++round) {
      TINYHORS_UNROLL
      for (size_t way = 0; way < Ways; ++way) {
        key[way] = nextRoundKey<Lanes>(key[way], round);
        for (auto& block : state[way]) block = Lanes::round(block, key[way]);
      }
    }
    TINYHORS_UNROLL
    for (size_t way = 0; way < Ways; ++way) {
      const auto last =
          nextRoundKey<Lanes>(key[way], aesRounds - 1) ^ Lanes::load(keys + way * stride, 16);
      for (size_t part = 0; part < TweaksPerKey; ++part) {
        Lanes::store(tweaks + way * stride * TweaksPerKey + 16 * part, tweakBytes,
                     Lanes::lastRound(state[way][part], last));
      }
    }
    keys += 16 * group;
    tweaks += tweakBytes * group;
  }
  return keyCount - keyCount % group;
}

}  // namespace tinyhors::host
