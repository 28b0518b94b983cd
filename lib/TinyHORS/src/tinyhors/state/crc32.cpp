#include "tinyhors/state/crc32.h"

namespace tinyhors {

uint32_t crc32(const void* data, size_t length, uint32_t crc) {
  const uint8_t* bytes = static_cast<const uint8_t*>(data);
  crc = ~crc;
  while (length-- != 0) {
    crc ^= *bytes++;
    for (uint8_t left = 8; left != 0; --left) {
      const uint32_t mask = 0 - (crc & 1);
      crc = (crc >> 1) ^ (0xEDB88320UL & mask);
    }
  }
  return ~crc;
}

}  // namespace tinyhors
