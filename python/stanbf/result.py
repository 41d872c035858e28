"""What every result has in common: its verdict, where it came from, and its JSON form."""

import json
import math
import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError
from pydantic.json_schema import SkipJsonSchema, WithJsonSchema

from stanbf.display import RENDERERS
from stanbf.errors import InputError
from stanbf.files import PathLike, read_text, write_file
from stanbf.settings import Settings
from stanbf.version import __version__

# Two values agree when they differ by no more than this many Monte Carlo standard errors.
AGREEMENT_ERRORS = 5.0

_T = TypeVar("_T")
#: Marks a field that lives in memory only, such as draws.
Unsaved: TypeAlias = SkipJsonSchema[Annotated[_T, Field(exclude=True)]]
#: A number that may be infinite or unknown, which is null in JSON and is read back as NaN.
Unbounded: TypeAlias = Annotated[
    float,
    BeforeValidator(lambda value: math.nan if value is None else value),
    WithJsonSchema({"type": ["number", "null"]}),
]
#: Marks a field that is left out of the JSON when it does not apply.
Omitted: TypeAlias = Annotated[_T | None, Field(exclude_if=lambda value: value is None)]


adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@cache
def package_versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in ("cmdstanpy", "bridgestan", "numpy", "scipy")}
    return {"stanbf": __version__, "python": platform.python_version(), **packages}


@dataclass(frozen=True)
class Problem:
    """A reason not to trust a result. The message gives the cause and the remedy."""

    code: str
    message: str

    def of(self, owner: str) -> "Problem":
        return Problem(self.code, f"{owner}: {self.message}")


@dataclass(frozen=True, kw_only=True)
class Result:
    schema_version: Literal[1] = 1
    reliable: bool = True
    problems: tuple[Problem, ...] = ()
    seed: int | None = None
    settings: Settings | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=lambda: dict(package_versions()))

    def __post_init__(self) -> None:
        if self.problems:
            object.__setattr__(self, "reliable", False)
        if self.settings is not None:
            object.__setattr__(self, "seed", self.settings.seed)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as in strict JSON: a number that is not finite becomes None."""
        plain: dict[str, Any] = json.loads(adapter(type(self)).dump_json(self))
        return plain

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        write_file(path, self.to_json() + "\n", overwrite=overwrite)

    def __str__(self) -> str:
        return RENDERERS["text"](self)

    def _repr_html_(self) -> str:
        return RENDERERS["html"](self)


def read_result(path: PathLike, *kinds: type[Result], expected: str) -> Any:
    """Load JSON as the first of `kinds` that it fits. `expected` words those kinds for the error."""
    text, reasons = read_text(path), []
    for kind in kinds:
        try:
            return adapter(kind).validate_json(text)
        except ValidationError as error:
            reasons.append(error.errors())
    first = min(reasons, key=len)[0]
    if first["loc"] == ("schema_version",):
        raise InputError(f"{path} was saved in format {first['input']}, which needs a later release of stanbf.")
    place = ".".join(map(str, first["loc"]))
    raise InputError(f"{path} is not {expected} ({place}: {first['msg']}).")


def agree(difference: float, mcse: float, *, size: float = 1.0) -> bool:
    """Whether a difference is within Monte Carlo error, or within the rounding of numbers of that size."""
    return abs(difference) <= AGREEMENT_ERRORS * mcse + 1e-9 * max(1.0, abs(size))
