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

// Holds no state: each call names the signer.
class Driver {
 public:
  virtual Status begin(void* signer) const = 0;
  virtual Status status(void* signer) const = 0;
  virtual Needs needs(void* signer) const = 0;
  virtual void describe(HelloRecord& hello, void* signer) const = 0;
  virtual bool suits(const KeySettings& settings) const = 0;
  virtual Status provision(void* signer, const KeySettings& settings, const uint8_t* seed,
                           uint8_t seedBytes) const = 0;
  virtual Status hear(void* signer, const uint8_t* record, uint8_t length,
                      uint32_t ageMs) const = 0;
  virtual Status sign(Position& position, void* signer, const uint8_t* message,
                      size_t length) const = 0;
  // Whether the signer's last signature is still the one at `position`.
  virtual bool holds(void* signer, const Position& position) const = 0;
  // Writes the record of the last signature. The secrets are made as the port takes them, so no
  // buffer has to hold them all.
  virtual void write(LineWriter<Print>& line, void* signer, const uint8_t* message,
                     size_t length) const = 0;

 protected:
  ~Driver() = default;
};

template <class Signer>
class SignerDriver final : public Driver {
 public:
  static const SignerDriver instance;

  constexpr SignerDriver() = default;

  Status begin(void* signer) const override { return of(signer).begin(); }
  Status status(void* signer) const override { return of(signer).status(); }

  Needs needs(void* signer) const override {
    return of(signer).keyStatus_ ? of(signer).positions_.needs() : Needs::nothing;
  }

  void describe(HelloRecord& hello, void* signer) const override {
    Signer& self = of(signer);
    Status status = self.keyStatus();
    memcpy(hello.id, self.identity_.id, idBytes);
    if (status == Status::notProvisioned && !readChallenge(hello.id, self.ledger_.storage())) {
      status = Status::storageFailed;
    }
    hello.code = Suite::code;
    hello.status = status.code();
  }

  bool suits(const KeySettings& settings) const override { return settings.suit<Suite>(); }

  Status provision(void* signer, const KeySettings& settings, const uint8_t* seed,
                   uint8_t seedBytes) const override {
    if (seedBytes != Suite::seedBytes) return Status::badKeySettings;
    return storeKey(of(signer).ledger_.storage(), settings, seed, seedBytes);
  }

  Status hear(void* signer, const uint8_t* record, uint8_t length, uint32_t ageMs) const override {
    return of(signer).hear(record, length, ageMs);
  }

  Status sign(Position& position, void* signer, const uint8_t* message,
              size_t length) const override {
    const Status result = of(signer).signInPlace(message, length);
    if (result) position = positionOf<Suite>(of(signer).lastHeader_);
    return result;
  }

  bool holds(void* signer, const Position& position) const override {
    return of(signer).released_ && positionOf<Suite>(of(signer).lastHeader_) == position;
  }

  void write(LineWriter<Print>& line, void* signer, const uint8_t* message,
             size_t length) const override {
    Signer& self = of(signer);
    line.add(self.lastHeader_, 1);
    line.add(message, length);
    line.add(self.lastHeader_, sizeof self.lastHeader_);
    for (uint8_t index = 0; index < Suite::k; ++index) {
      uint8_t secret[Suite::n];
      self.reveal(secret, index, 1);
      line.add(secret, sizeof secret);
    }
  }

 private:
  using Suite = typename Signer::Suite;

  static Signer& of(void* signer) { return *static_cast<Signer*>(signer); }
};

template <class Signer>
const SignerDriver<Signer> SignerDriver<Signer>::instance{};

}  // namespace tinyhors

#endif
