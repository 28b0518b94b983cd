// Just enough of Arduino to run the library's tests on the host.
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "Print.h"

using byte = uint8_t;

#define PROGMEM
#define PSTR(text) (text)
#define F(text) (reinterpret_cast<const __FlashStringHelper*>(text))
#define pgm_read_byte(address) (*reinterpret_cast<const uint8_t*>(address))
#define memcpy_P memcpy

// Names that Arduino cores take, and that the library must live with. They would break the STL,
// so suites that may use it go without.
#ifndef TINYHORS_TEST_STL
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define abs(x) ((x) > 0 ? (x) : -(x))
#define bit(n) (1UL << (n))
#define word(...) makeWord(__VA_ARGS__)
#define B0 0
#define B1 1
#define R0 0
#define LOW 0
#define HIGH 1
#endif

class Stream : public Print {
 public:
  virtual int available() = 0;
  virtual int read() = 0;
  virtual int peek() = 0;
};

// Writes to standard output, and never receives.
class HardwareSerial : public Stream {
 public:
  void begin(unsigned long /*baud*/) {}
  explicit operator bool() const { return true; }
  int available() override { return 0; }
  int read() override { return -1; }
  int peek() override { return -1; }
  size_t write(uint8_t byte) override;
  using Print::write;
};

extern HardwareSerial Serial;

// Time is simulated, so that tests repeat exactly: only delay() moves it. It wraps as on a board.
unsigned long millis();
void delay(unsigned long milliseconds);

// The program calls loop() until a test summary has been printed.
void setup();
void loop();
