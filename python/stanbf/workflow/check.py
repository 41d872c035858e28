"""Compiling and fitting everything that a `stanbf.toml` lists, for CI."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack, cast

from stanbf.engine.data import read_json
from stanbf.engine.source import read_source
from stanbf.engine.toolchain import find_toolchain
from stanbf.engine.workers import side_by_side
from stanbf.errors import InputError
from stanbf.files import PathLike, digest, read_bytes, shipped
from stanbf.inference.compare import Comparison, compare
from stanbf.inference.evidence import Evidence, evidence
from stanbf.result import AGREEMENT_ERRORS, Problem, Result, agree, package_versions
from stanbf.settings import Options, Settings
from stanbf.workflow.built_in import BUILT_IN
from stanbf.workflow.config import Spec, read_config


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`value` is a log marginal likelihood for one model, and a log Bayes factor for two.

    `exact` is true only if `expected` is a built-in answer and the programs are the built-in ones.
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
    result: Comparison | Evidence | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", not self.problems)


@dataclass(frozen=True, kw_only=True)
class CheckReport(Result):
    checks: tuple[Verdict, ...]


def check(config: PathLike = "stanbf.toml", **options: Unpack[Options]) -> CheckReport:
    """Run every [[check]] side by side. Options given here replace those in the file."""
    specs = read_config(config)
    given = cast(Options, {key: value for key, value in options.items() if value is not None})
    settings = Settings.of(given)
    verdicts = side_by_side(lambda spec: run_check(spec, {"seed": settings.seed, **spec.options, **given}), specs)
    return CheckReport(
        checks=tuple(verdicts),
        problems=tuple(problem.of(verdict.name) for verdict in verdicts for problem in verdict.problems),
        settings=settings,
        hashes={"config": digest(read_bytes(config))},
        versions={**package_versions(), "cmdstan": find_toolchain().version},
    )


def run_check(spec: Spec, options: Options) -> Verdict:
    """A fault in a program or its data fails this check alone. A broken toolchain is raised."""
    start = time.perf_counter()
    try:
        expected = _built_in_answer(spec.expect, spec.data) if isinstance(spec.expect, str) else spec.expect
        result = _estimate(spec, options)
    except InputError as error:
        return Verdict(name=spec.name, problems=(Problem("error", str(error)),), seconds=time.perf_counter() - start)
    value = result.log_ml if isinstance(result, Evidence) else result.log_bf10
    target = None if expected is None else float(expected)
    exact = isinstance(spec.expect, str) and all(map(_is_built_in, spec.models))
    return Verdict(
        name=spec.name,
        problems=(*result.problems, *_misses(spec, value, result.mcse, target, exact)),
        seconds=time.perf_counter() - start,
        value=value,
        mcse=result.mcse,
        expected=target,
        exact=exact,
        tolerance=None if target is None else AGREEMENT_ERRORS * result.mcse + spec.rounding,
        result=result,
    )


def _estimate(spec: Spec, options: Options) -> Evidence | Comparison:
    if len(spec.models) == 1:
        data = next(iter(spec.data), None)
        return evidence(spec.models[0], data, priors=spec.priors, observed=spec.observed, **options)
    return compare(
        spec.models,
        data=spec.data or None,
        priors=spec.priors,
        observed=spec.observed,
        same_observations=spec.same_observations,
        **options,
    )


def _misses(spec: Spec, value: float, mcse: float, expected: float | None, exact: bool) -> Iterator[Problem]:
    if mcse > spec.max_mcse:
        yield Problem(
            "imprecise",
            f"the error is {mcse:.2g}, above max_mcse = {spec.max_mcse:g}. Set `mcse` to draw more, or raise the cap.",
        )
    if expected is not None and not agree(max(abs(value - expected) - spec.rounding, 0), mcse, size=expected):
        message = f"the value is {value:.6f} with an error of {mcse:.2g}, but {expected:.6f} is expected."
        if isinstance(spec.expect, str) and not exact:
            message += (
                f" That is the answer of the built-in {spec.expect} test, and these programs are edited. "
                "If they are meant to be other models, change `expect` or delete it."
            )
        yield Problem("unexpected", message)


def _built_in_answer(test: str, files: list[str]) -> float:
    data = {name: value for file in reversed(files) for name, value in read_json(file).items()}
    try:
        return BUILT_IN[test].exact(data)
    except KeyError as missing:
        raise InputError(f"the built-in {test} test needs `{missing.args[0]}` in the data.") from None
    except (TypeError, IndexError) as error:
        raise InputError(f"the data do not have the shapes of the built-in {test} test: {error}.") from None


def _is_built_in(path: str) -> bool:
    return read_source(path).hash in {read_source(program).hash for program in shipped("stan").glob("*.stan")}
