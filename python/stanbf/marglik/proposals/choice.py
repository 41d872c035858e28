"""Choosing between a flow in all the coordinates and a hierarchical proposal, and what each may spend."""

import math
from dataclasses import dataclass

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.errors import EstimationError, TooFewDrawsError
from stanbf.marglik.modes.search import Search
from stanbf.marglik.proposals.adapt import Adapted, adapt, widened
from stanbf.marglik.proposals.flow.proposal import Flow, fit_flow, rough_flow
from stanbf.marglik.proposals.hierarchy.proposal import Hierarchical, LatentProposal, fit_latent
from stanbf.marglik.proposals.hierarchy.sparsity import hessian_pattern
from stanbf.marglik.proposals.hierarchy.split import find_hierarchy, is_log_concave
from stanbf.marglik.proposals.mixture import MOST_MIXED_DIMENSIONS, Mixture
from stanbf.marglik.proposals.replicates import even_normals
from stanbf.marglik.target import Target

#: The limits on the dimension, for any density and for one whose Hessian is sparse.
MAX_DENSE_DIMENSION, MAX_DIMENSION = 5000, 50_000
TOO_WIDE = "the draws range too widely for any proposal. The posterior may be improper: check the priors."
_FEWEST_DRAWS_IN_A_CHAIN = 20
_MOST_TRAINING_VALUES = 2_000_000
_FEWEST_TRAINING_DRAWS = 250
# A flow whose points count as this share of their number is good enough, and far cheaper than a hierarchy.
_GOOD_EFFICIENCY = 0.7
_PILOT_POINTS = 512
# A hierarchy is not worth having with fewer points of the hyperparameters than this. With the most, its error is below
# 0.001.
_FEWEST_POINTS, _MOST_POINTS, _MOST_POINTS_IF_NORMAL = 1024, 6144, 16_384


@dataclass(frozen=True)
class Budget:
    """How many points of the hyperparameters each step gets. Each costs a Laplace approximation.

    Attributes:
        points: How many the estimate gets. Fitting and checking take about half as many again.
    """

    points: int

    @classmethod
    def of(cls, gradients: int, latent: LatentProposal, thrift: int = 1) -> "Budget":
        """As many points as that number of gradients pays for, within limits. `thrift` divides both."""
        most = _MOST_POINTS_IF_NORMAL if latent.conditional.is_normal else _MOST_POINTS
        return cls(int(max(min(gradients / latent.cost, most) / thrift, _FEWEST_POINTS)))

    @property
    def in_a_round(self) -> int:
        """The points in a round of adaptation, a power of two."""
        return int(2 ** round(math.log2(max(self.points / 6, 256))))

    @property
    def rounds(self) -> int:
        """The most rounds before a bridge. Where the points are limited by their cost, so are the rounds."""
        return 10 if self.points in (_MOST_POINTS, _MOST_POINTS_IF_NORMAL) else 2

    @property
    def draws(self) -> int:
        """How many posterior draws are bridged to."""
        return max(self.points // 12, 200)

    @property
    def search(self) -> Search:
        """The search for missed modes of the hyperparameters."""
        return Search(differences=self.points // 6)


def fewest_draws(chains: int, dimension: int) -> int:
    """How long each chain must be for a flow, whose covariance matrix is fitted to half of the draws."""
    return max(_FEWEST_DRAWS_IN_A_CHAIN, 2 * math.ceil((dimension + 10) / chains))


def size_fault(chains: int, length: int, dimension: int, *, sparse: bool) -> EstimationError | None:
    """What is wrong if the dimension is too high, or the draws too few.

    Args:
        chains: The number of chains.
        length: The number of draws in each.
        dimension: The number of unconstrained parameters.
        sparse: Whether a hierarchical proposal can serve.
    """
    if dimension > MAX_DIMENSION:
        return EstimationError(f"the model has {dimension:,} dimensions, above the limit of {MAX_DIMENSION:,}.")
    if dimension > MAX_DENSE_DIMENSION and not sparse:
        return EstimationError(
            f"the model has {dimension:,} dimensions, above the limit of {MAX_DENSE_DIMENSION:,}. "
            "More are possible only with a gradient, and if most parameters each interact with few others."
        )
    if length < (fewest := fewest_draws(chains, 0 if sparse else dimension)):
        return TooFewDrawsError(
            f"too few draws: {dimension} dimensions need at least {fewest} in each of {chains} chains, not {length}."
        )
    return None


def has_sparse_hessian(target: Target, dimension: int) -> bool:
    """Whether most entries are zero, judged before there are any draws, at a point near the origin."""
    rng = np.random.default_rng(0)
    point = rng.uniform(-0.5, 0.5, dimension)
    with np.errstate(all="ignore"):
        if not np.isfinite(target.slopes(point[None], np.ones(dimension))).all():
            return True
        pattern = hessian_pattern(target, point, np.ones(dimension), rng)
    return pattern is not None and pattern.nnz < dimension**2 / 4


def fit_flow_to(target: Target, draws: Array, log_p: Array) -> Flow:
    """A flow from as many of the draws, (chain, draw, dimension), as are worth their cost. `log_p` is (chain, draw)."""
    dimension = draws.shape[2]
    thin = math.ceil(log_p.size / max((5 if target.gradient else 20) * dimension, _MOST_TRAINING_VALUES // dimension))
    training = draws[:, ::thin].reshape(-1, dimension)
    try:
        return fit_flow(training, log_p[:, ::thin].ravel(), target.scores(training))
    except np.linalg.LinAlgError:
        raise EstimationError(TOO_WIDE) from None


def is_good_enough(target: Target, flow: Flow, rng: Generator) -> bool:
    """Whether a flow is efficient, judged by a few points of its own and so by no draws."""
    points, log_q = flow.transport(even_normals(flow.inputs, _PILOT_POINTS, rng), rng)
    log_ratios = target.finite(np.nan_to_num(points)) - log_q
    weights = np.exp(log_ratios - log_ratios.max())
    # Among so few points, one chance weight must not decide.
    weights = np.minimum(weights, 4 * weights.mean())
    return bool(weights.mean() ** 2 > _GOOD_EFFICIENCY * np.mean(weights**2))


def first_hierarchy(target: Target, draws: Array, gradients: int, rng: Generator) -> Hierarchical | None:
    """A hierarchical proposal, roughly fitted. None if the density has none that the gradients pay for.

    Args:
        target: The density.
        draws: (chain, draw, dimension).
        gradients: How many the estimate may spend.
        rng: Gives the probes.
    """
    chains, length, dimension = draws.shape
    # The search for modes of the hyperparameters cannot pass between labellings, so a small mixture is better served
    # whole.
    if target.gradient is None or dimension < 2 or (target.in_order and dimension <= MOST_MIXED_DIMENSIONS):
        return None
    thin = math.ceil(chains * length / max(_MOST_TRAINING_VALUES // dimension, _FEWEST_TRAINING_DRAWS))
    training = draws[:, ::thin].reshape(-1, dimension)
    pattern = hessian_pattern(target, training[-1], training.std(axis=0), rng)
    conditional = (
        None if pattern is None else find_hierarchy(target, training, pattern, gradients / _FEWEST_POINTS, rng)
    )
    if conditional is None or chains * length < 2 * len(conditional.hyper) + 10:
        return None
    is_small = dimension <= MOST_MIXED_DIMENSIONS
    if is_small and not (conditional.are_independent or is_log_concave(conditional, training, rng)):
        # A curved ridge may cross the latent effects twice. In so few dimensions, a mixture can follow it.
        return None
    hyper = draws[:, :, conditional.hyper].reshape(chains * length, -1)
    return Hierarchical(rough_flow(hyper), fit_latent(conditional, hyper, rng))


def latent_misfit(hierarchy: Hierarchical, held_out: Array, rng: Generator) -> float:
    """The variance of log(density / proposal) for the latent effects alone, at some draws, (n, dimension)."""
    latent = hierarchy.latent
    of_hyper = latent.integrated_out(rng)(held_out[:, latent.conditional.hyper])
    log_ratios = latent.conditional.target(held_out) - of_hyper - latent.log_density(held_out)
    # A chain may be stuck so deep in a funnel that the approximation fails there. That says nothing of the fit.
    usable = of_hyper < np.inf
    return float(np.var(log_ratios[usable])) if usable.mean() > 0.7 else math.inf


def is_better(hierarchy: Hierarchical, flow: Flow, held_out: Array, rng: Generator) -> bool:
    """Whether the hierarchy's log ratios vary clearly less than the flow's, at some draws, (n, dimension).

    The hyperparameters are not adapted yet, so only the latent effects are held against the hierarchy.
    """
    of_flow = np.var(hierarchy.latent.conditional.target(held_out) - flow.log_density(held_out))
    return bool(latent_misfit(hierarchy, held_out, rng) + 0.01 < 0.6 * np.nan_to_num(of_flow, nan=np.inf))


def is_a_ridge(hierarchy: Hierarchical, draws: Array, rng: Generator) -> bool:
    """Whether a small density is only curved, so that the hyperparameters are no simpler than the whole.

    A mixture in all the coordinates then does better, since it has the gradient to find how far the ridge goes.
    """
    if draws.shape[1] > MOST_MIXED_DIMENSIONS or hierarchy.hyper.inputs == 1:
        return False
    hyper = draws[:, hierarchy.latent.conditional.hyper]
    start = Adapted(hierarchy.hyper, widened(hyper))
    return isinstance(adapt(hierarchy.latent.integrated_out(rng), start, _FEWEST_POINTS, rng, rounds=2).fit, Mixture)
