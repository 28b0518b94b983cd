"""The command line of scripts/demo."""

import click

import simboard
from demonstration import live
from rig import RigError
from tinyhors.suites import SUITES


@click.command()
@click.option("--scheme", type=click.Choice(list(SUITES)), default="liteqs", show_default=True)
def main(scheme: str) -> None:
    """Sign readings on a simulated Arduino Mega, and verify them over its serial port."""
    try:
        live.run(scheme)
    except (RigError, simboard.BuildError, simboard.BoardError) as error:
        raise click.ClickException(str(error)) from None


main(prog_name="scripts/demo")
