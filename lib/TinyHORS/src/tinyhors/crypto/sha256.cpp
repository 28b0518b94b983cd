// SHA-256's buffering and padding.
#include "tinyhors/crypto/sha256.h"

#include "tinyhors/crypto/bytes.h"
#include "tinyhors/crypto/hash_common.h"

#if defined(TINYHORS_USE_AVR_ASSEMBLY)
extern "C" {
void tinyhors_sha256CompressInPlace(uint32_t state[8], uint8_t block[64]);
void tinyhors_sha256StoreBigEndian(uint8_t* out, const uint32_t* words, uint8_t count);
}
#endif

namespace tinyhors {
namespace {

// May overwrite the block.
TINYHORS_HASH_INLINE void compressInPlace(uint32_t state[8], uint8_t block[64]) {
#if defined(TINYHORS_USE_AVR_ASSEMBLY)
  tinyhors_sha256CompressInPlace(state, block);
#else
  sha256Compress(state, block);
#endif
}

TINYHORS_HASH_INLINE uint32_t swapBytes(uint32_t word) {
  return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

}  // namespace

#if defined(TINYHORS_USE_AVR_ASSEMBLY)
void sha256Compress(uint32_t state[8], const uint8_t block[64]) {
  uint8_t schedule[64];
  hashCopy(schedule, block, sizeof schedule);
  compressInPlace(state, schedule);
}
#elif !defined(TINYHORS_USE_EXTERNAL)
void sha256Compress(uint32_t state[8], const uint8_t block[64]) {
  portable::sha256Compress(state, block);
}
#endif

void Sha256::absorbPrefix(Midstate& midstate, const uint8_t block[64]) {
  portable::setInitialWords(midstate.words);
  sha256Compress(midstate.words, block);
}

void Sha256::begin() {
  length_ = 0;
  portable::setInitialWords(state_);
}

void Sha256::begin(const Midstate& midstate) {
  length_ = sizeof block_;
  hashCopy(state_, midstate.words, sizeof state_);
}

void Sha256::update(const uint8_t* data, size_t length) {
  const uint_fast8_t used = length_ % sizeof block_;
  if (length >= sizeof block_ - used) {
    updateAcrossBlocks(data, length);
  } else if (length != 0) {  // else data may be null
    length_ += length;
    hashCopy(block_ + used, data, length);
  }
}

// Apart from update(), so that a short piece does not pay for saving this loop's registers.
TINYHORS_HASH_NOINLINE void Sha256::updateAcrossBlocks(const uint8_t* data, size_t length) {
  uint_fast8_t room = sizeof block_ - length_ % sizeof block_;
  length_ += length;
  do {
    hashCopy(block_ + sizeof block_ - room, data, room);
    compressInPlace(state_, block_);
    data += room;
    length -= room;
    room = sizeof block_;
  } while (length >= sizeof block_);
  hashCopy(block_, data, length);
}

void Sha256::finish(uint8_t digest[32]) {
  uint_fast8_t used = length_ % sizeof block_;
  block_[used++] = 0x80;
  if (used > 56) {
    memset(block_ + used, 0, sizeof block_ - used);
    compressInPlace(state_, block_);
    used = 0;
  }
  // The length in bits has at most 35 of its 64.
  memset(block_ + used, 0, 59 - used);
  block_[59] = static_cast<uint8_t>(length_ >> 24) >> 5;
  store32(block_ + 60, swapBytes(length_ << 3));
  compressInPlace(state_, block_);
#if defined(TINYHORS_USE_AVR_ASSEMBLY)
  tinyhors_sha256StoreBigEndian(digest, state_, 8);
#else
  for (size_t i = 0; i < 8; ++i) store32(digest + 4 * i, swapBytes(state_[i]));
#endif
}

}  // namespace tinyhors
