"""A job's folder: the frames in their batches, and each holder's opening of each batch."""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path

from tinyhors import _core
from tinyhors.documents import Document, reading_document, whole_number
from tinyhors.errors import TinyHorsError
from tinyhors.fhe.groups import Group
from tinyhors.fhe.public import Public, read_file
from tinyhors.suites import SUITES

MANIFEST = "job.json"


@dataclass(frozen=True)
class Frame:
    """A LiteQS record, or a damaged line with the reason why."""

    record: bytes
    damage: str | None = None
    file: str | None = None
    line: int | None = None
    received_ms: int | None = None

    def to_document(self) -> Document:
        present = {name: value for name, value in vars(self).items() if value is not None}
        return present | {"record": base64.b64encode(self.record).decode()}

    @classmethod
    def from_document(cls, document: Document) -> "Frame":
        fields: Document = document | {
            "record": base64.b64decode(document["record"], validate=True)
        }
        frame = cls(**fields)
        for number in (frame.line, frame.received_ms):
            whole_number(number or 0, 47)
        if frame.damage is None and device_of(frame.record) is None:
            raise ValueError(frame.record)
        if not all(isinstance(text, str | None) for text in (frame.damage, frame.file)):
            raise TypeError(frame)
        return frame


def device_of(record: bytes) -> str | None:
    """The id that a LiteQS record claims."""
    frame = _core.parse_frame(record)
    is_liteqs = isinstance(frame, tuple) and frame[0] == SUITES["liteqs"].code
    return frame[1].hex() if isinstance(frame, tuple) and is_liteqs else None


@dataclass(frozen=True)
class Opening:
    """One holder's part of the decryption of one batch."""

    result_sha256: str
    slots: list[int]
    """Where each signature's verdict is."""
    part: bytes


@dataclass(frozen=True)
class Job:
    """Nothing in it is trusted: it chooses only which signatures get a verdict."""

    folder: Path
    public: Public
    fingerprint: str
    from_store: bool
    frames: list[Frame]
    group_of: dict[str, Group]
    batches: list[list[bytes]]

    @classmethod
    def open(cls, folder: Path, public: Public) -> "Job":
        text = read_file(folder / MANIFEST)
        with reading_document(text, folder / MANIFEST, "fhe-job") as document:
            public.require_own(document, folder / MANIFEST)
            frames = [Frame.from_document(frame) for frame in document["frames"]]
            groups = [Group.from_document(group, public) for group in document["groups"]]
            group_of = {device: groups[index] for device, index in document["group_of"].items()}
            batches = [[frames[index].record for index in batch] for batch in document["batches"]]
            for batch in batches:
                devices = [device_of(record) or "" for record in batch]
                seated = all(device in group_of[device].devices for device in devices)
                if not (seated and 0 < len(batch) <= public.parameters.lanes):
                    raise ValueError(devices)
            from_store = bool(document["from_store"])
        fingerprint = hashlib.sha256(text).hexdigest()
        return cls(folder, public, fingerprint, from_store, frames, group_of, batches)

    def opening_name(self, batch: int, holder: int) -> str:
        return f"batch-{batch + 1:06}.holder-{holder}.json"

    def save_opening(self, batch: int, holder: int, opening: Opening) -> None:
        self.public.write(
            self.folder / self.opening_name(batch, holder),
            "fhe-opening",
            job=self.fingerprint,
            batch=batch + 1,
            holder=holder,
            result_sha256=opening.result_sha256,
            slots=opening.slots,
            part_sha256=hashlib.sha256(opening.part).hexdigest(),
            part=base64.b64encode(opening.part).decode(),
        )

    def read_opening(self, folder: Path, batch: int, holder: int) -> Opening | None:
        path = folder / self.opening_name(batch, holder)
        if not path.exists():
            return None
        with reading_document(read_file(path), path, "fhe-opening") as document:
            self.public.require_own(document, path)
            found = document["job"], document["batch"], document["holder"]
            if found != (self.fingerprint, batch + 1, holder):
                raise TinyHorsError(f"{path} opens another job, batch or holder's share.")
            part = base64.b64decode(document["part"], validate=True)
            slots = [whole_number(slot, 32) for slot in document["slots"]]
            intact = hashlib.sha256(part).hexdigest() == document["part_sha256"]
            if not intact or not len(slots) == len(set(slots)) == len(self.batches[batch]):
                raise ValueError(path)
            return Opening(document["result_sha256"], slots, part)
