// AES-128 in plain C++. A column is one 32-bit word, with row 0 in its low byte.
//
// The S-box is indexed by secrets, so the time is constant only where no cache lies before it.
#include "tinyhors/crypto/aes128.h"
#include "tinyhors/crypto/bytes.h"

#if defined(__AVR__)
#include <avr/pgmspace.h>
#define TINYHORS_IN_FLASH PROGMEM
#else
#define TINYHORS_IN_FLASH
#endif

// Builds for size would otherwise pay for a call at each byte.
#if defined(__GNUC__) && !defined(__AVR__)
#define TINYHORS_INLINE inline __attribute__((always_inline))
#else
#define TINYHORS_INLINE inline
#endif

namespace tinyhors {
namespace portable {
namespace {

const uint8_t sbox[256] TINYHORS_IN_FLASH = {
    0x63, 0x7c, 0x77, 0x7b, 0xf2, 0x6b, 0x6f, 0xc5, 0x30, 0x01, 0x67, 0x2b, 0xfe, 0xd7, 0xab, 0x76,
    0xca, 0x82, 0xc9, 0x7d, 0xfa, 0x59, 0x47, 0xf0, 0xad, 0xd4, 0xa2, 0xaf, 0x9c, 0xa4, 0x72, 0xc0,
    0xb7, 0xfd, 0x93, 0x26, 0x36, 0x3f, 0xf7, 0xcc, 0x34, 0xa5, 0xe5, 0xf1, 0x71, 0xd8, 0x31, 0x15,
    0x04, 0xc7, 0x23, 0xc3, 0x18, 0x96, 0x05, 0x9a, 0x07, 0x12, 0x80, 0xe2, 0xeb, 0x27, 0xb2, 0x75,
    0x09, 0x83, 0x2c, 0x1a, 0x1b, 0x6e, 0x5a, 0xa0, 0x52, 0x3b, 0xd6, 0xb3, 0x29, 0xe3, 0x2f, 0x84,
    0x53, 0xd1, 0x00, 0xed, 0x20, 0xfc, 0xb1, 0x5b, 0x6a, 0xcb, 0xbe, 0x39, 0x4a, 0x4c, 0x58, 0xcf,
    0xd0, 0xef, 0xaa, 0xfb, 0x43, 0x4d, 0x33, 0x85, 0x45, 0xf9, 0x02, 0x7f, 0x50, 0x3c, 0x9f, 0xa8,
    0x51, 0xa3, 0x40, 0x8f, 0x92, 0x9d, 0x38, 0xf5, 0xbc, 0xb6, 0xda, 0x21, 0x10, 0xff, 0xf3, 0xd2,
    0xcd, 0x0c, 0x13, 0xec, 0x5f, 0x97, 0x44, 0x17, 0xc4, 0xa7, 0x7e, 0x3d, 0x64, 0x5d, 0x19, 0x73,
    0x60, 0x81, 0x4f, 0xdc, 0x22, 0x2a, 0x90, 0x88, 0x46, 0xee, 0xb8, 0x14, 0xde, 0x5e, 0x0b, 0xdb,
    0xe0, 0x32, 0x3a, 0x0a, 0x49, 0x06, 0x24, 0x5c, 0xc2, 0xd3, 0xac, 0x62, 0x91, 0x95, 0xe4, 0x79,
    0xe7, 0xc8, 0x37, 0x6d, 0x8d, 0xd5, 0x4e, 0xa9, 0x6c, 0x56, 0xf4, 0xea, 0x65, 0x7a, 0xae, 0x08,
    0xba, 0x78, 0x25, 0x2e, 0x1c, 0xa6, 0xb4, 0xc6, 0xe8, 0xdd, 0x74, 0x1f, 0x4b, 0xbd, 0x8b, 0x8a,
    0x70, 0x3e, 0xb5, 0x66, 0x48, 0x03, 0xf6, 0x0e, 0x61, 0x35, 0x57, 0xb9, 0x86, 0xc1, 0x1d, 0x9e,
    0xe1, 0xf8, 0x98, 0x11, 0x69, 0xd9, 0x8e, 0x94, 0x9b, 0x1e, 0x87, 0xe9, 0xce, 0x55, 0x28, 0xdf,
    0x8c, 0xa1, 0x89, 0x0d, 0xbf, 0xe6, 0x42, 0x68, 0x41, 0x99, 0x2d, 0x0f, 0xb0, 0x54, 0xbb, 0x16,
};

TINYHORS_INLINE uint32_t substitute(uint8_t byte) {
#if defined(__AVR_HAVE_ELPM__)
  // A sketch's own PROGMEM data can push the table beyond the reach of a 16-bit pointer.
  return pgm_read_byte_far(pgm_get_far_address(sbox) + byte);
#elif defined(__AVR__)
  return pgm_read_byte(sbox + byte);
#else
  return sbox[byte];
#endif
}

// SubBytes and ShiftRows for one column: each row comes from its own word.
TINYHORS_INLINE uint32_t gather(uint32_t row0, uint32_t row1, uint32_t row2, uint32_t row3) {
  return substitute(static_cast<uint8_t>(row0)) | substitute(static_cast<uint8_t>(row1 >> 8)) << 8 |
         substitute(static_cast<uint8_t>(row2 >> 16)) << 16 |
         substitute(static_cast<uint8_t>(row3 >> 24)) << 24;
}

TINYHORS_INLINE uint32_t rotateRight(uint32_t word, uint8_t bits) {
  return word >> bits | word << (32 - bits);
}

// Doubles four field elements. It subtracts, since some multipliers finish early on small numbers.
TINYHORS_INLINE uint32_t doubleBytes(uint32_t word) {
  const uint32_t high = word & 0x80808080;
  return (word ^ high) << 1 ^ ((high - (high >> 7)) & 0x1b1b1b1b);
}

TINYHORS_INLINE uint32_t mixColumn(uint32_t column) {
  const uint32_t next = rotateRight(column, 8);
  const uint32_t pairs = column ^ next;
  return doubleBytes(pairs) ^ next ^ rotateRight(pairs, 16);
}

// Where words must be aligned, this spares the call that load32() makes to memcpy().
TINYHORS_INLINE uint32_t loadColumn(const uint8_t in[4]) {
#if defined(__arm__) && !defined(__ARM_FEATURE_UNALIGNED)
  return in[0] | in[1] << 8 | in[2] << 16 | static_cast<uint32_t>(in[3]) << 24;
#else
  return load32(in);
#endif
}

}  // namespace

void aes128Expand(Aes128& aes, const uint8_t key[16]) {
  memcpy(aes.roundKeys, key, 16);
  uint32_t word = loadColumn(key + 12);
  uint32_t roundConstant = 1;
  for (size_t at = 16; at < sizeof aes.roundKeys; at += 4) {
    if (at % 16 == 0) {
      word = rotateRight(gather(word, word, word, word), 8) ^ roundConstant;
      roundConstant = doubleBytes(roundConstant);
    }
    word ^= loadColumn(aes.roundKeys + at - 16);
    store32(aes.roundKeys + at, word);
  }
}

void aes128Encrypt(uint8_t out[16], const Aes128& aes, const uint8_t in[16]) {
  const uint8_t* key = aes.roundKeys;
  const uint8_t* const lastKey = key + 160;
  uint32_t column0 = loadColumn(in);
  uint32_t column1 = loadColumn(in + 4);
  uint32_t column2 = loadColumn(in + 8);
  uint32_t column3 = loadColumn(in + 12);
  for (;;) {
    const uint32_t keyed0 = column0 ^ loadColumn(key);
    const uint32_t keyed1 = column1 ^ loadColumn(key + 4);
    const uint32_t keyed2 = column2 ^ loadColumn(key + 8);
    const uint32_t keyed3 = column3 ^ loadColumn(key + 12);
    column0 = gather(keyed0, keyed1, keyed2, keyed3);
    column1 = gather(keyed1, keyed2, keyed3, keyed0);
    column2 = gather(keyed2, keyed3, keyed0, keyed1);
    column3 = gather(keyed3, keyed0, keyed1, keyed2);
    key += 16;
    if (key == lastKey) break;
    column0 = mixColumn(column0);
    column1 = mixColumn(column1);
    column2 = mixColumn(column2);
    column3 = mixColumn(column3);
  }
  store32(out, column0 ^ loadColumn(key));
  store32(out + 4, column1 ^ loadColumn(key + 4));
  store32(out + 8, column2 ^ loadColumn(key + 8));
  store32(out + 12, column3 ^ loadColumn(key + 12));
}

}  // namespace portable

#if defined(TINYHORS_USE_PORTABLE) || defined(TINYHORS_USE_AVR_ASSEMBLY)

void aes128Expand(Aes128& aes, const uint8_t key[16]) { portable::aes128Expand(aes, key); }

void aes128Encrypt(uint8_t out[16], const Aes128& aes, const uint8_t in[16]) {
  portable::aes128Encrypt(out, aes, in);
}

#endif

}  // namespace tinyhors
