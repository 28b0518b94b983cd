"""`python -m tinyhors`."""

from tinyhors.cli import main

main(prog_name="tinyhors")
