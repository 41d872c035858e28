"""Bridge sampling with cross-fitted proposals and quasi-Monte Carlo points.

The steps, and where each is taken:

1. Fit a proposal to the early half of every chain, and another to the late half (`flow`).
2. Evaluate log(density / proposal) at the half that the proposal has not seen, and at proposal points (`fold`).
3. Solve the bridge equation in each of the two folds (`meng_wong`), and average the solutions.
4. Check the chains (`convergence`), the proposal, and the regions that no chain visited (`modes`).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.special import expit

from stanbf.arrays import Array, ArrayFunction, Generator
from stanbf.diagnostics import (
    BIASED_DRAWS,
    GOOD_OVERLAP,
    HALVES_DISAGREE,
    HEAVY_TAIL,
    INFINITE_DENSITY,
    LEANING_ESS,
    LOW_ESS,
    MISSED_MODE,
    POOR_OVERLAP,
    Problem,
)
from stanbf.errors import InputError
from stanbf.estimators.convergence import assess, tail_shape
from stanbf.estimators.flow.proposal import fit_proposal
from stanbf.estimators.fold import Fold, add_replicates, start_fold
from stanbf.estimators.meng_wong import Solution, solve_bridge
from stanbf.estimators.modes import missed_mass
from stanbf.estimators.target import Target
from stanbf.numerics.conditions import reproducible
from stanbf.options.base import validated
from stanbf.options.groups import Settings
from stanbf.result import Omitted, Result, agree
from stanbf.wording import Option

MAX_DIMENSION = 5000
# If terms with a mean of 1 have a mean square above this, under a quarter of the proposal points carry the sum.
_UNEVEN_TERMS = 4
#: A requested precision may double the number of proposal points this many times.
MAX_DOUBLINGS = 6
_FEWEST_DRAWS_IN_A_CHAIN = 20
_REPLICATES = 16
# Up to each dimension, this many proposal points for each draw cost about a second, or as much as the sampling.
_POINTS_PER_DRAW = {12: 32, 32: 16, 128: 8, 512: 4, MAX_DIMENSION: 2}
_MOST_POINTS = 2**24
_Proposals: TypeAlias = Annotated[int, Field(ge=1024)]
_MOST_TRAINING_VALUES = 2_000_000
# No smaller error is claimed, even for an exactly normal posterior, because densities have rounding errors too.
_ROUNDING = 1e-6
_TOO_WIDE = "the draws range too widely for any proposal. The posterior may be improper: check the priors."


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    """The numbers by which a bridge estimate is judged.

    Attributes:
        dimension: The number of unconstrained parameters.
        draws: The number of posterior draws, over all chains.
        proposals: The number of proposal points.
        rejected: How many of those have zero density.
        rhat: The worst rank-normalised R-hat, or None if it is not finite.
        ess: The smallest bulk effective sample size.
        overlap: From 0, where proposal and posterior are apart, to 1, where they are the same.
        pareto_k: The tail shape of the proposal points' weights, or None if no tail can be fitted.
        missed_mass: The mass found where no chain went, relative to the estimate, if there is any.
    """

    dimension: int
    draws: int
    proposals: int
    rejected: int
    rhat: float | None
    ess: float
    overlap: float
    pareto_k: float | None
    missed_mass: Omitted[float] = None


@dataclass(frozen=True, kw_only=True)
class BridgeEstimate(Result):
    """A bridge sampling estimate. It is `reliable` if it has no `problems`.

    Attributes:
        log_integral: The natural log of the integral.
        mcse: The Monte Carlo standard error of `log_integral`.
        diagnostics: The numbers behind the checks.
    """

    log_integral: float
    mcse: float
    diagnostics: Diagnostics


def bridge_sampling(
    draws: ArrayLike,
    log_density: ArrayFunction,
    *,
    gradient: ArrayFunction | None = None,
    seed: int | None = None,
    mcse: float | None = None,
    proposals: int | None = None,
    names: Sequence[str] | None = None,
) -> BridgeEstimate:
    """Estimate the log integral of exp(log_density) from Markov chains that sample it.

    The method is Meng and Wong's (1996) bridge sampling. Each half of the draws is bridged to a normalising flow
    that was fitted to the other half.

    Args:
        draws: The chains after warm-up, on an unconstrained space, (chain, draw, dimension).
        log_density: Maps points, (n, dimension), to their unnormalised log density, (n,). NaN counts as -inf.
        gradient: Maps points to the gradient of `log_density`, (n, dimension). With it, the proposal fits better.
        seed: Makes the result repeatable. By default one is chosen, and the result records it.
        mcse: A standard error to aim for. Proposal points are added while they bring the error down towards it.
        proposals: A cap, of 1024 or more, on the initial number of proposal points, for a costly density.
        names: A label for each coordinate, for messages.

    Returns:
        The estimate, with its standard error, its diagnostics and any reasons not to trust it.

    Raises:
        InputError: If the draws are too few, do not move, or lie where the density is not finite.

    Example:
        The integral of exp(-|x|^2 / 2) over the plane is 2 pi, whose log is 1.8379.

        >>> import numpy as np
        >>> draws = np.random.default_rng(1).normal(size=(4, 1000, 2))
        >>> estimate = bridge_sampling(draws, lambda x: -0.5 * np.sum(x**2, axis=1), seed=1)
        >>> round(estimate.log_integral, 2), estimate.reliable
        (1.84, True)
    """
    seed = Settings.of({"seed": seed, "mcse": mcse}).seed
    points, target = np.asarray(draws, dtype=float), Target(log_density, gradient)
    _require_draws(points)
    labels = names or [f"coordinate {i}" for i in range(points.shape[2])]
    with reproducible():
        # The stream differs from that of the bare seed, from which the caller may have made the draws.
        rng = np.random.default_rng([seed, 0xB21D6E])
        log_p = _log_density_at_draws(target, points)
        folds = list(_cross_fit(target, points, log_p, labels, _replicate_size(points, proposals), rng))
        folds, halves = _solve_to_precision(target, folds, mcse, rng)
        whole = _average(halves)
        if not math.isfinite(whole.log_z + whole.error):
            raise InputError(_TOO_WIDE)

        overlap = _overlap(folds, whole.log_z)
        convergence, problems = assess(points, log_p, labels, LOW_ESS.limit if overlap > GOOD_OVERLAP else LEANING_ESS)
        missed = _missed_mass(target, points, folds[0], whole.log_z, rng)
        error, mode_problems = _allow_for_missed_mass(whole.error, missed)
        diagnostics = Diagnostics(
            dimension=points.shape[2],
            draws=log_p.size,
            proposals=sum(fold.at_proposals.size for fold in folds),
            rejected=sum(int(np.isneginf(fold.at_proposals).sum()) for fold in folds),
            rhat=convergence.rhat if math.isfinite(convergence.rhat) else None,
            ess=convergence.ess,
            overlap=overlap,
            pareto_k=tail_shape(whole.proposal_terms),
            missed_mass=missed if 0 < missed < math.inf else None,
        )
        problems += [*_proposal_problems(folds, whole, diagnostics), *_draw_problems(folds, halves), *mode_problems]
    return BridgeEstimate(
        log_integral=whole.log_z, mcse=error, diagnostics=diagnostics, problems=tuple(problems), seed=seed
    )


def _require_draws(points: Array) -> None:
    if points.ndim != 3 or not points.size:
        raise InputError(f"draws must have shape (chain, draw, dimension), not {points.shape}.")
    if not np.isfinite(points).all():
        raise InputError("the draws hold values that are not finite.")
    require_size(*points.shape)


def require_size(chains: int, length: int, dimension: int) -> None:
    """Raise InputError if the dimension is too high, or half of the draws are too few for a covariance matrix.

    Args:
        chains: The number of chains.
        length: The number of draws in each.
        dimension: The number of unconstrained parameters.
    """
    fewest = max(_FEWEST_DRAWS_IN_A_CHAIN, 2 * math.ceil((dimension + 10) / chains))
    if dimension > MAX_DIMENSION:
        raise InputError(f"the model has {dimension:,} dimensions, above the limit of {MAX_DIMENSION:,}.")
    if length < fewest:
        raise InputError(
            f"too few draws: {dimension} dimensions need at least {fewest} in each of "
            f"{chains} chains, not {length}. Raise {Option('samples')}."
        )


def _log_density_at_draws(target: Target, points: Array) -> Array:
    """The log density, (chain, draw), which must be finite at every draw."""
    log_p = np.stack([target(chain) for chain in points])
    if len(bad := np.argwhere(~np.isfinite(log_p))):
        raise InputError(
            f"the log density is not finite at {len(bad)} of the posterior draws, first at draw {bad[0][1] + 1} "
            f"of chain {bad[0][0] + 1}. The draws must come from this density."
        )
    return log_p


def _replicate_size(points: Array, most: int | None) -> int:
    """The number of proposal points in a replicate. It is a power of two, as Sobol sets need."""
    chains, length, dimension = points.shape
    per_draw = next(count for largest, count in _POINTS_PER_DRAW.items() if dimension <= largest)
    usual_power = round(math.log2(per_draw * max(chains * length, 4000)))
    allowed_power = int(math.log2(validated(Option("proposals"), _Proposals, most) if most else _MOST_POINTS))
    return int(min(2**usual_power, 2**allowed_power, _MOST_POINTS)) // (2 * _REPLICATES)


def _cross_fit(
    target: Target, points: Array, log_p: Array, names: Sequence[str], size: int, rng: Generator
) -> Iterator[Fold]:
    """The two folds. A proposal is fitted to one half and bridged to the other, since its own half would bias it."""
    _, length, dimension = points.shape
    most_draws = max((5 if target.gradient else 20) * dimension, _MOST_TRAINING_VALUES // dimension)
    early, late = slice(length // 2), slice(length // 2, None)
    for fitted, held_out in ((early, late), (late, early)):
        thin = math.ceil(log_p[:, fitted].size / most_draws)
        training = points[:, fitted][:, ::thin].reshape(-1, dimension)
        if len(fixed := np.flatnonzero(np.ptp(training, axis=0) == 0)):
            raise InputError(
                f"every chain is stuck: `{names[fixed[0]]}` does not move. Reparameterise, or leave out constants."
            )
        try:
            proposal = fit_proposal(training, log_p[:, fitted][:, ::thin].ravel(), target.scores(training))
        except np.linalg.LinAlgError:
            raise InputError(_TOO_WIDE) from None
        yield start_fold(proposal, points[:, held_out], log_p[:, held_out], size, rng)


def _solve_to_precision(
    target: Target, folds: list[Fold], mcse: float | None, rng: Generator
) -> tuple[list[Fold], list[Solution]]:
    """Double the proposal points until the error is `mcse`, or a doubling no longer helps.

    Returns:
        The folds with their proposal points, and the solution of each.
    """
    previous_error = math.inf
    for _ in range(MAX_DOUBLINGS + 1):
        folds = [add_replicates(fold, target, len(fold.at_proposals) or _REPLICATES, rng) for fold in folds]
        halves = [solve_bridge(fold.at_draws, fold.at_proposals, fold.effective_draws) for fold in folds]
        whole = _average(halves)
        more_would_help = whole.error < 0.85 * previous_error or whole.proposal_error > whole.posterior_error
        if mcse is None or whole.error <= mcse or not more_would_help or 2 * len(whole.proposal_terms) > _MOST_POINTS:
            break
        previous_error = whole.error
    return folds, halves


def _average(halves: Sequence[Solution]) -> Solution:
    """The mean of the two folds' solutions.

    Each half of the draws shapes the other's proposal, so their errors are correlated. The correlation lies between
    0 and 1, and taking it as 1/2 is never more than 16% too hopeful.
    """
    first, second = halves
    a, b = first.posterior_error, second.posterior_error
    rounding_error = _ROUNDING * (1 + 1e-6 * abs(first.log_z))
    return Solution(
        log_z=(first.log_z + second.log_z) / 2,
        posterior_error=math.sqrt(a * a + a * b + b * b) / 2,
        proposal_error=math.hypot(first.proposal_error / 2, second.proposal_error / 2, rounding_error),
        proposal_terms=np.concatenate([first.proposal_terms, second.proposal_terms]),
    )


def _overlap(folds: Sequence[Fold], log_z: float) -> float:
    """The integral of 2 p q / (p + q) for the normalised posterior p and the proposal q, from the draws."""
    by_fold = [2 * expit(log_z - fold.at_draws).mean() for fold in folds]
    return min(float(np.mean(by_fold)), 1.0)


def _proposal_problems(folds: Sequence[Fold], whole: Solution, found: Diagnostics) -> Iterator[Problem]:
    """Signs that the proposal points do not represent the posterior."""
    # Far out in a tail, where the posterior has next to no mass, an overflow loses nothing.
    weights = np.nan_to_num(np.exp(np.concatenate([fold.beside_infinite for fold in folds]) - whole.log_z), nan=1.0)
    if weights.sum() / found.proposals > whole.error:
        share = len(weights) / found.proposals
        yield INFINITE_DENSITY.found(percent=100 * share)
    if not found.overlap >= POOR_OVERLAP.limit:
        yield POOR_OVERLAP.found(overlap=found.overlap)
    # Terms are bounded, so a tail matters only when a few of them carry the sum. A perfect proposal has equal
    # terms and no tail to fit. Among uneven terms, a tail that cannot be fitted counts as heavy.
    light_tail = found.pareto_k is not None and found.pareto_k <= HEAVY_TAIL.limit
    if not (light_tail or np.mean(whole.proposal_terms**2) <= _UNEVEN_TERMS):
        shape = "cannot be estimated" if found.pareto_k is None else f"{found.pareto_k:.2f}, above {HEAVY_TAIL.limit}"
        yield HEAVY_TAIL.found(shape=shape)


def _draw_problems(folds: Sequence[Fold], halves: Sequence[Solution]) -> Iterator[Problem]:
    """Signs that the draws do not follow the density.

    If they do follow it, the estimate depends neither on which half is used nor on how much weight the draws get.
    The balanced bridge gives them as much as the proposal points.
    """
    whole = _average(halves)
    balanced = _average([solve_bridge(fold.at_draws, fold.at_proposals, fold.at_proposals.size) for fold in folds])
    gap = halves[0].log_z - halves[1].log_z
    if not agree(gap, math.hypot(halves[0].error, halves[1].error), size=whole.log_z):
        yield HALVES_DISAGREE.found(gap=abs(gap))
    if not agree(balanced.log_z - whole.log_z, math.hypot(balanced.error, whole.error), size=whole.log_z):
        yield BIASED_DRAWS.found(gap=abs(balanced.log_z - whole.log_z))


def _missed_mass(target: Target, points: Array, fold: Fold, log_z: float, rng: Generator) -> float:
    """The relative mass where density / proposal is so high that no draw or proposal point has been there."""
    ceiling = max(float(fold.at_draws.max()), log_z + math.log(1000))
    draws = points.reshape(-1, points.shape[2])
    return missed_mass(target, draws, lambda x: fold.proposal.log_density(x) + ceiling, log_z, rng)


def _allow_for_missed_mass(error: float, mass: float) -> tuple[float, list[Problem]]:
    """The error to report, and a problem if too much was missed for an error to stand for it.

    Many ordinary posteriors have a far region with too little mass for any chain to visit, yet more than the
    bridge's small error. An AR(1) model has one where its coefficient nears 1 and its mean is unidentified.
    """
    if mass <= max(MISSED_MODE.limit, 2 * error):
        return math.hypot(error, 2 * mass), []
    amount = f"about {mass:.2g} times the mass that they found" if math.isfinite(mass) else "too much mass to weigh"
    return error, [MISSED_MODE.found(amount=amount)]
