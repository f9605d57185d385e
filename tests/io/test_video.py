"""Video files as they really come: damaged, joined, bare, interlaced, and oddly named."""

import json
import os
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from osmo_fast import detect, follow, render, track
from osmo_fast.cli import main
from osmo_fast.io import timeline
from osmo_fast.io.decoding import open_file
from osmo_fast.io.video import Video

COUNT, FPS = 72, 10
CODECS = {"mp4": "libx264", "mkv": "libx264", "ts": "libx264", "avi": "mpeg4", "flv": "libx264", "webm": "libvpx-vp9"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def film(name, indices=range(COUNT), codec="libx264", aspect=Fraction(1), **options):
    """Each frame shows its index in binary, above noise that gives its packet some size."""
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, FPS, {"g": "12"} | options, width=160, height=96)
        stream.codec_context.sample_aspect_ratio = aspect
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for index in indices:
            picture = np.random.default_rng(index).integers(0, 255, (96, 160, 3), np.uint8)
            picture[:48] = 255 * (index >> np.arange(160)[:, None] // 20 & 1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return Path(name)


def index_in(picture):
    return int((picture[24, 10::20, 1] > 128) @ 2 ** np.arange(8))


def damaged(path, fill=b"\xff"):
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + len(data) // 15] = fill * (len(data) // 15)
    path.write_bytes(data)
    return path


def assert_whole(video):
    shots = [(number, round(time_s * FPS, 3), index_in(picture)) for number, time_s, picture in video.shots()]
    assert shots == [(k + 1, k, k) for k in range(COUNT)]


@pytest.mark.parametrize("fill", [b"\xff", b"\0"])
@pytest.mark.parametrize("suffix, codec", CODECS.items())
def test_frames_after_damage_keep_their_numbers_and_times(suffix, codec, fill):
    assert_whole(Video(path := film(f"v.{suffix}", codec=codec)))
    with pytest.warns(UserWarning, match="damaged") as said:
        shots = list(Video(damaged(path, fill)).shots())
    assert len(said) == 1 and f"; {COUNT - len(shots)} of its frames were skipped" in str(said[0].message)
    assert [(number, index_in(picture)) for number, _, picture in shots[-12:]] == [(k + 1, k) for k in range(60, COUNT)]
    assert shots[-1][1] == pytest.approx((COUNT - 1) / FPS)


@pytest.mark.filterwarnings("ignore:.*damaged")
@pytest.mark.parametrize("online", [True, False])
def test_no_row_is_lost_with_a_damaged_frame(online):
    video, table = damaged(film("v.mp4")), [[frame, -1, frame, 20, 20, 50, 0.9] for frame in range(1, COUNT + 1)]
    rows = track(table, video=video, online=online)
    assert rows[-70:, 8].tolist() == list(range(2, COUNT)) and set(rows[:, 1]) == {1}
    last = list(follow(video, lambda frame: None))[-1]
    assert last.number == COUNT == last.dropped + len(detect(video, lambda frame: [[0, 0, 9, 9, 1]])) and last.dropped


def test_a_bare_stream_has_its_encoders_rate_or_none():
    assert_whole(Video(film("v.h264")))
    with pytest.raises(ValueError, match="--fps"):
        track(film("v.mjpeg", codec="mjpeg"))
    assert_whole(Video("v.mjpeg", FPS))


def test_clips_that_were_joined_keep_an_even_time():
    Path("v.ts").write_bytes(b"".join(film("part.ts", range(k, k + 24)).read_bytes() for k in (0, 24, 48)))
    assert_whole(Video("v.ts"))


@pytest.mark.parametrize("name, codec", [("v.mp4", "libx264"), ("v.ts", "mpeg2video")])
def test_interlaced_video(name, codec):
    assert_whole(Video(film(name, codec=codec, flags="+ildct+ilme")))


def test_two_fields_are_one_frame(monkeypatch):
    fields = np.array([(k / 20, k / 20, 1 / 20, 900, 0, k == 0, False, False) for k in range(8)], timeline._PACKET)
    monkeypatch.setattr(timeline, "_packets", lambda *_: fields)
    with open_file(film("v.ts")) as container:
        assert timeline.Timeline.of(container, interlaced=True).times.tolist() == [0, 0.1, 0.2, 0.3]


@pytest.mark.parametrize("name", [os.fsdecode(b"caf\xe9.mp4"), "concat:a.mp4"])
def test_any_name(name):
    assert_whole(Video(film("v.mp4").rename(name)))
    render([], name, f"out {name}")
    assert Video(f"out {name}").count == COUNT


@pytest.mark.parametrize("command", ["track v.mp4 --online -o t --render", "track v.mp4 -o t --render"])
@pytest.mark.parametrize("output", ["r.mp4", "r.mkv", "r.webm"])
def test_a_render_keeps_the_shape_of_the_pixels(command, output):
    film("v.mp4", range(5), aspect=Fraction(3, 2))
    assert main([*command.split(), output]) == 0 and Video(output).pixel_aspect == Fraction(3, 2)


@pytest.mark.parametrize("first", [0, 1])
def test_a_render_is_in_step_with_its_table(first):
    np.savetxt("det.txt", [[first + k, -1, 10 + 3 * k, 10, 20, 30, 0.9] for k in range(30)])
    film("v.mp4", [0] * 30)
    assert main(["track", "det.txt", "--video", "v.mp4", "--online", "-o", "t.jsonl", "--render", "r.mp4"]) == 0
    drawn = np.flatnonzero(list(Video("r.mp4").frames())[20][25].max(axis=1) > 100)
    assert drawn[[0, -1]].mean() == pytest.approx(80, abs=1.2)
    assert json.loads(Path("t.jsonl").read_text().splitlines()[-1])["time_s"] == 2.9
