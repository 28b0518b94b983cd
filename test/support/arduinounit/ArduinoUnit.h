// A stand-in for the few parts of ArduinoUnit that our tests use, with the same output lines.
// Set ARDUINOUNIT_DIR to run the tests on the real library.
#pragma once

#include <Arduino.h>

namespace arduinounit {

// As in ArduinoUnit, strings compare by content.
struct CString {
  const char* characters;
};

template <typename Value>
const Value& comparable(const Value& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used in the same expression
}
inline CString comparable(const char* text) { return {text}; }
inline CString comparable(char* text) { return {text}; }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"  // a plain literal may meet an unsigned value
// NOLINTBEGIN(bugprone-macro-parentheses): `op` is an operator
#define ARDUINOUNIT_RELATION(Name, op)                                                          \
  struct Name {                                                                                 \
    template <typename A, typename B>                                                           \
    static bool holds(const A& a, const B& b) {                                                 \
      return a op b;                                                                            \
    }                                                                                           \
    static bool holds(CString a, CString b) { return strcmp(a.characters, b.characters) op 0; } \
  }
// NOLINTEND(bugprone-macro-parentheses)
ARDUINOUNIT_RELATION(Equal, ==);
ARDUINOUNIT_RELATION(NotEqual, !=);
ARDUINOUNIT_RELATION(Less, <);
ARDUINOUNIT_RELATION(More, >);
ARDUINOUNIT_RELATION(LessOrEqual, <=);
ARDUINOUNIT_RELATION(MoreOrEqual, >=);
#pragma GCC diagnostic pop

}  // namespace arduinounit

class Test {
 public:
  using Text = const __FlashStringHelper*;

  // Runs every test on the first call, in the order of their names, and prints the summary.
  static void run();

  template <typename Relation, typename A, typename B>
  static bool check(Text file, uint16_t line, Text textA, A a, Text relation, Text textB, B b) {
    if (Relation::holds(arduinounit::comparable(a), arduinounit::comparable(b))) return true;
    beginFailure(textA);
    Serial.print(a);
    continueFailure(relation, textB);
    Serial.print(b);
    endFailure(file, line);
    return false;
  }

 protected:
  explicit Test(Text name);
  ~Test() = default;

 private:
  virtual void once() = 0;

  static void beginFailure(Text textA);
  static void continueFailure(Text relation, Text textB);
  static void endFailure(Text file, uint16_t line);

  Text name_;
  Test* next_;
};

#define test(name)                    \
  struct test_##name final : Test {   \
    test_##name() : Test(F(#name)) {} \
    void once() override;             \
  } test_##name##_instance;           \
  void test_##name::once()

#define ARDUINOUNIT_ASSERT(textA, a, Relation, op, textB, b)                                       \
  do {                                                                                             \
    if (!Test::check<arduinounit::Relation>(F(__FILE__), __LINE__, F(textA), (a), F(op), F(textB), \
                                            (b))) {                                                \
      return;                                                                                      \
    }                                                                                              \
  } while (false)

#define assertEqual(a, b) ARDUINOUNIT_ASSERT(#a, a, Equal, "==", #b, b)
#define assertNotEqual(a, b) ARDUINOUNIT_ASSERT(#a, a, NotEqual, "!=", #b, b)
#define assertLess(a, b) ARDUINOUNIT_ASSERT(#a, a, Less, "<", #b, b)
#define assertMore(a, b) ARDUINOUNIT_ASSERT(#a, a, More, ">", #b, b)
#define assertLessOrEqual(a, b) ARDUINOUNIT_ASSERT(#a, a, LessOrEqual, "<=", #b, b)
#define assertMoreOrEqual(a, b) ARDUINOUNIT_ASSERT(#a, a, MoreOrEqual, ">=", #b, b)
#define assertTrue(a) ARDUINOUNIT_ASSERT(#a, static_cast<bool>(a), Equal, "==", "true", true)
#define assertFalse(a) ARDUINOUNIT_ASSERT(#a, static_cast<bool>(a), Equal, "==", "false", false)
