"""The store's SQLite database (docs/host-formats.md, "The database")."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tinyhors.errors import TinyHorsError

_APPLICATION_ID = int.from_bytes(b"THRS", "big")
_VERSION = 1
_LOCK_WAIT_SECONDS = 30
_RETRY_SECONDS = 0.01

_SCHEMA = (
    """CREATE TABLE keys (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        state TEXT NOT NULL,
        settings TEXT NOT NULL,
        source TEXT NOT NULL,
        receipts TEXT NOT NULL,
        handovers INTEGER NOT NULL DEFAULT 0,
        last_run INTEGER,
        last_step INTEGER,
        last_seen_ms INTEGER,
        clock_ms INTEGER,
        bitmap BLOB NOT NULL DEFAULT x'')""",
    "CREATE INDEX keys_by_name ON keys (name)",
    "CREATE UNIQUE INDEX one_active_key ON keys (name) WHERE state = 'active'",
    """CREATE TABLE key_files (
        name TEXT PRIMARY KEY,
        key_id TEXT NOT NULL,
        digest BLOB NOT NULL,
        stamp TEXT NOT NULL)""",
    "CREATE INDEX key_files_by_key ON key_files (key_id)",
    """CREATE TABLE accepted (
        key_id TEXT NOT NULL,
        run INTEGER NOT NULL,
        step INTEGER NOT NULL,
        fingerprint INTEGER NOT NULL,
        PRIMARY KEY (key_id, run, step)) WITHOUT ROWID""",
    """CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key_id TEXT NOT NULL,
        run INTEGER NOT NULL,
        step INTEGER NOT NULL,
        received_ms INTEGER NOT NULL,
        record BLOB NOT NULL)""",
    """CREATE TABLE rejected (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        status TEXT NOT NULL,
        verdict TEXT NOT NULL,
        record BLOB NOT NULL)""",
    "CREATE INDEX rejected_by_status ON rejected (status, id)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {_VERSION}",
)


class Database:
    def __init__(self, path: Path, *, create: bool) -> None:
        """Without `create`, a store that is not there reads as an empty one."""
        self._path = path
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        if not path.exists():
            uri = uri if create else ":memory:"
        elif not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists():
            # SQLite cannot make its shared-memory file here, and no writer is at work.
            uri += "&immutable=1"
        try:
            self._connection = sqlite3.connect(
                uri,
                uri=True,
                timeout=_LOCK_WAIT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        except sqlite3.Error as error:
            raise self._explain(error) from error
        self._connection.row_factory = sqlite3.Row
        try:
            self._inode = self._current_inode()
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        # A receipt promises that its message survives a loss of power.
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA fullfsync = ON")
        if self._is_blank():
            self._switch_to_wal()
            with self.transaction():
                for statement in _SCHEMA if self._is_blank() else ():
                    self.run(statement)
        if self.run("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise TinyHorsError(f"{self._path} is not a TinyHORS store.")
        if self.run("PRAGMA user_version")[0][0] > _VERSION:
            raise TinyHorsError(
                f"The store {self._path.parent} is from a newer version of tinyhors: "
                "upgrade to use it."
            )

    def _switch_to_wal(self) -> None:
        """SQLite does not wait its turn for this, as it does for other statements."""
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.Error as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise self._explain(error) from error
            time.sleep(_RETRY_SECONDS)

    def _current_inode(self) -> int | None:
        return self._path.stat().st_ino if self._path.exists() else None

    def check_in_place(self) -> None:
        """SQLite goes on writing to a file that has lost its name, where nobody will find it."""
        if self._current_inode() != self._inode:
            raise TinyHorsError(
                f"The store {self._path.parent} was deleted, moved or replaced while in use."
            )

    def sync(self) -> None:
        """A process that was killed in a commit can leave rows that are visible but not durable."""
        self.run("PRAGMA wal_checkpoint(PASSIVE)")

    def _is_blank(self) -> bool:
        return not self.run("SELECT 1 FROM sqlite_master LIMIT 1")

    def _explain(self, error: sqlite3.Error) -> TinyHorsError:
        return TinyHorsError(f"Cannot use the store {self._path.parent}: {error}.")

    def run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def insert(self, statement: str, *values: object) -> int | None:
        """Returns the new row's id."""
        try:
            return self._connection.execute(statement, values).lastrowid
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def run_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(statement, rows)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def stream(self, statement: str, *values: object) -> Iterator[sqlite3.Row]:
        try:
            yield from self._connection.execute(statement, values)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Shuts other writers out from the start, and is durable once the block has ended."""
        try:
            self.run("BEGIN IMMEDIATE")
            yield
            self.run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.run("ROLLBACK")

    def close(self) -> None:
        self._connection.close()
