"""A table with a row for each face or category: its name, its count, and perhaps its expected count."""

from dataclasses import replace

import numpy as np

from stanbf import progress
from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.exact.binomial import MAX_TRIALS
from stanbf.tables.labels import read_labels
from stanbf.tables.numbers import DASHES, tidy
from stanbf.tables.table import Table
from stanbf.tables.tally import Tally, add_up, numbered_faces
from stanbf.tables.words import CATEGORIES, COUNTS, EXPECTED, FACES, REMARKS, ROLLS


def count_columns(table: Table) -> list[int]:
    """The columns that are headed as counts. An empty one is among them, and one of names is not."""
    numeric = table.numeric_places()
    headed = [place for place in table.headed(COUNTS) if place not in table.headed(EXPECTED)]
    return [place for place in headed if place in numeric or table.is_empty(place)]


def read_counts(table: Table, chosen: int | None, faces: int, by_name: bool) -> Tally:
    """`chosen` is the user's column, of counts or of categories. With `by_name`, even numbers are names."""
    table = _without_rules(table)
    candidates = count_columns(table)
    count_place = chosen if chosen is not None and chosen in candidates else table.only(candidates)
    counts = _counts(table, count_place)
    expected_place = _expected_column(table)
    expected = None if expected_place is None else _expected(table, expected_place)
    unnamed = (*candidates, expected_place, *table.headed(REMARKS))
    others = [place for place in range(len(table.names)) if place not in unnamed]
    name_place = chosen if chosen in others else _category_column(table, others)
    if unused := [place for place in table.numeric_places() if place not in (count_place, expected_place, name_place)]:
        progress.say(f"{table.label}: not used, {table.listing(unused)}. Expected counts are headed `expected`.")

    if name_place is None:
        if len(counts) != faces and expected is None:
            raise InputError(
                f"column `{table.names[count_place]}` of {table.label} has {len(counts)} counts for {faces} faces. "
                "Add a `face` column, or give --faces."
            )
        return Tally(counts, expected=expected, column=table.heading(count_place))

    # Each face needs an expected count, so a table that has them lists every face.
    faces = faces if expected is None else len(counts)
    names, places = _categories(table, name_place, faces, by_name, complete=expected is not None)
    if (places < 0).any():
        raise table.cell_error(name_place, int(places.argmin()), "does not say what was counted")
    if len(set(places)) < len(places):
        if expected is not None or (chosen != name_place and len(others) > 1):
            raise InputError(
                f"column `{table.names[name_place]}` of {table.label} names a category twice. Give each one row"
                + ("." if expected is not None else ", or have its rows added up by choosing it with --column.")
            )
        progress.say(f"{table.label}: rows with the same `{table.names[name_place]}` are added up.")
    _require_no_margin(table, name_place, counts)
    size = len(names) or faces
    expected = None if expected is None else add_up(places, expected, size)
    return Tally(add_up(places, counts, size), names, expected, column=table.heading(name_place))


def _without_rules(table: Table) -> Table:
    """Without the rows that have a dash in every one of several columns."""
    is_rule = table.frame.isin(DASHES).all(axis=1)
    return replace(table, frame=table.frame[~is_rule]) if len(table.names) > 1 else table


def _counts(table: Table, place: int) -> Array:
    if table.is_empty(place):
        raise InputError(f"column `{table.names[place]}` of {table.label} is empty. Fill in the counts, or remove it.")
    counts = table.numbers(place)
    if (odd := ~((counts >= 0) & (counts <= MAX_TRIALS) & (counts % 1 == 0))).any():
        raise table.cell_error(place, int(odd.argmax()), "is not a count. Write 0 for a face that never came up")
    return counts.astype(int)


def _expected_column(table: Table) -> int | None:
    places = table.headed(EXPECTED)
    if len(places) > 1:
        raise InputError(f"{table.label} has several columns of expected counts: {table.listing(places)}. Keep one.")
    return places[0] if places else None


def _expected(table: Table, place: int) -> Array:
    expected = table.numbers(place)
    if (odd := ~(expected > 0)).any():
        raise table.cell_error(place, int(odd.argmax()), "is not an expected count above 0")
    return expected


def _category_column(table: Table, others: list[int]) -> int | None:
    """One that is headed as such; or else the first of words; or else the first that has no gaps."""
    headed = [place for pattern in (FACES, CATEGORIES, ROLLS) for place in table.headed(pattern) if place in others]
    full = [place for place in others if table.frame.iloc[:, place].notna().all()]
    worded = [place for place in full if place not in table.numeric_places()]
    return next(iter([*headed, *worded, *full, *(place for place in others if not table.is_empty(place))]), None)


def _categories(table: Table, place: int, faces: int, by_name: bool, complete: bool) -> tuple[tuple[str, ...], Array]:
    """The names, and each row's place among them. Numbered faces have no names, but digits and years do."""
    cells = table.distinct(place)[1]
    if not by_name and place in table.numeric_places() and (place in table.headed(FACES) or _all_numbers(table, place)):
        numbers = table.numbers(place)
        is_die = 1 <= np.nanmin(numbers) <= faces and not (numbers % 1 > 0).any()
        if is_die and not (complete and np.nanmax(numbers) > faces):
            return (), numbered_faces(table, place, faces, "Give --faces for another die")
    # Whoever gave two spellings a row each meant two categories.
    labels = read_labels(table, place, [cell for cell in cells if cell and not cell.startswith("#")])
    return tuple(labels.names), labels.codes


def _all_numbers(table: Table, place: int) -> bool:
    """False for categories such as 1, 2 and `3 or more`."""
    try:
        table.numbers(place)
    except InputError:
        return False
    return True


def _require_no_margin(table: Table, name_place: int, counts: Array) -> None:
    name = str(table.frame.iat[-1, name_place])
    if tidy(name) in ("all", "overall") and counts[-1] == counts[:-1].sum():
        raise InputError(f"{table.label} ends with a row labelled {name!r}, which is not data. Remove it.")
