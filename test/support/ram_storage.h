// Blank, fault-free storage in RAM.
#pragma once

#include <TinyHORS.h>

namespace testing {

template <size_t Bytes>
class RamStorage : public tinyhors::Storage {
 public:
  RamStorage() { blank(); }

  void blank() { memset(bytes, 0xFF, Bytes); }

  size_t size() const override { return Bytes; }
  size_t eraseBlockBytes() const override { return 1; }

  bool read(uint8_t* out, size_t offset, size_t length) override {
    if (offset > Bytes || length > Bytes - offset) abort();
    memcpy(out, bytes + offset, length);
    return true;
  }

  bool write(size_t offset, const uint8_t* data, size_t length) override {
    if (offset > Bytes || length > Bytes - offset) abort();
    memcpy(bytes + offset, data, length);
    return true;
  }

  bool erase(size_t offset, size_t length) override {
    const uint8_t erased = 0xFF;
    for (; length != 0; --length, ++offset) {
      if (bytes[offset] != erased && !write(offset, &erased, 1)) return false;
    }
    return true;
  }

  bool sync() override { return true; }

  uint8_t bytes[Bytes];
};

}  // namespace testing
