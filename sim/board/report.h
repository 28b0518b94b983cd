// The JSON report, whose keys docs/simulator.md lists.
#pragma once

#include <string>

#include "board.h"

namespace sim {

// Replaces the file in one step, so a reader never sees half of it. An empty path writes nothing.
void writeReport(const std::string& path, const Board& board);

}  // namespace sim
