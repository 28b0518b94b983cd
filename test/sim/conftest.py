from pathlib import Path

import pytest

import simboard

PROBE = Path(__file__).parent / "probe"


@pytest.fixture(scope="session")
def probe():
    return simboard.build(PROBE, "mega")


@pytest.fixture(scope="session", params=["mega", "uno"])
def each_probe(request):
    return simboard.build(PROBE, request.param)


@pytest.fixture(scope="session")
def slow_probe():
    return simboard.build(PROBE, "uno", {"BAUD_RATE": 9600})
