"""The public key files that go into an export or a handover."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from tinyhors import _core
from tinyhors.errors import TinyHorsError
from tinyhors.files import PathLike
from tinyhors.key_files import generate_key_file, key_file_size
from tinyhors.log_files import measure_logs, scan_log
from tinyhors.store.keys import Key, Keys

Advance = Callable[[int], None]

_COPY_BYTES = 1 << 20


@dataclass(frozen=True)
class Part:
    """A key file that is yet to be written."""

    size: int
    write: Callable[[IO[bytes], Advance], None]


def copy_stream(source: IO[bytes], out: IO[bytes], advance: Advance) -> None:
    while piece := source.read(_COPY_BYTES):
        advance(out.write(piece))


def stored_files(keys: Keys, key: Key) -> list[Part]:
    def copy(path: Path, out: IO[bytes], advance: Advance) -> None:
        with path.open("rb") as source:
            copy_stream(source, out, advance)

    for file in key.files:
        if not keys.open_file(key, file).intact():
            raise TinyHorsError(
                f"The public key file of {key.name}, {keys.folder / file}, is damaged."
            )
    paths = [keys.folder / file for file in key.files]
    return [Part(path.stat().st_size, partial(copy, path)) for path in paths]


def _stored_units(keys: Keys, key: Key) -> Callable[[int], bytes]:
    files = [keys.open_file(key, file) for file in reversed(key.files)]

    def unit(counter: int) -> bytes:
        try:
            return next(filter(None, (file.unit(counter) for file in files)))
        except StopIteration:
            cause = "are not in this store"
        except _core.Error:
            cause = "are damaged in this store"
        raise TinyHorsError(f"The public values of {key.name} for counter {counter:,} {cause}.")

    return unit


def counter_range(keys: Keys, key: Key, counters: range) -> Part:
    settings = key.settings

    def write(out: IO[bytes], advance: Advance) -> None:
        if key.source == "master":
            generate_key_file(out, settings, keys.seed(key), counters, advance)
            return
        header = _core.key_file_header(settings.packed, False, counters.start, len(counters))
        for piece in chain([header], map(_stored_units(keys, key), counters)):
            advance(out.write(piece))

    return Part(key_file_size(settings, len(counters)), write)


def values_for_logs(keys: Keys, key: Key, logs: Sequence[PathLike]) -> Part:
    """Only the 16 values that each LiteQS frame in the logs is checked against."""
    packed = key.settings.packed
    selections = sorted(_selections(key, logs))
    if not selections:
        raise TinyHorsError(f"There is no frame of {key.name} in {', '.join(map(str, logs))}.")
    if key.source == "master":
        seed = keys.seed(key)
        units = [_core.select_from_seed(packed, chosen, seed) for _, chosen in selections]
    else:
        unit = _stored_units(keys, key)
        units = [_core.select_from_unit(packed, chosen, unit(at)) for at, chosen in selections]
    pieces = [_core.key_file_header(packed, True, 0, len(units)), *units]

    def write(out: IO[bytes], advance: Advance) -> None:
        for piece in pieces:
            advance(out.write(piece))

    return Part(sum(map(len, pieces)), write)


def _selections(key: Key, logs: Sequence[PathLike]) -> set[tuple[int, bytes]]:
    measure_logs(logs)
    identity = (key.settings.suite.code, key.settings.id)
    found = set()
    for log in logs:
        for _, record, fault in scan_log(log, lambda _id: False):
            frame = _core.parse_frame(record) if fault is None else fault
            if isinstance(frame, tuple) and frame[:2] == identity and frame[2] < key.settings.limit:
                found.add((frame[2], _core.selection_of(record)))
    return found
