"""One set of a program's draws, made ready for the estimators."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from stanbf.core.arrays import Array
from stanbf.core.conditions import reproducible
from stanbf.core.diagnostics import DRAWS_ON_BOUND
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws, variable_of
from stanbf.engine.staged.draws import StagedRun
from stanbf.engine.unconstrain import Unconstrained, unconstrain
from stanbf.fit.tuning import Tuning
from stanbf.marglik.estimate import Diagnostics, Estimate, largest_false_peak
from stanbf.marglik.importance import usable_chains
from stanbf.marglik.modes.peaks import confirmed
from stanbf.marglik.policy import THRIFT, Chains
from stanbf.marglik.problems import DIVERGENCES, IMPRECISE_DENSITY, Problem
from stanbf.marglik.target import Target
from stanbf.posterior.diagnostics import FitDiagnostics
from stanbf.posterior.divergences import count_divergences, explained_by_walls
from stanbf.posterior.labels import Symmetry, find_symmetry
from stanbf.posterior.solver_error import solver_error
from stanbf.priors.roles.findings import Roles
from stanbf.priors.running.evaluator import Evaluator
from stanbf.priors.starts import posterior_of

_DATA_IN_A_SECOND = 4e7
# Trajectories are shorter under the metric of a run in stages, which should not leave the estimators with less.
_LONGER_WITH_STANS_METRIC = 2
# Past these sizes a number is about to round to zero or to overflow, and the mass beyond it is lost.
_SMALLEST, _LARGEST = 1e-290, 1e290


@dataclass(frozen=True, kw_only=True)
class StanChains(Chains):
    """Chains from Stan. Under a symmetry, the `target` and the `draws` are those of one labelling.

    Attributes:
        roles: Those of the program's terms, unless it has no source.
        stored: The draws as the sampler wrote them.
        free: The same on the unconstrained scale.
        symmetry: The labels that the density leaves free to switch, if the chains keep them apart.
        seed: The estimators'.
        is_cut_short: The time limit ended the sampling.
    """

    density: Density
    roles: Roles | None
    stored: Draws
    free: Unconstrained
    symmetry: Symmetry | None
    tuning: Tuning
    seed: int
    is_cut_short: bool = False

    @classmethod
    def of(cls, density: Density, roles: Roles | None, draws: Draws, tuning: Tuning, seed: int) -> "StanChains":
        """Raises InputError if the draws are not from this program and data."""
        with reproducible():
            rng = np.random.default_rng(seed)
            free = unconstrain(draws, density, rng)
            error, symmetry = solver_error(density, free.points), find_symmetry(density, free.points)
            target = posterior_of(density, roles, np.concatenate(free.points), rng)
        # Other columns may be from an earlier version of the program. They are computed afresh when wanted.
        parameters = set(density.names)
        kept = tuple(name for name in draws.columns if name in parameters or name.endswith("__"))
        own = replace(draws, columns=kept, values=draws.select(kept)) if kept != draws.columns else draws
        return cls(
            target=symmetry.confining(target) if symmetry else target,
            draws=symmetry.in_order(free.points) if symmetry else free.points,
            evaluations=_affordable(density, draws),
            density_error=error,
            density=density,
            roles=roles,
            stored=replace(own, points=free.points),
            free=free,
            symmetry=symmetry,
            tuning=tuning,
            seed=seed,
        )

    @classmethod
    def of_stages(
        cls, density: Density, roles: Roles | None, run: StagedRun, tuning: Tuning, seed: int
    ) -> "StanChains":
        """The `tuning` is that which was asked for. The estimators may spend what they would after all of that."""
        asked, length = tuning.settings, run.draws.values.shape[1]
        as_run = replace(tuning, settings=asked.changed({"warmup": run.warmup, "samples": length}))
        chains = replace(cls.of(density, roles, run.draws, as_run, seed), is_cut_short=run.cut_short)
        if run.cut_short or "samples" in asked.chosen:
            return replace(chains, thrift=THRIFT if run.cut_short else 1)
        evaluations = _affordable(density, run.draws, _LONGER_WITH_STANS_METRIC * asked.samples / length)
        return replace(chains, evaluations=evaluations, unspent=max(asked.samples / length, 1), thrift=THRIFT)

    def judged(self, estimate: Estimate, draws: Array) -> Estimate:
        """With the problems of divergences and of draws on a bound."""
        found, problems = estimate.diagnostics, [self._located(problem, estimate) for problem in estimate.problems]
        if found.method == "bridge":
            problems += _divergence_problems(
                count_divergences(self.stored) or 0, self._at_walls(found) or 0, found.draws
            )
            problems += self._bound_problems(self.stored.select(self.density.names), slice(None))
        else:
            values = np.stack([self.density.constrain(chain) for chain in draws])
            problems += self._bound_problems(values, usable_chains(self.free.points))
        return replace(estimate, problems=tuple(problems))

    def diagnostics(self, found: Diagnostics) -> FitDiagnostics:
        """Those of an estimate from these chains, with the sampler's own."""
        return FitDiagnostics.of(
            found,
            divergences=count_divergences(self.stored),
            on_bound=int(self.free.on_bound.sum()),
            divergences_at_walls=self._at_walls(found),
            solver_error=self.density_error or None,
            labellings=math.factorial(len(self.symmetry.key)) if self.symmetry else None,
        )

    def _at_walls(self, found: Diagnostics) -> int | None:
        """How many divergences only met a region of zero density. None if that does not matter."""
        are_many = (count_divergences(self.stored) or 0) > DIVERGENCES.limit * found.draws
        if not (are_many and found.rejected and found.method == "bridge"):
            return None
        return explained_by_walls(
            self.density, self.stored, self.free.points, found.overlap, np.random.default_rng(self.seed)
        )

    def _located(self, problem: Problem, estimate: Estimate) -> Problem:
        """A false peak is said of the statement whose value is rounding error there."""
        peak = largest_false_peak(estimate.peaks, estimate.log_integral)
        if problem.code != IMPRECISE_DENSITY.code or not (peak and self.roles):
            return problem
        program, rng = self.roles.program, np.random.default_rng(self.seed)
        evaluator = Evaluator(program, self.density)
        for term in self.roles.forms.terms:
            alone = Target(partial(evaluator.values, [term]), partial(evaluator.slopes, [term]))
            with reproducible():
                if not confirmed(peak, alone, np.concatenate(self.draws), rng).is_real:
                    return problem.of(f"`{program.quote(term.statement)}` ({program.place(term.statement)})")
        return problem

    def _bound_problems(self, values: Array, chains: Array | slice) -> Iterator[Problem]:
        sizes = np.abs(values)
        extreme = ((sizes > 0) & (sizes < _SMALLEST)) | (sizes > _LARGEST)
        count = int(self.free.on_bound[chains].sum()) + int(extreme.any(axis=2).sum())
        if count > DRAWS_ON_BOUND.limit * sizes[:, :, 0].size:
            beyond = {variable_of(self.density.names[place]) for place in np.flatnonzero(extreme.any(axis=(0, 1)))}
            names = sorted(beyond.union(self.free.bound_names))
            yield DRAWS_ON_BOUND.found(count=count, names=", ".join(f"`{name}`" for name in names))


def _affordable(density: Density, draws: Draws, factor: float = 1) -> int:
    """Proposal points that cost less than a second, or less than that factor times what the sampling did.

    Timing them would make the answer depend on the machine, so the cost is judged by the size of the problem.
    """
    count = draws.values[:, :, 0].size
    work = 50 + max(density.data.size, 5 * density.dimension, density.work // 5)
    return int(max(_DATA_IN_A_SECOND / work, factor * draws.gradients(if_unknown=7 * count), 4 * max(count, 4096)))


def _divergence_problems(divergences: int, at_walls: int, draws: int) -> Iterator[Problem]:
    # A trajectory that ended at a wall had no chance to diverge elsewhere, so it is left out on both sides.
    if divergences - at_walls > DIVERGENCES.limit * (draws - at_walls):
        excused = f", and the program's own rejections explain only about {at_walls}" if at_walls else ""
        yield DIVERGENCES.found(count=divergences, draws=draws, excused=excused)
