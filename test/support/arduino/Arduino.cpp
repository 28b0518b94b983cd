#include <stdio.h>

#include <string>

// After the STL, which its macros would break.
#include "Arduino.h"

namespace {

uint32_t now = 0;
bool summaryPrinted = false;

}  // namespace

HardwareSerial Serial;

size_t HardwareSerial::write(uint8_t byte) {
  static std::string line;
  putchar(byte);
  line += static_cast<char>(byte);
  if (byte == '\n') {
    fflush(stdout);  // a sanitizer ends the program without flushing
    if (line.find("Test summary:") != std::string::npos) summaryPrinted = true;
    line.clear();
  }
  return 1;
}

unsigned long millis() { return now; }
void delay(unsigned long milliseconds) { now += milliseconds; }

int main() {
  setup();
  while (!summaryPrinted) loop();
}
