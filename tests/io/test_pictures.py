"""Reading videos, folders of images and drawn masks."""

import threading

import cv2
import numpy as np
import pytest

from osmo_fast.io.images import read_mask
from osmo_fast.io.video import Video
from tests import yard

GREYS = [np.full((*yard.SIZE[::-1], 3), 10 * k, np.uint8) for k in range(24)]
OVAL = yard.shape("oval")


@pytest.fixture(params=["file", "folder"])
def video(request, tmp_path):
    if request.param == "file":
        return Video(yard.write_video(tmp_path / "100%d vidéo.mp4", GREYS, fps=12.5))
    for k, picture in enumerate(GREYS):
        cv2.imwrite(str(tmp_path / f"frame{k}.PNG"), picture[..., 0])
    for other in "Thumbs.db", "._frame3.png":
        (tmp_path / other).write_text("not a frame")
    return Video(tmp_path)


def test_frames_come_in_order(video):
    assert video.size == yard.SIZE and video.fps == (None if video.path.is_dir() else 12.5)
    assert [round(frame.mean() / 10) for frame in video.frames()] == list(range(24))


def test_frames_can_be_skipped_and_shrunk(video):
    frames = list(video.frames(lambda index: index % 3 == 1, (32, 20)))
    assert [frame is not None and frame.shape for frame in frames] == [False, (20, 32, 3), False] * 8


def test_a_reader_that_stops_leaves_no_thread(video):
    threads, frames = threading.active_count(), video.frames()
    next(frames)
    assert threading.active_count() == threads + 1
    frames.close()
    assert threading.active_count() == threads


def test_what_cannot_be_read_is_named(tmp_path):
    with pytest.raises(FileNotFoundError):
        Video(tmp_path / "absent.mp4")
    (tmp_path / "text.mp4").write_text("no video")
    for path in tmp_path, tmp_path / "text.mp4":
        with pytest.raises(ValueError, match="has no frames that can be read"):
            Video(path)
    cv2.imwrite(str(tmp_path / "1.png"), GREYS[0]), cv2.imwrite(str(tmp_path / "2.png"), GREYS[0][1:])
    with pytest.raises(ValueError, match=r"2\.png is not 320x200"):
        list(Video(tmp_path).frames())
    (tmp_path / "2.png").write_bytes(b"")
    with pytest.raises(ValueError, match=r"2\.png is not a picture"):
        list(Video(tmp_path).frames())


@pytest.mark.parametrize(
    "suffix, off, on",
    [
        (".png", np.uint8([0]), [255]),
        (".png", np.uint8([0]), [1]),
        (".png", np.uint16([0]), [200]),
        (".png", np.uint8([0, 0, 0]), [1, 0, 0]),
        (".png", np.uint8([0, 0, 0, 255]), [0, 0, 255, 255]),
        (".png", np.uint8([255, 255, 255, 0]), [0, 0, 0, 128]),
        (".jpg", np.uint8([0]), [255]),
    ],
)
def test_masks_as_people_draw_them(tmp_path, suffix, off, on):
    path = (tmp_path / "mask").with_suffix(suffix)
    cv2.imwrite(str(path), np.where(OVAL[..., None], on, off).astype(off.dtype))
    assert (read_mask(path) == OVAL).all()


def test_a_transparent_layer_may_mark_most_of_the_picture(tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), np.dstack([255 * np.uint8(~OVAL)] * 4))
    assert (read_mask(tmp_path / "mask.png") == ~OVAL).all()


def test_a_mask_drawn_on_white_or_on_a_photograph_is_refused(tmp_path):
    for picture in 255 * np.uint8(~OVAL), next(yard.frames(yard.walkers(1), OVAL)):
        cv2.imwrite(str(tmp_path / "mask.png"), picture)
        with pytest.raises(ValueError, match="draw on black or on a transparent layer"):
            read_mask(tmp_path / "mask.png")
