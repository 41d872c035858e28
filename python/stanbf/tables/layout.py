"""Where the table lies in a text file: its separator, its header and its first row of data."""

import csv
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from stanbf import progress
from stanbf.errors import InputError
from stanbf.tables.header import Row, Top, find_header
from stanbf.tables.numbers import is_number, tidy

_SEPARATORS = "\t;|, "
_NO_SEPARATOR = "\x1f"
_SAMPLED_ROWS = 300


@dataclass(frozen=True)
class Layout:
    """`start` counts the lines above the data. A column with no name, such as R's row names, has ""."""

    separator: str
    names: list[str]
    start: int
    width: int
    sample: list[list[str]]


def find_layout(lines: Sequence[str], label: str, wanted: Sequence[str], values: Collection[str] = ()) -> Layout:
    """`lines` are the first of the file. See `find_header` for `wanted` and `values`."""
    try:
        separator, rows = _split(lines, wanted)
    except csv.Error as error:
        raise InputError(f"{label} is not a table of text: {error}.") from None
    if not rows:
        raise InputError(f"{label} is empty.")
    top = find_header(rows, label, wanted, values)
    _say_what_is_not_data(rows, top, label)
    width = max(len(row.cells) for row in rows)
    body = [row.cells for row in rows[top.first_data :]]
    if top.header is None:
        return Layout(separator, [f"column {i + 1}" for i in range(width)], rows[top.first_data].start, width, body)
    header = rows[top.header]
    names = [name.strip() for name in header.cells]
    usual = Counter(len(row.cells) for row in rows[len(rows) // 2 :]).most_common(1)[0][0]
    if len(names) == usual - 1 and _has_row_names(body, lines[header.stop :]):
        names.insert(0, "")
    return Layout(separator, names, header.stop, width, body)


def _split(lines: Sequence[str], wanted: Sequence[str]) -> tuple[str, list[Row]]:
    """The first separator that splits most rows, and each row that is not blank."""
    for separator in (*_SEPARATORS, _NO_SEPARATOR):
        reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
        rows: list[Row] = []
        for cells in reader:
            if any(cell.strip() for cell in cells) and len(rows) < _SAMPLED_ROWS:
                rows.append(Row(start, reader.line_num, lines[start], cells))
            start = reader.line_num
        later = rows[len(rows) // 3 :]
        splits_most = 2 * sum(len(row.cells) > 1 for row in later) > len(later)
        if splits_most and not (separator == " " and _are_phrases(rows, wanted)):
            break
    return separator, rows


def _are_phrases(rows: list[Row], wanted: Sequence[str]) -> bool:
    """Whether the spaces lie inside the values of one column, as in `dark brown` or `type 2`."""
    names = {tidy(name) for name in wanted}
    if any(names & set(map(tidy, row.cells)) for row in rows if len(row.filled()) > 1):
        return False
    later = rows[len(rows) // 3 :]
    if any(row.text.startswith('"') and len(row.filled()) > 1 for row in later):
        return False
    begin_with_one_word = len({row.cell(0) for row in later}) == 1 and not is_number(later[0].cell(0))
    numbered_names = begin_with_one_word and all(len(row.filled()) == 2 for row in later)
    return numbered_names or 2 * sum(any(map(is_number, row.cells)) for row in later) < len(later)


def _say_what_is_not_data(rows: list[Row], top: Top, label: str) -> None:
    if titles := rows[: top.first_data if top.header is None else top.header]:
        more = f" and {len(titles) - 1} more" if len(titles) > 1 else ""
        progress.say(f"{label}: skipped as titles, row {titles[0].start + 1} ({titles[0].text.strip()[:60]!r}){more}.")
    if top.guessed and top.header is not None:
        name = rows[top.header].filled()[0]
        progress.say(f"{label}: {name[:60]!r} is taken as the column's name. If it is a value, add a name above it.")


def _has_row_names(rows: list[list[str]], lines: Sequence[str]) -> bool:
    firsts = [row[0] for row in rows]
    counting = firsts == [str(i + 1) for i in range(len(firsts))]
    worded = not any(map(is_number, firsts)) or all(line.startswith('"') for line in lines if line.strip())
    return any(row[-1] for row in rows) and len(set(firsts)) == len(firsts) and (counting or worded)
