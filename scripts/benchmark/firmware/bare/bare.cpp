// The sensor firmware without TinyHORS: what it needs is not the library's cost.
#include <Arduino.h>

namespace {

uint32_t lastReadingMs = 0;
uint32_t readings = 0;

}  // namespace

void setup() { Serial.begin(115200); }

void loop() {
  if (millis() - lastReadingMs < 1000) return;
  lastReadingMs = millis();
  Serial.print(F("reading="));
  Serial.print(++readings);
  Serial.print(F(" a0="));
  Serial.print(analogRead(A0));
  Serial.print(F(" ms="));
  Serial.println(millis());
}
