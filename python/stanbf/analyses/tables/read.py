"""Reading a table from a text file, a workbook, standard input or memory."""

import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from stanbf.analyses.tables.layout import Layout, find_layout
from stanbf.analyses.tables.numbers import MISSING, marks_shown, tidy
from stanbf.analyses.tables.table import Table
from stanbf.errors import InputError
from stanbf.files import PathLike, read_bytes
from stanbf.settings import require_choice

MAX_BYTES = 500_000_000
MAX_COLUMNS = 10_000


class FileOptions(TypedDict, total=False):
    """`encoding` of a text file (UTF-8), `sheet` of a workbook, and `decimal` mark where that is ambiguous."""

    encoding: str | None
    sheet: str | None
    decimal: str | None


def read_table(source: Any, wanted: Sequence[str], options: FileOptions) -> Table:
    """`source` is a path, "-" for standard input, or anything that makes a DataFrame."""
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
        return _from_text(_sheet_as_text(source, options.get("sheet")), label, wanted, decimal)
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
    return _from_text(text, label, wanted, decimal)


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
            sheets = pd.read_excel(content, sheet_name=None, header=None, dtype=object, engine="openpyxl")
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(f"{path} is not a readable workbook: {error}.") from None
    numeric = [
        name for name, cells in sheets.items() if any(isinstance(c, int | float) for c in cells.stack().dropna())
    ]
    choices = [name for name in sheets if tidy(name) == tidy(sheet)] if sheet else numeric or list(sheets)[:1]
    if len(choices) != 1:
        raise InputError(f"{path} has the sheets {', '.join(map(repr, sheets))}. Choose one with --sheet.")
    # An exponent keeps a stored number from looking like thousands.
    cells = sheets[choices[0]].map(lambda c: f"{c:.16e}" if isinstance(c, float) and c % 1 else c, na_action="ignore")
    return cells.to_csv(sep="\t", header=False, index=False)


def _from_text(text: str, label: str, wanted: Sequence[str], decimal: str | None) -> Table:
    if "\0" in text:
        raise InputError(f"{label} is not a table of text. If it is UTF-16, pass --encoding utf-16.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    head = [line[0] for line in islice(re.finditer(r".*\n|.+", text), 2000)]
    layout = find_layout(head, label, wanted)
    if layout.width > MAX_COLUMNS:
        raise InputError(f"{label} has {layout.width:,} columns, above the limit of {MAX_COLUMNS:,}.")
    cells = [tidy(cell) for row in layout.sample for cell in row]
    mark = decimal or _usual_mark(layout, marks_shown(cells))
    frame = _parse(text[sum(map(len, head[: layout.start])) :], layout, label, mark)
    frame.index += layout.start + 1
    frame = frame.dropna(how="all")
    table = Table(label, [*layout.names, *[""] * (layout.width + 1 - len(layout.names))], frame, mark)
    for place in range(len(layout.names), layout.width + 1):
        if (beyond := table.labels(place) != "").any():
            raise InputError(
                f"{label}, row {frame.index[beyond.argmax()]}, has more values than the header has names. "
                "With decimal commas, separate the columns by semicolons."
            )
    kept = [place for place, name in enumerate(layout.names) if not _is_row_name(name, place)]
    return Table(label, [layout.names[place] or f"column {place + 1}" for place in kept], frame.iloc[:, kept], mark)


def _usual_mark(layout: Layout, shown: set[str]) -> str | None:
    """What the file shows, or else the convention that goes with its separator."""
    if len(shown) == 1:
        return shown.pop()
    marked = {mark for row in layout.sample for cell in row if cell[-1:].isdigit() for mark in ".," if mark in cell}
    conventional = "," if layout.separator == ";" else "."
    return conventional if not shown and marked <= {conventional} else None


def _parse(body: str, layout: Layout, label: str, mark: str | None) -> pd.DataFrame:
    """Pandas reads plain numbers quickly. A column with anything else in it is left as text."""
    try:
        return (
            pd.read_csv(
                # After an empty first row, pandas never takes the start of a long row for an index.
                io.BytesIO(f"\n{body}".encode()),
                sep=layout.separator,
                header=None,
                names=range(layout.width + 1),
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[*MISSING, *(token.upper() for token in MISSING), "NaN"],
                # Where the mark is unknown, no character is one, and every fraction stays text.
                decimal=mark or "\x1e",
                low_memory=False,
            )
            .iloc[1:]
            .reset_index(drop=True)
        )
    except pd.errors.ParserError as error:
        found = re.search(r"in line (\d+), saw", str(error))
        cause = (
            f"row {int(found[1]) + layout.start - 1} has too many values"
            if found
            else "a quotation mark is never closed"
        )
        raise InputError(f"{label} cannot be read: {cause}.") from None


def _is_row_name(name: str, place: int) -> bool:
    return place == 0 and name in ("", "Unnamed: 0")
