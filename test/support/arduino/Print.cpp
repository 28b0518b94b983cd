#include "Print.h"

#include <stdio.h>

size_t Print::write(const uint8_t* bytes, size_t length) {
  size_t written = 0;
  while (written < length && write(bytes[written]) == 1) written++;
  return written;
}

size_t Print::print(long value, int base) {
  const auto bits = static_cast<unsigned long>(value);
  if (value >= 0 || base != DEC) return print(bits, base);
  const size_t sign = print('-');
  return sign + print(0 - bits, base);
}

size_t Print::print(unsigned long value, int base) {
  char digits[8 * sizeof value + 1] = {};
  char* first = digits + sizeof digits - 1;
  do {
    *--first = "0123456789ABCDEF"[value % base];
    value /= base;
  } while (value != 0);
  return write(first);
}

size_t Print::print(double value, int decimals) {
  char text[64];
  snprintf(text, sizeof text, "%.*f", decimals, value);
  return write(text);
}
