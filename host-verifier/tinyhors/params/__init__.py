"""What each suite costs and how strong it is, computed from its parameters (docs/choosing.md)."""

from tinyhors.params.security import false_positive_rate, open_loop_strength_bits
from tinyhors.params.timed import DEFAULT_HASH_RATE, timed_key_warnings

__all__ = [
    "DEFAULT_HASH_RATE",
    "false_positive_rate",
    "open_loop_strength_bits",
    "timed_key_warnings",
]
