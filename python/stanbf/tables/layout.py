"""How a text file is laid out: its separator, its decimal mark, its column names and its first row of data."""

import csv
import re
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from stanbf import progress
from stanbf.errors import InputError
from stanbf.tables.header import Row, Top, find_header, lower_rows
from stanbf.tables.numbers import is_number, marks_shown, tidy
from stanbf.wording import Option

MAX_COLUMNS = 10_000
_SEPARATORS = "\t;|, \x1f"
_SAMPLED_ROWS = 300
# NumPy and gnuplot write the header as a comment. In `# of children`, though, the mark is part of the name.
_COMMENT_MARK = re.compile(r"^#+\s*+(?!of\b)(?=.)")


@dataclass(frozen=True)
class Layout:
    """What pandas has to be told about a file.

    Args:
        separator: The character between cells.
        decimal: The decimal mark, or None if the file leaves it in doubt.
        names: The name of each column. It is empty for one that the header leaves out, such as R's row names.
        start: The number of lines above the data.
        width: The number of cells in the longest of the first rows.
        has_header: Whether the names come from the file.
    """

    separator: str
    decimal: str | None
    names: list[str]
    start: int
    width: int
    has_header: bool = True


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
    if top.has_header and separator == " " and _is_only_a_comment(rows[top.titles :], lines):
        top = Top(top.titles + 1, has_header=False)
    _say_how_the_top_is_read(rows, top, label)
    first, *below = rows[top.titles :]
    if not top.has_header:
        names = [f"column {place + 1}" for place in range(width)]
        return Layout(separator, _decimal_mark([first, *below], separator), names, first.start, width, has_header=False)
    names = [name.strip() for name in first.cells]
    if separator == " " and _has_a_spare_mark(first, below):
        del names[0]
    elif names[0] not in wanted:
        names[0] = _COMMENT_MARK.sub("", names[0])
    usual_width = statistics.mode(len(row.cells) for row in rows[len(rows) // 2 :])
    if len(names) == usual_width - 1 and _has_row_names(first, below, lines):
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


def _has_a_spare_mark(header: Row, below: list[Row]) -> bool:
    """Whether a header is `#` and then a name for every column, as `numpy.savetxt` writes it."""
    width = max((len(row.filled()) for row in below), default=0)
    return set(header.cell(0)) == {"#"} and len(header.filled()) == width + 1 > 1


def _is_only_a_comment(rows: list[Row], lines: Sequence[str]) -> bool:
    """Whether the words after a lone `#` do not match the columns. Above row names, though, `#` is their heading."""
    first, *below = rows
    if set(first.cell(0)) != {"#"} or not below:
        return False
    heads_row_names = len(first.filled()) == len(below[0].filled()) and _has_row_names(first, below, lines)
    return not (heads_row_names or _has_a_spare_mark(first, below))


def _say_how_the_top_is_read(rows: list[Row], top: Top, label: str) -> None:
    if top.titles:
        more = f" and {top.titles - 1} more" if top.titles > 1 else ""
        progress.say(f"{label}: skipped as titles, row {rows[0].start + 1} ({rows[0].text.strip()[:60]!r}){more}.")
    if top.is_guess:
        name = rows[top.titles].filled()[0]
        progress.say(f"{label}: {name[:60]!r} is taken as the column's name. If it is a value, add a name above it.")
    if not top.has_header:
        first = rows[top.titles]
        progress.say(f"{label}: no header was found, so row {first.start + 1} ({first.text.strip()[:60]!r}) is data.")
        if first.filled() == ["0"]:
            progress.say(f"If 0 is the name that pandas gave the column, pass {Option('column', '0')}.")


def _has_row_names(header: Row, rows: list[Row], lines: Sequence[str]) -> bool:
    """Whether the rows begin with a name, as from R's `write.table` or pandas' `to_string`."""
    firsts = [row.cells[0] for row in rows]
    counting = firsts in ([str(i + start) for i in range(len(firsts))] for start in (0, 1))
    quoted = all(line.startswith('"') for line in lines[header.stop :] if line.strip())
    outdented = header.text.startswith("  ") and not any(row.text.startswith(" ") for row in rows)
    named = counting or quoted or outdented or not any(map(is_number, firsts))
    return any(row.cells[-1] for row in rows) and len(set(firsts)) == len(firsts) and named


def _decimal_mark(rows: list[Row], separator: str) -> str | None:
    """The mark that the numbers show, or else the one that goes with the separator, unless a cell has the other."""
    cells = [cell for row in rows for cell in row.cells]
    if shown := marks_shown(map(tidy, cells)):
        return shown.pop() if len(shown) == 1 else None
    usual, other = (",", ".") if separator == ";" else (".", ",")
    return None if any(other in cell and cell[-1].isdigit() for cell in cells) else usual
