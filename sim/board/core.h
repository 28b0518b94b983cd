// simavr's CPU, silenced and with firmware in its flash.
#pragma once

#include <vector>

#include "chip.h"
#include "image.h"
#include "memory.h"
#include "options.h"

namespace sim {

class Core {
 public:
  explicit Core(const Options& options);
  Core(const Core&) = delete;
  ~Core();

  avr_t& avr() const { return *avr_; }
  const Chip& chip() const { return chip_; }
  bool hasBootloader() const { return avr_->reset_pc != 0; }
  uint32_t firmwareBytes() const { return firmware_.end(); }
  // The first address that the stack may use. Only an ELF says where static data ends.
  uint16_t staticRamEnd() const { return staticRamEnd_; }
  // What simavr last objected to in the firmware, or null.
  static const char* fault() { return fault_; }

 private:
  static void log(avr_t* avr, int level, const char* format, va_list arguments);
  void program(const Options& options);

  static inline const char* fault_ = nullptr;  // simavr's logger takes no context
  Image firmware_;
  const Chip& chip_;
  Memory flash_;
  std::vector<uint8_t> dataSpace_;
  uint16_t staticRamEnd_;
  avr_t* avr_;
};

}  // namespace sim
