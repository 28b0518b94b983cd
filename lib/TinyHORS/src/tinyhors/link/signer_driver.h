// Lets one link class work any signer, without the signers paying for virtual functions.
#pragma once

#include "tinyhors/signer/arduino.h"

#if defined(TINYHORS_HAS_ARDUINO)

#include <stddef.h>
#include <stdint.h>

#include "tinyhors/link/line_writer.h"
#include "tinyhors/link/records.h"
#include "tinyhors/signer/basic_signer.h"

namespace tinyhors {

// The calls to one type of signer. Each names the signer first.
struct Driver {
  Status (*begin)(void* signer);
  Status (*status)(void* signer);
  Needs (*needs)(void* signer);
  void (*describe)(void* signer, HelloRecord& hello);
  bool (*suits)(const KeySettings& settings);
  Status (*provision)(void* signer, const KeySettings& settings, const uint8_t* seed,
                      uint8_t seedBytes);
  Status (*hear)(void* signer, const uint8_t* record, uint8_t length, uint32_t ageMs);
  Status (*sign)(void* signer, Position& position, const uint8_t* message, size_t length);
  // Whether the signer's last signature is still the one at `position`.
  bool (*holds)(void* signer, const Position& position);
  // Writes the record of the last signature. The secrets are made as the port takes them, so no
  // buffer has to hold them all.
  void (*write)(void* signer, LineWriter<Print>& line, const uint8_t* message, size_t length);
};

template <class Signer>
class SignerDriver {
 public:
  static const Driver instance;

 private:
  using Suite = typename Signer::Suite;

  static Signer& of(void* signer) { return *static_cast<Signer*>(signer); }

  static Status begin(void* signer) { return of(signer).begin(); }
  static Status status(void* signer) { return of(signer).status(); }

  static Needs needs(void* signer) {
    return of(signer).keyStatus_ ? of(signer).positions_.needs() : Needs::nothing;
  }

  static void describe(void* signer, HelloRecord& hello) {
    Signer& self = of(signer);
    Status status = self.keyStatus();
    memcpy(hello.id, self.identity_.id, idBytes);
    if (status == Status::notProvisioned && !readChallenge(hello.id, self.ledger_.storage())) {
      status = Status::storageFailed;
    }
    hello.code = Suite::code;
    hello.status = status.code();
  }

  static bool suits(const KeySettings& settings) { return settings.suit<Suite>(); }

  static Status provision(void* signer, const KeySettings& settings, const uint8_t* seed,
                          uint8_t seedBytes) {
    if (seedBytes != Suite::seedBytes) return Status::badKeySettings;
    return storeKey(of(signer).ledger_.storage(), settings, seed, seedBytes);
  }

  static Status hear(void* signer, const uint8_t* record, uint8_t length, uint32_t ageMs) {
    return of(signer).hear(record, length, ageMs);
  }

  static Status sign(void* signer, Position& position, const uint8_t* message, size_t length) {
    const Status result = of(signer).signInPlace(message, length);
    if (result) position = positionOf<Suite>(of(signer).lastHeader_);
    return result;
  }

  static bool holds(void* signer, const Position& position) {
    return of(signer).released_ && isAt<Suite>(of(signer).lastHeader_, position);
  }

  static void write(void* signer, LineWriter<Print>& line, const uint8_t* message, size_t length) {
    Signer& self = of(signer);
    line.add(self.lastHeader_, 1);
    line.add(message, length);
    line.add(self.lastHeader_, sizeof self.lastHeader_);
    const uint16_t* column = self.keys_.columns;
    for (const auto* group = self.keys_.groups; column != self.keys_.columns + Suite::k; ++group) {
      for (uint8_t left = group->count; left != 0; --left) addSecret(self, line, *group, column++);
    }
  }

  TINYHORS_OUTLINE static void addSecret(Signer& self, LineWriter<Print>& line,
                                         const typename Signer::Group& group,
                                         const uint16_t* column) {
    uint8_t secret[Suite::n];
    self.reveal(secret, group, column, 1);
    line.add(secret, sizeof secret);
  }
};

template <class Signer>
const Driver SignerDriver<Signer>::instance = {begin,     status, needs, describe, suits,
                                               provision, hear,   sign,  holds,    write};

}  // namespace tinyhors

#endif
