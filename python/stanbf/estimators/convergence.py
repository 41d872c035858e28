"""Whether Markov chains have converged, by ArviZ's rank-normalised R-hat and effective sample size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stanbf.arrays import Array
from stanbf.result import Problem

MAX_RHAT = 1.05
# Ranking is slow, so among many coordinates only those that look worst by cheaper measures are ranked.
_RANKED = 6
_STUCK_SHARE = 0.95
# A ratio so small that the Pareto fit would overflow on it.
_NEGLIGIBLE = 1e-200


@dataclass(frozen=True)
class Convergence:
    """The worst values among the parameters and the log density."""

    rhat: float
    ess: float


def assess(draws: Array, log_p: Array, names: Sequence[str], least_ess: int) -> tuple[Convergence, list[Problem]]:
    """`draws` is (chain, draw, dimension) and `log_p` is (chain, draw)."""
    suspects = _suspects(draws)
    series = _two_chains(np.concatenate([draws[:, :, suspects].transpose(2, 0, 1), log_p[None]]))
    labels = [*(f"`{names[i]}`" for i in suspects), "the log density"]
    if np.ptp(log_p) == 0:
        series = series[:-1]
    rhats = np.nan_to_num(_arviz().rhat(series), nan=np.inf)
    sizes = np.nan_to_num(_arviz().ess(series, method="bulk"))
    summary = Convergence(float(rhats.max()), float(sizes.min()))

    problems = []
    repeats = (np.diff(draws[:, :, suspects], axis=1) == 0).all(axis=2).mean(axis=1)
    for chain in np.flatnonzero(repeats > _STUCK_SHARE):
        problems.append(
            Problem(
                "stuck_chain",
                f"chain {chain + 1} is stuck: {repeats[chain]:.0%} of its draws repeat the one before. "
                "Reparameterise, or give other starting values.",
            )
        )
    if summary.rhat > MAX_RHAT:
        problems.append(
            Problem(
                "not_converged",
                f"the chains disagree: R-hat is {summary.rhat:.2f} for {labels[rhats.argmax()]}, above {MAX_RHAT}. "
                "Sample for longer, reparameterise, or look for separate modes.",
            )
        )
    if summary.ess < least_ess:
        problems.append(
            Problem(
                "low_ess",
                f"the effective sample size is {summary.ess:.0f} for {labels[sizes.argmin()]}, below {least_ess}. "
                "Raise --samples, or reparameterise.",
            )
        )
    return summary, problems


def effective_size(values: Array) -> float:
    """How many independent draws would give as precise a mean as `values`, (chain, draw).

    Where that cannot be estimated, each chain counts as one draw.
    """
    spread = values.std()
    if spread == 0:
        return float(values.size)
    size = float(_arviz().ess(_two_chains((values - values.mean()) / spread), method="mean"))
    return size if size > 0 else float(len(values))


def _two_chains(values: Array) -> Array:
    """R-hat is not defined for one chain, so that is cut in two."""
    if values.shape[-2] > 1:
        return values
    half = values.shape[-1] // 2
    return values[..., : 2 * half].reshape(*values.shape[:-2], 2, half)


def _suspects(draws: Array) -> Array:
    """The coordinates whose mean or spread varies most between stretches of the chains."""
    chains, length, dimension = draws.shape
    scales = draws.std(axis=(0, 1)) + 1e-300
    worst = []
    for pieces, statistic in ((2, np.mean), (2, np.std), (10, np.mean)):
        blocks = draws[:, : length // pieces * pieces].reshape(chains * pieces, -1, dimension)
        worst.append(np.argsort(-statistic(blocks, axis=1).std(axis=0) / scales, kind="stable")[:_RANKED])
    return np.unique(worst)


def _arviz() -> Any:
    from arviz_stats.base import array_stats

    return array_stats


def tail_shape(values: Array) -> float | None:
    """The Pareto k of the upper tail. Above 0.5, the variance of such values cannot be estimated well.

    None if no tail can be fitted, because too many of the largest values are tied.
    """
    # The fit takes its scale from the tail's lower quartile. If that is zero, ArviZ returns its prior without a word.
    tail = np.sort(values)[-int(3 * math.sqrt(len(values))) - 1 :]
    excess = tail[1:] - tail[0]
    if not excess[int(len(excess) / 4 + 0.5) - 1] > _NEGLIGIBLE * excess[-1]:
        return None
    try:
        shape = float(_arviz().pareto_khat(values, chain_axis=None, draw_axis=-1, tail="right", r_eff=1))
    except ValueError:
        return None
    return shape if math.isfinite(shape) else None
