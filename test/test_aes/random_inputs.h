// Seeded inputs for the AES tests.
#pragma once

#include <stddef.h>
#include <stdint.h>

class RandomInputs {
 public:
  explicit RandomInputs(uint32_t seed) : state_(seed) {}

  uint16_t next() {
    state_ = state_ * 1664525UL + 1013904223UL;
    return static_cast<uint16_t>(state_ >> 16);
  }

  void fill(uint8_t* bytes, size_t length) {
    while (length-- != 0) *bytes++ = static_cast<uint8_t>(next() >> 8);
  }

 private:
  uint32_t state_;
};

const uint8_t everyBytesEach[] = {4, 6, 8, 9, 12, 16};
