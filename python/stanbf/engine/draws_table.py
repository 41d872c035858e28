"""Draws as a plain table, as R's posterior package has them: `.chain`, and a column for each name such as `z[1,2]`."""

import re
from typing import Any

import numpy as np

from stanbf.core.errors import InputError
from stanbf.engine.draws import Draws, display_name

CHAIN, _ITERATION, _WEIGHT = ".chain", ".iteration", ".log_weight"


def from_table(table: Any, label: str) -> Draws:
    """Those in a pandas data frame. `label` is what messages call it."""
    if CHAIN not in table.columns:
        raise InputError(
            f"{label} is neither CmdStan's own file, with its comments, nor a table with a `{CHAIN}` column."
        )
    if _WEIGHT in table.columns:
        raise InputError(f"{label} holds weighted draws. Draws from Markov chains are needed.")
    order = [name for name in (CHAIN, _ITERATION) if name in table.columns]
    if table[order].isna().any(axis=None) or (_ITERATION in order and table.duplicated(order).any()):
        raise InputError(f"{label} lacks or repeats a number in `{'` or `'.join(order)}`. Give each draw once.")
    lengths = table.groupby(CHAIN).size()
    if lengths.nunique() != 1:
        found = f"from {lengths.min():,} to {lengths.max():,}" if len(lengths) else "no"
        raise InputError(f"the chains in {label} have {found} draws, and need the same number each.")
    names = [name for name in table.columns if re.match("[A-Za-z]", str(name))]
    try:
        values = table.sort_values(order, kind="stable")[names].to_numpy(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{label} must hold only numbers: {error}.") from None
    return Draws(tuple(map(_as_column, names)), np.ascontiguousarray(values.reshape(len(lengths), -1, len(names))))


def as_table(draws: Draws) -> str:
    """The text of a CSV file that `from_table` reads."""
    import pandas as pd

    chains, length, _ = draws.values.shape
    table = pd.DataFrame(np.concatenate(draws.values), columns=list(map(display_name, draws.columns)))
    return table.assign(**{CHAIN: np.repeat(np.arange(chains) + 1, length)}).to_csv(index=False, lineterminator="\n")


def _as_column(name: str) -> str:
    """CmdStan's form of a name. R's `read.csv` and `data.frame` leave a dot at the end.

    >>> _as_column("z_1[1, 2]"), _as_column("z_1.1.2.")
    ('z_1.1.2', 'z_1.1.2')
    """
    return re.sub(r"[\[,]\s*", ".", name).replace("]", "").rstrip(".")
