"""Scoring tracks against ground truth, as TrackEval does."""

from osmo_fast.metrics.evaluate import evaluate

__all__ = ["evaluate"]
