"""How a marginal likelihood or a Bayes factor depends on the prior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from stanbf.core import progress, time_limit
from stanbf.core.diagnostics import PRECISION_LIMIT
from stanbf.core.options.estimates import USUAL_ESTIMATES, EstimateOptions
from stanbf.core.options.groups import ComparisonOptions, Settings
from stanbf.core.options.table import TableOptions
from stanbf.core.result import Omitted, Result, Unbounded
from stanbf.describe.writer import Writer
from stanbf.engine.model import Model
from stanbf.engine.workers import side_by_side
from stanbf.fit.command import estimate
from stanbf.fit.evidence import Evidence, resting_on
from stanbf.inputs.names import Label, distinct_names
from stanbf.marglik.problems import Problem
from stanbf.posterior.estimates import require_known
from stanbf.posterior.meaning import variables_of
from stanbf.prior_sensitivity.follow import USUAL_ERROR, PointEstimate, as_point, follow
from stanbf.prior_sensitivity.options import SensitivityInput
from stanbf.prior_sensitivity.plan import Side, plan

#: With no `mcse`, a point whose error is above this is unreliable.
LARGEST_ERROR = 0.02
#: A Bayes factor between this and its reciprocal favours neither program: it is Jeffreys' lowest grade.
WORTH_MENTIONING = 3.0


@dataclass(frozen=True, kw_only=True)
class Point:
    """The answer at one value: `log_ml` for one program, or `log_bf10` for two. It is null if it could not be found.

    Attributes:
        method: That of the estimates that changed, joined by "and" if they differ.
        estimates: One for each program.
    """

    value: float
    log_ml: Omitted[Unbounded] = None
    log_bf10: Omitted[Unbounded] = None
    mcse: Unbounded
    method: str
    reliable: bool
    problems: tuple[Problem, ...]
    estimates: tuple[PointEstimate, ...]

    @property
    def log_value(self) -> float:
        """Whichever of `log_ml` and `log_bf10` it has."""
        return next((each for each in (self.log_bf10, self.log_ml) if each is not None), math.nan)


@dataclass(frozen=True)
class Conclusion:
    """Which program the Bayes factor favours by more than 3, and the values tried over which that holds unbroken."""

    favours: Literal["first", "second", "neither"]
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Sensitivity(Result):
    """The answer at each value, in the order given.

    Attributes:
        name: The variable or parameter that was changed.
        changes: What was changed in each program, in sentences. `f` stands for the factor.
        base: The answer for the programs as they stand. Absent if their data give the variable two values.
        conclusion: That of `base`, for two programs, if it is reliable.
        models: The fit of each program as it stands.
    """

    kind: Literal["vary", "widen"]
    name: str
    changes: tuple[str, ...]
    curve: tuple[Point, ...]
    base: Omitted[Point] = None
    conclusion: Omitted[Conclusion] = None
    models: tuple[Evidence, ...]

    @property
    def in_order(self) -> list[Point]:
        """The points and the base, once each, from the lowest value to the highest."""
        points = {point.value: point for point in (*self.curve, self.base) if point}
        return [points[value] for value in sorted(points)]

    @classmethod
    def writer(cls) -> Writer:
        """See `Result.writer`."""
        from stanbf.prior_sensitivity.words import WRITER

        return WRITER


def sensitivity(
    given: SensitivityInput,
    reading: ComparisonOptions,
    table: TableOptions,
    settings: Settings,
    estimates: EstimateOptions = USUAL_ESTIMATES,
) -> Sensitivity:
    """Follow a Bayes factor or a marginal likelihood as the prior varies.

    Examples:
        With a beta(1, b) prior, no successes in 9 trials has a probability of b / (b + 9).

        >>> import math, stanbf
        >>> project = stanbf.new("coin", "binomial")
        >>> data = {"trials": 9, "successes": 0, "prior_successes": 1, "prior_failures": 1, "p_min": 0, "p_max": 1}
        >>> result = stanbf.sensitivity("coin/binomial.stan", data=data, vary={"prior_failures": [1, 9]}, seed=1)
        >>> [round(math.exp(point.log_ml), 2) for point in result.curve]
        [0.1, 0.5]
    """
    sides, values = plan(given, reading, table, settings)
    programs = [side.base.model.program for side in sides if isinstance(side.base.model, Model)]
    require_known(estimates.parameters, [name for program in programs for name in variables_of(program)])
    each = settings.for_each_of_two() if sum(map(_has_an_error, sides)) == 2 else settings

    def trace(side: Side) -> tuple[Evidence, dict[float, PointEstimate]]:
        base = estimate(
            side.base, each.changed({"mcse": each.mcse or USUAL_ERROR}), draws=side.draws, estimates=estimates
        )
        if not side.change:
            return base, {}
        with (
            progress.step(f"Following {base.model} over {len(values)} values", long=True) as report,
            time_limit.share(time_limit.FOR_QUESTIONS),
        ):
            return base, follow(base, side.change.used, side.variants, each, report)

    fitted, curves = zip(*side_by_side(trace, sides), strict=True)
    names = distinct_names(
        [Label(each.name, each.model, side.base.model.data.label) for each, side in zip(fitted, sides, strict=True)]
    )
    models = tuple(
        replace(model, name=name, settings=(model.settings or each).changed({"mcse": each.mcse}))
        for model, name in zip(fitted, names, strict=True)
    )

    def point(value: float) -> Point:
        found = [own.get(value) or as_point(model, "base") for model, own in zip(models, curves, strict=True)]
        return _point(value, found, [model.name for model in models], settings.mcse or LARGEST_ERROR)

    used = {side.change.used for side in sides if side.change}
    result = Sensitivity(
        kind="vary" if given.vary else "widen",
        name=given.label,
        changes=_changes(sides, models, given.name),
        curve=tuple(map(point, values)),
        base=point(used.pop()) if len(used) == 1 else None,
        models=models,
    )
    problems = _problems(result)
    result = resting_on(result, models, settings)
    return replace(result, conclusion=_conclusion(result), problems=problems, reliable=not problems)


def _has_an_error(side: Side) -> bool:
    """A program with no parameters is exact, and takes no share of the error that was asked for."""
    return not side.base.integrated or bool(side.base.integrated.found.program.parameters)


def _point(value: float, estimates: Sequence[PointEstimate], names: Sequence[str], wanted: float) -> Point:
    mcse = math.hypot(*(each.mcse for each in estimates))
    problems = [problem.of(name) for name, each in zip(names, estimates, strict=True) for problem in each.problems]
    if mcse > wanted and not problems:
        problems.append(PRECISION_LIMIT.found(mcse=mcse, wanted=wanted, reason="even with more proposal points"))
    return Point(
        value=value,
        log_ml=estimates[0].log_ml if len(estimates) == 1 else None,
        log_bf10=estimates[0].log_ml - estimates[1].log_ml if len(estimates) == 2 else None,
        mcse=mcse,
        method=" and ".join(dict.fromkeys(each.method for each in estimates if each.method != "base")) or "base",
        reliable=not problems,
        problems=tuple(problems),
        estimates=tuple(estimates),
    )


def _changes(sides: Sequence[Side], models: Sequence[Evidence], name: str) -> tuple[str, ...]:
    changes = [(side.change, model) for side, model in zip(sides, models, strict=True) if side.change]
    sentences = [model.in_shown_names(sentence) for change, model in changes for sentence in change.descriptions]
    sentences += [f"{side.base.model.name} has no `{name}`, and is fitted once." for side in sides if not side.change]
    if len(sides) == 2 and all(side.change for side in sides):
        sentences.append(f"Both programs have `{name}`, so it is changed in both.")
    return tuple(dict.fromkeys(sentences))


def _problems(result: Sensitivity) -> tuple[Problem, ...]:
    """Those of all the points. One that several share is given once, with their values."""
    values: dict[Problem, list[str]] = {}
    for point in result.in_order:
        for problem in point.problems:
            values.setdefault(problem, []).append(f"{point.value:g}")
    return tuple(problem.of(f"at {', '.join(own)}") for problem, own in values.items())


def _conclusion(result: Sensitivity) -> Conclusion | None:
    if not (base := result.base) or base.log_bf10 is None or not base.reliable:
        return None

    def favours(point: Point) -> Literal["first", "second", "neither"]:
        if abs(point.log_value) > math.log(WORTH_MENTIONING):
            return "first" if point.log_value > 0 else "second"
        return "neither"

    def last_that_agrees(points: list[Point]) -> float:
        return list(takewhile(lambda point: point.reliable and favours(point) == favours(base), points))[-1].value

    below = [point for point in reversed(result.in_order) if point.value <= base.value]
    above = [point for point in result.in_order if point.value >= base.value]
    return Conclusion(favours(base), last_that_agrees(below), last_that_agrees(above))
