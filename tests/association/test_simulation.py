"""The footage that the learned association is trained on."""

import numpy as np
import pytest

import osmo_fast
from osmo_fast.association import public
from osmo_fast.association.augment import augmented
from osmo_fast.association.clips import Clip, overlapping, truth_table, with_true_ids
from osmo_fast.association.occlusion import uncovered
from osmo_fast.association.randomness import drift, held
from osmo_fast.association.simulation import KINDS, simulated


def check(clip):
    detections, truth = clip.detections, clip.truth
    assert clip.fps > 0 and len(detections) and (truth[:, 7] == 1).any()
    for rows, columns in (detections, 8), (truth, 9):
        assert rows.shape[1] == columns and rows.dtype == np.float64 and rows.flags.c_contiguous
        assert np.isfinite(rows).all() and (rows[:, 4:6] > 0).all()
        assert rows[0, 0] >= 1 and (np.diff(rows[:, 0]) >= 0).all()
    assert ((detections[:, 6] >= 0.1) & (detections[:, 6] <= 1)).all()
    assert np.array_equal(np.unique(truth[:, 1]), np.arange(1, truth[:, 1].max() + 1))
    shown, present = (rows[:, 0] + 1j * rows[:, 1] for rows in (detections[detections[:, 1] > 0], truth))
    assert len(np.unique(shown)) == len(shown) and len(np.unique(present)) == len(present)
    assert np.isin(shown, present).all()


def share_on_their_objects(clip):
    pairs = overlapping(clip.truth, clip.detections)
    own = clip.truth[pairs.truth, 1] == clip.detections[pairs.track, 1]
    return (pairs.iou[own] > 0.3).sum() / max((clip.detections[:, 1] > 0).sum(), 1)


@pytest.mark.parametrize("kind", KINDS)
def test_clips_are_well_formed_and_their_boxes_show_their_objects(kind):
    rng = np.random.default_rng(0)
    clips = [simulated(kind, rng) for _ in range(15)]
    excerpts = [augmented(clip, rng) for clip in clips]
    for clip in clips + excerpts:
        check(clip)
    assert all(len(clip.detections) <= 5000 and clip.truth[-1, 0] <= 400 for clip in clips)
    assert all(clip.truth[-1, 0] <= 300 for clip in excerpts)
    assert np.mean([share_on_their_objects(clip) for clip in clips + excerpts]) > 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_fixes_the_clip_and_augmenting_leaves_it_alone(kind):
    first, second = (simulated(kind, np.random.default_rng(1)) for _ in range(2))
    for seed in range(10):
        augmented(first, np.random.default_rng(seed))
    assert np.array_equal(first.detections, second.detections) and np.array_equal(first.truth, second.truth)


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="pass one of road"):
        simulated("moon", np.random.default_rng(0))


def test_true_ids_go_to_the_best_boxes_then_to_loose_ones():
    truth = truth_table(np.array([1, 1, 2]), np.array([1, 2, 1]), np.array([[x, 0.0, 10, 10] for x in (0, 50, 0)]))
    detections = np.array([[frame, 0, x, 0, 10, 10, 1, -1.0] for frame, x in [(1, 2), (1, 1), (1, 55), (2, 7), (3, 0)]])
    assert with_true_ids(detections, truth)[:, 1].tolist() == [0, 1, 2, 0, 0]
    detections[0, 1] = 1
    assert with_true_ids(detections, truth)[:, 1].tolist() == [1, 0, 2, 0, 0]


def test_a_box_shrinks_behind_a_wall_and_grows_out_of_it():
    rows = np.array([[1, 1, x, 0, 10, 10.0] for x in (0, 14, 25, 36)])
    boxes, visible = uncovered(rows, np.array([[20.0, -50, 20, 100]]))
    assert visible == pytest.approx([1, 0.6, 0, 0.6])
    assert boxes[[0, 1, 3]][:, [2, 4]].tolist() == [[0, 10], [14, 6], [40, 6]]


def test_random_processes_have_their_stated_size_and_duration():
    rng = np.random.default_rng(0)
    assert drift(rng, (500, 100), 10).std() == pytest.approx(1, abs=0.05)
    assert (np.diff(held(rng, (500, 100), 10), axis=0) != 0).mean() == pytest.approx(0.1, abs=0.01)


def test_a_public_sequence_is_thinned_rescaled_and_labelled(tmp_path, monkeypatch):
    folder = tmp_path / "PETS09-A"
    for name in "det", "gt":
        (folder / name).mkdir(parents=True)
    (folder / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\n")
    objects = [(0, 1, 1), (1, 0, 7), (2, 0, 3)]  # id, scored, class: a pedestrian, a distractor and a car
    truth = np.array([[f, k, 50 * k, 0, 20, 40, *rest, 1] for f in range(1, 9) for k, *rest in objects])
    np.savetxt(folder / "gt" / "gt.txt", truth, "%d", ",")
    np.savetxt(folder / "det" / "acf.txt", [[f, -1, *box, 100 - k] for f, k, *box in truth[:, :6]], "%d", ",")
    monkeypatch.setattr(public, "DOMAINS", {"slow": [public.Source("PETS09-*", "acf", first=3, every=2)]})
    (clip,) = public.domains(tmp_path)["slow"]
    check(clip)
    assert (clip.name, clip.fps, public.camera_of(clip.name)) == ("PETS09-A acf", 5, "PETS09")
    assert clip.detections[:, :2].tolist() == [[frame, k] for frame in (1, 2, 3) for k in (1, 2, 0)]
    boxes = clip.detections[clip.detections[:, 1] > 0, :7]
    assert osmo_fast.evaluate(boxes, clip.truth, classes=[1], distractors=[8])["MOTA"] == 100
    with pytest.raises(FileNotFoundError, match="holds no sequence"):
        public.domains(folder)


def test_a_clip_of_one_box_can_be_augmented():
    truth = truth_table(np.array([5]), np.array([1]), np.array([[0.0, 0, 10, 10]]))
    clip, rng = Clip("one", 30, np.array([[5, 1, 0, 0, 10, 10, 0.9, -1]]), truth), np.random.default_rng(0)
    for _ in range(100):
        check(augmented(clip, rng))
