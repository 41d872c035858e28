"""The search for posterior mass that a proposal lacks because every chain missed it. No check on draws can see it."""

import math
from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array, ArrayFunction, Generator
from stanbf.estimators.optimize import climb, laplace_root
from stanbf.estimators.target import Target
from stanbf.numerics.quadrature import log_sum_exp

_ITERATIONS = 50
_POINTS = 512
_OVERFLOWING = 100.0
_TRIMMED = 4


@dataclass(frozen=True)
class Search:
    """How hard to look.

    Attributes:
        starts: The number of starts of each of six kinds.
        peaks: The most peaks to weigh.
        differences: Without gradients, each step costs one density for every dimension. This bounds their total.
    """

    starts: int = 10
    peaks: int = 3
    differences: int = 150_000


@dataclass(frozen=True)
class Peak:
    """A peak that the proposal does not cover.

    Attributes:
        place: (dimension,).
        root: A square root of the covariance of its Laplace approximation, (dimension, dimension).
        mass: Relative to the mass that was found. It is infinite if it overflows, and NaN if it cannot be weighed.
    """

    place: Array
    root: Array
    mass: float


def missed_peaks(
    target: Target, draws: Array, log_covered: ArrayFunction, log_z: float, search: Search, rng: Generator
) -> list[Peak]:
    """The highest peaks that are not covered, by optimisation from far starts, each weighed by importance sampling.

    Args:
        target: The unnormalised density.
        draws: Posterior draws, (n, dimension).
        log_covered: Maps points, (n, dimension), to the highest log density that the estimate could have seen
            there, (n,). Only points whose density is higher count.
        log_z: The log integral that was found around the draws.
        search: How hard to look.
        rng: Gives the starts and the importance samples.
    """
    scales = draws.std(axis=0)
    starts = far_starts(draws, search.starts, rng)
    if target.gradient is None:
        least_covered = np.argsort(log_covered(starts) - target.finite(starts))
        starts = starts[least_covered[: max(2, search.differences // (_ITERATIONS * len(scales)))]]
    ends, heights = climb(target, starts, scales, _ITERATIONS)
    unseen = np.isfinite(heights) & (heights > log_covered(ends)) & ~_is_spurious(target, ends, draws[0], scales)
    peaks: list[Peak] = []
    while unseen.any() and len(peaks) < search.peaks:
        place = ends[np.argmax(np.where(unseen, heights, -np.inf))]
        root = laplace_root(target, place, scales)
        peaks.append(Peak(place, root, float(np.exp(_log_mass_near(target, place, root, log_covered, rng) - log_z))))
        squared_distances = np.sum(np.linalg.lstsq(root, np.nan_to_num(ends - place).T)[0] ** 2, axis=0)
        unseen &= squared_distances > 4 * len(scales)
    return peaks


def largest_mass(peaks: list[Peak]) -> float:
    """That of the heaviest peak. It is 0 if there is none, and NaN if any cannot be weighed."""
    return float(np.max([0.0, *(peak.mass for peak in peaks)]))


def far_starts(draws: Array, of_each_kind: int, rng: Generator) -> Array:
    """Starts in rows: far around the draws, far around the origin, and draws with signs or labels switched."""
    shape = (of_each_kind, draws.shape[1])
    centre, scales = draws.mean(axis=0), draws.std(axis=0)
    widths = np.geomspace(1, 16, shape[0])[:, None]
    around, anywhere = 4 * widths * scales * rng.normal(size=shape), widths * rng.uniform(-2, 2, shape)
    picked = draws[rng.integers(len(draws), size=shape[0])]
    signs = np.where(rng.random(shape) < np.linspace(1, 0.2, shape[0])[:, None], -1, 1)
    diagonal = widths * rng.choice([-2, 2], (shape[0], 1)) * np.ones(shape)
    kinds = [centre + around, centre - around, anywhere, diagonal, signs * picked, rng.permuted(picked, axis=1)]
    return np.vstack(kinds)


def _is_spurious(target: Target, peaks: Array, draw: Array, scales: Array) -> Array:
    """Which climbs found rounding error and not a peak: those still steep where exp() is about to overflow."""
    flat = np.abs(target.slopes(peaks, scales) * scales).max(axis=1) < 0.1
    usually_small = np.abs(draw) < _OVERFLOWING / 2
    return np.asarray(~flat & (np.abs(peaks[:, usually_small]) > _OVERFLOWING).any(axis=1))


def _log_mass_near(target: Target, peak: Array, root: Array, log_covered: ArrayFunction, rng: Generator) -> float:
    """The log mass that is not covered, by importance sampling from the normal distribution of peak + root z.

    The largest weights are left out, so that one lucky point in a tail does not pass for a mode.
    """
    normals = rng.normal(size=(_POINTS, len(peak)))
    points = peak + normals @ root.T
    log_q = -0.5 * (normals**2 + math.log(2 * math.pi)).sum(axis=1) - np.linalg.slogdet(root)[1]
    log_p = target(points)
    log_weights = np.where(np.isfinite(log_p) & (log_p > log_covered(points)), log_p - log_q, -np.inf)
    return float(log_sum_exp(np.sort(log_weights)[:-_TRIMMED])) - math.log(_POINTS)
