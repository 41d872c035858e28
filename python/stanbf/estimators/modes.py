"""The search for posterior mass that every chain missed, which no check on the draws can reveal."""

import math

import numpy as np

from stanbf.arrays import Array, ArrayFunction, Generator
from stanbf.estimators.optimize import climb, curvature_root
from stanbf.estimators.target import Target
from stanbf.numerics.quadrature import log_sum_exp

_STARTS_OF_EACH_KIND = 10
_ITERATIONS = 50
_MOST_CANDIDATES = 3
_POINTS = 512
_OVERFLOWING = 100.0
# The largest weights are left out, so that one lucky point in a tail does not pass for a mode.
_TRIMMED = 4
# Without gradients, each step costs one density for every dimension. This bounds their total.
_MOST_DIFFERENCES = 150_000


def missed_mass(target: Target, draws: Array, log_covered: ArrayFunction, log_z: float, rng: Generator) -> float:
    """Mass around other peaks, relative to the integral exp(log_z) found around `draws` (n, dimension).

    A point counts only if its density exceeds `log_covered`, the most that the estimate could have seen there.
    The mass is infinite if it overflows, and NaN if it cannot be weighed.
    """
    scales = draws.std(axis=0)
    starts = _starts(draws, rng)
    if target.gradient is None:
        starts = rng.permutation(starts)[: max(4, _MOST_DIFFERENCES // (_ITERATIONS * len(scales)))]
    peaks, heights = climb(target, starts, scales, _ITERATIONS)
    unseen = np.isfinite(heights) & (heights > log_covered(peaks))
    # A climb that is still steep where exp() is about to overflow has found rounding error, not a peak.
    steep = ~(np.abs(target.slopes(peaks, scales) * scales).max(axis=1) < 0.1)
    unseen &= ~(steep & (np.abs(peaks[:, np.abs(draws[0]) < _OVERFLOWING / 2]) > _OVERFLOWING).any(axis=1))
    mass = 0.0
    for _ in range(_MOST_CANDIDATES):
        if not unseen.any():
            break
        best = int(np.argmax(np.where(unseen, heights, -np.inf)))
        root = curvature_root(target, peaks[best], scales)
        normals = rng.normal(size=(_POINTS, len(scales)))
        points = peaks[best] + normals @ root.T
        log_q = -0.5 * (normals**2 + math.log(2 * math.pi)).sum(axis=1) - np.linalg.slogdet(root)[1]
        log_p = target(points)
        logs = np.where(np.isfinite(log_p) & (log_p > log_covered(points)), log_p - log_q, -np.inf)
        mass = float(np.maximum(mass, np.exp(log_sum_exp(np.sort(logs)[:-_TRIMMED]) - log_z) / _POINTS))
        distances = np.sum(np.linalg.lstsq(root, np.nan_to_num(peaks - peaks[best]).T)[0] ** 2, axis=0)
        unseen &= distances > 4 * len(scales)
    return mass


def _starts(draws: Array, rng: Generator) -> Array:
    """Far around the draws, far around the origin, and the draws with signs or labels switched."""
    shape = (_STARTS_OF_EACH_KIND, draws.shape[1])
    centre, scales = draws.mean(axis=0), draws.std(axis=0)
    widths = np.geomspace(1, 16, shape[0])[:, None]
    around, anywhere = 4 * widths * scales * rng.normal(size=shape), widths * rng.uniform(-2, 2, shape)
    picked = draws[rng.integers(len(draws), size=shape[0])]
    signs = np.where(rng.random(shape) < np.linspace(1, 0.2, shape[0])[:, None], -1, 1)
    diagonal = widths * rng.choice([-2, 2], (shape[0], 1)) * np.ones(shape)
    kinds = [centre + around, centre - around, anywhere, diagonal, signs * picked, rng.permuted(picked, axis=1)]
    return np.vstack(kinds)
