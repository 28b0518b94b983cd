"""The verifier's time, which never goes back."""

import threading
import time
from collections.abc import Callable

# While the system's clock is behind, this one runs slow until they meet.
_CATCH_UP_RATE = 0.99


class SteadyClock:
    """It keeps running after a step back: standing still would hold a slot open."""

    def __init__(self, source: Callable[[], float] | None) -> None:
        self._source = source or time.time
        self._ticks: Callable[[], float] = (lambda: 0.0) if source else time.monotonic
        self._lock = threading.Lock()
        self._latest = 0.0
        self._latest_tick = self._ticks()
        self.lead = 0.0
        """Seconds by which the last reading was ahead of the source."""

    def now_ms(self) -> int:
        with self._lock:
            # In this order, a pause between the two cannot put this clock ahead.
            tick = self._ticks()
            shown = self._source()
            self._latest = max(shown, self._latest + _CATCH_UP_RATE * (tick - self._latest_tick))
            self._latest_tick = self._ticks()
            self.lead = self._latest - shown
            return round(self._latest * 1000)
