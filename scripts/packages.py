"""The packages that users install. `scripts/package` builds them all."""

import sys
import zipfile
from pathlib import Path

import click

from simboard.tools import PIO, ROOT, BuildError, compile_with, pio_environment
from tinyhors import __version__


def arduino_zip(folder: Path) -> Path:
    """The library's folder, with the examples where the Arduino IDE looks for them."""
    parts = {"": ROOT / "lib" / "TinyHORS", "examples": ROOT / "examples"}
    path = folder / f"TinyHORS-{__version__}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(ROOT / "LICENSE", "TinyHORS/LICENSE")
        for place, source in parts.items():
            for file in sorted(source.rglob("*")):
                if file.is_file() and "__pycache__" not in file.parts:
                    archive.write(file, Path("TinyHORS", place, file.relative_to(source)))
    return path


def platformio_package(folder: Path) -> Path:
    path = folder / f"TinyHORS-{__version__}.tar.gz"
    compile_with([*PIO, "pkg", "pack", "-o", str(path)], path.name, pio_environment())
    return path


def python_packages(folder: Path) -> tuple[Path, Path]:
    """The sdist, and a wheel built from it. In a folder of their own: some disks ignore case."""
    folder /= "python"
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", str(folder)]
    compile_with(command, "the sdist and the wheel")
    name = f"tinyhors-{__version__}"
    return folder / f"{name}.tar.gz", next(folder.glob(f"{name}-*.whl"))


@click.command()
def main() -> None:
    """Build the Arduino ZIP, the PlatformIO package, the sdist and a wheel into dist/."""
    folder = ROOT / "dist"
    folder.mkdir(exist_ok=True)
    try:
        for path in (arduino_zip(folder), platformio_package(folder), *python_packages(folder)):
            click.echo(path.relative_to(ROOT))
    except BuildError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main(prog_name="scripts/package")
