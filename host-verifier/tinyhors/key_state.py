"""What a verifier knows of one key, as it travels in a state file or a handover."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tinyhors.documents import Document, whole_number

FINGERPRINT_BYTES = 8


@dataclass(frozen=True)
class KeyState:
    stretches: list[tuple[int, bytes]]
    """The first number of each stretch of accepted positions, with their fingerprints."""
    bitmap: bytes

    @classmethod
    def gather(cls, accepted: Iterable[tuple[int, int]], bitmap: bytes) -> "KeyState":
        """From positions' numbers, ascending, each with its fingerprint."""
        stretches: list[tuple[int, bytearray]] = []
        following = None
        for number, fingerprint in accepted:
            if number != following:
                stretches.append((number, bytearray()))
            stretches[-1][1].extend(fingerprint.to_bytes(FINGERPRINT_BYTES, "little", signed=True))
            following = number + 1
        return cls([(first, bytes(prints)) for first, prints in stretches], bitmap)

    def accepted(self) -> Iterator[tuple[int, int]]:
        for first, prints in self.stretches:
            for number, at in enumerate(range(0, len(prints), FINGERPRINT_BYTES), first):
                fingerprint = prints[at : at + FINGERPRINT_BYTES]
                yield number, int.from_bytes(fingerprint, "little", signed=True)

    def spans(self) -> list[range]:
        return [range(first, first + len(p) // FINGERPRINT_BYTES) for first, p in self.stretches]

    def to_document(self) -> Document:
        return {
            "accepted": [[first, base64.b64encode(p).decode()] for first, p in self.stretches],
            "bitmap": base64.b64encode(self.bitmap).decode(),
        }

    @classmethod
    def from_document(cls, document: Document) -> "KeyState":
        stretches = [
            (whole_number(first, 63), base64.b64decode(prints, validate=True))
            for first, prints in document["accepted"]
        ]
        if any(not prints or len(prints) % FINGERPRINT_BYTES for _, prints in stretches):
            raise ValueError("broken fingerprints")
        return cls(stretches, base64.b64decode(document["bitmap"], validate=True))
