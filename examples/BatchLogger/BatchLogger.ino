// Signs ten readings at a time into a log, with no computer attached. Fits an Uno.
//
// Give the board its key first, with the LiteQsSensor example: a new upload keeps it. Later:
//   tinyhors verify LOG.TXT
#include <TinyHORS.h>

using Signer = tinyhors::LiteQS;

tinyhors::EepromStorage storage(0, Signer::storageBytes);
Signer signer(storage);

uint16_t readings[10];

// `log` can be any Print. For an SD card, pass the File from SD.open("LOG.TXT", FILE_WRITE), and
// flush it afterwards.
tinyhors::Status logBatch(Print& log) {
  Signer::Signature signature;
  tinyhors::Status status = signer.sign(signature, readings, sizeof readings);
  if (!status) return status;
  return tinyhors::writeLine(log, readings, sizeof readings, signature);
}

void setup() {
  Serial.begin(115200);
  Serial.println(signer.begin());
}

void loop() {
  for (uint16_t& reading : readings) {
    reading = analogRead(A0);
    delay(100);
  }
  tinyhors::Status status = logBatch(Serial);
  if (!status) Serial.println(status);
}
