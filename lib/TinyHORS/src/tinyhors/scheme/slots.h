// Which counters of a timed key belong to which time (docs/formats.md, "Timed keys").
#pragma once

#include <stdint.h>

namespace tinyhors {

struct Slots {
  uint32_t start;    // Unix seconds
  uint32_t seconds;  // a slot's length; 0 for a key that is not timed
  uint32_t keysPerSlot;
  uint16_t skewSeconds;

  bool timed() const { return seconds != 0; }

  uint32_t slotOfCounter(uint32_t counter) const { return counter / keysPerSlot; }

  // Only for a time from `start` on.
  uint32_t slotAtTime(uint32_t unixSeconds) const { return (unixSeconds - start) / seconds; }

  // The verifier's rule. Both edges are inside.
  bool admits(uint32_t counter, int64_t arrivalMilliseconds) const {
    const uint64_t opens = start + static_cast<uint64_t>(slotOfCounter(counter)) * seconds;
    // No clock gets this far, and the sums below would overflow.
    if (opens >> 48 != 0) return false;
    const int64_t earliest = static_cast<int64_t>(opens) - skewSeconds;
    const int64_t latest = static_cast<int64_t>(opens) + seconds + skewSeconds;
    return arrivalMilliseconds >= earliest * 1000 && arrivalMilliseconds <= latest * 1000;
  }
};

}  // namespace tinyhors
