"""A holder's own folder: its share of the secret key, and what tells it which files to trust."""

import hmac
from dataclasses import dataclass, field
from pathlib import Path

from tinyhors.documents import reading_document, whole_number
from tinyhors.fhe.public import Public, check_file, read_file

MANIFEST = "holder.json"
SHARE = "share.bin"


def seal_key_of(master: bytes, public: Public, holder: int) -> bytes:
    """Known to the authority and to that holder, and to nobody else."""
    return hmac.digest(
        master, f"TinyHORS FHE seal {public.fingerprint} {holder}".encode(), "sha256"
    )


@dataclass(frozen=True)
class Holder:
    """It stays in the holder's own process: no worker is ever sent one."""

    number: int
    share: Path
    seal_key: bytes = field(repr=False)

    @classmethod
    def open(cls, folder: Path, public: Public) -> "Holder":
        path = folder / MANIFEST
        with reading_document(read_file(path), path, "fhe-holder") as document:
            # This is what ties the public folder's hashes to the authority.
            public.require_own(document, path)
            check_file(folder / SHARE, document["sha256"])
            number = whole_number(document["holder"], 8)
            return cls(number, folder / SHARE, bytes.fromhex(document["seal_key"]))
