// tinyhors._core. Its Python signatures are in tinyhors/_core.pyi.
#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include "core/suites.h"

namespace nb = nanobind;
using namespace tinyhors::host;

NB_MODULE(_core, module) {
  module.def("suites", [] {
    static const char* const schemeNames[] = {"mum-hors", "liteqs", "tvpd-hors"};
    nb::list suites;
    for (const SuiteInfo& suite : allSuites()) {
      suites.append(nb::make_tuple(
          suite.name, suite.code, schemeNames[static_cast<int>(suite.scheme)], suite.t, suite.k,
          suite.n, suite.signatureBytes, nb::tuple(nb::cast(suite.partitions)), suite.alwaysTimed,
          suite.publicKeyBytes));
    }
    return suites;
  });
}
