"""A table with a row for each face or category: its name, its count, and perhaps its expected count."""

from dataclasses import replace

import numpy as np

from stanbf import progress
from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.exact.binomial import MAX_TRIALS
from stanbf.tables.labels import Labels, numbered_faces, read_labels
from stanbf.tables.numbers import DASHES, are_percentages, tidy
from stanbf.tables.table import Table
from stanbf.tables.tally import Tally
from stanbf.tables.words import CATEGORIES, COUNTS, EXPECTED, FACES, REMARKS, ROLLS
from stanbf.wording import Option, counted


def count_columns(table: Table) -> list[int]:
    """The places of the columns that are headed as counts. An empty one is among them, and one of words is not.

    Args:
        table: The table.
    """
    headed = [place for place in table.headed(COUNTS) if place not in table.headed(EXPECTED)]
    return [place for place in headed if table.is_numeric(place) or table.is_empty(place)]


def read_counts(table: Table, chosen: int | None, faces: int, by_name: bool) -> Tally:
    """Read a table that has a column of counts.

    Args:
        table: The table.
        chosen: The place of the column that the user named, which may hold the counts or the categories.
        faces: The size of a die whose faces are numbered.
        by_name: Whether numbers, too, are the names of categories.
    """
    table = _without_ruled_lines(table)
    candidates = count_columns(table)
    count_place = table.only([place for place in candidates if place == chosen] or candidates)
    by_row = Tally(_counts(table, count_place), expected=_expected(table), column=table.heading(count_place))

    others = sorted(set(table.places) - {*candidates, *table.headed(EXPECTED, REMARKS)})
    name_place = chosen if chosen in others else _category_column(table, others)
    used = (count_place, name_place, *table.headed(EXPECTED))
    if unused := [place for place in table.numeric_places() if place not in used]:
        progress.say(f"{table.label}: not used, {table.listing(unused)}. Expected counts are headed `expected`.")

    if name_place is not None:
        return _by_category(table, name_place, by_row, faces, by_name, may_add=chosen == name_place or len(others) == 1)
    if len(by_row.counts) != faces and by_row.expected is None:
        raise InputError(
            f"{table.describe(count_place)} has {counted(len(by_row.counts), 'count')} for {faces} faces. "
            f"Add a `face` column, or give {Option('faces')}."
        )
    return by_row


def _by_category(table: Table, place: int, by_row: Tally, faces: int, by_name: bool, may_add: bool) -> Tally:
    """Put each row's count under the face or category that the column at `place` gives it.

    Each face needs an expected count, so a table that has them is complete: it lists every face once. In any other,
    `may_add` allows rows with the same category to be added up, since no other column is meant to tell them apart.
    """
    is_complete = by_row.expected is not None
    faces = len(by_row.counts) if is_complete else faces
    labels = _categories(table, place, faces, by_name, is_complete)
    table.refuse_cells(place, labels.codes < 0, "does not say what was counted")
    if len(set(labels.codes)) < len(labels.codes):
        if is_complete or not may_add:
            remedy = "" if is_complete else f", or have its rows added up by choosing it with {Option('column')}"
            raise InputError(f"{table.describe(place)} names a category twice. Give each one row{remedy}.")
        progress.say(f"{table.label}: rows with the same `{table.names[place]}` are added up.")
    _require_no_margin(table, place, by_row.counts)
    is_reordered = not labels.names and bool(np.any(np.diff(labels.codes) < 0))
    return replace(by_row.regrouped(labels, faces), column=table.heading(place), is_reordered=is_reordered)


def _without_ruled_lines(table: Table) -> Table:
    """The table without the rows that have a dash in every one of several columns."""
    is_ruled = table.frame.isin(DASHES).all(axis=1)
    return replace(table, frame=table.frame[~is_ruled]) if len(table.names) > 1 else table


def _counts(table: Table, place: int) -> Array:
    """The count in each row."""
    if table.is_empty(place):
        raise InputError(f"{table.describe(place)} is empty. Fill in the counts, or remove it.")
    counts = table.numbers(place)
    is_count = (counts >= 0) & (counts <= MAX_TRIALS) & (counts % 1 == 0)
    table.refuse_cells(place, ~is_count, "is not a count. Write 0 for a face that never came up")
    return counts.astype(int)


def _expected(table: Table) -> Array | None:
    """The expected count in each row, if the table has them."""
    places = table.headed(EXPECTED)
    if not places:
        return None
    if len(places) > 1:
        raise InputError(f"{table.label} has several columns of expected counts: {table.listing(places)}. Keep one.")
    if are_percentages(table.distinct(places[0])):
        cells = table.frame.iloc[:, places].map(lambda cell: tidy(cell).removesuffix("%"), na_action="ignore")
        table, places = replace(table, names=[table.names[places[0]]], frame=cells), [0]
    expected = table.numbers(places[0])
    table.refuse_cells(places[0], ~(expected > 0), "is not an expected count above 0")
    return expected


def _category_column(table: Table, others: list[int]) -> int | None:
    """The column that says what was counted: by its heading if possible, and else the first of words without gaps."""
    headed = [place for place in table.headed(FACES, CATEGORIES, ROLLS) if place in others]
    full = [place for place in others if table.frame.iloc[:, place].notna().all()]
    worded = [place for place in full if not table.is_numeric(place)]
    filled = [place for place in others if not table.is_empty(place)]
    return next(iter(headed or worded or full or filled), None)


def _categories(table: Table, place: int, faces: int, by_name: bool, is_complete: bool) -> Labels:
    """The face or category of each row."""
    if not by_name and _could_be_a_die(table, place, faces, is_complete):
        return numbered_faces(table, place, faces, f"Give {Option('faces')} for another die")
    # Whoever gave two spellings a row each meant two categories.
    return read_labels(table, place, [cell for cell in table.distinct(place) if cell and not cell.startswith("#")])


def _could_be_a_die(table: Table, place: int, faces: int, is_complete: bool) -> bool:
    """Whether a column numbers the faces of a die.

    Digits from 0, years, and a list such as 1, 2, `3 or more` are names instead. Under the heading `face`, though, a
    word among numbers is more likely a slip, and is refused.
    """
    if not table.is_numeric(place):
        return False
    try:
        numbers = table.numbers(place)
    except InputError:
        if place in table.headed(FACES):
            raise
        return False
    is_too_high = is_complete and np.nanmax(numbers) > faces
    return 1 <= np.nanmin(numbers) <= faces and not (numbers % 1 > 0).any() and not is_too_high


def _require_no_margin(table: Table, name_place: int, counts: Array) -> None:
    """Refuse a last row such as "All" if it holds the sum of the others. If it does not, it is a category."""
    name = str(table.frame.iat[-1, name_place])
    if tidy(name) in ("all", "overall") and counts[-1] == counts[:-1].sum():
        raise InputError(f"{table.label} ends with a row labelled {name!r}, which is not data. Remove it.")
