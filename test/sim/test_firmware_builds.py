import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import simboard

# It calls a function before defining it, and has a warning: both are fine in a user's sketch.
SKETCH = """
#include <EEPROM.h>
#include <sim_marks.h>
#include "greeting.h"
void setup() { int unused; Serial.begin(115200); greet(); sim::halt(); }
void loop() {}
void greet() { Serial.print(GREETING); Serial.print(NUMBER); Serial.print(EEPROM.read(0)); }
"""


@pytest.fixture
def build():
    """simboard.build, leaving nothing behind for sketches that exist only in one test."""
    variants = set()

    def build_and_remember(*arguments):
        firmware = simboard.build(*arguments)
        variants.add(firmware.elf.parent)
        return firmware

    yield build_and_remember
    for variant in variants:
        shutil.rmtree(variant)


def test_a_sketch_is_built_once_for_each_variant_and_again_when_it_changes(build, tmp_path):
    sketch = tmp_path / "a user's, folder" / "Hello"
    sketch.mkdir(parents=True)
    (sketch / "Hello.ino").write_text(SKETCH)
    (sketch / "greeting.h").write_text('#define GREETING "hello "')

    with ThreadPoolExecutor() as pool:
        one, same, two = pool.map(lambda n: build(sketch, "uno", {"NUMBER": n}), [1, 1, 2])
    assert one == same
    assert [simboard.run(firmware).text for firmware in (one, two)] == ["hello 1255", "hello 2255"]
    assert sorted(path.name for path in sketch.iterdir()) == ["Hello.ino", "greeting.h"]

    built_at = one.elf.stat().st_mtime_ns
    assert build(sketch / "Hello.ino", "uno", {"NUMBER": 1}).elf.stat().st_mtime_ns == built_at

    (sketch / "greeting.h").write_text("#error no greeting")
    with pytest.raises(simboard.BuildError, match="no greeting"):
        build(sketch, "uno", {"NUMBER": 1})
    (sketch / "greeting.h").write_text('#define GREETING "bye "')
    assert simboard.run(build(sketch, "uno", {"NUMBER": 1})).text == "bye 1255"


def test_the_far_board_puts_a_librarys_tables_above_64_kb(build, tmp_path):
    (tmp_path / "far.ino").write_text(
        """
        extern const char sketch_table[] PROGMEM = "low";
        void setup() { digitalWrite(pgm_read_byte(sketch_table + PINB), HIGH); }
        void loop() {}
        """
    )
    symbols = subprocess.check_output(
        ["avr-nm", build(tmp_path / "far.ino", "mega_far")], text=True
    )
    address = {line.split()[-1]: line.split()[0] for line in symbols.splitlines()}
    assert int(address["sketch_table"], 16) < 0x10000 < int(address["digital_pin_to_port_PGM"], 16)


def test_a_missing_sketch_or_board_is_named(tmp_path):
    with pytest.raises(simboard.BuildError, match="no sketch at"):
        simboard.build(tmp_path)
    with pytest.raises(simboard.BuildError, match="no board named 'due'"):
        simboard.build(tmp_path, "due")
