"""Tempered sequential Monte Carlo (Del Moral, Doucet and Jasra, 2006). It uses no posterior draws.

Particles move from a wide Student t at the mode to the posterior. A pilot run chooses the temperatures
and the moves. With those fixed, each further run is unbiased and independent of the others.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from stanbf.arrays import Array, Generator
from stanbf.errors import InputError
from stanbf.estimators.optimize import climb, curvature_root
from stanbf.estimators.target import Target
from stanbf.numerics.conditions import reproducible
from stanbf.numerics.quadrature import log_sum_exp
from stanbf.result import Problem

MAX_DIMENSION = 100
_RUNS, _PARTICLES = 24, 1000
_KEPT_SHARE = 0.7
_MOST_STAGES = 200
_MOST_SCATTER = 0.5
_FREEDOM = 5.0
_START_WIDTH = 1.5


@dataclass(frozen=True)
class SmcEstimate:
    """`particles` is (run, particle, dimension)."""

    log_integral: float
    mcse: float
    particles: Array
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class _StudentT:
    centre: Array
    root: Array

    def draw(self, rng: Generator, count: int) -> Array:
        radii = np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (count, 1)))
        return np.asarray(self.centre + radii * rng.normal(size=(count, len(self.centre))) @ self.root.T)

    def log_density(self, x: Array) -> Array:
        half = len(self.centre) / 2
        squares = np.sum(((x - self.centre) @ np.linalg.inv(self.root).T) ** 2, axis=1)
        constant = gammaln(_FREEDOM / 2 + half) - gammaln(_FREEDOM / 2) - half * math.log(_FREEDOM * math.pi)
        kernel = -(_FREEDOM / 2 + half) * np.log1p(squares / _FREEDOM)
        return np.asarray(constant - np.linalg.slogdet(self.root)[1] + kernel)


class _Particles:
    """Several runs at once. `x` is (run * particle, dimension), and `ratio` is log(target / start) there."""

    def __init__(self, target: Target, start: _StudentT, runs: int, rng: Generator) -> None:
        self._target, self._start, self._rng = target, start, rng
        self.x = start.draw(rng, runs * _PARTICLES)
        self.ratio = target.finite(self.x) - start.log_density(self.x)
        self.heat, self.log_z = 0.0, np.zeros(runs)

    def next_heat(self) -> float:
        """The highest temperature that keeps most of the effective sample size, by bisection."""
        ratio = self.ratio[np.isfinite(self.ratio)]
        low, high = 0.0, 2 * (1 - self.heat)
        for _ in range(40):
            step = (low + high) / 2
            size = np.exp(2 * log_sum_exp(step * ratio) - log_sum_exp(2 * step * ratio))
            low, high = (step, high) if size > _KEPT_SHARE * len(ratio) else (low, step)
        return min(self.heat + high, 1.0)

    def warm_to(self, heat: float) -> None:
        """Reweight, then resample each run systematically."""
        logs = (heat - self.heat) * self.ratio.reshape(-1, _PARTICLES)
        totals = log_sum_exp(logs, axis=1)
        offsets = np.arange(len(logs))[:, None]
        cumulative = offsets + np.minimum(np.cumsum(np.exp(logs - totals[:, None]), axis=1), 1)
        teeth = offsets + (np.arange(_PARTICLES) + self._rng.random(offsets.shape)) / _PARTICLES
        chosen = np.minimum(np.searchsorted(cumulative.ravel(), teeth.ravel()), logs.size - 1)
        self.x, self.ratio = self.x[chosen], self.ratio[chosen]
        self.heat, self.log_z = heat, self.log_z + totals - math.log(_PARTICLES)

    def move(self, guide: _StudentT) -> None:
        """Metropolis-Hastings: independent proposals from `guide`, then a random walk of its shape."""
        count, dimension = self.x.shape
        for _ in range(1 + dimension // 10):
            fresh = guide.draw(self._rng, count)
            self._accept(fresh, guide.log_density(self.x) - guide.log_density(fresh))
            steps = self._rng.normal(size=self.x.shape) @ guide.root.T
            self._accept(self.x + 2.38 / math.sqrt(dimension) * steps, np.zeros(count))

    def _accept(self, proposed: Array, correction: Array) -> None:
        base = self._start.log_density(proposed)
        ratio = self._target.finite(proposed) - base
        gain = base - self._start.log_density(self.x) + self.heat * (ratio - self.ratio) + correction
        accepted = np.log(self._rng.random(len(gain))) < gain
        self.x[accepted], self.ratio[accepted] = proposed[accepted], ratio[accepted]


def sequential_monte_carlo(target: Target, dimension: int, seed: int, width: float | None = None) -> SmcEstimate:
    """With `width`, the particles start that far around the origin, and not around the mode."""
    if dimension > MAX_DIMENSION:
        raise InputError(f"--method smc handles up to {MAX_DIMENSION} dimensions, not {dimension}.")
    rng = np.random.default_rng([seed, 0x53C])
    with reproducible():
        start = _StudentT(np.zeros(dimension), width * np.eye(dimension)) if width else _at_mode(target, dimension, rng)
        pilot, runs = _Particles(target, start, 2, rng), _Particles(target, start, _RUNS, rng)
        for stage in range(1, _MOST_STAGES + 1):
            if not np.isfinite(pilot.ratio).any():
                runs.log_z[:] = math.nan
                break
            heat = 1.0 if stage == _MOST_STAGES else pilot.next_heat()
            pilot.warm_to(heat)
            runs.warm_to(heat)
            if not np.std(runs.log_z) < 2 * _MOST_SCATTER:
                break
            covariance = np.cov(pilot.x.T) + 1e-6 * start.root @ start.root.T
            guide = _StudentT(pilot.x.mean(axis=0), np.linalg.cholesky(covariance))
            pilot.move(guide)
            runs.move(guide)
            if heat == 1:
                break
        log_z = float(log_sum_exp(runs.log_z)) - math.log(_RUNS)
        mcse = float(np.exp(runs.log_z - log_z).std(ddof=1)) / math.sqrt(_RUNS)
        particles = runs.x.reshape(_RUNS, _PARTICLES, dimension)
        if np.std(runs.log_z) < _MOST_SCATTER:
            return SmcEstimate(log_z, mcse, particles)
    message = "the independent runs of sequential Monte Carlo disagree widely. Use --method bridge."
    return SmcEstimate(math.nan, math.nan, particles, (Problem("runs_disagree", message),))


def _at_mode(target: Target, dimension: int, rng: Generator) -> _StudentT:
    peaks, heights = climb(target, rng.uniform(-2, 2, (8, dimension)), np.ones(dimension), 500)
    mode = peaks[np.argmax(heights)]
    return _StudentT(mode, _START_WIDTH * curvature_root(target, mode, np.ones(dimension)))
