"""The manual's examples run in a folder that holds the files that they name."""

import numpy as np
import pytest

from osmo_fast.io import write_mot
from tests import yard


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = yard.walkers(2) + np.array([13, 0, 0, 0, 0, 0, 0])
    yard.write_video("camera.mp4", yard.frames(people, yard.shape(None)))
    write_mot("det.txt", people)
    people[:, 1] = np.unique(people[:, 3], return_inverse=True)[1]
    write_mot("gt.txt", people)


@pytest.fixture(autouse=True)
def _manual(request):
    if request.path.suffix == ".md":
        request.getfixturevalue("example_files")
