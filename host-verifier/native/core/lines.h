// Records as lines of text, and back (docs/formats.md, "Lines").
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/bytes.h"
#include "core/outcome.h"

namespace tinyhors::host {

// Without a line end.
std::string encodeLine(Bytes record);

struct Line {
  Bytes record;                  // what could be decoded, until the next line
  std::optional<Outcome> fault;  // badBase64, badCrc or tooLong
  uint64_t number;               // of the line of text, from 1
  // From an "@1800000000.250 " just before it, in milliseconds.
  std::optional<int64_t> stamp;
};

// Finds the records in a stream that comes in pieces of any size, in bounded memory.
class LineScanner {
 public:
  using Handler = std::function<void(const Line&)>;

  void feed(Bytes piece, const Handler& handle);
  // Ends the stream, and with it any line that was left open.
  void finish(const Handler& handle);

 private:
  const uint8_t* skipText(const uint8_t* next, const uint8_t* end);
  const uint8_t* takeBody(const uint8_t* next, const uint8_t* end);
  void countLineEnd(uint8_t byte);
  void noteStamp(uint8_t byte);
  std::optional<Outcome> decodeBody();

  uint64_t number_ = 1;
  bool afterReturn_ = false;
  std::string stamp_;
  size_t matched_ = 0;  // characters of the prefix
  Buffer digits_;       // the body so far, less its padding
  size_t padding_ = 0;
  bool overlong_ = false;
  Buffer record_;
};

}  // namespace tinyhors::host
