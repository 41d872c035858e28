"""A layer that removes each coordinate's skew and heavy tails: Jones and Pewsey's (2009) sinh-arcsinh."""

from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array
from stanbf.estimators.flow.layer import Sample, non_normal

_ITERATIONS = 6


@dataclass(frozen=True)
class SinhArcsinh:
    """z = sinh(tail * asinh((x - centre) / scale) - skew), for the coordinates in `rows`.

    `theta` is (4, len(rows), 1): centre, log scale, skew and log tail.
    """

    rows: Array
    theta: Array

    def forward(self, x: Array) -> tuple[Array, Array]:
        y, _, moved = _stages(self.theta, x[self.rows])
        z = x.copy()
        z[self.rows] = moved
        return z, _log_slope(self.theta, y, moved).sum(axis=0)

    def inverse(self, z: Array) -> tuple[Array, Array]:
        centre, log_scale, skew, log_tail = self.theta
        moved = z[self.rows]
        y = np.sinh((np.arcsinh(moved) + skew) * np.exp(-log_tail))
        x = z.copy()
        x[self.rows] = centre + np.exp(log_scale) * y
        return x, _log_slope(self.theta, y, moved).sum(axis=0)

    def push_score(self, x: Array, score: Array) -> Array:
        y, _, z = _stages(self.theta, x[self.rows])
        across, along = 1 + y * y, 1 + z * z
        slope = np.exp(self.theta[3]) * np.sqrt(along / across)
        pushed = score.copy()
        pushed[self.rows] = (score[self.rows] * np.exp(self.theta[1]) + y / across) / slope - z / along
        return pushed


def fit_marginals(sample: Sample) -> SinhArcsinh | None:
    """Maximum likelihood for each coordinate that is clearly not normal. None if there is none."""
    centre, scale = sample.x.mean(axis=1, keepdims=True), sample.x.std(axis=1, keepdims=True)
    rows = np.flatnonzero(non_normal((sample.x - centre) / scale))
    if not len(rows):
        return None
    x = sample.x[rows]
    quantiles = np.quantile(x, [0.16, 0.5, 0.84], axis=1, keepdims=True)
    spread = np.maximum((quantiles[2] - quantiles[0]) / 2, 1e-3 * scale[rows])
    theta = np.stack([quantiles[1], np.log(spread), 0 * spread, 0 * spread])
    for _ in range(_ITERATIONS):
        theta = theta + _newton_step(theta, x)
    usable = np.isfinite(theta).all(axis=(0, 2))
    return SinhArcsinh(rows[usable], theta[:, usable]) if usable.any() else None


def _stages(theta: Array, x: Array) -> tuple[Array, Array, Array]:
    centre, log_scale, skew, log_tail = theta
    y = (x - centre) * np.exp(-log_scale)
    stretched = np.exp(log_tail) * np.arcsinh(y)
    return y, stretched, np.sinh(stretched - skew)


def _log_slope(theta: Array, y: Array, z: Array) -> Array:
    return np.asarray(theta[3] - theta[1] + 0.5 * np.log((1 + z * z) / (1 + y * y)))


def _newton_step(theta: Array, x: Array) -> Array:
    """One damped Gauss-Newton step on the log likelihood. The centre moves in units of the scale."""
    y, stretched, z = _stages(theta, x)
    cosh, across = np.sqrt(1 + z * z), 1 + y * y
    rate = np.exp(theta[3]) / np.sqrt(across)
    # How z, and the log of its slope, respond to each parameter: (coordinate, parameter, draw).
    angle = np.stack([-rate, -rate * y, -np.ones_like(y), stretched], axis=1)
    moves, slopes = angle * cosh[:, None], angle * (z / cosh)[:, None]
    slopes[:, 0] += y / across
    slopes[:, 1] -= 1 / across
    slopes[:, 3] += 1
    gradient = slopes.sum(axis=2) - np.einsum("ipn,in->ip", moves, z)
    information = moves @ moves.transpose(0, 2, 1) + slopes @ slopes.transpose(0, 2, 1)
    information = np.nan_to_num(information) + 1e-3 * x.shape[1] * np.eye(4)
    step = np.linalg.solve(information, gradient[:, :, None]).transpose(1, 0, 2)
    step /= np.maximum(1, np.abs(step).max(axis=0))
    step[0] *= np.exp(theta[1])
    return np.asarray(step)
