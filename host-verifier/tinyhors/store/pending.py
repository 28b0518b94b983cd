"""LiteQS frames that wait for the FHE job (docs/fhe.md, "Pending frames")."""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import replace

from tinyhors.errors import TinyHorsError
from tinyhors.store.database import Database
from tinyhors.verdict import Verdict

PENDING_REASON = "queued for the FHE job"
INSECURE_MODE = "insecure"
# Anyone on the link can make frames that look pending.
QUEUE_BYTES = 256_000_000
RECOUNT_SECONDS = 10.0

# Only a store that was attached has these.
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS fhe_setup (fingerprint TEXT NOT NULL, insecure INTEGER NOT NULL)",
    # A frame is known by its hash and not by its counter, so a forgery displaces nothing. Once it
    # is accepted, `message_id` takes the place of `record`.
    """CREATE TABLE IF NOT EXISTS fhe_frames (
        sha256 BLOB NOT NULL UNIQUE,
        received_ms INTEGER NOT NULL,
        record BLOB,
        message_id INTEGER UNIQUE,
        insecure INTEGER NOT NULL DEFAULT 0)""",
)


def _hash(record: bytes | None) -> bytes:
    return hashlib.sha256(record or b"").digest()


class Pending:
    """`queue` and `settle` belong inside a transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # The queue's size when it was last counted, plus all that was offered since.
        self._most_bytes: int | None = None
        self._counted_at = 0.0

    def attach(self, fingerprint: str, *, insecure: bool) -> None:
        """In place of any earlier set-up. The frames that wait stay."""
        with self._database.transaction():
            for statement in (*_SCHEMA, "DELETE FROM fhe_setup"):
                self._database.run(statement)
            self._database.run("INSERT INTO fhe_setup VALUES (?, ?)", fingerprint, insecure)

    def attached(self) -> bool:
        return bool(self._database.run("SELECT 1 FROM sqlite_master WHERE name = 'fhe_setup'"))

    def require_setup(self, fingerprint: str) -> None:
        query = "SELECT 1 FROM fhe_setup WHERE fingerprint = ?"
        if not (self.attached() and self._database.run(query, fingerprint)):
            raise TinyHorsError(
                "This store keeps no pending frames for this set-up: see `tinyhors fhe attach`."
            )

    def has_room_for(self, record: bytes) -> bool:
        now = time.monotonic()
        seems_full = (self._most_bytes or 0) + len(record) > QUEUE_BYTES
        if self._most_bytes is None or (seems_full and now - self._counted_at >= RECOUNT_SECONDS):
            query = "SELECT total(length(record)) FROM fhe_frames WHERE message_id IS NULL"
            self._most_bytes, self._counted_at = int(self._database.run(query)[0][0]), now
        if self._most_bytes + len(record) > QUEUE_BYTES:
            return False
        self._most_bytes += len(record)
        return True

    def queue(self, record: bytes, received_ms: int) -> bool:
        """False for a frame that the job has accepted already."""
        self._database.run(
            "INSERT OR IGNORE INTO fhe_frames (sha256, received_ms, record) VALUES (?, ?, ?)",
            *(_hash(record), received_ms, record),
        )
        query = "SELECT message_id IS NULL FROM fhe_frames WHERE sha256 = ?"
        return bool(self._database.run(query, _hash(record))[0][0])

    def waiting(self) -> list[tuple[bytes, int]]:
        """Each record with its arrival time, oldest first."""
        query = "SELECT record, received_ms FROM fhe_frames WHERE message_id IS NULL ORDER BY rowid"
        return [(record, received_ms) for record, received_ms in self._database.run(query)]

    def settle(self, verdict: Verdict) -> bool:
        """Takes its frame out of the queue, and says whether it was there."""
        which, sha256 = "WHERE sha256 = ? AND message_id IS NULL", _hash(verdict.record)
        if verdict.status == "valid":
            self._database.run(
                f"UPDATE fhe_frames SET record = NULL, message_id = ?, insecure = ? {which}",
                *(verdict.id, verdict.mode == INSECURE_MODE, sha256),
            )
        else:
            self._database.run(f"DELETE FROM fhe_frames {which}", sha256)
        return bool(self._database.run("SELECT changes()")[0][0])

    def marking(self, messages: Iterator[Verdict]) -> Iterator[Verdict]:
        """Marks those that were verified on an insecure set."""
        query = "SELECT 1 FROM fhe_frames WHERE message_id = ? AND insecure"
        if not self.attached():
            return messages
        return (
            replace(message, mode=INSECURE_MODE)
            if self._database.run(query, message.id)
            else message
            for message in messages
        )
