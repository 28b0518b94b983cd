"""Lines and records, as someone on the wire would take them apart and put them together."""

import base64
import binascii
import re

_LINE = re.compile(rb"\$TH1:([A-Za-z0-9+/]+={0,2})")


def _crc(record: bytes) -> bytes:
    return binascii.crc_hqx(record, 0xFFFF).to_bytes(2, "little")


def line_of(record: bytes) -> bytes:
    return b"$TH1:" + base64.b64encode(record + _crc(record)) + b"\r\n"


def record_in(text: bytes) -> bytes | None:
    """The record of the first whole line in `text`."""
    match = _LINE.search(text)
    if match is None or len(match[1]) % 4 != 0:
        return None
    data = base64.b64decode(match[1])
    return data[:-2] if len(data) > 2 and data[-2:] == _crc(data[:-2]) else None


def is_frame(text: bytes) -> bool:
    """Whether `text` holds a signed message, as opposed to a hello, a receipt or plain text."""
    record = record_in(text)
    return record is not None and record[0] < 0x80
