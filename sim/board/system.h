// Small wrappers around the operating system.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace sim {

[[noreturn]] inline void throwErrno(const std::string& what) {
  throw std::runtime_error(what + ": " + std::strerror(errno) + ".");
}

class Descriptor {
 public:
  // Takes the result of the call that opened it, and throws `failure` if that call failed.
  Descriptor(int fd, const std::string& failure) : fd_(fd) {
    if (fd < 0) throwErrno(failure);
  }
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace sim
