"""The kernels are chosen once in a process, so each choice gets a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tinyhors import _core


@pytest.mark.parametrize("kernels", ["portable", "aesni"])
def test_the_known_answers_hold_on_the_slower_kernels(kernels):
    if kernels == "aesni" and _core.kernels() != "vaes":
        pytest.skip("this processor has nothing faster than these")
    environment = {**os.environ, "TINYHORS_KERNELS": kernels}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert (
        python("-c", "from tinyhors import _core; print(_core.kernels())").stdout.strip() == kernels
    )
    vectors = Path(__file__).with_name("test_vectors.py")
    result = python("-m", "pytest", "-q", "-p", "no:cacheprovider", str(vectors))
    assert result.returncode == 0, result.stdout
