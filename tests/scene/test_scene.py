"""`Scene`, its file, and tracking with one."""

import pickle

import numba
import numpy as np
import pytest

from benchmarks.crowds import as_table, crowd
from benchmarks.pillars import covered
from osmo_fast import Config, Scene, Tracker, track
from osmo_fast.online import obstacles
from osmo_fast.online.engine import Engine
from osmo_fast.online.state import open_state
from tests.scenes import SAVED, box, ids, ids_of, run, same


def pillar(left=500, right=700, size=(1280, 720)):
    mask = np.zeros(size[::-1], bool)
    mask[:, left:right] = True
    return mask


PILLAR = Scene(pillar())


def full_scene():
    """What tests/saved/format-1.scene holds."""
    ramp = np.arange(6 * 8).reshape(6, 8)
    appearance = {"whitening": np.eye(3, dtype=np.float32), "count": np.array(7)}
    sizes = [[2, 9, 400, 300, 80, 900, 180, 0.2, 0.01]]
    return Scene(ramp % 5 == 0, ramp > 40, np.dstack([ramp] * 3), sizes, appearance, "Gate 4, entrée")


def assert_same(scene, other):
    np.testing.assert_equal(*({k: v for k, v in vars(s).items() if k != "maps"} for s in (scene, other)))


@pytest.mark.parametrize("scene", [full_scene(), Scene([[0, 1]], whole_picture=False)])
def test_a_scene_comes_back_whole(scene, tmp_path):
    scene.save(tmp_path / "scene")
    assert_same(Scene.load(tmp_path / "scene"), scene)
    assert_same(pickle.loads(pickle.dumps(scene)), scene)


def test_format_1_opens_whole():
    """Never rewrite this file."""
    assert_same(Scene.load(SAVED / "format-1.scene"), full_scene())


def test_any_damage_gets_a_clear_error():
    data = full_scene().to_bytes()
    for place in range(len(data)):
        for damaged in data[:place], data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]:
            with pytest.raises(ValueError, match=r"not a scene|damaged or cut short|upgrade"):
                Scene.from_bytes(damaged)


def test_a_newer_file_is_named_as_such(tmp_path):
    data = full_scene().to_bytes()
    (tmp_path / "new.scene").write_bytes(data[:8] + b"\2" + data[9:])
    with pytest.raises(ValueError, match=r"new\.scene has scene format 2.*upgrade"):
        Scene.load(tmp_path / "new.scene")


def test_no_objects_are_stored(tmp_path):
    with pytest.raises(ValueError, match="cannot be stored"):
        Scene([[0]], appearance={"code": np.array([print])}).save(tmp_path / "scene")


def test_a_scene_is_rescaled_or_refused():
    scene = Scene(pillar(), pillar(0, 100), sizes=full_scene().sizes).resized((640, 360))
    assert (scene.obstacles == pillar(250, 350, (640, 360))).all() and scene.ignore[0].sum() == 50
    assert scene.expected_height([150, 200], 2).tolist() == pytest.approx([40, 50])
    with pytest.raises(ValueError, match="1280x720 pictures, and these are 640x480"):
        scene.resized((640, 480))
    with pytest.raises(ValueError, match="the limit is 16,384"):
        scene.resized((64_000, 36_000))


@numba.njit
def shares(buffer, rows):
    state = open_state(buffer)
    return [obstacles.covered(state, 0, r[2] + r[4] / 2, r[3] + r[5] / 2, r[4], r[5]) for r in rows]


def test_the_covered_share_is_that_of_the_mask():
    rng = np.random.default_rng(0)
    mask = (rng.random((10, 15)) < 0.4).repeat(20, 0).repeat(20, 1)
    rows = np.hstack([rng.integers(-150, 400, (500, 4)), rng.integers(1, 200, (500, 2))]).astype(float)
    np.testing.assert_allclose(shares(Engine(30, Config(), Scene(mask)).buffer, rows), covered(rows, mask))


def seen(*paths):
    """Frames of walkers 100 high, each given as its centres x + y * 1j, as a camera behind PILLAR sees them."""
    return [
        [box(at.real - 20, at.imag - 50) for at in places if not 500 < at.real < 700]
        for places in zip(*paths, strict=True)
    ]


def walk(*legs, y=300):
    """Each leg is from x, to x, in so many seconds."""
    return np.concatenate([np.linspace(start, end, round(30 * seconds)) for start, end, seconds in legs]) + 1j * y


@pytest.mark.parametrize(
    "path",
    [
        walk((300, 900, 24)),
        walk((300, 600, 4), (600, 600, 12), (600, 900, 4)),
        walk((300, 600, 4), (600, 600, 5), (600, 300, 4)),
        walk((900, 600, 4), (600, 600, 20), (600, 900, 4)),
    ],
    ids=["slow", "stops", "turns back", "waits and turns back"],
)
def test_an_object_behind_an_obstacle_is_awaited(path):
    assert ids(run(seen(path), scene=PILLAR)) == [1] and ids(run(seen(path))) == [1, 2]


def test_the_wait_ends_and_is_for_obstacles_alone():
    lingering = seen(walk((300, 600, 4), (600, 600, 12), (600, 900, 4)))
    assert ids(run(lingering, scene=PILLAR, max_hidden_s=10)) == [1, 2]
    assert ids(run(lingering, scene=Scene(pillar(1000, 1200)))) == [1, 2]


def test_the_far_side_and_its_time_are_predicted():
    tracker = Tracker(30, PILLAR)
    for frame in seen(walk((300, 550, 5))):
        tracks = tracker.update(frame)
    assert tracker.engine.tracks["out_s"] == pytest.approx([4], abs=0.3) and len(tracks) == 0


def test_two_who_pass_behind_it_come_out_on_their_far_sides():
    frames = seen(walk((300, 900, 24)), walk((900, 300, 24), y=310))
    results = run(frames, scene=PILLAR)
    assert ids_of(results[-30:], 0) == ids_of(results[:30], 0) and ids(results) == [1, 2]


def test_someone_who_appears_in_the_open_is_not_the_hidden_one():
    frames = seen(walk((300, 600, 4), (600, 600, 8))) + seen(walk((900, 1000, 2)))
    assert ids(run(frames, scene=PILLAR)) == [1, 2]


def test_an_ignored_zone_starts_no_track_and_costs_no_id():
    frames = [[box(at.real - 20, 250), box(580, 10)] for at in walk((300, 900, 24))]
    results = run(frames, scene=Scene(pillar(0, 0), ignore=pillar()))
    assert ids(results) == [1] and not ids_of(results, 1)


@pytest.mark.parametrize("width", [0, 10])
def test_a_scene_with_nothing_to_hide_behind_changes_nothing(width):
    frames = crowd(30, 100)
    edges_only = Scene(pillar(0, 2)) if width else None  # any obstacle also tells where the picture ends
    assert same(run(frames, scene=Scene(pillar(400, 400 + width))), run(frames, scene=edges_only))


def test_the_scene_follows_the_pictures_size():
    frames = [np.multiply(np.reshape(rows, (-1, 5)), [0.5] * 4 + [1]) for rows in seen(walk((300, 900, 24)))]
    tracker = Tracker(30, PILLAR)
    assert ids(tracker.update(rows, np.empty((360, 640), np.uint8)) for rows in frames) == [1]
    assert track(as_table(frames), 30, scene=PILLAR, size=(640, 360))[-1, 1] == 1
    with pytest.raises(ValueError, match="another shape"):
        tracker.update(None, np.empty((480, 640, 3), np.uint8))


def test_a_tracker_keeps_its_scene_through_pickling_reset_and_growth():
    frames, tracker = crowd(100, 120), Tracker(30, PILLAR)
    frames = [rows[: 10 + 2 * k][abs(rows[: 10 + 2 * k, 0] - 580) > 100] for k, rows in enumerate(frames)]
    unbroken = list(map(tracker.update, frames))
    tracker.reset()
    assert same(map(tracker.update, frames[:60]), unbroken[:60])
    assert same(map(pickle.loads(pickle.dumps(tracker)).update, frames[60:]), unbroken[60:])
    assert np.array_equal(track(as_table(frames), 30, scene=PILLAR, online=True)[:, 1], np.vstack(unbroken)[:, 4])


def test_each_size_is_made_from_the_original():
    scene = Scene(np.random.default_rng(0).random((200, 320)) < 0.5, sizes=np.ones((1, 9)))
    back = scene.resized((32, 20)).resized((50, 31)).resized((320, 200))
    assert (back.obstacles == scene.obstacles).all() and (back.sizes == 1).all()
    tracker = Tracker(30, scene)
    tracker.update(None, np.zeros((20, 32), np.uint8))
    tracker = pickle.loads(pickle.dumps(tracker))
    assert tracker.scene.size == (32, 20)
    tracker.update(None, np.zeros((200, 320), np.uint8))
    assert (tracker.scene.obstacles == scene.obstacles).all()
