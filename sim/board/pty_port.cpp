#include "pty_port.h"

#include <asm/termbits.h>  // termios2 gives any rate as a number
#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

namespace sim {
namespace {

namespace fs = std::filesystem;

// A terminal always has a rate. Nobody picks this one, so it stands for "not chosen".
constexpr unsigned unchosenBaud = 50;
constexpr size_t mostUnreadBytes = 65536;
constexpr int longestDrainMs = 500;

}  // namespace

PtyPort::PtyPort(std::string link, bool watchOpens)
    : master_(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK), "Cannot make a pseudo-terminal"),
      link_(std::move(link)) {
  termios2 raw{};
  raw.c_cflag = B50 | CS8 | CREAD | CLOCAL;
  raw.c_cc[VMIN] = 1;
  if (grantpt(master_.get()) != 0 || unlockpt(master_.get()) != 0 ||
      ioctl(master_.get(), TCSETS2, &raw) != 0) {
    throwErrno("Cannot set up the pseudo-terminal");
  }
  device_ = ptsname(master_.get());
  openHostEnd();  // the master reports an absent host only after a first close

  if (watchOpens) {
    opens_.emplace(inotify_init1(IN_NONBLOCK), "Cannot watch the port");
    if (inotify_add_watch(opens_->get(), device_.c_str(), IN_OPEN) < 0) {
      throwErrno("Cannot watch " + device_);
    }
  }
  if (!link_.empty()) {
    if (fs::is_symlink(link_)) fs::remove(link_);  // left by a board that was killed
    if (symlink(device_.c_str(), link_.c_str()) != 0) throwErrno("Cannot make the link " + link_);
  }
}

PtyPort::~PtyPort() {
  std::error_code ignored;
  if (fs::read_symlink(link_, ignored) == device_) fs::remove(link_, ignored);
}

Descriptor PtyPort::openHostEnd() const {
  return {open(device_.c_str(), O_RDWR | O_NOCTTY), "Cannot open " + device_};
}

bool PtyPort::hostPresent() const {
  pollfd master{master_.get(), 0, 0};
  return poll(&master, 1, 0) == 0;
}

void PtyPort::exchange() {
  readFrom(master_.get());
  termios2 settings{};
  if (ioctl(master_.get(), TCGETS2, &settings) == 0) {
    baud_ = settings.c_ospeed == unchosenBaud ? 0 : settings.c_ospeed;
  }
  if (toHost.empty()) return;
  if (!hostPresent()) return toHost.clear();
  const ssize_t count = write(master_.get(), toHost.data(), toHost.size());
  if (count > 0) toHost.erase(0, count);
  if (toHost.size() > mostUnreadBytes) toHost.resize(mostUnreadBytes);
}

// Closing the master throws away what the host has not read yet.
void PtyPort::drain() {
  for (int waited = 0; waited < longestDrainMs && hostPresent(); waited++) {
    exchange();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const int hostEnd = open(device_.c_str(), O_RDWR | O_NOCTTY);
    if (hostEnd < 0) return;  // the host holds it exclusively
    pollfd unread{hostEnd, POLLIN, 0};
    const bool allRead = poll(&unread, 1, 0) == 0 && toHost.empty();
    close(hostEnd);
    if (allRead) return;
  }
}

bool PtyPort::takeOpenEvent() {
  std::array<char, 4096> events;
  return opens_ && read(opens_->get(), events.data(), events.size()) > 0;
}

}  // namespace sim
