// AES with one block to a register.
#include "kernels/x86.h"

#if defined(TINYHORS_X86_KERNELS)
#include <immintrin.h>

#define TINYHORS_TARGET __attribute__((target("aes,sse4.1")))
#include "kernels/aes_lanes.h"

namespace tinyhors::host {
namespace {

struct Narrow {
  using Register = __m128i;
  static constexpr size_t blocks = 1;

  TINYHORS_TARGET static Register everyBlock(const uint8_t* from) {
    return _mm_loadu_si128(reinterpret_cast<const Register*>(from));
  }
  TINYHORS_TARGET static Register load(const uint8_t* from, size_t /*spacing*/) {
    return everyBlock(from);
  }
  TINYHORS_TARGET static void store(uint8_t* to, size_t /*spacing*/, Register value) {
    _mm_storeu_si128(reinterpret_cast<Register*>(to), value);
  }
  TINYHORS_TARGET static Register everyWord(int word) { return _mm_set1_epi32(word); }
  TINYHORS_TARGET static Register shuffle(Register value, Register order) {
    return _mm_shuffle_epi8(value, order);
  }
  template <int Bytes>
  TINYHORS_TARGET static Register shiftUp(Register value) {
    return _mm_slli_si128(value, Bytes);
  }
  TINYHORS_TARGET static Register round(Register state, Register key) {
    return _mm_aesenc_si128(state, key);
  }
  TINYHORS_TARGET static Register lastRound(Register state, Register key) {
    return _mm_aesenclast_si128(state, key);
  }
};

TINYHORS_TARGET void expand(Aes128& aes, const uint8_t key[16]) {
  auto roundKey = Narrow::everyBlock(key);
  Narrow::store(aes.roundKeys, 16, roundKey);
  TINYHORS_UNROLL
  for (int round = 0; round < aesRounds; ++round) {
    roundKey = nextRoundKey<Narrow>(roundKey, round);
    Narrow::store(aes.roundKeys + 16 * (round + 1), 16, roundKey);
  }
}

TINYHORS_TARGET void encrypt(uint8_t out[16], const Aes128& aes, const uint8_t in[16]) {
  Narrow::store(out, 16, Narrow::everyBlock(in));
  encryptGroups<Narrow, 1>(out, aes, 1);
}

void encryptBlocks(uint8_t* blocks, const Aes128& aes, size_t count) {
  const size_t done = encryptGroups<Narrow, 8>(blocks, aes, count);
  encryptGroups<Narrow, 1>(blocks + 16 * done, aes, count - done);
}

template <size_t TweaksPerKey>
void oneWay(uint8_t* tweaks, const uint8_t* keys, size_t keyCount) {
  const size_t done = oneWayGroups<Narrow, 4, TweaksPerKey>(tweaks, keys, keyCount);
  oneWayGroups<Narrow, 1, TweaksPerKey>(tweaks + 16 * TweaksPerKey * done, keys + 16 * done,
                                        keyCount - done);
}

}  // namespace

void aesNiExpand(Aes128& aes, const uint8_t key[16]) { expand(aes, key); }

void aesNiEncrypt(uint8_t out[16], const Aes128& aes, const uint8_t in[16]) {
  encrypt(out, aes, in);
}

const AesKernels aesNiKernels = {"aesni", expand, encrypt, encryptBlocks, oneWay<1>, oneWay<2>};

}  // namespace tinyhors::host
#endif
