"""The integral of a density that has no draws yet, such as a posterior under a hypothesis or under another prior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.errors import EstimationError
from stanbf.marglik.estimate import Estimate
from stanbf.marglik.hmc import CHAINS, hamiltonian_draws
from stanbf.marglik.policy import MOST_ATTEMPTS, THRIFT, Chains, Trial, integrate
from stanbf.marglik.problems import ERROR, NOT_CONVERGED, POOR_OVERLAP, Problem
from stanbf.marglik.progress import Progress, silent
from stanbf.marglik.proposals.choice import MAX_DENSE_DIMENSION, fewest_draws
from stanbf.marglik.proposals.mixture import MOST_MIXED_DIMENSIONS
from stanbf.marglik.target import Target
from stanbf.marglik.weighted.shares import Scatter

_LENGTH = 128
_MORE_EFFORT = 3
# A bridge with less overlap leans on the draws, and chains this short may have missed a funnel's neck unnoticed.
# In few dimensions a flow fits all but the neck, and importance sampling is cheap.
_CLOSE_FIT, _CLOSE_FIT_IF_SMALL, _SMALL = 0.95, 0.992, 8
_STARTS_SEARCHED = 16


@dataclass(frozen=True)
class Afresh:
    """A log integral and its error, which are NaN if there is no estimate at all.

    Attributes:
        draws: They follow the density if there are no problems, (chain, draw, dimension).
        modes: The places of any peaks that were found beyond the chains.
        estimate: The one that was taken, with its diagnostics and its proposal.
        scatter: If it was found as a share of a known integral, each replicate's part in the error of that share.
            `mcse` is then the share's alone.
    """

    log_value: float
    mcse: float
    problems: tuple[Problem, ...]
    draws: Array
    modes: tuple[Array, ...] = ()
    estimate: Estimate | None = None
    scatter: Scatter | None = None


def integrate_afresh(
    target: Target,
    starts: Array,
    *,
    evaluations: int,
    seed: int,
    mcse: float | None,
    names: Sequence[str],
    rough: bool = False,
    growth: float = 1,
    progress: Progress = silent,
) -> Afresh:
    """Sample a density by Hamiltonian Monte Carlo, and integrate it.

    Args:
        target: The unnormalised density, with its gradient.
        starts: Points with about its spread, (n, dimension). They need not be near its mass.
        evaluations: A cap on the bridge's proposal points.
        seed: Makes the result repeatable.
        mcse: A standard error to aim for.
        names: A label for each coordinate.
        rough: Take the first estimate, from fewer draws, whatever its problems.
        growth: To reach `mcse`, the chains may become this many times as long.
        progress: Is told of each step that lowers the error.

    Examples:
        >>> target = Target(lambda x: -0.5 * np.sum((x - 30) ** 2, axis=1), lambda x: 30 - x)
        >>> starts = np.random.default_rng(1).normal(size=(500, 2))
        >>> round(integrate_afresh(target, starts, evaluations=4096, seed=1, mcse=None, names="ab").log_value, 2)
        1.84
    """
    dimension, rng = starts.shape[1], np.random.default_rng([seed, 0xAF5])
    if not dimension:
        return Afresh(float(target(starts[:1])[0]), 0.0, (), np.empty((1, 1, 0)))
    fewest = fewest_draws(CHAINS, dimension if dimension <= MAX_DENSE_DIMENSION else 0)
    length = max(_LENGTH // (4 if rough else 1), fewest)
    # Chains that lag behind are dropped in the warm-up, though they may be in a wide mode of their own.
    searched = target.starting_also_from(starts[rng.integers(len(starts), size=_STARTS_SEARCHED)])
    sampler = _Hamiltonian(searched, evaluations, names, growth * length, rng)
    attempts = 1 if rough else MOST_ATTEMPTS
    try:
        first = sampler.run(starts, length, 1)
        found = integrate(first, sampler, seed=seed, names=names, mcse=mcse, attempts=attempts, progress=progress)
    except (EstimationError, np.linalg.LinAlgError) as error:
        return Afresh(math.nan, math.nan, (ERROR.found(error=error),), starts[None])
    estimate = found.estimate
    return Afresh(estimate.log_integral, estimate.mcse, estimate.problems, found.best.draws, found.modes, estimate)


@dataclass(frozen=True, kw_only=True)
class _ShortChains(Chains):
    """Many short chains. `effort` multiplied their warm-up."""

    effort: int
    names: Sequence[str]

    def judged(self, estimate: Estimate, draws: Array) -> Estimate:
        """See `Chains.judged`."""
        if estimate.diagnostics.method == "importance":
            return estimate
        problems, overlap = list(estimate.problems), estimate.diagnostics.overlap
        # R-hat overlooks one chain among so many. One that never enters the usual chain's range is in another mode.
        lows, highs = draws.min(axis=1), draws.max(axis=1)
        if len(apart := np.argwhere((lows > np.median(highs, axis=0)) | (highs < np.median(lows, axis=0)))):
            problems.append(NOT_CONVERGED.found(rhat=math.inf, name=self.names[apart[0, 1]]))
        enough = _CLOSE_FIT_IF_SMALL if draws.shape[2] <= _SMALL else _CLOSE_FIT
        if self.effort == 1 and overlap < enough and not problems:
            problems.append(replace(POOR_OVERLAP, limit=enough).found(overlap=overlap))
        return replace(estimate, problems=tuple(problems))


@dataclass(frozen=True)
class _Hamiltonian:
    """A `Sampler`, whose chains may have up to `longest` draws."""

    target: Target
    evaluations: int
    names: Sequence[str]
    longest: float
    rng: Generator

    def run(self, starts: Array, length: int, effort: int) -> _ShortChains:
        with np.errstate(all="ignore"):
            draws = hamiltonian_draws(self.target, starts, length, self.rng, effort=effort)
        thrift = THRIFT if starts.shape[1] > MOST_MIXED_DIMENSIONS else 1
        return _ShortChains(
            target=self.target,
            draws=draws,
            evaluations=self.evaluations,
            thrift=thrift,
            effort=effort,
            names=self.names,
        )

    def with_more_care(self, failed: Trial[_ShortChains], heading: str) -> _ShortChains:
        draws = failed.chains.draws
        return self.run(np.concatenate(draws), _MORE_EFFORT * draws.shape[1], _MORE_EFFORT)

    def most_growth(self, chains: _ShortChains) -> float:
        return self.longest / int(chains.draws.shape[1])

    def longer(self, chains: _ShortChains, factor: float, heading: str) -> _ShortChains:
        return self.run(np.concatenate(chains.draws), math.ceil(factor * chains.draws.shape[1]), chains.effort)
