// The ways in which a run ends.
#pragma once

#include <string>

namespace sim {

struct Ending {
  const char* name;
  int exitCode;
};

constexpr int cannotStartExitCode = 2;
constexpr Ending stillRunning{"running", 0};
constexpr Ending finished{"finished", 0};
constexpr Ending stopped{"stopped", 0};
constexpr Ending crashed{"crashed", 3};
constexpr Ending hung{"hung", 4};
constexpr Ending powerCut{"power-cut", 5};

struct Outcome {
  Ending ending;
  std::string sentence;
};

}  // namespace sim
