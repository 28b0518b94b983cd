#include "tinyhors/state/storage.h"

namespace tinyhors {

bool updateStorage(Storage& storage, size_t offset, const void* data, size_t length) {
  const uint8_t* wanted = static_cast<const uint8_t*>(data);
  for (; length != 0; --length, ++offset, ++wanted) {
    uint8_t held;
    if (!storage.read(&held, offset, 1)) return false;
    if (held == *wanted) continue;
    if (!storage.write(offset, wanted, 1) || !storage.sync()) return false;
    if (!storage.read(&held, offset, 1) || held != *wanted) return false;
  }
  return true;
}

}  // namespace tinyhors
