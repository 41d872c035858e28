"""One-line assertions for pytest, which do what `stanbf check` does."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from stanbf.errors import InputError
from stanbf.files import PathLike
from stanbf.workflow.check import check, run_check
from stanbf.workflow.config import Spec


def assert_checks(config: PathLike = "stanbf.toml") -> None:
    """Fail unless every check in the file passes."""
    __tracebackhide__ = True
    if not (report := check(config)).reliable:
        raise AssertionError(str(report))


def assert_model(
    *models: PathLike, data: PathLike | Sequence[PathLike] = (), expect: float | str | None = None, **keys: Any
) -> None:
    """Fail unless one check passes. The arguments are the keys of a [[check]] table."""
    __tracebackhide__ = True
    files = data if isinstance(data, list | tuple) else [data]
    written = expect if expect is None or isinstance(expect, str) else Decimal(str(expect))
    spec = Spec(models=[*map(str, models)], data=[*map(str, files)], expect=written, **keys).relative_to(Path())
    if faults := list(spec.faults()):
        raise InputError("; ".join(faults))
    if problems := run_check(spec, spec.options).problems:
        raise AssertionError("\n".join(f"{problem.code}: {problem.message}" for problem in problems))
