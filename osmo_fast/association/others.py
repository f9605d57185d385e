"""Other trackers' output to learn repair on, from a plain tracker's to one that always knows who is who."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from osmo_fast.association.clips import FALSE_ID, Clip, with_true_ids
from osmo_fast.association.randomness import chance, log_uniform
from osmo_fast.association.tuning import by_hand, untrained
from osmo_fast.config import Config
from osmo_fast.online.engine import Engine
from osmo_fast.online.model import NETWORK_SIZE, Model
from osmo_fast.rows import BOX, FRAME, ID, INDEX, SCORE, Floats, Ints

PLAIN, KNOWING = 0.75, 0.1  # shares. The rest is the product's own step.


def tracked_by_another(clip: Clip, online: Model, rng: Generator) -> tuple[Floats, Ints] | None:
    """Return a table of tracks in order of frame, and the object that each row shows; or None if there are none."""
    kind, start_score = rng.random(), rng.uniform(0.4, 0.7)
    keep_score = 0.1 if chance(rng, 0.5) else start_score
    if kind < KNOWING:
        table = clip.detections[(clip.detections[:, ID] != FALSE_ID) & (clip.detections[:, SCORE] >= keep_score)]
        return (table, table[:, ID].astype(np.int64)) if len(table) else None
    plain = kind < KNOWING + PLAIN
    config = Config(
        max_lost_s=log_uniform(rng, 0.05, 2) if plain else 5,
        start_score=start_score,
        keep_score=keep_score,
        attraction=not plain,
        predict_hidden=not plain,
    )
    tracks = Engine(clip.fps, config, model=_plain(rng) if plain else online).run(clip.detections)
    if chance(rng, 0.3):  # it reports a track only once it has followed it for a few frames in a row
        keys = tracks[:, ID] * (tracks[:, FRAME].max(initial=0) + 3) + tracks[:, FRAME]
        tracks = tracks[np.isin(keys - 1, keys) & np.isin(keys - 2, keys)]
    if not len(tracks):
        return None
    table, seen = tracks[:, :INDEX].copy(), np.flatnonzero(tracks[:, INDEX] >= 0)
    if chance(rng, 0.5):
        table[seen, BOX] = clip.detections[tracks[seen, INDEX].astype(int), BOX]
    if chance(rng, 0.3):
        table = _interpolated(table)
    if chance(rng, 0.3):
        _swap_some(rng, table)
    shown = table.copy()
    shown[:, ID] = FALSE_ID
    return table, with_true_ids(shown, clip.truth)[:, ID].astype(np.int64)


def _swap_some(rng: Generator, table: Floats) -> None:
    """Appearance, or the reuse of an id, can send it to any other object."""
    for one in rng.integers(len(table), size=rng.integers(1, 4)):
        later = table[table[:, FRAME].searchsorted(table[one, FRAME]) :, ID]
        a, b = table[one, ID], later[rng.integers(min(len(later), 50))]
        later[:] = np.where(later == a, b, np.where(later == b, a, later))


def _interpolated(table: Floats) -> Floats:
    """With straight lines through the gaps, also those at which an id went to another object."""
    table = table[np.argsort(table[:, ID], kind="stable")]
    steps = np.append(np.where(np.diff(table[:, ID]) == 0, np.diff(table[:, FRAME]), 1), 1).astype(int)
    ahead = np.arange(steps.sum()) - np.repeat(steps.cumsum() - steps, steps)
    filled = table.repeat(steps, axis=0)
    filled[:, FRAME] += ahead
    slopes = np.diff(table[:, BOX], axis=0, append=0) / steps[:, None]
    filled[:, BOX] += slopes.repeat(steps, axis=0) * ahead[:, None]
    return filled[np.argsort(filled[:, FRAME], kind="stable")]


def _plain(rng: Generator) -> Model:
    """It matches by overlap alone, links nothing, and gives an id after a hit or two."""
    overlap = f"fit.{rng.choice(['steady', 'agile', 'last'], p=[0.5, 0.3, 0.2])}_overlap"
    matching = by_hand(Model.INPUTS[0], NETWORK_SIZE, -10 * rng.uniform(0.1, 0.35), {overlap: 10})
    reporting = by_hand(Model.INPUTS[2], NETWORK_SIZE, -12 if chance(rng, 0.5) else -17, {"track.hits": 10})
    model = replace(untrained(), networks=np.array([matching, by_hand([], NETWORK_SIZE, -20, {}), reporting]))
    return model.with_constants(match_odds=0, lost_odds=0, tentative_odds=-0.5, camera_doubt=1e6, judged_noise=1)
