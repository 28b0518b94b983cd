// Marks that firmware leaves for the simulated board: see docs/simulator.md.
// On a real chip a span costs two writes to a spare register.
#pragma once

#include <Arduino.h>
#include <avr/sleep.h>

namespace sim {

// Starts measuring under a tag from 1 to 255. Spans do not nest: this ends an open one.
__attribute__((always_inline)) inline void beginSpan(uint8_t tag) {
  asm volatile("out %0, %1" : : "I"(_SFR_IO_ADDR(GPIOR0)), "r"(tag) : "memory");
}

__attribute__((always_inline)) inline void endSpan() {
  asm volatile("out %0, __zero_reg__" : : "I"(_SFR_IO_ADDR(GPIOR0)) : "memory");
}

// Sends what Serial still holds, and ends the run with exit code 0.
[[noreturn]] inline void halt() {
  Serial.flush();
  cli();
  sleep_enable();
  for (;;) sleep_cpu();
}

}  // namespace sim
