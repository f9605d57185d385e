import os
import subprocess
import sys

import pytest

from tests.scenes import ROOT


@pytest.mark.parametrize("instructions", ["avx2", "baseline"])
def test_older_processors_get_the_same_answers(instructions):
    files = [
        ROOT / "tests" / name for name in ("native/test_assign.py", "scene/test_maps.py", "appearance/test_colour.py")
    ]
    environment = os.environ | {"OSMO_SIMD": instructions}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *files], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
