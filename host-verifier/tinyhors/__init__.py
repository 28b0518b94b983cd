"""Provisions TinyHORS devices and verifies their signatures."""

__version__ = "0.1.0"
