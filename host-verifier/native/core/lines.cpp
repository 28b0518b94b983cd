#include "core/lines.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/frame.h"
#include "tinyhors/link/crc16.h"
#include "tinyhors/link/line_syntax.h"

namespace tinyhors::host {
namespace {

constexpr size_t crcBytes = 2;
constexpr size_t mostDigits = (longestFrame + crcBytes + 2) / 3 * 4;
constexpr size_t longestStamp = 24;

const auto digitValues = []() noexcept {
  std::array<uint8_t, 256> values = {};
  for (size_t digit = 0; digit < values.size(); ++digit) values[digit] = base64Value(digit);
  return values;
}();

// Eight bytes a step: table n holds what a byte adds to the CRC when n more follow it.
uint16_t crcOf(Bytes bytes) {
  static const auto tables = [] {
    std::array<std::array<uint16_t, 256>, 8> made = {};
    for (size_t byte = 0; byte < 256; ++byte) {
      made[0][byte] = crc16Update(0, byte);
      for (size_t n = 1; n < 8; ++n) made[n][byte] = crc16Update(made[n - 1][byte], 0);
    }
    return made;
  }();
  uint16_t crc = crc16Start;
  const uint8_t* next = bytes.begin();
  for (; bytes.end() - next >= 8; next += 8) {
    uint16_t rest = 0;
    for (size_t i = 2; i < 8; ++i) rest ^= tables[7 - i][next[i]];
    crc = rest ^ tables[7][next[0] ^ (crc >> 8)] ^ tables[6][next[1] ^ (crc & 0xFF)];
  }
  for (; next != bytes.end(); ++next) crc = crc16Update(crc, *next);
  return crc;
}

// `text` is all that came between the last '@' and the end of the prefix.
std::optional<int64_t> parseStamp(std::string_view text) {
  constexpr size_t tail = std::string_view(".000 ").size() + linePrefixLength;
  constexpr size_t mostSecondDigits = 12;
  if (text.size() < 2 + tail || text.size() > 1 + mostSecondDigits + tail) return std::nullopt;
  const size_t point = text.size() - tail;
  if (text[point] != '.' || text[point + 4] != ' ') return std::nullopt;
  int64_t milliseconds = 0;
  for (size_t i = 1; i < point + 4; ++i) {
    if (i == point) continue;
    if (text[i] < '0' || text[i] > '9') return std::nullopt;
    milliseconds = 10 * milliseconds + (text[i] - '0');
  }
  return milliseconds;
}

}  // namespace

std::string encodeLine(Bytes record) {
  Buffer bytes(record.begin(), record.end());
  const uint16_t crc = crcOf(record);
  append(bytes, &crc, sizeof crc);
  const size_t padding = (3 - bytes.size() % 3) % 3;
  bytes.resize(bytes.size() + padding);

  std::string line;
  line.reserve(linePrefixLength + bytes.size() / 3 * 4);
  for (uint8_t at = 0; at < linePrefixLength; ++at) line += linePrefix(at);
  for (size_t i = 0; i < bytes.size(); i += 3) {
    const uint32_t group = bytes[i] << 16 | bytes[i + 1] << 8 | bytes[i + 2];
    for (int shift = 18; shift >= 0; shift -= 6) line += base64Digit(group >> shift & 63);
  }
  return line.replace(line.size() - padding, padding, padding, '=');
}

void LineScanner::feed(Bytes piece, const Handler& handle) {
  for (const uint8_t* next = piece.begin(); next != piece.end();) {
    next = takeBody(skipText(next, piece.end()), piece.end());
    if (next != piece.end()) finish(handle);
  }
}

void LineScanner::finish(const Handler& handle) {
  if (matched_ != linePrefixLength) return;
  const std::optional<Outcome> fault = decodeBody();
  const Line line = {record_, fault, number_, parseStamp(stamp_)};
  stamp_.clear();
  digits_.clear();
  matched_ = 0;
  padding_ = 0;
  overlong_ = false;
  handle(line);
}

const uint8_t* LineScanner::skipText(const uint8_t* next, const uint8_t* end) {
  for (; next != end && matched_ != linePrefixLength; ++next) {
    const uint8_t byte = *next;
    countLineEnd(byte);
    noteStamp(byte);
    if (byte != linePrefix(matched_)) matched_ = 0;
    if (byte == linePrefix(matched_)) ++matched_;
  }
  return next;
}

// LF, CR, and any number of CRs before an LF each end one line.
void LineScanner::countLineEnd(uint8_t byte) {
  if (byte == '\n' || (afterReturn_ && byte != '\r')) ++number_;
  afterReturn_ = byte == '\r';
}

void LineScanner::noteStamp(uint8_t byte) {
  if (byte == '@' || stamp_.size() == longestStamp) stamp_.clear();
  if (byte == '@' || !stamp_.empty()) stamp_ += static_cast<char>(byte);
}

const uint8_t* LineScanner::takeBody(const uint8_t* next, const uint8_t* end) {
  if (padding_ == 0) {
    const uint8_t* stop =
        std::find_if(next, end, [](uint8_t byte) { return digitValues[byte] == notBase64; });
    const size_t found = stop - next;
    const size_t room = mostDigits - digits_.size();
    overlong_ |= found > room;
    append(digits_, next, std::min(found, room));
    next = stop;
  }
  for (; next != end && *next == '=' && (digits_.size() + padding_) % 4 != 0; ++next) ++padding_;
  return next;
}

std::optional<Outcome> LineScanner::decodeBody() {
  const size_t digitCount = digits_.size();
  digits_.resize((digitCount + 3) / 4 * 4, base64Digit(0));
  record_.resize(digits_.size() / 4 * 3);
  uint8_t* out = record_.data();
  const uint8_t* const end = digits_.data() + digits_.size();
  for (const uint8_t* in = digits_.data(); in != end; in += 4, out += 3) {
    const uint32_t group = digitValues[in[0]] << 18 | digitValues[in[1]] << 12 |
                           digitValues[in[2]] << 6 | digitValues[in[3]];
    out[0] = group >> 16;
    out[1] = group >> 8;
    out[2] = group;
  }
  record_.resize(digitCount * 3 / 4);

  if (overlong_) return Outcome::tooLong;
  if ((digitCount + padding_) % 4 != 0 || padding_ > 2 || record_.size() <= crcBytes)
    return Outcome::badBase64;
  const uint16_t crc = load16(&record_[record_.size() - crcBytes]);
  record_.resize(record_.size() - crcBytes);
  if (crc != crcOf(record_)) return Outcome::badCrc;
  return std::nullopt;
}

}  // namespace tinyhors::host
