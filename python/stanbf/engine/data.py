"""Stan data: reading it, and saying what is wrong with it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from stanio import dump_stan_json

from stanbf.errors import InputError
from stanbf.files import PathLike, digest, read_text

DataLike: TypeAlias = PathLike | Mapping[str, Any] | None


@dataclass(frozen=True)
class Data:
    """`values` holds plain numbers and lists. `label` names their origin in messages."""

    values: dict[str, Any]
    label: str = "the data"

    @cached_property
    def json(self) -> str:
        return json.dumps(self.values, sort_keys=True)

    @property
    def size(self) -> int:
        """About how many numbers there are."""
        return self.json.count(",") + 1

    @property
    def hash(self) -> str:
        return digest(self.json)


def read_data(data: DataLike, wanted: Iterable[str] | None = None) -> Data:
    """Keep only the `wanted` variables, so that one file can serve several programs and hold notes."""
    label = "the data" if data is None or isinstance(data, Mapping) else str(data)
    values = data if isinstance(data, Mapping) else {} if data is None else read_json(data)
    kept = {name: values[name] for name in (values if wanted is None else wanted) if name in values}
    try:
        plain = json.loads(dump_stan_json(kept))
    except (TypeError, ValueError) as error:
        raise InputError(f"{label} cannot be given to Stan: {error}.") from None
    for name, value in plain.items():
        if odd := _first_non_number(value):
            raise InputError(f"`{name}` in {label} holds {odd}, but Stan takes only numbers.")
    return Data(plain, label)


def _first_non_number(value: Any) -> str:
    if isinstance(value, list | dict):
        inner = value.values() if isinstance(value, dict) else value
        suspects = (item for item in inner if type(item) not in (int, float))
        return next(filter(None, map(_first_non_number, suspects)), "")
    spelled = isinstance(value, str) and value.lower().lstrip("+-") in ("inf", "infinity", "nan")
    return "" if spelled or isinstance(value, int | float) else json.dumps(value)


def read_json(path: PathLike) -> dict[str, Any]:
    try:
        values = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path} is not valid JSON: {error.msg} at line {error.lineno}, column {error.colno}. "
            "In R, write it with cmdstanr::write_stan_json()."
        ) from None
    if not isinstance(values, dict):
        raise InputError(f'{path} must hold one JSON object, such as {{"N": 2, "y": [1, 0]}}.')
    return values


def explain_data_error(message: str, data: Data) -> str:
    """Put Stan's complaint about the data in plain words."""
    name = re.search(r"variable name=([\w.]+)", message)
    place = re.search(r"\([^()]*, line \d+\)", message)
    variable = f"`{name[1]}` {place[0]}" if name and place else ""
    if variable and "does not exist" in message:
        hint = "" if data.values else " Give the data with --data."
        return f"{variable} is missing from {data.label}.{hint}"
    if variable and (sizes := re.search(r"dims declared=\((.*?)\); dims found=\((.*?)\)", message)):
        declared, found = (f"size {size.replace(',', ' x ')}" if size else "one number" for size in sizes.groups())
        return f"{variable} is declared as {declared}, but is {found} in {data.label}."
    if variable and "non-int" in message:
        return f"{variable} is declared as int, but has a decimal point or is too large in {data.label}."
    return f"the program does not accept {data.label}: {message.replace('model_model_namespace::model_model: ', '')}"
