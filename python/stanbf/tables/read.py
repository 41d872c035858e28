"""Reading a table from a text file, a workbook, standard input or memory."""

import io
import os
import re
import sys
import warnings
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from stanbf import progress
from stanbf.errors import InputError
from stanbf.files import PathLike, read_bytes
from stanbf.settings import require_choice
from stanbf.tables.layout import Layout, find_layout
from stanbf.tables.numbers import DASHES, MISSING, marks_shown, tidy
from stanbf.tables.table import Table

MAX_BYTES = 500_000_000
MAX_COLUMNS = 10_000


class FileOptions(TypedDict, total=False):
    """`encoding` of a text file (UTF-8), `sheet` of a workbook, and `decimal` mark where that is ambiguous."""

    encoding: str | None
    sheet: str | None
    decimal: str | None


def read_table(source: Any, wanted: Sequence[str], options: FileOptions, values: Collection[str] = ()) -> Table:
    """`source` is a path, "-" for standard input, or anything that makes a DataFrame.

    `wanted` are the columns and `values` the outcomes that the user has named. They help to find the header.
    """
    if decimal := options.get("decimal"):
        require_choice("--decimal", decimal, ".", ",")
    if not isinstance(source, str | os.PathLike):
        return _from_memory(source, decimal)
    label = "standard input" if source == "-" else str(source)
    if source != "-" and Path(source).is_file() and Path(source).stat().st_size > MAX_BYTES:
        raise InputError(f"{label} is larger than the limit of {MAX_BYTES // 10**6} MB. Give a summary instead.")
    if Path(source).suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{label} is in a format that cannot be read. Save it as .xlsx or CSV.")
    if Path(source).suffix.lower() in (".xlsx", ".xlsm"):
        return _from_text(_sheet_as_text(source, options.get("sheet")), label, wanted, values, decimal)
    content = sys.stdin.buffer.read(MAX_BYTES + 1) if source == "-" else read_bytes(source)
    if len(content) > MAX_BYTES:
        raise InputError(f"{label} is larger than the limit of {MAX_BYTES // 10**6} MB. Give a summary instead.")
    encoding = options.get("encoding") or "UTF-8"
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding {encoding} is not known. Try cp932, cp1252 or utf-16.") from None
    except UnicodeError:
        raise InputError(
            f"{label} is not {encoding} text. Name its encoding with --encoding, such as cp932 (Shift-JIS), "
            "cp1252 or utf-16."
        ) from None
    return _from_text(text, label, wanted, values, decimal)


def _from_memory(source: Any, decimal: str | None) -> Table:
    try:
        frame = pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"the data do not make a table: {error}.") from None
    return Table("the data", [str(name) for name in frame.columns], frame, decimal)


def _sheet_as_text(path: PathLike, sheet: str | None) -> str:
    content = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = pd.read_excel(
                content, sheet_name=None, header=None, dtype=object, engine="openpyxl", keep_default_na=False
            )
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{path} is not a readable workbook: {error}.") from None
    numeric = [
        name for name, cells in sheets.items() if any(isinstance(c, int | float) for c in cells.stack().dropna())
    ]
    filled = [name for name, cells in sheets.items() if not cells.empty] or list(sheets)[:1]
    choices = [name for name in sheets if tidy(name) == tidy(sheet)] if sheet else numeric or filled
    if len(choices) != 1:
        raise InputError(f"{path} has the sheets {', '.join(map(repr, sheets))}. Choose one with --sheet.")
    if len(filled) > 1 and not sheet:
        progress.say(f"{path}: reading {choices[0]!r}, the only sheet with numbers. --sheet chooses another.")
    # An exponent keeps a stored number from looking like thousands.
    cells = sheets[choices[0]].map(lambda c: f"{c:.16e}" if isinstance(c, float) and c % 1 else c, na_action="ignore")
    return cells.to_csv(sep="\t", header=False, index=False)


def _from_text(text: str, label: str, wanted: Sequence[str], values: Collection[str], decimal: str | None) -> Table:
    if "\0" in text:
        raise InputError(f"{label} is not a table of text. If it is UTF-16, pass --encoding utf-16.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    head = [line[0] for line in islice(re.finditer(r".*\n|.+", text), 2000)]
    layout = find_layout(head, label, wanted, values)
    if layout.width > MAX_COLUMNS:
        raise InputError(f"{label} has {layout.width:,} columns, above the limit of {MAX_COLUMNS:,}.")
    cells = [tidy(cell) for row in layout.sample for cell in row]
    mark = decimal or _usual_mark(layout, marks_shown(cells))
    frame = _rows(text[sum(map(len, head[: layout.start])) :], layout, label, mark, values)
    for place in range(len(layout.names), layout.width + 1):
        if beyond := [row for row, cell in frame[place].dropna().items() if tidy(str(cell)) not in MISSING]:
            raise InputError(
                f"{label}, row {beyond[0]}, has more values than the header has names. "
                "With decimal commas, separate the columns by semicolons."
            )
    kept = [
        place
        for place, name in enumerate(layout.names)
        # A separator at the end of each line leaves a column with neither name nor values.
        if not _is_row_name(name, place) and (name not in ("", f"column {place + 1}") or frame[place].notna().any())
    ]
    if not kept:
        raise InputError(f"{label} holds no values.")
    return Table(label, [layout.names[place] or f"column {place + 1}" for place in kept], frame.iloc[:, kept], mark)


def _usual_mark(layout: Layout, shown: set[str]) -> str | None:
    """What the file shows, or else the convention that goes with its separator."""
    if len(shown) == 1:
        return shown.pop()
    marked = {mark for row in layout.sample for cell in row if cell[-1:].isdigit() for mark in ".," if mark in cell}
    conventional = "," if layout.separator == ";" else "."
    return conventional if not shown and marked <= {conventional} else None


def _rows(body: str, layout: Layout, label: str, mark: str | None, values: Collection[str]) -> pd.DataFrame:
    """The rows below the header, by their numbers in the file. Empty ones are left out, and a row of NA is kept."""
    # Whether a dash is a missing value or a minus sign depends on the rest of its column.
    missing = MISSING - DASHES - {tidy(value) for value in values}
    frame = _parse(
        body.rstrip(f"\n {layout.separator}"),
        layout,
        label,
        na_values=[*missing, *(token.upper() for token in missing), "NaN"],
        # Where the mark is unknown, no character is one, and every fraction stays text.
        decimal=mark or "\x1e",
    )
    without_values = frame.index[frame.isna().all(axis=1)]
    # In a lone column, an empty row is an empty cell, and so a missing value.
    if len(without_values) and layout.width > 1:
        spelt = _parse(body, layout, label, dtype=str, na_values=[""], nrows=without_values[-1] + 1)
        frame = frame.drop(without_values[spelt.loc[without_values].isna().all(axis=1)])
    frame.index += layout.start
    return frame


def _parse(body: str, layout: Layout, label: str, **options: Any) -> pd.DataFrame:
    """Pandas reads plain numbers quickly. A column with anything else in it is left as text."""
    try:
        frame: pd.DataFrame = pd.read_csv(
            # After an empty first row, pandas never takes the start of a long row for an index.
            io.BytesIO(f"\n{body}".encode()),
            sep=layout.separator,
            header=None,
            names=range(layout.width + 1),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            low_memory=False,
            **options,
        )
    except pd.errors.ParserError as error:
        found = re.search(r"in line (\d+), saw", str(error))
        cause = (
            f"row {int(found[1]) + layout.start - 1} has too many values"
            if found
            else "a quotation mark is never closed"
        )
        raise InputError(f"{label} cannot be read: {cause}.") from None
    return frame.iloc[1:]


def _is_row_name(name: str, place: int) -> bool:
    return place == 0 and name in ("", "Unnamed: 0")
