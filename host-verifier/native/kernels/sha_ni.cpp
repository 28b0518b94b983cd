// SHA-256's compression function on the x86 SHA extensions.
#include "kernels/x86.h"

#if defined(TINYHORS_X86_KERNELS)
#include <immintrin.h>

#include "tinyhors/crypto/hash_constants.h"

namespace tinyhors::host {
namespace {

const uint32_t roundConstants[64] = {TINYHORS_SHA256_ROUND_CONSTANTS};

__m128i load(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }

__attribute__((target("sha,sse4.1"))) void compress(uint32_t state[8], const uint8_t block[64]) {
  // The instructions want the words as A, B, E, F and C, D, G, H, from the top lane down.
  constexpr int swapPairs = 0xB1;
  const __m128i abcd = load(state);
  const __m128i efgh = load(state + 4);
  const __m128i firstAbef = _mm_shuffle_epi32(_mm_unpacklo_epi64(efgh, abcd), swapPairs);
  const __m128i firstCdgh = _mm_shuffle_epi32(_mm_unpackhi_epi64(efgh, abcd), swapPairs);
  const __m128i bigEndian = _mm_set_epi32(0x0C0D0E0F, 0x08090A0B, 0x04050607, 0x00010203);

  __m128i abef = firstAbef;
  __m128i cdgh = firstCdgh;
  __m128i schedule[4];  // the last 16 words
  TINYHORS_UNROLL
  for (size_t quad = 0; quad < 16; ++quad) {
    __m128i& words = schedule[quad % 4];
    if (quad < 4) {
      words = _mm_shuffle_epi8(load(block + 16 * quad), bigEndian);
    } else {
      const __m128i newest = schedule[(quad + 3) % 4];
      const __m128i sevenBack = _mm_alignr_epi8(newest, schedule[(quad + 2) % 4], 4);
      words = _mm_add_epi32(_mm_sha256msg1_epu32(words, schedule[(quad + 1) % 4]), sevenBack);
      words = _mm_sha256msg2_epu32(words, newest);
    }
    const __m128i keyed = _mm_add_epi32(words, load(roundConstants + 4 * quad));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, keyed);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(keyed, keyed));
  }
  abef = _mm_shuffle_epi32(_mm_add_epi32(abef, firstAbef), swapPairs);
  cdgh = _mm_shuffle_epi32(_mm_add_epi32(cdgh, firstCdgh), swapPairs);
  _mm_storeu_si128(reinterpret_cast<__m128i*>(state), _mm_unpackhi_epi64(abef, cdgh));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(state + 4), _mm_unpacklo_epi64(abef, cdgh));
}

}  // namespace

void shaNiCompress(uint32_t state[8], const uint8_t block[64]) { compress(state, block); }

}  // namespace tinyhors::host
#endif
