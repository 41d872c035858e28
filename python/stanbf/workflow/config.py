"""Reading `stanbf.toml`. Every fault in it is named before anything runs."""

import difflib
import math
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stanbf.commands import BUILT_IN_TESTS
from stanbf.core.diagnostics import IMPRECISE
from stanbf.core.errors import InputError
from stanbf.core.files import PathLike, read_text
from stanbf.core.options.base import Names, Positive, describe_fault
from stanbf.core.options.groups import ComparisonOptions, Settings
from stanbf.core.options.table import LabelOptions, TableOptions
from stanbf.core.wording import counted, speaking_to, worded
from stanbf.prior_sensitivity.command import LARGEST_ERROR
from stanbf.prior_sensitivity.options import NameAndValues

# An expected value is allowed half a unit in its last written decimal, up to this much.
_MOST_ROUNDING = 0.005
# The keys that ask for something other than a marginal likelihood or a Bayes factor.
_QUESTIONS = ("test", "vary", "widen", "inclusion", "mean")
_OF_A_FORMULA = ("family", "link", "prior")


class Spec(ComparisonOptions, TableOptions, Settings):
    """One [[check]] table. It also has the options of `compare` that say how to read and to sample."""

    name: str = ""
    models: Names = ()
    formula: str = ""
    family: str | None = None
    link: str | None = None
    prior: Names = ()
    data: Names = ()
    expect: Decimal | tuple[Decimal, ...] | str | None = None
    max_mcse: Positive | None = None
    names: Names = ()
    terms: Any = ()
    prior_probabilities: tuple[Positive, ...] | None = None
    test: Names = ()
    vary: NameAndValues = None
    widen: NameAndValues = None
    inclusion: Names = ()
    mean: Names = ()

    @property
    def largest_error(self) -> float:
        """`max_mcse`, or its default. A mean is in its own units, so it has none."""
        usual = LARGEST_ERROR if self.vary or self.widen else IMPRECISE.limit
        return self.max_mcse or (math.inf if self.mean else usual)

    @property
    def expected(self) -> tuple[Decimal, ...]:
        """The numbers in `expect`."""
        if isinstance(self.expect, Decimal):
            return (self.expect,)
        return self.expect if isinstance(self.expect, tuple) else ()

    def relative_to(self, folder: Path) -> "Spec":
        """With its paths taken from that folder, and with a name."""
        paths = {key: tuple(str(folder / name) for name in getattr(self, key)) for key in ("models", "data")}
        inits = {"inits": str(folder / self.inits)} if isinstance(self.inits, str) else {}
        return self.model_copy(
            update={**paths, **inits, "name": self.name or self.formula or " against ".join(self.models)}
        )

    def faults(self) -> Iterator[str]:
        """Those that no single key shows."""
        files = [*self.models, *self.data, *([self.inits] if isinstance(self.inits, str) else [])]
        yield from (f"there is no file {path}" for path in files if not Path(path).is_file())
        yield from self._faults_of_a_formula() if self.formula else self._faults_of_programs()

    def _faults_of_a_formula(self) -> Iterator[str]:
        allowed = {"name", "expect", "max_mcse", *_OF_A_FORMULA, *LabelOptions.model_fields, *Settings.model_fields}
        others = [
            key for key, value in self.chosen.items() if value and key not in {*allowed, "formula", "data", "test"}
        ]
        yield from (f"`{key}` cannot go with `formula`" for key in others)
        if len(self.data) != 1:
            yield "`formula` needs one table as its `data`"
        if self.expect is not None and (not self.test or len(self.expected) != len(self.test)):
            yield "with `formula`, `expect` needs one number for each term that `test` lists"

    def _faults_of_programs(self) -> Iterator[str]:
        yield from (f"`{key}` is for a `formula`" for key in _OF_A_FORMULA if getattr(self, key))
        if not self.models:
            yield "it needs `models`, or a `formula`"
        elif len(self.data) > len(self.models):
            yield "`data` takes one file, or one for each model"
        if len(asked := [key for key in _QUESTIONS if getattr(self, key)]) > 1:
            yield f"`{asked[0]}` and `{asked[1]}` each need a check of their own"
        elif asked and isinstance(self.expect, str):
            yield f"`expect` must be a number for each value of `{asked[0]}`"
        elif self.expected and len(self.expected) != (count := self._count(asked)):
            yield f"`expect` needs {counted(count, 'number')}, not {len(self.expected)}"
        if self.test and len(self.models) > 1:
            yield "`test` takes one model"
        if self.inclusion and len(self.models) < 2:
            yield "`inclusion` needs two or more models"
        if isinstance(self.expect, str) and self.expect not in BUILT_IN_TESTS:
            yield _bad_expectation(self.expect)
        elif isinstance(self.expect, str) and len(self.models) != 2:
            yield f"the {self.expect} test is a Bayes factor, so it needs two models"

    def _count(self, asked: list[str]) -> int:
        """How many values it measures. `vary` and `widen` begin with a name."""
        if not asked:
            return 1
        words = getattr(self, asked[0])
        return len(words) - 1 if asked[0] in ("vary", "widen") else len(words)


def rounding_of(expected: Decimal) -> float:
    """How far the true value may be from an expected one, given the decimals that it is written with."""
    return min(0.5 * 10.0 ** min(int(expected.as_tuple().exponent), 0), _MOST_ROUNDING)


def read_config(path: PathLike) -> list[Spec]:
    """The checks that a `stanbf.toml` lists, with paths that hold from the current folder."""
    try:
        document = tomllib.loads(read_text(path), parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    tables = document.pop("check", None)
    faults = [f"unknown key `{key}` outside any [[check]]" for key in document]
    if not isinstance(tables, list) or not tables or not all(isinstance(table, dict) for table in tables):
        faults, tables = [*faults, "there is no [[check]] table"], []
    specs = []
    for number, table in enumerate(tables, 1):
        spec, found = read_table(table, Path(path).parent)
        if spec:
            specs.append(spec)
        name = table["name"] if isinstance(table.get("name"), str) else number
        faults += [f"check {name!r}: {fault}" for fault in found]
    counts = Counter(spec.name for spec in specs)
    faults += [f"{count} checks are named {name!r}" for name, count in counts.items() if count > 1]
    if faults:
        raise InputError(f"{path} cannot be used:\n" + "\n".join(f"- {fault}" for fault in faults))
    return specs


def read_table(table: Mapping[str, Any], folder: Path) -> tuple[Spec | None, list[str]]:
    """One [[check]], if its keys are valid, and all its faults."""
    try:
        plain = {key: value if key == "expect" else _plain(value) for key, value in table.items()}
        spec = Spec.model_validate(plain).relative_to(folder)
    except ValidationError as error:
        # A key that may have several types has an error for each. The first is the one to show.
        by_key = {detail["loc"][:1]: detail for detail in reversed(error.errors())}
        return None, [_explain(detail) for detail in reversed(by_key.values())]
    return spec, list(spec.faults())


def _plain(value: Any) -> Any:
    """A TOML value as JSON would hold it. Only `expect` needs to keep its decimals as they are written."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Decimal):
        return float(value)
    return str(value) if isinstance(value, date | time) else value


def _bad_expectation(value: Any) -> str:
    shown = repr(value) if isinstance(value, str) else str(_plain(value)).lower()
    return f"`expect` must be a number, a list of numbers, or one of {', '.join(BUILT_IN_TESTS)}, not {shown}"


def _explain(fault: ErrorDetails) -> str:
    if fault["loc"][:1] == ("expect",):
        return _bad_expectation(fault["input"])
    if fault["type"] != "extra_forbidden":
        with speaking_to("toml"):
            return worded(describe_fault(fault)).rstrip(".")
    close = difflib.get_close_matches(key := str(fault["loc"][0]), Spec.model_fields, 1)
    return f"unknown key `{key}`" + (f" (is `{close[0]}` meant?)" if close else "")
