"""The hierarchical proposal: any proposal for the few, then the many from their Laplace approximation.

Where the many are not exactly normal, as with binary outcomes, splines take out the skew of each one's standardised
value. Each point of the few then serves several pairs of opposite values of the many. The Hessian is what costs, and
within a pair most of the remaining skew cancels.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from stanbf.arrays import Array, Generator
from stanbf.estimators.flow.proposal import Flow, log_normal
from stanbf.estimators.flow.spline import Spline, fit_all_splines
from stanbf.estimators.hierarchy.laplace import Conditional, Normals, Regression
from stanbf.estimators.mixture import Mixture
from stanbf.estimators.target import Target
from stanbf.numerics.quadrature import log_sum_exp

_FEWEST_REPEATS, _MOST_REPEATS = 8, 32
_CHEAP_HESSIAN = 6
_TRAINING_FEW, _TRAINING_REPEATS = 96, 8
# The splines are fitted to points spread wider than the proposal's, so that they are right in the tails too.
_SPREAD = 1.3


@dataclass(frozen=True)
class Many:
    """The proposal for the many, given the few.

    Attributes:
        conditional: Gives their Laplace approximation.
        shift: Predicts from the few how far the standardised many are from being centred.
        skew: Makes them normal after that. Neither is needed if they are normal already.
    """

    conditional: Conditional
    shift: Regression | None = None
    skew: Spline | None = None

    @property
    def repeats(self) -> int:
        """How many values to draw for each point of the few. They cost about as much as its Hessians."""
        if self.conditional.is_normal:
            return 1
        return int(np.clip(2 ** round(math.log2(self.conditional.cost / 4)), _FEWEST_REPEATS, _MOST_REPEATS))

    @property
    def cost(self) -> float:
        """About how many gradients one point of the few takes, with its values of the many."""
        return self.conditional.cost + self.repeats / 2

    def draw(self, few: Array, rng: Generator, *, alike: bool = False) -> tuple[Array, Array]:
        """Whole points in rows, (repeat * n, dimension), and the log density of their many, (repeat, n).

        Where rounding error swamps that density, it is -inf. The log ratio is then infinite, and is accounted for
        as an overflow is.

        Args:
            few: Points of the few, (n, few).
            rng: Gives the standardised values of the many.
            alike: All the points of the few share those values.
        """
        normals = self.conditional.approximate(few)
        values = _opposite_pairs(self.repeats, normals.means[: 1 if alike else None].shape, rng)
        values = np.broadcast_to(values, (self.repeats, *normals.means.shape))
        columns, log_det = _as_columns(values), np.zeros(1)
        log_q = log_normal(columns)
        if self.shift and self.skew:
            columns, log_det = self.skew.inverse(columns)
            values = columns.T.reshape(values.shape) + self.shift(few)
        log_q = (log_q + log_det).reshape(self.repeats, -1) + self._log_det(normals)
        return self.conditional.join(few, normals.restore(values)), np.where(normals.too_narrow, -np.inf, log_q)

    def log_density(self, points: Array) -> Array:
        """That of the many in each of the points, (n, dimension), given its few."""
        logs = []
        for batch in self.conditional.batches(points):
            few, many = self.conditional.split(batch)
            normals = self.conditional.approximate(few)
            columns, log_det = _as_columns(normals.standardise(many[None])), np.zeros(1)
            if self.shift and self.skew:
                columns, log_det = self.skew.forward(columns - self.shift(few).T)
            logs.append(log_normal(columns) + log_det + self._log_det(normals))
        return np.concatenate(logs)

    def integrated_out(self, rng: Generator, *, smooth: bool = False) -> Target:
        """The density of the few alone, by importance sampling over the many. It is exact if those are normal.

        Args:
            rng: Gives the values of the many.
            smooth: Use the same standardised values every time, so that the density can be climbed.
        """
        seed = rng.integers(2**32)

        def log_density(few: Array) -> Array:
            logs = [np.empty(0)]
            for batch in self.conditional.batches(few):
                points, log_q = self.draw(batch, np.random.default_rng(seed) if smooth else rng, alike=smooth)
                log_ratios = self.conditional.target.finite(points).reshape(log_q.shape) - log_q
                logs.append(log_sum_exp(log_ratios, axis=0) - math.log(self.repeats))
            return np.concatenate(logs)

        return Target(log_density)

    def _log_det(self, normals: Normals) -> Array:
        return np.asarray(normals.factors.log_det - np.log(self.conditional.scales).sum())


@dataclass(frozen=True)
class Hierarchical:
    """The whole proposal. Only the few take quasi-Monte Carlo inputs."""

    few: Flow | Mixture
    many: Many

    @property
    def inputs(self) -> int:
        """See `Proposal.inputs`."""
        return self.few.inputs

    @property
    def repeats(self) -> int:
        """See `Proposal.repeats`."""
        return self.many.repeats

    @property
    def batch(self) -> int:
        """See `Proposal.batch`."""
        return self.many.conditional.batch

    def drawn_in(self, normals: Array, factor: float) -> Array:
        """See `Proposal.drawn_in`."""
        return self.few.drawn_in(normals, factor)

    def log_density(self, points: Array) -> Array:
        """See `Proposal.log_density`."""
        log_q = self.few.log_density(points[:, self.many.conditional.few]) + self.many.log_density(points)
        return np.where(np.isnan(log_q), -np.inf, log_q)

    def transport(self, normals: Array, rng: Generator) -> tuple[Array, Array]:
        """See `Proposal.transport`."""
        few, of_few = self.few.transport(normals, rng)
        points, of_many = self.many.draw(np.nan_to_num(few), rng)
        return points, (of_few + of_many).ravel()


def fit_many(conditional: Conditional, few: Array, rng: Generator) -> Many:
    """Fit the start of Newton's method, and the correction for skew, from gradients at the proposal's own points.

    Args:
        conditional: The density of the many, given the few.
        few: Typical points of the few, (n, few).
        rng: Gives the values of the many.
    """
    if conditional.is_normal:
        return Many(conditional)
    few = few[:: math.ceil(len(few) / max(_TRAINING_FEW, 4 * few.shape[1]))]
    if conditional.layout.gradients > _CHEAP_HESSIAN:
        conditional = replace(conditional, usual=conditional.approximate(np.median(few, axis=0, keepdims=True)).factors)
    parts = [_explore(conditional, batch, rng) for batch in conditional.batches(few)]
    modes, values, scores = (np.concatenate(part, axis=-2) for part in zip(*parts, strict=True))
    conditional = replace(conditional, start=Regression.fit(few, modes))
    # Where a density is a shifted standard normal, value + score is that shift.
    residuals = np.clip(np.nan_to_num(values + scores), -_SPREAD * np.abs(values) - 2, _SPREAD * np.abs(values) + 2)
    shift = Regression.fit(few, residuals.mean(axis=0) / _SPREAD**2)
    skew = fit_all_splines(_as_columns(values - shift(few)), _as_columns(residuals - values))
    return Many(conditional, shift, skew)


def _explore(conditional: Conditional, few: Array, rng: Generator) -> tuple[Array, Array, Array]:
    """The modes, (n, many), and standardised values of the many with their scores, both (repeat, n, many)."""
    normals = conditional.approximate(few)
    values = _SPREAD * _opposite_pairs(_TRAINING_REPEATS, normals.means.shape, rng)
    slopes = conditional.slopes(conditional.join(few, normals.restore(values))).reshape(values.shape)
    return normals.means, values, normals.factors.solve_lower(np.nan_to_num(slopes))


def _opposite_pairs(repeats: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Standard normal values, (repeat, *shape), of which the second half are the negatives of the first."""
    half = rng.standard_normal((math.ceil(repeats / 2), *shape))
    return half if repeats == 1 else np.concatenate([half, -half])


def _as_columns(values: Array) -> Array:
    """From (repeat, n, many) to (many, repeat * n), as the layers of a flow take them."""
    return values.reshape(-1, values.shape[2]).T
