import numpy as np
import pytest

from osmo_fast import Tracker, _core, assign, assign_batch, learn_scene, refine, track
from tests import yard

NO_GPU = _core.cuda_problem(0)
needs_gpu = pytest.mark.skipif(bool(NO_GPU), reason=NO_GPU)


@pytest.mark.parametrize("device", ["auto", "cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 3), (2, 3, 0), (9, 4, 11), (9, 11, 4)])
@pytest.mark.parametrize("max_cost", [np.inf, 0.3])
def test_a_batch_equals_its_problems(shape, max_cost, device):
    costs, wanted = np.random.default_rng(0).random(shape), np.full(shape[:2], -1)
    for cost, column_of in zip(costs, wanted, strict=True):
        rows, column_of[rows] = assign(cost, max_cost)
    np.testing.assert_array_equal(assign_batch(costs, max_cost, device), wanted)


def test_a_bad_batch_is_named():
    with pytest.raises(ValueError, match=r"shape \(2, 2\)"):
        assign_batch(np.eye(2))
    with pytest.raises(ValueError, match="NaN"):
        assign_batch([[[np.nan]]])


@pytest.mark.parametrize("device", ["cuda:999", *["cuda"] * bool(NO_GPU)])
def test_a_gpu_that_is_not_there_is_a_clear_error(device):
    for function, given in [
        (Tracker, [30]),
        (assign_batch, [[[[1]]]]),
        *((f, [[], 30]) for f in (track, refine, learn_scene)),
    ]:
        with pytest.raises(ValueError, match=f"`device` is '{device}', but .*CUDA.*; pass 'cpu'"):
            function(*given, device=device)


@needs_gpu
def test_a_scene_learned_on_the_gpu_is_the_same(tmp_path):
    people, oval = yard.walkers(), yard.shape("oval")
    video = yard.write_video(tmp_path / "yard.mp4", yard.frames(people, oval))
    cpu, gpu = (learn_scene(yard.detections(people, oval), video=video, device=device) for device in ("cpu", "cuda"))
    assert cpu.obstacles.any() and (cpu.obstacles == gpu.obstacles).all()
