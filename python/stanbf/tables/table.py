"""A table's columns, as numbers or as labels, with errors that name the column and the row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.tables.numbers import MISSING, marks_of, marks_shown, tidy, to_float

_TOTALS = ("total", "totals", "grand total", "sum", "\u5408\u8a08")
_AVERAGES = ("mean", "average", "\u5e73\u5747")


@dataclass(frozen=True)
class Table:
    """Columns are addressed by place. `frame` is indexed by the row numbers that the user sees.

    `decimal` is the mark to assume where a column does not show its own, or None if that is unknown.
    """

    label: str
    names: list[str]
    frame: pd.DataFrame
    decimal: str | None

    def find(self, name: str) -> int:
        exact = [place for place, own in enumerate(self.names) if own == name]
        found = exact or [place for place, own in enumerate(self.names) if tidy(own) == tidy(name)]
        if len(found) > 1:
            raise InputError(f"{self.label} has {len(found)} columns named `{name}`. Rename one.")
        if not found:
            raise InputError(f"{self.label} has no column `{name}`. Its columns are {self.listing()}.")
        return found[0]

    def only(self, candidates: Sequence[int]) -> int:
        """The one candidate. Among several, the user has to choose."""
        if len(candidates) != 1:
            raise InputError(f"choose one of the columns of {self.label} with --column: {self.listing()}.")
        return candidates[0]

    def headed(self, pattern: re.Pattern[str]) -> list[int]:
        return [place for place, name in enumerate(self.names) if pattern.fullmatch(tidy(name))]

    def heading(self, place: int) -> str | None:
        """None for a column that came without a name."""
        return None if self.names[place] in (str(place), f"column {place + 1}") else self.names[place]

    def is_empty(self, place: int) -> bool:
        return all(tidy(cell) in MISSING for cell in self.distinct(place)[1])

    def listing(self, places: Sequence[int] | None = None) -> str:
        names = [f"`{self.names[place]}`" for place in places or range(len(self.names))]
        return ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")

    def numeric_places(self) -> list[int]:
        """The columns that are meant to be numbers: at least half of what they hold is."""
        found = []
        for place in range(len(self.names)):
            texts = (tidy(_text(cell)) for cell in self.frame.iloc[:, place].dropna().iloc[:1000])
            cells = [cell for cell in texts if cell not in MISSING]
            if cells and 2 * sum(bool(marks_of(cell)) for cell in cells) >= len(cells):
                found.append(place)
        return found

    def numbers(self, place: int) -> Array:
        """NaN where a value is missing."""
        column = self.frame.iloc[:, place]
        if pd.api.types.is_any_real_numeric_dtype(column):
            values = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            values = self._parse(place)
        if np.isinf(values).any():
            raise self.cell_error(place, int(np.argmax(np.isinf(values))), "is not a finite number")
        return values

    def require_no_totals(self, *, averages: bool = True) -> None:
        """Without `averages`, a word such as "average" is an outcome like any other."""
        words = (*_TOTALS, *_AVERAGES) if averages else _TOTALS
        for cell in self.frame.iloc[-3:].to_numpy().ravel():
            if isinstance(cell, str) and tidy(cell).rstrip(":") in words:
                raise InputError(f"{self.label} ends with a row labelled {cell!r}, which is not data. Remove it.")

    def cell_error(self, place: int, row: int, complaint: str) -> InputError:
        value = self.frame.iat[row, place]
        shown = f"{value:g}" if isinstance(value, float) else repr(str(value)[:40])
        shown = "a missing value" if pd.isna(value) else shown
        return InputError(
            f"column `{self.names[place]}` of {self.label}, row {self.frame.index[row]}: {shown} {complaint}."
        )

    def distinct(self, place: int) -> tuple[Array, list[str]]:
        """Each row's place among the distinct cells (-1 for none), and those cells as they are spelt."""
        codes, cells = pd.factorize(self.frame.iloc[:, place])
        return codes, [_text(cell) for cell in cells.tolist()]

    def _parse(self, place: int) -> Array:
        codes, spelt = self.distinct(place)
        cells = [tidy(cell) for cell in spelt]
        present = [cell for cell in cells if cell not in MISSING]
        shown = marks_shown(present[:1000])
        mark = min(shown, key=lambda m: m != self.decimal, default=self.decimal)
        values = np.full(len(cells) + 1, np.nan)
        for code, cell in enumerate(cells):
            if cell in MISSING:
                continue
            marks = marks_of(cell)
            if not marks or (mark and mark not in marks):
                complaint = "has another decimal mark than the rest" if marks else "is not a number"
                raise self.cell_error(place, int(np.argmax(codes == code)), complaint)
            if not mark and ("." in cell or "," in cell):
                complaint = "could have decimals or thousands. Give the decimal mark with --decimal"
                raise self.cell_error(place, int(np.argmax(codes == code)), complaint)
            values[code] = to_float(cell, mark or ".")
        return np.asarray(values[codes])


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()
