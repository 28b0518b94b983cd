#include <fstream>
#include <set>

#include "target.h"

void fuzz::reached(const char* state) {
  static std::set<const char*> addresses;
  static std::set<std::string> states;
  if (addresses.insert(state).second && states.insert(state).second) {
    std::fprintf(stderr, "Reached: %s\n", state);
  }
}

// libFuzzer calls this before it reads its corpus.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const folder = std::getenv("TINYHORS_FUZZ_SEEDS");
  if (folder == nullptr) return 0;
  size_t number = 0;
  for (const std::string& seed : fuzz::seeds()) {
    std::ofstream file(std::string(folder) + "/seed-" + std::to_string(number++), std::ios::binary);
    fuzz::require(static_cast<bool>(file << seed << std::flush), "the seeds can be written");
  }
  return 0;
}
