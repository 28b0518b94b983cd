"""A device boots from what version 1 left in its EEPROM (test/fixtures/README.md)."""

import pytest
from virtual_device import START

from rig import record_in
from simboard import ROOT

FIXTURES = ROOT / "test" / "fixtures" / "v1"


# MUM-HORS resumes its run from the snapshot. The others skip what they had reserved.
@pytest.mark.parametrize(
    ("suite", "position"), [("liteqs", 3), ("mum-128", (0, 3)), ("tvpd-64", 3)]
)
def test_it_carries_on_after_the_last_signature(make_pair, suite, position):
    pair = make_pair(suite, signatures=100, test_key=(b"fixtures", bytes(range(16))))
    for number, line in enumerate((FIXTURES / f"{suite}.log").read_bytes().splitlines()):
        verdict = pair.receiver.receive(record_in(line), received_at=START + 2 * number)
        assert verdict.status == "valid"
    pair.now = START + 4.5
    pair.memory = (FIXTURES / f"{suite}.eeprom").read_bytes()
    assert pair.boot() == "ok"
    pair.deliver("after the upgrade")
    assert [(v.status, v.position) for v in pair.verdicts] == [("valid", position)]
