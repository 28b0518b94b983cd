"""Files that are whole and durable, or not there at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tinyhors.errors import TinyHorsError, explaining
from tinyhors.text import format_size

PathLike = str | os.PathLike[str]
PARTIAL_NAMES = ".tinyhors-*.partial"


def check_room(folder: Path, size: int) -> None:
    with explaining(f"write in {folder}"):
        free = shutil.disk_usage(folder).free
    if size > free:
        raise TinyHorsError(
            f"This needs {format_size(size)} in {folder}, which has {format_size(free)} free."
        )


def check_new(path: Path) -> None:
    if os.path.lexists(path):
        raise TinyHorsError(f"{path} already exists, and keys are never overwritten.")
    if not path.parent.is_dir():
        raise TinyHorsError(f"Cannot write {path}: there is no folder {path.parent}.")


def sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot do this.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def partial_beside(path: Path) -> Path:
    """A new name for what is not yet whole."""
    return path.with_name(PARTIAL_NAMES.replace("*", secrets.token_hex(4)))


@contextmanager
def durable_file(path: Path, *, secret: bool = False) -> Iterator[BinaryIO]:
    """What is written takes the name `path` only once it is all on the disk."""
    partial = partial_beside(path)
    mode = 0o600 if secret else 0o666
    with explaining(f"write {path}"):
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        except BaseException:
            with suppress(OSError):
                partial.unlink()
            raise
    sync_folder(path.parent)
