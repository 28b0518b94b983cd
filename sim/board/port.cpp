#include "port.h"

#include <poll.h>

#include <array>

#include "system.h"

namespace sim {

void Port::readFrom(int fd) {
  std::array<uint8_t, 4096> buffer;
  pollfd input{fd, POLLIN, 0};
  if (fromHost.size() >= buffer.size() || poll(&input, 1, 0) <= 0 || !(input.revents & POLLIN)) {
    return;
  }
  const ssize_t count = read(fd, buffer.data(), buffer.size());
  if (count > 0) fromHost.insert(fromHost.end(), buffer.begin(), buffer.begin() + count);
}

void StdioPort::exchange() {
  readFrom(STDIN_FILENO);
  while (!toHost.empty()) {
    const ssize_t count = write(STDOUT_FILENO, toHost.data(), toHost.size());
    if (count < 0) throwErrno("Cannot write the board's output");
    toHost.erase(0, count);
  }
}

}  // namespace sim
