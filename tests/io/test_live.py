"""Live sources, against real servers on loopback."""

import io
import os
import shutil
import signal
import subprocess
import sys
import time
import traceback
import warnings
from contextlib import closing
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest

from osmo_fast import Config, Scene, follow, track
from osmo_fast.cli import main
from osmo_fast.io import read_mot
from osmo_fast.io.video import Video
from osmo_fast.scene.guard import Guard
from tests import yard
from tests.scenes import B
from tests.servers import FPS, PASSWORD, frame_at, free_port, http_camera, rtsp_camera, until

needs_mediamtx = pytest.mark.skipif(not shutil.which("mediamtx"), reason="MediaMTX is not on the PATH")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["http", pytest.param("rtsp", marks=needs_mediamtx)])
def camera(request, tmp_path_factory):
    with http_camera() if request.param == "http" else rtsp_camera(tmp_path_factory.mktemp("server")) as camera:
        yield camera


def rows_so_far():
    return Path("out.csv").read_text().count("\n") - 1 if Path("out.csv").exists() else 0


def test_the_command_writes_as_it_goes_reconnects_and_stops_cleanly(camera):
    (address, on), started = camera, time.time()
    stop = signal.SIGINT if address.startswith("rtsp") else signal.SIGHUP
    Path("out.csv").write_text("earlier")
    extras = "--summary objects.csv --render out.mp4 --save-detections det.txt --max-lost-s 2"
    command = [sys.executable, "-m", "osmo_fast", "track", "-o", "out.csv", *extras.split()]
    with subprocess.Popen(
        command, env=os.environ | {"OSMO_SOURCE": address}, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            until(lambda: rows_so_far() > 2 * FPS or process.poll())
            on.clear(), time.sleep(2.5), on.set()
            before = rows_so_far()
            until(lambda: rows_so_far() > before + FPS or process.poll())
            process.send_signal(stop)
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 0 and "reconnecting" in said and "1 tracks" in said and "Traceback" not in said
    assert [path.read_text() for path in Path().glob("out.*.csv")] == ["earlier"]
    rows = read_mot("out.csv")
    steps = np.diff(rows[:, 8])
    assert set(rows[:, 1]) == {1} and started < rows[0, 8] and steps.min() > 0 and steps.max() > 2
    assert np.median(steps) == pytest.approx(1 / FPS, rel=0.5)
    assert (
        len(Path("objects.csv").read_text().splitlines()) == 2 and len(list(Video("out.mp4").frames())) >= len(rows) - 1
    )
    assert all(PASSWORD.encode() not in path.read_bytes() for path in Path().iterdir()) and PASSWORD not in said


def test_a_slow_detector_gets_fresh_frames_and_the_rest_are_counted(camera):
    def slow(frame):
        time.sleep(0.2)
        return [B]

    with closing(follow(camera[0], slow)) as moments:
        seen = list(islice(moments, 12))
    missing = seen[-1].number - len(seen)
    assert 10 < missing <= seen[-1].dropped and seen[-1].tracks[:, 4].tolist() == [1]
    assert seen[-1].time_s - seen[0].time_s > 1.2


def test_a_long_break_ends_the_ids():
    config, ids = Config(max_lost_s=0.5, max_hidden_s=1), []
    with http_camera() as (address, on), pytest.warns(UserWarning, match="reconnecting"):
        for moment in follow(address, lambda frame: [B], config=config):
            ids += moment.tracks[:, 4].tolist()
            if moment.number == 20:
                on.clear(), time.sleep(2), on.set()
            if moment.number > 60:
                break
    assert sorted(set(ids)) == [1, 2]


def test_a_wrong_password_is_an_error_that_does_not_repeat_it(camera, capfd):
    address = camera[0].replace(f":{PASSWORD}@", f":{PASSWORD}2@")
    Path("out").write_text("older")
    assert main(["track", address, "-o", "out"]) == 1 and Path("out").read_text() == "older"
    with pytest.raises(ConnectionError, match="401") as caught:
        next(follow(address))
    (line,) = capfd.readouterr().err.splitlines()
    assert PASSWORD not in line + "".join(traceback.format_exception(caught.value)) and caught.value.__context__ is None


@pytest.mark.parametrize(
    "command",
    [
        "track @ -o out",
        "learn @ -o out",
        "track a.txt @ -o out",
        "render a --video @ -o b.mp4",
        "eval @ --gt @",
        "batch @",
        "@",
    ],
)
def test_no_command_repeats_an_address(capfd, command):
    Path("a").touch()
    address = f"RTSP://admin:my {PASSWORD}@127.0.0.1:{free_port()}/video"
    with pytest.raises(SystemExit, match=r"[12]"):
        sys.exit(main([address if word == "@" else word for word in command.split()]))
    (line,) = capfd.readouterr().err.splitlines()
    assert PASSWORD not in line
    with pytest.raises(ValueError, match="`follow`") as caught:
        track(address)
    assert PASSWORD not in str(caught.value)


def test_a_killed_run_leaves_a_render_that_plays():
    with http_camera() as (address, _):
        command = [sys.executable, "-m", "osmo_fast", "track", address, "-o", "out.csv", "--render", "out.mp4"]
        with subprocess.Popen(command) as process:
            try:
                until(lambda: rows_so_far() > 2 * FPS or process.poll())
            finally:
                process.kill()
    assert Video("out.mp4").count >= rows_so_far() - FPS


def broadcast(kind, seconds, pictures_s, **flags):
    """The bytes of a stream with sound, as they come."""
    file, sent = io.BytesIO(), 0
    with av.open(file, "w", kind, {"flush_packets": "1", "max_interleave_delta": "100000"} | flags) as container:
        video = container.add_stream("libx264", 10, {"tune": "zerolatency", "g": "3"}, width=320, height=200)
        audio = container.add_stream("aac", 48000, layout="mono")
        for number in range(10 * seconds):
            if number < 10 * pictures_s:
                container.mux(video.encode(av.VideoFrame.from_ndarray(frame_at(number), "bgr24")))
            sound = av.AudioFrame.from_ndarray(np.zeros((1, 4800), np.float32), "fltp", "mono")
            sound.sample_rate, sound.pts = 48000, 4800 * number
            container.mux(audio.encode(sound))
            yield file.getvalue()[sent : (sent := file.tell())]
            time.sleep(0.05)


@pytest.mark.parametrize(
    "chunks",
    [lambda: broadcast("mp4", 2, 2, movflags="frag_keyframe+empty_moov"), lambda: broadcast("mpegts", 10**6, 2)],
    ids=["ends", "goes on with sound alone"],
)
def test_a_stream_is_rejoined(chunks, monkeypatch):
    monkeypatch.setattr("osmo_fast.io.connection.SILENCE_S", 1.0)
    with http_camera(chunks) as (address, _), pytest.warns(UserWarning, match="reconnecting"):
        assert len(list(islice(follow(address, lambda frame: None), 25))) == 25


def test_a_live_camera_that_travels_gets_a_warning_and_no_boxes(monkeypatch):
    monkeypatch.setattr("tests.servers.frame_at", lambda number: np.roll(frame_at(0), 3 * number, axis=1))
    with http_camera() as (address, _), pytest.warns(UserWarning, match="until it is steady.*--detector"):
        assert not any(len(moment.detections) for moment in islice(follow(address), 40))


@pytest.mark.parametrize("name", ["in.avi", "in.ts"])
def test_an_address_of_a_recording_is_read_once_and_whole(name):
    data = yard.write_video(Path(name), map(frame_at, range(60))).read_bytes()
    with http_camera(data) as (address, _):
        moments = [
            (round(moment.time_s, 6), moment.dropped) for moment in follow(address, lambda frame: time.sleep(0.005))
        ]
    assert moments == [(k / yard.FPS, 0) for k in range(60)]


@pytest.mark.skipif(not shutil.which("openssl"), reason="it takes openssl to make a certificate")
def test_a_certificate_must_be_trusted(monkeypatch):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1 -keyout -"
    Path("camera.pem").write_bytes(subprocess.run(["openssl", *request.split()], capture_output=True).stdout)
    with http_camera(certificate="camera.pem") as (address, _):
        with pytest.raises(ConnectionError):
            next(follow(address))
        monkeypatch.setenv("SSL_CERT_FILE", "camera.pem")
        with closing(follow(address)) as moments:
            assert next(moments).frame.shape == (200, 320, 3)


def test_a_camera_is_opened_by_its_number(monkeypatch):
    def open_device(name, mode, kind, *_, **__):
        if (name, kind) not in (("/dev/video2", "v4l2"), ("2", "avfoundation")):
            raise av.error.FileNotFoundError(2, "No such file or directory")
        return open_anything("testsrc=rate=20,realtime", format="lavfi")

    open_anything = av.open
    monkeypatch.setattr(av, "open", open_device)
    with closing(follow("2", lambda frame: [B])) as moments:
        last = list(islice(moments, 8))[-1]
    assert len(last.tracks) == 1 and last.time_s == pytest.approx(time.time(), abs=60)
    with pytest.raises(ConnectionError, match="cannot read camera 0"):
        next(follow(0))


@pytest.mark.parametrize("scene", [Scene(np.zeros((200, 320))), Scene(np.zeros((200, 320)), background=frame_at(0))])
@pytest.mark.parametrize(
    "change, moved",
    [
        (lambda f: np.roll(f, (4, 12), (0, 1)), True),
        (lambda f: f // 2, False),
        (lambda f: f * (np.arange(320) > 150)[:, None], False),
    ],
)
def test_a_moved_camera_is_warned_of_once(scene, change, moved):
    guard = Guard(scene)
    with warnings.catch_warnings(record=True, action="always") as said:
        for number in range(100):
            guard.check(change(frame_at(number)) if number > 20 else frame_at(number), number, number / 5)
    assert ["no longer matches" in str(warning.message) for warning in said] == [True] * moved


def test_following_rescales_and_checks_the_scene():
    video = yard.write_video("v.mp4", [np.roll(frame_at(0), (4, 12), (0, 1))] * 40)
    with pytest.warns(UserWarning, match="no longer matches the scene"):
        *_, last = follow(video, lambda frame: None, scene=Scene(np.zeros((100, 160)), background=frame_at(0)))
    assert last.tracker.scene.size == (320, 200)
