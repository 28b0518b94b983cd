// The host's end of the serial line.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

namespace sim {

class Port {
 public:
  virtual ~Port() = default;

  // Moves bytes between the two queues and the operating system.
  virtual void exchange() = 0;
  // Delivers the last output before the simulator exits.
  virtual void drain() { exchange(); }
  // The rate that the host chose, or 0 if it chose none and so always agrees with the firmware.
  virtual unsigned baud() const { return 0; }
  // Whether the host has opened the port since the last call.
  virtual bool takeOpenEvent() { return false; }
  // Whether input waits for the receiver to be switched on. On a wire it is lost.
  virtual bool holdsInput() const = 0;

  std::deque<uint8_t> fromHost;
  std::string toHost;

 protected:
  // Reads what is there, up to a bound that makes a fast writer wait as a real port would.
  void readFrom(int fd);
};

class StdioPort : public Port {
 public:
  void exchange() override;
  bool holdsInput() const override { return true; }
};

}  // namespace sim
