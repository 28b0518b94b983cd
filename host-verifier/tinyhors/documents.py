"""The envelope of every JSON format (docs/host-formats.md)."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tinyhors.errors import TinyHorsError

VERSION = 1

Document = dict[str, Any]


def dump_document(kind: str, **fields: object) -> bytes:
    return json.dumps({"format": f"tinyhors-{kind}", "version": VERSION, **fields}).encode() + b"\n"


@contextmanager
def reading_document(text: bytes, source: object, *kinds: str) -> Iterator[Document]:
    """Whatever proves missing or ill-typed inside the block is reported as damage to `source`."""
    try:
        document = json.loads(text)
        if document["format"] not in [f"tinyhors-{kind}" for kind in kinds]:
            raise ValueError(document["format"])
        if document["version"] > VERSION:
            raise TinyHorsError(
                f"{source} is from a newer version of tinyhors: upgrade to read it."
            )
        yield document
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise TinyHorsError(
            f"{source} is damaged, or is not a TinyHORS {' or '.join(kinds)} file."
        ) from error


def whole_number(value: object, bits: int) -> int:
    if type(value) is not int or not 0 <= value < 1 << bits:
        raise ValueError(value)
    return value
