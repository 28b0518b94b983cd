// SHA-256's buffering and padding.
#include "tinyhors/crypto/sha256.h"

#include "tinyhors/crypto/bytes.h"
#include "tinyhors/crypto/hash_common.h"

namespace tinyhors {
namespace {

inline void storeBigEndian(uint8_t out[4], uint32_t word) {
  store32(out, word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24);
}

}  // namespace

#if !defined(TINYHORS_USE_EXTERNAL)
void sha256Compress(uint32_t state[8], const uint8_t block[64]) {
  portable::sha256Compress(state, block);
}
#endif

void Sha256::absorbPrefix(Midstate& midstate, const uint8_t block[64]) {
  portable::setInitialWords(midstate.words);
  sha256Compress(midstate.words, block);
}

void Sha256::begin() {
  portable::setInitialWords(state_);
  length_ = 0;
}

void Sha256::begin(const Midstate& midstate) {
  memcpy(state_, midstate.words, sizeof state_);
  length_ = sizeof block_;
}

void Sha256::update(const uint8_t* data, size_t length) {
  if (length == 0) return;  // data may be null
  size_t used = length_ % sizeof block_;
  length_ += length;
  if (used != 0 && length >= sizeof block_ - used) {
    const size_t room = sizeof block_ - used;
    memcpy(block_ + used, data, room);
    sha256Compress(state_, block_);
    data += room;
    length -= room;
    used = 0;
  }
  for (; length >= sizeof block_; data += sizeof block_, length -= sizeof block_) {
    sha256Compress(state_, data);
  }
  memcpy(block_ + used, data, length);
}

void Sha256::finish(uint8_t digest[32]) {
  size_t used = length_ % sizeof block_;
  block_[used++] = 0x80;
  memset(block_ + used, 0, sizeof block_ - used);
  if (used > 56) {
    sha256Compress(state_, block_);
    memset(block_, 0, sizeof block_);
  }
  storeBigEndian(block_ + 56, length_ >> 29);
  storeBigEndian(block_ + 60, length_ << 3);
  sha256Compress(state_, block_);
  for (size_t i = 0; i < 8; ++i) storeBigEndian(digest + 4 * i, state_[i]);
}

}  // namespace tinyhors
