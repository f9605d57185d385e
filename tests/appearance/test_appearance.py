"""Tracking with colour and with the caller's embeddings."""

import copy
import pickle
import subprocess
import sys
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from benchmarks.crowds import as_table, crowd
from benchmarks.footage import DATA
from osmo_fast import Scene, Tracker, evaluate, learn_scene, track
from osmo_fast.appearance.colour import WHITENING
from osmo_fast.appearance.whitening import Scatter
from osmo_fast.cli import main
from osmo_fast.io import read_mot, write_mot
from osmo_fast.native.pairing import weigh_rivals
from tests.scenes import SAVED, box, ids, needs_data, run, same
from tests.wardrobe import GROUND, XS, Play, changing_lanes, parade, person
from tests.yard import FPS, SIZE

LANES = Play(changing_lanes(), wall=True)


def one_id_each(play, results):
    given = list(play.ids(results).values())
    return all(len(own) == 1 for own in given) and len(set.union(*given)) == len(given)


def embedder(width=64, spread=0.3, seed=0):
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(20, width))
    return lambda who: means[who] + rng.normal(0, spread, (len(who), width))


def write_frames(folder, play):
    folder.mkdir()
    for number in play.numbers:
        cv2.imwrite(str(folder / f"{number}.bmp"), play.frame(number))
    return folder


def test_colour_keeps_ids_that_boxes_alone_exchange():
    assert one_id_each(LANES, LANES.run())
    assert not one_id_each(LANES, LANES.run(Tracker(FPS, LANES.scene, "none")))


@pytest.mark.parametrize("width", [8, 64, 2048])
@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_so_do_embeddings_of_any_width_and_scale(width, scale):
    embed = embedder(width, 0.1)
    assert one_id_each(LANES, LANES.run(shown=lambda _: None, embed=lambda who: scale * embed(who)))


def test_embeddings_take_the_place_of_colour_also_in_mid_run():
    twins, tracker, embed = Play(changing_lanes(0, 13), wall=True), Tracker(FPS, LANES.scene), embedder()
    assert not one_id_each(twins, twins.run())
    assert one_id_each(twins, twins.run(tracker, range(1, 9)) + twins.run(tracker, range(9, 76), embed=embed))


@pytest.mark.parametrize("outfit, count", [(0, 1), (6, 2)])
def test_a_stranger_on_the_same_course_gets_a_new_id(outfit, count):
    play = Play(np.vstack([person(0, 1, 100, XS[:38]), person(outfit, 39, 100, XS[38:])]), wall=True)
    assert len(ids(play.run())) == count


@pytest.mark.parametrize(
    "shown",
    [
        lambda frame: frame / 255,
        lambda frame: frame.astype(np.float32),
        lambda frame: frame.astype(np.uint16) * 256,
        lambda frame: frame.astype(np.int64),
        lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA),
        lambda frame: np.broadcast_to(np.asfortranarray(frame), frame.shape),
    ],
)
def test_frames_of_any_type_give_the_same_tracks(shown):
    assert same(LANES.run(shown=shown), LANES.run())


def test_grey_frames_and_frames_now_and_then():
    first, second = LANES.ids(LANES.run(shown=lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))).values()
    assert not first & second
    turns, play = iter(range(1000)), Play(parade())
    assert one_id_each(play, play.run(shown=lambda frame: None if next(turns) % 3 == 2 else frame))


@pytest.mark.parametrize("filler", [0.0, np.nan, np.inf])
def test_rows_with_no_appearance_are_tracked_by_their_boxes(filler):
    frames, tracker = crowd(100, 40), Tracker(30)
    results = [tracker.update(rows, embeddings=np.full((len(rows), 4), filler)) for rows in frames]
    assert same(results, run(frames))


def test_embeddings_that_say_nothing_do_little_harm():
    rng, tracker, frames = np.random.default_rng(0), Tracker(30), crowd(30, 300)
    results = [tracker.update(rows, embeddings=rng.normal(size=(len(rows), 32))) for rows in frames]
    assert evaluate(as_tracks(results), as_tracks(run(frames)))["IDF1"] > 95


def as_tracks(results):
    table = as_table([rows[:, :5] for rows in results])
    table[:, 1], table[:, 6] = table[:, 6], 1
    return table


@pytest.mark.parametrize("step", [1, 3])
def test_a_change_of_light_ends_no_track(step):
    play, tracker, results = Play(changing_lanes()), Tracker(FPS), []
    for number in play.numbers:
        frame = play.frame(number) if number < 25 else 255 - play.frame(number)
        results.append(tracker.update(play.detections(number) if number % step == 0 else None, frame))
    assert ids(results[:30]) == [1, 2]


def test_a_covered_object_keeps_its_descriptor():
    play = Play(np.vstack([person(0, 1, 100, [100] * 60), person(6, 1, 104, np.minimum(XS[:60], 100))]))
    tracker = Tracker(FPS)
    play.run(tracker, range(1, 15))
    before = tracker.engine._descriptors[1][0].copy()
    play.run(tracker, range(15, 61))
    assert len(tracker.engine.tracks) == 2
    assert ((before * tracker.engine._descriptors[1][0]).sum(axis=1) > 0.95).all()


def test_foreground_lets_a_faint_box_start_a_track():
    play = Play(person(0, 5, 100, XS) * [1, 1, 1, 1, 1, 1, 0.4])
    assert ids(play.run()) == [1]
    with pytest.warns(UserWarning, match="no track has started"):
        assert ids(play.run(shown=lambda _: GROUND)) == []


def test_an_object_that_is_part_of_the_background_still_gets_its_id():
    tracker = Tracker(FPS)
    assert ids(tracker.update([box(score=0.55)] if n > 20 else None, GROUND) for n in range(40)) == [1]


def test_a_predicted_box_is_shown_for_longer_over_foreground():
    def predicted(leaves_at):
        play, tracker = Play(person(0, 1, 100, XS[:leaves_at])), Tracker(FPS)
        play.run(tracker, range(1, 31))
        return sum(len(tracker.update(None, play.frame(number))) for number in range(31, 60))

    assert predicted(70) > predicted(30)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda tracker: pickle.loads(pickle.dumps(tracker))])
@pytest.mark.parametrize("embeds", [False, True])
def test_a_copy_goes_on_as_an_unbroken_run(duplicate, embeds):
    play = Play(np.vstack([changing_lanes(), parade(5) + np.array([0, 7, 0, 0, 0, 0, 0])]), wall=True)
    embed, again = (embedder() if embeds else lambda _: None for _ in range(2))
    tracker, results = Tracker(FPS, play.scene), []
    for number in play.numbers:
        tracker = duplicate(tracker)
        results += play.run(tracker, [number], embed=embed)
    assert same(results, play.run(embed=again))


@pytest.mark.parametrize("version", [2, 3])
def test_formats_with_descriptors_open_whole(version):
    """Never rewrite these files. They were saved with both walkers behind the wall, in frames of half the size."""
    tracker = pickle.loads((SAVED / f"tracker-{version}.pickle").read_bytes())
    for number in range(39, 60):
        tracks = tracker.update(LANES.detections(number) / [2, 2, 2, 2, 1], LANES.frame(number)[::2, ::2])
    assert sorted(tracks[:, [4, 7]].tolist()) == [[1, 0], [2, 1]]


def test_descriptors_survive_a_growing_crowd_and_reset_forgets_them():
    tracker = Tracker(FPS, LANES.scene)
    results = LANES.run(tracker, range(1, 38))
    results.append(tracker.update([box(1000 + 50 * k) for k in range(500)], LANES.frame(38)))
    assert one_id_each(LANES, results + LANES.run(tracker, range(39, 76)))
    tracker.reset()
    assert same(LANES.run(tracker), LANES.run())


@pytest.mark.parametrize(
    "given, message",
    [
        ({"embeddings": np.ones((2, 8))}, "one row for each of the 1 detections"),
        ({"embeddings": np.ones(8)}, r"shape \(8,\)"),
        ({"embeddings": np.ones((1, 9))}, "9 columns, and earlier ones had 8"),
        ({"embeddings": np.ones((1, 10_000))}, "8,192"),
        ({"frame": np.ones((3, 50, 50))}, r"shape \(3, 50, 50\)"),
        ({"frame": np.ones((0, 0, 3))}, "size"),
        ({"frame": "frame.png"}, "pass a picture"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(given, message):
    tracker = Tracker(30)
    tracker.update([box()], embeddings=np.ones((1, 8)))
    before = pickle.dumps(tracker)
    with pytest.raises(ValueError, match=message):
        tracker.update([box()], **given)
    assert pickle.dumps(tracker) == before


@pytest.mark.parametrize("given", [{"appearance": "colour"}, {"appearance": None}, {"device": "gpu"}])
def test_bad_options_are_named(given):
    for call in (
        (lambda: Tracker(30, **given)),
        (lambda: track([], 30, **given)),
        (lambda: learn_scene([], 30, **given)),
    ):
        with pytest.raises(ValueError, match=f"`{next(iter(given))}` is"):
            call()


@pytest.mark.parametrize("embeds", [False, True])
@pytest.mark.parametrize("filmed", [False, True])
def test_track_equals_update(tmp_path, filmed, embeds):
    order = np.random.default_rng(0).permutation(len(LANES.table))
    order = order[np.argsort(-LANES.table[order, 0], kind="stable")]
    table, descriptors = LANES.table[order], embedder()(LANES.truth[order, 1].astype(int)) if embeds else None
    video = write_frames(tmp_path / "frames", LANES) if filmed else None
    rows, tracker = track(table, FPS, video, LANES.scene, True, embeddings=descriptors), Tracker(FPS, LANES.scene)
    for number in LANES.numbers:
        index = np.flatnonzero(table[:, 0] == number)
        boxes = np.hstack([table[index, 2:4], table[index, 2:4] + table[index, 4:6], table[index, 6:]])
        wanted = tracker.update(
            boxes, LANES.frame(number) if filmed else None, None, descriptors[index] if embeds else None
        )
        wanted[:, 2:4] -= wanted[:, :2]
        wanted[:, 7] = np.append(index, -1)[wanted[:, 7].astype(int)]
        np.testing.assert_array_equal(rows[rows[:, 0] == number, 1:], wanted[:, [4, 0, 1, 2, 3, 5, 6, 7]])


def test_boxes_of_another_size_than_the_video(tmp_path):
    twice = np.array([1, 1, 2, 2, 2, 2, 1])
    video, size = write_frames(tmp_path / "frames", LANES), (2 * SIZE[0], 2 * SIZE[1])
    assert (
        evaluate(track(LANES.table * twice, FPS, video, LANES.scene, True, size=size), LANES.truth * twice)["IDSW"] == 0
    )


def test_a_sequence_folder_brings_its_pictures_and_a_file_does_not(tmp_path, capsys):
    write_frames(tmp_path / "img1", LANES)
    (tmp_path / "det").mkdir()
    write_mot(tmp_path / "det" / "det.txt", LANES.table)
    LANES.scene.save(tmp_path / "scene")

    def command(source, *more, out="out"):
        given = ["track", source, "--fps", FPS, "--online", "--scene", tmp_path / "scene", "-o", tmp_path / out, *more]
        return main(list(map(str, given))) or evaluate(read_mot(tmp_path / out), LANES.truth)["IDF1"] > 80

    assert command(tmp_path) is True
    assert command(tmp_path, "--appearance", "none") is command(tmp_path / "det" / "det.txt") is False
    assert command(tmp_path, out="img1/1.bmp") == 1 and "would overwrite" in capsys.readouterr().err
    (tmp_path / "img1" / "75.bmp").unlink()
    assert command(tmp_path) == 1 and "ends at frame 74" in capsys.readouterr().err


def test_learning_whitens_colour_for_the_camera(tmp_path):
    play = Play(parade())
    video = write_frames(tmp_path / "frames", play)
    scene = learn_scene(play.table, FPS, video)
    assert not learn_scene(play.table, FPS, video, appearance="none").appearance
    whitened = Scene(LANES.scene.obstacles, appearance=Scene.from_bytes(scene.to_bytes()).appearance)
    assert np.linalg.eigvalsh(whitened.appearance[WHITENING]).min() > 0
    assert one_id_each(LANES, LANES.run(Tracker(FPS, whitened)))


def test_whitening_evens_out_what_changes_along_tracks():
    rng, scatter, piece = np.random.default_rng(0), Scatter(3), np.arange(3000) // 30
    descriptors = (rng.normal(size=(100, 3))[piece] + rng.normal(0, [5, 1, 0.2], (3000, 3))).astype(np.float32)
    assert scatter.whitening(0) is None
    for part in np.split(np.arange(3000), 4):
        scatter.add(descriptors[part], piece[part])
    residuals = descriptors - descriptors.reshape(100, 30, 3).mean(axis=1)[piece]
    np.testing.assert_allclose(np.cov((residuals @ scatter.whitening(0)).T), np.eye(3), atol=0.01)


def test_only_close_choices_are_in_doubt():
    pairs = [
        (0, 0, -9, False),
        (1, 1, -1, True),
        (2, 2, -9, True),
        (3, 2, -8, True),
        (4, 2, -2, False),
        (5, 3, 1, True),
    ]
    row, column, cost, wanted = map(np.array, zip(*pairs, strict=True))
    close, clear = weigh_rivals(row, column, cost, 3)
    assert (close & ~clear).tolist() == wanted.tolist()
    assert not len(weigh_rivals(row[:0], column[:0], cost[:0], 3)[0])


def test_colour_needs_neither_torch_nor_opencv():
    code = (
        "import sys, numpy, osmo_fast; sys.modules.update(torch=None, cv2=None)\n"
        "osmo_fast.Tracker(30).update([[0, 0, 9, 9, 1]], numpy.zeros((20, 20, 3), 'u1'))\n"
        "osmo_fast.Tracker(30, appearance='network')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "line 3" in done.stderr and "needs torch; install osmo_fast with its `network` extra" in done.stderr


@needs_data
def test_colour_pays_on_real_footage():
    folder = DATA / "PETS09-S2L2"
    rows = (track(folder, online=True, appearance=name) for name in ("none", "color"))
    plain, seeing = (evaluate(result, folder / "gt" / "gt.txt")["HOTA"] for result in rows)
    assert seeing > plain + 1.5


def test_an_interrupted_frame_leaves_no_picture_behind(monkeypatch):
    tracker = Tracker(FPS)
    monkeypatch.setattr(tracker, "_step", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        tracker.update(LANES.detections(9), LANES.frame(9))
    assert not tracker.engine.turn["extractor"] and not tracker.engine.turn["shown"]
