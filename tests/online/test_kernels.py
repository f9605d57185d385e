"""The Numba kernels, against plain references."""

import numba
import numpy as np
import pytest

from benchmarks.crowds import crowd
from osmo_fast import Config, assign
from osmo_fast.native import cache, solver
from osmo_fast.native.lowlevel import rough_log
from osmo_fast.online import attraction, features, grid, kalman, score, sizes
from osmo_fast.online.engine import Engine
from osmo_fast.online.model import trained
from osmo_fast.online.network import FIRST_LAYER, LAST_LAYER, SECOND_LAYER
from osmo_fast.online.records import DETECTION, SIZE_FIT, TRACK
from osmo_fast.online.state import ALIGNMENT, HEAD_BYTES, open_state
from osmo_fast.online.step import step
from tests.scenes import box


def callable_from_python(kernel):
    return numba.njit(lambda *arguments: kernel(*arguments))


def engine_with(slots, **options):
    engine = Engine(30, Config(), model=trained().with_constants(**options))
    engine.lay_out(slots + 16)
    return engine


def update(engine, rows):
    count, _ = step()(engine.buffer, np.array(rows, float).reshape(-1, 5), np.nan, engine.out)
    return engine.out[:count].copy()


def test_rough_log_is_close_and_never_falls():
    values = np.sort(10 ** np.random.default_rng(0).uniform(-30, 30, 20_000))
    logs = np.array(list(map(callable_from_python(rough_log), values)))
    assert abs(logs - np.log(values)).max() < 0.006 and (np.diff(logs) >= 0).all()


@numba.njit
def found_by_grid(buffer, points, queries):
    cells = open_state(buffer).grid
    for k, (x, y) in enumerate(points):
        grid.add(cells, k, x, y, 10.0)
    grid.sort(cells, len(points))
    return [cells.found[: grid.search(cells, x, y, reach_x, reach_y, 0)].copy() for x, y, reach_x, reach_y in queries]


@pytest.mark.parametrize("count", [0, 1, 16, 17, 96, 97, 250, 5000])
@pytest.mark.parametrize("side", [1, 300, 5000, 10**7])
def test_the_grid_finds_exactly_the_points_in_reach(count, side):
    rng = np.random.default_rng(count)
    points = rng.integers(-side, side, (count, 2)).astype(float)
    centres = np.vstack([points[:150], rng.integers(-side, side, (50, 2))])
    queries = np.hstack([centres, np.floor(10 ** rng.uniform(-1, 4, centres.shape))])
    for query, found in zip(queries, found_by_grid(engine_with(count).buffer, points, queries), strict=True):
        inside = np.flatnonzero((abs(points - query[:2]) <= query[2:]).all(axis=1))
        assert len(set(found)) == len(found) >= min(len(inside), grid.MOST_FOUND) and set(found) <= set(inside)


@numba.njit
def solve_offers(buffer, cost):
    pairs, end = open_state(buffer).pairs, 0
    for row in range(len(cost)):
        pairs.start[row] = first = end
        for column in range(cost.shape[1]):
            end = solver.offer(pairs, first, end, column, cost[row, column])
    pairs.start[len(cost)] = end
    solver.solve_sparse(pairs, len(cost), cost.shape[1], 0.0)
    return pairs.column_of[: len(cost)].copy()


def test_numba_reaches_the_solver():
    rng = np.random.default_rng(0)
    for _ in range(100):
        cost = rng.normal(rng.uniform(-1, 2), 1, rng.integers(0, 40, 2))
        cheapest = np.where(cost.argsort().argsort() < solver.PAIRS_PER_ROW, cost, np.inf)
        columns = solve_offers(engine_with(40).buffer, cost)
        np.testing.assert_array_equal((np.flatnonzero(columns >= 0), columns[columns >= 0]), assign(cheapest, 0))


@numba.njit
def predict_and_correct(track, detection, dt, statistics, tuning):
    kalman.predict(track, dt, False, statistics, tuning)
    kalman.correct(track, detection, kalman.unjudged(), statistics, tuning)


@pytest.mark.parametrize("kind", ["steady", "agile"])
def test_each_filter_is_a_kalman_filter(kind):
    rng, engine = np.random.default_rng(0), engine_with(4, own_turning=0, perspective=0, residual_noise=0)
    update(engine, [box()])
    track, statistics = engine.tracks[0], engine._head["statistics"]
    noise, turning, wander = (statistics[name][kind]["y"] for name in ("noise", "turning", "wander"))
    mean, cov = np.array([150.0, 0]), np.diag([track["var"][kind]["y"], track["speed_var"][kind]["y"]])
    for dt in rng.uniform(0.01, 0.3, 50):
        move = np.array([[1, dt], [0, 1]])
        gained = turning * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]]) + np.diag([wander * dt, 0])
        mean, cov = move @ mean, move @ cov @ move.T + gained
        detection = np.zeros(1, DETECTION)[0]
        detection["x"], detection["width"], detection["height"] = 120, 40, 100
        detection["y"] = mean[0] + rng.uniform(-1, 1)
        gain = cov[0] / (cov[0, 0] + noise)
        mean, cov = mean + gain * (detection["y"] - mean[0]), cov - np.outer(gain, cov[0])
        predict_and_correct(track, detection, dt, statistics, engine._head["tuning"])
        got = [track[name][kind]["y"] for name in ("at", "speed", "var", "cov", "speed_var")]
        np.testing.assert_allclose(got, [*mean, *cov[np.triu_indices(2)]], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("network", range(len(features.INPUTS)))
def test_a_network_is_three_layers_on_squashed_features(network):
    rng, engine, inputs = np.random.default_rng(network), engine_with(4), features.INPUTS[network]
    update(engine, [box()])
    weights, log_odds = trained().networks[network].astype(float), callable_from_python(score.log_odds)
    first, second = weights[FIRST_LAYER:].reshape(-1, 32), weights[SECOND_LAYER:LAST_LAYER].reshape(-1, 16)
    powers = np.arange(11)
    for row in rng.normal(0, 3, (50, features.WIDTH)).astype(np.float32):
        engine._head["features"] = row
        read = np.sign(row) * np.interp(1 + abs(row), 2.0**powers, powers)
        hidden = (first[0] + read[:inputs] @ first[1 : 1 + inputs]).clip(0)
        expected = (
            weights[LAST_LAYER] + (second[0] + hidden @ second[1:]).clip(0) @ weights[LAST_LAYER:FIRST_LAYER:16][1:]
        )
        assert log_odds(engine.buffer, network, engine.tracks[0], 0) == pytest.approx(expected, rel=1e-4, abs=1e-3)


def test_tracks_start_on_cache_lines():
    assert engine_with(4).buffer.ctypes.data % ALIGNMENT == HEAD_BYTES % ALIGNMENT == TRACK.itemsize % ALIGNMENT == 0


def test_the_size_fit_is_least_squares_and_outlives_wild_boxes():
    rng, fit, observe = np.random.default_rng(0), np.zeros(1, SIZE_FIT)[0], callable_from_python(sizes.observe)
    foot = rng.uniform(300, 900, 400)
    height = 0.2 * foot + rng.normal(20, 5, 400)
    track = np.zeros(1, TRACK)[0]
    for y, size in [(0, 1e9), (0, 1e9), *zip(foot - height / 2, height, strict=True), (1e12, 100), (500, 1e-3)]:
        track["box"]["y"], track["box"]["height"] = y, size
        observe(fit, track)
    assert fit["slope"] == pytest.approx(np.polyfit(foot[2:], height[2:], 1)[0], rel=0.02)
    assert fit["height"] == pytest.approx(height[2:].mean())


def is_attracted(distance, closing, reach):
    """Eqs. 2 to 4 as printed, for (X, Y) and then for (Y, X)."""
    for x, y in (0, 1), (1, 0):
        if closing[x] <= attraction.STILL:
            continue
        if closing[y] > attraction.STILL:
            return True
        if distance[y] < reach[y] and (
            closing[y] >= -attraction.STILL
            or (reach[y] - distance[y]) / -closing[y] > (distance[x] - reach[x]) / closing[x]
        ):
            return True
    return False


def plain_forces(centre, size, speed, k):
    forces = np.zeros(len(centre))
    for i, j in np.argwhere(size[:, None, 1] > size[:, 1]):
        height, offset = size[i, 1], centre[j] - centre[i]
        distance, reach = abs(offset) / height, (size[i] + size[j]) / 2 / height
        closing = (speed[i] - speed[j]) * np.sign(offset) / height
        low, high = centre[[i, j]] - size[[i, j]] / 2, centre[[i, j]] + size[[i, j]] / 2
        overlap = (high.min(axis=0) - low.max(axis=0)).clip(0).prod() / size[[i, j]].prod(axis=1).min()
        if (distance <= 1).all() and overlap <= 0.4 and is_attracted(distance, closing, reach):
            exponent = k["force_gain"] * (abs(closing).sum() + attraction.LEAST_PULL) * (1 - distance).prod()
            shares = [k["nearer_share"], 1] if high[0, 1] > high[1, 1] else [1, k["nearer_share"]]
            forces[[i, j]] = np.maximum(forces[[i, j]], 1 - np.exp(-exponent * np.array(shares)))
    return np.where(forces > attraction.NEGLIGIBLE, forces, 0)


@numba.njit
def foresee(buffer, elapsed_s):
    attraction.foresee(buffer, elapsed_s)


def engine_holding(centre, size, speed):
    engine = engine_with(len(centre), force_gain=1, nearer_share=0.3)
    engine._head["progress"]["tracks"] = len(centre)
    engine.tracks[:] = np.zeros(1, TRACK)
    engine.tracks["id"] = 1
    tracks = engine.tracks
    tracks["box"]["x"], tracks["box"]["y"], tracks["box"]["width"], tracks["box"]["height"] = np.hstack(
        [centre, size]
    ).T
    tracks["speed"]["agile"]["x"], tracks["speed"]["agile"]["y"] = np.transpose(speed)
    return engine


@pytest.mark.parametrize("count", [0, 1, 40, 150])
def test_forces_follow_the_paper(count):
    rng = np.random.default_rng(count)
    centre, speed = rng.uniform(0, 130 * count**0.5, (count, 2)), rng.choice([-60, -1, 0, 0, 1, 80], (count, 2))
    size = rng.uniform(40, 160, (count, 1)) * rng.uniform([0.3, 1], [1.5, 1], (count, 2))
    engine = engine_holding(centre, size, speed)
    foresee(engine.buffer, 0.1)
    expected = plain_forces(centre, size, speed, engine._head["tuning"])
    np.testing.assert_allclose(engine.tracks["force"], expected, atol=1e-6)
    assert (engine.tracks["force"] > 0).sum() >= count // 4


@pytest.mark.parametrize("apart, left", [(10, 0.5), (300, 0.5 / (1 + 0.1 * attraction.FADING))])
def test_a_force_lasts_until_the_objects_part(apart, left):
    engine = engine_holding([[0, 0], [apart, 0]], [[40, 100]] * 2, [[50, 0], [-50, 0]])
    engine.tracks["force"] = 0.5
    foresee(engine.buffer, 0.1)
    assert engine.tracks["force"].tolist() == pytest.approx([left] * 2)


@pytest.mark.parametrize("force, frames", [(0, range(2, 8)), (1, range(7, 40))])
def test_a_new_id_comes_later_beside_a_force(force, frames):
    engine, rows = engine_with(8, force_new_id_odds=-100), []
    for _ in range(30):
        update(engine, [box(100)])
    while len(rows) < 2 or len(rows[-1]) < 2:
        engine.tracks["force"][0] = force
        rows.append(update(engine, [box(100), box(145)]))
    assert len(rows) in frames


@pytest.mark.parametrize("attract", [True, False])
def test_the_option_sets_the_force_to_zero(attract):
    engine = Engine(30, Config(attraction=attract))
    engine.lay_out(200)
    for frame in crowd(50, 30):
        update(engine, frame)
    assert engine.tracks["force"].any() == attract


def test_an_edit_to_any_kernel_changes_the_cache_key(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    (tmp_path / "online").mkdir()
    digests = set()
    for text in "a = 1", "a = 2":
        (tmp_path / "online" / "callee.py").write_text(text)
        digests |= {(layer, cache._sources_digest.__wrapped__(layer)) for layer in ("native", "online", "offline")}
    assert sorted(layer for layer, _ in digests) == ["native", "offline", "offline", "online", "online"]
