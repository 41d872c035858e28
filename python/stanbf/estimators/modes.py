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
# Where a spike is this many times higher than the proposal, a bridge leaves it to chains that cannot enter it.
_SPIKE_HEIGHT, _MOST_SPIKES, _MOST_PROBED = 10, 30, 500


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
    scales, in_order = draws.std(axis=0), target.in_order or np.asarray
    # A climb must be free to pass from one labelling to another.
    free = Target(lambda points: target(in_order(points)), target.gradient)
    starts = far_starts(draws, search.starts, rng)
    if target.gradient is None:
        least_covered = np.argsort(log_covered(starts) - free.finite(starts))
        starts = starts[least_covered[: max(2, search.differences // (_ITERATIONS * len(scales)))]]
    ends, heights = climb(free, starts, scales, _ITERATIONS)
    ends = in_order(ends)
    unseen = np.isfinite(heights) & (heights > log_covered(ends)) & ~_is_spurious(free, ends, draws[0], scales)
    peaks: list[Peak] = []
    while unseen.any() and len(peaks) < search.peaks:
        place = ends[np.argmax(np.where(unseen, heights, -np.inf))]
        root = laplace_root(free, place, scales)
        peaks.append(_weighed(target, place, root, log_covered, log_z, rng))
        squared_distances = np.sum(np.linalg.lstsq(root, np.nan_to_num(ends - place).T)[0] ** 2, axis=0)
        unseen &= squared_distances > 4 * len(scales)
    return peaks


def missed_spikes(target: Target, draws: Array, log_q: ArrayFunction, log_z: float, rng: Generator) -> list[Peak]:
    """The narrow peaks where one coordinate is 0, as under a spike-and-slab prior. No climb would come upon them.

    Args:
        target: The unnormalised density.
        draws: Posterior draws, (n, dimension).
        log_q: The log density of the proposal.
        log_z: The log integral that was found around the draws.
        rng: Gives the importance samples.
    """

    def log_covered(points: Array) -> Array:
        return np.asarray(log_q(points) + log_z + math.log(_SPIKE_HEIGHT))

    scales, draw = draws.std(axis=0), draws[len(draws) // 2]
    if len(scales) > _MOST_PROBED:
        return []
    zeroed = draw * (1 - np.eye(len(scales)))
    heights, above, below = (target.finite(zeroed + side * np.diag(scales) / 5) for side in (0, 1, -1))
    peaks = []
    for j in np.flatnonzero((heights > np.maximum(above, below) + 1) & (np.abs(draw) > scales / 5))[:_MOST_SPIKES]:
        if heights[j] > log_covered(zeroed[j : j + 1])[0]:
            offsets, widths = scales[j] * np.geomspace(1e-9, 0.2, 40), scales.copy()
            falls = heights[j] - target(zeroed[j] + offsets[:, None] * (np.arange(len(scales)) == j))
            widths[j] = offsets[np.argmax(falls > 0.5)]
            place = climb(target, zeroed[j : j + 1], widths, _ITERATIONS)[0][0]
            peaks.append(_weighed(target, place, laplace_root(target, place, widths), log_covered, log_z, rng))
    return peaks


def total_mass(peaks: list[Peak]) -> float:
    """That of all the peaks. It is NaN if any cannot be weighed."""
    return sum((peak.mass for peak in peaks), 0.0)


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


def _weighed(
    target: Target, place: Array, root: Array, log_covered: ArrayFunction, log_z: float, rng: Generator
) -> Peak:
    """The peak with the mass that is not covered, by importance sampling from the normal of place + root z.

    The largest weights are left out, so that one lucky point in a tail does not pass for a mode. Where components are
    tied at the peak, several points have one labelling, and the mass is overstated.
    """
    normals = rng.normal(size=(_POINTS, len(place)))
    points = place + normals @ root.T
    log_q = -0.5 * (normals**2 + math.log(2 * math.pi)).sum(axis=1) - np.linalg.slogdet(root)[1]
    if target.in_order and 4 * len(place) < _POINTS:
        points = target.in_order(points)
        values, vectors = np.linalg.eigh(np.nan_to_num(np.cov(points.T), posinf=0, neginf=0))
        place, root = points.mean(axis=0), vectors * np.sqrt(np.maximum(values, 1e-14 * values[-1]))
    log_p = target(points)
    log_weights = np.where(np.isfinite(log_p) & (log_p > log_covered(points)), log_p - log_q, -np.inf)
    return Peak(place, root, float(np.exp(log_sum_exp(np.sort(log_weights)[:-_TRIMMED]) - log_z)) / _POINTS)
