// Signs a reading every second with MUM-HORS, whose verifier holds nothing that could sign.
// Needs a Mega.
//
//   tinyhors provision my-sensor --port PORT
//   tinyhors listen --port PORT
//
// Each reading waits for the verifier's receipt of the one before, so nothing is signed while
// `tinyhors listen` is not running. docs/mum-hors.md says why.
#include <TinyHORS.h>

using Signer = tinyhors::MumHors;

tinyhors::EepromStorage storage(0, Signer::storageBytes);
Signer signer(storage);
tinyhors::SerialLink<32> uplink(Serial, signer);

unsigned long lastReading = 0;

void setup() {
  Serial.begin(115200);
  Serial.println(uplink.begin());
}

void loop() {
  uplink.poll();  // takes receipts, and sends a lost reading again
  if (millis() - lastReading < 1000) return;
  lastReading = millis();

  uplink.beginMessage();
  uplink.print(F("a0="));
  uplink.print(analogRead(A0));
  tinyhors::Status status = uplink.endMessage();
  if (!status) Serial.println(status);  // "awaiting verifier", "awaiting receipt", ...
}
