"""The operations on maps, against OpenCV's."""

import cv2
import numpy as np
import pytest

from osmo_fast.scene.learning import masks


@pytest.mark.parametrize("shape", [(1, 1), (9, 40), (57, 31)])
@pytest.mark.parametrize("share", [0, 0.3, 0.9])
def test_they_equal_opencvs(shape, share):
    values = np.random.default_rng(0).random(shape)
    mask, side = values < share, min(shape[0], 7)
    operations = {cv2.MORPH_DILATE: masks.dilated, cv2.MORPH_OPEN: masks.opened, cv2.MORPH_CLOSE: masks.closed}
    for code, operation in operations.items():
        assert (operation(mask, side) == cv2.morphologyEx(mask.view("u1"), code, np.ones((side, side)))).all()
    np.testing.assert_allclose(masks.blurred(values, side), cv2.blur(values, (side, side)))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view("u1"))
    parts = list(masks.regions(mask))
    assert sorted((part.shape[::-1], part.sum()) for _, part in parts) == sorted(
        ((w, h), n) for *_, w, h, n in stats[1:]
    )
    assert all(len(set(labels[window][part])) == 1 for window, part in parts)
