"""Writes public key files (docs/host-formats.md, "Public key files")."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO

from tinyhors import _core
from tinyhors.settings import KeySettings

_PIECE_BYTES = 1 << 20


def _stride(settings: KeySettings) -> int:
    return settings.suite.public_key_bytes + _core.UNIT_CHECKSUM_BYTES


def key_file_size(settings: KeySettings, units: int) -> int:
    return _core.KEY_FILE_HEADER_BYTES + units * _stride(settings)


def generate_key_file(
    out: IO[bytes], settings: KeySettings, seed: bytes, units: range, advance: Callable[[int], None]
) -> None:
    """On all cores, with a megabyte or two for each in memory at a time.

    It is written, not mapped: a full disk is then an error and not a crash.
    """
    advance(out.write(_core.key_file_header(settings.packed, False, units.start, len(units))))
    piece = max(1, _PIECE_BYTES // _stride(settings))
    cores = os.cpu_count() or 1
    ahead: deque[Future[bytearray]] = deque()
    with ThreadPoolExecutor(cores) as pool:
        for first in units[::piece]:
            count = min(piece, units.stop - first)
            ahead.append(pool.submit(_core.generate_units, settings.packed, seed, first, count))
            if len(ahead) > 2 * cores:
                advance(out.write(ahead.popleft().result()))
        while ahead:
            advance(out.write(ahead.popleft().result()))
