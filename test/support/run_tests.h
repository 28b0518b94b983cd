// The sketch around a suite's tests. Include it in one file of the suite.
#pragma once

#include <ArduinoUnit.h>

void setup() { Serial.begin(115200); }  // NOLINT(misc-definitions-in-headers)

void loop() { Test::run(); }  // NOLINT(misc-definitions-in-headers)
