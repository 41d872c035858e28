"""The integral of a program's density as written: sample it, or take its draws, and bridge."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from stanbf import progress
from stanbf.arrays import Array
from stanbf.diagnostics import (
    DIVERGENCES,
    DRAWS_ON_BOUND,
    HALVES_DISAGREE,
    HEAVY_TAIL,
    LOW_ESS,
    POOR_OVERLAP,
    PRECISION_LIMIT,
    Problem,
)
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws, display_name
from stanbf.engine.unconstrain import Unconstrained, unconstrain
from stanbf.errors import ModelError
from stanbf.estimators.bridge import MAX_DOUBLINGS, Diagnostics, bridge_sampling, require_size
from stanbf.inference.divergences import count_divergences, explained_by_walls
from stanbf.inference.solver_error import solver_error
from stanbf.numerics.conditions import reproducible
from stanbf.options.groups import Settings
from stanbf.result import Omitted

#: A requested precision may multiply the number of draws by this much, as long as they hold this many values.
MAX_GROWTH, MAX_VALUES = 32, 50_000_000
_DATA_IN_A_SECOND = 4e7
# Problems that more draws may cure.
_CURABLE = [each.code for each in (LOW_ESS, POOR_OVERLAP, HEAVY_TAIL, HALVES_DISAGREE)]


@dataclass(frozen=True, kw_only=True)
class FitDiagnostics(Diagnostics):
    """See the glossary for each number."""

    divergences: int | None
    on_bound: int
    divergences_at_walls: Omitted[int] = None
    solver_error: Omitted[float] = None


@dataclass(frozen=True)
class Integral:
    """A program with no parameters has neither draws nor diagnostics."""

    log_value: float
    mcse: float
    problems: tuple[Problem, ...] = ()
    diagnostics: FitDiagnostics | None = None
    draws: Draws | None = None
    points: Array = field(default_factory=lambda: np.empty((0, 0, 0)))


def integrate(density: Density, source: Draws | Callable[[Settings], Draws], settings: Settings, seed: int) -> Integral:
    """`source` is the draws, or a function that makes them. `seed` is the estimator's."""
    if not density.dimension:
        value = float(density(np.empty((1, 0)))[0])
        if not math.isfinite(value):
            places = density.data.first_places(math.isnan)
            hint = f" There is NaN in {density.data.label}, at {', '.join(places)}." if places else ""
            raise ModelError(f"the data are impossible under this program.{hint} {density.why_rejected()}".strip())
        return Integral(value, 0.0)
    if isinstance(source, Draws):
        found, limit = _bridge(density, source, settings.mcse, seed), "the draws that were given"
    else:
        require_size(settings.chains, settings.samples, density.dimension)
        found = _bridge(density, source(settings), settings.mcse, seed)
        samples = settings.samples
        most = min(MAX_GROWTH * samples, MAX_VALUES // (settings.chains * density.dimension))
        while settings.mcse and found.mcse > settings.mcse and samples < most and _may_improve(found, settings.mcse):
            samples = min(most, math.ceil(samples * min(max(1.2 * (found.mcse / settings.mcse) ** 2, 2), 8)))
            found = _bridge(density, source(settings.changed({"samples": samples})), settings.mcse, seed)
        limit = f"{samples:,} draws a chain"
    if settings.mcse and found.mcse > settings.mcse:
        return replace(found, problems=(*found.problems, _precision_problem(found, settings.mcse, limit)))
    return found


def _may_improve(found: Integral, wanted: float) -> bool:
    return not _solver_prevents(found, wanted) and all(problem.code in _CURABLE for problem in found.problems)


def _solver_prevents(found: Integral, wanted: float) -> bool:
    return found.diagnostics is not None and (found.diagnostics.solver_error or 0) >= wanted


def _precision_problem(found: Integral, wanted: float, limit: str) -> Problem:
    if _solver_prevents(found, wanted):
        reason = "because the program's solver is not that accurate. Tighten its tolerances"
    elif not _may_improve(found, wanted):
        reason = "and more draws would not cure this fit's other problems. Deal with those first"
    else:
        reason = f"at the limit of {limit} and {2**MAX_DOUBLINGS} times the usual proposal points. Give more draws"
    return PRECISION_LIMIT.found(mcse=found.mcse, wanted=wanted, reason=reason)


def _bridge(density: Density, draws: Draws, mcse: float | None, seed: int) -> Integral:
    with progress.step("Bridge sampling"), reproducible():
        rng = np.random.default_rng(seed)
        free = unconstrain(draws, density, rng)
        density_error = solver_error(density, free.points)
        names = [display_name(name) for name in density.free_names]
        found = bridge_sampling(
            free.points,
            density,
            gradient=density.gradient,
            seed=seed,
            # The solver takes its share of a requested precision. If it takes all, more points are of no use.
            mcse=math.sqrt(mcse**2 - density_error**2) if mcse and mcse > density_error else None,
            proposals=_affordable(density, draws),
            names=names,
        )
        divergences, at_walls = count_divergences(draws), None
        if found.diagnostics.rejected and (divergences or 0) > DIVERGENCES.limit * found.diagnostics.draws:
            at_walls = explained_by_walls(density, draws, free.points, found.diagnostics.overlap, rng)
    diagnostics = FitDiagnostics(
        **asdict(found.diagnostics),
        divergences=divergences,
        on_bound=free.on_bound,
        divergences_at_walls=at_walls,
        solver_error=density_error or None,
    )
    problems = (*found.problems, *_sampler_problems(diagnostics, free))
    error = math.hypot(found.mcse, density_error)
    return Integral(found.log_integral, error, problems, diagnostics, draws, free.points)


def _sampler_problems(found: FitDiagnostics, free: Unconstrained) -> Iterator[Problem]:
    at_walls = found.divergences_at_walls or 0
    # A trajectory that ended at a wall had no chance to diverge elsewhere, so it is left out on both sides.
    if (found.divergences or 0) - at_walls > DIVERGENCES.limit * (found.draws - at_walls):
        excused = f", and the program's own rejections explain only about {at_walls}" if at_walls else ""
        yield DIVERGENCES.found(count=found.divergences, draws=found.draws, excused=excused)
    if found.on_bound > DRAWS_ON_BOUND.limit * found.draws:
        yield DRAWS_ON_BOUND.found(count=found.on_bound, names=", ".join(f"`{name}`" for name in free.bound_names))


def _affordable(density: Density, draws: Draws) -> int:
    """Proposal points that cost less than a second, or less than the sampling did.

    Timing them would make the answer depend on the machine, so the cost is judged by the amount of data.
    """
    count = draws.values[:, :, 0].size
    steps = float(draws.column("n_leapfrog__").sum()) if "n_leapfrog__" in draws.columns else 7 * count
    return int(max(_DATA_IN_A_SECOND / (density.data.size + 50), steps, 4 * max(count, 4096)))
