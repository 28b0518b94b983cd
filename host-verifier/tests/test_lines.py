"""Finding frames among all else that a port or a log holds."""

import base64
import binascii

import pytest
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
    scanner = _core.Scanner(saved_log=False)
    found = [
        line for at in range(0, len(stream), size) for line in scanner.feed(stream[at : at + size])
    ]
    assert found == [(record, None) for _, record in parts]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_saved_logs_keep_their_frames_and_line_numbers(encoding, end, store):
    first, second, third = (_core.encode_line(r).decode() for r in sign_some(make_signer(store), 3))
    lines = [
        "=~=~= a terminal's banner, 21 °C $TH",
        f'12:00:01.5 -> "{first}", $$TH1',
        f"\x1b[32m{second[:100]}\x1b[0m{second[100:]}",
        f"me@bench:~ {third}",
    ]
    verdicts = verify_text(store, end.join(lines).encode(encoding))
    assert [(v.status, v.line, v.received_at) for v in verdicts] == [
        ("valid", n, None) for n in (2, 3, 4)
    ]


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
