#include "bgv/sets.h"

#include <stdexcept>

namespace tinyhors::fhe {

const std::vector<ParameterSet>& parameterSets() {
  static const Ring large = {53261, {17, 13, 241}, {43863, 28680, 15913}, {16, 12, -10}, {12, 10}};
  static const Ring small = {4369, {17, 257}, {258, 4115}, {16, -16}, {1, 16}};
  static const std::vector<ParameterSet> sets = {
      {"issued-128", false, large, 745, 2, 450, false, 72},
      {"derived-128", false, large, 980, 6, 450, true, 68},
      {"issued-test", true, small, 600, 2, 120, false, 55},
      {"derived-test", true, small, 900, 3, 120, true, 55},
  };
  return sets;
}

const ParameterSet& parameterSet(const std::string& name) {
  for (const ParameterSet& set : parameterSets()) {
    if (set.name == name) return set;
  }
  throw std::invalid_argument("there is no parameter set named " + name);
}

}  // namespace tinyhors::fhe
