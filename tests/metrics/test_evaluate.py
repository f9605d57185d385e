import numpy as np
import pytest

from benchmarks.footage import DATA
from benchmarks.reference_scores import trackeval_scores
from osmo_fast import evaluate
from osmo_fast.io import read_mot
from tests.scenes import needs_data
from tests.street import street

TRUTH = np.array([[frame, person, 100 * person, 10, 40, 100, 1] for frame in range(1, 11) for person in (1, 2)], float)


def expected(tracks, truth, folder):
    """TrackEval reads a class from column 8 of a result, so it gets the first seven alone."""
    np.savetxt(folder / "tracks.txt", tracks[:, :7], "%.17g", ",")
    np.savetxt(folder / "gt.txt", truth, "%.17g", ",")
    frames = int(max(truth[:, 0].max(), tracks[:, 0].max()))
    return pytest.approx(trackeval_scores(folder / "tracks.txt", folder / "gt.txt", frames, truth.shape[1] == 9))


@needs_data
@pytest.mark.parametrize("path", sorted(DATA.glob("*/tracks/*.txt")), ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_real_results_score_as_in_trackeval(path, tmp_path):
    for truth in (path.parents[1] / "gt").glob("*.txt"):
        assert evaluate(path, truth) == expected(read_mot(path), read_mot(truth), tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_spoilt_tracks_score_as_in_trackeval(seed, tmp_path):
    rng = np.random.default_rng(seed)
    truth = street(12, seed)[1]
    tracks = truth[(rng.random(len(truth)) > 0.2) & (truth[:, 0] % 17 != 0)]
    tracks[:, 1] = (tracks[:, 1] + tracks[:, 0] // 70) % 14 + 1
    tracks[:, 2:6] += rng.normal(0, 6, (len(tracks), 4))
    truth = truth[truth[:, 0] % 23 != 0]
    truth[truth[:, 1] == 3, 6] = 0
    tail = [rng.choice([1, 1, 1, 3, 7], 14)[truth[:, 1].astype(int)], 1] if seed % 2 else [-1, -1, -1]
    truth = np.column_stack([truth, *np.broadcast_arrays(*tail, truth[:, 0])[:-1]])
    assert evaluate(rng.permutation(tracks), rng.permutation(truth), classes=[1] * (seed % 2)) == expected(
        tracks, truth, tmp_path
    )


def test_huge_frame_numbers_and_ids_change_nothing():
    tracks = TRUTH[3:].copy()
    tracks[8:, 1] += 2
    scale = [10**9, 10**9, 1, 1, 1, 1, 1]
    assert evaluate(tracks * scale, TRUTH * scale) == evaluate(tracks, TRUTH)
    assert evaluate(tracks, TRUTH)["IDSW"] == 2


def test_empty_tables():
    assert evaluate([], TRUTH) == dict.fromkeys(evaluate(TRUTH, TRUTH), 0) | {"FN": 20, "ML": 2}


def test_any_class_can_be_scored():
    cars_and_people = np.column_stack([TRUTH, 2 * TRUTH[:, 1] - 1, np.ones(20)])
    cars = TRUTH[1::2]
    assert evaluate(cars, cars_and_people, classes=[3])["HOTA"] == 100
    assert evaluate(cars, cars_and_people[1::2])["HOTA"] == 100
    assert evaluate(cars, cars_and_people, classes=[1])["HOTA"] == 0
    with pytest.raises(ValueError, match=r"no class 9.*1, 3"):
        evaluate(cars, cars_and_people, classes=[9])


def test_one_id_twice_in_a_frame_is_named():
    with pytest.raises(ValueError, match="`tracks`: frame 3 holds id 2 twice"):
        evaluate(np.vstack([TRUTH, TRUTH[5]]), TRUTH)


def two_kinds(label, marked):
    objects = (1, 100, 1, 1), (2, 400, marked, label)
    return np.array([[f, own, x, 100, 40, 100, mark, kind, 1] for f in range(1, 11) for own, x, mark, kind in objects])


@pytest.mark.parametrize("label", [0, 2, 3])
def test_every_class_that_is_marked_is_scored(label):
    truth = two_kinds(label, 1)
    assert evaluate(truth[:, :6], truth)["MOTA"] == 100 and evaluate(truth[::2, :6], truth)["FN"] == 10


def test_a_distractor_that_is_marked_is_still_one():
    scores = evaluate(two_kinds(8, 1)[::2, :6], two_kinds(8, 1))
    assert (scores["MOTA"], scores["FN"]) == (100, 0)


@pytest.mark.parametrize("folder, name, false", [("MOT20-01", "", 0), ("a", "MOT20-01", 0), ("MOT17-02", "", 10)])
def test_mot20_excuses_a_box_on_a_vehicle(tmp_path, folder, name, false):
    (tmp_path / folder / "gt").mkdir(parents=True)
    (tmp_path / folder / "seqinfo.ini").write_text(f"[Sequence]\nname={name}\n")
    np.savetxt(tmp_path / folder / "gt" / "gt.txt", two_kinds(6, 0))
    assert evaluate(two_kinds(6, 0)[:, :6], tmp_path / folder)["FP"] == false


def test_truth_with_nothing_to_score_is_pointed_out():
    with pytest.warns(UserWarning, match="`truth` has no box to score"):
        assert evaluate(two_kinds(1, 1), [])["FP"] == 20 and evaluate([], [])["HOTA"] == 0


def test_a_pile_of_boxes_is_refused():
    rows = [[frame, k, k / 100, 0, 40, 100, 1] for frame in (4, 5) for k in range(2000)]
    with pytest.raises(ValueError, match=r"by frame 4, too many boxes overlap.*limit"):
        evaluate(rows, rows)
