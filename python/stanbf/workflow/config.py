"""Reading `stanbf.toml`. Every fault in it is named before anything runs."""

import difflib
import tomllib
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from stanbf.errors import InputError
from stanbf.files import PathLike, read_text
from stanbf.settings import Options, Settings
from stanbf.workflow.built_in import BUILT_IN

DEFAULT_MAX_MCSE = 0.01
# An expected value is allowed half a unit in its last written decimal, up to this much.
_MOST_ROUNDING = 0.005


class Spec(BaseModel):
    """One [[check]] table."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str = ""
    models: list[str] = Field(min_length=1, max_length=2)
    data: list[str] = []
    expect: Decimal | str | None = None
    max_mcse: float = Field(DEFAULT_MAX_MCSE, gt=0)
    priors: Literal["check", "as-written"] = "check"
    observed: list[str] = []
    same_observations: bool = False
    seed: int | None = None
    chains: int | None = None
    samples: int | None = None
    warmup: int | None = None
    adapt_delta: float | None = None
    max_treedepth: int | None = None
    inits: float | str | None = None
    mcse: float | None = None

    @field_validator("models", "data", "observed", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @property
    def options(self) -> Options:
        return cast(Options, self.model_dump(include=set(Options.__annotations__), exclude_none=True))

    @property
    def rounding(self) -> float:
        exponent = self.expect.as_tuple().exponent if isinstance(self.expect, Decimal) else None
        return 0.0 if exponent is None else min(0.5 * 10.0 ** min(int(exponent), 0), _MOST_ROUNDING)

    def relative_to(self, folder: Path) -> "Spec":
        paths: dict[str, Any] = {key: [str(folder / name) for name in getattr(self, key)] for key in ("models", "data")}
        inits = str(folder / self.inits) if isinstance(self.inits, str) else self.inits
        return self.model_copy(update={**paths, "inits": inits, "name": self.name or " against ".join(self.models)})

    def faults(self) -> Iterator[str]:
        files = [*self.models, *self.data, *([self.inits] if isinstance(self.inits, str) else [])]
        yield from (f"there is no file {path}" for path in files if not Path(path).is_file())
        if len(self.data) > len(self.models):
            yield "`data` takes one file, or one for each model"
        if isinstance(self.expect, str) and self.expect not in BUILT_IN:
            yield f"`expect` must be a number or one of {', '.join(BUILT_IN)}, not {self.expect!r}"
        elif isinstance(self.expect, str) and len(self.models) != 2:
            yield f"the {self.expect} test is a Bayes factor, so it needs two models"
        try:
            Settings.of(self.options)
        except InputError as error:
            yield str(error).removeprefix("--").rstrip(".")


def read_config(path: PathLike) -> list[Spec]:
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
        try:
            specs.append(Spec.model_validate(table).relative_to(Path(path).parent))
            found = list(specs[-1].faults())
        except ValidationError as error:
            found = list(
                dict.fromkeys(
                    _explain(detail["type"], str(detail["loc"][0]), detail["msg"]) for detail in error.errors()
                )
            )
        faults += [f"check {table.get('name', number)!r}: {fault}" for fault in found]
    faults += [
        f"{count} checks are named {name!r}" for name, count in Counter(s.name for s in specs).items() if count > 1
    ]
    if faults:
        raise InputError(f"{path} cannot be used:\n" + "\n".join(f"- {fault}" for fault in faults))
    return specs


def _explain(kind: str, key: str, message: str) -> str:
    if kind != "extra_forbidden":
        return f"`{key}`: {message.lower()}"
    close = difflib.get_close_matches(key, Spec.model_fields, 1)
    return f"unknown key `{key}`" + (f" (is `{close[0]}` meant?)" if close else "")
