"""Where the table lies in a text file: its separator, its header and its first row of data."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from stanbf.analyses.tables.numbers import MISSING, is_number, tidy
from stanbf.errors import InputError

_SEPARATORS = "\t;|, "
_SAMPLED_ROWS = 300
_SPOILT = re.compile(r"(?<!\w)\d|^\W|^inf(inity)?$")


@dataclass(frozen=True)
class Layout:
    """`start` counts the lines above the data. A column with no name, such as R's row names, has ""."""

    separator: str
    names: list[str]
    start: int
    width: int
    sample: list[list[str]]


def find_layout(lines: Sequence[str], label: str, wanted: Sequence[str]) -> Layout:
    """`lines` are the first of the file. `wanted` are the names that the user expects in the header."""
    try:
        separator, numbered = _split(lines)
    except csv.Error as error:
        raise InputError(f"{label} is not a table of text: {error}.") from None
    if not numbered:
        raise InputError(f"{label} is empty.")
    ends, rows = [end for end, _, _ in numbered], [row for _, _, row in numbered]
    width = max(map(len, rows))
    usual = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    header, first = _find_header([row + [""] * (width - len(row)) for row in rows], wanted)
    if header is None:
        _require_data(rows[first:], label)
        return Layout(separator, [f"column {i + 1}" for i in range(width)], numbered[first][1], width, rows[first:])
    names, body = [name.strip() for name in rows[header]], rows[header + 1 :]
    if len(names) == usual - 1 and _has_row_names(body, lines[ends[header] :]):
        names.insert(0, "")
    return Layout(separator, names, ends[header], width, body)


def _split(lines: Sequence[str]) -> tuple[str, list[tuple[int, int, list[str]]]]:
    """The first separator that splits most rows, and each row that is not blank with its last and first line."""
    for separator in (*_SEPARATORS, "\x1f"):
        reader, begin = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
        rows: list[tuple[int, int, list[str]]] = []
        for row in reader:
            if any(cell.strip() for cell in row) and len(rows) < _SAMPLED_ROWS:
                rows.append((reader.line_num, begin, row))
            begin = reader.line_num
        later = rows[len(rows) // 3 :]
        if 2 * sum(len(row) > 1 for _, _, row in later) > len(later):
            break
    return separator, rows


def _find_header(rows: list[list[str]], wanted: Sequence[str]) -> tuple[int | None, int]:
    """The header row, if there is one, and the first row that looks like data."""
    names = {tidy(name) for name in wanted}
    for place, row in enumerate(islice(rows, 30)):
        if names and names <= set(map(tidy, row)):
            return place, place + 1
    columns = [
        [cell for cell in column if tidy(cell) not in MISSING] for column in zip(*rows[len(rows) // 3 :], strict=True)
    ]
    numeric = [i for i, cells in enumerate(columns) if cells and 2 * sum(map(is_number, cells)) >= len(cells)]
    filled = numeric or [i for i, cells in enumerate(columns) if cells]

    def is_data(place: int) -> bool:
        cells = [rows[place][i] for i in filled if tidy(rows[place][i]) not in MISSING]
        if numeric:
            return bool(cells) and all(map(is_number, cells))
        return any(row[i] == rows[place][i] != "" for row in rows[place + 1 :] for i in filled)

    first = next(filter(is_data, range(len(rows))), len(rows))
    above = rows[:first]
    worded = [p for p, row in enumerate(above) if not any(is_number(row[i]) for i in filled)]
    if len(filled) == 1 and numeric:
        # In a lone column, a spoilt first value such as #REF! must not pass for the name.
        worded = [p for p in worded if not _SPOILT.search(tidy(above[p][filled[0]]))]
    named = [sum(tidy(row[i]) not in MISSING for i in filled) for row in above]
    # R leaves its row names without a heading, so one name may be lacking.
    for candidates, least in (
        (worded[::-1], len(filled)),
        (range(first), len(filled)),
        (worded[::-1], len(filled) - 1),
    ):
        for place in candidates:
            if named[place] >= max(least, 1) and sum(map(bool, above[place])) >= min(2, len(filled)):
                return place, first
    return None, min(first, len(rows) - 1)


def _require_data(rows: list[list[str]], label: str) -> None:
    cells = [cell.strip() for cell in rows[0] if cell.strip()]
    counting = cells in ([str(i + start) for i in range(len(cells))] for start in (0, 1))
    if len(cells) > 1 and len(rows) > 1 and (counting or all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)):
        raise InputError(
            f"the first row of {label} ({', '.join(cells[:4])}) could be either names or data. "
            "If it is names, give them with --columns. If not, add a row of names above it."
        )


def _has_row_names(rows: list[list[str]], lines: Sequence[str]) -> bool:
    firsts = [row[0] for row in rows]
    counting = firsts == [str(i + 1) for i in range(len(firsts))]
    worded = not any(map(is_number, firsts)) or all(line.startswith('"') for line in lines if line.strip())
    return any(row[-1] for row in rows) and len(set(firsts)) == len(firsts) and (counting or worded)
