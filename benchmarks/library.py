"""Building libosmo with its tests."""

import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).parents[1] / "csrc"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, *options)
    run("cmake", "--build", folder, "--parallel", 2)
    return folder


def build_library(folder):
    return build(
        SOURCES, folder, "-DOSMO_TESTS=ON", "-DCMAKE_CUDA_ARCHITECTURES=75", f"-DPython_EXECUTABLE={sys.executable}"
    )
