// Measures the peer: Ed25519 from rweather's Crypto library, on a 32-byte message.
#include <Arduino.h>
#include <Ed25519.h>
#include <sim_marks.h>

namespace {

uint8_t privateKey[32];
uint8_t publicKey[32];
uint8_t message[32];
uint8_t signature[64];

}  // namespace

void setup() {
  Serial.begin(115200);
  TIMSK0 = 0;
  for (size_t at = 0; at < sizeof privateKey; ++at) privateKey[at] = at;
  Ed25519::derivePublicKey(publicKey, privateKey);
  for (uint8_t count = 0; count < 2; ++count) {
    message[0] = count;
    sim::beginSpan(1);
    Ed25519::sign(signature, privateKey, publicKey, message, sizeof message);
    sim::endSpan();
  }
  const bool right = Ed25519::verify(signature, publicKey, message, sizeof message);
  Serial.println(right ? F("done") : F("failed"));
  sim::halt();
}

void loop() {}
