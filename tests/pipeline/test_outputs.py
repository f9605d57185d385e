"""Outputs that cannot be written, runs that are stopped, and tables that are too long to hold."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import tomllib
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from osmo_fast import refine, track
from osmo_fast.cli import main
from osmo_fast.io import read_mot, score_scale, spool, text, write_mot, write_tracks
from osmo_fast.io.output import check_outputs, replacing
from osmo_fast.pipeline.jobs import Job
from tests import yard
from tests.scenes import ROOT

OSMO = [sys.executable, "-m", "osmo_fast"]
TRACK = ["track", "det.txt", "--fps", "8"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_mot("det.txt", yard.walkers(4))


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("option", ["-o", "--summary"])
@pytest.mark.parametrize("output", ["kept.txt", "absent/t.txt", "x" * 300, "/proc/t.txt", "t.xlsx", "t.JSON", "t.mp4"])
def test_an_output_that_cannot_be_written_is_named_before_the_work(option, output, capsys, monkeypatch):
    monkeypatch.delattr(Job, "recording")
    Path("kept.txt").write_text("older"), Path("kept.txt").chmod(0o444)
    assert main([*TRACK, "-o", "t.txt", option, output]) == 1 and f" {output}" in capsys.readouterr().err
    assert names() == ["det.txt", "kept.txt"] and Path("kept.txt").read_text() == "older"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk_names_the_output(capsys):
    assert main([*TRACK, "-o", "/dev/full"]) == 1 and "/dev/full: No space" in capsys.readouterr().err


def test_a_killed_runs_partial_file_goes_and_a_running_ones_stays():
    script = "from osmo_fast.io.output import *\nwith replacing(Path('a')): os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", script])
    assert len(names()) == 2 and main([*TRACK, "-o", "b"]) == 0 and names() == ["b", "det.txt"]
    with replacing(Path("a")):
        check_outputs([Path("b")])
    assert names() == ["a", "b", "det.txt"]


def test_a_live_output_keeps_each_earlier_one():
    with pytest.warns(UserWarning, match="the earlier t.csv is now t."):
        for content in b"1", b"2", b"3":
            with replacing(Path("t.csv"), live=True) as file:
                file.write(content)
    assert sorted(path.read_bytes() for path in Path().glob("t.*csv")) == [b"1", b"2", b"3"]


def test_a_dash_is_standard_output(capfdbinary):
    assert main([*TRACK, "-o", "t.txt"]) == 0 and main([*TRACK, "-o", "-"]) == 0
    assert capfdbinary.readouterr().out == Path("t.txt").read_bytes() and names() == ["det.txt", "t.txt"]
    assert main([*TRACK, "-o", "-", "--summary", "-"]) == 1


def test_a_pipe_that_closes_ends_the_run_quietly():
    write_mot("det.txt", yard.walkers(200))
    with subprocess.Popen([*OSMO, *TRACK, "--online", "-o", "-"], stdout=-1, stderr=-1) as process:
        process.stdout.readline(), process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() == 128 + signal.SIGPIPE


def test_json_lines_hold_null_for_what_is_no_number():
    write_tracks("t.jsonl", [[1, 7, 1, 2, 3, -np.inf, np.nan, -1, 0]], [0.0])
    row = json.loads(Path("t.jsonl").read_text(), parse_constant=pytest.fail)
    assert (row["width"], row["height"], row["score"]) == (3, None, None)


@pytest.mark.parametrize("module", ["numpy", "numba", "pyarrow"])
def test_ctrl_c_while_a_library_loads_is_quiet(module):
    script = f"""
import os, sys
sys.addaudithook(lambda event, given: event == "import" and given[0] == "{module}" and os.kill(os.getpid(), 2))
from osmo_fast.__main__ import main
sys.exit(main())"""
    done = subprocess.run([sys.executable, "-c", script, *TRACK, "-o", "t"], capture_output=True)
    assert (done.returncode, done.stderr, names()) == (130, b"", ["det.txt"])


def test_ctrl_c_is_heard_whatever_a_library_makes_of_it(monkeypatch):
    class Swallows:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    def load(*_, **__):
        try:
            Swallows()
            time.sleep(30)
        except KeyboardInterrupt:
            raise SystemError from None
        pytest.fail("it was not raised again")

    monkeypatch.setattr(Job, "recording", load)
    assert main([*TRACK, "-o", "t"]) == 130


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 5000)
    monkeypatch.setattr(score_scale, "MOST_SAMPLED", 100)


@pytest.mark.parametrize("command, function", [("track", track), ("refine", refine)])
@pytest.mark.parametrize("video", [None, "v.mp4"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_table_in_parts_gives_what_it_does_whole(command, function, video, shuffled, request, capsys):
    rows, rng = yard.detections(yard.walkers(12), yard.shape("oval")), np.random.default_rng(0)
    yard.write_video("v.mp4", yard.frames(yard.walkers(12), yard.shape("oval")))
    rows[:, 6] = rng.exponential(30, len(rows)) + 5
    rows = rows[rows[:, 0] % 40 > 3]
    rows = rows if command == "track" else track(rows, 8, online=True)[:, :7]
    rows[:, 1] += 100 * (rows[:, 0] // 50) * (command == "refine")
    write_mot("det.txt", rng.permutation(rows) if shuffled else rows)
    arguments = [command, *TRACK[1:], "--online", "-o", "t.csv", "--summary", "s.csv"]
    arguments += ["--video", video, "--render", "r.mp4"] if video else []
    request.getfixturevalue("small_parts")
    assert main(arguments) == 0
    parted, wanted = (Path("s.csv").read_text(), capsys.readouterr().err), function("det.txt", 8, video, online=True)
    np.testing.assert_allclose(read_mot("t.csv")[:, :7], wanted[:, :7], rtol=1e-6)
    request.getfixturevalue("monkeypatch").setattr(text, "BLOCK_BYTES", 2**20)
    assert main(arguments) == 0 and parted == (Path("s.csv").read_text(), capsys.readouterr().err)


def test_memory_does_not_grow_with_a_table(small_parts, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 2**15)
    peaks = []
    for walkers in 1, 100, 1000:
        write_mot("det.txt", yard.walkers(walkers))
        tracemalloc.start()
        assert main([*TRACK, "--online", "-o", os.devnull]) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


@pytest.mark.parametrize(
    "error, advice",
    [
        ("ModuleNotFoundError('cv2')", "install opencv-python-headless"),
        ("ImportError('libGL.so.1')", "libGL.*headless"),
    ],
)
def test_boxes_need_no_opencv_and_video_says_what_to_install(error, advice):
    write_mot("det.txt", yard.detections(yard.walkers(), yard.shape("oval")))
    yard.write_video("v.mp4", yard.frames(yard.walkers(1), yard.shape(None)))
    Path("cv2.py").write_text(f"raise {error}")
    script = """
from osmo_fast.cli import main
for line in "track det.txt --fps 8 -o t", "refine t --fps 8 -o r", "learn det.txt --fps 8 -o s", "track v.mp4 -o v":
    print(main(line.split()))"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "0", "0", "1"] and "1 obstacle," in done.stderr
    assert re.search(advice, done.stderr.splitlines()[-1])


def test_installing_brings_no_opencv():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert "opencv" not in str(project["dependencies"]) and "<" in next(
        d for d in project["dependencies"] if "numba" in d
    )
