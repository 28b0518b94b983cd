#include <ArduinoUnit.h>

void setup() { Serial.begin(115200); }

void loop() { Test::run(); }
