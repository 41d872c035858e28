"""Which draws fit a proposal, which choose it, and which are bridged to it. No draw does two of these in one fold."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.convergence import effective_size
from stanbf.marglik.errors import EstimationError
from stanbf.marglik.meng_wong import Solution, solve_bridge
from stanbf.marglik.modes.search import Search
from stanbf.marglik.precision import MAX_POINTS
from stanbf.marglik.proposals.adapt import DEFENSIVE_SHARE, Adapted, adapt, widened
from stanbf.marglik.proposals.choice import (
    MAX_DENSE_DIMENSION,
    TOO_WIDE,
    Budget,
    first_hierarchy,
    fit_flow_to,
    is_a_ridge,
    is_better,
    is_good_enough,
    latent_misfit,
    size_fault,
)
from stanbf.marglik.proposals.explore import explore_all, explore_hyperparameters
from stanbf.marglik.proposals.flow.proposal import Flow
from stanbf.marglik.proposals.hierarchy.proposal import Hierarchical
from stanbf.marglik.proposals.replicates import Proposal, Replicates
from stanbf.marglik.target import Target

_REPLICATES = 16
# Up to each dimension, this many proposal points for each draw cost about a second, or as much as the sampling.
_POINTS_PER_DRAW = {12: 32, 32: 16, 128: 8, 512: 4, MAX_DENSE_DIMENSION: 2}
# Where nothing is known of the sampler, it is taken to have spent this many gradients on each draw that it kept.
_USUAL_STEPS = 48
# With its warm-up and its own work, a sampler spends over twice the gradients of its kept draws.
_GRADIENTS_FOR_EACH_POINT = 3
# So many draws choose between two proposals. They give the variance of a log ratio to about an eighth.
_HELD_OUT = 128
# Chains seldom enter the neck of a funnel, even if none diverges, and their error does not show that. A hierarchical
# proposal does enter it. So the draws count for this share of their effective size, and serve mainly to bound weights.
_TRUST_IN_A_HIERARCHY = 0.1
# The time to fit a flow grows as the cube of the dimension, and passes a second here.
_COSTLY_FLOW = 500
# A mixture's cost grows with the square of the dimension, and above this it would outweigh the bridge's.
_MOST_COVERED = 12
# A draw is outside a flow if its ratio is this many times the usual one. A close fit is given more benefit of doubt.
_OUTSIDE, _FAR_OUTSIDE, _ROUGH_FIT = 40, 300, 0.08


@dataclass(frozen=True)
class Folds:
    """Two folds with a flow each, or one with a hierarchical proposal.

    Attributes:
        at_draws: In each fold, log(density / proposal) at the draws that are bridged to, (chain, draw).
        samples: In each fold, the proposal, as yet with no points.
        replicates: How many replicates of those to draw at first.
        search: How hard to look for missed modes.
    """

    at_draws: tuple[Array, ...]
    samples: tuple[Replicates, ...]
    replicates: int
    search: Search

    def solve(self, samples: Sequence[Replicates]) -> list[Solution]:
        """The estimate in each fold, once it has proposal points."""
        parts = zip(self.at_draws, samples, self._effective_draws, strict=True)
        # Proposal points that share their hyperparameters are worth about one, so a draw counts for that many of them.
        worth = samples[0].proposal.repeats * (
            _TRUST_IN_A_HIERARCHY if isinstance(samples[0].proposal, Hierarchical) else 1
        )
        return [solve_bridge(at_draws, sample.log_ratios, worth * effective) for at_draws, sample, effective in parts]

    @cached_property
    def _effective_draws(self) -> list[float]:
        # The bridge's terms are bounded functions of the log ratios, so a bounded one stands in for them.
        return [min(effective_size(np.tanh(each - np.median(each))), each.size) for each in self.at_draws]


def make_folds(
    target: Target, draws: Array, log_p: Array, most_points: int | None, rng: Generator, *, sound: bool, thrift: int = 1
) -> Folds:
    """Fit a flow to the early half of the draws and, unless it is good enough, a hierarchy too. Keep the better.

    Args:
        target: The density.
        draws: (chain, draw, dimension).
        log_p: Their log density, (chain, draw).
        most_points: A cap on the number of proposal points, if the density is costly.
        rng: Gives the probes, and scrambles the Sobol sets.
        sound: Whether the chains have converged. If not, no proposal can make the estimate reliable, so the quickest
            is used.
        thrift: Divides the points, but not what a hierarchy may cost.
    """
    chains, length, dimension = draws.shape
    early, late = slice(length // 2), slice(length // 2, None)
    # Choosing has a stream of its own, so that it leaves a flow's points as they would have been without it.
    choosing = np.random.default_rng(deepcopy(rng).integers(2**63))
    fault = size_fault(*draws.shape, sparse=False)
    flow = cache(lambda: fit_flow_to(target, draws[:, early], log_p[:, early]))
    chosen_on = 0
    if target.gradient and (
        fault or dimension > _COSTLY_FLOW or (sound and not is_good_enough(target, flow(), choosing))
    ):
        gradients = _gradients(most_points, log_p)
        # With no flow to fall back on, a hierarchy is worth more.
        hierarchy = first_hierarchy(target, draws[:, early], gradients * (16 if fault else 1), choosing)
        chosen_on = min(math.ceil(_HELD_OUT / chains), length // 8) if hierarchy else 0
        if hierarchy and (fault or _is_kept(hierarchy, flow, draws[:, early], chosen_on, choosing)):
            budget = Budget.of(gradients, hierarchy.latent, thrift)
            return _one_fold(_adapted(hierarchy, draws[:, early], budget, rng), draws, log_p, budget, rng)
    if fault:
        raise fault
    size, unused = _replicate_size(draws, most_points and most_points // thrift), slice(chosen_on, length // 2)
    at_draws, samples = [], []
    for fitted, bridged in ((early, late), (late, unused)):
        proposal = flow() if fitted is early else fit_flow_to(target, draws[:, late], log_p[:, late])
        covering = (
            _covering(target, proposal, draws[:, fitted], log_p[:, fitted], size, choosing) if sound else proposal
        )
        at_draws.append(_log_ratios(covering, draws[:, bridged], log_p[:, bridged]))
        samples.append(Replicates.start(covering, size, rng))
    return Folds(tuple(at_draws), tuple(samples), _REPLICATES, Search())


def through_a_hierarchy(
    target: Target, draws: Array, log_p: Array, folds: Folds, most_points: int | None, rng: Generator
) -> Folds | None:
    """A hierarchical proposal in place of the flows of `folds`, if the density has one that fits at least as well."""
    if isinstance(folds.samples[0].proposal, Hierarchical):
        return None
    early, gradients = draws[:, : draws.shape[1] // 2], _gradients(most_points, log_p)
    hierarchy = first_hierarchy(target, early, gradients, rng)
    held_out = early.reshape(-1, draws.shape[2])[:: math.ceil(log_p.size / 2 / _HELD_OUT)]
    if not hierarchy or not latent_misfit(hierarchy, held_out, rng) < np.var(folds.at_draws[0]):
        return None
    if is_a_ridge(hierarchy, early.reshape(-1, draws.shape[2]), rng):
        return None
    budget = Budget.of(gradients, hierarchy.latent)
    return _one_fold(
        explore_hyperparameters(hierarchy, early.reshape(-1, draws.shape[2]), budget, rng).proposal,
        draws,
        log_p,
        budget,
        rng,
    )


def _gradients(most_points: int | None, log_p: Array) -> int:
    """How many a hierarchical proposal may spend."""
    return _GRADIENTS_FOR_EACH_POINT * (most_points or _USUAL_STEPS * max(log_p.size, 4000))


def _covering(target: Target, flow: Flow, draws: Array, log_p: Array, size: int, rng: Generator) -> Proposal:
    """The flow or, if some of its own draws lie far outside it, a mixture that is adapted to the density.

    Chains visit a thin arm of a posterior seldom, and in runs. If the proposal leaves it to them, its mass is misjudged
    by more than the error shows.
    """
    if flow.inputs > _MOST_COVERED:
        return flow
    log_ratios = _log_ratios(flow, draws, log_p)
    if log_ratios.max() - np.median(log_ratios) < math.log(_OUTSIDE if log_ratios.var() > _ROUGH_FIT else _FAR_OUTSIDE):
        return flow
    try:
        return explore_all(
            target, draws.reshape(log_p.size, -1), flow, max(size * _REPLICATES // 2, 4096), rng
        ).proposal
    except np.linalg.LinAlgError:
        return flow


def _is_kept(hierarchy: Hierarchical, flow: Callable[[], Flow], early: Array, chosen_on: int, rng: Generator) -> bool:
    """Whether the first `chosen_on` early draws prefer the hierarchy. A costly flow is fitted only if need be."""
    held_out, rows = (each.reshape(-1, early.shape[2]) for each in (early[:, :chosen_on], early))
    if early.shape[2] > _COSTLY_FLOW and latent_misfit(hierarchy, held_out, rng) < 1:
        return True
    return is_better(hierarchy, flow(), held_out, rng) and not is_a_ridge(hierarchy, rows, rng)


def _adapted(hierarchy: Hierarchical, early: Array, budget: Budget, rng: Generator) -> Hierarchical:
    """With the proposal for the hyperparameters adapted to their own density."""
    latent = hierarchy.latent
    early_hyper = early[:, :, latent.conditional.hyper].reshape(early[:, :, 0].size, -1)
    try:
        adapted = adapt(
            latent.integrated_out(rng),
            Adapted(hierarchy.hyper, widened(early_hyper)),
            budget.in_a_round,
            rng,
            rounds=budget.rounds,
            draws=early_hyper,
        )
    except np.linalg.LinAlgError:
        raise EstimationError(TOO_WIDE) from None
    return Hierarchical(adapted.defended(DEFENSIVE_SHARE) if adapted.flattened else adapted.fit, latent)


def _one_fold(proposal: Proposal, draws: Array, log_p: Array, budget: Budget, rng: Generator) -> Folds:
    """A bridge to some of the late draws. The proposal is so close that more would be worth less than its points."""
    length = draws.shape[1]
    late = slice(length // 2, None, max(min(log_p.size // 2 // budget.draws, length // 20), 1))
    size = 2 ** int(math.log2(budget.points / _REPLICATES))
    at_draws = _log_ratios(proposal, draws[:, late], log_p[:, late])
    return Folds((at_draws,), (Replicates.start(proposal, size, rng),), budget.points // size, budget.search)


def _log_ratios(proposal: Proposal, draws: Array, log_p: Array) -> Array:
    return np.asarray(log_p - proposal.log_density(draws.reshape(log_p.size, -1)).reshape(log_p.shape))


def _replicate_size(draws: Array, most: int | None) -> int:
    """The number of a flow's points in a replicate. It is a power of two, as Sobol sets need."""
    chains, length, dimension = draws.shape
    per_draw = next(count for largest, count in _POINTS_PER_DRAW.items() if dimension <= largest)
    usual_power = round(math.log2(per_draw * max(chains * length, 4000)))
    return int(min(2**usual_power, 2 ** int(math.log2(most or MAX_POINTS)), MAX_POINTS)) // (2 * _REPLICATES)
