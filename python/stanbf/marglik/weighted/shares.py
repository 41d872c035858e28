"""A further integral as a share of the first, from points that both are weighed at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from stanbf.marglik.arrays import Array, ArrayFunction, Generator
from stanbf.marglik.convergence import tail_shape
from stanbf.marglik.errors import EstimationError
from stanbf.marglik.modes.peaks import UNCOVERED, total_mass
from stanbf.marglik.modes.search import Search, missed_peaks
from stanbf.marglik.problems import agree
from stanbf.marglik.proposals.adapt import DEFENSIVE_SHARE, Adapted, adapt, widened
from stanbf.marglik.proposals.explore import covered_by
from stanbf.marglik.proposals.hierarchy.modes import missed_in_latent_effects, second_mode
from stanbf.marglik.proposals.hierarchy.proposal import Hierarchical, LatentProposal
from stanbf.marglik.proposals.hierarchy.split import is_log_concave
from stanbf.marglik.proposals.mixture import MOST_MIXED_DIMENSIONS, Mixture
from stanbf.marglik.proposals.replicates import even_normals
from stanbf.marglik.quadrature.adaptive import log_sum_exp
from stanbf.marglik.target import Target
from stanbf.marglik.weighted.lines import Lines, Move, Question
from stanbf.marglik.weighted.moves import ByAFactor, as_a_normal_factor

# A set of points begins with this many replicates of this size, and may grow to the most that its memory allows.
_REPLICATES, _SIZE, _MOST_POINTS, _MOST_VALUES = 16, 64, 2**16, 40_000_000
_MOST_REPEATS, _MOST_CONTRASTS = 8, 16
#: The error that a share aims for, unless another is asked for. With those of two fits, it stays under 0.02.
USUAL_AIM = 0.014
# A trial has few points of the hyperparameters and many of the latent effects, whose log weights may vary this much.
_TRIAL_POINTS, _TRIAL_REPEATS, _WORST_MISFIT = 24, 8, 0.7
_IN_A_ROUND, _ROUNDS = 512, 4
# Weights with a mean of 1 may be this large. Above the lower limit, their tail must also have a finite variance.
_LARGE_WEIGHT, _LARGEST_WEIGHT, _HEAVIEST_TAIL = 12, 100, 0.5
# Up to this share of missed mass goes into the error. With more, the question is left to Markov chains.
_MOST_MISSED = 1e-3
# A set that was made for other questions may grow by this much for a new one, before that gets a set of its own.
_GROWTH_WHEN_BORROWED = 2.5
_DRAWS_PROBED, _STARTS_USED = 64, 32


@dataclass(frozen=True)
class Scatter:
    """Each replicate's part in the error of a log estimate. Those with the same `origin` share their points."""

    origin: int
    parts: Array

    def times(self, factor: float) -> "Scatter":
        """That of a function of the estimate, which has this derivative."""
        return replace(self, parts=factor * self.parts)

    def covariance(self, other: "Scatter") -> float:
        """That of the two estimates. The later one may have further replicates."""
        shared = min(len(self.parts), len(other.parts)) if self.origin == other.origin else 0
        return float(self.parts[:shared] @ other.parts[:shared])


@dataclass(frozen=True)
class Share:
    """The log of an integral over the first one, its error, and the largest of the weights, whose mean is 1."""

    log_value: float
    mcse: float
    largest_weight: float
    scatter: Scatter


@dataclass(frozen=True)
class _Points:
    """Replicates from one proposal for the hyperparameters. Each has its lines, and their log weights unmoved."""

    hyper: Mixture
    contrasts: Array
    origin: int
    replicates: list[tuple[Lines, Array]] = field(default_factory=list)


@dataclass(frozen=True)
class WeightedPoints:
    """Answers questions about a density that has been integrated. It keeps the points of one for the next.

    Attributes:
        proposal: That of the first estimate.
        log_z: That estimate, whose standard error is `mcse`.
        draws: Posterior draws, (n, dimension).
    """

    proposal: Hierarchical
    log_z: float
    mcse: float
    draws: Array
    rng: Generator
    _sets: list[_Points] = field(default_factory=list)

    @classmethod
    def of(cls, proposal: Hierarchical, log_z: float, mcse: float, draws: Array, seed: int) -> "WeightedPoints | None":
        """None for a small density, which Markov chains integrate quickly, or one that a move could split in two."""
        conditional, rng = proposal.latent.conditional, np.random.default_rng([seed, 0x5EA2])
        latent = replace(proposal.latent, repeats=min(proposal.repeats, _MOST_REPEATS))
        found = cls(replace(proposal, latent=latent), log_z, mcse, draws[rng.permutation(len(draws))[:2000]], rng)
        if draws.shape[1] <= MOST_MIXED_DIMENSIONS or conditional.target.in_order or conditional.target.has_walls:
            return None
        return found if is_log_concave(conditional, draws, rng) else None

    def can_move(self, contrasts: Array) -> bool:
        """Whether the latent effects can give these, (contrast, dimension), any values."""
        rank = np.linalg.matrix_rank(contrasts[:, self._latent.conditional.layout.order])
        return bool(rank == len(contrasts) <= _MOST_CONTRASTS)

    def question_for(self, changed: Target) -> Question:
        """The question for a changed density. If the change involves few latent effects, each of those is moved."""
        conditional, rows, spreads = self._latent.conditional, self.draws[:_DRAWS_PROBED], self.draws.std(axis=0)
        before, after = (each.slopes(rows, spreads) for each in (conditional.target, changed))
        is_touched = (np.abs(after - before) * spreads > 1e-6).any(axis=0)
        touched = np.intersect1d(np.flatnonzero(is_touched), conditional.layout.order)
        contrasts = (np.arange(conditional.dimension) == touched[: 1 + _MOST_CONTRASTS, None]).astype(float)
        if len(contrasts) > _MOST_CONTRASTS:
            return Question(changed, contrasts[:0])
        centre, starts = np.median(self.draws, axis=0), rows[:0] if changed.starts is None else changed.starts

        def log_factor(contrast: Array, values: Array) -> Array:
            points = np.where(contrast == 1, values[:, None], centre)
            return np.asarray(changed(points) - conditional.target(points))

        moves, factors = list[Move | None](), np.zeros((len(contrasts), 2))
        for contrast, factor in zip(contrasts, factors, strict=True):
            own, typical = partial(log_factor, contrast), self.draws @ contrast
            normal = as_a_normal_factor(own, typical)
            factor[:] = normal or 0
            moves.append(None if normal else ByAFactor.following(own, typical, starts[:_STARTS_USED] @ contrast))
        return Question(changed, contrasts, moves, factors if moves else None)

    def share(self, question: Question, mcse: float, *, needs_a_search: bool = True) -> Share | None:
        """The answer, or None if it fails a check or cannot have that precision.

        Args:
            question: What to integrate.
            mcse: The largest error to accept.
            needs_a_search: Look for mass that the points lack. It is needless if the first estimate's search, or
                that for a more extreme question, would have found any.
        """
        values = (self._latent.repeats + len(question.contrasts)) * self.draws.shape[1]
        largest = min(_MOST_POINTS, _MOST_VALUES // values) // _SIZE
        try:
            if largest < _REPLICATES or not self._fits_the_latent_effects(question, needs_a_search):
                return None
            for points in reversed(self._sets):
                is_usable = not question.moves or np.array_equal(points.contrasts, question.contrasts)
                most = min(math.ceil(_GROWTH_WHEN_BORROWED * len(points.replicates)), largest)
                if is_usable and (found := self._from(points, question, mcse, most, needs_a_search)):
                    return found
            self._sets[:] = [*self._sets[-1:], self._points_for(question)]
            return self._from(self._sets[-1], question, mcse, largest, needs_a_search)
        except (EstimationError, np.linalg.LinAlgError):
            return None

    @property
    def _latent(self) -> LatentProposal:
        return self.proposal.latent

    @cached_property
    def _hyper_draws(self) -> Array:
        return self.draws[:, self._latent.conditional.hyper]

    def _fits_the_latent_effects(self, question: Question, needs_a_search: bool) -> bool:
        """Whether their weights are even, given the hyperparameters, and a changed density has no further mode."""
        latent, hyper = replace(self._latent, repeats=_TRIAL_REPEATS), self._hyper_draws[:_TRIAL_POINTS]
        log_weights = Lines.through(latent, hyper, question.contrasts, self.rng).log_weights(question)
        if not np.median(log_weights.var(axis=1)) < _WORST_MISFIT:
            return False
        if not needs_a_search or question.target is latent.conditional.target:
            return True
        changed = self.proposal.for_target(question.target)
        conditional = replace(changed.latent.conditional, is_normal=False)
        changed = replace(changed, latent=replace(changed.latent, conditional=conditional))
        if question.moves:
            # A spike that the change has made is on the lines, where the moves find it.
            peaks = second_mode(changed.latent, self.draws, self.log_z, self.rng)
        else:
            peaks = missed_in_latent_effects(changed, self.draws, self.log_z, self.rng)
        return total_mass(peaks, self.log_z) < _MOST_MISSED

    def _marginal(self, question: Question, *, smooth: bool = False) -> Target:
        """The density of the hyperparameters under the question. See `LatentProposal.integrated_out`."""
        seed, latent = self.rng.integers(2**32), self._latent

        def log_density(hyper: Array) -> Array:
            if not len(hyper):
                return np.empty(0)
            rng = np.random.default_rng(seed) if smooth else self.rng
            log_weights = Lines.through(latent, hyper, question.contrasts, rng, alike=smooth).log_weights(question)
            return np.asarray(log_sum_exp(log_weights, axis=1) - math.log(latent.repeats))

        starts = question.target.starts
        return Target(
            log_density, starts=None if starts is None else starts[:, latent.conditional.hyper], is_costly=True
        )

    def _points_for(self, question: Question) -> _Points:
        """As yet none. Their proposal covers the hyperparameters both with and without the question."""
        start = Adapted(self.proposal.hyper, widened(self._hyper_draws))
        own = adapt(self._marginal(question), start, _IN_A_ROUND, self.rng, rounds=_ROUNDS).defended(DEFENSIVE_SHARE)
        hyper = Mixture.of([(1, self.proposal.hyper), (1, own)])
        return _Points(hyper, question.contrasts, int(self.rng.integers(2**62)))

    def _from(self, points: _Points, question: Question, mcse: float, most: int, needs_a_search: bool) -> Share | None:
        """The answer from a set of points, which may grow to `most` replicates."""
        wanted, log_weights = max(len(points.replicates), _REPLICATES), list[Array]()
        while wanted <= most:
            points.replicates.extend(self._replicate(points) for _ in range(wanted - len(points.replicates)))
            log_weights += [lines.log_weights(question) for lines, _ in points.replicates[len(log_weights) :]]
            if not (found := self._judged(log_weights, [unmoved for _, unmoved in points.replicates], points.origin)):
                return None
            if found.mcse <= mcse:
                missed = self._missed(points, question, found) if needs_a_search else 0.0
                return replace(found, mcse=math.hypot(found.mcse, 2 * missed)) if missed < _MOST_MISSED else None
            wanted = math.ceil(wanted * max(1.1 * (found.mcse / mcse) ** 2, 1.2))
        return None

    def _replicate(self, points: _Points) -> tuple[Lines, Array]:
        hyper, log_q = points.hyper.transport(even_normals(points.hyper.inputs, _SIZE, self.rng), self.rng)
        lines = Lines.through(self._latent, np.nan_to_num(hyper), points.contrasts, self.rng)
        lines = replace(lines, log_q=lines.log_q + log_q[:, None])
        return lines, lines.log_weights(Question(self._latent.conditional.target, points.contrasts))

    def _judged(self, moved: Sequence[Array], unmoved: Sequence[Array], origin: int) -> Share | None:
        """The ratio of the two mean weights. None if a few points carry either, or the second is not the first's."""
        logs = log_sum_exp(np.array([moved, unmoved]), axis=3) - math.log(self._latent.repeats)
        is_lost = np.isnan(logs).any(axis=0)
        logs[:, is_lost] = -np.inf
        totals = log_sum_exp(logs.reshape(2, -1), axis=1) - math.log(logs[0].size)
        weights = np.exp(logs - totals[:, None, None])
        if not (np.isfinite(totals).all() and all(has_a_light_tail(each.ravel()) for each in weights)):
            return None
        parts = (weights.mean(axis=2) - 1) / math.sqrt(len(moved) * (len(moved) - 1))
        if not agree(totals[1] - self.log_z, math.hypot(*parts[1], self.mcse), size=self.log_z):
            return None
        # Replicates cannot show the effect of points so rare that none was drawn. It is about that of the oddest one.
        unseen, scatter = np.abs(weights[0] - weights[1]).max() / weights[0].size, Scatter(origin, parts[0] - parts[1])
        # A point at which the Laplace approximation failed might have had the largest weight.
        error = math.hypot(*scatter.parts, unseen, is_lost.mean() * weights.max())
        return Share(float(totals[0] - totals[1]), error, float(weights[0].max()), scatter)

    def _missed(self, points: _Points, question: Question, found: Share) -> float:
        """The relative mass in other modes of the hyperparameters."""
        log_z = self.log_z + found.log_value
        covered: ArrayFunction = covered_by(points.hyper, log_z, max(UNCOVERED, found.largest_weight))
        search = Search(differences=_IN_A_ROUND)
        return total_mass(
            missed_peaks(self._marginal(question, smooth=True), self._hyper_draws, covered, search, self.rng), log_z
        )


def has_a_light_tail(weights: Array) -> bool:
    """Whether weights with a mean of 1, (n,), can be trusted to show their own variance."""
    if weights.max() <= _LARGE_WEIGHT:
        return True
    shape = tail_shape(weights)
    return bool(weights.max() <= _LARGEST_WEIGHT and shape is not None and shape <= _HEAVIEST_TAIL)
