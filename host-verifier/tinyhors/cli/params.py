"""`tinyhors params`: the suites side by side."""

import dataclasses
import json

import click

from tinyhors.params.quantities import check_positive, format_number
from tinyhors.params.timed import DEFAULT_HASH_RATE


def _positive(_context: click.Context, _option: click.Parameter, value: float) -> float:
    try:
        return check_positive("it", value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


@click.command()
@click.option(
    "--hash-rate",
    type=float,
    default=DEFAULT_HASH_RATE,
    callback=_positive,
    metavar="RATE",
    help=f"The forger's hashes a second.  [default: {format_number(DEFAULT_HASH_RATE)}]",
)
@click.option(
    "--every",
    type=float,
    default=60,
    show_default=True,
    callback=_positive,
    metavar="SECONDS",
    help="The time between signatures, for battery life.",
)
@click.option("--timed", is_flag=True, help="Take every TVPD-HORS key to be timed.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of tables.")
def params(hash_rate: float, every: float, timed: bool, as_json: bool) -> None:
    """Compare the suites: size, strength and battery life."""
    from tinyhors.params import energy
    from tinyhors.params.comparison import compare

    suites = compare(energy.load_cycles(), hash_rate=hash_rate, every_seconds=every, timed=timed)

    if as_json:
        report = {
            "hash_rate": hash_rate,
            "every_seconds": every,
            "energy_model": {
                "joules_per_cycle": energy.JOULES_PER_CYCLE,
                "joules_per_bit_sent": energy.JOULES_PER_BIT_SENT,
                "battery_joules": energy.BATTERY_JOULES,
                "left_out": ["sleep current", "sensor", "message", "receipts"],
            },
            "suites": {name: dataclasses.asdict(figures) for name, figures in suites.items()},
        }
        click.echo(json.dumps(report, indent=2))
        return

    from rich.console import Console

    from tinyhors.params.tables import render

    Console().print(render(suites, hash_rate=hash_rate, every_seconds=every))
