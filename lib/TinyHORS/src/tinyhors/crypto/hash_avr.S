// The copy that fills the hashes' buffers: about 4 cycles a byte, where memcpy takes 8.
#include "tinyhors/crypto/backend.h"

#if defined(TINYHORS_USE_AVR_ASSEMBLY)

#include "tinyhors/crypto/hash_avr.inc"

.macro copy_bytes count
  .rept \count
    ld r0, X+
    st Z+, r0
  .endr
.endm

// void tinyhors_hashCopy(void* to, const void* from, uint8_t length)
function tinyhors_hashCopy
  movw r30, r24
  movw r26, r22
  .irp size, 1,2,4,8
    lsr r20
    brcc 1f
    copy_bytes \size
1:
  .endr
  breq 3f
2:
  copy_bytes 16
  dec r20
  brne 2b
3:
  ret
end_function tinyhors_hashCopy

#endif

#include "tinyhors/crypto/stack_note.inc"
