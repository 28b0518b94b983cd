// The rules for counters, for a LiteQS signature that was verified elsewhere (docs/fhe.md).
#pragma once

#include "core/counter_verifier.h"
#include "core/hors.h"

namespace tinyhors::host {

class DecidedVerifier final : public CounterVerifier {
 public:
  DecidedVerifier(const KeySettings& settings, bool verified)
      : CounterVerifier(settings, {}), chooser_(settings.identity), verified_(verified) {
    if (settings.identity.code != LiteQsSuite::code) throw Error("the key is not a LiteQS key");
  }

 private:
  Verdict checkSignature(const Frame& frame) const override {
    uint16_t indices[LiteQsSuite::k];
    return {verified_ ? Outcome::valid : Outcome::invalid,
            chooser_.choose(indices, frame.signature, frame.message)};
  }

  IndexChooser<LiteQsSuite> chooser_;
  bool verified_;
};

}  // namespace tinyhors::host
