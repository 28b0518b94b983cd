"""What each suite costs and how strong it is, computed from its parameters (docs/choosing.md)."""

from tinyhors.params.security import false_positive_rate, open_loop_strength_bits

__all__ = ["false_positive_rate", "open_loop_strength_bits"]
