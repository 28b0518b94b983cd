// MUM-HORS's record of unused secrets, the same on the signer and on the verifier
// (docs/formats.md, "The MUM-HORS bitmap").
#pragma once

#include <stdint.h>
#include <string.h>

#include "tinyhors/scheme/selection.h"
#include "tinyhors/scheme/suite.h"

namespace tinyhors {

constexpr uint16_t mumRowSecrets = Mum128Suite::t;
constexpr uint8_t mumRevealed = Mum128Suite::k;

// Rows that one run of `signatures` (at least 1) signatures reaches, if it evicts nothing.
constexpr uint64_t mumRowsFor(uint64_t signatures) {
  return ((signatures - 1) * mumRevealed + mumRowSecrets - 1) / mumRowSecrets + 1;
}

// The most signatures that `secrets` unused secrets can give.
constexpr uint64_t mumSignaturesIn(uint64_t secrets) {
  return secrets < mumRowSecrets ? 0 : (secrets - mumRowSecrets) / mumRevealed + 1;
}

// The format holds 11 rows. Other sizes are for measuring what the size costs.
template <uint8_t Slots>
class BasicBitmap {
 public:
  using Keys = Selection<mumRevealed, Slots>;

  static constexpr uint32_t vacant = 0xFFFFFFFFUL;

  // A row keeps its slot for life, so a stored copy changes in few bytes.
  struct Row {
    uint32_t number;                  // or `vacant`
    uint8_t bits[mumRowSecrets / 8];  // column c is bit c % 8 of byte c / 8, set if unused
  };

  // All the state that is worth storing, with the position. After writing to it, call resume().
  Row rows[Slots];

  // Begins a run, in a key of `rowLimit` rows.
  void restart(uint32_t run, uint32_t rowLimit) {
    position_ = {run, 0};
    rowLimit_ = rowLimit;
    nextRow_ = run;
    held_ = 0;
    unused_ = 0;
    for (Row& row : rows) row.number = vacant;
    append();
  }

  // Carries on from `rows`. False, and exhausted, if they cannot belong to that run.
  bool resume(const Position& position, uint32_t rowLimit) {
    position_ = position;
    rowLimit_ = rowLimit;
    nextRow_ = position.run;
    held_ = 0;
    unused_ = 0;
    for (uint8_t slot = 0; slot < Slots; ++slot) {
      if (rows[slot].number == vacant || adopt(slot)) continue;
      unused_ = 0;
      return false;
    }
    return true;
  }

  // The position of the next signature.
  const Position& position() const { return position_; }

  bool exhausted() const { return unused_ < mumRowSecrets; }

  // Secrets that this run could still use, in the rows held and in those to come.
  uint64_t unusedSecrets() const {
    const uint32_t unissued = nextRow_ < rowLimit_ ? rowLimit_ - nextRow_ : 0;
    return unused_ + static_cast<uint64_t>(unissued) * mumRowSecrets;
  }

  // The highest row in the window. Not for an exhausted bitmap.
  uint32_t reach() const {
    const uint8_t* slot = order_;
    for (uint16_t seen = rowCounts_[*slot]; seen < mumRowSecrets; seen += rowCounts_[*slot]) ++slot;
    return rows[*slot].number;
  }

  // Finds the secrets at `indices` (ascending, below t) in one pass. Not for an exhausted
  // bitmap. `indices` may be `keys.columns`.
  void lookUp(Keys& keys, const uint16_t indices[mumRevealed]) const {
    uint8_t done = 0;
    uint16_t before = 0;
    keys.groupCount = 0;
    for (const uint8_t* slot = order_; done < mumRevealed; ++slot) {
      const uint16_t after = before + rowCounts_[*slot];
      uint8_t count = 0;
      while (done + count < mumRevealed && indices[done + count] < after) ++count;
      if (count != 0) {
        keys.groups[keys.groupCount++] = {rows[*slot].number, count};
        lookUpInRow(keys.columns + done, *slot, indices + done, count, before);
        done += count;
      }
      before = after;
    }
  }

  // Takes one step: clears what lookUp() has just found, and refills if the window is short.
  void spend(const Keys& keys) {
    const uint16_t* column = keys.columns;
    const uint8_t* slot = order_;
    for (uint8_t group = 0; group < keys.groupCount; ++group) {
      while (rows[*slot].number != keys.groups[group].row) ++slot;
      clearInRow(*slot, column, keys.groups[group].count);
      column += keys.groups[group].count;
    }
    unused_ -= mumRevealed;
    ++position_.step;
    if (exhausted() && nextRow_ < rowLimit_) {
      makeRoom();
      append();
    }
  }

 private:
  // A count for each block lets a look-up read a few bytes of a row instead of all of it.
  static constexpr uint8_t blockBytes = 8;
  static constexpr uint8_t blockBits = 8 * blockBytes;
  static constexpr uint8_t rowBlocks = mumRowSecrets / blockBits;

  static uint8_t countBits(uint8_t bits) {
    bits -= (bits >> 1) & 0x55;
    bits = (bits & 0x33) + ((bits >> 2) & 0x33);
    return (bits + (bits >> 4)) & 0x0F;
  }

  // The place, within one block, of the set bit that has `rank` set bits before it.
  static uint8_t selectBit(const uint8_t* block, uint8_t rank) {
    uint8_t place = 0;
    uint8_t bits = *block;
    for (uint8_t count = countBits(bits); rank >= count; count = countBits(bits)) {
      rank -= count;
      place += 8;
      bits = *++block;
    }
    for (; rank != 0; --rank) bits &= bits - 1;
    for (; (bits & 1) == 0; bits >>= 1) ++place;
    return place;
  }

  void lookUpInRow(uint16_t* columns, uint8_t slot, const uint16_t* indices, uint8_t count,
                   uint16_t before) const {
    const uint8_t* blockCount = blockCounts_[slot];
    const uint8_t* const bits = rows[slot].bits;
    uint8_t offset = 0;
    do {
      const uint16_t index = *indices++;
      uint16_t rank = index - before;
      for (; rank >= *blockCount; offset += blockBytes) rank -= *blockCount++;
      before = index - rank;
      *columns++ = offset * 8 + selectBit(bits + offset, rank);
    } while (--count != 0);
  }

  void clearInRow(uint8_t slot, const uint16_t* columns, uint8_t count) {
    uint8_t* const bits = rows[slot].bits;
    uint8_t* const blockCounts = blockCounts_[slot];
    rowCounts_[slot] -= count;
    do {
      const uint16_t column = *columns++;
      const uint8_t offset = column >> 3;
      // Three tests are quicker on AVR than a shift by a variable.
      uint8_t mask = (column & 1) != 0 ? 2 : 1;
      if ((column & 2) != 0) mask <<= 2;
      if ((column & 4) != 0) mask <<= 4;
      bits[offset] ^= mask;
      --blockCounts[offset / blockBytes];
    } while (--count != 0);
  }

  // Drops every empty row, or else the oldest of those with the fewest bits.
  void makeRoom() {
    uint8_t poorest = order_[0];
    for (uint8_t age = 1; age < held_; ++age) {
      if (rowCounts_[order_[age]] < rowCounts_[poorest]) poorest = order_[age];
    }
    uint8_t kept = 0;
    for (uint8_t age = 0; age < held_; ++age) {
      const uint8_t slot = order_[age];
      if (slot == poorest || rowCounts_[slot] == 0) {
        unused_ -= rowCounts_[slot];
        rows[slot].number = vacant;
      } else {
        order_[kept++] = slot;
      }
    }
    held_ = kept;
  }

  void append() {
    for (uint8_t slot = 0; slot < Slots; ++slot) {
      Row& row = rows[slot];
      if (row.number != vacant) continue;
      memset(row.bits, 0xFF, sizeof row.bits);
      if (nextRow_ >= rowLimit_) continue;
      row.number = nextRow_++;
      memset(blockCounts_[slot], blockBits, rowBlocks);
      rowCounts_[slot] = mumRowSecrets;
      unused_ += mumRowSecrets;
      order_[held_++] = slot;
    }
  }

  // Counts a stored row's bits and gives it its place by age.
  bool adopt(uint8_t slot) {
    const Row& row = rows[slot];
    if (row.number < position_.run || row.number >= rowLimit_) return false;
    uint8_t age = held_++;
    for (; age != 0 && rows[order_[age - 1]].number >= row.number; --age) {
      if (rows[order_[age - 1]].number == row.number) return false;
      order_[age] = order_[age - 1];
    }
    order_[age] = slot;
    // A row is only ever dropped for a newer one, so the newest row held is the last issued.
    if (row.number >= nextRow_) nextRow_ = row.number + 1;

    rowCounts_[slot] = 0;
    const uint8_t* bits = row.bits;
    for (uint8_t& blockCount : blockCounts_[slot]) {
      blockCount = 0;
      for (uint8_t left = blockBytes; left != 0; --left) blockCount += countBits(*bits++);
      rowCounts_[slot] += blockCount;
    }
    unused_ += rowCounts_[slot];
    return true;
  }

  Position position_;
  uint32_t nextRow_;
  uint32_t rowLimit_;
  uint16_t unused_;
  uint8_t held_;
  uint8_t order_[Slots];  // the slots in use, oldest row first
  uint16_t rowCounts_[Slots];
  uint8_t blockCounts_[Slots][rowBlocks];
};

using Bitmap = BasicBitmap<11>;

}  // namespace tinyhors
