"""Rolls of a die, or named categories, from a table: one in each row, or already counted."""

import os
import re
from collections.abc import Sequence
from typing import Any

from stanbf import progress
from stanbf.errors import InputError
from stanbf.options.groups import FileOptions
from stanbf.tables.counts import count_columns, read_counts
from stanbf.tables.labels import numbered_faces, read_labels
from stanbf.tables.numbers import tidy
from stanbf.tables.read import read_table
from stanbf.tables.table import Table
from stanbf.tables.tally import Tally
from stanbf.tables.words import CATEGORIES, EXPECTED, FACES, REMARKS, ROLLS
from stanbf.wording import Option

_HEAD_IT = f"Head the column `roll` or `count`, or use {Option('counts')}."
_NOT_A_FACE = (
    f"Give {Option('faces')} or {Option('categories')} for another die, or {Option('counts')} if these are counts"
)


def read_rolls(source: Any, column: str | None, faces: int, categories: Sequence[str], options: FileOptions) -> Tally:
    """Read a table of rolls or of counts. One that could be either is refused.

    Args:
        source: A path, "-" for standard input, or anything that makes a DataFrame.
        column: The column to read. It is needed only if several could be meant.
        faces: The size of a die whose faces are numbered.
        categories: The names that the user expects, if any.
        options: How to read a file.
    """
    table = read_table(source, [column] if column else [], options, categories)
    if table.frame.empty:
        raise InputError(f"{table.label} has no rows below its header, {table.listing()}.")
    table.require_no_totals(averages=False)
    chosen = table.find(column) if column else None
    if len(table.frame) == 1 and len(table.numeric_places()) > 1:
        raise InputError(
            f"{table.label} has one row. Give counts with {Option('counts')}, or put one roll in each row."
        )
    if _holds_counts(table, chosen, faces):
        return read_counts(table, chosen, faces, by_name=bool(categories))
    place = _roll_column(table, chosen, faces)
    if table.is_empty(place):
        raise InputError(f"{table.describe(place)} holds no rolls.")
    # A plain list that is passed as `rolls` in Python is in no doubt, but a file may hold anything.
    if chosen is None and (isinstance(source, str | os.PathLike) or len(table.names) > 1):
        _require_rolls(table, place, faces)
    if table.is_numeric(place) and not categories:
        return Tally.of(numbered_faces(table, place, faces, _NOT_A_FACE), table, place, faces)
    return Tally.of(read_labels(table, place, categories), table, place, faces)


def _roll_column(table: Table, chosen: int | None, faces: int) -> int:
    """The column that has one roll in each row. Counts or expected counts beside it are pointed out."""
    if chosen is not None:
        if unused := [place for place in count_columns(table) + table.headed(EXPECTED) if place != chosen]:
            progress.say(f"{table.label}: not used, {table.listing(unused)}, since each row is read as one roll.")
        return chosen
    if expected := table.headed(EXPECTED):
        raise InputError(f"{table.label} has {table.listing(expected)}, but no column that is headed `count`.")
    return table.only(_headed_as_rolls(table) if table.headed(ROLLS) else _possible_columns(table, faces))


def _holds_counts(table: Table, chosen: int | None, faces: int) -> bool:
    """A column headed as counts is one, unless the table is too long for it and the rolls are beside it."""
    counted = count_columns(table)
    if not counted or len(table.frame) <= faces:
        return bool(counted)
    if chosen is None:
        return not all(_numbers_the_rows(table, place) for place in counted)
    if chosen in counted:
        return len(table.names) > 1
    could_be_rolls = table.is_numeric(chosen) or _numbers_the_rows(table, counted[0])
    return table.differs_in_every_row(chosen) or not could_be_rolls


def _headed_as_rolls(table: Table) -> list[int]:
    """The columns that might hold the rolls, if some heading speaks of rolls.

    A column `die` beside other numbers may say which die was rolled, and `roll` beside `face` may number the rolls.
    """
    headed = table.headed(ROLLS)
    if all(tidy(table.names[place]) in ("die", "dice") for place in headed):
        headed = sorted({*headed, *table.numeric_places()})
    return [place for place in headed if not _numbers_the_rows(table, place)] or table.headed(FACES) or headed


def _possible_columns(table: Table, faces: int) -> list[int]:
    """The columns that might hold the rolls, if no heading speaks of rolls.

    Numbers are preferred to words. The user has to choose in a short table with several columns of numbers, which may
    be faces and their counts, and between numbers and categories that repeat, since either may be the rolls.
    """
    numeric, is_long = table.numeric_places(), len(table.frame) > faces
    if len(numeric) > 1 and not is_long:
        return numeric
    filled = [place for place in table.places if not table.is_empty(place)]
    filled = [place for place in filled if place not in table.headed(REMARKS)] or filled
    varied = [place for place in filled if not _numbers_the_rows(table, place) or place in table.headed(FACES)]
    headed = [place for place in table.headed(FACES) or table.headed(CATEGORIES) if place in varied]
    numbers = [place for place in varied if place in numeric]
    if is_long and table.headed(FACES) and headed:
        return headed
    if headed and numbers and not table.differs_in_every_row(headed[0]):
        return sorted({*headed, *numbers})
    return numbers or headed or varied or filled


def _numbers_the_rows(table: Table, place: int) -> bool:
    """Whether a column runs 1, 2, 3 and so on to the last row."""
    cells = table.distinct(place)
    return len(cells) == len(table.frame) > 1 and cells == [str(row + 1) for row in range(len(cells))]


def _require_rolls(table: Table, place: int, faces: int) -> None:
    """Refuse what may be a table of counts with another heading, or with its counts left out."""
    rows, numeric, column = len(table.frame), table.numeric_places(), table.describe(place)
    if place in table.headed(ROLLS) and not (rows == faces and _numbers_the_rows(table, place)):
        return
    each_once = rows > 1 and table.differs_in_every_row(place)
    if _numbers_the_rows(table, place) or (each_once and (place not in numeric or rows == faces)):
        raise InputError(
            f"{column} holds each value once, so it looks like a list without its counts. "
            f"Add a `count` column. If these are rolls, name the column with {Option('column')}."
        )
    if place not in numeric or place in table.headed(FACES):
        return
    if rows == faces:
        raise InputError(
            f"{table.label} has {faces} numbers, which could be rolls or one count for each face. {_HEAD_IT}"
        )
    for other in set(table.places) - {*numeric, *table.headed(REMARKS)}:
        # Dates and identifiers also differ in every row, but each of them has a digit.
        if table.differs_in_every_row(other) and not all(re.search(r"\d", cell) for cell in table.distinct(other)):
            raise InputError(f"{column} could be rolls, or one count for each `{table.names[other]}`. {_HEAD_IT}")
