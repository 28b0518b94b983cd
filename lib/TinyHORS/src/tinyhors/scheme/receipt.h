// The verifier's word on what it has stored, and on the time (docs/formats.md, "Receipts").
#pragma once

#include <stdint.h>
#include <string.h>

#include "tinyhors/crypto/bytes.h"
#include "tinyhors/scheme/label.h"

namespace tinyhors {

constexpr uint8_t receiptType = 0x80;
constexpr uint8_t receiptBodyBytes = 13;
constexpr uint8_t receiptTagBytes = 8;
constexpr uint8_t receiptBytes = receiptBodyBytes + receiptTagBytes;

struct Receipt {
  Position accepted;  // all ones for none
  uint32_t unixSeconds;
};

inline Position acceptedBy(const uint8_t record[receiptBytes]) {
  return {load32(record + 1), load32(record + 5)};
}

template <class Prf>
void deriveLinkKey(uint8_t linkKey[Prf::blockBytes], const Prf& prf, const Identity& key) {
  uint8_t label[16];
  makeLabel(label, key, Use::link, 0, 0);
  prf.derive(linkKey, label, sizeof label);
}

template <class Prf>
void sealReceipt(uint8_t record[receiptBytes], const uint8_t linkKey[Prf::blockBytes],
                 const Receipt& receipt) {
  record[0] = receiptType;
  store32(record + 1, receipt.accepted.run);
  store32(record + 5, receipt.accepted.step);
  store32(record + 9, receipt.unixSeconds);

  Prf mac;
  uint8_t tag[Prf::blockBytes];
  mac.setKey(linkKey);
  mac.derive(tag, record, receiptBodyBytes);
  memcpy(record + receiptBodyBytes, tag, receiptTagBytes);
  wipe(&mac, sizeof mac);
  wipe(tag, sizeof tag);
}

// `receipt` means nothing unless this returns true.
template <class Prf>
bool openReceipt(Receipt& receipt, const uint8_t linkKey[Prf::blockBytes],
                 const uint8_t record[receiptBytes]) {
  receipt = {acceptedBy(record), load32(record + 9)};
  uint8_t expected[receiptBytes];
  sealReceipt<Prf>(expected, linkKey, receipt);
  const bool authentic = equalSecrets(expected, record, receiptBytes);
  wipe(expected, sizeof expected);
  return authentic;
}

}  // namespace tinyhors
