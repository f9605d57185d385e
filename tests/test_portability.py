import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("instructions", ["avx2", "baseline"])
def test_older_processors_get_the_same_answers(instructions):
    files = [Path(__file__).with_name(name) for name in ("test_assign.py", "test_maps.py", "test_colour.py")]
    environment = os.environ | {"OSMO_SIMD": instructions}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *files], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
