// Takes out of a saved log what a terminal or a shell put between its characters: the zero bytes
// of UTF-16 and UTF-32, and escape sequences for colours and the cursor.
#pragma once

#include "core/bytes.h"

namespace tinyhors::host {

class LogCleaner {
 public:
  // The result lasts until the next call, and no longer than `piece`.
  Bytes clean(Bytes piece) {
    const auto holds = [&](uint8_t byte) {
      return std::memchr(piece.data, byte, piece.size) != nullptr;
    };
    if (piece.size == 0 || (state_ == State::text && !holds(0) && !holds(escape))) return piece;
    kept_.clear();
    for (const uint8_t byte : piece) {
      if (byte != 0 && keeps(byte)) kept_.push_back(byte);
    }
    return kept_;
  }

 private:
  enum class State : uint8_t { text, afterEscape, inSequence };
  static constexpr uint8_t escape = 0x1B;

  // Noise that only begins like a sequence must not swallow the '$' or the '@' of a line.
  bool keeps(uint8_t byte) {
    const State before = state_;
    state_ = byte == escape ? State::afterEscape : State::text;
    if (before == State::afterEscape && byte == '[') state_ = State::inSequence;
    if (before == State::inSequence) {
      if (byte >= '0' && byte <= '?') state_ = State::inSequence;
      if (byte >= 'A' && byte <= '~') return false;
    }
    return state_ == State::text;
  }

  State state_ = State::text;
  Buffer kept_;
};

}  // namespace tinyhors::host
