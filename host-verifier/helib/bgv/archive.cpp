#include "bgv/archive.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <stdexcept>

namespace tinyhors::fhe {
namespace {

constexpr const char* magic = "TinyHORS-FHE";
constexpr const char* version = "1";
constexpr uint64_t endMark = ~uint64_t{0};

void writeLength(std::ostream& out, uint64_t length) {
  for (int byte = 0; byte < 8; ++byte) out.put(static_cast<char>(length >> 8 * byte));
}

uint64_t readLength(std::istream& in) {
  uint64_t length = 0;
  for (int byte = 0; byte < 8; ++byte)
    length |= uint64_t{static_cast<uint8_t>(in.get())} << 8 * byte;
  return length;
}

}  // namespace

ArchiveWriter::ArchiveWriter(const std::string& path, const std::string& kind, const SetUp& setUp)
    : path_(path), file_(path, std::ios::binary) {
  if (!file_) throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
  file_ << magic << ' ' << version << ' ' << kind << ' ' << setUp.set->name << ' ' << setUp.id
        << (setUp.set->insecure ? " INSECURE\n" : "\n");
}

void ArchiveWriter::section(const std::function<void(std::ostream&)>& write) {
  const std::streampos lengthAt = file_.tellp();
  writeLength(file_, 0);
  const std::streampos start = file_.tellp();
  write(file_);
  const std::streampos end = file_.tellp();
  file_.seekp(lengthAt);
  writeLength(file_, end - start);
  file_.seekp(end);
}

void ArchiveWriter::finish() {
  writeLength(file_, endMark);
  file_.close();
  if (!file_) throw std::runtime_error("cannot write " + path_ + ": " + std::strerror(errno));
}

ArchiveReader::ArchiveReader(const std::string& path, const std::string& kind,
                             const SetUp* expected)
    : path_(path), file_(path, std::ios::binary), setUp_() {
  if (!file_) fail(std::string("cannot be read: ") + std::strerror(errno));
  char line[256] = {};
  file_.getline(line, sizeof line);
  std::string foundMagic, foundVersion, foundKind, setName;
  std::istringstream(line) >> foundMagic >> foundVersion >> foundKind >> setName >> setUp_.id;
  if (foundMagic != magic) fail("is not a TinyHORS FHE file");
  if (foundVersion != version) fail("has a format that this version cannot read");
  if (foundKind != kind) fail("is not a file of kind '" + kind + "'");
  setUp_.set = &parameterSet(setName);
  if (expected && (expected->set != setUp_.set || expected->id != setUp_.id)) {
    fail("belongs to another set-up");
  }
  const uint64_t size = std::filesystem::file_size(path);
  for (uint64_t length = readLength(file_); length != endMark; length = readLength(file_)) {
    if (!file_ || length > size) fail("is truncated");
    starts_.push_back(file_.tellg());
    file_.seekg(static_cast<std::streamoff>(length), std::ios::cur);
  }
  if (!file_) fail("is truncated");
  file_.exceptions(std::ios::failbit | std::ios::badbit);
}

std::istream& ArchiveReader::section(size_t index) {
  if (index >= starts_.size()) fail("has too few sections");
  return file_.seekg(starts_[index]);
}

void ArchiveReader::fail(const std::string& problem) const {
  throw std::runtime_error(path_ + " " + problem);
}

}  // namespace tinyhors::fhe
