"""R's values as Python's. R has no scalars, and writes what is not finite as a word."""

import math
from collections.abc import Mapping
from typing import Any

from stanbf.core.errors import InputError
from stanbf.language.program import Program
from stanbf.language.tree import Node

_NOT_FINITE = {"Inf": math.inf, "-Inf": -math.inf, "NaN": math.nan}
_FRAME = ".columns"


def option_from_r(value: Any) -> Any:
    """A data frame comes as its columns, each with its `values` and, for a factor, its `levels`."""
    if isinstance(value, list) and any(isinstance(each, dict) for each in value[:1]):
        return list(map(option_from_r, value))
    if not (isinstance(value, dict) and _FRAME in value):
        return value
    import pandas as pd

    def column(values: list[Any], kind: str, levels: list[str] | None = None) -> Any:
        if kind == "numeric":
            return pd.to_numeric([None if each == "NA" else _NOT_FINITE.get(each, each) for each in values])
        return values if levels is None else pd.Categorical(values, levels, ordered=kind == "ordered")

    frame = pd.concat([pd.Series(column(**each)) for each in value[_FRAME]], axis=1, keys=value[".names"])
    # Messages then count the rows as R does.
    return frame.set_axis(value.get(".rows") or pd.RangeIndex(1, len(frame) + 1))


def draws_from_r(stored: dict[str, Any]) -> Any:
    """A data frame, from the names of its `columns` and the `path` of their values, one column after another."""
    import numpy as np
    import pandas as pd

    return pd.DataFrame(np.fromfile(stored["path"]).reshape(len(stored["columns"]), -1).T, columns=stored["columns"])


def stan_data_from_r(values: Mapping[str, Any], program: Program) -> dict[str, Any]:
    """The program's declarations say which vectors of length 1 are scalars, and which lists are tuples."""
    names = [name for name in program.source.inputs if name in values]
    return {name: _as_declared(_numbers(values[name], name), program.variables[name].declared) for name in names}


def _numbers(value: Any, name: str) -> Any:
    """The names within a list mean nothing to Stan."""
    if isinstance(value, dict | list):
        return [_numbers(each, name) for each in (value.values() if isinstance(value, dict) else value)]
    if value in (None, "NA"):
        raise InputError(f"`{name}` in the data has a missing value (NA), but Stan takes only numbers.")
    return _NOT_FINITE.get(value, value)


def _as_declared(value: Any, declared: Node, depth: int = 0) -> Any:
    """`depth` counts the array's dimensions that have been passed. A value of the wrong shape is left for Stan."""
    if not isinstance(value, list):
        return value
    if declared.kind == "array_type":
        sizes, element = declared.parts
        if depth == len(sizes.parts):
            return _as_declared(value, element)
        return [_as_declared(each, declared, depth + 1) for each in value]
    if declared.kind == "tuple_type" and len(value) == len(declared.parts):
        return {str(n): part for n, part in enumerate(map(_as_declared, value, declared.parts), 1)}
    return _as_declared(value[0], declared) if declared.word in ("int", "real") and len(value) == 1 else value
