// AES with two blocks to a register. What is left over goes to the narrow kernels.
#include "kernels/x86.h"

#if defined(TINYHORS_X86_KERNELS)
#include <immintrin.h>

#define TINYHORS_TARGET __attribute__((target("aes,vaes,avx2")))
#include "kernels/aes_lanes.h"

namespace tinyhors::host {
namespace {

struct Wide {
  using Register = __m256i;
  static constexpr size_t blocks = 2;

  TINYHORS_TARGET static Register everyBlock(const uint8_t* from) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  }
  // The two blocks start `spacing` bytes apart.
  TINYHORS_TARGET static Register load(const uint8_t* from, size_t spacing) {
    if (spacing == 16) return _mm256_loadu_si256(reinterpret_cast<const Register*>(from));
    return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + spacing),
                               reinterpret_cast<const __m128i*>(from));
  }
  TINYHORS_TARGET static void store(uint8_t* to, size_t spacing, Register value) {
    if (spacing == 16) return _mm256_storeu_si256(reinterpret_cast<Register*>(to), value);
    _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(to + spacing), reinterpret_cast<__m128i*>(to),
                         value);
  }
  TINYHORS_TARGET static Register everyWord(int word) { return _mm256_set1_epi32(word); }
  TINYHORS_TARGET static Register shuffle(Register value, Register order) {
    return _mm256_shuffle_epi8(value, order);
  }
  template <int Bytes>
  TINYHORS_TARGET static Register shiftUp(Register value) {
    return _mm256_slli_si256(value, Bytes);
  }
  TINYHORS_TARGET static Register round(Register state, Register key) {
    return _mm256_aesenc_epi128(state, key);
  }
  TINYHORS_TARGET static Register lastRound(Register state, Register key) {
    return _mm256_aesenclast_epi128(state, key);
  }
};

void encryptBlocks(uint8_t* blocks, const Aes128& aes, size_t count) {
  const size_t done = encryptGroups<Wide, 8>(blocks, aes, count);
  aesNiKernels.encryptBlocks(blocks + 16 * done, aes, count - done);
}

void oneWay(uint8_t* tweaks, const uint8_t* keys, size_t keyCount) {
  const size_t done = oneWayGroups<Wide, 4, 1>(tweaks, keys, keyCount);
  aesNiKernels.oneWay(tweaks + 16 * done, keys + 16 * done, keyCount - done);
}

void oneWayTwice(uint8_t* tweaks, const uint8_t* keys, size_t keyCount) {
  const size_t done = oneWayGroups<Wide, 4, 2>(tweaks, keys, keyCount);
  aesNiKernels.oneWayTwice(tweaks + 32 * done, keys + 16 * done, keyCount - done);
}

}  // namespace

const AesKernels vaesKernels = {"vaes",        aesNiExpand, aesNiEncrypt,
                                encryptBlocks, oneWay,      oneWayTwice};

}  // namespace tinyhors::host
#endif
