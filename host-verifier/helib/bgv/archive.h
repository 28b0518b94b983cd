// The container of every binary file (docs/fhe.md, "Files"): a line that says what the file is,
// then sections that each start with their length, then an end mark.
#pragma once

#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include "bgv/sets.h"

namespace tinyhors::fhe {

// Ties a file to one run of the set-up.
struct SetUp {
  const ParameterSet* set;
  std::string id;
};

class ArchiveWriter {
 public:
  ArchiveWriter(const std::string& path, const std::string& kind, const SetUp& setUp);
  void section(const std::function<void(std::ostream&)>& write);
  void finish();

 private:
  std::string path_;
  std::ofstream file_;
};

class ArchiveReader {
 public:
  // Throws unless the file is whole, of this kind and, if one is given, of this set-up.
  ArchiveReader(const std::string& path, const std::string& kind, const SetUp* expected);

  const SetUp& setUp() const { return setUp_; }
  size_t sections() const { return starts_.size(); }
  std::istream& section(size_t index);

 private:
  [[noreturn]] void fail(const std::string& problem) const;

  std::string path_;
  std::ifstream file_;
  SetUp setUp_;
  std::vector<std::streamoff> starts_;
};

}  // namespace tinyhors::fhe
