"""Verifies saved logs from a fresh state, and leaves the store alone."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tinyhors import _core
from tinyhors.coverage import Coverage, measure_coverage
from tinyhors.documents import dump_document, reading_document
from tinyhors.errors import TinyHorsError, check_range, explaining
from tinyhors.files import PathLike, durable_file
from tinyhors.key_state import KeyState
from tinyhors.log_files import read_log
from tinyhors.settings import LARGEST_32
from tinyhors.store import Store
from tinyhors.store.keys import Key, Keys
from tinyhors.verdict import Verdict, all_is_well, verdict_from_json

_FRESH = KeyState([], b"")


@dataclass(frozen=True)
class _SeenKey:
    key: Key
    core: _core.LogKey
    earlier: list[range]

    def state(self) -> KeyState:
        return KeyState(self.core.stretches(), self.core.state())


class _KeyLoader:
    """Apart from LogVerifier, since the collector cannot see a cycle that runs through the core."""

    def __init__(self, keys: Keys, saved: dict[str, KeyState], state_path: Path | None) -> None:
        self._keys = keys
        self._state_path = state_path
        self.saved = saved
        self.seen: list[_SeenKey] = []

    def __call__(self, key_id: bytes) -> _core.LogKey | None:
        key = self._keys.by_id(key_id)
        if key is None or key.state == "removed":
            return None
        saved = self.saved.get(key.hex_id, _FRESH)
        verifier = self._keys.verifier(key)
        try:
            verifier.restore(saved.bitmap)
        except _core.Error as error:
            raise TinyHorsError(
                f"{self._state_path} is damaged at the key of {key.name}."
            ) from error
        fields = {
            "device": key.name,
            "key_id": key.hex_id,
            "suite": key.settings.suite.name,
            "mode": key.settings.mode,
        }
        core = _core.LogKey(verifier, json.dumps(fields, separators=(",", ":"))[1:-1])
        for first, fingerprints in saved.stretches:
            core.remember(first, fingerprints)
        self.seen.append(_SeenKey(key, core, KeyState(core.stretches(), b"").spans()))
        return core


class LogVerifier:
    """Logs are checked as one, in the order given. `verify_to_json` is not public."""

    def __init__(
        self,
        store: Store,
        *,
        at: float | None = None,
        state: PathLike | None = None,
        problems_only: bool = False,
    ) -> None:
        """`at` is every frame's arrival time. `state` is read if it exists; save() writes it."""
        if at is not None:
            check_range("--at", at, 0, LARGEST_32)
        self._state_path = None if state is None else Path(state)
        self._loader = _KeyLoader(store.keys, self._read_state(), self._state_path)
        arrival_ms = None if at is None else round(at * 1000)
        self._core = _core.LogVerifier(self._loader, not problems_only, arrival_ms)

    def verify(self, log: PathLike) -> Iterator[Verdict]:
        """The verdicts of one file, or of standard input for "-"."""
        for lines in self.verify_to_json(log, lambda _done: None):
            yield from map(verdict_from_json, lines.splitlines())

    def verify_to_json(self, log: PathLike, advance: Callable[[int], None]) -> Iterator[bytes]:
        self._core.begin_file(json.dumps(os.fspath(log)))
        for piece in read_log(log):
            yield self._core.feed(piece)
            advance(len(piece))
        yield self._core.end_file()

    def counts(self) -> Counter[str]:
        """Frames so far, by status."""
        counts: Counter[str] = Counter()
        for (status, _), count in zip(_core.OUTCOMES, self._core.counts(), strict=True):
            counts[status] += count
        return +counts

    def coverage(self) -> list[Coverage]:
        """For each device that has had a valid frame."""
        measured = (
            measure_coverage(seen.key.name, seen.key.settings, seen.state().spans(), seen.earlier)
            for seen in self._loader.seen
        )
        return sorted(filter(None, measured), key=lambda coverage: coverage.device)

    def passed(self, *, complete: bool = False) -> bool:
        """There was a valid frame, and all others were duplicates. `complete` allows no gap."""
        if not all_is_well(self.counts()):
            return False
        return not (complete and any(coverage.missing for coverage in self.coverage()))

    def save(self) -> None:
        if self._state_path is not None:
            states = self._loader.saved | {
                seen.key.hex_id: seen.state() for seen in self._loader.seen
            }
            keys = {key_id: state.to_document() for key_id, state in states.items()}
            with durable_file(self._state_path) as file:
                file.write(dump_document("state", keys=keys))

    def _read_state(self) -> dict[str, KeyState]:
        path = self._state_path
        if path is None:
            return {}
        if not path.parent.is_dir():
            raise TinyHorsError(f"Cannot write {path}: there is no folder {path.parent}.")
        with explaining(f"read {path}"):
            text = path.read_bytes() if path.exists() else b""
        if not text:
            return {}
        with reading_document(text, path, "state") as document:
            return {
                key_id: KeyState.from_document(kept) for key_id, kept in document["keys"].items()
            }
