"""Builds for QEMU's Cortex-M machines, on sim/qemu and the tests' stand-in for Arduino.h."""

from pathlib import Path

from SCons.Script import Default, DefaultEnvironment  # type: ignore[import-untyped]

env = DefaultEnvironment()
board = env.BoardConfig()
root = Path(env.PioPlatform().get_dir()).resolve().parents[1]
runtime = root / "sim" / "qemu"
arduino = root / "test" / "support" / "arduino"
machine = ["-mthumb", f"-mcpu={board.get('build.cpu')}"]

env.Replace(
    AR="arm-none-eabi-ar",
    CC="arm-none-eabi-gcc",
    CXX="arm-none-eabi-g++",
    LINK="arm-none-eabi-gcc",  # g++ would want a C++ library, which nothing here needs
    RANLIB="arm-none-eabi-ranlib",
    PROGNAME="firmware",
    PROGSUFFIX=".elf",
    LDSCRIPT_PATH=str(runtime / "cortex_m.ld"),
    SIZETOOL="arm-none-eabi-size",
    SIZECHECKCMD="$SIZETOOL -A -d $SOURCES",
    SIZEPROGREGEXP=r"^(?:\.text|\.data)\s+(\d+).*",
    SIZEDATAREGEXP=r"^(?:\.data|\.bss)\s+(\d+).*",
)
env.Append(
    ASFLAGS=machine,
    ASPPFLAGS=["-x", "assembler-with-cpp"],
    CCFLAGS=[*machine, "-Os", "-ffunction-sections", "-fdata-sections"],
    CXXFLAGS=["-std=gnu++11", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics"],
    CPPDEFINES=[("ARDUINO", 10819)],
    CPPPATH=[str(arduino), str(runtime)],
    LINKFLAGS=[
        *machine,
        *("-nostartfiles", "--specs=nano.specs", "-Wl,--gc-sections"),
        f"-Wl,--defsym=flash_bytes={board.get('upload.maximum_size')}",
        f"-Wl,--defsym=ram_bytes={board.get('upload.maximum_ram_size')}",
    ],
)
env.BuildSources("$BUILD_DIR/Runtime", str(runtime))
env.BuildSources("$BUILD_DIR/Arduino", str(arduino), "+<Print.cpp>")
Default(env.BuildProgram())
