"""Compiling and fitting everything that a `stanbf.toml` lists, for CI."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from stanbf.commands import built_in_test
from stanbf.comparison.result import Comparison
from stanbf.core.diagnostics import IMPRECISE, UNEXPECTED, as_problem
from stanbf.core.errors import InputError, TimeLimitError
from stanbf.core.files import as_path, digest, read_bytes, shipped
from stanbf.core.options.base import Options, Words
from stanbf.core.options.groups import Settings
from stanbf.core.result import Result, package_versions
from stanbf.core.wording import speaking_to
from stanbf.describe.writer import Writer
from stanbf.engine.data import read_json
from stanbf.engine.source import unchecked_source
from stanbf.engine.toolchain import find_toolchain
from stanbf.engine.workers import side_by_side
from stanbf.fit.evidence import Evidence, models_of
from stanbf.formulas.result import Formula
from stanbf.hypotheses.command import Hypotheses
from stanbf.inputs.programs import data_for, is_table, source_of
from stanbf.language.program import Program
from stanbf.marglik.problems import AGREEMENT_ERRORS, Problem, agree
from stanbf.prior_sensitivity.command import Sensitivity
from stanbf.workflow.config import Spec, read_config, rounding_of
from stanbf.workflow.measures import Measure, measure


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`value` is a log marginal likelihood for one model and a log Bayes factor for more, or what the check asked for.

    `exact` is true only if `expected` is a built-in answer and the programs are the built-in ones. A check
    of several values has a verdict on each, and the first has the `result`.
    """

    name: str
    passed: bool = False
    problems: tuple[Problem, ...]
    seconds: float
    value: float | None = None
    mcse: float | None = None
    expected: float | None = None
    exact: bool = False
    tolerance: float | None = None
    result: Formula | Hypotheses | Sensitivity | Comparison | Evidence | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", not self.problems)


@dataclass(frozen=True, kw_only=True)
class CheckReport(Result):
    """The verdict on each [[check]] of a `stanbf.toml`."""

    checks: tuple[Verdict, ...]

    @classmethod
    def writer(cls) -> Writer:
        """See `Result.writer`."""
        from stanbf.workflow.words import CHECK_WRITER

        return CHECK_WRITER


def _as_config_file(path: Any) -> Any:
    return as_path(path) / "stanbf.toml" if as_path(path).is_dir() else path


class CheckInput(Options):
    """The file of checks."""

    in_order: ClassVar[tuple[str, ...]] = ("config",)

    config: Annotated[Any, Words("FILE.toml", positional=True), BeforeValidator(_as_config_file)] = Field(
        default="stanbf.toml", description="The list of checks, or a folder that has a stanbf.toml"
    )


def check(given: CheckInput, settings: Settings) -> CheckReport:
    """Compile, fit and check all that stanbf.toml lists.

    Sampling options that are given here replace those in the file.

    Examples:
        >>> import stanbf
        >>> project = stanbf.new("die", "binomial")
        >>> stanbf.check("die/stanbf.toml", seed=1).reliable
        True
    """

    def run(spec: Spec) -> list[Verdict]:
        # In a large model, a test would otherwise settle for a larger error than its check allows.
        aim = {"mcse": spec.largest_error} if spec.test or spec.formula else {}
        return run_check(spec, Settings.of({"seed": settings.seed} | aim | spec.chosen | settings.chosen))

    verdicts = [verdict for own in side_by_side(run, read_config(given.config)) for verdict in own]
    return CheckReport(
        checks=tuple(verdicts),
        problems=tuple(problem.of(verdict.name) for verdict in verdicts for problem in verdict.problems),
        settings=settings,
        hashes={"config": digest(read_bytes(given.config))},
        versions={**package_versions(), "cmdstan": find_toolchain().version},
    )


@speaking_to("toml")
def run_check(spec: Spec, settings: Settings) -> list[Verdict]:
    """A verdict on each value. A fault in a program or its data fails this check alone. A broken toolchain raises."""
    start = time.perf_counter()
    try:
        targets = (
            [(_built_in_answer(spec.expect, spec), 0.0)]
            if isinstance(spec.expect, str)
            else [(float(each), rounding_of(each)) for each in spec.expected]
        )
        result, measures = measure(spec, settings)
    except (InputError, TimeLimitError) as error:
        return [Verdict(name=spec.name, problems=(as_problem(error),), seconds=time.perf_counter() - start)]
    programs = {model.hashes["program"] for model in models_of(result)}
    exact = isinstance(spec.expect, str) and programs <= _unedited(spec.expect)
    return [
        Verdict(
            name=f"{spec.name}: {found.label}" if found.label else spec.name,
            problems=(*result.problems, *_misses(spec, found, expected, rounding, exact)),
            seconds=(time.perf_counter() - start) / len(measures),
            value=found.value,
            mcse=found.mcse,
            expected=expected,
            exact=exact,
            tolerance=None if expected is None else AGREEMENT_ERRORS * found.mcse + rounding,
            result=result if found is measures[0] else None,
        )
        for found, (expected, rounding) in zip_longest(measures, targets, fillvalue=(None, 0.0))
        if isinstance(found, Measure)
    ]


def _misses(spec: Spec, found: Measure, expected: float | None, rounding: float, exact: bool) -> Iterator[Problem]:
    value, mcse = found.value, found.mcse
    if mcse > spec.largest_error:
        yield IMPRECISE.found(mcse=mcse, most=spec.largest_error)
    if expected is not None and not agree(max(abs(value - expected) - rounding, 0), mcse, size=expected):
        note = (
            f" That is the answer of the built-in {spec.expect} test, and these programs are edited. "
            "If they are meant to be other models, change `expect` or delete it."
        )
        is_edited = isinstance(spec.expect, str) and not exact
        yield UNEXPECTED.found(value=value, mcse=mcse, expected=expected, note=note if is_edited else "")


def _built_in_answer(test: str, spec: Spec) -> float:
    """The data may hold what the exact answer needs, though an edited program no longer declares it."""
    programs = [Program.of(source_of(model)) for model in spec.models]
    data = {k: v for file in reversed(spec.data) if not is_table(file) for k, v in read_json(file).items()}
    data |= {k: v for each in reversed(data_for(programs, spec.data or [None], spec)) for k, v in each.values.items()}
    try:
        return built_in_test(test).exact(data)
    except KeyError as missing:
        raise InputError(f"the built-in {test} test needs `{missing.args[0]}` in the data.") from None
    except (TypeError, IndexError) as error:
        raise InputError(f"the data do not have the shapes of the built-in {test} test: {error}.") from None


@cache
def _unedited(test: str) -> frozenset[str]:
    """The hashes of a built-in test's programs."""
    programs = (shipped("stan") / test).rglob("*.stan")
    return built_in_test(test).released | {unchecked_source(program).hash for program in programs}
