// Something for analogRead() to measure: on every pin, a slow swing around 2.5 V with some noise.
#pragma once

#include <random>

#include "chip.h"

namespace sim {

class AnalogInputs {
 public:
  AnalogInputs(avr_t& avr, uint32_t seed);
  AnalogInputs(const AnalogInputs&) = delete;

 private:
  void sample();

  avr_t& avr_;
  std::mt19937 random_;
};

}  // namespace sim
