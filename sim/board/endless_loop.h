// Recognises a short loop that nothing can end.
#pragma once

#include <functional>

#include "chip.h"

namespace sim {

// Runs a few instructions through `step`, which returns false if the run has ended. True if, with
// interrupts off and no peripheral read, they bring the program counter and all RAM back to where
// they were. So a loop that polls hardware or counts is never mistaken for one.
bool inEndlessLoop(const avr_t& avr, const Chip& chip, const std::function<bool()>& step);

}  // namespace sim
