import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from osmo_fast import Config, Scene, evaluate, track
from osmo_fast.cli import COMMANDS, main
from osmo_fast.io import read_mot, write_mot
from osmo_fast.io.images import read_mask
from osmo_fast.io.video import Video
from tests import yard
from tests.street import FPS, street

DETECTIONS, TRUTH = street(10, seed=0)


@pytest.fixture(autouse=True)
def sequence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "det").mkdir()
    (tmp_path / "seqinfo.ini").write_text(f"[Sequence]\nframeRate={FPS}\n")
    write_mot("det/det.txt", DETECTIONS)
    write_mot("gt.txt", TRUTH)
    return tmp_path


@pytest.mark.parametrize(
    "arguments, fps, config",
    [
        ("det/det.txt --online", FPS, Config()),
        (".", FPS, Config()),
        (". --fps 12.5", 12.5, Config()),
        (". --no-predict-hidden --score-range -1 2", FPS, Config(predict_hidden=False, score_range=(-1, 2))),
    ],
)
def test_track_writes_what_the_function_returns(sequence, arguments, fps, config):
    (sequence / "out").write_text("an older output")
    assert main(["track", *arguments.split(), "-o", "out"]) == 0
    np.testing.assert_allclose(
        read_mot("out")[:, :7],
        track("det/det.txt", fps, online="--online" in arguments, config=config)[:, :7],
        rtol=1e-6,
    )


def test_eval_prints_a_table_or_json(capsys):
    write_mot("out", TRUTH[: len(TRUTH) // 2])
    scores = evaluate("out", "gt.txt")
    assert main(["eval", "out", "--gt", "gt.txt", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == scores
    assert main(["eval", "out", "--gt", "gt.txt"]) == 0
    names, values = map(str.split, capsys.readouterr().out.splitlines())
    assert dict(zip(names, map(float, values), strict=True)) == pytest.approx(scores, abs=0.051)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("track . -o det/det.txt", "would overwrite the input"),
        ("track . -o seqinfo.ini", "would overwrite the input"),
        ("track . -o nowhere/out", "does not exist"),
        ("track absent.txt -o out", "absent.txt: No such file"),
        ("track . -o out --fps 0", "`fps` is 0.0"),
        ("track . -o gt.txt --scene gt.txt", "would overwrite the input"),
        ("track . -o out --scene gt.txt", "gt.txt is not a scene"),
        ("learn . -o det/det.txt", "would overwrite the input"),
        ("learn . -o out --picture out", "named for two outputs"),
        ("learn . -o out --ignore gt.txt --save-mask gt.txt", "would overwrite the input"),
        ("learn . -o gt.txt --video .", "would overwrite the input"),
        ("learn . -o out --ignore gt.txt", "gt.txt is not a picture"),
        ("learn . -o out --size 99999x5", "the limit is"),
        ("track . -o out --render out.mp4", "--render needs pixels"),
        ("track . -o out --render out.avi", "must end in one of .mp4"),
        ("track . -o out --summary det/det.txt", "would overwrite the input"),
        ("track . -o out --save-detections saved", "has its detections already"),
        ("track . -o out --classes person", "--classes needs a model"),
        ("track absent.mp4 -o out", "absent.mp4: No such file"),
        ("track gt.txt -o out --detector motion --size 3x3", "is itself a video"),
        ("render gt.txt -o out.mp4", "needs pixels"),
        ("batch . -o .", "holds inputs"),
        ("demo -o det", "holds other files"),
        ("eval det/det.txt --gt gt.txt", "these look like detections"),
    ],
)
def test_an_error_is_one_line_and_loses_nothing(sequence, capsys, arguments, message):
    def files():
        return {path: path.read_bytes() for path in sequence.rglob("*") if path.is_file()}

    before = files()
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and files() == before


def test_an_unknown_frame_rate_names_the_option(sequence, capsys):
    (sequence / "seqinfo.ini").unlink()
    assert main(["track", ".", "-o", "out"]) == 1
    assert "--fps" in capsys.readouterr().err


def test_a_warning_is_one_line(sequence, capsys):
    (sequence / "bad.txt").write_text("1,-1,0,0,0,0,0.9\n")
    assert main(["track", "bad.txt", "-o", "out"]) == 0
    assert capsys.readouterr().err.startswith("osmo: warning: skipped a detection")


@pytest.mark.parametrize("given", ["--video yard.mp4", "--fps 8 --size 320x200"])
def test_learn_writes_a_scene_that_track_uses(capsys, given):
    people, oval = yard.walkers(), yard.shape("oval")
    write_mot("yard.txt", yard.detections(people, oval))
    yard.write_video("yard.mp4", yard.frames(people, oval))
    assert main(f"learn yard.txt {given} -o scene --save-mask mask.png --picture steps.png".split()) == 0
    assert capsys.readouterr().err.startswith("1 obstacle")
    scene = Scene.load("scene")
    assert (read_mask(Path("mask.png")) == scene.obstacles).all() and scene.size == yard.SIZE
    last_panel = cv2.imread("steps.png")[-400:, -640:].astype(int)
    assert last_panel[200, 320, 2] > last_panel[200, 320, 1] + 100 and last_panel[200, 50, 2] <= last_panel[200, 50, 1]

    assert main(f"track yard.txt {given} --scene scene --online -o out".split()) == 0
    wanted = track("yard.txt", 8, "yard.mp4" if "video" in given else None, scene, online=True)
    np.testing.assert_allclose(read_mot("out")[:, :7], wanted[:, :7], rtol=1e-6)

    assert (
        main(f"learn yard.txt {given} -o drawn --obstacles mask.png --ignore mask.png --picture steps.png".split()) == 0
    )
    assert (Scene.load("drawn").obstacles == scene.obstacles).all() and Scene.load("drawn").ignore.any()


def test_learning_from_nothing_still_gives_a_scene_and_a_picture(sequence, capsys):
    (sequence / "empty.txt").touch()
    assert main(["learn", "empty.txt", "-o", "scene", "--picture", "steps.png"]) == 0
    assert "too little traffic" in capsys.readouterr().err and not Scene.load("scene").obstacles.any()


def test_the_demo_tells_the_whole_story(sequence, capsys):
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    without, with_scene = (float(line.split()[-2]) for line in printed.splitlines() if line.startswith("With"))
    assert "2 obstacles" in printed and "frames a second" in printed and with_scene > max(85, without + 15)
    assert evaluate("osmo-demo/tracks.txt", "osmo-demo/gt.txt")["IDF1"] == pytest.approx(with_scene, abs=0.1)
    assert Video("osmo-demo/tracks.mp4").count == Video("osmo-demo/street.mp4").count == 1000
    assert cv2.imread("osmo-demo/tracks.png").shape == (360, 640, 3)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(capsys, monkeypatch, name):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    examples, ran = capsys.readouterr().out.split("examples:\n")[1].splitlines(), []
    monkeypatch.setattr(COMMANDS[name], "run", ran.append)
    assert [main(example.split()[1:]) for example in examples] == [0] * len(ran) != []


def test_a_wrong_option_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["track", ".", "-o", "out", "--size", "big"])
    (line,) = capsys.readouterr().err.splitlines()
    assert "WIDTHxHEIGHT" in line and "osmo track --help" in line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_come_from_a_file_and_the_command_line_wins(sequence, encoding):
    Path("site").mkdir()
    Path("site/osmo.toml").write_text(
        "fps = 5\nonline = true\npredict_hidden = false\nsteps = 3\n"
        '[track]\nscore-range = [-1, 2]\nmax_lost_s = 1\noutput = "--out"\n[learn]\nfps = 7\n',
        encoding,
        newline="\r\n",
    )
    assert main(["track", ".", "--settings", "site/osmo.toml", "--max-lost-s", "2"]) == 0
    wanted = track(".", 5, online=True, config=Config(predict_hidden=False, score_range=(-1, 2), max_lost_s=2))
    np.testing.assert_allclose(read_mot("site/--out")[:, :7], wanted[:, :7], rtol=1e-6)


@pytest.mark.parametrize(
    "text, message",
    [
        ("max_lots_s = 1", "no option 'max_lots_s'"),
        ("[track]\nsteps = 1", "[track]: there is no option 'steps'"),
        ("online = 'no'", "write true or false"),
        ("fps = [1, 2]", "write it as for --fps"),
        ("fps = ", "line 1"),
        ("summary = 'osmo.toml'", "would overwrite the input"),
    ],
)
def test_bad_settings_are_named(capsys, text, message):
    Path("osmo.toml").write_text(text + "\n")
    assert main(["track", ".", "-o", "out", "--settings", "osmo.toml"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "osmo.toml" in line and message in line


def test_progress_shows_on_a_terminal_only(capsys, monkeypatch):
    monkeypatch.setattr("osmo_fast.notices.PATIENCE_S", 0)
    video = str(yard.write_video("yard.mp4", yard.frames(yard.walkers(1), yard.shape(None))))
    for terminal in False, True:
        monkeypatch.setattr(sys.stderr, "isatty", lambda terminal=terminal: terminal)
        assert main(["track", video, "-o", "out"]) == 0
        assert ("Watching" in capsys.readouterr().err) == terminal


def test_a_second_process_compiles_nothing_and_imports_nothing_heavy():
    track(DETECTIONS, FPS)
    Scene([[0, 1]]).save("scene")
    command = [sys.executable, "-X", "importtime", "-m", "osmo_fast", "track", ".", "--scene", "scene", "-o", "out"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "Compiling" not in log and " cv2" not in log and " torch" not in log
