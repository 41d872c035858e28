"""The named columns of a table as measurements and factors, in the rows that have all of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.options.table import FileOptions
from stanbf.engine.data import Removed
from stanbf.tables.coding import factor_of
from stanbf.tables.columns import Column, columns_of
from stanbf.tables.read import read_table
from stanbf.tables.table import Table
from stanbf.tables.totals import require_no_totals


@dataclass(frozen=True)
class Factor:
    """A column of labels. `codes` has each row's place among the `labels`, all of which occur."""

    name: str
    labels: tuple[str, ...]
    codes: Array

    def at(self, rows: Array) -> "Factor":
        """In some rows, which may be repeated."""
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Factor(self.name, tuple(self.labels[place] for place in present), codes)


@dataclass(frozen=True)
class Variables:
    """Names are as the table spells them.

    Attributes:
        numbers: The measurements, (row, column).
        rows: Which of the table's rows had all the values.
        removed: The rows that the user's options left out.
    """

    names: tuple[str, ...]
    numbers: Array
    factors: tuple[Factor, ...]
    rows: Array
    removed: Removed | None

    @property
    def dropped(self) -> int:
        """How many rows lacked one of the values."""
        return int((~self.rows).sum())


def table_of(source: Any, wanted: Sequence[str], options: FileOptions) -> Table:
    """A table with one observation in each row. `wanted` are the columns that the user has named."""
    table = read_table(source, wanted, options)
    require_no_totals(table)
    return table


def variables_in(table: Table, measurements: Sequence[str], factors: Sequence[str], options: FileOptions) -> Variables:
    """The labels of a factor are in the order of `levels` or of a Categorical, and otherwise sorted.

    Examples:
        >>> table = table_of({"y": [1.5, None, 3, 4], "Arm": ["b", "a", "a", "b"]}, (), FileOptions())
        >>> found = variables_in(table, ["y"], ["arm"], FileOptions())
        >>> found.numbers[:, 0], found.factors[0].labels, found.factors[0].codes, found.dropped
        (array([1.5, 3. , 4. ]), ('a', 'b'), array([1, 0, 1]), 1)
    """
    everything = columns_of(table, getattr(options, "levels", {}), {})
    columns = [everything[table.find(name)] for name in (*measurements, *factors)]
    if twice := next((column for column in columns if columns.count(column) > 1), None):
        raise InputError(f"{twice} is named more than once.")
    numeric, labelled = columns[: len(measurements)], columns[len(measurements) :]
    rows = complete_rows(table, numeric, labelled)
    coded = ((column.name, *factor_of(column, rows)) for column in labelled)
    return Variables(
        tuple(column.name for column in numeric),
        np.array([column.numbers[rows] for column in numeric]).reshape(len(numeric), int(rows.sum())).T,
        tuple(Factor(name, tuple(labels), codes) for name, labels, codes in coded),
        rows,
        table.removed(column.place for column in columns),
    )


def complete_rows(table: Table, numeric: Sequence[Column], labelled: Sequence[Column]) -> Array:
    """True for each row that has a value in all these columns. A cell that may or may not be missing is asked about."""
    columns = [*numeric, *labelled]
    gaps = [*(np.isnan(column.numbers) for column in numeric), *(column.is_missing for column in labelled)]
    lacking = np.sum([np.zeros(len(table.frame)), *gaps], axis=0)
    if not (rows := lacking == 0).any():
        raise InputError(f"no row of {table.label} has a value in each of {table.listing([c.place for c in columns])}.")
    for place, (column, own) in enumerate(zip(columns, gaps, strict=True)):
        # A row that lacks another value is left out whatever this cell means.
        column.require_plain(lacking == own, as_labels=place >= len(numeric))
    return np.asarray(rows)
