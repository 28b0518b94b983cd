// The contents of an ELF or Intel HEX file, as a programmer would write them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "memory.h"

namespace sim {

struct Image {
  std::string path;
  std::map<uint32_t, std::string> chunks;  // bytes by address
  unsigned elfArchitecture = 0;            // 0 for HEX
  uint32_t staticRamEnd = 0;               // the first address after .data, .bss and .noinit

  uint32_t start() const { return chunks.empty() ? 0 : chunks.begin()->first; }
  uint32_t end() const {
    return chunks.empty() ? 0 : chunks.rbegin()->first + chunks.rbegin()->second.size();
  }
  // Throws unless it all fits below `limit`.
  void writeTo(Memory& memory, size_t limit) const;
};

// An empty path gives an empty image.
Image loadImage(const std::string& path);

}  // namespace sim
