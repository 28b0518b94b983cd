// Non-volatile memory. With a file it is a shared mapping, so a killed simulator loses nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "system.h"

namespace sim {

class Memory {
 public:
  // An empty path keeps nothing. New memory is all 0xFF. Stray accesses up to `addressable`
  // bytes land on scratch pages.
  Memory(const std::string& path, size_t size, size_t addressable);
  Memory(const Memory&) = delete;
  ~Memory();

  uint8_t* data() const { return bytes_; }
  size_t size() const { return size_; }

 private:
  void mapFile(const std::string& path);

  std::optional<Descriptor> file_;
  uint8_t* bytes_;
  size_t size_;
  size_t addressable_;
};

}  // namespace sim
