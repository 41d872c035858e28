"""Proposal points of a hierarchy, each with the lines on which some contrasts vary and all else follows.

The contrasts are moved one after another, each given those before it, as in the simulator of Geweke, Hajivassiliou
and Keane.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.proposals.hierarchy.proposal import LatentProposal
from stanbf.marglik.target import Target

_LEAST_PRECISION = 1e-5


class Move(Protocol):
    """A one-to-one map of each line, or a choice of one point on it."""

    def __call__(self, means: Array, deviations: Array, scores: Array) -> tuple[Array, Array]:
        """The new scores, and the log of the factor that each weight gains. Every array is (n,).

        Args:
            means: That of the contrast on each line.
            deviations: Its standard deviations.
            scores: Its value at each point, in those standard units.
        """


@dataclass(frozen=True)
class Question:
    """The integral of a density that is like the first.

    Attributes:
        target: That density. It may be the first, if the moves confine it.
        contrasts: The weight of each coordinate in what is moved, (contrast, dimension). There may be none.
        moves: One for each contrast, or None where it needs none of its own.
        normal_factors: If the density gains a factor of exp(a c - b c^2 / 2) for each contrast c, these a and b,
            (contrast, 2). One linear map allows for them all, before the moves.
    """

    target: Target
    contrasts: Array
    moves: Sequence[Move | None] = ()
    normal_factors: Array | None = None


@dataclass(frozen=True)
class Lines:
    """There are several points, the repeats, for each of n points of the hyperparameters.

    Attributes:
        points: (n, repeat, dimension).
        log_q: Their proposal density, (n, repeat). It is -inf where the Laplace approximation failed.
        means: Those of the contrasts, given the hyperparameters, (n, contrast).
        roots: The lower triangular root of their covariance, (n, contrast, contrast).
        scores: The independent standard values that give each point's contrasts, (n, repeat, contrast).
        slopes: How the coordinates change with each score, (n, contrast, dimension).
    """

    points: Array
    log_q: Array
    means: Array
    roots: Array
    scores: Array
    slopes: Array

    @classmethod
    def through(
        cls, latent: LatentProposal, hyper: Array, contrasts: Array, rng: Generator, *, alike: bool = False
    ) -> "Lines":
        """For some points of the hyperparameters, (n, hyper), whose own density is left out of `log_q`."""
        state, parts = rng.bit_generator.state, []
        for batch in latent.conditional.batches(hyper):
            if alike:
                rng.bit_generator.state = state
            parts.append(vars(cls._of_a_batch(latent, batch, contrasts, rng, alike)).values())
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def _of_a_batch(
        cls, latent: LatentProposal, hyper: Array, contrasts: Array, rng: Generator, alike: bool
    ) -> "Lines":
        conditional, shape = latent.conditional, (len(contrasts), len(hyper))
        normals = conditional.approximate(hyper)
        rows, log_q = latent.draw_from(hyper, normals, rng, alike=alike)
        points, centres = rows.reshape(*log_q.shape, -1).swapaxes(0, 1), conditional.join(hyper, normals.means)
        weights = contrasts[:, None, conditional.layout.order] * conditional.scales
        standard = normals.factors.solve_lower(np.broadcast_to(weights, (*shape, weights.shape[2])))
        axes, upper = np.linalg.qr(standard.transpose(1, 2, 0))
        signs = np.where(np.diagonal(upper, axis1=1, axis2=2) < 0, -1, 1)[:, None]
        axes, roots = axes * signs, upper.mT * signs
        slopes = conditional.join(0 * hyper, normals.factors.solve_upper(axes.transpose(2, 0, 1)))
        scores = normals.standardise(conditional.split(rows)[1].reshape(*log_q.shape, -1)).swapaxes(0, 1) @ axes
        slopes = slopes.reshape(*shape, conditional.dimension).swapaxes(0, 1)
        return cls(points, log_q.T, centres @ contrasts.T, roots, scores, slopes)

    def log_weights(self, question: Question) -> Array:
        """log(density / proposal) at the moved points, (n, repeat). It is NaN where the approximation failed."""
        shifts, stretches = self._under_normal_factors(question.normal_factors)
        centres, roots = self.means + np.einsum("nij,nj->ni", self.roots, shifts), self.roots @ stretches
        scores, gains = self.scores.copy(), np.linalg.slogdet(stretches)[1][:, None]
        for place, move in ((place, move) for place, move in enumerate(question.moves) if move):
            root = roots[:, None, place]
            means = centres[:, None, place] + np.sum(root[..., :place] * scores[..., :place], axis=2)
            deviations = np.broadcast_to(root[..., place], means.shape)
            moved, gain = move(means.ravel(), deviations.ravel(), scores[..., place].ravel())
            scores[..., place], gains = moved.reshape(means.shape), gains + gain.reshape(means.shape)
        points = np.nan_to_num(self.points + (shifts[:, None] + scores @ stretches.mT - self.scores) @ self.slopes)
        log_p = question.target(points.reshape(-1, points.shape[2])).reshape(self.log_q.shape)
        return np.where(np.isfinite(self.log_q) & (log_p < np.inf), log_p + gains - self.log_q, np.nan)

    def _under_normal_factors(self, factors: Array | None) -> tuple[Array, Array]:
        """The scores' new mean, (n, contrast), and the lower root of their covariance, (n, contrast, contrast)."""
        a, b = np.zeros((2, self.means.shape[1])) if factors is None else factors.T
        precisions, axes = np.linalg.eigh(np.nan_to_num(np.eye(len(a)) + self.roots.mT * b @ self.roots))
        # Where the approximation is rough, a wider prior may seem to leave no precision. Any one-to-one map will do.
        covariances = axes / np.clip(precisions, _LEAST_PRECISION, 1 / _LEAST_PRECISION**2)[:, None] @ axes.mT
        return np.einsum("nij,nkj,nk->ni", covariances, self.roots, a - b * self.means), np.linalg.cholesky(covariances)
