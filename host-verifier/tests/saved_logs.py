"""A board's lines as each program saves them. Every form takes a list of lines and gives bytes."""

import csv
import io
import json
import random


def joined(lines, end="\r\n", encoding="utf-8"):
    return "".join(line + end for line in lines).encode(encoding)


def stamped(lines, form):
    return [
        form.format(f"12:00:{at % 60:02}.{at % 1000:03}") + line for at, line in enumerate(lines)
    ]


def wrapped(lines, width):
    return [line[at : at + width] for line in lines for at in range(0, len(line) or 1, width)]


def in_pieces(lines, between, size=29):
    text = joined(lines)
    return b"".join(between + text[at : at + size] for at in range(0, len(text), size))


def hexlified(lines):
    text = joined(lines)
    return [f"{at:04X} | {text[at : at + 16].hex(' ').upper()} " for at in range(0, len(text), 16)]


def as_csv(lines):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(
        [at, line, "ok"] for at, line in enumerate(lines)
    )
    return out.getvalue().encode()


def as_json(lines, escapes):
    text = json.dumps([{"line": line} for line in lines])
    return text.translate(str.maketrans(escapes)).encode()


def with_noise(lines):
    chance = random.Random(1)
    return b"".join(chance.randbytes(200) + joined([line]) for line in lines)


PUTTY_BANNER = "=~=~=~=~=~=~=~=~=~=~=~= PuTTY log 2027.01.15 12:00:00 =~=~=~=~=~=~=~=~=~=~=~="
PIO_BANNER = ["--- Terminal on /dev/ttyACM0 | 115200 8-N-1", "--- Quit: Ctrl+C | Menu: Ctrl+T"]

FORMS = {
    "arduino ide": lambda lines: joined(stamped(lines, "{} -> ")),
    "pio time": lambda lines: joined(PIO_BANNER + stamped(lines, "{} > ")),
    "pio colorize": lambda lines: in_pieces(lines, b"\x1b[37m"),
    "pio colorize, printable": lambda lines: in_pieces(lines, "␛[37m".encode()),
    "pio printable": lambda lines: joined(["␀␛₂₅₅ " + line for line in lines]),
    "pio nocontrol": lambda lines: joined(lines, "␍␊"),
    "pio log2file on windows": lambda lines: joined(lines, "\r\r\n"),
    "pio hexlify": lambda lines: joined(PIO_BANNER + hexlified(lines)),
    "pio hexlify, time, utf-16": lambda lines: joined(
        stamped(hexlified(lines), "{} > "), encoding="utf-16"
    ),
    "putty": lambda lines: joined([PUTTY_BANNER, *lines]),
    "putty, copied": lambda lines: joined(wrapped(lines, 80)),
    "minicom timestamps": lambda lines: joined(stamped(lines, "[2027-01-15 {}] "), "\n"),
    "minicom wrapped": lambda lines: joined(wrapped(stamped(lines, "[2027-01-15 {}] "), 80), "\n"),
    "minicom wrapped, timestamps": lambda lines: joined(
        stamped(wrapped(lines, 54), "[2027-01-15 {}] "), "\n"
    ),
    "screen": lambda lines: b"\x1b[?1049h\x1b]0;tty\x07" + in_pieces(lines, b"\x1b(B\x1b[m\x1b[K"),
    "powershell": lambda lines: joined(lines, encoding="utf-16"),
    "powershell, no bom": lambda lines: joined(lines, encoding="utf-16-le"),
    "powershell, wrapped": lambda lines: joined(
        [part.ljust(119) for part in wrapped(lines, 119)], encoding="utf-16"
    ),
    "sd card, zeros": lambda lines: b"".join(joined([x]).ljust(2048, b"\0") for x in lines),
    "sd card, ones": lambda lines: b"".join(joined([x]).ljust(2048, b"\xff") for x in lines),
    "sd card, padding within lines": lambda lines: in_pieces(lines, b"\xff" * 7, 505),
    "flow control": lambda lines: in_pieces(lines, b"\x13\x11", 61),
    "binary noise": with_noise,
    "csv": as_csv,
    "json": lambda lines: as_json(lines, {"/": r"\/"}),
    "json by numbers": lambda lines: as_json(lines, {"+": r"\u002B", "=": r"\u003d"}),
    "json within json": lambda lines: json.dumps(as_json(lines, {"/": r"\/"}).decode()).encode(),
    "quoted in mail": lambda lines: joined(["> " + part for part in wrapped(lines, 70)]),
    "no last line end": lambda lines: joined(lines).rstrip(),
}
