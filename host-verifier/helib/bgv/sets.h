// The named parameter sets (docs/fhe.md). Files name theirs, so a set's numbers never change.
#pragma once

#include <string>
#include <vector>

#include "circuit/grid.h"

namespace tinyhors::fhe {

// The m-th cyclotomic ring. Its first dimension holds a block's 16 bytes, the others the grid.
struct Ring {
  long m;
  std::vector<long> factors, generators, orders;
  Grid grid;
};

struct ParameterSet {
  std::string name;
  bool insecure;
  Ring ring;
  long modulusBits;
  long digits;
  long secretWeight;  // how many of its coefficients are not 0
  bool bootstraps;
  int roundBits;  // the least capacity that a round of AES takes
};

constexpr double secureBits = 128;

const std::vector<ParameterSet>& parameterSets();
const ParameterSet& parameterSet(const std::string& name);

}  // namespace tinyhors::fhe
