#include "interrupts.h"

#include <stdexcept>

namespace sim {

LevelInterrupt::LevelInterrupt(avr_t& avr, uint16_t enableRegister, uint8_t enableMask)
    : avr_(avr) {
  for (int i = 0; i < avr.interrupts.vector_count; i++) {
    avr_int_vector_t* vector = avr.interrupts.vector[i];
    if (vector->enable.reg == enableRegister && 1 << vector->enable.bit == enableMask) {
      vector_ = vector;
    }
  }
  if (vector_ == nullptr) throw std::runtime_error("This simavr lacks an interrupt of the chip.");

  const auto fireAgainOnReturn = [](avr_irq_t*, uint32_t running, void* param) {
    auto* self = static_cast<LevelInterrupt*>(param);
    const avr_regbit_t flag = self->vector_->raised;
    const bool flagCleared = flag.reg != 0 && avr_regbit_get(&self->avr_, flag) == 0;
    if (running == 0) self->set(self->condition_ && !flagCleared);
  };
  avr_irq_register_notify(vector_->irq + AVR_INT_IRQ_RUNNING, fireAgainOnReturn, this);
}

void LevelInterrupt::set(bool condition) {
  condition_ = condition;
  if (condition && avr_regbit_get(&avr_, vector_->enable) != 0) {
    avr_raise_interrupt(&avr_, vector_);
  } else if (vector_->pending) {
    withdraw();
  }
}

// avr_clear_interrupt leaves its entry queued. With interrupts off, those would fill the queue
// and other interrupts would be lost for good.
void LevelInterrupt::withdraw() {
  avr_int_pending_t& queue = avr_.interrupts.pending;
  const auto next = [](unsigned index) { return (index + 1) % avr_int_pending_fifo_size; };
  unsigned kept = queue.read;
  for (unsigned index = queue.read; index != queue.write; index = next(index)) {
    if (queue.buffer[index] == vector_) continue;
    queue.buffer[kept] = queue.buffer[index];
    kept = next(kept);
  }
  queue.write = kept;
  vector_->pending = 0;
  if (queue.read == queue.write && avr_.interrupt_state > 0) avr_.interrupt_state = 0;
}

InterruptClock::InterruptClock(avr_t& avr) : avr_(avr) {
  const auto notify = [](avr_irq_t*, uint32_t running, void* param) {
    auto* self = static_cast<InterruptClock*>(param);
    running != 0 ? self->enter() : self->leave();
  };
  for (int i = 0; i < avr.interrupts.vector_count; i++) {
    avr_irq_register_notify(avr.interrupts.vector[i]->irq + AVR_INT_IRQ_RUNNING, notify, this);
  }
}

void InterruptClock::enter() {
  if (avr_.interrupts.running_ptr == 0) enteredAt_ = avr_.cycle;
  avr_.cycle += 2 + avr_.address_size;  // 4 cycles, or 5 with a three-byte program counter
}

void InterruptClock::leave() {
  if (avr_.interrupts.running_ptr == 0) handlerCycles_ += avr_.cycle - enteredAt_;
}

}  // namespace sim
