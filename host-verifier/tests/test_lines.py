"""Finding frames among all else that a port or a log holds."""

import base64
import binascii

from host_support import as_line, make_signer, sign_some, verify_text
from hypothesis import given, settings
from hypothesis import strategies as st

from tinyhors import _core


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.binary(max_size=20), st.binary(min_size=1, max_size=200)), max_size=5),
    st.integers(1, 300),
)
def test_records_survive_any_noise_and_any_cutting(parts, size):
    stream = b""
    for noise, record in parts:
        crc = binascii.crc_hqx(record, 0xFFFF).to_bytes(2, "little")
        line = b"$TH1:" + base64.b64encode(record + crc)
        assert _core.encode_line(record) == line
        stream += noise.replace(b":", b"") + line + b"\n"
    scanner = _core.Scanner()
    found = [
        line for at in range(0, len(stream), size) for line in scanner.feed(stream[at : at + size])
    ]
    assert found == [(record, None) for _, record in parts]


def test_damaged_lines_are_reported_and_link_records_are_not(store):
    (record,) = sign_some(make_signer(store), 1)
    line = _core.encode_line(record)
    hello = bytes([0x81, 1, 0x10, 0]) + bytes(8)
    wrong_digit = line[:200] + (b"B" if line[200:201] == b"A" else b"A") + line[201:]
    lines = [as_line(hello), as_line(hello)[:15], wrong_digit, b"$TH1:", b"$TH1:" + b"A" * 200_000]
    text = b"\n".join(map(bytes.strip, lines)) + b"\n" + line[:99] + line + b"\n" + line[:-3]
    assert [(verdict.line, verdict.reason) for verdict in verify_text(store, text)] == [
        (3, "the CRC does not match"),
        (4, "the line is cut short, or is not base64"),
        (5, "the record is longer than any frame"),
        (6, "the line is cut short, or is not base64"),
        (6, None),
        (7, "the line is cut short, or is not base64"),
    ]
