"""Fitting descriptors to one camera: what changes along a track counts for less than what tells tracks apart."""

import numpy as np

from osmo_fast.rows import Floats, Ints, Singles

LEAST_PIECES = 8


class Scatter:
    """Sums over descriptors of D numbers that come in pieces of track. One piece is one object."""

    def __init__(self, width: int) -> None:
        self.within, self.moments, self.total = np.zeros((width, width)), np.zeros((width, width)), np.zeros(width)
        self.descriptors = self.pieces = 0

    def add(self, descriptors: Singles, piece: Ints) -> None:
        _, piece, counts = np.unique(piece, return_inverse=True, return_counts=True)
        sums = np.zeros((len(counts), descriptors.shape[1]), descriptors.dtype)
        np.add.at(sums, piece, descriptors)
        residuals = descriptors - (sums / counts[:, None]).astype(descriptors.dtype)[piece]
        self.within += residuals.T @ residuals
        self.moments += descriptors.T @ descriptors
        self.total += sums.sum(axis=0)
        self.descriptors, self.pieces = self.descriptors + len(descriptors), self.pieces + int((counts > 1).sum())

    @property
    def mean(self) -> Floats:
        return self.total / self.descriptors

    @property
    def covariance(self) -> Floats:
        return self.moments / self.descriptors - np.outer(self.mean, self.mean)

    def whitening(self, ridge: float) -> Floats | None:
        """The (D, D) matrix that makes the variance along tracks alike in all directions. None if too few say.

        `ridge` is added to the variance in every direction, as a multiple of its mean.
        """
        if self.pieces < LEAST_PIECES or np.trace(self.within) < 1e-6 * self.descriptors:
            return None
        variances, axes = np.linalg.eigh(self.within / self.descriptors)
        return np.asarray(axes / np.sqrt(variances + ridge * variances.mean()) @ axes.T)
