// SHA-256 of many short inputs, so that plain HORS is tuned as our own one-way function is.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

constexpr size_t readAheadBytes = 16;

bool hasShaInstructions();

// Hashes `count` inputs, an even number, each of `size` bytes, at most 16. They lie end to end, and
// `readAheadBytes` more must be readable after them.
void sha256Many(uint8_t* digests, const uint8_t* inputs, size_t size, size_t count);

// Throws unless that agrees with OpenSSL at every size.
void checkSha256Many();

}  // namespace bench
