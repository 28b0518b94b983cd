#include "tinyhors/state/ledger.h"

#include "tinyhors/crypto/bytes.h"
#include "tinyhors/state/layout.h"

namespace tinyhors {
namespace {

// A slot is the inverted value, then the same four bytes XOR the key's mask. Each byte so has a
// partner that vouches for it, and any one changed byte shows.
constexpr uint8_t pairs = 4;
constexpr uint8_t slotBytes = 2 * pairs;
constexpr uint8_t ringSlots = (halfBytes - ringOffset) / slotBytes;

size_t offsetOf(uint8_t ring, uint8_t slot) {
  return ring * halfBytes + ringOffset + slot * slotBytes;
}

uint8_t after(uint8_t slot) { return slot + 1 == ringSlots ? 0 : slot + 1; }

}  // namespace

void Ledger::bindTo(const Identity& key) {
  // No byte of the mask is 0x00 or 0xFF, so plain fill patterns never pass for a record.
  mask_ = (load32(key.id) | 0x01010101UL) & 0x7F7F7F7FUL;
}

bool Ledger::readSlot(uint32_t& value, uint8_t ring, uint8_t slot) {
  uint8_t bytes[slotBytes];
  if (!storage_.read(bytes, offsetOf(ring, slot), slotBytes)) return false;
  value = ~load32(bytes);
  return (load32(bytes) ^ load32(bytes + pairs)) == mask_;
}

// Whenever the power fails, the slot reads as its old value, as `value` or as damaged.
bool Ledger::writeSlot(uint8_t ring, uint8_t slot, uint32_t value) {
  const size_t offset = offsetOf(ring, slot);
  uint8_t bytes[slotBytes];
  if (!storage_.read(bytes, offset, slotBytes)) return false;
  uint32_t damage = load32(bytes) ^ load32(bytes + pairs) ^ mask_;
  store32(bytes, ~value);
  store32(bytes + pairs, ~value ^ mask_);

  if (damage != 0) {
    // A second torn byte could agree with the first and make a number that was never written.
    // So another pair is spoilt first, and mended last.
    uint8_t guard = 0;
    for (; (damage & 0xFF) == 0; damage >>= 8) ++guard;
    guard ^= 1;
    uint8_t& check = bytes[pairs + guard];
    check ^= 0xFF;
    if (!updateStorageByte(storage_, offset + guard, bytes[guard]) ||
        !updateStorageByte(storage_, offset + pairs + guard, check) ||
        !updateStorage(storage_, offset, bytes, slotBytes)) {
      return false;
    }
    check ^= 0xFF;
  }
  return updateStorage(storage_, offset, bytes, slotBytes);
}

void Ledger::scan(uint8_t ring) {
  // A mend repeats a value, so among equals the newest is told by what follows it.
  enum Follower : uint8_t { none, equal, damaged, smaller };
  Follower best = none;
  Ring& found = rings_[ring];
  found = {0, 0, true};
  for (uint8_t slot = 0; slot < ringSlots; ++slot) {
    uint32_t value;
    uint32_t next;
    if (!readSlot(value, ring, slot) || value < found.value) continue;
    Follower follower = damaged;
    if (readSlot(next, ring, after(slot))) follower = next == value ? equal : smaller;
    if (value > found.value || follower > best) {
      best = follower;
      found = {value, slot, follower == damaged};
    }
  }
}

// Leaves the ring holding at least `value` and out of doubt, stepping over worn-out slots.
bool Ledger::settle(uint8_t ring, uint32_t value) {
  Ring& state = rings_[ring];
  uint8_t slot = state.newest;
  for (uint8_t left = ringSlots - 1; state.value < value || state.inDoubt; --left) {
    if (left == 0) return false;
    slot = after(slot);
    if (state.value > value) value = state.value;
    state.inDoubt = true;
    if (!writeSlot(ring, slot, value)) continue;
    uint32_t older;
    state = {value, slot, !readSlot(older, ring, after(slot))};
  }
  return true;
}

bool Ledger::format(const Identity& key) {
  bindTo(key);
  for (uint8_t ring = 0; ring < 2; ++ring) {
    // A worn-out slot is stepped over from now on; open() tells whether enough are left.
    for (uint8_t slot = 0; slot < ringSlots; ++slot) writeSlot(ring, slot, 0);
  }
  return open(key) && value_ == 0;
}

Status Ledger::open(const Identity& key) {
  bindTo(key);
  scan(0);
  scan(1);
  // One fault puts one ring in doubt. With both, the newest value may be gone.
  if (rings_[0].inDoubt && rings_[1].inDoubt) return Status::corrupt;
  value_ = rings_[0].value > rings_[1].value ? rings_[0].value : rings_[1].value;
  return raise(value_) ? Status::ok : Status::storageFailed;
}

bool Ledger::raise(uint32_t value) {
  // A ring is written only while the other is out of doubt.
  const uint8_t first = rings_[1].inDoubt ? 1 : 0;
  if (!settle(first, value) || !settle(first ^ 1, value)) return false;
  if (value > value_) value_ = value;
  return true;
}

}  // namespace tinyhors
