// BLAKE2s's buffering and padding, and the one-block hashes of a secret key.
#include "tinyhors/crypto/blake2s.h"

#include "tinyhors/crypto/bytes.h"
#include "tinyhors/crypto/hash_common.h"

namespace tinyhors {
namespace {

void setInitialState(uint32_t state[8]) {
  portable::setInitialWords(state);
  state[0] ^= 0x01010020;  // fanout and depth 1, no key, a 32-byte digest
}

}  // namespace

void blake2sCompress(uint32_t state[8], const uint8_t block[64], uint32_t length, bool last) {
  portable::blake2sCompress(state, block, length, last);
}

void Blake2s::absorbPrefix(Midstate& midstate, const uint8_t block[64]) {
  setInitialState(midstate.words);
  blake2sCompress(midstate.words, block, 64, false);
}

void Blake2s::begin() {
  setInitialState(state_);
  compressed_ = 0;
  used_ = 0;
}

void Blake2s::begin(const Midstate& midstate) {
  memcpy(state_, midstate.words, sizeof state_);
  compressed_ = sizeof block_;
  used_ = 0;
}

void Blake2s::update(const uint8_t* data, size_t length) {
  while (length != 0) {
    // A full block waits for more data, because the last one is compressed differently.
    if (used_ == sizeof block_) {
      compressed_ += sizeof block_;
      blake2sCompress(state_, block_, compressed_, false);
      used_ = 0;
    }
    const size_t room = sizeof block_ - used_;
    const size_t taken = length < room ? length : room;
    memcpy(block_ + used_, data, taken);
    used_ += taken;
    data += taken;
    length -= taken;
  }
}

void Blake2s::finish(uint8_t digest[32]) {
  memset(block_ + used_, 0, sizeof block_ - used_);
  blake2sCompress(state_, block_, compressed_ + used_, true);
  memcpy(digest, state_, sizeof state_);
}

void blake2sKeyed(uint8_t out[32], const uint8_t key[32], const uint8_t* data, uint8_t length) {
  Blake2s hash;
  hash.begin();
  hash.update(key, 32);
  hash.update(data, length);
  hash.finish(out);
  wipe(&hash, sizeof hash);
}

void blake2sSeries(uint8_t* out, const uint8_t key[32], const uint8_t label[16],
                   const uint16_t* values, uint8_t count) {
  uint8_t current[16];
  memcpy(current, label, sizeof current);
  for (; count != 0; --count, out += 32) {
    store16(current + 4, *values++);
    blake2sKeyed(out, key, current, sizeof current);
  }
}

}  // namespace tinyhors
