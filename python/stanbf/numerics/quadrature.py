"""Adaptive Gauss-Legendre quadrature of a function given by its log."""

import math
from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array, ArrayFunction

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
# One rule over the whole panel, then one over each half. Their difference estimates the error.
_POINTS = np.concatenate([(_NODES + 1) / 2, (_NODES + 1) / 4, (_NODES + 3) / 4])
_WHOLE = np.concatenate([_WEIGHTS / 2, np.zeros(24)])
_HALVES = np.concatenate([np.zeros(12), _WEIGHTS / 4, _WEIGHTS / 4])
_MAX_ROUNDS = 50
_MAX_PANELS = 400
# A tail is dropped once the integrand has fallen by this many factors of e.
TAIL_DEPTH = 50.0


@dataclass(frozen=True)
class Integral:
    """`error` is relative. `edges` are those of the panels that the refinement ended with."""

    log_value: float
    error: float
    edges: Array


def log_sum_exp(values: Array, axis: int | None = None) -> Array:
    """As SciPy's `logsumexp`, without its overhead, which outweighs the sum on small arrays."""
    top = np.max(values, axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.sum(np.exp(values - top), axis=axis)) + np.squeeze(top, axis))


def widening_edges(peak: float, width: float, low: float, high: float) -> Array:
    """Panels over [low, high] that start at `width` beside the peak and double away from it."""
    doublings = math.ceil(math.log2(max((high - low) / width, 2.0)))
    steps = width * 2.0 ** np.arange(doublings + 1)
    return np.unique(np.clip(np.concatenate([peak - steps, [peak], peak + steps]), low, high))


def integrate(log_f: ArrayFunction, edges: Array, tolerance: float = 1e-11) -> Integral:
    """Integrate exp(log_f) from the first edge to the last, halving panels until they agree."""
    starts, widths = edges[:-1], np.diff(edges)
    kept = [edges[-1:]]
    top, total, error = -math.inf, 0.0, 0.0
    for round_ in range(_MAX_ROUNDS):
        logs = log_f((starts[:, None] + widths[:, None] * _POINTS).ravel()).reshape(len(starts), -1)
        highest = max(top, float(logs.max()))
        if not math.isfinite(highest):
            return Integral(highest, 0.0, edges)
        total, error, top = total * math.exp(top - highest), error * math.exp(top - highest), highest
        values = np.exp(logs - top)
        masses = values @ _HALVES * widths
        errors = np.abs(masses - values @ _WHOLE * widths)
        # The logs themselves are only good to a few units in their last place.
        rough = errors > max(tolerance, 2e-15 * abs(top)) * (total + masses.sum())
        if round_ == _MAX_ROUNDS - 1 or rough.sum() > _MAX_PANELS:
            rough[:] = False
        total += masses[~rough].sum()
        error += errors[~rough].sum()
        kept.append(starts[~rough])
        if not rough.any():
            break
        half = widths[rough] / 2
        starts, widths = np.concatenate([starts[rough], starts[rough] + half]), np.tile(half, 2)
    return Integral(top + math.log(total), error / total, np.sort(np.concatenate(kept)))


def locate_peak(log_f: ArrayFunction, grid: Array) -> tuple[float, float]:
    """Zoom in on the highest point of a grid. Returns it, and a step over which log_f changes little."""
    for _ in range(12):
        values = log_f(grid)
        best = int(np.argmax(values))
        around = [max(best - 1, 0), min(best + 1, len(grid) - 1)]
        peak, (left, right) = float(grid[best]), grid[around]
        if not np.isfinite(values[best]) or values[best] - values[around].min() < 1:
            break
        grid = np.unique(np.append(np.linspace(left, right, 33), peak))
    return peak, max(float(right - left) / 2, 1e-15 * (1 + abs(peak)))
