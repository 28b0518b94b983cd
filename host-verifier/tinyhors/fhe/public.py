"""A set-up's public folder: the encrypted master, the evaluation keys and their hashes."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from tinyhors.documents import Document, dump_document, reading_document, whole_number
from tinyhors.errors import TinyHorsError, explaining
from tinyhors.fhe.costs import COSTS, Costs
from tinyhors.fhe.engine import EVALUATION_KEYS, RING, ParameterSet, parameter_sets
from tinyhors.files import durable_file

MANIFEST = "setup.json"
ENCRYPTED_MASTER = "encrypted-master.bin"
PUBLIC_FILES = (RING, EVALUATION_KEYS, ENCRYPTED_MASTER)

_PIECE_BYTES = 1 << 20


def hash_file(path: Path) -> str:
    digest = hashlib.sha256()
    with explaining(f"read {path}"), path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            digest.update(piece)
    return digest.hexdigest()


def check_file(path: Path, sha256: str) -> None:
    if hash_file(path) != sha256:
        raise TinyHorsError(
            f"{path} does not match its hash: it is truncated, altered or from another set-up."
        )


def read_file(path: Path) -> bytes:
    with explaining(f"read {path}"):
        return path.read_bytes()


def hex_text(value: str, length: int) -> str:
    """For what becomes part of a path or a request."""
    if not re.fullmatch(f"[0-9a-f]{{{2 * length}}}", value):
        raise ValueError(value)
    return value


@dataclass(frozen=True)
class Public:
    folder: Path
    fingerprint: str
    """The manifest's hash, by which every other file names its set-up."""
    set_name: str
    insecure: bool
    security_bits: float
    holders: int
    hashes: dict[str, str]

    @classmethod
    def open(cls, folder: Path, *, insecure: bool = False) -> "Public":
        text = read_file(folder / MANIFEST)
        with reading_document(text, folder / MANIFEST, "fhe-setup") as document:
            if document["set"] not in COSTS:
                raise TinyHorsError(f"{folder} has a parameter set that this version lacks.")
            public = cls(
                folder.absolute(),
                hashlib.sha256(text).hexdigest(),
                document["set"],
                bool(document["insecure"]),
                float(document["security_bits"]),
                whole_number(document["holders"], 8),
                {name: hex_text(document["sha256"][name], 32) for name in PUBLIC_FILES},
            )
        if public.insecure and not insecure:
            raise refuse_insecure(public.set_name)
        return public

    @property
    def parameters(self) -> ParameterSet:
        return parameter_sets()[self.set_name]

    @property
    def costs(self) -> Costs:
        return COSTS[self.set_name]

    def check(self, *names: str) -> None:
        for name in names:
            check_file(self.folder / name, self.hashes[name])

    def write(self, path: Path, kind: str, *, secret: bool = False, **fields: object) -> None:
        """Writes a document that belongs to this set-up."""
        with durable_file(path, secret=secret) as file:
            file.write(
                dump_document(kind, setup=self.fingerprint, insecure=self.insecure, **fields)
            )

    def require_own(self, document: Document, source: Path) -> None:
        if document["setup"] != self.fingerprint:
            raise TinyHorsError(f"{source} belongs to another set-up than {self.folder}.")


def refuse_insecure(set_name: str) -> TinyHorsError:
    return TinyHorsError(
        f"The set {set_name} is for tests, and gives the master away: it needs --insecure."
    )
