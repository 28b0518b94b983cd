"""`tinyhors listen` on many pseudo-terminals, each as busy as its baud rate allows."""

import json
import math
import os
import subprocess
import time
import tty
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import IO

from benchmark.host.workload import COMMAND, FROM_MASTER, Size, line_bytes, new_fleet, signed_line
from benchmark.table import Figures
from rig import RigError
from rig.host import PATIENCE_SECONDS

LISTEN_CASES = (FROM_MASTER, "mum-128", "tvpd-64")

_BYTES_A_SECOND = 115_200 / 10  # with a start bit and a stop bit
_TICK_SECONDS = 0.016  # how long a common USB adapter gathers bytes


class _Line:
    """A pseudo-terminal, and the frames that a device sends down it without a pause."""

    def __init__(self, frames: Sequence[bytes], phase: float) -> None:
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.name = os.ttyname(self._far)
        self._stream = b"".join(frames)
        self._sent = 0
        self._frame_seconds = len(frames[0]) / _BYTES_A_SECOND
        # Frames that all ended together would flatter the commits in groups.
        self._delay = phase * self._frame_seconds

    def close(self) -> None:
        os.close(self._near)
        os.close(self._far)

    def end_of_frame(self, count: int) -> float:
        return self._delay + count * self._frame_seconds

    def pump(self, elapsed: float) -> None:
        """Sends what is due, and drops the receipts."""
        due = max(0, int((elapsed - self._delay) * _BYTES_A_SECOND))
        with suppress(BlockingIOError):
            self._sent += os.write(self._near, self._stream[self._sent : due])
        with suppress(BlockingIOError):
            os.read(self._near, 1 << 16)


@contextmanager
def _listener(store: Path, lines: Sequence[_Line]) -> Iterator["subprocess.Popen[bytes]"]:
    """The process, once it has opened every port."""
    errors = store.with_name("errors.txt")
    command = [str(COMMAND), "listen", "--json", "--store", str(store), "--port"]
    command += [line.name for line in lines]
    with (
        errors.open("wb") as err,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=err) as process,
    ):
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while errors.read_text().count("Listening on") < len(lines):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RigError(f"listen did not open its ports: {errors.read_text()}")
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def _processor_seconds(pid: int) -> float:
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = map(int, after_name[11:13])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")


def _collect(output: IO[bytes], count: int) -> list[tuple[float, bytes]]:
    return [(time.monotonic(), text) for _, text in zip(range(count), output, strict=False)]


def _lags(printed: list[tuple[float, bytes]], lines: Sequence[_Line], start: float) -> list[float]:
    """From when a real wire would have delivered each frame, so a full buffer hides no delay."""
    by_name = {line.name: line for line in lines}
    seen: Counter[str] = Counter()
    lags = []
    for moment, text in printed:
        verdict = json.loads(text)
        if verdict["status"] != "valid":
            raise RigError(f"listen refused a frame: {verdict}")
        port = verdict["port"]
        seen[port] += 1
        lags.append(moment - start - by_name[port].end_of_frame(seen[port]))
    return lags


def _listen(store: Path, lines: Sequence[_Line], frames: int) -> Figures:
    with ThreadPoolExecutor(1) as pool, _listener(store, lines) as process:
        assert process.stdout is not None
        collecting = pool.submit(_collect, process.stdout, frames)
        spent_before = _processor_seconds(process.pid)
        start = time.monotonic()
        while not collecting.done():
            elapsed = time.monotonic() - start
            if elapsed > PATIENCE_SECONDS:
                process.kill()
            for line in lines:
                line.pump(elapsed)
            time.sleep(_TICK_SECONDS - (time.monotonic() - start) % _TICK_SECONDS)
        spent = _processor_seconds(process.pid) - spent_before
    printed = collecting.result()
    if len(printed) != frames:
        raise RigError(f"listen gave {len(printed)} verdicts for {frames} frames.")
    lags = _lags(printed, lines, start)
    seconds = printed[-1][0] - start
    return {
        "frames_per_second": frames / seconds,
        "core_percent": 100 * spent / seconds,
        "lag_ms": 1000 * median(lags),
        "lag_worst_ms": 1000 * max(lags),
        "lag_last_ms": 1000 * max(lags[-len(lines) :]),
    }


def measure(folder: Path, size: Size) -> Figures:
    figures: Figures = {"host.listen.ports": size.devices}
    for case in LISTEN_CASES:
        rate = _BYTES_A_SECOND / line_bytes(case)
        each = math.ceil(rate * size.listen_seconds)
        with new_fleet(folder, case, size.devices, each) as fleet, ExitStack() as stack:
            lines = []
            for place, signer in enumerate(fleet.signers):
                frames = [signed_line(signer, number) for number in range(each)]
                lines.append(stack.enter_context(closing(_Line(frames, place / size.devices))))
            measured = _listen(fleet.store, lines, each * len(lines))
        measured["offered_per_second"] = rate * len(lines)
        figures |= {f"host.{case}.listen.{name}": value for name, value in measured.items()}
    return figures
