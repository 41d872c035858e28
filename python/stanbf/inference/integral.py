"""One estimate of the integral of a program's density as written, from one set of draws."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from stanbf.arrays import Array
from stanbf.diagnostics import DIVERGENCES, DRAWS_ON_BOUND, Problem
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws, display_name, variable_of
from stanbf.engine.unconstrain import Unconstrained, unconstrain
from stanbf.estimators.bridge import bridge
from stanbf.estimators.estimate import BridgeEstimate, Diagnostics
from stanbf.estimators.importance import importance_sampling, usable_chains
from stanbf.estimators.target import Target
from stanbf.inference.divergences import count_divergences, explained_by_walls
from stanbf.inference.labels import Symmetry, find_symmetry
from stanbf.inference.solver_error import solver_error
from stanbf.numerics.conditions import reproducible
from stanbf.result import Omitted

_DATA_IN_A_SECOND = 4e7
# Past these sizes a number is about to round to zero or to overflow, and the mass beyond it is lost.
_SMALLEST, _LARGEST = 1e-290, 1e290


@dataclass(frozen=True, kw_only=True)
class FitDiagnostics(Diagnostics):
    """See the glossary for each number."""

    divergences: int | None
    on_bound: int
    divergences_at_walls: Omitted[int] = None
    solver_error: Omitted[float] = None
    labellings: Omitted[int] = None


@dataclass(frozen=True)
class Integral:
    """A program with no parameters has neither draws nor diagnostics.

    Attributes:
        chains: The sampler's draws.
        draws: Draws that follow the posterior. After importance sampling, they are resampled proposal points.
        points: The same on the unconstrained scale, (chain, draw, dimension).
    """

    log_value: float
    mcse: float
    problems: tuple[Problem, ...] = ()
    diagnostics: FitDiagnostics | None = None
    chains: Draws | None = None
    draws: Draws | None = None
    points: Array = field(default_factory=lambda: np.empty((0, 0, 0)))


@dataclass(frozen=True)
class Run:
    """A set of draws, made ready for the estimators.

    Attributes:
        free: The draws on the unconstrained scale.
        density_error: That of the log density, from a solver's tolerance.
        symmetry: The labels that the density leaves free to switch, if the chains keep them apart.
        seed: The estimators'.
    """

    density: Density
    draws: Draws
    free: Unconstrained
    density_error: float
    symmetry: Symmetry | None
    seed: int

    @classmethod
    def of(cls, density: Density, draws: Draws, seed: int) -> "Run":
        """Raises InputError if the draws are not from this program and data."""
        with reproducible():
            free = unconstrain(draws, density, np.random.default_rng(seed))
            error, symmetry = solver_error(density, free.points), find_symmetry(density, free.points)
        # Other columns may be from an earlier version of the program. They are computed afresh when wanted.
        parameters = set(density.names)
        kept = tuple(name for name in draws.columns if name in parameters or name.endswith("__"))
        own = replace(draws, columns=kept, values=draws.select(kept)) if kept != draws.columns else draws
        return cls(density, replace(own, points=free.points), free, error, symmetry, seed)

    def bridge(self, mcse: float | None = None) -> Integral:
        """The estimate by bridge sampling, which rests on the draws."""
        share = self._own_share(mcse)
        found = bridge(
            self._points(), self._target(), self._affordable(), seed=self.seed, mcse=share, names=self._names()
        )
        divergences, at_walls = count_divergences(self.draws) or 0, None
        if found.diagnostics.rejected and divergences > DIVERGENCES.limit * found.diagnostics.draws:
            with reproducible():
                rng, overlap = np.random.default_rng(self.seed), found.diagnostics.overlap
                at_walls = explained_by_walls(self.density, self.draws, self.free.points, overlap, rng)
        problems = _divergence_problems(divergences, at_walls or 0, found.diagnostics.draws)
        return self._integral(found, tuple(problems), self.draws, self.free.points, at_walls)

    def importance(self, mcse: float | None = None) -> Integral:
        """The estimate by adaptive importance sampling, which only starts from the draws."""
        found, points = importance_sampling(
            self._points(),
            self._target(),
            evaluations=3 * self._affordable(),
            seed=self.seed,
            mcse=self._own_share(mcse),
            names=self._names(),
        )
        return self._integral(found, (), self.density.as_draws(points), points, None)

    def _integral(
        self, found: BridgeEstimate, problems: tuple[Problem, ...], draws: Draws, points: Array, at_walls: int | None
    ) -> Integral:
        diagnostics = FitDiagnostics(
            **asdict(found.diagnostics),
            divergences=count_divergences(self.draws),
            on_bound=int(self.free.on_bound.sum()),
            divergences_at_walls=at_walls,
            solver_error=self.density_error or None,
            labellings=math.factorial(len(self.symmetry.key)) if self.symmetry else None,
        )
        problems = (*found.problems, *problems, *self._bound_problems(draws))
        error = math.hypot(found.mcse, self.density_error)
        return Integral(found.log_integral, error, problems, diagnostics, self.draws, draws, points)

    def _points(self) -> Array:
        return self.symmetry.in_order(self.free.points) if self.symmetry else self.free.points

    def _target(self) -> Target:
        if self.symmetry:
            return Target(self.symmetry.log_density, self.density.gradient, self.symmetry.in_order)
        return Target(self.density, self.density.gradient)

    def _names(self) -> list[str]:
        return [display_name(name) for name in self.density.free_names]

    def _own_share(self, mcse: float | None) -> float | None:
        """The solver takes its share of a requested precision. If it takes all, more points are of no use."""
        return math.sqrt(mcse**2 - self.density_error**2) if mcse and mcse > self.density_error else None

    def _affordable(self) -> int:
        """Proposal points that cost less than a second, or less than the sampling did.

        Timing them would make the answer depend on the machine, so the cost is judged by the size of the problem.
        """
        count = self.draws.values[:, :, 0].size
        steps = self.draws.gradients(if_unknown=7 * count)
        work = 50 + max(self.density.data.size, 5 * self.density.dimension)
        return int(max(_DATA_IN_A_SECOND / work, steps, 4 * max(count, 4096)))

    def _bound_problems(self, draws: Draws) -> Iterator[Problem]:
        chains = slice(None) if draws is self.draws else usable_chains(self.free.points)
        sizes = np.abs(draws.select(self.density.names))
        extreme = ((sizes > 0) & (sizes < _SMALLEST)) | (sizes > _LARGEST)
        count = int(self.free.on_bound[chains].sum()) + int(extreme.any(axis=2).sum())
        if count > DRAWS_ON_BOUND.limit * sizes[:, :, 0].size:
            beyond = {variable_of(self.density.names[place]) for place in np.flatnonzero(extreme.any(axis=(0, 1)))}
            names = sorted(beyond.union(self.free.bound_names))
            yield DRAWS_ON_BOUND.found(count=count, names=", ".join(f"`{name}`" for name in names))


def _divergence_problems(divergences: int, at_walls: int, draws: int) -> Iterator[Problem]:
    # A trajectory that ended at a wall had no chance to diverge elsewhere, so it is left out on both sides.
    if divergences - at_walls > DIVERGENCES.limit * (draws - at_walls):
        excused = f", and the program's own rejections explain only about {at_walls}" if at_walls else ""
        yield DIVERGENCES.found(count=divergences, draws=draws, excused=excused)
