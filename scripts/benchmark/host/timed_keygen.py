"""Runs `tinyhors` on two cores, then prints when the sync of its largest file began and ended."""

import os
import time


def _main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    syncs: list[tuple[int, float, float]] = []
    real_sync = os.fsync

    def timed_sync(descriptor: int) -> None:
        start = time.monotonic()
        real_sync(descriptor)
        syncs.append((os.fstat(descriptor).st_size, start, time.monotonic()))

    os.fsync = timed_sync  # type: ignore[assignment]
    from tinyhors.cli import main

    try:
        main(prog_name="tinyhors")
    finally:
        print(*max(syncs, default=()))


if __name__ == "__main__":
    _main()
