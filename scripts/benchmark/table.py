"""One table of results, for the terminal and for the docs."""

from collections.abc import Sequence
from dataclasses import dataclass

import rich.box
import rich.table

Figures = dict[str, float]
Cell = str | float | None


def _text(cell: Cell) -> str:
    if cell is None:
        return "-"
    return cell if isinstance(cell, str) else f"{cell:,.0f}"


@dataclass(frozen=True)
class Table:
    name: str  # the docs have it between <!-- bench:NAME --> and <!-- /bench -->
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(title=self.title, title_justify="left", box=rich.box.SIMPLE_HEAD)
        for index, column in enumerate(self.columns):
            table.add_column(column, justify="right" if index else "left", overflow="fold")
        for row in self.rows:
            table.add_row(*map(_text, row))
        return table

    def markdown(self) -> str:
        rule = ["---", *["---:"] * (len(self.columns) - 1)]
        rows = [self.columns, rule, *([_text(cell) for cell in row] for row in self.rows)]
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)
