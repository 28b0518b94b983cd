"""Verifies live records one at a time, for any transport."""

from collections.abc import Callable
from dataclasses import replace

from tinyhors.errors import check_range
from tinyhors.judge import Judge, id_to_answer
from tinyhors.reporter import DEFAULT_REPORTER, Reporter
from tinyhors.settings import LARGEST_32
from tinyhors.store import Store
from tinyhors.verdict import Verdict


class Receiver:
    """Other processes may use the store meanwhile."""

    def __init__(
        self,
        store: Store,
        *,
        clock: Callable[[], float] | None = None,
        reporter: Reporter = DEFAULT_REPORTER,
    ) -> None:
        """`clock` gives Unix seconds in place of the system's."""
        self._store = store
        self._judge = Judge(store, clock, reporter)

    def receive(self, record: bytes, *, received_at: float | None = None) -> Verdict:
        """Verifies and stores one record: its suite's code, the message, then the signature.

        The verdict's `receipt`, if there is one, is for sending back to the device.
        """
        judge = self._judge
        if received_at is not None:
            check_range("received_at", received_at, 0, LARGEST_32)
        arrival_ms = judge.clock.now_ms() if received_at is None else round(received_at * 1000)
        with judge.transaction():
            verdict = judge.verdict_on(bytes(record), None, arrival_ms)
        if key_id := id_to_answer(verdict):
            return replace(verdict, receipt=judge.seal_receipt(key_id))
        return verdict

    def receipt(self, name: str) -> bytes | None:
        """A receipt without a frame, to tell a device the time. None if this store gives none."""
        settings = self._store.keys.require_active(name).settings
        with self._judge.transaction():
            self._judge.greet(settings.suite.code, settings.id, None)
        return self._judge.seal_receipt(settings.id)
