"""Running a built-in test's two Stan programs, and checking each estimate against the exact answer."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from stanbf import progress
from stanbf.analyses.outcome import METHODS, Estimate, Exact, SamplerSummary
from stanbf.engine.source import read_source
from stanbf.engine.workers import side_by_side
from stanbf.errors import InputError
from stanbf.estimators.savage_dickey import Ratio
from stanbf.estimators.smc import MAX_DIMENSION, sequential_monte_carlo
from stanbf.estimators.target import Target
from stanbf.files import digest, shipped
from stanbf.inference.checked import inspect
from stanbf.inference.compare import combined
from stanbf.inference.evidence import Evidence, estimate
from stanbf.inference.model import Model
from stanbf.language.program import Program
from stanbf.language.source import Source
from stanbf.result import Problem, agree
from stanbf.settings import Options, Settings, require_choice, require_fraction, require_positive
from stanbf.tables.read import FileOptions

#: Stan's integers have 32 bits.
MAX_COUNT = 2**31 - 1


class AnalysisOptions(Options, FileOptions, total=False):
    """Keyword arguments of every built-in test, with the defaults of `Plan`."""

    exact_only: bool
    method: str
    prior_odds: float
    hdi: float


@dataclass(frozen=True)
class Plan:
    """`method` adds a cross-check to the bridge: "smc", "savage-dickey" or "all". `hdi` is the interval's mass."""

    settings: Settings
    exact_only: bool = False
    method: str = "bridge"
    prior_odds: float = 1.0
    hdi: float = 0.94

    @classmethod
    def of(cls, options: AnalysisOptions) -> "Plan":
        given: dict[str, Any] = {k: v for k, v in options.items() if k not in FileOptions.__annotations__}
        own = {name: given.pop(name) for name in given.keys() & cls.__annotations__.keys()}
        plan = cls(Settings.of(cast(Options, given)), **own)
        require_choice("--method", plan.method, "bridge", "smc", "savage-dickey", "all")
        require_positive("--prior-odds", plan.prior_odds)
        require_fraction("--hdi", plan.hdi)
        if plan.exact_only and plan.method != "bridge":
            raise InputError("--method needs Stan, so it cannot go with --exact-only.")
        return plan


@dataclass(frozen=True)
class Pair:
    """The programs for H1 and H0, by name in `stan/`, and one set of data for both."""

    programs: tuple[str, str]
    data: dict[str, Any]
    improper: bool = False
    #: Sampler settings that suit these programs, where the user gives none.
    tuning: dict[str, Any] = field(default_factory=dict)

    def source(self, side: int) -> Source:
        name = f"{self.programs[side]}.stan"
        return replace(read_source(shipped("stan") / name), path=name)

    def fit_both(self, settings: Settings) -> list[Evidence]:
        """Under H1 and H0. A precision that is asked for is that of their log Bayes factor."""
        each = replace(settings, mcse=settings.mcse and settings.mcse / math.sqrt(2))
        return side_by_side(lambda side: self.fit(side, each), (0, 1))

    def fit(self, side: int, settings: Settings) -> Evidence:
        model = Model.of(Program.of(self.source(side)), self.data, settings.seed)
        tuned = {key: value for key, value in self.tuning.items() if getattr(settings, key) is None}
        # As written, so that a constant lost from a program shows as disagreement and is not repaired.
        found = estimate(inspect(model, "as-written"), replace(settings, **tuned), dense=bool(self.tuning))
        return replace(found, up_to_constant=self.improper)


#: From the fit under H1: the Savage-Dickey log Bayes factor by averaging, and by a kernel density.
SavageDickey = Callable[[Evidence], tuple[Ratio, Ratio]]


def run(pair: Pair, exact: float | None, plan: Plan, savage_dickey: SavageDickey | None = None) -> dict[str, Any]:
    """The fields of an `Outcome` that every test fills in the same way."""
    fields: dict[str, Any] = {"prior_odds": plan.prior_odds, "hashes": {"data": digest(repr(pair.data))}}
    if exact is not None:
        fields["exact"] = Exact(exact, math.isinf(exact))
    if plan.exact_only or exact == math.inf:
        return fields
    h1, h0 = fits = pair.fit_both(plan.settings)
    fields |= combined(fits, plan.settings)
    found = {"bridge": Ratio(h1.log_ml - h0.log_ml, math.hypot(h1.mcse, h0.mcse), fields["problems"])}
    with progress.step("Cross-checking"):
        if plan.method != "bridge" and h1.run.integral.points.shape[2] > MAX_DIMENSION:
            raise InputError(f"--method {plan.method} handles up to {MAX_DIMENSION} parameters.")
        if plan.method in ("smc", "all"):
            top, bottom = side_by_side(lambda side: _by_smc(fits[side], plan.settings.seed + side), (0, 1))
            error, problems = math.hypot(top.mcse, bottom.mcse), top.problems + bottom.problems
            found["smc"] = Ratio(top.log_value - bottom.log_value, error, problems)
        if plan.method in ("savage-dickey", "all") and savage_dickey:
            found["savage_dickey"], found["kernel_density"] = savage_dickey(h1)
    size = max(float(np.max(value)) for value in pair.data.values())
    return fields | _judged(found, exact, size) | {"models": tuple(fits), "diagnostics": _worst(fits)}


def require_stan_count(total: int, plan: Plan) -> None:
    if total > MAX_COUNT and not plan.exact_only:
        raise InputError(f"Stan counts up to {MAX_COUNT:,}. For {total:,} trials, use --exact-only.")


def require_stan_mass(log_mass: float, plan: Plan) -> None:
    if log_mass < math.log(sys.float_info.min) and not plan.exact_only:
        raise InputError("H1's range holds too little of the prior for Stan to renormalise it. Use --exact-only.")


def _by_smc(fit: Evidence, seed: int) -> Ratio:
    with fit.run.model.density() as density:
        if not density.dimension:
            return Ratio(fit.log_ml, 0.0)
        found = sequential_monte_carlo(Target(density, density.gradient), density.dimension, seed)
    return Ratio(found.log_integral, found.mcse, found.problems)


def _judged(found: dict[str, Ratio], exact: float | None, size: float) -> dict[str, Any]:
    """With no exact answer, the cross-checks are held against the bridge. A kernel density is only shown.

    `size` is the largest count in the data. Stan's rounding errors grow with it.
    """
    reference = found["bridge"] if exact is None else Ratio(exact, 0.0)
    estimates: dict[str, Estimate] = {}
    problems: list[Problem] = []
    for name, ratio in found.items():
        gap, error = ratio.log_value - reference.log_value, math.hypot(ratio.mcse, reference.mcse)
        judged = ratio is not reference and not (ratio.problems and math.isnan(gap))
        agrees = agree(gap, error, size=size * 1e-4) if judged else None
        estimates[name] = Estimate(ratio.log_value, ratio.mcse, agrees, not ratio.problems, ratio.problems)
        if name != "kernel_density":
            problems += ratio.problems
            if agrees is False:
                message = (
                    f"{METHODS[name]} is {abs(gap):.2g} from the {'bridge' if exact is None else 'exact'} log Bayes "
                    f"factor, with an error of {error:.2g}. A Stan program was edited, or the sampler failed."
                )
                problems.append(Problem("disagreement", message))
    verdicts = [e.agrees for name, e in estimates.items() if name != "kernel_density" and e.agrees is not None]
    return {**estimates, "agrees": all(verdicts) if verdicts else None, "problems": tuple(problems)}


def _worst(fits: list[Evidence]) -> SamplerSummary:
    found = [fit.diagnostics for fit in fits if fit.diagnostics]
    rhat = max(each.rhat or math.inf for each in found)
    divergences = sum(each.divergences or 0 for each in found)
    return SamplerSummary(rhat if math.isfinite(rhat) else None, min(each.ess for each in found), divergences)
