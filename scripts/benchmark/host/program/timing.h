// The clock, and what keeps one pass from helping the next.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <vector>

namespace bench {

// This thread's processor time, page faults included, for each of `count` pieces of work.
template <class Work>
double nanosecondsEach(size_t count, Work work) {
  timespec start;
  timespec end;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  work();
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
  return (1e9 * (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec)) / count;
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

// A verifier meets each public value once, so none may be left in a cache. Writing to several
// times the largest cache drives them out.
inline void evictCaches() {
  static std::vector<uint8_t> ballast(size_t{256} << 20);
  volatile uint8_t* const bytes = ballast.data();
  for (size_t i = 0; i < ballast.size(); i += 64) bytes[i] = bytes[i] + 1;
}

}  // namespace bench
