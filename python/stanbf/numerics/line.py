"""Integrals over a whole range, bounded or not, of a density whose shape is unknown."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from stanbf.arrays import Array, ArrayFunction
from stanbf.numerics.quadrature import TAIL_DEPTH, Integral, integrate, locate_peak, widening_edges

# How far along an axis a density is evaluated. Beyond, it is continued as a power law.
_REACH = 100.0
# A tail that falls more slowly than this, per unit of the axis, has no finite integral.
_SLOWEST_DECAY = 1e-6
_AROUND_A_MARK = np.outer([-1, 1], [1e-7, 1e-5, 1e-3, 0.1]).ravel()


@dataclass(frozen=True)
class Axis:
    """Maps the real line onto (lower, upper), such that a power law at either end becomes exponential."""

    lower: float = -math.inf
    upper: float = math.inf

    @property
    def _bounds(self) -> int:
        return math.isfinite(self.lower) + math.isfinite(self.upper)

    def value(self, u: Array) -> Array:
        with np.errstate(over="ignore"):
            if self._bounds == 2:
                return np.asarray(self.lower + (self.upper - self.lower) * expit(u))
            if self._bounds == 0:
                return np.asarray(np.sinh(u))
            return np.asarray(self.lower + np.exp(u) if self.upper == math.inf else self.upper - np.exp(-u))

    def position(self, x: Array) -> Array:
        if self._bounds == 0:
            return np.asarray(np.arcsinh(x))
        x = np.clip(x, self.lower, self.upper)
        with np.errstate(divide="ignore"):
            above = np.log(x - self.lower) if math.isfinite(self.lower) else 0.0
            below = np.log(self.upper - x) if math.isfinite(self.upper) else 0.0
        return np.asarray(above - below)

    def log_slope(self, u: Array) -> Array:
        if self._bounds == 2:
            return np.asarray(math.log(self.upper - self.lower) + log_expit(u) + log_expit(-u))
        if self._bounds == 0:
            return np.asarray(np.logaddexp(u, -u) - math.log(2))
        return u if self.upper == math.inf else -u

    def reach(self) -> tuple[float, float]:
        """The positions beyond which a value is too close to its bound for floating point."""
        margin = 1e-9 if self._bounds < 2 else min(1e-9, 1e-3 * (self.upper - self.lower) / self._size())
        ends = [
            bound + side * margin * abs(bound) if math.isfinite(bound) else bound
            for side, bound in ((1, self.lower), (-1, self.upper))
        ]
        low, high = np.clip(self.position(np.array(ends)), -_REACH, _REACH)
        return float(low), float(high)

    def _size(self) -> float:
        return max(abs(self.lower), abs(self.upper))


def integrate_line(
    log_f: ArrayFunction, reach: tuple[float, float], marks: ArrayLike = ()
) -> tuple[ArrayFunction, Integral]:
    """Integrate a function of position on an axis. The integral is +inf if a tail does not decay.

    Also returns the function with its tails continued beyond the `reach` of floating point, where
    priors such as gamma(0.001, 0.001) keep half of their mass. `marks` are where a narrow spike may hide.
    """
    low, high = reach
    ends = log_f(np.array([low, low + 1, low + 2, high, high - 1, high - 2])).reshape(2, 3)
    alive = np.asarray(np.isfinite(ends).all(axis=1))
    steps = np.diff(np.where(alive[:, None], ends, np.arange(3.0)), axis=1)
    decay = steps[:, 0]

    def continued(u: Array) -> Array:
        inside = np.clip(u, low, high)
        return np.asarray(log_f(inside) - np.where(u < low, decay[0], decay[1]) * np.abs(u - inside))

    if (decay < _SLOWEST_DECAY).any():
        return continued, Integral(math.inf, 0.0, np.array([low, high]))
    near = np.arange(-16, 16.01, 0.125)
    grid = np.unique(np.clip(np.concatenate([np.linspace(low, high, 41), near]), low, high))
    peak, width = locate_peak(log_f, grid)
    beyond = np.where(alive, TAIL_DEPTH / decay, 0.0)
    edges = np.concatenate(
        [
            widening_edges(peak, width, low - beyond[0], high + beyond[1]),
            np.clip([low, -16, -8, -4, -2, -1, -0.1, -0.01, 0, 0.01, 0.1, 1, 2, 4, 8, 16, high], low, high),
            np.clip(np.add.outer(marks, _AROUND_A_MARK).ravel(), low, high),
        ]
    )
    integral = integrate(continued, np.unique(edges), tolerance=1e-10)
    if not math.isfinite(integral.log_value):
        return continued, integral
    # Where a continued tail holds mass, it is only as good as the tail was straight.
    tails = np.exp(np.where(alive, ends[:, 0], -np.inf) - integral.log_value) / decay
    bend = np.minimum(np.abs(steps[:, 1] - decay) / decay**2, 1.0)
    return continued, replace(integral, error=integral.error + float(tails @ bend))
