"""Rolls of a die, or successes and failures, from a table."""

import os
import re
from typing import Any

import numpy as np

from stanbf.analyses.tables.numbers import tidy
from stanbf.analyses.tables.read import FileOptions, read_table
from stanbf.analyses.tables.table import Table
from stanbf.arrays import Array
from stanbf.errors import InputError

_COUNTS = re.compile(
    r"n|.*(counts?|freq(uency|uencies)?|times|tally|totals?|occurrences|observed|\u56de\u6570|\u5ea6\u6570)"
)
_ROLLS = re.compile(r"rolls?|throws?|faces?|pips|outcomes?|results?|die|dice|\u51fa\u76ee|\u76ee")
_FACES = re.compile(r"faces?|sides?|pips|\u51fa\u76ee|\u76ee")
_BINARY = (("0", "1"), ("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"), ("failure", "success"))


def read_rolls(source: Any, column: str | None, faces: int, options: FileOptions) -> tuple[Array, Array | None]:
    """The count of each face, and the rolls in order (from 0) if the table lists them one by one."""
    table = read_table(source, [column] if column else [], options)
    table.require_no_totals()
    if not (numeric := table.numeric_places()):
        raise InputError(f"{table.label} holds no numbers in {table.listing()}. Give each roll as its face, from 1.")
    counted = [place for place in numeric if _COUNTS.fullmatch(tidy(table.names[place]))]
    if len(table.frame) == 1 and len(numeric) > 1:
        raise InputError(f"{table.label} has one row. Give counts with --counts, or put one roll in each row.")
    if counted and len(table.frame) <= faces:
        return _tallied(table, counted[0], [place for place in numeric if place != counted[0]], faces), None
    if counted and not column:
        raise InputError(
            f"column `{table.names[counted[0]]}` of {table.label} looks like counts, but has more than {faces} rows. "
            "Give --faces, or name the column of rolls with --column."
        )
    named = [place for place in numeric if _ROLLS.fullmatch(tidy(table.names[place]))]
    place = _only(table, column, numeric if len(numeric) == 1 or len(table.frame) <= faces else named or numeric)
    rolls = _faces(table, place, faces, "Give --faces for another die, or --counts if these are counts")
    if len(rolls) == faces and not column and place not in named and isinstance(source, str | os.PathLike):
        raise InputError(
            f"{table.label} has {faces} numbers, which could be rolls or one count for each face. "
            "Head the column `roll` or `count`, or use --counts."
        )
    return np.bincount(rolls, minlength=faces), rolls


def read_trials(source: Any, column: str | None, success: str | None, options: FileOptions) -> Array:
    """Whether each trial was a success, in order. Missing values are left out."""
    table = read_table(source, [column] if column else [], options)
    table.require_no_totals()
    place = _only(table, column, list(range(len(table.names))))
    labels = table.labels(place)
    labels = labels[labels != ""]
    seen = sorted(set(labels))
    usual = next((pair[1] for pair in _BINARY if set(seen) <= set(pair)), None)
    chosen = usual if success is None else tidy(str(success))
    if not seen or chosen is None or (chosen not in seen and chosen != usual and len(seen) > 1):
        raise InputError(
            f"column `{table.names[place]}` of {table.label} holds {', '.join(seen[:8]) or 'nothing'}. Say which "
            "is a success with --success, or give totals with --successes and --trials."
        )
    return np.asarray(labels == chosen)


def _only(table: Table, column: str | None, candidates: list[int]) -> int:
    if column:
        return table.find(column)
    if len(candidates) != 1:
        raise InputError(f"choose one of the columns of {table.label} with --column: {table.listing()}.")
    return candidates[0]


def _faces(table: Table, place: int, faces: int, remedy: str) -> Array:
    values = table.numbers(place)
    if (odd := ~np.isin(values, np.arange(1, faces + 1)) & ~np.isnan(values)).any():
        raise table.cell_error(place, int(odd.argmax()), f"is not a face from 1 to {faces}. {remedy}")
    if np.isnan(values).all():
        raise InputError(f"column `{table.names[place]}` of {table.label} holds no rolls.")
    return np.asarray(values[~np.isnan(values)].astype(int) - 1)


def _tallied(table: Table, place: int, others: list[int], faces: int) -> Array:
    counts = table.numbers(place)
    if (odd := ~((counts >= 0) & (counts % 1 == 0))).any():
        raise table.cell_error(place, int(odd.argmax()), "is not a count")
    labelled = [other for other in others if _FACES.fullmatch(tidy(table.names[other]))] or others
    which = _faces(table, labelled[0], faces, "Give --faces for another die") if labelled else np.arange(faces)
    if len(which) != len(counts):
        raise InputError(
            f"{table.label} has {len(counts)} counts for {faces} faces. Add a `face` column, or give --faces."
        )
    return np.bincount(which, counts, faces).astype(int)
