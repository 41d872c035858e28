"""Integrals in up to three dimensions, by Gauss-Legendre rules on cells that are halved until the sum settles."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

#: A hundredth of the smallest error that stanbf usually reports.
TOLERANCE = 1e-6
#: No more cells are halved after this many evaluations, which take a few tenths of a second.
BUDGET = 1_200_000
#: Nodes along each side of a cell, by dimension.
NODES = {1: 10, 2: 7, 3: 5}
#: A cell that was never halved may hold this many times the mass that its nodes show.
DISTRUST = 1e3
#: Points are evaluated in batches that fit the processor's cache.
BATCH = 8192

Peak = tuple[float, float]


@dataclass(frozen=True)
class Truth:
    """A logarithm, and a bound on its error."""

    value: float
    error: float = 1e-9

    def __sub__(self, other: "Truth") -> "Truth":
        return Truth(self.value - other.value, self.error + other.error)


@dataclass(frozen=True)
class Axis:
    """One variable x, as an increasing function of a coordinate u in which its density is smooth."""

    edges: np.ndarray  # of the first cells, in u
    to_x: Callable
    to_u: Callable
    log_jacobian: Callable

    def cut_at(self, points: Sequence[float]) -> "Axis":
        """With further edges, as a kink or a narrow peak needs. Points out of range are ignored."""
        with np.errstate(all="ignore"):
            cuts = self.to_u(np.asarray(points, float))
        return replace(self, edges=np.union1d(self.edges, cuts[(cuts > self.edges[0]) & (cuts < self.edges[-1])]))

    def around(self, *peaks: Peak) -> "Axis":
        """With edges about each (centre, width)."""
        return self.cut_at([centre + width * step for centre, width in peaks for step in (-8, -3, 0, 3, 8)])

    def within(self, low: float, high: float) -> "Axis":
        with np.errstate(all="ignore"):
            ends = self.to_u(np.clip([low, high], *self.to_x(self.edges[[0, -1]])))
        return replace(self, edges=np.unique(np.clip(self.edges, *ends)))


def _mirrored(*edges: float) -> np.ndarray:
    return np.union1d(edges, np.negative(edges))


def real(centre: float, width: float) -> Axis:
    """The whole line, as centre + width sinh(u), out to where a Cauchy's tail is negligible."""
    return Axis(
        _mirrored(0, 1.2, 2.4, 4, 7, 12, 24),
        lambda u: centre + width * np.sinh(u),
        lambda x: np.arcsinh((x - centre) / width),
        lambda u: np.log(width * np.cosh(u)),
    )


def positive(typical: float) -> Axis:
    """The positive numbers, as typical exp(u), out to where a tail like x^-1.4 is negligible."""
    return Axis(
        _mirrored(0, 1, 2.2, 4.5, 9, 20, 50),
        lambda u: typical * np.exp(u),
        lambda x: np.log(x / typical),
        lambda u: u + math.log(typical),
    )


def proportion() -> Axis:
    """From 0 to 1 by the logit, for a density with a power of x or of 1 - x."""
    return Axis(
        _mirrored(0, 1, 2.2, 4.5, 9, 18, 34),
        special.expit,
        special.logit,
        lambda u: special.log_expit(u) + special.log_expit(-u),
    )


def correlation() -> Axis:
    """From -1 to 1 by Fisher's z."""
    return Axis(_mirrored(0, 0.6, 1.3, 2.5, 5, 9, 16), np.tanh, np.arctanh, lambda u: -2 * np.log(np.cosh(u)))


def interval(low: float, high: float, cells: int = 8) -> Axis:
    return Axis(np.linspace(low, high, cells + 1), np.asarray, np.asarray, np.zeros_like)


def log_integral(log_density: Callable, axes: Sequence[Axis]) -> Truth:
    """The error is the sum, over the cells, of the change that their last halving made.

    Args:
        log_density: Takes a column, (point, 1), for each axis. It returns one value for each point.
        axes: Their edges must come near each peak, since a cell in which no node sees any mass is not halved.
    """
    if not axes:
        return Truth(float(np.squeeze(log_density())))
    corners = _grid([0, 1], len(axes))
    starts = np.array(list(itertools.product(*(axis.edges[:-1] for axis in axes))))
    sides = np.array(list(itertools.product(*(np.diff(axis.edges) for axis in axes))))
    log_masses = _log_masses(log_density, axes, starts, sides)
    log_errors = log_masses + math.log(DISTRUST)
    evaluations = 0
    while True:
        total = special.logsumexp(log_masses)
        errors = np.exp(log_errors - total)
        if errors.sum() < TOLERANCE or evaluations > BUDGET:
            return Truth(float(total), float(errors.sum()) + 1e-9)
        order = np.argsort(errors)
        # Errors fall fast, so the worst cells come first, and those that hold half the tolerance stay as they are.
        settled = np.searchsorted(np.cumsum(errors[order]), max(TOLERANCE / 2, errors.sum() / 100))
        kept, halved = order[:settled], order[settled:]
        new_starts = (starts[halved, None] + corners * sides[halved, None] / 2).reshape(-1, len(axes))
        new_sides = np.repeat(sides[halved] / 2, len(corners), axis=0)
        new_masses = _log_masses(log_density, axes, new_starts, new_sides)
        evaluations += len(new_masses) * NODES[len(axes)] ** len(axes)
        with np.errstate(divide="ignore"):
            before, after = log_masses[halved], special.logsumexp(new_masses.reshape(len(halved), -1), axis=1)
            top = np.maximum(np.maximum(before, after), total)
            change = top + np.log(np.abs(np.exp(after - top) - np.exp(before - top)) / len(corners))
        starts, sides = np.vstack([starts[kept], new_starts]), np.vstack([sides[kept], new_sides])
        log_masses = np.concatenate([log_masses[kept], new_masses])
        log_errors = np.concatenate([log_errors[kept], np.repeat(change, len(corners))])


def _grid(values: Sequence[float], dimension: int) -> np.ndarray:
    return np.array(list(itertools.product(values, repeat=dimension)))


def _log_masses(log_density: Callable, axes: Sequence[Axis], starts: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """The log integral over each cell. `starts` and `sides` are (cell, axis)."""
    nodes, weights = special.roots_sh_legendre(NODES[len(axes)])
    points = (starts[:, None] + sides[:, None] * _grid(nodes, len(axes))).reshape(-1, len(axes))
    values = np.empty(len(points))
    with np.errstate(all="ignore"):
        for first in range(0, len(points), BATCH):
            columns = list(zip(axes, points[first : first + BATCH].T[:, :, None], strict=True))
            log_jacobian = sum(axis.log_jacobian(u) for axis, u in columns)
            density = log_density(*(axis.to_x(u) for axis, u in columns))
            values[first : first + BATCH] = np.ravel(density) + log_jacobian.ravel()
        if not np.all(values < np.inf):
            raise FloatingPointError("a log density is NaN or +inf")
        weighted = values.reshape(len(starts), -1) + np.log(_grid(weights, len(axes))).sum(axis=1)
        return special.logsumexp(weighted, axis=1) + np.log(sides).sum(axis=1)
