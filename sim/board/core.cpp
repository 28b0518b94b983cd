#include "core.h"

#include <simavr/avr_uart.h>

#include <algorithm>
#include <cstdlib>

namespace sim {
namespace {

// simavr reads and writes wherever firmware points, so every address must be backed by memory.
constexpr size_t addressableFlash = (1 << 25) + 4;
constexpr size_t addressableData = 1 << 16;

const Chip& chooseChip(const Options& options, const Image& firmware) {
  const unsigned built = firmware.elfArchitecture;
  const bool small =
      options.mcu.empty() ? built == atmega328p.elfArchitecture : options.mcu == atmega328p.name;
  const Chip& chip = small ? atmega328p : atmega2560;
  if (built != 0 && built != chip.elfArchitecture) {
    throw std::runtime_error(firmware.path + " was not built for the " + chip.name + ".");
  }
  return chip;
}

// By default the other UARTs print to our output, and sleep in real time when polled.
void silenceUarts(avr_t& avr) {
  for (const char name : {'0', '1', '2', '3'}) {
    uint32_t flags = 0;
    avr_ioctl(&avr, AVR_IOCTL_UART_SET_FLAGS(name), &flags);
  }
}

}  // namespace

Core::Core(const Options& options)
    : firmware_(loadImage(options.firmware)),
      chip_(chooseChip(options, firmware_)),
      flash_(options.flashFile, chip_.flashBytes, addressableFlash),
      dataSpace_(addressableData),
      staticRamEnd_(std::max<uint32_t>(firmware_.staticRamEnd, chip_.ramStart)) {
  avr_global_logger_set(log);
  avr_ = avr_make_mcu_by_name(chip_.name);
  if (avr_ == nullptr || avr_init(avr_) != 0) {
    throw std::runtime_error(std::string("This simavr has no ") + chip_.name + ".");
  }
  std::free(avr_->flash);
  std::free(avr_->data);
  avr_->flash = flash_.data();
  avr_->data = dataSpace_.data();
  avr_->frequency = clockHz;
  avr_->sleep = [](avr_t*, avr_cycle_count_t) {};
  silenceUarts(*avr_);
  program(options);
}

Core::~Core() {
  avr_->flash = avr_->data = nullptr;
  avr_terminate(avr_);
  std::free(avr_);
}

void Core::program(const Options& options) {
  const Image bootloader = loadImage(options.bootloader);
  bootloader.writeTo(flash_, flash_.size());
  avr_->reset_pc = bootloader.start();
  const size_t room = hasBootloader() ? bootloader.start() : flash_.size();
  if (!firmware_.chunks.empty()) {
    std::memset(flash_.data(), 0xFF, room);
    firmware_.writeTo(flash_, room);
  } else if (!hasBootloader() && flashWord(*avr_, 0) == 0xFFFF) {
    throw std::runtime_error("There is no firmware to run: name an ELF or Intel HEX file.");
  }
}

void Core::log(avr_t* /*avr*/, int level, const char* format, va_list /*arguments*/) {
  if (level != LOG_ERROR) return;
  if (std::strstr(format, "Invalid Opcode")) fault_ = "it ran an invalid opcode";
  if (std::strstr(format, "Invalid read address")) fault_ = "it read outside RAM";
  if (std::strstr(format, "Invalid write address")) fault_ = "it wrote outside RAM";
}

}  // namespace sim
