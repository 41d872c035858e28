"""How a text file is laid out: its separator, its decimal mark, its column names and its first row of data."""

import csv
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from stanbf import progress
from stanbf.errors import InputError
from stanbf.tables.header import Row, Top, find_header, lower_rows
from stanbf.tables.numbers import is_number, marks_shown, tidy

MAX_COLUMNS = 10_000
_SEPARATORS = "\t;|, \x1f"
_SAMPLED_ROWS = 300


@dataclass(frozen=True)
class Layout:
    """What pandas has to be told about a file.

    Args:
        separator: The character between cells.
        decimal: The decimal mark, or None if the file leaves it in doubt.
        names: The name of each column. It is empty for one that the header leaves out, such as R's row names.
        start: The number of lines above the data.
        width: The number of cells in the longest of the first rows.
    """

    separator: str
    decimal: str | None
    names: list[str]
    start: int
    width: int


def find_layout(lines: Sequence[str], label: str, wanted: Sequence[str], values: Collection[str]) -> Layout:
    """Work out the layout of a file, and tell the user which rows are not read as data.

    Args:
        lines: The first lines of the file.
        label: What messages call the file.
        wanted: Names that the user expects in the header.
        values: Outcomes that the user expects below it.
    """
    separator, rows = _find_separator(lines, label, wanted)
    if not rows:
        raise InputError(f"{label} is empty.")
    width = max(len(row.cells) for row in rows)
    if width > MAX_COLUMNS:
        raise InputError(f"{label} has {width:,} columns, above the limit of {MAX_COLUMNS:,}.")
    top = find_header(rows, label, wanted, values)
    _say_what_is_not_data(rows, top, label)
    first, *below = rows[top.titles :]
    if not top.has_header:
        names = [f"column {place + 1}" for place in range(width)]
        return Layout(separator, _decimal_mark([first, *below], separator), names, first.start, width)
    names = [name.strip() for name in first.cells]
    usual_width = statistics.mode(len(row.cells) for row in rows[len(rows) // 2 :])
    if len(names) == usual_width - 1 and _has_row_names(below, lines[first.stop :]):
        names.insert(0, "")
    return Layout(separator, _decimal_mark(below, separator), names, first.stop, width)


def _find_separator(lines: Sequence[str], label: str, wanted: Sequence[str]) -> tuple[str, list[Row]]:
    """The first separator that splits most rows, and those rows.

    A comma or a space can lie inside a value, so they are tried late. The last separator is in no file, and so leaves
    one column. `csv.Sniffer` would split 1,5;2,5 at its commas, and gives up on a short table with a title.
    """
    for separator in _SEPARATORS:
        rows = _split(lines, separator, label)
        is_split = [len(row.cells) > 1 for row in lower_rows(rows)]
        if 2 * sum(is_split) > len(is_split) and not (separator == " " and _are_phrases(rows, wanted)):
            break
    return separator, rows


def _split(lines: Sequence[str], separator: str, label: str) -> list[Row]:
    """The first rows that are not blank."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    start = 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and len(rows) < _SAMPLED_ROWS:
                rows.append(Row(start, reader.line_num, lines[start], cells))
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"{label} is not a table of text: {error}.") from None
    return rows


def _are_phrases(rows: list[Row], wanted: Sequence[str]) -> bool:
    """Whether the spaces lie inside the values of one column, as in `dark brown` or `type 2`."""
    names, lower = set(map(tidy, wanted)), lower_rows(rows)
    splits_off_a_name = any(names & set(map(tidy, row.cells)) for row in rows if len(row.filled()) > 1)
    splits_off_a_quote = any(row.text.startswith('"') and len(row.filled()) > 1 for row in lower)
    if splits_off_a_name or splits_off_a_quote:
        return False
    begin_with_one_word = len({row.cell(0) for row in lower}) == 1 and not is_number(lower[0].cell(0))
    are_numbered_names = begin_with_one_word and all(len(row.filled()) == 2 for row in lower)
    return are_numbered_names or 2 * sum(any(map(is_number, row.cells)) for row in lower) < len(lower)


def _say_what_is_not_data(rows: list[Row], top: Top, label: str) -> None:
    if top.titles:
        more = f" and {top.titles - 1} more" if top.titles > 1 else ""
        progress.say(f"{label}: skipped as titles, row {rows[0].start + 1} ({rows[0].text.strip()[:60]!r}){more}.")
    if top.is_guess:
        name = rows[top.titles].filled()[0]
        progress.say(f"{label}: {name[:60]!r} is taken as the column's name. If it is a value, add a name above it.")


def _has_row_names(rows: list[Row], lines: Sequence[str]) -> bool:
    """Whether rows that have one more cell than the header begin with a name, as R's `write.table` saves them."""
    firsts = [row.cells[0] for row in rows]
    counting = firsts == [str(i + 1) for i in range(len(firsts))]
    worded = not any(map(is_number, firsts)) or all(line.startswith('"') for line in lines if line.strip())
    return any(row.cells[-1] for row in rows) and len(set(firsts)) == len(firsts) and (counting or worded)


def _decimal_mark(rows: list[Row], separator: str) -> str | None:
    """The mark that the numbers show, or else the one that goes with the separator, unless a cell has the other."""
    cells = [cell for row in rows for cell in row.cells]
    if shown := marks_shown(map(tidy, cells)):
        return shown.pop() if len(shown) == 1 else None
    usual, other = (",", ".") if separator == ";" else (".", ",")
    return None if any(other in cell and cell[-1].isdigit() for cell in cells) else usual
