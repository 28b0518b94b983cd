"""The Arduino AVR core and its libraries, from the distribution's arduino-core-avr package."""

import sys
from pathlib import Path

from SCons.Script import DefaultEnvironment  # type: ignore[import-untyped]

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
CORE = ARDUINO / "cores" / "arduino"

if not CORE.is_dir():
    sys.exit(f"Error: there is no Arduino core in {ARDUINO}. Install arduino-core-avr.")

env = DefaultEnvironment()
env.Append(
    CPPDEFINES=["ARDUINO_ARCH_AVR", ("ARDUINO", 10819)],
    CPPPATH=[str(CORE), str(ARDUINO / "variants" / env.BoardConfig().get("build.variant"))],
    LIBSOURCE_DIRS=[str(ARDUINO / "libraries")],
)

# The core's warnings are not ours to fix. It also wants a macro that this compiler's C++ lacks.
core_env = env.Clone()
core_env.Append(CCFLAGS=["-w"], CPPDEFINES=[("DECIMAL_DIG", "__DECIMAL_DIG__")])
env.Prepend(LIBS=[core_env.BuildLibrary("$BUILD_DIR/FrameworkArduino", str(CORE))])
env.AddBuildMiddleware(
    lambda library_env, node: library_env.Object(node, CCFLAGS=[*library_env["CCFLAGS"], "-w"]),
    f"{ARDUINO}/libraries/*",
)
