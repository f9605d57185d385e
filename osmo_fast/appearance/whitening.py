"""Fitting looks to one camera: what changes along a track counts for less than what tells tracks apart."""

import numpy as np

from osmo_fast.arrays import Floats, Ints, Singles

LEAST_PIECES = 8


class Scatter:
    """Sums over looks of D numbers that come in pieces of track. One piece is one object."""

    def __init__(self, width: int) -> None:
        self.within, self.moments, self.total = np.zeros((width, width)), np.zeros((width, width)), np.zeros(width)
        self.looks = self.pieces = 0

    def add(self, looks: Singles, piece: Ints) -> None:
        _, piece, counts = np.unique(piece, return_inverse=True, return_counts=True)
        sums = np.zeros((len(counts), looks.shape[1]), looks.dtype)
        np.add.at(sums, piece, looks)
        residuals = looks - (sums / counts[:, None]).astype(looks.dtype)[piece]
        self.within += residuals.T @ residuals
        self.moments += looks.T @ looks
        self.total += sums.sum(axis=0)
        self.looks, self.pieces = self.looks + len(looks), self.pieces + int((counts > 1).sum())

    @property
    def mean(self) -> Floats:
        return self.total / self.looks

    @property
    def covariance(self) -> Floats:
        return self.moments / self.looks - np.outer(self.mean, self.mean)

    def whitening(self, ridge: float) -> Floats | None:
        """The (D, D) matrix that makes the variance along tracks alike in all directions. None if too few say.

        `ridge` is added to the variance in every direction, as a multiple of its mean.
        """
        if self.pieces < LEAST_PIECES or np.trace(self.within) < 1e-6 * self.looks:
            return None
        variances, axes = np.linalg.eigh(self.within / self.looks)
        return np.asarray(axes / np.sqrt(variances + ridge * variances.mean()) @ axes.T)
