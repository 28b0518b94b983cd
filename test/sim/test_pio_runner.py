import json
import os
import subprocess

import pytest

import simboard

FRAME = """
#include <ArduinoUnit.h>
%s
void setup() { Serial.begin(115200); }
void loop() { Test::run(); }
"""
SUITES = {
    "test_relations": """
        test(holds) {
          char copy[] = "same";
          assertEqual(copy, "same"); assertNotEqual(1, 2); assertLess(1, 2); assertMore(2, 1);
          assertLessOrEqual(1, 1); assertMoreOrEqual(1, 1); assertTrue(2); assertFalse(0);
        }
        test(equal) { assertEqual(1 + 1, 3); }
        test(notEqual) { assertNotEqual("a", "a"); }
        test(less) { assertLess(1, 1); }
        test(more) { assertMore(1, 1); }
        test(lessOrEqual) { assertLessOrEqual(2, 1); }
        test(moreOrEqual) { assertMoreOrEqual(1, 2); }
        test(isTrue) { assertTrue(false); }
        test(isFalse) { assertFalse(true); }
    """,
    "test_dies": """
        char small[4];
        volatile int index_ = 30000;
        test(a) { assertTrue(true); }
        test(b) { small[index_] = 1; assertEqual(small[0], 0); }
    """,
    "test_empty": "",
}


@pytest.mark.parametrize("environment", ["sim_uno", "host"])
def test_pio_test_fails_what_fails_dies_or_tests_nothing(environment, tmp_path):
    tests = tmp_path / "test"
    for name, body in SUITES.items():
        (tests / name).mkdir(parents=True)
        (tests / name / "main.cpp").write_text(FRAME % body)
    (tests / "test_custom_runner.py").symlink_to(simboard.ROOT / "test" / "test_custom_runner.py")
    variables = {"PLATFORMIO_TEST_DIR": str(tests), "PLATFORMIO_BUILD_DIR": str(tmp_path / "build")}
    results = tmp_path / "results.json"

    pio = subprocess.run(
        [simboard.ROOT / "scripts/pio", "test", "-e", environment, "--json-output-path", results],
        env=os.environ | variables | {"ARDUINOUNIT_DIR": ""},
        capture_output=True,
        text=True,
        check=False,
    )

    assert pio.returncode != 0
    assert "Using our stand-in for ArduinoUnit" in pio.stdout
    assert "Assertion failed: (1 + 1=2) == (3=3), file " in pio.stdout
    assert "The suite has no test." in pio.stderr
    statuses = {
        suite["test_name"]: sorted(case["status"] for case in suite["test_cases"])
        for suite in json.loads(results.read_text())["test_suites"]
        if suite["env_name"] == environment
    }
    assert statuses == {
        "test_relations": ["FAILED"] * 8 + ["PASSED"],
        "test_dies": ["ERRORED", "PASSED"],
        "test_empty": ["ERRORED"],
    }
