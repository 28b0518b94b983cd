// How a ciphertext's slots are laid out: lanes of one AES block each, in rows and columns.
#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

namespace tinyhors::fhe {

constexpr int blockBytes = 16;
using Block = std::array<uint8_t, blockBytes>;

// One byte for each slot.
using Bytes = std::vector<uint8_t>;

struct Shift {
  int rows;
  int columns;

  Shift operator-() const { return {-rows, -columns}; }
  bool operator<(const Shift& other) const {
    return std::tie(rows, columns) < std::tie(other.rows, other.columns);
  }
};

// Rows wrap around. A value that passes the first or last column is spoilt, unless it is a bit.
struct Grid {
  int rows;
  int columns;

  int lanes() const { return rows * columns; }
  int slots() const { return blockBytes * lanes(); }
  int slot(int lane, int byte) const { return byte * lanes() + lane; }

  Shift between(int from, int to) const {
    return {(to / columns - from / columns + rows) % rows, to % columns - from % columns};
  }

  void put(Bytes& bytes, int lane, const Block& block) const;
  Bytes everyLane(const Block& block) const;
  // Ones in `chosen`, zeros in the other lanes.
  Bytes mask(const std::vector<int>& chosen) const;
};

// Cuts a grid into equal boxes of lanes, one for each signature or device.
class Seats {
 public:
  // `size` is a power of two. There may be no seat that large.
  Seats(const Grid& grid, int size);

  int size() const { return 1 << steps_.size(); }
  // Each seat's first lane.
  const std::vector<int>& anchors() const { return anchors_; }
  // Each of these doubles the part of a seat that has been reached from its anchor.
  const std::vector<Shift>& steps() const { return steps_; }
  int lane(int anchor, int place) const;

 private:
  int columns_;
  std::vector<Shift> steps_;
  std::vector<int> anchors_;
};

}  // namespace tinyhors::fhe
