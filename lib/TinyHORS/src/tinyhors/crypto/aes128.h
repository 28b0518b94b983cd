// AES-128 encryption (FIPS 197). No back end of ours branches on a key or on a block.
#pragma once

#include <stdint.h>

#include "tinyhors/crypto/backend.h"

#if defined(TINYHORS_USE_AVR_ASSEMBLY)
#define TINYHORS_AES128_SYMBOL(name) __asm__("tinyhors_" #name)
#else
#define TINYHORS_AES128_SYMBOL(name)
#endif

namespace tinyhors {

// An expanded key, in the back end's own layout, which begins with the key itself.
// Wipe it after use.
struct Aes128 {
#if defined(TINYHORS_USE_CRYPTO)
  uint8_t roundKeys[16];  // AESTiny128 derives the others as it goes
#else
  uint8_t roundKeys[176];
#endif
};

void aes128Expand(Aes128& aes, const uint8_t key[16]) TINYHORS_AES128_SYMBOL(aes128Expand);

// `out` may be `in`.
void aes128Encrypt(uint8_t out[16], const Aes128& aes, const uint8_t in[16])
    TINYHORS_AES128_SYMBOL(aes128Encrypt);

// What is computed once for blocks that differ only in bytes 4 and 5. It is as secret as the key:
// wipe it after use.
struct Aes128Series {
#if defined(TINYHORS_USE_AVR_ASSEMBLY)
  uint8_t shared[30];  // laid out in aes128_avr.S
#else
  uint8_t shared[16];
#endif
};

// Ignores bytes 4 and 5 of `block`.
void aes128BeginSeries(Aes128Series& series, const Aes128& aes, const uint8_t block[16])
    TINYHORS_AES128_SYMBOL(aes128BeginSeries);

// Encrypts `count` blocks, at least one, where block i has values[i] little-endian in bytes 4 and
// 5. Writes the first `bytesEach` bytes of each (4, 6, 8, 9, 12 or 16), end to end. The values are
// public: the time depends on them, and is least when they ascend. A series serves many calls.
void aes128EncryptSeries(uint8_t* out, uint8_t bytesEach, Aes128Series& series, const Aes128& aes,
                         const uint16_t* values, uint8_t count)
    TINYHORS_AES128_SYMBOL(aes128EncryptSeries);

// The plain C++ kernels, whichever back end is chosen. Their round keys are in FIPS 197's order.
namespace portable {

#if defined(TINYHORS_USE_CRYPTO)
struct Aes128 {
  uint8_t roundKeys[176];
};
#else
using tinyhors::Aes128;
#endif

void aes128Expand(Aes128& aes, const uint8_t key[16]);
void aes128Encrypt(uint8_t out[16], const Aes128& aes, const uint8_t in[16]);

}  // namespace portable
}  // namespace tinyhors
