// TVPD-HORS's public key: a one-hash Bloom filter under a mask (docs/formats.md, "The filter").
// Only verifiers and key generators need it.
//
//   published key = f(R, counter, commitmentColumn) | filter xor mask
#pragma once

#include <stdint.h>

#include "tinyhors/crypto/bytes.h"
#include "tinyhors/scheme/label.h"

namespace tinyhors {

constexpr uint16_t commitmentColumn = 0xFFFF;
constexpr uint8_t commitmentBytes = 16;

// A secret's hash is f's parts 0 and 1, read as eight words.
constexpr uint8_t filterHashParts = 2;
constexpr uint8_t filterHashWords = 8;
constexpr uint8_t filterHashBytes = 4 * filterHashWords;

// Bit b of a filter is bit b % 8 of byte b / 8, and its mask comes in AES blocks.
constexpr uint8_t maskBlockBits = 128;

// Block `block` of the mask is this label, encrypted under the counter's R.
inline void makeMaskLabel(uint8_t label[16], const Identity& key, uint32_t counter,
                          uint32_t block) {
  makeLabel(label, key, Use::mask, block, counter);
}

// `Partitions` consecutive primes, end to end. A secret has one bit in each.
template <uint8_t Partitions>
class FilterLayout {
 public:
  struct Partition {
    uint32_t firstBit;
    uint32_t size;
    uint64_t reciprocal;  // 2^64 / size, rounded up
  };

  explicit FilterLayout(uint16_t firstPrime) {
    uint32_t size = firstPrime;
    for (Partition& partition : partitions_) {
      while (!isPrime(size)) ++size;
      partition = {bits_, size, ~static_cast<uint64_t>(0) / size + 1};
      bits_ += size++;
    }
  }

  const Partition& partition(uint8_t number) const { return partitions_[number]; }
  uint32_t bytes() const { return (bits_ + 7) / 8; }
  uint32_t publishedBytes() const { return commitmentBytes + bytes(); }

  // Which of the hash's words a partition reduces modulo its size.
  static uint8_t wordOf(uint8_t number) { return number % filterHashWords; }

  uint32_t bitOf(const uint8_t hash[filterHashBytes], uint8_t number) const {
    const Partition& partition = partitions_[number];
    // The remainder without a division: the quotient's fraction, times the size. Its top 48 bits,
    // rounded up, are exact enough for sizes below 2^15 and keep the product in 64 bits.
    const uint64_t fraction = partition.reciprocal * load32(hash + 4 * wordOf(number));
    return partition.firstBit +
           static_cast<uint32_t>(((fraction >> 16) + 1) * partition.size >> 48);
  }

 private:
  static bool isPrime(uint32_t number) {
    for (uint32_t divisor = 2; divisor * divisor <= number; ++divisor) {
      if (number % divisor == 0) return false;
    }
    return true;
  }

  Partition partitions_[Partitions];
  uint32_t bits_ = 0;
};

}  // namespace tinyhors
