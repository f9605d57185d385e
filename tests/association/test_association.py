"""The shipped model on simulated footage, and the training that makes one."""

from dataclasses import replace

import numpy as np
import pytest

from osmo_fast.association import hindsight, teacher, tuning
from osmo_fast.association.schooling import Round, offline_course, online_course, train
from osmo_fast.association.simulation import KINDS, simulated
from osmo_fast.offline import model as offline
from osmo_fast.online import features
from osmo_fast.online.model import Model, trained

LEAST_HOTA = {  # online, and offline with repairs among the clips: a point under what is measured
    "road": (68.9, 70.6),
    "driving": (65.8, 70.3),
    "people": (65.8, 69.1),
    "sports": (65.1, 66.1),
    "belt": (75.1, 79.5),
    "overhead": (60.3, 61.3),
}


def mean_hota(model, kind, clips=30):
    pupil = (offline_course(trained()) if isinstance(model, offline.OfflineModel) else online_course()).pupil
    rngs = (np.random.default_rng((2027, n)) for n in range(clips))
    return np.mean([pupil(simulated(kind, rng), rng).scores(model)["HOTA"] for rng in rngs])


@pytest.mark.parametrize("kind", KINDS)
def test_hota_does_not_drop(kind):
    assert mean_hota(trained(), kind) > LEAST_HOTA[kind][0]
    assert mean_hota(offline.trained(), kind) > LEAST_HOTA[kind][1]


def test_the_teacher_calls_close_pairs_right():
    rng = np.random.default_rng(0)
    found = [teacher.lessons(simulated("people", rng), trained())[features.MATCHING] for _ in range(10)]
    inputs, answers, _ = map(np.concatenate, zip(*found, strict=True))
    overlap = inputs[:, features.names(features.MATCHING).index("fit.agile_overlap")]
    assert np.isfinite(inputs).all() and set(answers) == {0, 1}
    assert overlap[answers == 1].mean() > overlap[answers == 0].mean() + 0.2


def test_training_learns_and_repeats_with_any_number_of_workers():
    course = replace(online_course(), plan=(Round(40, 200), Round(40, 300, 1)))
    one, other = (train(course, [], 3, workers) for workers in (1, 2))
    assert np.array_equal(one.networks, other.networks) and np.array_equal(one.tuning, other.tuning)
    assert mean_hota(one, "sports", 10) > mean_hota(tuning.untrained(), "sports", 10) + 5


def test_the_offline_pass_learns():
    model = train(replace(offline_course(trained()), plan=(Round(200, 1200, 1),)), [], workers=1)
    assert mean_hota(model, "people") > mean_hota(hindsight.untrained(), "people") + 1


def test_a_model_for_other_features_is_refused(tmp_path):
    trained().save(path := tmp_path / "model.npz")
    assert np.array_equal(Model.load(path).networks, trained().networks)
    np.savez(path, **dict(np.load(path)) | {"layout": "other"})
    with pytest.raises(ValueError, match="make model"):
        Model.load(path)
