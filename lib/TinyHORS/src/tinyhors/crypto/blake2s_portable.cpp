// BLAKE2s's compression function in plain C++ (RFC 7693 section 3.2).
#include "tinyhors/crypto/blake2s.h"
#include "tinyhors/crypto/bytes.h"
#include "tinyhors/crypto/hash_common.h"

namespace tinyhors {
namespace portable {
namespace {

// Each round's order of message words.
const uint8_t sigma[10 * 16] TINYHORS_HASH_TABLE = {
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,  //
    14, 10, 4,  8,  9,  15, 13, 6,  1,  12, 0,  2,  11, 7,  5,  3,   //
    11, 8,  12, 0,  5,  2,  15, 13, 10, 14, 3,  6,  7,  1,  9,  4,   //
    7,  9,  3,  1,  13, 12, 11, 14, 2,  6,  5,  10, 4,  0,  15, 8,   //
    9,  0,  5,  7,  2,  4,  10, 15, 14, 1,  11, 12, 6,  8,  3,  13,  //
    2,  12, 6,  10, 0,  11, 8,  3,  4,  13, 7,  5,  15, 14, 1,  9,   //
    12, 5,  1,  15, 14, 13, 4,  10, 0,  7,  6,  3,  9,  2,  8,  11,  //
    13, 11, 7,  14, 12, 1,  3,  9,  5,  0,  15, 4,  8,  6,  2,  10,  //
    6,  15, 14, 9,  11, 3,  0,  8,  12, 2,  13, 7,  1,  4,  10, 5,   //
    10, 2,  8,  4,  7,  6,  1,  5,  15, 11, 9,  14, 3,  12, 13, 0};

// The function G, on the two message words that sigma names from `at` on.
TINYHORS_HASH_INLINE void mix(uint32_t& a, uint32_t& b, uint32_t& c, uint32_t& d,
                              const uint8_t block[64], unsigned at) {
  a += load32(block + 4 * TINYHORS_HASH_BYTE(sigma, at)) + b;
  d = rotateRight(d ^ a, 16);
  c += d;
  b = rotateRight(b ^ c, 12);
  a += load32(block + 4 * TINYHORS_HASH_BYTE(sigma, at + 1)) + b;
  d = rotateRight(d ^ a, 8);
  c += d;
  b = rotateRight(b ^ c, 7);
}

}  // namespace

void blake2sCompress(uint32_t state[8], const uint8_t block[64], uint32_t length, bool last) {
  uint32_t v[16];
  memcpy(v, state, 32);
  setInitialWords(v + 8);
  v[12] ^= length;
  if (last) v[14] = ~v[14];
#if (defined(__x86_64__) || defined(__aarch64__)) && (defined(__clang__) || __GNUC__ >= 8)
#pragma GCC unroll 10
#endif
  for (unsigned at = 0; at < sizeof sigma; at += 16) {
    mix(v[0], v[4], v[8], v[12], block, at);
    mix(v[1], v[5], v[9], v[13], block, at + 2);
    mix(v[2], v[6], v[10], v[14], block, at + 4);
    mix(v[3], v[7], v[11], v[15], block, at + 6);
    mix(v[0], v[5], v[10], v[15], block, at + 8);
    mix(v[1], v[6], v[11], v[12], block, at + 10);
    mix(v[2], v[7], v[8], v[13], block, at + 12);
    mix(v[3], v[4], v[9], v[14], block, at + 14);
  }
  for (unsigned i = 0; i < 8; ++i) state[i] ^= v[i] ^ v[i + 8];
  wipe(v, sizeof v);  // the block may hold a key
}

}  // namespace portable
}  // namespace tinyhors
