"""The programs that the rest of the package drives: the board itself, and PlatformIO."""

import fcntl
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
PIO = (sys.executable, "-m", "platformio")


class BuildError(Exception):
    """Something could not be built. The message holds the compiler's output."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other processes and threads out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def compile_with(command: Sequence[str], what: str, env: Mapping[str, str] | None = None) -> None:
    """Run a build command in the project's root, silently unless it fails."""
    result = subprocess.run(
        command,
        cwd=ROOT,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        raise BuildError(f"{result.stdout}\nCould not build {what}.")


@functools.cache
def board_program() -> Path:
    """Return the simulator's executable, built first if its sources have changed."""
    with locked(BUILD / "board"):
        compile_with(["make", "-C", "sim", f"-j{os.cpu_count() or 1}"], "the simulated board")
    return BUILD / "board" / "tinyhors-board"


def pio_environment() -> dict[str, str]:
    """Return variables under which PlatformIO keeps to this checkout and needs no network."""
    core = ROOT / ".pio" / "core"
    with locked(core):
        scons = core / "packages" / "tool-scons"
        if not scons.is_dir():
            shutil.copytree(ROOT / "sim" / "platformio" / "tool-scons", scons)
    return {
        **os.environ,
        "PLATFORMIO_CORE_DIR": str(core),
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    }
