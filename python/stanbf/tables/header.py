"""Which of a table's first rows are titles, which is the header, and where the data begin.

A row of data that is taken for a header is lost, so a row is a header only if it cannot well be anything else.
`csv.Sniffer.has_header` cannot decide this: it knows no titles, and takes a header for data once a column has an NA.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from stanbf.errors import InputError
from stanbf.tables.numbers import DASHES, MISSING, are_mostly_numbers, is_number, tidy
from stanbf.tables.words import are_opposites, is_heading
from stanbf.wording import Option

_MOST_TITLES = 30
# These stand where a number should: <0.1, <LOD, 12%, $5, #REF!, ?, inf, or a short form of "not detected".
_SPOILT_NUMBER = re.compile(
    r"[<>\u2264\u2265][\s=]*(\W?\d.*|[a-z]{1,5})|[\W\d]*\d[\W\d]*|#[a-z/0]+[!?]|\?+|[+-]?inf(inity)?|n\.d\.|bdl"
)
_COMMENT_MARKS = ("#", "```", "sep=")
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Row:
    """A row that is not blank. A line break between quotation marks makes it longer than one line.

    Args:
        start: The number of lines above it in the file.
        stop: The number of its last line.
        text: Its first line.
        cells: Its cells as they are spelt.
    """

    start: int
    stop: int
    text: str
    cells: list[str]

    def cell(self, column: int) -> str:
        """A tidied cell, which is empty if the row is too short.

        Args:
            column: The cell's place, counted from 0.
        """
        return tidy(self.cells[column]) if column < len(self.cells) else ""

    def filled(self) -> list[str]:
        """The cells that are not empty, as they are spelt."""
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Top:
    """Where a table begins.

    Args:
        titles: The number of rows above it, not counting blank ones.
        has_header: Whether its first row holds the names of the columns.
        is_guess: Whether that name might instead be a value which occurs only once.
    """

    titles: int
    has_header: bool = True
    is_guess: bool = False


def find_header(rows: Sequence[Row], label: str, wanted: Sequence[str], values: Collection[str]) -> Top:
    """Find the top of the table, or refuse a row that could be either names or data.

    If every row looks like a title, the first is the header, because titles need a table below them.

    Args:
        rows: The first rows of the file.
        label: What messages call the file.
        wanted: Names that the user expects in the header.
        values: Outcomes that the user expects below it.
    """
    for place, row in enumerate(rows[:_MOST_TITLES]):
        if wanted and set(map(tidy, wanted)) <= set(map(tidy, row.cells)):
            return Top(place)
    columns = list(zip_longest(*(row.cells for row in lower_rows(rows)), fillvalue=""))
    if numeric := [column for column, cells in enumerate(columns) if are_mostly_numbers(cells)]:
        return _above_numbers(rows, numeric, label)
    used = [column for column, cells in enumerate(columns) if any(map(tidy, cells))]
    top = _above_words(rows, used, set(map(tidy, values)), label)
    return top if top.titles < len(rows) else Top(0)


def lower_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """The last two thirds of the rows, which are mostly data even if the file begins with titles.

    Args:
        rows: The first rows of the file.
    """
    return rows[len(rows) // 3 :]


def _above_numbers(rows: Sequence[Row], numeric: list[int], label: str) -> Top:
    """The header is the last row of names above the first row of numbers. Only the `numeric` columns count."""
    present = [[cell for cell in map(row.cell, numeric) if cell not in MISSING] for row in rows]
    first_data = next((place for place, cells in enumerate(present) if cells and all(map(is_number, cells))), 0)
    name_counts = [0 if any(map(_is_like_a_number, cells)) else len(cells) for cells in present[:first_data]]
    if complete := [place for place, count in enumerate(name_counts) if count == len(numeric)]:
        header = complete[-1]
        if header - 1 in complete:
            _require_title(rows[header - 1], rows[header], label)
        return Top(header)
    # Only a complete row of names outranks a row of years.
    if all(map(_YEAR.fullmatch, present[first_data])) and _has_numbers_for_names(rows[first_data:], numeric, label):
        return Top(first_data)
    for place in reversed(range(first_data)):
        # R and pandas leave their row names without a heading, so one name may be lacking.
        has_cells = len(rows[place].filled()) > 1 or not rows[place].cell(0)
        if name_counts[place] >= max(len(numeric) - 1, 1) and has_cells:
            return Top(place)
    for place in range(max(first_data - 1, 0), first_data + 1):
        if _heads_row_names(rows[place:]):
            return Top(place)
    if _has_numbers_for_names(rows[first_data:], numeric, label):
        return Top(first_data)
    titles = next((place for place in range(first_data) if not _is_lone_text(rows[place])), first_data)
    return Top(titles, has_header=_begins_with_names(rows[titles:], present[titles], label))


def _heads_row_names(rows: Sequence[Row]) -> bool:
    """Whether the first row is a header as R and pandas write it above row names, such as `,x` or `,0,1`."""
    first, *below = rows
    names, row_names = [tidy(cell) for cell in first.filled()], {row.cell(0) for row in below}
    if first.cell(0) or not below or len(row_names) < len(below) or len(names) != len(below[0].cells) - 1:
        return False
    if any(name in MISSING or (is_number(name) and not name.isdecimal()) for name in row_names):
        return False
    if any(map(_is_like_a_number, names)):
        return names == ["0"] or _could_number_the_columns(names)
    return not _begins_with_data(rows, list(range(1, len(names) + 1)), set())


def _has_numbers_for_names(rows: Sequence[Row], numeric: list[int], label: str) -> bool:
    """Whether a row of numbers is a header, such as `country,2019,2020`. One that may well be either is refused."""
    first, *below = rows
    names = [first.cell(column) for column in numeric]
    values = [cell for row in below for cell in map(row.cell, numeric) if cell not in MISSING]
    if first.filled() == ["0"]:
        # Pandas heads a nameless Series 0. A value would be spelt like the rest: 0.0.
        return bool(values) and all("." in value for value in values)
    labelled = [column for column in range(len(first.cells)) if column not in numeric and first.cell(column)]
    if not (labelled and values and _could_number_the_columns(names)):
        return False
    if all(first.cell(column) in _outcomes(below, column) for column in labelled) or all(map(_YEAR.fullmatch, values)):
        return False
    are_successive = all(abs(int(left) - int(right)) == 1 for left, right in pairwise(names))
    if _YEAR.fullmatch(names[0]) and (are_successive or not any(re.fullmatch(r"\d{4}", value) for value in values)):
        return True
    raise _names_or_data(first, label)


def _names_or_data(row: Row, label: str) -> InputError:
    return InputError(
        f"the first row of {label} ({', '.join(row.filled()[:4])}) could be either names or data. "
        "If it is names, put a letter in each, or ask for the columns by name. If not, add a row of names."
    )


def _begins_with_names(rows: Sequence[Row], cells: list[str], label: str) -> bool:
    """Whether the first row is a header, although some of its `cells` above the numeric columns are like numbers."""
    words = [cell for cell in cells if not _is_like_a_number(cell)]
    if words and all(cell in words or _YEAR.fullmatch(cell) for cell in cells):
        return True
    if words or (len(rows) > 1 and _could_number_the_columns(rows[0].filled())):
        raise _names_or_data(rows[0], label)
    return False


def _is_like_a_number(cell: str) -> bool:
    return is_number(cell) or bool(_SPOILT_NUMBER.fullmatch(cell))


def _is_lone_text(row: Row) -> bool:
    """Whether a row has only one cell, and that cannot be a measurement."""
    first, *others = map(tidy, row.filled())
    return not others and not _is_like_a_number(first) and first not in MISSING


def _could_number_the_columns(cells: list[str]) -> bool:
    """Whether the cells are years, or count up from 0 or 1."""
    counting = cells in ([str(i + start) for i in range(len(cells))] for start in (0, 1))
    return len(cells) > 1 and (counting or all(map(_YEAR.fullmatch, cells)))


def _require_title(upper: Row, lower: Row, label: str) -> None:
    """Refuse two rows of words unless the upper is a title. It could be the header, and the lower spoilt data."""
    looks_different = upper.stop < lower.start or len(upper.filled()) != len(lower.filled())
    upper_has_heading, lower_has_heading = (any(map(is_heading, map(tidy, row.cells))) for row in (upper, lower))
    if not (looks_different or _reads_as_title(upper, lower) or (lower_has_heading and not upper_has_heading)):
        raise _two_headers(upper, lower, label)


def _two_headers(upper: Row, lower: Row, label: str) -> InputError:
    return InputError(
        f"rows {upper.start + 1} ({', '.join(upper.filled()[:4])}) and {lower.start + 1} "
        f"({', '.join(lower.filled()[:4])}) of {label} could each be the header. "
        "Name the columns to use, or remove a row of titles or units. Write a missing value as NA."
    )


def _reads_as_title(row: Row, below: Row) -> bool:
    """Whether a row is a comment, a phrase that its own commas split, or a lone cell of several words."""
    if row.text.startswith(_COMMENT_MARKS):
        return True
    if len(row.filled()) > 1:
        return ", " in row.text and ", " not in below.text
    return len(row.text.split()) > len(below.text.split()) and not is_heading(row.cell(0))


def _above_words(rows: Sequence[Row], used: list[int], values: set[str], label: str) -> Top:
    """With no numbers to go by, the header is among the fullest rows above the data. Only the `used` columns count."""
    searched = min(len(rows), _MOST_TITLES)
    first_data = next((place for place in range(searched) if _begins_with_data(rows[place:], used, values)), searched)
    name_counts = [sum(bool(row.cell(column)) for column in used) for row in rows[:first_data]]
    fullest = [place for place, count in enumerate(name_counts) if count == max(name_counts) and 2 * count >= len(used)]
    for place in fullest:
        if any(is_heading(rows[place].cell(column)) for column in used):
            return Top(place)
    candidates = [place for place in fullest if not _is_set_apart(rows, place)]
    if fullest and len(used) > 1:
        return Top((candidates or fullest)[0])
    if not candidates:
        return Top(first_data, has_header=False)
    return _above_one_column(rows, candidates, used[0], label)


def _above_one_column(rows: Sequence[Row], candidates: list[int], column: int, label: str) -> Top:
    """Take the first candidate as the name of a lone column of words, unless it is as likely to be something else."""
    header, *below = rows[candidates[0] :]
    if len(candidates) == 1 and are_opposites(_outcomes(below, column)):
        return Top(candidates[0])
    if len(candidates) > 1 and len(header.text.split()) > 2 and _reads_as_title(header, below[0]):
        raise _two_headers(header, below[0], label)
    # Above two outcomes, a third word is a name. Above one, it is as likely to be the other outcome.
    if len({row.text.strip() for row in below if row.cell(column) not in MISSING - DASHES}) == 1:
        raise InputError(
            f"the first row of {label} ({header.filled()[0]}) could be either a name or data. "
            f"If it is a name, give it with {Option('column')}. If not, add a name above it."
        )
    return Top(candidates[0], is_guess=True)


def _begins_with_data(rows: Sequence[Row], used: list[int], values: set[str]) -> bool:
    """Whether the first row is all missing, or has a word that comes again, is expected, or is half of a pair."""
    for column in used:
        cell, below = rows[0].cell(column), _outcomes(rows[1:], column)
        if cell and (cell in below | values or any(are_opposites({cell, other}) for other in below or {cell})):
            return True
    return all(rows[0].cell(column) in MISSING for column in used)


def _outcomes(rows: Sequence[Row], column: int) -> set[str]:
    """The different values in a column. A dash is among them, because it may be a minus sign."""
    return {row.cell(column) for row in rows} - (MISSING - DASHES)


def _is_set_apart(rows: Sequence[Row], place: int) -> bool:
    """Whether a row is a comment, a phrase split by its own commas, or lies above the blank line that ends a title.

    A blank line that is followed at once by another row and another blank line is only double spacing.
    """
    row, *below = rows[place : place + 5]
    if row.text.startswith(_COMMENT_MARKS) or (below and len(row.filled()) > 1 and _reads_as_title(row, below[0])):
        return True
    gaps = [upper.stop < lower.start for upper, lower in pairwise([row, *below])]
    return gaps[:2] == [True, False] or (gaps[:3] == [False, True, False] and len(row.text.split()) > 1)
