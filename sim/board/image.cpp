#include "image.h"

#include <gelf.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <numeric>
#include <sstream>

namespace sim {
namespace {

// The AVR linker's addresses: flash from 0, then RAM, then EEPROM and fuses, which an upload skips.
constexpr uint32_t elfRamBase = 0x800000;
constexpr uint32_t elfEepromBase = 0x810000;
constexpr unsigned elfArchitectureMask = 0x7F;

void readElf(Image& image, std::string& file) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(file.data(), file.size()), elf_end);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr || header.e_machine != EM_AVR) {
    throw std::runtime_error(image.path + " is not an ELF file for an AVR.");
  }
  image.elfArchitecture = header.e_flags & elfArchitectureMask;
  for (int i = 0; i < header.e_phnum; i++) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf.get(), i, &segment) == nullptr ||
        segment.p_offset + segment.p_filesz > file.size()) {
      throw std::runtime_error(image.path + " is cut short.");
    }
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_paddr < elfRamBase && segment.p_filesz > 0) {
      image.chunks[segment.p_paddr] = file.substr(segment.p_offset, segment.p_filesz);
    }
    if (segment.p_vaddr >= elfRamBase && segment.p_vaddr < elfEepromBase) {
      image.staticRamEnd =
          std::max<uint32_t>(image.staticRamEnd, segment.p_vaddr + segment.p_memsz - elfRamBase);
    }
  }
}

// The bytes of one line, or none if it is not a whole record with the right checksum.
std::string decodeHexRecord(const std::string& line) {
  constexpr size_t overhead = 5;  // length, two of address, type, checksum
  if (line[0] != ':' || line.size() % 2 == 0 || line.size() < 1 + 2 * overhead ||
      line.find_first_not_of("0123456789abcdefABCDEF", 1) != std::string::npos) {
    return {};
  }
  std::string record;
  for (size_t i = 1; i < line.size(); i += 2) {
    record += static_cast<char>(std::stoi(line.substr(i, 2), nullptr, 16));
  }
  const bool whole = record.size() == static_cast<uint8_t>(record[0]) + overhead;
  return whole && std::accumulate(record.begin(), record.end(), 0) % 256 == 0 ? record : "";
}

// simavr's own reader passes over a damaged record, and would run half a program.
void readHex(Image& image, const std::string& file) {
  enum RecordType { data = 0, endOfFile = 1, segmentBase = 2, linearBase = 4 };
  std::istringstream lines(file);
  uint32_t base = 0;
  std::string line;
  for (int number = 1; lines >> line; number++) {
    const std::string record = decodeHexRecord(line);
    if (record.empty()) {
      throw std::runtime_error(image.path + " has a damaged record, number " +
                               std::to_string(number) + ".");
    }
    const auto wordAt = [&record](size_t i) -> uint32_t {
      return static_cast<uint8_t>(record[i]) << 8 | static_cast<uint8_t>(record[i + 1]);
    };
    const char type = record[3];
    if (type == endOfFile) return;
    if (type == data) image.chunks[base + wordAt(1)] = record.substr(4, record.size() - 5);
    if (type == segmentBase) base = wordAt(4) << 4;
    if (type == linearBase) base = wordAt(4) << 16;
  }
  throw std::runtime_error(image.path + " is cut short.");
}

}  // namespace

void Image::writeTo(Memory& memory, size_t limit) const {
  for (const auto& [address, bytes] : chunks) {
    if (address + bytes.size() > limit) {
      throw std::runtime_error(path + " needs " + std::to_string(end()) +
                               " bytes, but the chip has room for " + std::to_string(limit) + ".");
    }
  }
  for (const auto& [address, bytes] : chunks) {
    std::copy(bytes.begin(), bytes.end(), memory.data() + address);
  }
}

Image loadImage(const std::string& path) {
  Image image;
  image.path = path;
  if (path.empty()) return image;
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throwErrno("Cannot read " + path);
  std::ostringstream contents;
  contents << stream.rdbuf();
  std::string file = contents.str();
  if (file.rfind(ELFMAG, 0) == 0) {
    readElf(image, file);
  } else if (file.rfind(':', 0) == 0) {
    readHex(image, file);
  } else {
    throw std::runtime_error(path + " is neither an ELF nor an Intel HEX file.");
  }
  return image;
}

}  // namespace sim
