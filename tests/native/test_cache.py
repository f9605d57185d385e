"""The cache of compiled code, tried on one small function in another process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import osmo_fast

SUM = "import numpy; from osmo_fast.scene.learning.masks import integral; print(integral(numpy.ones((2, 3)))[-1, -1])"


def run(*arguments, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)


def test_a_damaged_cache_is_made_again(tmp_path):
    def compiles():
        done = run("-c", SUM, NUMBA_CACHE_DIR=tmp_path)
        assert done.stdout == "6.0\n", done.stderr
        return "Compiling" in done.stderr

    assert compiles()
    for suffix, damage in ("nbi", lambda data: b""), ("nbc", lambda data: data[:900] + bytes(99) + data[999:]):
        (file,) = tmp_path.rglob(f"*_integrate*.{suffix}")
        file.write_bytes(damage(file.read_bytes()))
        assert compiles()
    assert not compiles()


def test_no_cache_folder_is_needed(tmp_path):
    package, blocked = tmp_path / "osmo_fast", tmp_path / "file" / "cache"
    shutil.copytree(Path(osmo_fast.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "scene" / "learning" / "__pycache__").touch(), blocked.parent.touch()
    done = run("-c", SUM, cwd=tmp_path, HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR="")
    assert done.stdout == "6.0\n" and "NUMBA_CACHE_DIR" in done.stderr


@pytest.mark.parametrize("arguments", [["-m", "osmo_fast", "track", "a", "-o", "b"], ["-c", SUM]])
def test_turning_numba_off_is_named(arguments):
    done = run(*arguments, NUMBA_DISABLE_JIT=1)
    assert done.returncode == 1 and "NUMBA_DISABLE_JIT" in done.stderr.splitlines()[-1]
