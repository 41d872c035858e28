"""Rolls of a die, or named categories, from a table: one in each row, or already counted."""

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from stanbf import progress
from stanbf.errors import InputError
from stanbf.tables.counts import count_columns, read_counts
from stanbf.tables.labels import read_labels
from stanbf.tables.numbers import tidy
from stanbf.tables.read import FileOptions, read_table
from stanbf.tables.table import Table
from stanbf.tables.tally import Tally, numbered_faces
from stanbf.tables.words import CATEGORIES, EXPECTED, FACES, REMARKS, ROLLS

_HEAD_IT = "Head the column `roll` or `count`, or use --counts."


def read_rolls(source: Any, column: str | None, faces: int, categories: Sequence[str], options: FileOptions) -> Tally:
    """`faces` is the size of a die whose faces are numbered. `categories` are names that the user expects."""
    table = read_table(source, [column] if column else [], options, categories)
    if table.frame.empty:
        raise InputError(f"{table.label} has no rows below its header, {table.listing()}.")
    table.require_no_totals(averages=False)
    chosen = table.find(column) if column else None
    if len(table.frame) == 1 and len(table.numeric_places()) > 1:
        raise InputError(f"{table.label} has one row. Give counts with --counts, or put one roll in each row.")
    if _holds_counts(table, chosen, faces):
        return read_counts(table, chosen, faces, by_name=bool(categories))
    if expected := [place for place in table.headed(EXPECTED) if place != chosen]:
        if chosen is None:
            raise InputError(f"{table.label} has {table.listing(expected)}, but no column that is headed `count`.")
        progress.say(f"{table.label}: not used, {table.listing(expected)}, since each row is read as one roll.")

    place = table.only(_possible_columns(table, faces)) if chosen is None else chosen
    if table.is_empty(place):
        raise InputError(f"column `{table.names[place]}` of {table.label} holds no rolls.")
    if chosen is None and (isinstance(source, str | os.PathLike) or len(table.names) > 1):
        _require_rolls(table, place, faces)
    if place in table.numeric_places() and not categories:
        remedy = "Give --faces or --categories for another die, or --counts if these are counts"
        names, codes = [], numbered_faces(table, place, faces, remedy)
    else:
        labels = read_labels(table, place, categories)
        names, codes = labels.names, labels.codes
    rolls = codes[codes >= 0]
    counts = np.bincount(rolls, minlength=len(names) or faces)
    return Tally(counts, tuple(names), rolls=rolls, column=table.heading(place), dropped=len(codes) - len(rolls))


def _holds_counts(table: Table, chosen: int | None, faces: int) -> bool:
    """A column headed as counts is one, unless the table is too long for it and the rolls are beside it."""
    counted = count_columns(table)
    if not counted:
        return False
    if chosen is None or len(table.frame) <= faces:
        return not all(_numbers_the_rows(table, place) and len(table.frame) > faces for place in counted)
    if chosen in counted:
        return len(table.names) > 1
    has_repeats = len(table.distinct(chosen)[1]) < len(table.frame)
    if has_repeats and (chosen in table.numeric_places() or _numbers_the_rows(table, counted[0])):
        progress.say(f"{table.label}: not used, {table.listing(counted)}, since each row is read as one roll.")
        return False
    return True


def _possible_columns(table: Table, faces: int) -> list[int]:
    """The columns that might hold the rolls."""
    if headed := table.headed(ROLLS):
        if all(tidy(table.names[place]) in ("die", "dice") for place in headed):
            # Beside other numbers, such a column may say which die was rolled.
            headed = sorted({*headed, *table.numeric_places()})
        # `roll,face` numbers the rolls in its first column.
        return [place for place in headed if not _numbers_the_rows(table, place)] or table.headed(FACES) or headed
    numeric, is_long = table.numeric_places(), len(table.frame) > faces
    filled = [place for place in range(len(table.names)) if not table.is_empty(place)]
    filled = [place for place in filled if place not in table.headed(REMARKS)] or filled
    if len(numeric) > 1 and not is_long:
        return numeric  # perhaps faces and their counts
    varied = [place for place in filled if not _numbers_the_rows(table, place) or place in table.headed(FACES)]
    headed = [place for place in table.headed(FACES) or table.headed(CATEGORIES) if place in varied]
    numbers = [place for place in varied if place in numeric]
    if headed and is_long and (table.headed(FACES) or not numbers):
        return headed
    if headed and numbers and len(table.distinct(headed[0])[1]) < len(table.frame):
        return sorted({*headed, *numbers})
    return numbers or headed or varied or filled


def _numbers_the_rows(table: Table, place: int) -> bool:
    cells = table.distinct(place)[1] if len(table.frame) > 1 else []
    return len(cells) == len(table.frame) and cells == [str(row + 1) for row in range(len(cells))]


def _require_rolls(table: Table, place: int, faces: int) -> None:
    """Refuse what may be a table of counts with another heading, or with its counts left out."""
    if place in table.headed(ROLLS) and not (len(table.frame) == faces and _numbers_the_rows(table, place)):
        return
    rows, name, numeric = len(table.frame), table.names[place], table.numeric_places()
    each_once = rows > 1 and len(table.distinct(place)[1]) == rows
    if _numbers_the_rows(table, place) or (each_once and (place not in numeric or rows == faces)):
        raise InputError(
            f"column `{name}` of {table.label} holds each value once, so it looks like a list without its counts. "
            "Add a `count` column. If these are rolls, name the column with --column."
        )
    if place not in numeric or place in table.headed(FACES):
        return
    if rows == faces:
        raise InputError(
            f"{table.label} has {faces} numbers, which could be rolls or one count for each face. {_HEAD_IT}"
        )
    for other in set(range(len(table.names))) - {*numeric, *table.headed(REMARKS)}:
        cells = table.distinct(other)[1]
        if len(cells) == rows and not all(re.search(r"\d", cell) for cell in cells):  # dates and ids are no categories
            raise InputError(
                f"column `{name}` of {table.label} could be rolls, or one count for each `{table.names[other]}`. "
                + _HEAD_IT
            )
