// Whether this is the long run of `scripts/test --full`.
#pragma once

namespace testing {

#ifdef TINYHORS_TEST_FULL
constexpr bool full = true;
#else
constexpr bool full = false;
#endif

}  // namespace testing
