// Starts a sketch on one of QEMU's Cortex-M machines, with the tests' stand-in for Arduino.h.
// Serial prints through semihosting.
#include <Arduino.h>

using Function = void (*)();

// From cortex_m.ld.
extern "C" {
extern uint8_t dataStart[], dataEnd[], dataSource[], bssStart[], bssEnd[];
extern const Function constructorsStart[], constructorsEnd[];
}

namespace {

enum Operation : uint32_t { writeCharacter = 0x03, exitWithCode = 0x20 };

constexpr uint32_t applicationExit = 0x20026;
constexpr uint32_t crashed = 3;  // as on the simulated board

uint32_t now = 0;

void askQemu(Operation operation, const void* argument) {
  __asm__ __volatile__("mov r0, %0\n mov r1, %1\n bkpt 0xAB"
                       :
                       : "r"(operation), "r"(argument)
                       : "r0", "r1", "memory");
}

void faultHandler() {
  Serial.println("The processor faulted.");
  const uint32_t ending[] = {applicationExit, crashed};
  askQemu(exitWithCode, ending);
}

}  // namespace

HardwareSerial Serial;

size_t HardwareSerial::write(uint8_t byte) {
  askQemu(writeCharacter, &byte);
  return 1;
}

unsigned long millis() { return now; }
void delay(unsigned long milliseconds) { now += milliseconds; }

extern "C" void abort() { __builtin_trap(); }

extern "C" void resetHandler() {
  memcpy(dataStart, dataSource, dataEnd - dataStart);
  memset(bssStart, 0, bssEnd - bssStart);
  for (const Function* next = constructorsStart; next != constructorsEnd; ++next) (*next)();
  setup();
  for (;;) loop();
}

// Reset, NMI and HardFault, which every other fault becomes unless it is enabled.
__attribute__((section(".handlers"), used))
const Function handlers[] = {resetHandler, faultHandler, faultHandler};
