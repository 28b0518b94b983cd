"""Builds for AVR with the Arduino IDE's flags, so that sizes and cycle counts carry over."""

from pathlib import Path

from SCons.Script import Default, DefaultEnvironment  # type: ignore[import-untyped]

env = DefaultEnvironment()
padding = int(env.BoardConfig().get("build.progmem_padding", 0))
# Link-time optimisation merges all PROGMEM data, which leaves no place to put padding between.
lto = [] if padding else ["-flto"]

env.Replace(
    AR="avr-gcc-ar",
    CC="avr-gcc",
    CXX="avr-g++",
    RANLIB="avr-gcc-ranlib",
    PROGNAME="firmware",
    PROGSUFFIX=".elf",
    SIZETOOL="avr-size",
    SIZECHECKCMD="$SIZETOOL -A -d $SOURCES",
    SIZEPROGREGEXP=r"^(?:\.text|\.data)\s+(\d+).*",
    SIZEDATAREGEXP=r"^(?:\.data|\.bss|\.noinit)\s+(\d+).*",
)
env.Append(
    ASFLAGS=["-mmcu=$BOARD_MCU"],
    ASPPFLAGS=["-x", "assembler-with-cpp"],
    CCFLAGS=["-mmcu=$BOARD_MCU", "-Os", "-g", "-ffunction-sections", "-fdata-sections", *lto],
    CFLAGS=["-std=gnu11", "-fno-fat-lto-objects"],
    CXXFLAGS=["-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics", "-fpermissive"],
    CPPDEFINES=[("F_CPU", "$BOARD_F_CPU")],
    LINKFLAGS=["-mmcu=$BOARD_MCU", "-Os", "-g", "-Wl,--gc-sections", "-fuse-linker-plugin", *lto],
    LIBS=["m"],
)

program = env.BuildProgram()

if padding:
    # Linked after the sketch's objects and before every library, as a sketch's own data would be.
    filler = env.Object(
        "$BUILD_DIR/padding.o",
        f"{env.PioPlatform().get_dir()}/builder/padding.S",
        CPPDEFINES=[("PADDING_BYTES", padding)],
    )
    env.Replace(PADDING=filler, _LIBFLAGS="$PADDING " + env["_LIBFLAGS"])
    env.Append(LINKFLAGS=["-Wl,--undefined=progmem_padding"])
    env.Depends(program, filler)

if env.GetProjectOption("custom_qemu_machine", None):
    # QEMU 7.2's ELPM ignores RAMPZ, so nothing can be read from above 64 KB of flash. The AES
    # tables go straight after the vectors, and QEMU loads .data into RAM itself.
    vectors = "KEEP(*(.vectors))"
    stock = Path("/usr/lib/avr/lib/ldscripts/avr6.xn").read_text()
    script = Path(env.subst("$BUILD_DIR"), "qemu.ld")
    script.write_text(stock.replace(vectors, f"{vectors} *(.text.tinyhors_aes128Tables)"))
    env.Append(LINKFLAGS=["-T", env.File(str(script)), "-Wl,--defsym=__do_copy_data=0"])
    move_data = "avr-objcopy --change-section-lma .data=0x800200 $TARGET"
    env.AddPostAction(program, env.VerboseAction(move_data, "Moving .data into RAM"))

to_hex = env.VerboseAction("avr-objcopy -O ihex -R .eeprom $SOURCE $TARGET", "Building $TARGET")
Default(env.Command("$BUILD_DIR/firmware.hex", program, to_hex))
