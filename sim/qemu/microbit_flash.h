// Pages of the nRF51's own flash, as on the first BBC micro:bit. Not for use beside a SoftDevice.
#pragma once

#include <TinyHORS.h>

class MicrobitFlash final : public tinyhors::Storage {
 public:
  // The last `pages` pages of the chip, which the program must not reach.
  explicit constexpr MicrobitFlash(size_t pages) : size_(pages <= 128 ? pages * pageBytes : 0) {}

  size_t size() const override { return size_; }
  size_t eraseBlockBytes() const override { return pageBytes; }

  bool read(uint8_t* out, size_t offset, size_t length) override {
    while (length-- != 0) *out++ = at<uint8_t>(start() + offset++);
    return true;
  }

  bool write(size_t offset, const uint8_t* data, size_t length) override {
    store(configRegister, writing);
    for (size_t done = 0; done < length; done += 4) {
      uint32_t value;
      memcpy(&value, data + done, 4);
      store(start() + offset + done, value);
    }
    store(configRegister, reading);
    return true;
  }

  bool erase(size_t offset, size_t length) override {
    store(configRegister, erasing);
    for (size_t done = 0; done < length; done += pageBytes) {
      store(erasePageRegister, start() + offset + done);
    }
    store(configRegister, reading);
    return true;
  }

  bool sync() override { return true; }  // store() has waited

 private:
  enum : uint32_t {
    pageBytes = 1024,
    flashBytes = 256 * pageBytes,
    readyRegister = 0x4001E400,
    configRegister = 0x4001E504,
    erasePageRegister = 0x4001E508,
  };
  enum Mode : uint32_t { reading, writing, erasing };

  template <class Value>
  static volatile Value& at(uintptr_t address) {
    return *reinterpret_cast<volatile Value*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  static void store(uintptr_t address, uint32_t value) {
    at<uint32_t>(address) = value;
    while (at<uint32_t>(readyRegister) == 0) continue;
  }

  uintptr_t start() const { return flashBytes - size_; }

  size_t size_;
};
