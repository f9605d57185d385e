"""Tracks as CSV and JSON Lines, the summary, rendered video, and video as people have it."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from osmo_fast import Scene, Tracker, detect, follow, render, track
from osmo_fast.cli import main
from osmo_fast.io import read_mot, write_mot, write_tracks
from osmo_fast.io.film import filming
from osmo_fast.io.video import Video
from osmo_fast.pipeline.summary import Summary
from osmo_fast.rendering.painter import OBSTACLE, Painter, colour_of
from tests import yard

BLACK = np.zeros((200, 320, 3), np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def film(path, times, size=(320, 200), **options):
    with filming(Path(path), size, 10, **options) as add:
        for k, time_s in enumerate(times):
            add(np.full((*size[::-1], 3), 5 * k, np.uint8), time_s)
    return path


def read_csv(path):
    return [
        {name: float(cell) for name, cell in row.items()} for row in csv.DictReader(Path(path).read_text().splitlines())
    ]


def walk(frames):
    return np.array([[frame, -1, 2 * frame, 50, 40, 100, 0.9, 3] for frame in frames])


def test_the_three_formats_hold_the_same_rows():
    np.savetxt("det.txt", walk(range(11, 60)))
    for output in "a.txt", "a.CSV", "a.jsonl", "b.csv --format mot":
        assert main(f"track det.txt --fps 10 -o {output}".split()) == 0
    rows = read_csv("a.CSV")
    assert rows == [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()]
    assert rows[0] == pytest.approx(
        dict(frame=11, id=1, left=22, top=50, width=40, height=100, score=0.9, time_s=1) | {"class": 3}, abs=1e-3
    )
    assert (read_mot("a.CSV")[:, :7] == read_mot("a.txt")[:, :7]).all() and Path("b.csv").read_text() == Path(
        "a.txt"
    ).read_text()
    with pytest.raises(ValueError, match="a finite time for each of the 49 rows"):
        write_tracks("c.csv", read_mot("a.txt"), [0])


@pytest.mark.parametrize("step", [1, 2])
def test_the_summary_counts_time_seen_and_hidden(step):
    np.savetxt("det.txt", walk([*range(1, 42, step), *range(61 + step, 102, step)]))
    assert main("track det.txt --fps 20 -o out --summary objects.csv".split()) == 0  # noqa: SIM905
    (row,) = read_csv("objects.csv")
    places = [round(row.pop(name)) for name in ("first_x", "first_y", "last_x", "last_y")]
    assert places == [22, 100, 222, 100] and list(row.values()) == pytest.approx([1, 1, 0, 101, 5, 3, 4, 1])


def test_a_summary_is_the_same_however_its_rows_come():
    rows = track(yard.detections(yard.walkers(), yard.shape("oval")), yard.FPS, online=True)
    whole, pieces = Summary(), Summary()
    whole.add(rows, rows[:, 0] / 8, 1 / 8)
    for part in np.array_split(rows, 700):
        pieces.add(part, part[:, 0] / 8, 1 / 8)
    np.testing.assert_allclose(pieces.table(), whole.table())
    assert len(whole.table()) == len(set(rows[:, 1])) and not len(Summary().table())


@pytest.mark.parametrize("suffix, codec", [(".mp4", "h264"), (".webm", "vp9")])
def test_a_rendered_video_is_what_browsers_play(suffix, codec):
    render([[3, 7, 100, 50, 40, 100, 1]], film("in.mkv", np.arange(5) / 10, (321, 201)), f"50%d{suffix}")
    with av.open(Path(f"50%d{suffix}")) as container:
        frames, context = list(container.decode(video=0)), container.streams.video[0].codec_context
        assert (context.name, context.pix_fmt, context.width, context.height) == (codec, "yuv420p", 322, 202)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert [frame.to_ndarray(format="bgr24")[100, 100].max() > 150 for frame in frames] == [0, 0, 1, 0, 0]
    data = Path(f"50%d{suffix}").read_bytes()
    assert suffix != ".mp4" or data.index(b"moov") < data.index(b"mdat")


def test_trails_outlines_and_exits_are_drawn():
    wall = np.zeros((200, 320), bool)
    wall[20:180, 120:220] = True
    painter, ink = Painter((320, 200), 10, Scene(wall)), colour_of(7)
    for k, x in enumerate(range(0, 140, 4)):
        picture = painter.draw(BLACK, np.array([[x, 60, x + 20, 120, 7.0]] * (x < 110)).reshape(-1, 5), k / 10)
    drawn = (picture == ink).all(axis=2)
    assert drawn[120, 80:110].all() and not drawn[120, :40].any() and not BLACK.any()
    assert drawn[70:110, 205:245].any() and not drawn[70:110, :200].any()
    assert np.abs(picture[150, 120] - np.array(OBSTACLE)).max() < 40


def test_any_boxes_can_be_drawn():
    boxes = np.array([[-1e30, 0, 1e30, 5, 1], [np.nan, 0, 5, 5, 2], [9, 9, 0, 0, 2**50], [50, 50, 60, 60, -1]])
    assert Painter((320, 200), 10, Scene(np.eye(200, 320))).draw(BLACK, boxes, 0)[50, 55].any()


@pytest.mark.parametrize("mode", ["--online", "--no-online"])
def test_track_renders_every_frame(mode):
    yard.write_video("yard.mp4", yard.frames(yard.walkers(2), yard.shape(None)))
    assert main(f"track yard.mp4 -o out.csv --render a.mp4 --summary s.jsonl {mode}".split()) == 0
    assert main(["render", "out.csv", "--video", "yard.mp4", "-o", "b.mp4"]) == 0
    for (*_, a), (*_, b), (*_, plain) in zip(
        *(Video(f"{name}.mp4").shots() for name in ("a", "b", "yard")), strict=True
    ):
        assert np.abs(a.astype(int) - b).mean() < 2 and a.shape == plain.shape
    assert len(Path("s.jsonl").read_text().splitlines()) == len(set(read_mot("out.csv")[:, 1])) == 2


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_a_varying_rate_gives_the_frames_own_times(suffix):
    times = np.cumsum([0, *[0.1] * 15, 0.9, *[0.1] * 5, *[0.04] * 10])
    video = film(f"in{suffix}", times)
    np.savetxt("det.txt", walk(range(1, 33)))
    assert [moment.time_s for moment in follow(video)] == pytest.approx(times, abs=1e-3)
    assert main(f"track det.txt --video {video} --online -o out.csv --render out.mp4".split()) == 0
    rows, tracker = read_mot("out.csv"), Tracker(10)
    assert rows[:, 8] == pytest.approx(times[rows[:, 0].astype(int) - 1], abs=1e-3)
    for number, time_s, frame in Video(video).shots():
        tracks = tracker.update([[2 * number, 50, 2 * number + 40, 150, 0.9]], frame, time_s)
    assert rows[-1, 2] == pytest.approx(tracks[0, 0]) and Video("out.mp4").uneven_times == pytest.approx(
        times, abs=1e-3
    )
    assert Video(video, fps=5).uneven_times is None


def test_an_even_rate_is_not_disturbed_by_rounded_times():
    with filming(Path("in.mkv"), (32, 32), 29.97) as add:
        for k in range(300):
            add(BLACK[:32, :32], k / 29.97)
    assert Video("in.mkv").uneven_times is None and Video("in.mkv").fps == pytest.approx(29.97, abs=0.01)


def test_a_rotation_tag_is_obeyed():
    data = Path(film("in.mp4", [0, 0.1])).read_bytes()
    upright, turned = (
        np.array(matrix, ">i4").tobytes() for matrix in ([65536, 0, 0, 0, 65536], [0, 65536, 0, -65536, 0])
    )
    at = data.index(upright, data.index(b"tkhd"))
    Path("in.mp4").write_bytes(data[:at] + turned + data[at + len(turned) :])
    assert Video("in.mp4").size == (200, 320) and next(follow("in.mp4")).frame.shape == (320, 200, 3)


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv", "in.avi"])
@pytest.mark.filterwarnings("ignore:.*cut short")
def test_a_cut_off_video_gives_what_it_has_and_not_its_stated_count(name):
    with av.open(name, "w", options={"movflags": "faststart"} if "mp4" in name else {}) as container:
        stream = container.add_stream("mpeg4", Fraction(10), width=320, height=200)
        for picture in np.random.default_rng(0).integers(0, 255, (40, 200, 320, 3), np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size * 3 // 4])
    last = detect(name, lambda frame: [[0, 0, 9, 9, 1]])[-1, 0]
    assert 10 < last < 35
    write_mot("det.txt", walk(range(1, 41)))
    for job in lambda: track("det.txt", video=name), lambda: render("det.txt", name, "out.mp4"):
        with pytest.raises(
            ValueError, match=f"ends at frame ({last:.0f}|{last + 1:.0f}), but the detections go on to frame 40"
        ):
            job()
    assert sorted(path.name for path in Path().iterdir()) == ["det.txt", name]


def test_a_render_scales_the_boxes_and_shows_the_scene():
    write_mot("det.txt", yard.detections(yard.walkers(), yard.shape("oval")) * [1, 1, 2, 2, 2, 2, 1])
    yard.write_video("black.mp4", [BLACK] * 540)
    command = "track det.txt --video black.mp4 --size 640x400 --scene yard.scene -o t.txt --render r.mp4"
    Scene(yard.shape("oval")).save("yard.scene")
    assert main(command.split()) == 0
    picture, rows = list(Video("r.mp4").frames())[9], read_mot("t.txt")
    left, top, _, height = rows[rows[:, 0] == 10, 2:6][0] / 2
    assert picture[round(top + height / 2), round(left)].max() > 150
    assert picture[30:170, 100:220].max() > 100


def test_a_video_that_is_followed_has_its_account_and_summary(capsys):
    yard.write_video("yard.mp4", yard.frames(yard.walkers(1), yard.shape(None)))
    assert main(["track", "yard.mp4", "--online", "-o", "t.txt", "--summary", "s.csv"]) == 0
    assert capsys.readouterr().err == f"76 frames; 1 tracks, {len(read_mot('t.txt'))} boxes: t.txt\n"
    (row,) = read_csv("s.csv")
    assert row["seen_s"] == row["last_time_s"] - row["first_time_s"] > 5
