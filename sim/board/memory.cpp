#include "memory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <vector>

namespace sim {

Memory::Memory(const std::string& path, size_t size, size_t addressable)
    : size_(size), addressable_(addressable) {
  void* pages =
      mmap(nullptr, addressable, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throwErrno("Cannot allocate the chip's memory");
  bytes_ = static_cast<uint8_t*>(pages);
  if (path.empty()) {
    std::memset(bytes_, 0xFF, size);
  } else {
    mapFile(path);
  }
}

Memory::~Memory() { munmap(bytes_, addressable_); }

void Memory::mapFile(const std::string& path) {
  // Mode 0600, since an EEPROM holds a signing key.
  const int fd =
      file_.emplace(open(path.c_str(), O_RDWR | O_CREAT, 0600), "Cannot open " + path).get();
  if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error(path + " is in use by another simulated board.");
  }
  const off_t found = lseek(fd, 0, SEEK_END);
  if (found == 0) {
    const std::vector<uint8_t> blank(size_, 0xFF);
    if (write(fd, blank.data(), size_) != static_cast<ssize_t>(size_)) {
      throwErrno("Cannot write " + path);
    }
  } else if (found != static_cast<off_t>(size_)) {
    throw std::runtime_error(path + " holds " + std::to_string(found) +
                             " bytes, but this chip's memory has " + std::to_string(size_) + ".");
  }
  if (mmap(bytes_, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
    throwErrno("Cannot map " + path);
  }
}

}  // namespace sim
