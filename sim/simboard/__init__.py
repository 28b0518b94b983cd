"""Builds firmware and runs it on the simulated board: see docs/simulator.md."""

from simboard.board import Board, BoardError, Options, Run, run
from simboard.firmware import Firmware, build
from simboard.report import Report, Span, Statistic
from simboard.tools import ROOT, BuildError, board_program

__all__ = [
    "ROOT",
    "Board",
    "BoardError",
    "BuildError",
    "Firmware",
    "Options",
    "Report",
    "Run",
    "Span",
    "Statistic",
    "board_program",
    "build",
    "run",
]
