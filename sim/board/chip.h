// Facts about the two chips, and the glue that attaches our peripherals to simavr's core.
#pragma once

#include <simavr/sim_avr.h>

#include <cstdint>

namespace sim {

constexpr uint32_t clockHz = 16000000;

struct Chip {
  const char* name;
  unsigned elfArchitecture;
  uint32_t flashBytes;
  uint16_t eepromBytes;
  uint16_t ramStart;
  uint16_t ramEnd;
};

constexpr Chip atmega2560{"atmega2560", 6, 256 * 1024, 4096, 0x200, 0x21FF};
constexpr Chip atmega328p{"atmega328p", 5, 32 * 1024, 1024, 0x100, 0x8FF};

// Data-space addresses, the same on both chips.
namespace reg {
constexpr uint16_t gpior0 = 0x3E;
constexpr uint16_t eecr = 0x3F;
constexpr uint16_t eedr = 0x40;
constexpr uint16_t eearl = 0x41;
constexpr uint16_t eearh = 0x42;
constexpr uint16_t mcusr = 0x54;
constexpr uint16_t wdtcsr = 0x60;
constexpr uint16_t ucsr0a = 0xC0;
constexpr uint16_t ucsr0b = 0xC1;
constexpr uint16_t ucsr0c = 0xC2;
constexpr uint16_t ubrr0l = 0xC4;
constexpr uint16_t udr0 = 0xC6;
}  // namespace reg

inline uint16_t registerPair(const avr_t& avr, uint16_t low) {
  return avr.data[low] | avr.data[low + 1] << 8;
}

inline uint16_t flashWord(const avr_t& avr, uint32_t address) {
  return avr.flash[address] | avr.flash[address + 1] << 8;
}

// These replace simavr's handlers, where avr_register_io_write would chain to them.
template <auto method, typename Owner>
void onWrite(avr_t& avr, uint16_t address, Owner* owner) {
  auto& slot = avr.io[AVR_DATA_TO_IO(address)].w;
  slot.param = owner;
  slot.c = [](avr_t*, avr_io_addr_t, uint8_t value, void* self) {
    (static_cast<Owner*>(self)->*method)(value);
  };
}

template <auto method, typename Owner>
void onRead(avr_t& avr, uint16_t address, Owner* owner) {
  auto& slot = avr.io[AVR_DATA_TO_IO(address)].r;
  slot.param = owner;
  slot.c = [](avr_t*, avr_io_addr_t, void* self) -> uint8_t {
    return (static_cast<Owner*>(self)->*method)();
  };
}

inline void makePlainRegister(avr_t& avr, uint16_t address) {
  avr.io[AVR_DATA_TO_IO(address)].r.c = nullptr;
  avr.io[AVR_DATA_TO_IO(address)].w.c = nullptr;
}

// Calls the method at that cycle, and again at whichever cycle it returns, unless that is 0.
// A reset cancels it.
template <auto method, typename Owner>
void schedule(avr_t& avr, uint64_t cycle, Owner* owner) {
  const auto call = [](avr_t*, avr_cycle_count_t due, void* self) -> avr_cycle_count_t {
    return (static_cast<Owner*>(self)->*method)(due);
  };
  avr_cycle_timer_register(&avr, cycle > avr.cycle ? cycle - avr.cycle : 0, call, owner);
}

}  // namespace sim
