"""Any proposal for the hyperparameters, and then the latent effects from their corrected Laplace approximation.

Where that correction is only partial, each point of the hyperparameters serves several pairs of opposite values of the
latent effects. The Hessian is what costs, and within a pair most of the remaining skew cancels.
"""

import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.proposals.flow.proposal import Flow
from stanbf.marglik.proposals.hierarchy.laplace import Conditional, LinearPredictor, Normals
from stanbf.marglik.proposals.hierarchy.shapes import NODES, Gridded, Normal, Shape, Skewed, standard_scores
from stanbf.marglik.proposals.mixture import Mixture
from stanbf.marglik.quadrature.adaptive import log_sum_exp
from stanbf.marglik.target import Target

_FEWEST_REPEATS, _MOST_REPEATS = 8, 32
# A Hessian of more gradients than this costs more than the steps that reuse a central one.
_CHEAP_HESSIAN = 6
_TRAINING_POINTS, _TRAINING_REPEATS = 96, 8
# The splines are fitted to points spread wider than the proposal's, so that they are right in the tails too.
_SPREAD = 1.3


@dataclass(frozen=True)
class LatentProposal:
    """The proposal for the latent effects, given the hyperparameters.

    Attributes:
        conditional: Gives their Laplace approximation.
        shape: Corrects it.
        repeats: How many values to draw for each point of the hyperparameters.
    """

    conditional: Conditional
    shape: Shape
    repeats: int = 1

    @property
    def cost(self) -> float:
        """About how many gradients one point of the hyperparameters takes, with its values of the latent effects."""
        return self.conditional.cost + self.repeats + 2 * len(NODES) * isinstance(self.shape, Gridded)

    def draw(self, hyper: Array, rng: Generator, *, alike: bool = False) -> tuple[Array, Array]:
        """Whole points in rows, (repeat * n, dimension), and the log density of their latent effects, (repeat, n).

        Where the Laplace approximation failed, that is -inf. The log ratio is then infinite, and is accounted for
        as an overflow is.

        Args:
            hyper: Points of the hyperparameters, (n, hyper).
            rng: Gives the standardised values of the latent effects.
            alike: All the points of the hyperparameters share those values.
        """
        return self.draw_from(hyper, self.conditional.approximate(hyper), rng, alike=alike)

    def draw_from(self, hyper: Array, normals: Normals, rng: Generator, *, alike: bool = False) -> tuple[Array, Array]:
        """As `draw`, with the Laplace approximation at each point given."""
        inputs = _opposite_pairs(self.repeats, normals.means[: 1 if alike else None].shape, rng)
        values, log_q = self.shape.draw(hyper, normals, np.broadcast_to(inputs, (self.repeats, *normals.means.shape)))
        log_q = np.where(normals.failed, -np.inf, log_q + self._log_det(normals))
        return self.conditional.join(hyper, normals.restore(values)), log_q

    def log_density(self, points: Array) -> Array:
        """That of the latent effects in each of the points, (n, dimension), given its hyperparameters."""
        logs = []
        for batch in self.conditional.batches(points):
            hyper, latent = self.conditional.split(batch)
            normals = self.conditional.approximate(hyper)
            logs.append(
                self.shape.log_density(hyper, normals, normals.standardise(latent[None]))[0] + self._log_det(normals)
            )
        return np.concatenate(logs)

    def integrated_out(self, rng: Generator, *, smooth: bool = False) -> Target:
        """The hyperparameters' density, by importance sampling over the latent effects. Exact if those are normal.

        Args:
            rng: Gives the values of the latent effects.
            smooth: Use the same standardised values every time, so that the density can be climbed.
        """
        seed = rng.integers(2**32)

        def log_density(hyper: Array) -> Array:
            logs = [np.empty(0)]
            for batch in self.conditional.batches(hyper):
                points, log_q = self.draw(batch, np.random.default_rng(seed) if smooth else rng, alike=smooth)
                log_ratios = self.conditional.target.finite(points).reshape(log_q.shape) - log_q
                logs.append(log_sum_exp(log_ratios, axis=0) - math.log(self.repeats))
            return np.concatenate(logs)

        starts = self.conditional.target.starts
        return Target(log_density, starts=None if starts is None else starts[:, self.conditional.hyper], is_costly=True)

    def _log_det(self, normals: Normals) -> Array:
        return np.asarray(normals.factors.log_det - np.log(self.conditional.scales).sum())


@dataclass(frozen=True)
class Hierarchical:
    """The whole proposal. Only the hyperparameters take quasi-Monte Carlo inputs."""

    hyper: Flow | Mixture
    latent: LatentProposal

    @property
    def inputs(self) -> int:
        """See `Proposal.inputs`."""
        return self.hyper.inputs

    @property
    def repeats(self) -> int:
        """See `Proposal.repeats`."""
        return self.latent.repeats

    @property
    def batch(self) -> int:
        """See `Proposal.batch`."""
        return self.latent.conditional.batch

    def drawn_in(self, normals: Array, factor: float) -> Array:
        """See `Proposal.drawn_in`."""
        return self.hyper.drawn_in(normals, factor)

    def log_density(self, points: Array) -> Array:
        """See `Proposal.log_density`."""
        log_q = self.hyper.log_density(points[:, self.latent.conditional.hyper]) + self.latent.log_density(points)
        return np.where(np.isnan(log_q), -np.inf, log_q)

    def transport(self, normals: Array, rng: Generator) -> tuple[Array, Array]:
        """See `Proposal.transport`."""
        hyper, of_hyper = self.hyper.transport(normals, rng)
        points, of_latent = self.latent.draw(np.nan_to_num(hyper), rng)
        return points, (of_hyper + of_latent).ravel()

    def for_target(self, target: Target | None) -> "Hierarchical":
        """The same proposal, with another copy of its density. With None it is only numbers, which can be stored."""
        conditional = replace(self.latent.conditional, target=cast(Target, target))
        shape = Gridded(conditional) if isinstance(self.latent.shape, Gridded) else self.latent.shape
        return Hierarchical(self.hyper, replace(self.latent, conditional=conditional, shape=shape))


def fit_latent(conditional: Conditional, hyper: Array, rng: Generator) -> LatentProposal:
    """Fit the start of Newton's method, and the correction for skew, from gradients at the proposal's own points.

    Args:
        conditional: The density of the latent effects, given the hyperparameters.
        hyper: Typical points of the hyperparameters, (n, hyper).
        rng: Gives the values of the latent effects.
    """
    if conditional.is_normal:
        return LatentProposal(conditional.with_a_basis(hyper, rng), Normal())
    if conditional.layout.gradients > _CHEAP_HESSIAN:
        usual = conditional.approximate(np.median(hyper, axis=0, keepdims=True)).factors
        conditional = replace(conditional, usual=usual).with_a_basis(hyper, rng)
    hyper = hyper[:: math.ceil(len(hyper) / max(_TRAINING_POINTS, 4 * hyper.shape[1]))]
    parts = [_explore(conditional, batch, rng) for batch in conditional.batches(hyper)]
    modes, values, scores = (np.concatenate(part, axis=-2) for part in zip(*parts, strict=True))
    conditional = replace(conditional, start=LinearPredictor.fit(hyper, modes))
    if conditional.are_independent:
        return LatentProposal(conditional, Gridded(conditional))
    repeats = np.clip(2 ** round(math.log2(conditional.cost / 4)), _FEWEST_REPEATS, _MOST_REPEATS)
    return LatentProposal(conditional, Skewed.fit(hyper, values, scores), int(repeats))


def _explore(conditional: Conditional, hyper: Array, rng: Generator) -> tuple[Array, Array, Array]:
    """The modes, (n, latent), and standard values of the latent effects with their scores, both (repeat, n, latent)."""
    normals = conditional.approximate(hyper)
    values = _SPREAD * _opposite_pairs(_TRAINING_REPEATS, normals.means.shape, rng)
    return normals.means, values, standard_scores(conditional, hyper, normals, values)


def _opposite_pairs(repeats: int, shape: tuple[int, ...], rng: Generator) -> Array:
    """Standard normal values, (repeat, *shape), of which the second half are the negatives of the first."""
    half = rng.standard_normal((math.ceil(repeats / 2), *shape))
    return half if repeats == 1 else np.concatenate([half, -half])
