"""`python -m simboard.pio ARGUMENT...` is `pio`, set up for the simulator's environments."""

import os
import sys

from simboard.tools import PIO, ROOT, pio_environment

if __name__ == "__main__":
    os.chdir(ROOT)
    os.execve(PIO[0], [*PIO, *sys.argv[1:]], pio_environment())
