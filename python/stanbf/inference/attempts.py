"""Making one attempt at a program's integral, and keeping the record of all of them."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from stanbf import progress
from stanbf.diagnostics import CURABLE, ERROR, Problem
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws
from stanbf.errors import InputError
from stanbf.inference.integral import Integral, Run
from stanbf.inference.tuning import Tuning
from stanbf.options.groups import Settings
from stanbf.result import Omitted, Unbounded

Sampler: TypeAlias = Callable[[Tuning], Draws]
Method: TypeAlias = Literal["bridge", "importance"]


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One estimate that was made on the way to a result.

    Attributes:
        sampler: The sampler's settings that differed from those of the result.
        log_integral: Null if the method could not be applied.
    """

    method: Method
    sampler: Omitted[dict[str, int | float | str]] = None
    log_integral: Unbounded
    mcse: Unbounded
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class Outcome:
    """An estimate, with all that is needed to make it again more precisely, and the seconds that it took."""

    method: Method
    tuning: Tuning
    run: Run
    found: Integral
    seconds: float

    @property
    def curable(self) -> list[str]:
        """The codes of its problems that another attempt may be free of."""
        return list(dict.fromkeys(problem.code for problem in self.found.problems if problem.code in CURABLE))


@dataclass(frozen=True)
class Attempts:
    """Makes the attempts at one integral.

    Attributes:
        source: The draws, or a function that makes them.
        settings: The user's.
        seed: The estimators'.
        records: Grows with each attempt.
    """

    density: Density
    source: Draws | Sampler
    settings: Settings
    seed: int
    records: list[Attempt] = field(default_factory=list)

    def make(
        self, method: Method, tuning: Tuning, run: Run | None = None, *, mcse: float | None = None, heading: str = ""
    ) -> Outcome:
        """Estimate from the draws of `run` or, with none, from new ones. A `heading` is shown as progress."""
        started, found = time.perf_counter(), Integral(math.nan, math.nan)
        try:
            with progress.step(heading, long=True) if heading else nullcontext():
                if run is None:
                    draws = self.source if isinstance(self.source, Draws) else self.source(tuning)
                    run = Run.of(self.density, draws, self.seed)
                with progress.step(f"{method.capitalize()} sampling"):
                    found = run.bridge(mcse) if method == "bridge" else run.importance(mcse)
            return Outcome(method, tuning, run, found, time.perf_counter() - started)
        except InputError as error:
            found = Integral(math.nan, math.nan, (ERROR.found(error=error),))
            raise
        finally:
            changes = tuning.changes_from(self.settings) or None
            self.records.append(
                Attempt(
                    method=method,
                    sampler=changes,
                    log_integral=found.log_value,
                    mcse=found.mcse,
                    problems=found.problems,
                )
            )
