"""Notices a board with a timed key that cannot learn the time from its receipts."""

from tinyhors.settings import KeySettings

# A healthy board asks again only once its clock may have drifted, which takes 30 s or more.
_LONGEST_GAP_MS = 20_000
# Hellos that waited in a buffer come in a burst, before the board can have had an answer.
_SHORTEST_GAP_MS = 500
_HELLOS_IN_A_ROW = 10
# With less, even a healthy board asks all the time.
_LEAST_SKEW = 2


class HelloWatch:
    def __init__(self) -> None:
        self._streaks: dict[bytes, tuple[int, int]] = {}
        self._have_signed: set[bytes] = set()

    def note_frame(self, settings: KeySettings) -> None:
        self._streaks.pop(settings.id, None)
        self._have_signed.add(settings.id)

    def is_stuck(self, settings: KeySettings, arrival_ms: int) -> bool:
        """Counts a hello that is going to be answered."""
        if settings.skew < _LEAST_SKEW or not settings.start <= arrival_ms // 1000 < settings.end:
            return False
        count, last_ms = self._streaks.get(settings.id, (0, 0))
        if count and arrival_ms - last_ms < _SHORTEST_GAP_MS:
            return False
        # A board that polls just within its skew asks at every second poll, and can still sign.
        least_ms = 2000 * settings.skew if settings.id in self._have_signed else 0
        count = count + 1 if least_ms < arrival_ms - last_ms <= _LONGEST_GAP_MS else 1
        self._streaks[settings.id] = count, arrival_ms
        return count >= _HELLOS_IN_A_ROW
