"""The integral of a program's density as written: sample it, or take its draws, and bridge."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from stanbf import progress
from stanbf.arrays import Array
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws, display_name
from stanbf.engine.unconstrain import unconstrain
from stanbf.errors import ModelError
from stanbf.estimators.bridge import MAX_DOUBLINGS, Diagnostics, bridge_sampling, require_size
from stanbf.estimators.numerics import reproducible
from stanbf.result import Problem
from stanbf.settings import Settings

MAX_DIVERGENT_SHARE = 0.005
MAX_ON_BOUND_SHARE = 0.01
#: A requested precision may multiply the number of draws by this much, as long as they hold this many values.
MAX_GROWTH, MAX_VALUES = 32, 50_000_000
_DATA_IN_A_SECOND = 4e7


@dataclass(frozen=True, kw_only=True)
class FitDiagnostics(Diagnostics):
    divergences: int | None
    on_bound: int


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
            raise ModelError(f"the data are impossible under this program. {density.why_rejected()}".strip())
        return Integral(value, 0.0)
    if isinstance(source, Draws):
        found, limit = _bridge(density, source, settings.mcse, seed), "the draws that were given"
    else:
        require_size(settings.chains, settings.samples, density.dimension)
        found = _bridge(density, source(settings), settings.mcse, seed)
        samples = settings.samples
        most = min(MAX_GROWTH * samples, MAX_VALUES // (settings.chains * density.dimension))
        while settings.mcse and found.mcse > settings.mcse and samples < most and _may_improve(found):
            samples = min(most, math.ceil(samples * min(max(1.2 * (found.mcse / settings.mcse) ** 2, 2), 8)))
            found = _bridge(density, source(replace(settings, samples=samples)), settings.mcse, seed)
        limit = f"{samples:,} draws a chain"
    if settings.mcse and found.mcse > settings.mcse and not found.problems:
        message = (
            f"the error is {found.mcse:.2g}, not the {settings.mcse:.2g} asked for, at the limit of {limit} "
            f"and {2**MAX_DOUBLINGS} times the usual proposal points. Give more draws, or ask for less."
        )
        return replace(found, problems=(Problem("precision_limit", message),))
    return found


def _may_improve(found: Integral) -> bool:
    return all(problem.code in ("low_ess", "poor_overlap", "heavy_tail") for problem in found.problems)


def _bridge(density: Density, draws: Draws, mcse: float | None, seed: int) -> Integral:
    with progress.step("Bridge sampling"), reproducible():
        free = unconstrain(draws, density, np.random.default_rng(seed))
        names = [display_name(name) for name in density.free_names]
        found = bridge_sampling(
            free.points,
            density,
            gradient=density.gradient,
            seed=seed,
            mcse=mcse,
            proposals=_affordable(density, draws),
            names=names,
        )
    divergences = int(draws.column("divergent__").sum()) if "divergent__" in draws.columns else None
    diagnostics = FitDiagnostics(**asdict(found.diagnostics), divergences=divergences, on_bound=free.on_bound)
    problems = list(found.problems)
    # A trajectory that meets a region which the program rejects is counted as divergent, and is harmless.
    walled = diagnostics.rejected > MAX_DIVERGENT_SHARE * diagnostics.proposals
    if divergences and divergences > MAX_DIVERGENT_SHARE * diagnostics.draws and not walled:
        message = (
            f"{divergences} of {diagnostics.draws} transitions diverged, so the draws may miss part of the "
            "posterior. Raise --adapt-delta, or reparameterise."
        )
        problems.append(Problem("divergences", message))
    if free.on_bound > MAX_ON_BOUND_SHARE * diagnostics.draws:
        message = (
            f"{free.on_bound} draws of `{'`, `'.join(free.bound_names)}` lie exactly on a bound, so their true "
            "values are lost. Save more digits (sig_figs=17), or reparameterise on the log or logit scale."
        )
        problems.append(Problem("draws_on_bound", message))
    return Integral(found.log_integral, found.mcse, tuple(problems), diagnostics, draws, free.points)


def _affordable(density: Density, draws: Draws) -> int:
    """Proposal points that cost less than a second, or less than the sampling did.

    Timing them would make the answer depend on the machine, so the cost is judged by the amount of data.
    """
    count = draws.values[:, :, 0].size
    steps = float(draws.column("n_leapfrog__").sum()) if "n_leapfrog__" in draws.columns else 7 * count
    return int(max(_DATA_IN_A_SECOND / (density.data.size + 50), steps, 4 * max(count, 4096)))
