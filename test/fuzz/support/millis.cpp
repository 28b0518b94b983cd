// The stand-in for Arduino has a main() of its own. A target that needs time brings a clock.
#include <Arduino.h>

unsigned long millis() { return 0; }
