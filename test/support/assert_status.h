// Compares a Status with the name of a code, so that a failure shows the number.
#pragma once

#include <ArduinoUnit.h>
#include <TinyHORS.h>

#define assertStatus(call, name) \
  assertEqual(static_cast<int>((call).code()), static_cast<int>(tinyhors::Status::name))
#define assertOk(call) assertStatus(call, ok)
