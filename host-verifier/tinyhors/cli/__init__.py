"""The `tinyhors` command."""

import click

from tinyhors import __version__


@click.group()
@click.version_option(__version__, prog_name="tinyhors")
def main() -> None:
    """Provision TinyHORS devices and verify their signatures."""
