#include "ArduinoUnit.h"

namespace {

Test* firstTest = nullptr;
bool hasRun = false;
bool currentFailed = false;

bool sortsBefore(Test::Text a, Test::Text b) {
  const char* left = reinterpret_cast<const char*>(a);
  const char* right = reinterpret_cast<const char*>(b);
  while (pgm_read_byte(left) != 0 && pgm_read_byte(left) == pgm_read_byte(right)) {
    left++;
    right++;
  }
  return pgm_read_byte(left) < pgm_read_byte(right);
}

}  // namespace

Test::Test(Text name) : name_(name) {
  Test** place = &firstTest;
  while (*place != nullptr && sortsBefore((*place)->name_, name)) place = &(*place)->next_;
  next_ = *place;
  *place = this;
}

void Test::run() {
  if (hasRun) return;
  hasRun = true;
  unsigned count = 0;
  unsigned failures = 0;
  for (Test* current = firstTest; current != nullptr; current = current->next_) {
    currentFailed = false;
    current->once();
    count++;
    if (currentFailed) failures++;
    Serial.print(F("Test "));
    Serial.print(current->name_);
    Serial.println(currentFailed ? F(" failed.") : F(" passed."));
#ifndef TINYHORS_TEST_QEMU  // whose UART never reports that it has finished
    Serial.flush();         // so that a crash in the next test does not swallow this line
#endif
  }
  Serial.print(F("Test summary: "));
  Serial.print(count - failures);
  Serial.print(F(" passed, "));
  Serial.print(failures);
  Serial.print(F(" failed, and 0 skipped, out of "));
  Serial.print(count);
  Serial.println(F(" test(s)."));
}

void Test::beginFailure(Text textA) {
  currentFailed = true;
  Serial.print(F("Assertion failed: ("));
  Serial.print(textA);
  Serial.print('=');
}

void Test::continueFailure(Text relation, Text textB) {
  Serial.print(F(") "));
  Serial.print(relation);
  Serial.print(F(" ("));
  Serial.print(textB);
  Serial.print('=');
}

void Test::endFailure(Text file, uint16_t line) {
  Serial.print(F("), file "));
  Serial.print(file);
  Serial.print(F(", line "));
  Serial.print(line);
  Serial.println('.');
}
