"""A whole Hessian from a few gradients, by a reduced basis.

The Hessian of the latent effects changes with the hyperparameters in few ways. In a normal mixed model it is a sum of
fixed matrices, each multiplied by some product of the scales and correlations. So a few dozen exact Hessians span all
the others, and its products with a few vectors show which combination a new one is. This is the gappy reconstruction
of Everson and Sirovich (1995). A poor one costs precision, but brings no bias: it only shapes a proposal.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.proposals.hierarchy.cholesky import factor
from stanbf.marglik.proposals.hierarchy.layout import BandLayout

#: The numbers of Hessians to try spanning, and how many more judge each try.
SIZES, HELD_OUT = (48, 96, 192), 12
#: No basis holds more numbers than this.
MOST_VALUES = 20_000_000
# A combination that is this small beside the largest is rounding error.
_ROUNDING = 1e-9
# The variance that a reconstruction may add to a log weight: usually, and at most.
_USUAL_MISFIT, _WORST_MISFIT = 0.005, 0.05
_MOST_TOLERATED = 30


@dataclass(frozen=True)
class Basis:
    """A response is minus the Hessian times the probes, (probe, latent).

    Attributes:
        probes: (probe, latent).
        units: The usual size of each value of a response, (probe * latent,).
        responses: Those of the members, in those units. They are orthonormal, (member, probe * latent).
        members: Each as its products with the colours, (member, colour, latent).
        tolerance: The largest share of a response that the members may leave unexplained.
    """

    probes: Array
    units: Array
    responses: Array
    members: Array
    tolerance: float = math.inf

    def hessians(self, responses: Array) -> tuple[Array, Array]:
        """The products, (n, colour, latent), of the Hessians with these responses, and which are in the span, (n,)."""
        weights, residuals = self.combinations(responses)
        return np.tensordot(weights, self.members, 1), residuals < self.tolerance

    def combinations(self, responses: Array) -> tuple[Array, Array]:
        """The weights of the members, (n, member), and the share of each response that they leave, (n,)."""
        rows = responses.reshape(len(responses), -1) / self.units
        weights = rows @ self.responses.T
        return weights, np.linalg.norm(rows - weights @ self.responses, axis=1) / np.linalg.norm(rows, axis=1)


def choose_probes(layout: BandLayout, size: int, rng: Generator) -> Array:
    """Enough that a response has three values for each of `size` members, (probe, latent)."""
    return rng.uniform(-1, 1, (max(2, math.ceil(3 * size / len(layout.order))), len(layout.order)))


def fit_basis(layout: BandLayout, probes: Array, responses: Array, products: Array, rng: Generator) -> Basis | None:
    """A basis for some Hessians, or None if the first `HELD_OUT` of them show that the others span too little.

    Args:
        layout: Where they have their entries.
        probes: (probe, latent).
        responses: (n, probe, latent).
        products: Minus each Hessian times each colour, (n, colour, latent).
        rng: Gives the points at which the misfit is measured.
    """
    rows = responses[HELD_OUT:].reshape(len(responses) - HELD_OUT, -1)
    units = np.sqrt(np.mean(rows**2, axis=0)) + 1e-100
    sizes = np.linalg.norm(rows / units, axis=1, keepdims=True) + 1e-100
    left, values, right = np.linalg.svd(rows / units / sizes, full_matrices=False)
    kept = values > _ROUNDING * values[0]
    members = np.tensordot((left / sizes)[:, kept] / values[kept], products[HELD_OUT:], (0, 0))
    basis = Basis(probes, units, right[kept], members)
    misfit = _misfit(layout, basis.hessians(responses[:HELD_OUT])[0], products[:HELD_OUT], rng)
    if not misfit < _USUAL_MISFIT:
        return None
    # The misfit grows as the square of the residual.
    room = min(math.sqrt(_WORST_MISFIT / (misfit + 1e-100)), _MOST_TOLERATED)
    residual = float(np.median(basis.combinations(responses[:HELD_OUT])[1]))
    return replace(basis, tolerance=room * max(residual, _MOST_TOLERATED * _ROUNDING))


def _misfit(layout: BandLayout, found: Array, exact: Array, rng: Generator) -> float:
    """The usual variance of the log ratio of two normal densities that have these precision matrices."""
    (rough, failed), (true, _) = factor(layout, found), factor(layout, exact)
    values = rng.standard_normal((16, len(exact), len(layout.order)))
    log_ratios = np.sum(rough.times_upper(true.solve_upper(values)) ** 2 - values**2, axis=2) / 2
    return float(np.median(np.where(failed, np.inf, log_ratios.var(axis=0))))
