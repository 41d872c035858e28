"""What is tried, in turn, until an estimate of a program's integral passes its checks and is precise enough.

1. NUTS, and bridge sampling.
2. Importance sampling, which does not rest on those draws.
3. NUTS again, for longer and with the settings that the first run showed it to need, and bridge sampling.
4. Importance sampling from the new draws.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from stanbf import progress
from stanbf.diagnostics import CURABLE, PRECISION_LIMIT, Problem
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws
from stanbf.errors import InputError, ModelError
from stanbf.estimators import precision
from stanbf.estimators.meng_wong import ROUNDING
from stanbf.inference.integral import Integral, Run
from stanbf.inference.tuning import MAX_VALUES, Tuning, first_tuning, retuned, with_one_remedy
from stanbf.options.groups import Settings
from stanbf.result import Omitted, Unbounded

Sampler: TypeAlias = Callable[[Tuning], Draws]
Method: TypeAlias = Literal["bridge", "importance"]
#: A requested precision may multiply the number of draws by this much.
MAX_GROWTH = 32
# More draws also give a better proposal. That has not been seen to cut the variance by more than this.
_MOST_GAINED_BY_FITTING = 8


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One estimate that was made on the way to a result. The last reliable one is the result's own.

    Attributes:
        sampler: The sampler's settings that differed from those of the result.
        log_integral: Null if the method could not be applied.
    """

    method: Method
    sampler: Omitted[dict[str, int | float | str]] = None
    log_integral: Unbounded
    mcse: Unbounded
    problems: tuple[Problem, ...]


def integrate(
    density: Density, source: Draws | Sampler, settings: Settings, seed: int, *, dense: bool = False
) -> tuple[Integral, tuple[Attempt, ...]]:
    """The integral of a program's density as written, and each attempt at it.

    Args:
        density: The program with its data.
        source: The draws, or a function that makes them.
        settings: How to sample, how many attempts to allow, and the precision to reach.
        seed: The estimators'.
        dense: The sampler adapts a full metric from the start.
    """
    if not density.dimension:
        return _without_parameters(density), ()
    given = isinstance(source, Draws)
    tuning = Tuning(settings, dense) if given else first_tuning(density, settings, dense)
    history = _History(density, source, settings, seed, [])
    best = history.attempt("bridge", tuning, None, "Bridge sampling")
    for later in _further_attempts(history, best):
        # Where nothing passes, the bridge's problems are the ones that say what is wrong with the draws.
        if later.method == "bridge" or not _curable(later.found):
            best = later
    if len(history.attempts) > 1 and _curable(best.found):
        problems = with_one_remedy(best.found, best.tuning, len(history.attempts), sampled=not given)
        best = replace(best, found=replace(best.found, problems=problems))
    found = _to_precision(history, best, settings.mcse) if settings.mcse else best.found
    return found, tuple(history.attempts)


@dataclass(frozen=True)
class _Outcome:
    """An estimate, with all that is needed to make it again more precisely."""

    method: Method
    tuning: Tuning
    run: Run
    found: Integral
    seconds: float


@dataclass(frozen=True)
class _History:
    """Makes the attempts, and keeps their records."""

    density: Density
    source: Draws | Sampler
    settings: Settings
    seed: int
    attempts: list[Attempt]

    def attempt(
        self, method: Method, tuning: Tuning, run: Run | None, shown_as: str, mcse: float | None = None
    ) -> _Outcome:
        """Estimate from the draws of `run` or, with none, from new ones."""
        started = time.perf_counter()
        sampler = tuning.changes_from(self.settings) or None
        with progress.step(shown_as, long=bool(self.attempts) and shown_as.startswith(("Attempt", "From"))):
            try:
                if run is None:
                    draws = self.source if isinstance(self.source, Draws) else self.source(tuning)
                    run = Run.of(self.density, draws, self.seed)
                found = run.bridge(mcse) if method == "bridge" else run.importance(mcse)
            except InputError as error:
                failure = (Problem("error", str(error)),)
                self.attempts.append(
                    Attempt(method=method, sampler=sampler, log_integral=math.nan, mcse=math.nan, problems=failure)
                )
                raise
        self.attempts.append(
            Attempt(
                method=method, sampler=sampler, log_integral=found.log_value, mcse=found.mcse, problems=found.problems
            )
        )
        return _Outcome(method, tuning, run, found, time.perf_counter() - started)


def _further_attempts(history: _History, first: _Outcome) -> Iterator[_Outcome]:
    """Each estimate after the first, until one has no problem that another could cure."""
    bridged = latest = first
    for number in range(2, history.settings.attempts + 1):
        if not (reasons := _curable(latest.found)):
            return
        heading = f"Attempt {number}, after {', '.join(reasons)}"
        try:
            if number % 2 == 0:
                latest = history.attempt("importance", bridged.tuning, bridged.run, f"{heading}: importance sampling")
            elif isinstance(history.source, Draws) or not (tuning := retuned(first.tuning, first.found)):
                return
            else:
                changes = ", ".join(f"{name} {value}" for name, value in tuning.changes_from(history.settings).items())
                bridged = latest = history.attempt("bridge", tuning, None, f"{heading}: sampling with {changes}")
        except InputError:
            if number % 2:
                return
            continue
        yield latest


def _curable(found: Integral) -> list[str]:
    return list(dict.fromkeys(problem.code for problem in found.problems if problem.code in CURABLE))


def _to_precision(history: _History, best: _Outcome, wanted: float) -> Integral:
    """Add proposal points, and then draws, until the error is `wanted`. If that is out of reach, say so at once."""
    if best.found.mcse <= wanted:
        return best.found
    samples = best.tuning.settings.samples
    most_samples = samples
    # Only a flow gains from more draws. A hierarchy and importance sampling are adapted to the density itself.
    if (
        best.method == "bridge"
        and best.found.diagnostics
        and not best.found.diagnostics.few
        and callable(history.source)
    ):
        room = MAX_VALUES // (history.settings.chains * history.density.dimension)
        most_samples = max(min(MAX_GROWTH * history.settings.samples, room), samples)
    growth = precision.MAX_GROWTH * (most_samples / samples * _MOST_GAINED_BY_FITTING if most_samples > samples else 1)
    if obstacle := _obstacle(best, wanted, growth):
        return _imprecise(best.found, wanted, obstacle)
    best = history.attempt(best.method, best.tuning, best.run, "Adding proposal points", wanted)
    while best.found.mcse > wanted and samples < most_samples and not best.found.problems:
        factor = min(max(1.2 * (best.found.mcse / wanted) ** 2, 2), 8, most_samples / samples)
        samples = math.ceil(samples * factor)
        shown_as = progress.towards(best.found.mcse, wanted, "draws", factor * best.seconds)
        tuning = replace(best.tuning, settings=best.tuning.settings.changed({"samples": samples}))
        best = history.attempt("bridge", tuning, None, shown_as, wanted)
    if best.found.mcse <= wanted:
        return best.found
    limit = f"{samples:,} draws a chain" if callable(history.source) else "the draws that were given"
    return _imprecise(
        best.found, wanted, f"at the limit of {limit} and {precision.MAX_GROWTH} times the proposal points"
    )


def _obstacle(best: _Outcome, wanted: float, growth: float) -> str:
    """Why that precision cannot be reached with `growth` times the work, if it cannot."""
    if best.run.density_error >= wanted:
        return "because the program's solver is not that accurate. Tighten its tolerances"
    if best.found.problems:
        return "and more work would not cure this fit's other problems. Deal with those first"
    if (reach := max(best.found.mcse / math.sqrt(growth), ROUNDING)) > wanted:
        return f"which is out of reach: all the work allowed would bring it to {reach:.2g} at best"
    return ""


def _imprecise(found: Integral, wanted: float, reason: str) -> Integral:
    return replace(
        found, problems=(*found.problems, PRECISION_LIMIT.found(mcse=found.mcse, wanted=wanted, reason=reason))
    )


def _without_parameters(density: Density) -> Integral:
    value = float(density(np.empty((1, 0)))[0])
    if not math.isfinite(value):
        places = density.data.first_places(math.isnan)
        hint = f" There is NaN in {density.data.label}, at {', '.join(places)}." if places else ""
        raise ModelError(f"the data are impossible under this program.{hint} {density.why_rejected()}".strip())
    return Integral(value, 0.0)
