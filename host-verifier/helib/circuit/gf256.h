// Arithmetic in AES's field, for the circuits' public constants.
#pragma once

#include <cstdint>

namespace tinyhors::fhe::gf256 {

constexpr unsigned modulus = 0x11B;

constexpr uint8_t multiply(uint8_t left, uint8_t right) {
  unsigned product = 0;
  for (int bit = 7; bit >= 0; --bit) {
    product <<= 1;
    if (product & 0x100) product ^= modulus;
    if (right >> bit & 1) product ^= left;
  }
  return static_cast<uint8_t>(product);
}

// Squares `times` times.
constexpr uint8_t frobenius(uint8_t value, int times) {
  for (; times > 0; --times) value = multiply(value, value);
  return value;
}

constexpr uint8_t trace(uint8_t value) {
  uint8_t sum = 0;
  for (int times = 0; times < 8; ++times) sum ^= frobenius(value, times);
  return sum;
}

}  // namespace tinyhors::fhe::gf256
