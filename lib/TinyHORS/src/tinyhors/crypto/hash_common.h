// What the C++ of SHA-256 and BLAKE2s shares.
#pragma once

#include <stdint.h>
#include <string.h>

#include "tinyhors/crypto/backend.h"
#include "tinyhors/crypto/hash_constants.h"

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
#define TINYHORS_HASH_NOINLINE __attribute__((noinline))
#else
#define TINYHORS_HASH_INLINE inline
#define TINYHORS_HASH_NOINLINE
#endif

#if defined(TINYHORS_USE_AVR_ASSEMBLY)
extern "C" void tinyhors_hashCopy(void* to, const void* from, uint8_t length);
#endif

namespace tinyhors {

// Copies at most a block.
TINYHORS_HASH_INLINE void hashCopy(void* to, const void* from, uint_fast8_t length) {
#if defined(TINYHORS_USE_AVR_ASSEMBLY)
  tinyhors_hashCopy(to, from, length);
#else
  memcpy(to, from, length);
#endif
}

namespace portable {

TINYHORS_HASH_INLINE uint32_t rotateRight(uint32_t word, unsigned count) {
  return word >> count | word << (32 - count);
}

TINYHORS_HASH_NOINLINE inline void setInitialWords(uint32_t words[8]) {
  words[0] = TINYHORS_HASH_IV0;
  words[1] = TINYHORS_HASH_IV1;
  words[2] = TINYHORS_HASH_IV2;
  words[3] = TINYHORS_HASH_IV3;
  words[4] = TINYHORS_HASH_IV4;
  words[5] = TINYHORS_HASH_IV5;
  words[6] = TINYHORS_HASH_IV6;
  words[7] = TINYHORS_HASH_IV7;
}

}  // namespace portable
}  // namespace tinyhors
