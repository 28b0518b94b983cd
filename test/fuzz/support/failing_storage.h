// Storage whose power can be set to fail at a later write.
#pragma once

#include <ram_storage.h>

namespace fuzz {

template <size_t Bytes>
class FailingStorage final : public testing::RamStorage<Bytes> {
 public:
  // After `writes` more bytes, the next is left as `torn` and nothing more is written.
  void failAfter(uint8_t writes, uint8_t torn) {
    writesLeft_ = writes;
    torn_ = torn;
  }

  bool failed() const { return failed_; }

  void restorePower() {
    failed_ = false;
    writesLeft_ = -1;
  }

  bool write(size_t offset, const uint8_t* data, size_t length) override {
    for (; length != 0 && !failed_; --length) {
      failed_ = writesLeft_ >= 0 && writesLeft_-- == 0;
      testing::RamStorage<Bytes>::write(offset++, failed_ ? &torn_ : data++, 1);
    }
    return !failed_;
  }

 private:
  int writesLeft_ = -1;
  uint8_t torn_ = 0;
  bool failed_ = false;
};

}  // namespace fuzz
