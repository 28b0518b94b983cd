// What the portable SHA-256 and BLAKE2s share.
#pragma once

#include <stdint.h>

#if defined(__AVR__)
#include <avr/pgmspace.h>
#endif

// Tables stay in flash on AVR, where a large sketch can push them above 64 KB.
#if defined(__AVR_HAVE_ELPM__)
#define TINYHORS_HASH_TABLE PROGMEM
#define TINYHORS_HASH_WORD(table, i) pgm_read_dword_far(pgm_get_far_address(table) + 4U * (i))
#define TINYHORS_HASH_BYTE(table, i) pgm_read_byte_far(pgm_get_far_address(table) + (i))
#elif defined(__AVR__)
#define TINYHORS_HASH_TABLE PROGMEM
#define TINYHORS_HASH_WORD(table, i) pgm_read_dword(&(table)[i])
#define TINYHORS_HASH_BYTE(table, i) pgm_read_byte(&(table)[i])
#else
#define TINYHORS_HASH_TABLE
#define TINYHORS_HASH_WORD(table, i) (table)[i]
#define TINYHORS_HASH_BYTE(table, i) (table)[i]
#endif

// -Os would otherwise turn each rotation into a call, and on AVR into a loop as well.
#if defined(__GNUC__)
#define TINYHORS_HASH_INLINE inline __attribute__((always_inline))
#else
#define TINYHORS_HASH_INLINE inline
#endif

namespace tinyhors {
namespace portable {

TINYHORS_HASH_INLINE uint32_t rotateRight(uint32_t word, unsigned count) {
  return word >> count | word << (32 - count);
}

// Both hashes start from the same eight words (FIPS 180-4 section 5.3.3, RFC 7693 section 2.6).
inline void setInitialWords(uint32_t words[8]) {
  words[0] = 0x6A09E667;
  words[1] = 0xBB67AE85;
  words[2] = 0x3C6EF372;
  words[3] = 0xA54FF53A;
  words[4] = 0x510E527F;
  words[5] = 0x9B05688C;
  words[6] = 0x1F83D9AB;
  words[7] = 0x5BE0CD19;
}

}  // namespace portable
}  // namespace tinyhors
