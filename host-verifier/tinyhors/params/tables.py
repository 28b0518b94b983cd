"""The comparison as two tables that fit 80 columns."""

import math
from collections.abc import Mapping

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from tinyhors.params import energy
from tinyhors.params.comparison import Figures
from tinyhors.params.quantities import format_duration, format_number
from tinyhors.params.timed import DEMONSTRATION_SUITE


def render(suites: Mapping[str, Figures], *, hash_rate: float, every_seconds: float) -> Group:
    """Both tables, each with what it assumes."""
    return Group(
        Text(f"Size and strength, against {format_number(hash_rate)} hashes a second", "bold"),
        _strength_table(suites),
        Text(
            f"{DEMONSTRATION_SUITE} is a demonstration. MUM-HORS is in confirmed mode; open loop "
            "is weaker. A LiteQS authority verifies from its master and needs no public key. "
            "Time to forge is classical.\n"
        ),
        Text(f"Battery, at one signature every {format_number(every_seconds)} s", "bold"),
        _battery_table(suites),
        Text(
            "Cycles are the benchmark's, on a simulated ATmega2560. The papers' model: "
            f"{energy.JOULES_PER_CYCLE * 1e9:g} nJ a cycle, {energy.JOULES_PER_BIT_SENT * 1e6:g} "
            f"uJ a bit sent, a {energy.BATTERY_JOULES:,} J battery. Timed keys sign once a slot. "
            "Sleep current is left out, and so are the sensor, the message and receipts."
        ),
    )


def _table(*headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("suite", overflow="fold")
    for heading in headings:
        # Folded, because a number that is cut short would read as another number.
        table.add_column(heading, justify="right", overflow="fold")
    return table


def _strength_table(suites: Mapping[str, Figures]) -> Table:
    table = _table(
        "signature\nbytes",
        "public key bytes\nper signature",
        "classical\nbits",
        "Grover\nbits",
        "time to forge",
    )
    for name, figures in suites.items():
        table.add_row(
            name,
            f"{figures.signature_bytes:,}",
            f"{figures.public_key_bytes_per_signature:,.0f}",
            str(math.floor(figures.classical_bits)),
            str(math.floor(figures.grover_bits)),
            format_duration(figures.forge_seconds),
        )
    return table


def _battery_table(suites: Mapping[str, Figures]) -> Table:
    table = _table(
        "timed", "mJ per\nsignature", "computing", "EEPROM\nwait", "radio", "battery life"
    )
    for name, figures in suites.items():
        life = figures.battery_seconds
        table.add_row(
            name,
            "yes" if figures.timed else "no",
            f"{figures.energy.joules * 1e3:.2f}",
            f"{figures.energy.computing_share:.0%}",
            f"{figures.energy.eeprom_wait_share:.0%}",
            f"{figures.energy.radio_share:.0%}",
            "cannot keep up" if life is None else format_duration(life),
        )
    return table
