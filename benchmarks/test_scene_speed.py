"""Scenes: the maps beside NumPy, and tracking with a scene beside tracking without."""

from functools import partial

import numpy as np
import pytest

from benchmarks import plain_maps
from benchmarks.crowds import as_frames, as_table
from benchmarks.pillars import covered
from benchmarks.test_speed import TRACKERS, frame_by_frame, frames_of
from osmo_fast import Scene, Tracker, _core, learn_scene
from osmo_fast.scene.learning.proposals import regions

MAPS = {"osmo_fast": _core, "NumPy and OpenCV": plain_maps}
FULL_HD = (1080, 1920)


@pytest.mark.parametrize("who", MAPS)
@pytest.mark.parametrize("count, shape, sigma", [(300, (576, 768), 25), (10_000, FULL_HD, 50)])
def test_energy(measure, count, shape, sigma, who):
    events = plain_maps.random_events(np.random.default_rng(0), count, shape, sigma).astype(np.float32)
    energy = np.zeros(shape, np.float32)
    measure(f"energy map, {count:,} events at {shape[0]}p", partial(MAPS[who].add_energy, events, energy))
    assert energy.any()


@pytest.mark.parametrize("who", MAPS)
@pytest.mark.parametrize("count, shape, side", [(20, (576, 768), 60), (50, FULL_HD, 200)])
def test_edges(measure, count, shape, side, who):
    given, sums = (
        plain_maps.random_frame(np.random.default_rng(0), count, shape, side),
        np.zeros((4, *shape), np.float32),
    )
    measure(f"edges, {count} boxes at {shape[0]}p", partial(MAPS[who].aggregate_edges, *given, sums), rounds=50)
    assert sums.any()


@pytest.mark.parametrize("who", TRACKERS)
@pytest.mark.parametrize("name", ["MOT17-04", "200 in view and 2,000 lost"])
def test_learn_from_tracks(measure, name, who):
    """Learning starts by tracking, and the peers only track."""
    frames, fps = frames_of(name)
    job = partial(learn_scene, as_table(frames), fps) if who == "osmo_fast" else frame_by_frame(who, frames, fps)
    assert measure(f"learn_scene, {name}", job, len(frames), rounds=3) is not None


@pytest.mark.parametrize("who", ["osmo_fast", "the boxes alone"])
@pytest.mark.parametrize("name, apart", [("10 people", 720), ("MOT17-04", 720), ("1,000 people", 240)])
def test_update_with_a_scene(measure, name, apart, who):
    """Obstacles stand in rows and columns, and the top twentieth is ignored."""
    frames, fps = frames_of(name)
    table = as_table(frames)
    table[:, 2:4] -= table[:, 2:4].min(axis=0)
    y, x = np.indices((table[:, 2:4] + table[:, 4:6]).max(axis=0).astype(int)[::-1], sparse=True)
    scene = Scene(*np.broadcast_arrays((x % apart > apart - 100) & (y % apart < 0.6 * apart), y < len(y) / 20))
    frames, count = as_frames(table[covered(table, scene.obstacles) <= 0.5]), len(list(regions(scene.obstacles)))

    def job():
        update = Tracker(fps, scene if who == "osmo_fast" else None).update
        return sum(len(update(rows)) for rows in frames)

    assert measure(f"update with {count} obstacles, {name}", job, len(frames), rounds=15)
