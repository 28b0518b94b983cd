"""Checks the numbers that users give, and puts very large or small ones into words."""

import math

# Wide enough for any real question, and narrow enough that no result overflows a float.
_SMALLEST = 1e-9
_LARGEST = 1e30

_DAY = 86_400
_UNITS = (
    ("years", 365.25 * _DAY),
    ("days", _DAY),
    ("hours", 3600),
    ("min", 60),
    ("s", 1),
    ("ms", 1e-3),
    ("us", 1e-6),
    ("ns", 1e-9),
)


def check_positive(what: str, value: float) -> float:
    """Returns `value`, or raises a ValueError that names it as `what`."""
    if not _SMALLEST <= value <= _LARGEST:
        raise ValueError(
            f"{what} must be a positive number from {format_number(_SMALLEST)} "
            f"to {format_number(_LARGEST)}, not {value}"
        )
    return value


def format_number(value: float, digits: int = 6) -> str:
    """Like 0.25, 2,500 or 1.3e19: a power of ten from a million up."""
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    if -4 < int(exponent) < 6:
        return f"{float(f'{mantissa}e{exponent}'):,g}"
    return f"{float(mantissa):g}e{int(exponent)}"


def format_duration(seconds: float) -> str:
    """Three digits, in the largest unit that gives more than 1."""
    unit, length = next((entry for entry in _UNITS if seconds >= 1.005 * entry[1]), _UNITS[-1])
    return f"{format_number(seconds / length, 3)} {unit}"


def format_chance(chance: float) -> str:
    """A percentage, or "1 in N" below a tenth of a percent."""
    if chance >= 0.001:
        return f"{format_number(100 * chance, 2)}%"
    return f"1 in {format_number(math.floor(1 / chance), 2)}"
