// Makes three tests of a function template that takes the signer.
#pragma once

#include <ArduinoUnit.h>
#include <TinyHORS.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define testEachScheme(name)                               \
  test(name##LiteQs) { name<tinyhors::LiteQS>(); }         \
  test(name##MumHors) { name<tinyhors::MumHors>(); }       \
  test(name##TvpdHors) { name<tinyhors::TvpdHors<64>>(); } \
  static_assert(true, "takes the semicolon")
// NOLINTEND(bugprone-macro-parentheses)
