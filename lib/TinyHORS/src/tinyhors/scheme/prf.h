// The two keyed functions that turn a seed into secrets (docs/formats.md, "Building blocks").
//
// A series is the secrets of one row or counter: labels that differ only in their column.
#pragma once

#include <stdint.h>
#include <string.h>

#include "tinyhors/crypto/aes128.h"
#include "tinyhors/crypto/blake2s.h"

namespace tinyhors {

class AesPrf {
 public:
  static constexpr uint8_t blockBytes = 16;
  using Series = Aes128Series;

  void setKey(const uint8_t key[blockBytes]) { aes128Expand(aes_, key); }

  void getKey(uint8_t key[blockBytes]) const { memcpy(key, aes_.roundKeys, blockBytes); }

  // Shorter input is padded with zeros.
  void derive(uint8_t out[blockBytes], const uint8_t* input, uint8_t length) const {
    if (length < blockBytes) {
      memset(out, 0, blockBytes);
      memcpy(out, input, length);
      input = out;
    }
    aes128Encrypt(out, aes_, input);
  }

  void beginSeries(Series& series, const uint8_t label[16]) const {
    aes128BeginSeries(series, aes_, label);
  }

  void deriveSeries(uint8_t* out, uint8_t bytesEach, Series& series, const uint16_t* columns,
                    uint8_t count) const {
    aes128EncryptSeries(out, bytesEach, series, aes_, columns, count);
  }

 private:
  Aes128 aes_;
};

class Blake2sPrf {
 public:
  static constexpr uint8_t blockBytes = 32;
  struct Series {
    uint8_t label[16];
  };

  void setKey(const uint8_t key[blockBytes]) { memcpy(key_, key, blockBytes); }
  void getKey(uint8_t key[blockBytes]) const { memcpy(key, key_, blockBytes); }

  void derive(uint8_t out[blockBytes], const uint8_t* input, uint8_t length) const {
    blake2sKeyed(out, key_, input, length);
  }

  void beginSeries(Series& series, const uint8_t label[16]) const {
    memcpy(series.label, label, sizeof series.label);
  }

  void deriveSeries(uint8_t* out, uint8_t /*bytesEach: always a whole block*/, Series& series,
                    const uint16_t* columns, uint8_t count) const {
    blake2sSeries(out, key_, series.label, columns, count);
  }

 private:
  uint8_t key_[blockBytes];
};

}  // namespace tinyhors
