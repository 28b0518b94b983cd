// A pseudo-terminal that behaves like a USB serial port: hosts come and go, and what the board
// sends while nobody has it open is lost.
#pragma once

#include <optional>

#include "port.h"
#include "system.h"

namespace sim {

class PtyPort : public Port {
 public:
  // `link`, unless empty, is a symbolic link to the port for as long as the port exists.
  PtyPort(std::string link, bool watchOpens);
  ~PtyPort() override;

  const std::string& path() const { return link_.empty() ? device_ : link_; }

  void exchange() override;
  void drain() override;
  unsigned baud() const override { return baud_; }
  bool takeOpenEvent() override;
  bool holdsInput() const override { return false; }

 private:
  bool hostPresent() const;
  Descriptor openHostEnd() const;

  Descriptor master_;
  std::optional<Descriptor> opens_;
  std::string device_;
  std::string link_;
  unsigned baud_ = 0;
};

}  // namespace sim
