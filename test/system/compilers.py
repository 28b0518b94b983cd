"""The four compilers that the library must satisfy, with Arduino's headers or their stand-in."""

import subprocess

from arduino_ide import HARDWARE

from simboard import ROOT

LIBRARY = ROOT / "lib/TinyHORS/src"


def _avr(mcu, variant):
    core = f"{HARDWARE}/arduino/avr"
    folders = (f"{core}/cores/arduino", f"{core}/variants/{variant}")
    # Not -isystem, under which this compiler would read them as C.
    return ["avr-g++", f"-mmcu={mcu}", "-DF_CPU=16000000L", *(f"-I{folder}" for folder in folders)]


_STAND_IN = f"-I{ROOT}/test/support/arduino"
COMPILERS = {
    "mega": _avr("atmega2560", "mega"),
    "uno": _avr("atmega328p", "standard"),
    "cortex-m0": ["arm-none-eabi-g++", "-mcpu=cortex-m0", "-mthumb", _STAND_IN],
    "gcc": ["g++", _STAND_IN],
    "clang": ["clang++", _STAND_IN],
}


def run_compiler(compiler, *arguments, source=None, folder=None):
    flags = ["-std=gnu++11", "-Os", "-Wall", "-Wextra", "-DARDUINO=10819", f"-I{LIBRARY}"]
    text = ["-xc++", "-"] if source else []
    return subprocess.run(
        [*COMPILERS[compiler], *flags, *arguments, *text],
        input=source,
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )


def check(compiler, source, *flags):
    return run_compiler(compiler, "-S", "-o", "-", "-include", "Arduino.h", *flags, source=source)
