"""A serial port or a pyserial URL, as records."""

import errno
import os
import select
import time
from contextlib import suppress

import serial

from tinyhors import _core
from tinyhors.errors import TinyHorsError

DEFAULT_BAUD = 115200
BOOT_SECONDS = 2.5

_READ_BYTES = 4096
_POLL_SECONDS = 0.005
_WRITE_SECONDS = 0.05
_TEXT = bytes([*range(0x20, 0x7F), *b"\t\r\n"])
_ENOUGH_TO_JUDGE_BYTES = 64

_OPEN_HINTS = {
    errno.ENOENT: "there is no such port",
    errno.EACCES: "access is denied (on Linux, join the port's group, often dialout)",
    errno.EBUSY: "another program has it open",
    errno.EAGAIN: "another program has it open",
    errno.EISDIR: "it is not a serial port",
    errno.ENOTTY: "it is not a serial port",
}

ScannedLine = tuple[bytes, int | None]
"""A record, with the core's outcome if its line was damaged."""


def _usb_ports() -> dict[str, str | None]:
    """Each USB port's name, with its adapter's serial number."""
    from serial.tools.list_ports import comports

    return {port.device: port.serial_number for port in comports() if port.vid is not None}


def find_only_port() -> str:
    names = sorted(_usb_ports())
    if len(names) == 1:
        return names[0]
    found = f"there are several: {', '.join(names)}" if names else "no USB serial port was found"
    raise TinyHorsError(f"Say which port with --port, since {found}.")


def _why_not_open(error: Exception) -> str:
    # pyserial keeps the system's error number only in the exception that it was handling.
    for cause in (error, error.__context__):
        number = cause.args[0] if cause is not None and cause.args else None
        if isinstance(number, int):
            return _OPEN_HINTS.get(number) or str(getattr(cause, "strerror", None) or cause)
    return str(error).rstrip(".")


class Port:
    """One thread may read while another sends. Both raise OSError once the port is gone."""

    def __init__(self, name: str, baud: int) -> None:
        self.name = name
        try:
            self._serial = serial.serial_for_url(
                name,
                baud,
                timeout=0,
                write_timeout=None if name.lower().startswith("rfc2217:") else _WRITE_SECONDS,
                exclusive=True,
            )
        # Besides its own, pyserial lets termios's errors and those of its URL parsers through.
        except Exception as error:
            raise TinyHorsError(f"Cannot open the port {name}: {_why_not_open(error)}.") from error
        self._descriptor: int | None = None
        with suppress(OSError):
            self._descriptor = self._serial.fileno()
        self._scanner = _core.Scanner(saved_log=False)
        self.bytes_read = 0
        self._text_read = 0
        self._heard_record = False
        self._booted_at = time.monotonic() + BOOT_SECONDS

    def __enter__(self) -> "Port":
        return self

    def __exit__(self, *_exception: object) -> None:
        with suppress(OSError):
            self._serial.close()

    def read(self, wait: float) -> list[ScannedLine]:
        """Returns as soon as any bytes have come, so that their arrival time can be taken."""
        try:
            data = self._read_bytes(wait)
        except ValueError as error:  # select() has a highest descriptor
            raise OSError(errno.EMFILE, "too many ports are open") from error
        lines = self._scanner.feed(data)
        if not self._heard_record:
            self._heard_record = any(fault is None for _, fault in lines)
            self.bytes_read += len(data)
            self._text_read += len(data) - len(data.translate(None, _TEXT))
        return lines

    def _read_bytes(self, wait: float) -> bytes:
        if self._descriptor is not None:
            select.select([self._descriptor], [], [], wait)
            return self._serial.read(_READ_BYTES)
        data = b""
        while len(data) < _READ_BYTES and (more := self._serial.read(self._serial.in_waiting or 1)):
            data += more
        if not data:
            time.sleep(_POLL_SECONDS)
        return data

    @property
    def booting(self) -> bool:
        """Whether the board, which opening its port resets, may still be in its bootloader.

        Send nothing meanwhile: each byte keeps a Mega's bootloader waiting for seconds more.
        """
        return not self._heard_record and time.monotonic() < self._booted_at

    @property
    def garbled(self) -> bool:
        """Whether all that has come is noise, as it is at the wrong baud rate."""
        mostly_binary = self._text_read < 0.7 * self.bytes_read
        return (
            not self._heard_record and self.bytes_read >= _ENOUGH_TO_JUDGE_BYTES and mostly_binary
        )

    def send(self, record: bytes) -> None:
        # The first line end closes whatever noise the device has been reading.
        self._serial.write(b"\n" + _core.encode_line(record) + b"\n")


class PortFinder:
    """Follows a USB adapter that comes back under another name."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._serial_number: str | None = None

    def remember(self) -> None:
        if "://" not in self._name and self._serial_number is None:
            ports = _usb_ports()
            self._serial_number = ports.get(self._name) or ports.get(os.path.realpath(self._name))

    def current_name(self) -> str:
        if self._serial_number is None:
            return self._name
        names = [name for name, number in _usb_ports().items() if number == self._serial_number]
        return names[0] if len(names) == 1 else self._name
