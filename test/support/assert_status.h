// Assertions for templates too. ArduinoUnit's own cannot take an expression that depends on a
// template's parameter, so these put it into a plain variable first.
#pragma once

#include <ArduinoUnit.h>
#include <TinyHORS.h>

// Compares a Status with the name of a code, so that a failure shows the number.
#define assertStatus(call, name)       \
  do {                                 \
    int gave = (call).code();          \
    int want = tinyhors::Status::name; \
    assertEqual(gave, want);           \
  } while (false)

#define assertOk(call) assertStatus(call, ok)

#define assertHolds(condition)                \
  do {                                        \
    bool held = static_cast<bool>(condition); \
    assertTrue(held);                         \
  } while (false)
