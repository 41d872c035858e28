"""Importance sampling from a proposal adapted to the density itself, for when the draws cannot be trusted.

The draws say where to begin, and afterwards serve as a check: the proposal must cover wherever they went. All
adaptation comes first, and the estimate uses fresh points alone.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.convergence import Convergence, assess
from stanbf.marglik.errors import EstimationError
from stanbf.marglik.estimate import Estimate, RawEstimate, judged, require_finite
from stanbf.marglik.meng_wong import solve_importance
from stanbf.marglik.modes.peaks import Peak, still_missed, total_mass
from stanbf.marglik.precision import Aim, solve_to_precision
from stanbf.marglik.problems import agree
from stanbf.marglik.proposals.adapt import resample
from stanbf.marglik.proposals.choice import Budget, first_hierarchy, fit_flow_to, is_a_ridge, is_better, size_fault
from stanbf.marglik.proposals.explore import (
    NEGLIGIBLE,
    UNSEEN,
    Explored,
    covered_by,
    explore_all,
    explore_hyperparameters,
)
from stanbf.marglik.proposals.flow.proposal import Flow
from stanbf.marglik.proposals.hierarchy.modes import missed_in_latent_effects
from stanbf.marglik.proposals.hierarchy.proposal import Hierarchical
from stanbf.marglik.proposals.mixture import MOST_MIXED_DIMENSIONS
from stanbf.marglik.proposals.replicates import Replicates, even_normals
from stanbf.marglik.target import Target

_REPLICATES = 32
_DRAWS_CHECKED = 400
# A chain has run away if it is this many of the usual deviations from the others.
_RUNAWAY = 100
# Above this dimension a flow cannot be fitted from weighted points.
_MOST_ADAPTED = 250
# A reliable estimate with a larger error than this is worth making again with the other kind of proposal.
_PRECISE = 0.003
# The cap on points in all coordinates, and the most hyperparameters that one round of adaptation fits closely.
_MOST_POINTS, _CLOSELY_FITTED = 2**17, 20


@dataclass(frozen=True)
class _Plan:
    """An adapted proposal, how many sets of inputs the estimate can afford, and the peaks that were found."""

    explored: Explored
    points: int


def importance_sampling(
    draws: Array,
    target: Target,
    *,
    evaluations: int,
    seed: int,
    aim: Aim,
    names: Sequence[str],
    known: Sequence[Peak] = (),
) -> tuple[Estimate, Array]:
    """Estimate the log integral of a density without relying on Markov chains.

    Args:
        draws: The chains, which need not have converged, (chain, draw, dimension).
        target: The unnormalised density.
        evaluations: About how many densities or gradients the estimate may spend.
        seed: Makes the result repeatable.
        aim: The precision that is wanted.
        names: A label for each coordinate.
        known: Peaks that the estimate must cover.

    Returns:
        The estimate, and posterior draws in the shape of `draws`, by resampling proposal points.

    Raises:
        EstimationError: If no proposal can be fitted.
    """
    rng = np.random.default_rng([seed, 0x15])
    with np.errstate(all="ignore"):
        log_p = np.stack([target(chain) for chain in draws])
        convergence, kept = assess(draws, log_p, names), usable_chains(draws)
        tried: list[tuple[RawEstimate, _Plan]] = []
        try:
            for plan in _plans(target, draws[kept], log_p[kept], evaluations, aim.thrift or 1, rng):
                found = _findings(target, plan, draws[kept], convergence, aim, known, rng)
                known = found.peaks
                tried = [*((_held_to(known, each, target, rng), own) for each, own in tried), (found, plan)]
                estimate = judged(found, names)
                if estimate.is_beyond_cure or (estimate.reliable and estimate.mcse <= (aim.mcse or _PRECISE)):
                    break
        except (EstimationError, np.linalg.LinAlgError):
            if not tried:
                raise
        first, last = ((judged(found, names), plan) for found, plan in (tried[0], tried[-1]))
        estimate, plan = last if _replaces(last[0], first[0]) else first
        return estimate, _resampled(target, plan, log_p.size, rng).reshape(draws.shape)


def _held_to(peaks: Sequence[Peak], found: RawEstimate, target: Target, rng: Generator) -> RawEstimate:
    """With the mass of any of those peaks that its proposal does not cover."""
    log_z = found.solution.log_z
    forgotten = still_missed(peaks, target, covered_by(found.samples[0].proposal, log_z, UNSEEN), rng)
    return replace(found, peaks=peaks, missed_mass=float(np.maximum(found.missed_mass, total_mass(forgotten, log_z))))


def _replaces(later: Estimate, earlier: Estimate) -> bool:
    """Importance sampling errs by lacking mass. So of two estimates that disagree, the higher stands."""
    gap = later.log_integral - earlier.log_integral
    if not agree(gap, math.hypot(later.mcse, earlier.mcse), size=later.log_integral):
        return gap > 0
    return (later.reliable, -later.mcse) > (earlier.reliable, -earlier.mcse)


def usable_chains(draws: Array) -> Array | slice:
    """All but any that ran away to where the density is rounding error, and froze there, if most did not."""
    centres, spreads = np.median(draws[:, ::10], axis=1), draws.std(axis=1)
    ran_away = (np.abs(centres - np.median(centres, axis=0)) > _RUNAWAY * np.median(spreads, axis=0)).any(axis=1)
    ran_away &= (spreads <= 1e-12 * np.abs(centres)).any(axis=1)
    return ~ran_away if 0 < ran_away.mean() < 0.5 else slice(None)


def _findings(
    target: Target,
    plan: _Plan,
    draws: Array,
    convergence: Convergence,
    aim: Aim,
    known: Sequence[Peak],
    rng: Generator,
) -> RawEstimate:
    """The estimate from fresh points, and the mass that it lacks. `draws` are (chain, draw, dimension)."""
    explored = plan.explored
    empty = Replicates.start(explored.proposal, 2 ** round(math.log2(plan.points / _REPLICATES)), rng)
    (sample,), solution = solve_to_precision(
        target, [empty], _REPLICATES, lambda samples: solve_importance(samples[0].log_ratios), aim, rng
    )
    require_finite(solution)
    beyond = _mass_beyond(target, sample, draws, solution.log_z)
    found = RawEstimate(
        method="importance",
        solution=solution,
        samples=[sample],
        convergence=convergence,
        overlap=float(np.mean(2 * solution.proposal_terms / (1 + solution.proposal_terms))),
        missed_mass=float(np.maximum(total_mass(explored.missed, solution.log_z), beyond)),
        peaks=known,
        problems=(),
    )
    return replace(_held_to(known, found, target, rng), peaks=(*known, *explored.peaks))


def _mass_beyond(target: Target, sample: Replicates, draws: Array, log_z: float) -> float:
    """The share of the draws, (chain, draw, dimension), whose weight exceeds that of all the proposal points.

    A chain that is caught in a mode of its own would make that mode seem large. The log mass that a chain explores is
    its mean log density plus its entropy, which is at most that of independent normals. It counts for no more.
    """
    some = draws[:, :: math.ceil(draws[:, :, 0].size / _DRAWS_CHECKED)]
    rows = some.reshape(-1, draws.shape[2])
    log_p = target(rows)
    is_beyond = log_p - sample.proposal.log_density(rows) > sample.log_ratios.max() + math.log(2)
    entropies = np.log(math.sqrt(2 * math.pi * math.e) * draws.std(axis=1)).sum(axis=1)
    most = np.exp(log_p.reshape(len(draws), -1).mean(axis=1) + entropies - log_z)
    return float(np.sum(is_beyond.reshape(len(draws), -1).mean(axis=1) * np.fmin(most, 1 / len(draws))))


def _thinned(draws: Array) -> Array:
    return draws[:: math.ceil(len(draws) / _DRAWS_CHECKED)]


def _plans(
    target: Target, draws: Array, log_p: Array, evaluations: int, thrift: int, rng: Generator
) -> Iterator[_Plan]:
    """A hierarchical proposal, and one in all the coordinates, as far as each can serve.

    A hierarchy serves only if it fits the draws better. It comes first if the latent effects have one mode.
    `thrift` divides its points.
    """
    fault, rows = size_fault(*draws.shape, sparse=False), draws.reshape(log_p.size, -1)
    flow = None if fault or rows.shape[1] > _MOST_ADAPTED else fit_flow_to(target, draws, log_p)
    hierarchy, thinned = first_hierarchy(target, draws, 4 * evaluations, rng), _thinned(rows)

    def whole(flow: Flow, peaks: Sequence[Peak] = ()) -> _Plan:
        points, starts = min(evaluations, _MOST_POINTS), (peak.place[None] for peak in peaks)
        return _Plan(explore_all(target.starting_also_from(*starts), rows, flow, points, rng), points)

    if flow and not (hierarchy and is_better(hierarchy, flow, thinned[::3], rng)):
        yield whole(flow)
        return
    if not hierarchy:
        raise fault or EstimationError(f"importance sampling needs a hierarchy, or at most {_MOST_ADAPTED} dimensions.")
    log_z = float(np.median(target(thinned[::8]) - hierarchy.log_density(thinned[::8])))
    elsewhere = missed_in_latent_effects(hierarchy, thinned, log_z, rng)
    if flow and (not total_mass(elsewhere, log_z) < NEGLIGIBLE or is_a_ridge(hierarchy, rows, rng)):
        yield whole(flow, elsewhere)
        flow = None
    yield _hierarchical_plan(hierarchy, rows, elsewhere, evaluations, thrift, rng)
    if flow and rows.shape[1] <= MOST_MIXED_DIMENSIONS:
        yield whole(flow)


def _hierarchical_plan(
    hierarchy: Hierarchical, draws: Array, elsewhere: Sequence[Peak], evaluations: int, thrift: int, rng: Generator
) -> _Plan:
    """`draws` are in rows. `elsewhere` are further modes of the latent effects, which no hierarchy covers."""
    latent, budget = hierarchy.latent, Budget.of(evaluations, hierarchy.latent, thrift)
    found = explore_hyperparameters(hierarchy, draws, budget, rng)
    # A proposal for more of the hyperparameters fits less well, which more points make up for where they are cheap.
    wanted = budget.points * (4 if len(latent.conditional.hyper) > _CLOSELY_FITTED else 1)
    points = max(min(wanted, int(evaluations / thrift / latent.cost)), budget.points)
    return _Plan(Explored(found.proposal, [*found.peaks, *elsewhere], [*found.missed, *elsewhere]), points)


def _resampled(target: Target, plan: _Plan, count: int, rng: Generator) -> Array:
    """That many posterior draws, (count, dimension), from twice as many proposal points if those are affordable."""
    proposal = plan.explored.proposal
    normals = even_normals(
        proposal.inputs, 2 ** round(math.log2(min(2 * count / proposal.repeats, plan.points / 2))), rng
    )
    blocks = np.array_split(normals, math.ceil(normals.shape[1] / proposal.batch), axis=1)
    points, log_q = (
        np.concatenate(part) for part in zip(*(proposal.transport(block, rng) for block in blocks), strict=True)
    )
    log_ratios = np.nan_to_num(target.finite(np.nan_to_num(points)) - log_q, nan=-np.inf, posinf=-np.inf)
    weights = np.exp(log_ratios - log_ratios.max())
    return np.asarray(points[resample(weights / weights.sum(), count, rng)])
