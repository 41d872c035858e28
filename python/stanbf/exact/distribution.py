"""A distribution of one parameter, known through quadrature."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from stanbf.arrays import Array, ArrayFunction
from stanbf.numerics.line import Axis
from stanbf.numerics.quadrature import Integral, integrate

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)
_CELLS_PER_PANEL = 48


@dataclass(frozen=True)
class Distribution:
    """The methods follow SciPy's frozen distributions, so a posterior can serve as the next prior.

    `log_f` is the unnormalised log density of the position on `axis`, and `integral` its integral.
    """

    log_f: ArrayFunction
    axis: Axis
    integral: Integral
    lower: float
    upper: float

    def support(self) -> tuple[float, float]:
        return self.lower, self.upper

    def logpdf(self, x: ArrayLike) -> Array:
        values = np.asarray(x, dtype=float)
        u = self.axis.position(values)
        inside = (values >= self.lower) & (values <= self.upper) & np.isfinite(u)
        logs = np.full(values.shape, -np.inf)
        if inside.any():
            logs[inside] = self.log_f(u[inside]) - self.axis.log_slope(u[inside]) - self.integral.log_value
        return logs

    def pdf(self, x: ArrayLike) -> Array:
        return np.asarray(np.exp(self.logpdf(x)))

    def probability(self, low: float = -math.inf, high: float = math.inf) -> float:
        """P(low <= parameter <= high)."""
        first, last = self.axis.position(np.array([low, high]))
        edges = np.unique(np.clip(self.integral.edges, first, last))
        if low >= high or len(edges) < 2 or not np.isfinite(edges).all():
            return 0.0
        return min(math.exp(integrate(self.log_f, edges).log_value - self.integral.log_value), 1.0)

    def mean(self) -> float:
        _, nodes, masses = self._cells
        held = masses > 0
        return float(np.sum(self.axis.value(nodes[held]) * masses[held]))

    def ppf(self, q: ArrayLike) -> Array:
        edges, _, masses = self._cells
        cumulative = np.concatenate([[0.0], np.cumsum(masses.sum(axis=1))])
        return self.axis.value(np.interp(np.asarray(q, dtype=float), cumulative, edges))

    def hdi(self, prob: float = 0.94) -> tuple[float, float]:
        """The shortest interval that holds `prob`."""
        below = np.linspace(0, 1 - prob, 1001)
        lows, highs = self.ppf(below), self.ppf(below + prob)
        best = int(np.argmin(highs - lows))
        # The width is flat around its minimum. Where the densities at the two ends cross is sharper.
        near = slice(max(best - 20, 1), min(best + 21, len(below) - 1))
        with np.errstate(invalid="ignore"):
            gaps = self.logpdf(lows[near]) - self.logpdf(highs[near])
        if gaps[0] < 0 < gaps[-1]:
            return float(np.interp(0, gaps, lows[near])), float(np.interp(0, gaps, highs[near]))
        return float(lows[best]), float(highs[best])

    @cached_property
    def _cells(self) -> tuple[Array, Array, Array]:
        """A fine partition: its edges (n + 1), and each cell's nodes and their masses (n, 3)."""
        panels = self.integral.edges
        places = np.arange((len(panels) - 1) * _CELLS_PER_PANEL + 1) / _CELLS_PER_PANEL
        edges = np.interp(places, np.arange(len(panels)), panels)
        half = np.diff(edges)[:, None] / 2
        nodes = edges[:-1, None] + half * (_NODES + 1)
        logs = self.log_f(nodes.ravel()).reshape(nodes.shape)
        masses = np.exp(logs - self.integral.log_value) * half * _WEIGHTS
        return edges, nodes, masses / masses.sum()
