#include "circuit/derive.h"

#include <algorithm>

namespace tinyhors::fhe {
namespace {

// Spreads each anchor's bytes over its seat as bits, bootstraps those, and gathers them again.
// One recryption of bits is some twenty times cheaper than one of whole slots.
Value recryptAnchors(Slots& slots, const Value& value) {
  const Grid grid = slots.grid();
  const Seats seats = deviceSeats(grid);
  std::vector<uint8_t> bitOfLane(grid.lanes());
  Bytes weights(grid.slots());
  for (const int anchor : seats.anchors()) {
    for (int place = 0; place < seats.size(); ++place) {
      Block weight;
      weight.fill(1 << place);
      bitOfLane[seats.lane(anchor, place)] = weight[0];
      grid.put(weights, seats.lane(anchor, place), weight);
    }
  }
  const ByteMap pickBit(slots,
                        [&](int lane, uint8_t byte) { return (byte & bitOfLane[lane]) != 0; });
  const Value anchors = slots.multiply(value, slots.constant(grid.mask(seats.anchors())));
  const Value bits = slots.recryptBits(pickBit(fillSeats(slots, seats, anchors)));
  Value bytes = slots.multiply(bits, slots.constant(weights));
  for (const Shift& step : seats.steps()) bytes = slots.add(bytes, slots.move(bytes, -step));
  return bytes;
}

}  // namespace

Value deriveSeeds(Slots& slots, const RoundKeys& master, const std::vector<Block>& seedLabels,
                  const Tick& tick) {
  const Grid grid = slots.grid();
  const Seats seats = deviceSeats(grid);
  if (seedLabels.size() > seats.anchors().size()) {
    throw std::invalid_argument("too many devices for one ciphertext");
  }
  Bytes labels(grid.slots());
  for (size_t device = 0; device < seedLabels.size(); ++device) {
    grid.put(labels, seats.anchors()[device], seedLabels[device]);
  }
  return AesCircuit(slots, tick).encrypt(master, labels);
}

int roundsInNextLeg(const std::vector<Value>& keys) {
  const int done = static_cast<int>(keys.size()) - 1;
  const auto* const last = std::upper_bound(scheduleLegs.begin(), scheduleLegs.end(), done);
  if (done < 0 || last == scheduleLegs.end()) throw std::invalid_argument("no schedule to extend");
  return *last - done;
}

void extendSchedule(Slots& slots, std::vector<Value>& keys, const Tick& tick) {
  const int rounds = roundsInNextLeg(keys);
  keys.back() = recryptAnchors(slots, keys.back());
  const AesCircuit aes(slots, tick);
  for (int round = 0; round < rounds; ++round) {
    keys.push_back(aes.nextRoundKey(keys.back(), static_cast<int>(keys.size())));
  }
}

}  // namespace tinyhors::fhe
