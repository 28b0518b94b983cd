// What simavr's interrupts lack: level triggering, and the cycles that entering a handler takes.
#pragma once

#include "chip.h"

namespace sim {

// An interrupt that fires for as long as its condition holds and its enable bit is set.
class LevelInterrupt {
 public:
  // Takes over the vector that this bit of this register enables.
  LevelInterrupt(avr_t& avr, uint16_t enableRegister, uint8_t enableMask);
  LevelInterrupt(const LevelInterrupt&) = delete;

  // Call whenever the condition or the enable bit may have changed.
  void set(bool condition);

 private:
  void withdraw();

  avr_t& avr_;
  avr_int_vector_t* vector_ = nullptr;
  bool condition_ = false;
};

class InterruptClock {
 public:
  explicit InterruptClock(avr_t& avr);
  InterruptClock(const InterruptClock&) = delete;

  // A clock that stands still while a handler runs. A handler reads the plain clock.
  uint64_t foregroundCycles() const { return avr_.cycle - handlerCycles_; }

 private:
  void enter();
  void leave();

  avr_t& avr_;
  uint64_t enteredAt_ = 0;
  uint64_t handlerCycles_ = 0;
};

}  // namespace sim
