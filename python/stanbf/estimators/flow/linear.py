"""Layers that remove location, scale and correlation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array
from stanbf.estimators.flow.layer import Sample, shrink


@dataclass(frozen=True)
class Linear:
    """x = centre + root @ z."""

    centre: Array
    root: Array
    inverse_root: Array
    log_det: float

    @classmethod
    def of(cls, centre: Array, scales: Array, covariance: Array) -> "Linear":
        """`covariance` is that of x / scales. Its symmetric root keeps each z close to its own x."""
        values, vectors = np.linalg.eigh(covariance)
        roots = np.sqrt(np.maximum(values, 1e-14 * values[-1]))
        return cls(
            centre[:, None],
            scales[:, None] * ((vectors * roots) @ vectors.T),
            (vectors / roots) @ vectors.T / scales,
            -float(np.log(roots).sum() + np.log(scales).sum()),
        )

    def forward(self, x: Array) -> tuple[Array, Array]:
        return self.inverse_root @ (x - self.centre), np.full(x.shape[1], self.log_det)

    def inverse(self, z: Array) -> tuple[Array, Array]:
        return self.root @ z + self.centre, np.full(z.shape[1], self.log_det)

    def push_score(self, x: Array, score: Array) -> Array:
        return np.asarray(self.root.T @ score)


def whitenings(sample: Sample) -> Iterator[Linear]:
    """Candidates from the draws' covariance: as it is, cleared of noise, and combined with the scores'."""
    n = sample.x.shape[1]
    centre, scales = sample.x.mean(axis=1), sample.x.std(axis=1)
    standard = (sample.x - centre[:, None]) / scales[:, None]
    correlation = standard @ standard.T / n
    yield Linear.of(centre, scales, correlation)

    cleared = shrink(correlation, (1 - correlation**2) ** 2 / n, strictness=2 * np.log(len(centre) + 1))
    if np.linalg.eigvalsh(cleared)[0] > 0:
        yield Linear.of(centre, scales, cleared)

    if sample.score is not None:
        # For a normal posterior, the geometric mean of Cov(x) and Cov(score)^-1 is exact for any draws.
        score = sample.score * scales[:, None]
        root = _power(correlation, 0.5)
        covariance = root @ _power(root @ np.atleast_2d(np.cov(score, bias=True)) @ root, -0.5) @ root
        if np.isfinite(covariance).all():
            yield Linear.of(centre + scales * (covariance @ score.mean(axis=1)), scales, covariance)


def adjustment(sample: Sample) -> Linear:
    """Correct what mean and covariance remain in draws that are already close to a standard normal."""
    z = sample.x
    dimension, n = z.shape
    if sample.score is None:
        residual, excess = z, z @ z.T / n - np.eye(dimension)
    else:
        residual = z + sample.score
        excess = residual @ z.T / n
    noise = residual**2 @ (z**2).T / n**2 + 1e-300
    # Each off-diagonal entry is estimated twice, by its row's residual and by its column's.
    pooled = (excess / noise + (excess / noise).T) / (1 / noise + 1 / noise.T)
    values, vectors = np.linalg.eigh(shrink(pooled, np.minimum(noise, noise.T)))
    covariance = (vectors * np.maximum(1 + values, 0.25)) @ vectors.T
    return Linear.of(shrink(residual.mean(axis=1), residual.var(axis=1) / n), np.ones(dimension), covariance)


def skew_rotation(sample: Sample) -> Linear:
    """Rotate whitened draws so that their skew lies along the axes (FastICA), as a simplex's does not."""
    z = sample.x
    rotation = np.eye(len(z))
    for _ in range(12):
        left, _, right = np.linalg.svd(((rotation @ z) ** 2 - 1) @ z.T)
        rotation = left @ right
    return Linear(np.zeros((len(z), 1)), rotation.T, rotation, 0.0)


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray((vectors * np.maximum(values, 1e-14 * values[-1]) ** exponent) @ vectors.T)
