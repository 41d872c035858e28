"""A table's columns, as numbers or as text, with errors that name the column and the row."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.wording import Option
from stanbf.engine.data import Removed
from stanbf.tables.cells import (
    MISSING,
    are_mostly_numbers,
    as_text,
    listed,
    marks_shown,
    number_and_unit,
    tidy,
    to_float,
)

_SAMPLED_CELLS = 1000


@dataclass(frozen=True)
class Table:
    """The rows below a header. Names can repeat, so a column is known by its place, counted from 0.

    Attributes:
        label: What messages call the table, such as its file's name.
        frame: The cells, indexed by the row numbers that the user sees.
        decimal: The mark to assume where a column does not show its own, or None if that is unknown.
        headerless: It comes from a file whose first row was taken as data.
        as_spelt: For a text file, gives the cells of a column as text, even if they were read as numbers.
        coded: The numbers behind each column that has value labels, by row number.
        value_labels: For each numeric column that has any, the label of each number.
        kept: Tidied cells that the user has said are data.
        declared: For each column that held a code for a missing value, the rows in which it did.
        left_out: The rows that the user has skipped, or not selected.
    """

    label: str
    names: list[str]
    frame: pd.DataFrame
    decimal: str | None
    headerless: bool = False
    as_spelt: Callable[[int], "pd.Series[str]"] | None = None
    coded: Mapping[int, "pd.Series[float]"] = field(default_factory=dict)
    value_labels: Mapping[int, Mapping[float, str]] = field(default_factory=dict)
    kept: frozenset[str] = frozenset()
    declared: Mapping[int, Array] = field(default_factory=dict)
    left_out: Removed = field(default_factory=Removed)

    @property
    def missing(self) -> frozenset[str]:
        """The tidied cells that stand for a missing label."""
        return MISSING - self.kept

    def removed(self, used: Iterable[int]) -> Removed | None:
        """The rows that the user's options took from an analysis of some columns. None if they took none."""
        codes = [self.declared[place] for place in used if place in self.declared]
        found = replace(self.left_out, missing=int(np.any(codes, axis=0).sum()))
        return found if found.counts else None

    @property
    def places(self) -> range:
        """The places of all the columns."""
        return range(len(self.names))

    def search(self, name: str) -> int | None:
        """The place of a column. Case and spacing matter only between columns that are otherwise alike."""
        for spelling in (str, _without_spacing):
            found = [place for place in self.places if spelling(self.names[place]) == spelling(name)]
            if len(found) > 1:
                raise InputError(
                    f"{self.label} has {len(found)} columns that could be `{name}`: {self.listing(found)}."
                )
            if found:
                return found[0]
        return None

    def find(self, name: str) -> int:
        """The place of a column that the user has named."""
        if (place := self.search(name)) is None:
            close = [f" Is `{each}` meant?" for each in difflib.get_close_matches(name, self.names, 1)]
            raise InputError(f"{self.label} has no column `{name}`. Its columns are {self.listing()}.{''.join(close)}")
        return place

    def only(self, candidates: Sequence[int]) -> int:
        """The one candidate. Among several, the user has to choose."""
        if len(candidates) != 1:
            raise InputError(f"choose one of the columns of {self.label} with {Option('column')}: {self.listing()}.")
        return candidates[0]

    def headed(self, pattern: re.Pattern[str]) -> list[int]:
        """The places of the columns whose tidied headings match."""
        return [place for place in self.places if pattern.fullmatch(tidy(self.names[place]))]

    def numeric_places(self) -> list[int]:
        """The places of the columns that are meant to be numbers."""
        return [place for place in self.places if self.is_numeric(place)]

    def is_numeric(self, place: int) -> bool:
        """Whether a column is meant to be numbers, judging by its first values."""
        return are_mostly_numbers(map(as_text, self.frame.iloc[:, place].dropna().iloc[:_SAMPLED_CELLS]))

    def heading(self, place: int) -> str | None:
        """A column's name, or None if it came without one."""
        return None if self.names[place] in (str(place), f"column {place + 1}") else self.names[place]

    def describe(self, place: int) -> str:
        """A column as messages name it, such as "column `age` of moped.csv"."""
        return f"column `{self.names[place]}` of {self.label}"

    def listing(self, places: Sequence[int] | None = None) -> str:
        """The names of up to 20 columns, for a message."""
        return listed([f"`{self.names[place]}`" for place in places or self.places], 20)

    def distinct(self, place: int) -> list[str]:
        """A column's different cells as they are spelt, in order of first appearance."""
        try:
            return [as_text(cell) for cell in pd.factorize(self.frame.iloc[:, place])[1].tolist()]
        except TypeError:
            raise InputError(f"{self.describe(place)} holds lists. Give each number a column.") from None

    def codes(self, place: int) -> Array:
        """Each row's place among the column's `distinct` cells, or -1 if it has no cell."""
        return np.asarray(pd.factorize(self.frame.iloc[:, place])[0])

    def per_row(self, place: int, values: Sequence[float] | Array, missing: float) -> Array:
        """Give each row the value that belongs to its cell, so that a cell which repeats is read only once.

        There is one of the `values` for each of the column's `distinct` cells. A row with no cell gets `missing`.
        """
        return np.asarray(np.append(values, missing)[self.codes(place)])

    def is_empty(self, place: int) -> bool:
        """Whether a column holds nothing but missing values."""
        return all(tidy(cell) in self.missing for cell in self.distinct(place))

    def differs_in_every_row(self, place: int) -> bool:
        """Whether each row has a value of its own, as in a column of identifiers."""
        return self.frame.iloc[:, place].nunique() == len(self.frame)

    def numbers_the_rows(self, place: int) -> bool:
        """Whether a column runs 1, 2, 3 and so on to the last row."""
        cells = self.distinct(place)
        return len(cells) == len(self.frame) > 1 and all(cell == str(row) for row, cell in enumerate(cells, 1))

    def numbers(self, place: int) -> Array:
        """A column as finite numbers, with NaN where a value is missing. A unit that its cells share is left out."""
        column = self.coded[place].loc[self.frame.index] if place in self.coded else self.frame.iloc[:, place]
        if pd.api.types.is_any_real_numeric_dtype(column):
            values = column.to_numpy(dtype=float, na_value=np.nan)
        else:
            values = self._numbers_from_text(place)
        self.refuse_cells(place, np.isinf(values), "is not a finite number")
        return values

    def unit(self, place: int) -> str:
        """The one that most of a column's different cells have, such as % or mg. Empty if there is none."""
        if pd.api.types.is_any_real_numeric_dtype(self.frame.iloc[:, place]) or place in self.coded:
            return ""
        cells = [cell for cell in map(tidy, self.distinct(place)[:_SAMPLED_CELLS]) if cell not in MISSING]
        units = Counter(number_and_unit(cell)[1] for cell in cells)
        return next((unit for unit, count in units.items() if 2 * count > len(cells)), "")

    def require_no_unit(self, place: int) -> None:
        """For an answer that depends on the scale, which 24% leaves in doubt."""
        if unit := self.unit(place):
            raise InputError(
                f"{self.describe(place)} is in `{unit}`, and here the scale matters. To take its numbers as they are "
                f"written, without that unit, give {Option('numbers', self.names[place])}."
            )

    def refuse_cells(self, place: int, is_faulty: Array, complaint: str) -> None:
        """If any cell of a column is faulty, raise an error that shows the first one and its row.

        The `complaint` is the rest of a sentence about the cell, such as "is not a number".
        """
        if is_faulty.any():
            row = int(is_faulty.argmax())
            value = self.frame.iat[row, place]
            shown = f"{value:g}" if isinstance(value, float) else repr(str(value)[:40])
            shown = "a missing value" if pd.isna(value) else shown
            raise InputError(f"{self.describe(place)}, row {self.frame.index[row]}: {shown} {complaint}.") from None

    def _numbers_from_text(self, place: int) -> Array:
        """Read a column that pandas left as text. The decimal mark that it shows outranks the table's."""
        cells = [tidy(cell) for cell in self.distinct(place)]
        if unit := self.unit(place):
            amounts = list(map(number_and_unit, cells))
            is_other = [cell not in MISSING and own != unit for cell, (_, own) in zip(cells, amounts, strict=True)]
            self.refuse_cells(
                place, self.per_row(place, is_other, False), f"is not a number in `{unit}`, as the rest are"
            )
            cells = [number for number, _ in amounts]
        shown = marks_shown([cell for cell in cells if cell not in MISSING][:_SAMPLED_CELLS])
        mark = self.decimal if self.decimal in shown else max(shown, default=self.decimal)
        values = np.full(len(cells), np.nan)
        for code, cell in enumerate(cells):
            try:
                values[code] = np.nan if cell in MISSING else to_float(cell, mark)
            except ValueError as complaint:
                self.refuse_cells(place, self.codes(place) == code, str(complaint))
        return self.per_row(place, values, np.nan)


def _without_spacing(name: str) -> str:
    """What `Reaction time`, `reaction.time` and `reaction_time` share."""
    return re.sub(r"[\s._-]+", "", tidy(name))
