"""Cycles and sizes are exact on the simulator, so these hold them to what is promised."""

import pytest

from benchmark import avr, memory
from tinyhors.params.energy import load_cycles
from tinyhors.suites import SUITES

MOST_CYCLES = {
    "liteqs": 62_000,
    "tvpd-64": 62_000,
    "mum-128": 80_000,
    "mum-256": 360_000,
    "tvpd-128": 125_000,
}


@pytest.mark.parametrize("suite", SUITES)
def test_signing_is_as_quick_as_published(suite):
    span = avr.run_signing(suite, brief=True).spans[avr.Tag.SIGN_32]
    published = load_cycles()
    assert span.count >= 1000
    # A gain fails too, until `scripts/bench --write-docs` has published it.
    cycles = span.cycles_without_wait.mean
    assert cycles == pytest.approx(published[f"avr.{suite}.sign_cycles"], rel=0.02)
    assert cycles <= MOST_CYCLES.get(suite, MOST_CYCLES["tvpd-128"])
    assert span.eeprom_wait.mean <= min(15_000, published[f"avr.{suite}.eeprom_wait_cycles"] * 1.02)


@pytest.mark.parametrize(
    ("suite", "most_ram", "most_flash"),
    [
        ("liteqs", 1000, 16 * 1024),
        ("tvpd-64", 1200, 20 * 1024),
        ("mum-128", 2700, None),
        ("mum-256", 3200, None),
    ],
)
def test_the_sensor_fits(suite, most_ram, most_flash):
    figures = memory.footprint(suite)
    assert 500 < figures["ram_bytes"] <= most_ram
    assert most_flash is None or figures["sketch_flash_bytes"] <= most_flash
