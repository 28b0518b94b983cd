#include "endless_loop.h"

#include <vector>

namespace sim {
namespace {

constexpr int longestLoopInstructions = 64;

bool nextMayReadPeripheral(const avr_t& avr, const Chip& chip) {
  const uint16_t opcode = flashWord(avr, avr.pc);
  const auto belowRam = [&](uint16_t pointer) {
    return registerPair(avr, pointer) < chip.ramStart;
  };
  if ((opcode & 0xF800) == 0xB000) return true;                                        // in
  if ((opcode & 0xFD00) == 0x9900) return true;                                        // sbic, sbis
  if ((opcode & 0xFE0F) == 0x9000) return flashWord(avr, avr.pc + 2) < chip.ramStart;  // lds
  if ((opcode & 0xD200) == 0x8000) return belowRam(opcode & 8 ? R_YL : R_ZL);          // ld, ldd
  if ((opcode & 0xFE0F) == 0x900C) return belowRam(R_XL);                              // ld X
  return false;
}

std::vector<uint8_t> programState(const avr_t& avr, const Chip& chip) {
  std::vector<uint8_t> state(avr.data + chip.ramStart, avr.data + chip.ramEnd + 1);
  state.insert(state.end(), avr.data, avr.data + 32);
  state.insert(state.end(), avr.data + R_SPL, avr.data + R_SPH + 1);
  state.insert(state.end(), std::begin(avr.sreg), std::end(avr.sreg));
  return state;
}

}  // namespace

bool inEndlessLoop(const avr_t& avr, const Chip& chip, const std::function<bool()>& step) {
  if (avr.sreg[S_I]) return false;
  const uint32_t start = avr.pc;
  const std::vector<uint8_t> before = programState(avr, chip);
  for (int i = 0; i < longestLoopInstructions; i++) {
    if (nextMayReadPeripheral(avr, chip) || !step() || avr.sreg[S_I]) return false;
    if (avr.pc == start) return programState(avr, chip) == before;
  }
  return false;
}

}  // namespace sim
