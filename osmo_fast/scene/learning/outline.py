"""Obstacles from pixels: the edge test, outline GrabCut and the product over time (OSMO sections 3.2 and 3.3)."""

import numpy as np

from osmo_fast.io.images import gradients
from osmo_fast.io.opencv import cv2
from osmo_fast.rows import Bytes, Flags, Floats
from osmo_fast.scene.learning.masks import closed, connected, dilated, grown, opened, regions
from osmo_fast.scene.learning.pixels import PixelEvidence
from osmo_fast.scene.learning.proposals import crossed
from osmo_fast.scene.learning.traffic import Traffic
from osmo_fast.scene.model import resized_mask, scaled_size

DOUBT = 2.0  # counted against every pixel, so that one or two objects prove nothing
SURE, LIKELY = 0.7, 0.6  # shares of the objects over a pixel that it hid
STRIDE = 0.5  # in box heights: objects move on between two looks, and leave strips that were never covered
EDGE = 12.0  # grey levels of aggregated gradient
LEAST_EDGES = 0.25  # a true proposal has this many edge pixels for each pixel of an object's height
SAME_OUTLINE = 0.3  # the cosine between the background's edges and a view's, where the thing is there
REACH = 2.0  # in box heights: how far GrabCut may follow an obstacle beyond where it hid anything
GRABCUT_PIXELS, GRABCUT_ROUNDS = 12_000, 1


def mean_edges(evidence: PixelEvidence) -> Floats:
    """(2, H, W): the edges that stayed while objects covered them. The others have cancelled or faded."""
    return np.asarray(evidence.sums[2:] / (evidence.sums[0] + DOUBT))


def segment(evidence: PixelEvidence, traffic: Traffic, proposed: Flags) -> Flags:
    covered, hidden = evidence.sums[:2]
    sure, likely = hidden > SURE * (covered + DOUBT), hidden > LIKELY * covered
    solid = opened(sure, 3)
    sure |= closed(solid, STRIDE * traffic.height) & (covered == hidden)
    candidates = crossed(connected(sure, solid & proposed), traffic)
    outline, background = np.hypot(*mean_edges(evidence)) > EDGE, evidence.background()
    unlikely = np.where(covered - hidden >= 1, cv2.GC_BGD, cv2.GC_PR_BGD)
    guesses = np.where(likely, cv2.GC_PR_FGD, unlikely).astype(np.uint8)

    obstacles: Flags = np.zeros_like(sure)
    for bounds, region in regions(candidates):
        seed = np.zeros_like(sure)
        seed[bounds] = region
        window = grown(bounds, 2)
        with_rim = dilated(seed[window], 3)
        own_edges = outline[window] & with_rim
        if own_edges.sum() < LEAST_EDGES * traffic.height:
            continue
        usual = gradients(background[window])
        if not all(_is_in_view(usual, with_rim & known[window], view[window]) for view, known in evidence.views):
            continue
        labels = guesses.copy()
        labels[window][own_edges] = cv2.GC_PR_FGD
        labels[seed] = cv2.GC_FGD
        window = grown(bounds, round(REACH * traffic.height))
        cut = _grab_cut(background[window], labels[window]) & (labels[window] != cv2.GC_BGD)
        obstacles[window] |= connected(opened(cut, 3) | seed[window], seed[window])
    return obstacles


def _is_in_view(edges: Floats, where: Flags, view: Bytes) -> bool:
    """One factor of the product over time. Someone who stood still for a while is absent from some view."""
    if where.sum() < 8:
        return True
    always, then = edges[:, where].ravel(), gradients(view)[:, where].ravel()
    return bool((always * then).sum() > SAME_OUTLINE * np.sqrt((always**2).sum() * (then**2).sum()))


def _grab_cut(image: Bytes, labels: Bytes) -> Flags:
    height, width = labels.shape
    scale = min(1.0, (GRABCUT_PIXELS / labels.size) ** 0.5)
    size = scaled_size((width, height), scale)
    small = np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    if 0 < (small & 1).sum() < small.size:  # it needs samples of both sides
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        picture = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        cv2.grabCut(picture, small, (0, 0, 0, 0), *models, GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
    return resized_mask(small & 1 > 0, (width, height))  # both foreground labels are odd
