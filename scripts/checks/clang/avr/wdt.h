// For clang-tidy: avr-libc's header without its inline assembly, which clang refuses to parse.
#pragma once

#include <avr/io.h>

#define __asm__
#define __volatile__(...)
#include_next <avr/wdt.h>
#undef __asm__
#undef __volatile__
