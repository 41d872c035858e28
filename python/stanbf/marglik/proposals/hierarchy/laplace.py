"""The Laplace approximation to the latent effects, given the hyperparameters.

The result is a normal distribution that depends on the hyperparameters alone, so an estimate that uses it is unbiased
however rough it is. But where it misses the mode altogether, no point of it finds the mass there. Those cases are
marked.
"""

from dataclasses import dataclass, replace

import numpy as np

from stanbf.marglik.arrays import Array, Generator
from stanbf.marglik.proposals.hierarchy.basis import HELD_OUT, MOST_VALUES, SIZES, Basis, choose_probes, fit_basis
from stanbf.marglik.proposals.hierarchy.cholesky import Cholesky, factor
from stanbf.marglik.proposals.hierarchy.layout import BandLayout
from stanbf.marglik.target import Target

_MOST_HESSIANS = 25
# Newton's method stops when its next step is this short, in squared standard deviations.
_CLOSE_ENOUGH = 1.0
# A number that is this many times smaller than those from which it was computed is mostly rounding error.
_MOST_LOST = 1e12
_DIFFERENCE = 1e-3
# A basis must divide the gradients for a Hessian by this much.
_WORTH_A_BASIS = 4
_STEP_LENGTHS = (1, 0.4, 0.1, 0.01, 1e-3)
# A Hessian that is not negative definite has the signs on its diagonal put right, and is shifted by each in turn.
_RIDGES = (0.1, 1.0, 1e1, 1e2, 1e4, 1e8, 1e16, 1e32, 1e110)


@dataclass(frozen=True)
class LinearPredictor:
    """A linear prediction from the hyperparameters, clipped to the range that was fitted.

    Attributes:
        low: The smallest value of each of the hyperparameters, (hyper,).
        high: The largest.
        coefficients: For a constant, and then for each of the hyperparameters as it runs from -1 to 1, (1 + hyper,
            output).
    """

    low: Array
    high: Array
    coefficients: Array

    @classmethod
    def fit(cls, hyper: Array, outputs: Array) -> "LinearPredictor":
        """Least squares with a slight ridge, from the hyperparameters, (n, hyper), to the outputs, (n, output)."""
        unfitted = cls(hyper.min(axis=0), hyper.max(axis=0), np.eye(1 + hyper.shape[1]))
        design = unfitted(hyper)
        ridge = np.diag([0.0] + [0.1] * hyper.shape[1])
        return cls(unfitted.low, unfitted.high, np.linalg.solve(design.T @ design + ridge, design.T @ outputs))

    def __call__(self, hyper: Array) -> Array:
        """The prediction, (n, output)."""
        spread = np.clip((2 * hyper - self.low - self.high) / (self.high - self.low + 1e-300), -1, 1)
        return np.asarray(self.coefficients[0] + spread @ self.coefficients[1:])


@dataclass(frozen=True)
class Normals:
    """One normal distribution of the latent effects for each point of the hyperparameters.

    Attributes:
        means: (n, latent).
        factors: The Cholesky factors of their precision matrices.
        converged: Whether Newton's method did, (n,).
    """

    means: Array
    factors: Cholesky
    converged: Array

    @property
    def failed(self) -> Array:
        """Which found no mode, or are so narrow, as deep in a funnel's neck, that rounding error swamps them, (n,)."""
        lost = np.maximum(self.factors.band[:, :, 0].max(axis=1), self.factors.cancellation)
        return np.asarray(~self.converged | (lost > _MOST_LOST))

    def standardise(self, latent: Array) -> Array:
        """The standard normal values that correspond to values of the latent effects. Both are (repeat, n, latent)."""
        return self.factors.times_upper(latent - self.means)

    def restore(self, standard: Array) -> Array:
        """The inverse of `standardise`."""
        return np.asarray(self.means + self.factors.solve_upper(standard))


@dataclass(frozen=True)
class Conditional:
    """The density of the latent effects given the hyperparameters, in `layout.order` and in units of `scales`.

    Attributes:
        target: The joint density, with its gradient.
        hyper: The coordinates that are conditioned on, (hyper,).
        layout: The Hessian of the others.
        scales: The typical size of each of the latent effects, (latent,).
        start: Predicts the mode of the latent effects.
        is_normal: The latent effects seem to be normal, so that one Newton step is expected to find their mean.
        usual: The factor of the Hessian at one central point. Steps with it often save a new Hessian.
        basis: Gives most Hessians from a few gradients.
    """

    target: Target
    hyper: Array
    layout: BandLayout
    scales: Array
    start: LinearPredictor
    is_normal: bool
    usual: Cholesky | None = None
    basis: Basis | None = None

    @property
    def dimension(self) -> int:
        """The number of coordinates in all."""
        return len(self.hyper) + len(self.scales)

    @property
    def are_independent(self) -> bool:
        """Whether the latent effects are so, given the hyperparameters."""
        return self.layout.gradients == 1

    @property
    def cost(self) -> float:
        """About how many gradients one approximation takes, with its linear algebra counted in."""
        # With a basis, about one Hessian in twenty is still read in full.
        gradients = len(self.basis.probes) + self.layout.gradients / 20 if self.basis else self.layout.gradients
        hessian = 3 + gradients + self.layout.width**2 / 500
        return hessian if self.is_normal else 1.3 * hessian + 6

    @property
    def batch(self) -> int:
        """How many points can be approximated at once in a small amount of memory."""
        return max(1_000_000 // (self.dimension * (16 + max(self.layout.gradients, self.layout.width))), 1)

    def batches(self, rows: Array) -> list[Array]:
        """The rows, in batches of at most that size."""
        return [rows[start : start + self.batch] for start in range(0, len(rows), self.batch)]

    def split(self, points: Array) -> tuple[Array, Array]:
        """The hyperparameters, (n, hyper), and the latent effects, (n, latent), of points in rows."""
        return points[:, self.hyper], points[:, self.layout.order] / self.scales

    def join(self, hyper: Array, latent: Array) -> Array:
        """Points in rows, from `hyper`, (n, hyper), and `latent`, (n, latent) or (repeat, n, latent)."""
        points = np.empty((*latent.shape[:-1], self.dimension))
        points[..., self.hyper], points[..., self.layout.order] = hyper, latent * self.scales
        return np.nan_to_num(points.reshape(-1, self.dimension), copy=False)

    def slopes(self, points: Array) -> Array:
        """The gradient by the latent effects, (n, latent), at points in rows. It is NaN where the density is zero."""
        return np.asarray(self.target.slopes(points, np.ones(self.dimension))[:, self.layout.order] * self.scales)

    def approximate(self, hyper: Array, starts: Array | None = None) -> Normals:
        """Find the mode of the latent effects and the Hessian there, by a damped Newton's method.

        Args:
            hyper: Points of the hyperparameters, (n, hyper).
            starts: Where to begin, (n, latent). By default, at the prediction.
        """
        modes, lengths = self._first_guess(hyper, starts)
        steps, factors, converged = self._newton(hyper, modes, lengths)
        if self.is_normal:
            # They were seen to be normal only where the chains went, so one more gradient checks each step.
            converged = _newton_steps(factors, self.slopes(self.join(hyper, modes + steps)))[1] < _CLOSE_ENOUGH / 10
        moving = np.flatnonzero(~converged)
        for _ in range(_MOST_HESSIANS - 1):
            if not len(moving):
                break
            earlier = factors.take(moving)
            modes[moving], improved = self._ascend(hyper[moving], modes[moving], steps[moving], earlier)
            found = self._newton_in_full(hyper[moving], modes[moving], self._finer(earlier))
            steps[moving], latest, converged[moving] = found
            factors.put(moving, latest)
            moving = moving[improved & ~converged[moving]]
        return Normals(modes + np.where(converged[:, None], steps, 0), factors, converged)

    def with_a_basis(self, hyper: Array, rng: Generator) -> "Conditional":
        """The same, with one if that saves gradients. `hyper` has typical points of the hyperparameters, in rows."""
        hyper, layout = rng.permutation(hyper), self.layout
        products = np.empty((0, layout.gradients, len(self.scales)))
        for size in SIZES:
            probes, used = choose_probes(layout, size, rng), hyper[: size + HELD_OUT]
            is_affordable = len(used) == size + HELD_OUT and size * layout.gradients * len(self.scales) <= MOST_VALUES
            if not is_affordable or layout.gradients < _WORTH_A_BASIS * (1 + len(probes)):
                break
            new = [self._differences(rows, *self._first_guess(rows))[1] for rows in self.batches(used[len(products) :])]
            products = np.concatenate([products, *new])
            responses = self._differences(used, *self._first_guess(used), probes)[1]
            if basis := fit_basis(layout, probes, responses, products, rng):
                return replace(self, basis=basis)
        return self

    def is_concave(self, hyper: Array, latent: Array) -> Array:
        """Whether the Hessian of the latent effects is negative definite at each point, (n,)."""
        return ~factor(self.layout, self._differences(hyper, latent, np.full(len(hyper), _DIFFERENCE))[1])[1]

    def _first_guess(self, hyper: Array, starts: Array | None = None) -> tuple[Array, Array]:
        """Where the first Hessian is taken, (n, latent), and the step for its finite differences, (n,)."""
        modes = self.start(hyper) if starts is None else starts.copy()
        if self.usual:
            modes, _ = self._ascend(hyper, modes, None, self.usual.take(np.zeros(len(hyper), dtype=int)))
        return modes, np.full(len(hyper), 1.0 if self.is_normal else _DIFFERENCE)

    def _finer(self, factors: Cholesky) -> Array:
        """The next step for finite differences, (n,). It can follow a narrow width only if no elimination is needed."""
        narrowest = 1 / factors.band[:, :, 0].max(axis=1)
        return np.minimum(_DIFFERENCE, narrowest / 50 if self.are_independent else np.ones(len(narrowest)))

    def _differences(
        self, hyper: Array, latent: Array, lengths: Array, probes: Array | None = None
    ) -> tuple[Array, Array]:
        """The gradient, (n, latent), and minus the Hessian times each colour, (n, colour, latent). Both are 0 if NaN.

        `lengths` has each point's step, (n,). Where the gradient is linear, a long one has the least rounding error.
        Any `probes`, (probe, latent), take the place of the colours.
        """
        vectors = self.layout.colours == np.arange(self.layout.gradients)[:, None] if probes is None else probes
        moves = self.join(np.zeros(1), np.vstack([np.zeros(len(self.scales)), vectors]))
        points = self.join(hyper, latent)[:, None] + lengths[:, None, None] * moves
        slopes = self.slopes(points.reshape(-1, self.dimension)).reshape(len(hyper), len(moves), -1)
        slopes[~np.isfinite(slopes.sum(axis=(1, 2)))] = 0
        return slopes[:, 0], (slopes[:, :1] - slopes[:, 1:]) / lengths[:, None, None]

    def _newton(self, hyper: Array, latent: Array, lengths: Array) -> tuple[Array, Cholesky, Array]:
        """Newton's steps, (n, latent), the factors that gave them, and which points are close to a mode, (n,)."""
        if not self.basis:
            return self._newton_in_full(hyper, latent, lengths)
        slopes, responses = self._differences(hyper, latent, lengths, self.basis.probes)
        products, is_spanned = self.basis.hessians(responses)
        factors, not_concave = factor(self.layout, products)
        steps, distances = _newton_steps(factors, slopes)
        converged = distances < _CLOSE_ENOUGH
        if len(others := np.flatnonzero(not_concave | ~is_spanned)):
            steps[others], own, converged[others] = self._newton_in_full(hyper[others], latent[others], lengths[others])
            factors.put(others, own)
        return steps, factors, converged

    def _newton_in_full(self, hyper: Array, latent: Array, lengths: Array) -> tuple[Array, Cholesky, Array]:
        """The same, with every Hessian read from a gradient for each colour."""
        slopes, products = self._differences(hyper, latent, lengths)
        factors, not_concave = factor(self.layout, products)
        failures = np.flatnonzero(not_concave)
        for ridge in _RIDGES:
            if len(failures):
                # In a tail that falls as a power, the step with the curvature's sign changed lands on the mode.
                diagonal = products[failures[:, None], self.layout.colours, np.arange(len(self.scales))]
                shifted, failed = factor(self.layout, products[failures], ridge + 2 * np.maximum(-diagonal, 0))
                factors.put(failures, shifted)
                failures = failures[failed]
        steps, distances = _newton_steps(factors, slopes)
        return steps, factors, (distances < _CLOSE_ENOUGH) & ~not_concave

    def _ascend(self, hyper: Array, latent: Array, steps: Array | None, factors: Cholesky) -> tuple[Array, Array]:
        """Take Newton's step, if there is one, and two more with the same Hessian, which cost far less than a new one.

        Returns:
            The new values of the latent effects, (n, latent), and which of them have a higher density than before,
            (n,).
        """
        before = self.target.finite(self.join(hyper, latent))
        latent, heights = (latent, before) if steps is None else self._search(hyper, latent, before, steps)
        for _ in range(2):
            steps, _ = _newton_steps(factors, np.nan_to_num(self.slopes(self.join(hyper, latent))))
            latent, heights = self._search(hyper, latent, heights, steps)
        return latent, heights > before

    def _search(self, hyper: Array, latent: Array, heights: Array, steps: Array) -> tuple[Array, Array]:
        """The latent effects and their log density, after the longest part of each step that raises it."""
        latent, heights, trying = latent.copy(), heights.copy(), np.arange(len(hyper))
        for length in _STEP_LENGTHS:
            if len(trying):
                trials = latent[trying] + length * steps[trying]
                reached = self.target.finite(self.join(hyper[trying], trials))
                # Near the mode, rounding error alone can make a sound step look like a fall.
                better = reached > heights[trying] - 1e-9
                latent[trying[better]], heights[trying[better]] = trials[better], reached[better]
                trying = trying[~better]
        return latent, heights


def _newton_steps(factors: Cholesky, slopes: Array) -> tuple[Array, Array]:
    """The steps, (n, latent), and their squared lengths in standard deviations, (n,)."""
    standard = factors.solve_lower(slopes[None])
    return factors.solve_upper(standard)[0], np.sum(standard[0] ** 2, axis=1)
