#include "eeprom.h"

#include <algorithm>

#include "image.h"

namespace sim {
namespace {

// Bits of EECR.
constexpr uint8_t readEnable = 0x01;
constexpr uint8_t programEnable = 0x02;
constexpr uint8_t masterEnable = 0x04;
constexpr uint8_t readyInterruptEnable = 0x08;
constexpr uint8_t modeMask = 0x30;
constexpr uint8_t eraseAndWrite = 0x00;
constexpr uint8_t eraseOnly = 0x10;
constexpr uint8_t writeOnly = 0x20;

constexpr uint64_t eraseAndWriteCycles = clockHz / 10000 * 34;  // 3.4 ms
constexpr uint64_t singleStepCycles = clockHz / 10000 * 18;     // 1.8 ms
constexpr uint64_t masterEnableCycles = 4;
constexpr uint64_t readStallCycles = 4;
constexpr uint64_t writeStallCycles = 2;
constexpr uint64_t longestPollLoopCycles = 64;

}  // namespace

template <uint16_t half>
void Eeprom::writeAddress(uint8_t value) {
  if (!write_) avr_.data[half] = value;
}

Eeprom::Eeprom(avr_t& avr, const Chip& chip, const Options& options, const InterruptClock& clock)
    : avr_(avr),
      options_(options),
      clock_(clock),
      cells_(options.eepromFile, chip.eepromBytes, chip.eepromBytes),
      ready_(avr, reg::eecr, readyInterruptEnable),
      random_(options.seed),
      writesPerCell_(chip.eepromBytes) {
  if (!options.stuckCells.empty() && *options.stuckCells.rbegin() >= chip.eepromBytes) {
    throw std::runtime_error("--stuck names a cell past the EEPROM's " +
                             std::to_string(chip.eepromBytes) + " bytes.");
  }
  loadImage(options.eepromImage).writeTo(cells_, cells_.size());
  onRead<&Eeprom::readControl>(avr, reg::eecr, this);
  onWrite<&Eeprom::writeControl>(avr, reg::eecr, this);
  onWrite<&Eeprom::writeAddress<reg::eearl>>(avr, reg::eearl, this);
  onWrite<&Eeprom::writeAddress<reg::eearh>>(avr, reg::eearh, this);
}

void Eeprom::afterReset() {
  masterEnabledUntil_ = 0;
  lastBusyPoll_.reset();
  if (write_) schedule<&Eeprom::finishWrite>(avr_, write_->doneAt, this);
}

void Eeprom::losePower() {
  cutDue_ = false;
  if (!write_) return;
  switch (options_.torn.kind) {
    case Torn::Kind::oldValue:
      return store(cells_.data()[write_->address]);
    case Torn::Kind::newValue:
      return store(write_->result);
    case Torn::Kind::random:
      return store(random_());
    case Torn::Kind::fixed:
      return store(options_.torn.value);
  }
}

void Eeprom::settle() {
  if (write_) finishWrite(write_->doneAt);
}

uint16_t Eeprom::address() const { return registerPair(avr_, reg::eearl) % cells_.size(); }

uint8_t Eeprom::readControl() {
  countWait();
  return (avr_.data[reg::eecr] & (modeMask | readyInterruptEnable)) |
         (masterEnabled() ? masterEnable : 0) | (write_ ? programEnable : 0);
}

void Eeprom::writeControl(uint8_t value) {
  uint8_t& control = avr_.data[reg::eecr];
  const uint8_t mode = (write_ ? control : value) & modeMask;
  control = mode | (value & readyInterruptEnable);

  if (!write_ && (value & programEnable) && masterEnabled()) {
    beginWrite(mode);
  } else if (!write_ && (value & readEnable)) {
    avr_.data[reg::eedr] = cells_.data()[address()];
    avr_.cycle += readStallCycles;
  } else if ((value & masterEnable) && !masterEnabled()) {
    masterEnabledUntil_ = avr_.cycle + 1 + masterEnableCycles;
  }
  ready_.set(!write_);
}

void Eeprom::beginWrite(uint8_t mode) {
  const uint8_t data = avr_.data[reg::eedr];
  Write write{address(), data, avr_.cycle + singleStepCycles};
  if (mode == eraseAndWrite) {
    write.doneAt = avr_.cycle + eraseAndWriteCycles;
  } else if (mode == eraseOnly) {
    write.result = 0xFF;
  } else if (mode == writeOnly) {
    write.result = data & cells_.data()[write.address];
  } else {
    return;  // the reserved mode
  }
  write_ = write;
  writes_++;
  writesPerCell_[write.address]++;
  masterEnabledUntil_ = 0;
  schedule<&Eeprom::finishWrite>(avr_, write.doneAt, this);
  avr_.cycle += writeStallCycles;
}

// A cut comes at the very end of its write, the worst moment: firmware that does not wait for
// the write has had the longest time to let something out.
uint64_t Eeprom::finishWrite(uint64_t /*due*/) {
  if (options_.cutAtWrites.count(writes_) != 0) {
    cutDue_ = true;
  } else {
    store(write_->result);
    ready_.set(true);
  }
  return 0;
}

void Eeprom::store(uint8_t value) {
  if (options_.stuckCells.count(write_->address) == 0) cells_.data()[write_->address] = value;
  write_.reset();
}

// The CPU waited if it found the EEPROM busy and soon asks again, from the same instruction and
// with no register changed. Work done between two polls therefore never counts as waiting.
void Eeprom::countWait() {
  Poll poll{avr_.pc, {}, avr_.cycle, clock_.foregroundCycles()};
  std::copy_n(avr_.data, poll.registers.size(), poll.registers.begin());
  if (lastBusyPoll_ && lastBusyPoll_->pc == poll.pc && lastBusyPoll_->registers == poll.registers &&
      poll.foregroundCycle - lastBusyPoll_->foregroundCycle <= longestPollLoopCycles) {
    waitCycles_ += poll.cycle - lastBusyPoll_->cycle;
  }
  lastBusyPoll_ = write_ ? std::optional(poll) : std::nullopt;
}

}  // namespace sim
