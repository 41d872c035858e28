"""One fold of the cross-fitting: half of the draws, beside points from a proposal fitted to the other half.

All that the bridge needs of a point is its log ratio, log(density / proposal).

The proposal points come in replicates. Each is the same scrambled Sobol set under a random digital shift of its
own. It is unbiased and, given the scramble, independent of the others, so the scatter of the replicates measures
the error of quasi-Monte Carlo.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from stanbf.arrays import Array, Generator
from stanbf.estimators.convergence import effective_size
from stanbf.estimators.flow.proposal import Proposal
from stanbf.estimators.target import Target

_BITS = 30
_VALUES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Fold:
    """The log ratios of one fold, and what is needed to add more.

    Attributes:
        proposal: The distribution that was fitted to the other half of the draws.
        sobol: The Sobol set that every replicate shifts, as integers below 2^30, (dimension, point).
        at_draws: The log ratios at the posterior draws, (chain, draw).
        effective_draws: The effective sample size of `at_draws`.
        at_proposals: The log ratios at the proposal points, (replicate, point). Any that is not finite is -inf.
        beside_infinite: For each proposal point whose density overflowed, as on a bound, the log ratio a little
            further in, or NaN if that is not finite either, (n,).
    """

    proposal: Proposal
    sobol: Array
    at_draws: Array
    effective_draws: float
    at_proposals: Array
    beside_infinite: Array


def start_fold(proposal: Proposal, draws: Array, log_p: Array, size: int, rng: Generator) -> Fold:
    """A fold with no proposal points yet.

    Args:
        proposal: A distribution that was fitted without `draws`.
        draws: Posterior draws, (chain, draw, dimension).
        log_p: Their log density, (chain, draw).
        size: The number of points in a replicate, a power of two.
        rng: Scrambles the Sobol set.
    """
    from scipy.stats import qmc

    dimension = draws.shape[2]
    at_draws = log_p - proposal.log_density(draws.reshape(-1, dimension)).reshape(log_p.shape)
    # The bridge's terms are bounded functions of the log ratios, so a bounded one stands in for them.
    effective_draws = min(effective_size(np.tanh(at_draws - np.median(at_draws))), log_p.size)
    uniforms = qmc.Sobol(dimension, bits=_BITS, rng=rng).random(size)
    sobol = (uniforms.T * 2**_BITS).astype(np.int32, order="C")
    return Fold(proposal, sobol, at_draws, effective_draws, np.empty((0, size)), np.empty(0))


def add_replicates(fold: Fold, target: Target, count: int, rng: Generator) -> Fold:
    """The fold with more proposal points, by randomised quasi-Monte Carlo.

    Args:
        fold: The fold so far.
        target: The density to evaluate at the new points.
        count: How many replicates to add.
        rng: Gives each replicate its digital shift.
    """
    dimension, size = fold.sobol.shape
    block_size = max(_VALUES_AT_ONCE // dimension, 1024)
    log_ratios, beside_infinite = np.empty((count, size)), [fold.beside_infinite]
    for replicate in log_ratios:
        shift = rng.integers(2**_BITS, size=(dimension, 1), dtype=np.int32)
        for start in range(0, size, block_size):
            block = slice(start, start + block_size)
            normals = ndtri(((fold.sobol[:, block] ^ shift) + 0.5) / 2**_BITS)
            replicate[block] = _log_ratios(target, fold.proposal, normals)
            if (overflowed := np.isposinf(replicate[block])).any():
                beside_infinite.append(_nearest_finite(target, fold.proposal, normals[:, overflowed]))
    at_proposals = np.vstack([fold.at_proposals, np.where(np.isfinite(log_ratios), log_ratios, -np.inf)])
    return replace(fold, at_proposals=at_proposals, beside_infinite=np.concatenate(beside_infinite))


def _log_ratios(target: Target, proposal: Proposal, normals: Array) -> Array:
    """The log ratios at the proposal points that standard normal ones, (dimension, n), are carried to."""
    points, log_q = proposal.transport(normals)
    return np.asarray(target(np.nan_to_num(points)) - log_q)


def _nearest_finite(target: Target, proposal: Proposal, normals: Array) -> Array:
    """The first finite log ratio on the way from each point to the centre of the proposal, or else NaN."""
    found = np.full(normals.shape[1], np.nan)
    for shrinkage in np.linspace(0.98, 0.5, 13):
        if (missing := np.isnan(found)).any():
            log_ratios = _log_ratios(target, proposal, shrinkage * normals[:, missing])
            found[missing] = np.where(np.isfinite(log_ratios), log_ratios, np.nan)
    return found
