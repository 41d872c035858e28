"""Which of a table's first rows are titles, which is the header, and where the data begin.

A row of data that is taken for a header is lost, so a row is a header only if it cannot well be anything else.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from stanbf.errors import InputError
from stanbf.tables.numbers import DASHES, MISSING, is_number, tidy
from stanbf.tables.words import are_opposites, is_heading

_MOST_TITLES = 30
# What stands where a number should: <0.1, 12%, $5, #REF!, ?, inf, or "not detected".
_SPOILT_NUMBER = re.compile(r"[<>\u2264\u2265].*|[\W\d]*\d[\W\d]*|#[a-z/0]+[!?]|\?+|[+-]?inf(inity)?|n\.d\.|bdl")
_COMMENT_MARKS = ("#", "```", "sep=")
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Row:
    """A row that is not blank. It is `lines[start:stop]` of the file, and `text` is the first of those lines."""

    start: int
    stop: int
    text: str
    cells: list[str]

    def cell(self, column: int) -> str:
        return tidy(self.cells[column]) if column < len(self.cells) else ""

    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Top:
    """Places among the rows. `guessed` marks a header that might instead be a value which occurs only once."""

    header: int | None
    first_data: int
    guessed: bool = False


def find_header(rows: Sequence[Row], label: str, wanted: Sequence[str], values: Collection[str]) -> Top:
    """`wanted` are names that the user expects in the header, and `values` are outcomes expected below it."""
    names = {tidy(name) for name in wanted}
    for place, row in enumerate(rows[:_MOST_TITLES]):
        if names and names <= set(map(tidy, row.cells)):
            return Top(place, place + 1)
    later = rows[len(rows) // 3 :]
    columns = [[row.cell(column) for row in later] for column in range(max(len(row.cells) for row in rows))]
    present = [[cell for cell in cells if cell not in MISSING] for cells in columns]
    if numeric := [i for i, cells in enumerate(present) if cells and 2 * sum(map(is_number, cells)) >= len(cells)]:
        return _above_numbers(rows, numeric, label)
    used = [column for column, cells in enumerate(columns) if any(cells)]
    return _above_words(rows, used, {tidy(value) for value in values}, label)


def _above_numbers(rows: Sequence[Row], numeric: list[int], label: str) -> Top:
    """The header is the last row of names above the first row of numbers."""

    def present(row: Row) -> list[str]:
        return [row.cell(column) for column in numeric if row.cell(column) not in MISSING]

    def names_in(row: Row) -> int:
        """How many of the numeric columns the row names. None, if it holds anything like a number."""
        return 0 if any(map(_is_like_a_number, present(row))) else len(present(row))

    first = next((place for place, row in enumerate(rows) if present(row) and all(map(is_number, present(row)))), 0)
    upwards = range(first - 1, -1, -1)
    for place in upwards:
        if names_in(rows[place]) == len(numeric):
            if place and names_in(rows[place - 1]) == len(numeric):
                _require_title(rows[place - 1], rows[place], label)
            return Top(place, place + 1)
    for place in upwards:
        # R and pandas leave their row names without a heading, so one name may be lacking.
        has_cells = len(rows[place].filled()) > 1 or not rows[place].cell(0)
        if names_in(rows[place]) >= max(len(numeric) - 1, 1) and has_cells:
            return Top(place, place + 1)

    def is_title(row: Row) -> bool:
        return len(row.filled()) == 1 and not _is_like_a_number(cell := tidy(row.filled()[0])) and cell not in MISSING

    start = next((place for place in range(first) if not is_title(rows[place])), first)
    cells = present(rows[start])
    words = [cell for cell in cells if not _is_like_a_number(cell)]
    if words and all(cell in words or _YEAR.fullmatch(cell) for cell in cells):
        return Top(start, start + 1)
    if words or (len(rows) > start + 1 and _could_number_the_columns(rows[start].filled())):
        raise InputError(
            f"the first row of {label} ({', '.join(rows[start].filled()[:4])}) could be either names or data. "
            "If it is names, put a letter in one of them, or ask for the columns by name. If not, add a row of names."
        )
    return Top(None, start)


def _is_like_a_number(cell: str) -> bool:
    return is_number(cell) or bool(_SPOILT_NUMBER.fullmatch(cell))


def _could_number_the_columns(cells: list[str]) -> bool:
    counting = cells in ([str(i + start) for i in range(len(cells))] for start in (0, 1))
    return len(cells) > 1 and (counting or all(map(_YEAR.fullmatch, cells)))


def _require_title(upper: Row, header: Row, label: str) -> None:
    """Of two rows of words, the upper may be a title. Or it is the header, and the lower is spoilt data."""
    if upper.stop < header.start or len(upper.filled()) != len(header.filled()) or _reads_as_title(upper, header):
        return
    if any(map(is_heading, map(tidy, header.cells))) and not any(map(is_heading, map(tidy, upper.cells))):
        return
    raise _two_headers(upper, header, label)


def _two_headers(upper: Row, header: Row, label: str) -> InputError:
    return InputError(
        f"rows {upper.start + 1} ({', '.join(upper.filled()[:4])}) and {header.start + 1} "
        f"({', '.join(header.filled()[:4])}) of {label} could each be the header. "
        "Name the columns to use, or remove a row of titles or units. Write a missing value as NA."
    )


def _reads_as_title(row: Row, below: Row) -> bool:
    """A comment, a phrase that its own commas split, or a lone cell of several words."""
    if row.text.startswith(_COMMENT_MARKS):
        return True
    if len(row.filled()) > 1:
        return ", " in row.text and ", " not in below.text
    return len(row.text.split()) > len(below.text.split()) and not is_heading(row.cell(0))


def _above_words(rows: Sequence[Row], used: list[int], values: set[str], label: str) -> Top:
    """With no numbers to go by, a row is data if its value comes again, or is one that is expected."""

    def below(place: int, column: int) -> set[str]:
        return {row.cell(column) for row in rows[place + 1 :]} - (MISSING - DASHES)

    def is_data(place: int) -> bool:
        for column in used:
            cell, rest = rows[place].cell(column), below(place, column)
            if cell and (cell in rest | values or any(are_opposites({cell, other}) for other in rest or {cell})):
                return True
        return all(rows[place].cell(column) in MISSING for column in used)

    first = next(filter(is_data, range(min(len(rows), _MOST_TITLES))), min(len(rows), _MOST_TITLES))
    named = [sum(bool(row.cell(column)) for column in used) for row in rows[:first]]
    candidates = [place for place, count in enumerate(named) if count == max(named) and 2 * count >= len(used)]
    if not candidates:
        return Top(None, first)
    for place in candidates:
        if any(is_heading(rows[place].cell(column)) for column in used):
            return Top(place, place + 1)

    untitled = [place for place in candidates if not _is_set_apart(rows, place)]
    if len(used) > 1:
        header = (untitled or candidates)[0]
        return Top(header, header + 1)
    if not untitled:
        return Top(None, candidates[-1] + 1) if candidates[-1] + 1 < len(rows) else Top(0, 1)
    if len(untitled) == 1 and are_opposites(below(untitled[0], used[0])):
        return Top(untitled[0], untitled[0] + 1)
    header = untitled[0]
    if len(untitled) > 1 and len(rows[header].text.split()) > 2 and _reads_as_title(rows[header], rows[header + 1]):
        raise _two_headers(rows[header], rows[header + 1], label)
    # Above two outcomes, a third word is a name. Above one, it is as likely to be the other outcome.
    spellings = {row.text.strip() for row in rows[header + 1 :] if row.cell(used[0]) not in MISSING - DASHES}
    if len(spellings) == 1:
        raise InputError(
            f"the first row of {label} ({rows[header].filled()[0]}) could be either a name or data. "
            "If it is a name, give it with --column. If not, add a name above it."
        )
    return Top(header, header + 1, guessed=True)


def _is_set_apart(rows: Sequence[Row], place: int) -> bool:
    """Whether a row is a comment, a phrase split by its own commas, or lies above the blank line that ends a title."""
    row, later = rows[place], rows[place + 1 : place + 5]
    if row.text.startswith(_COMMENT_MARKS) or (later and len(row.filled()) > 1 and _reads_as_title(row, later[0])):
        return True
    gaps = [upper.stop < lower.start for upper, lower in pairwise([row, *later])]
    return gaps[:2] == [True, False] or (gaps[:3] == [False, True, False] and len(row.text.split()) > 1)
