"""What the layers of a proposal share.

A proposal is a chain of invertible layers that carries the posterior towards a standard normal.
Arrays are (dimension, n) here, so that each coordinate is contiguous.

Where gradients are known, layers are fitted through Stein's identity, E[z f(z) - f'(z)] =
E[(z + score) f(z)]. The residual z + score vanishes as the fit becomes exact, and the noise with it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from stanbf.arrays import Array


class Bijection(Protocol):
    def forward(self, x: Array) -> tuple[Array, Array]:
        """Towards the normal. Also returns log |dz/dx| at each point."""

    def inverse(self, z: Array) -> tuple[Array, Array]:
        """Away from the normal. Also returns log |dz/dx| at each point."""


class Layer(Bijection, Protocol):
    def push_score(self, x: Array, score: Array) -> Array:
        """The gradient of the log density of z, from that of x."""


@dataclass(frozen=True)
class Sample:
    """Posterior draws as seen through `layers`, with their log density and its gradient there."""

    x: Array
    log_p: Array
    score: Array | None
    layers: tuple[Layer, ...] = ()

    def through(self, layer: Layer) -> "Sample":
        z, log_det = layer.forward(self.x)
        score = None if self.score is None else layer.push_score(self.x, self.score)
        return Sample(z, self.log_p - log_det, score, (*self.layers, layer))

    def thinned(self, most: int) -> "Sample":
        step = -(-self.x.shape[1] // most)
        score = None if self.score is None else np.ascontiguousarray(self.score[:, ::step])
        return Sample(np.ascontiguousarray(self.x[:, ::step]), self.log_p[::step], score, self.layers)

    @cached_property
    def misfit(self) -> float:
        """The variance of the log ratio of posterior to standard normal: 0 for a perfect proposal.

        Overfitting raises it on the training draws too, so it can choose between layers.
        """
        variance = float(np.var(self.log_p + 0.5 * np.einsum("in,in->n", self.x, self.x)))
        return variance if np.isfinite(variance) else np.inf


def shrink(estimates: Array, variances: Array | float, strictness: float = 3.0) -> Array:
    """The non-negative garrote: an estimate within its noise becomes 0, and a clear one is kept."""
    return np.asarray(estimates * np.maximum(0, 1 - strictness * variances / (estimates**2 + 1e-300)))


def non_normal(z: Array, residual: Array | None = None) -> Array:
    """Which standardised coordinates have clear skew or kurtosis. `residual` is z + score."""
    square = z * z
    if residual is None:
        chi_squared = np.mean(square * z, axis=1) ** 2 / 6 + (np.mean(square**2, axis=1) - 3) ** 2 / 24
    else:
        terms = [residual * hermite for hermite in (square - 1, (square - 3) * z, np.sin(2 * z))]
        chi_squared = sum(t.mean(axis=1) ** 2 / (t.var(axis=1) + 1e-9) for t in terms)
    return np.asarray(z.shape[1] * chi_squared > 14)
