// What a fuzz target defines, and what it may use.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// Runs one input.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace fuzz {

// The inputs to start from. They are made by code, so they follow the formats as those grow.
std::vector<std::string> seeds();

inline void require(bool holds, const char* invariant) {
  if (holds) return;
  std::fprintf(stderr, "Broken: %s\n", invariant);
  std::abort();
}

// Prints "Reached: `state`" the first time, so that a run shows how deep it got.
void reached(const char* state);

// Reads an input from the front, so that a seed is easy to write. Past the end it gives zeros.
class Input {
 public:
  Input(const uint8_t* data, size_t size) : provider_(data, size) {}

  bool empty() { return provider_.remaining_bytes() == 0; }

  template <class Value>
  Value take() {
    Value value = {};
    provider_.ConsumeData(&value, sizeof value);
    return value;
  }

  // A length byte, then that many bytes.
  std::string takeText() { return provider_.ConsumeBytesAsString(take<uint8_t>()); }

 private:
  FuzzedDataProvider provider_;
};

// What Input::take() reads back as these values.
template <class... Values>
std::string pack(const Values&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

// What Input::takeText() reads back as `text`.
inline std::string packText(const std::string& text) {
  return pack(static_cast<uint8_t>(text.size())) + text;
}

}  // namespace fuzz
