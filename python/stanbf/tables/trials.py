"""Successes and failures, from a table with one trial in each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.tables.labels import Labels, find_outcome, listed, outcome_key, read_labels
from stanbf.tables.numbers import tidy
from stanbf.tables.read import FileOptions, read_table
from stanbf.tables.table import Table
from stanbf.tables.words import COUNTS, FAILURE_AND_SUCCESS, REMARKS

_OR_TOTALS = "or give totals with --successes and --trials"


@dataclass(frozen=True)
class Trials:
    """`outcomes` says whether each trial was a success, in order, without the `dropped` rows that have no value.

    `success` and `failures` are the values as the table spells them.
    """

    outcomes: Array
    column: str | None
    success: str
    failures: tuple[str, ...]
    dropped: int


def read_trials(source: Any, column: str | None, success: str | None, options: FileOptions) -> Trials:
    named = [] if success is None else [str(success)]
    table = read_table(source, [column] if column else [], options, named)
    table.require_no_totals(averages=False)
    place = table.find(column) if column else table.only(_possible_columns(table, named))
    labels = _with_dashes(table, place, named)
    _require_single_trials(table, place, labels)

    keys = {outcome_key(name) for name in labels.names}
    usual = next((pair[1] for pair in FAILURE_AND_SUCCESS if keys <= set(pair)), None)
    chosen = named[0] if named else usual
    code = None if chosen is None else find_outcome(chosen, labels.names)
    if not keys or chosen is None or (code is None and len(keys) > 1):
        raise InputError(
            f"column `{table.names[place]}` of {table.label} holds {listed(labels.names) or 'nothing'}. "
            f"Say which is a success with --success, {_OR_TOTALS}."
        )
    present = labels.codes[labels.codes >= 0]
    return Trials(
        outcomes=np.asarray(present == code),
        column=table.heading(place),
        success=chosen if code is None else labels.names[code],
        failures=tuple(name for other, name in enumerate(labels.names) if other != code),
        dropped=len(labels.codes) - len(present),
    )


def _possible_columns(table: Table, named: list[str]) -> list[int]:
    """All but remarks, and those that name the rows. If some hold the success that the user named, only those."""
    cells = {place: table.distinct(place)[1] for place in range(len(table.names))}
    identifiers = [place for place in cells if len(cells[place]) == len(table.frame) > 2]
    varied = [place for place in cells if place not in (*identifiers, *table.headed(REMARKS))] or list(cells)
    return [place for place in varied if named and find_outcome(named[0], cells[place]) is not None] or varied


def _with_dashes(table: Table, place: int, named: list[str]) -> Labels:
    """A dash is a missing value beside two outcomes. Beside only one, as in `x` and `-`, it may be the other."""
    labels = read_labels(table, place, named)
    if len(labels.names) > 1 or find_outcome("-", labels.names) is not None:
        return labels
    if find_outcome("-", table.distinct(place)[1]) is None:
        return labels
    if not named:
        raise InputError(
            f"column `{table.names[place]}` of {table.label} holds only {' and '.join([*labels.names, '-'])}, "
            "so a dash could be an outcome or a missing value. For an outcome, give --success. If missing, write NA."
        )
    return read_labels(table, place, list(dict.fromkeys([*named, "-"])))


def _require_single_trials(table: Table, place: int, labels: Labels) -> None:
    for other, name in enumerate(table.names):
        if other != place and COUNTS.fullmatch(tidy(name)) and not labels.repeat and len(labels.names) > 1:
            raise InputError(
                f"{table.label} looks like a table of counts, in column `{name}`. "
                f"Put one trial in each row, {_OR_TOTALS}."
            )
