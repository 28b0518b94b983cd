"""The `scripts/sim` command."""

import os
import sys
from pathlib import Path

import click

from simboard.firmware import BOARDS, build
from simboard.tools import BuildError, board_program


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("sketch", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--board", type=click.Choice(BOARDS), help="What to build for.  [default: mega, or the ELF's]"
)
@click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro.")
@click.option("--stdio", is_flag=True, help="Talk to the sketch on this terminal, not on a port.")
@click.argument("board_options", nargs=-1, type=click.UNPROCESSED)
def main(
    sketch: Path,
    board: str | None,
    defines: tuple[str, ...],
    stdio: bool,
    board_options: tuple[str, ...],
) -> None:
    """Run SKETCH on the simulated board, and print the port to point `tinyhors` at.

    SKETCH is a sketch folder, an .ino file, an ELF or an Intel HEX file. Options after it, such as
    --eeprom FILE to keep the board's key between runs, go to the board: see docs/simulator.md.
    """
    try:
        command = [str(board_program()), *board_options]
        if sketch.suffix not in {".elf", ".hex"}:
            click.echo(f"Building {sketch}", err=True)
            sketch = build(sketch, board or "mega", dict(map(_split_define, defines))).elf
        elif board:
            command += ["--mcu", "atmega328p" if board == "uno" else "atmega2560"]
    except BuildError as error:
        click.echo(error, err=True)
        sys.exit(2)
    if not stdio:
        command.append("--pty")
        click.echo("Ctrl-C stops the board. Its serial port is:", err=True)
    os.execv(command[0], [*command, str(sketch.resolve())])


def _split_define(text: str) -> tuple[str, str | None]:
    name, equals, value = text.partition("=")
    return name, value if equals else None


if __name__ == "__main__":
    main(prog_name="scripts/sim")
