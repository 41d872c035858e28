"""The values of a formula's variables, in the rows of the table that have them all."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.options.table import LabelOptions
from stanbf.engine.data import Gaps, TableReading
from stanbf.formulas.syntax import Syntax, parse_formula
from stanbf.formulas.variables import Variable
from stanbf.hypotheses.expression import Expression
from stanbf.tables.coding import factor_of, stated_order
from stanbf.tables.columns import Column, columns_of
from stanbf.tables.table import Table
from stanbf.tables.variables import Factor, complete_rows, table_of

# The squares of a three-way interaction must fit in a float.
MAX_SIZE = 1e50


@dataclass(frozen=True)
class Labels(Factor):
    """A factor whose first label is the lowest. Unless it `is_in_order`, they were only sorted."""

    is_in_order: bool = False


@dataclass(frozen=True)
class Rows:
    """A table under a formula. `kept` is True for each row that has every value."""

    syntax: Syntax
    table: Table
    columns: dict[str, Column]
    kept: Array

    @classmethod
    def read(cls, formula: str, source: Any, options: LabelOptions, *, may_have_labels: bool) -> "Rows":
        """`may_have_labels` is whether the outcome may be labels, and not only numbers."""
        table = table_of(source, parse_formula(formula).columns, options)
        syntax = parse_formula(formula, lambda name: table.names[table.find(name)])
        everything = columns_of(table, options.levels, {})
        found = cls(syntax, table, {name: everything[table.find(name)] for name in syntax.columns}, np.empty(0))
        outcome, right = syntax.outcome, syntax.right
        for each in (*right.predictors, *right.groups, *right.offsets):
            # A change from a baseline may be explained by that baseline.
            if each.name == outcome.name or (len(set(outcome.columns)) == 1 and outcome.columns[0] in each.columns):
                raise InputError(
                    f"`{outcome.name}` is the outcome, so `{each.name}` cannot be a predictor or a group too."
                )
        # An outcome of words is read as labels under any family, which can then say what it needs.
        is_words = not any(table.is_numeric(table.find(name)) for name in outcome.columns)
        has_labels = (may_have_labels or is_words) and found.has_labels(outcome, is_an_outcome=True)
        of_outcome = [outcome] if has_labels else []
        labelled = [*of_outcome, *filter(found.has_labels, right.predictors), *right.groups]
        numeric = [each for each in (outcome, syntax.trials, *right.predictors, *right.offsets) if each]
        as_numbers = [name for each in numeric if each not in labelled for name in each.columns]
        kept = complete_rows(
            table,
            [found.columns[name] for name in dict.fromkeys(as_numbers)],
            list(dict.fromkeys(map(found.column_of, labelled))),
        )
        return replace(found, kept=kept)

    @property
    def count(self) -> int:
        """How many are used."""
        return int(self.kept.sum())

    @property
    def reading(self) -> TableReading:
        """The record of which rows were left out."""
        gaps = (Gaps(name, int(column.is_missing.sum())) for name, column in self.columns.items())
        return TableReading(
            table=self.table.label,
            rows=len(self.kept),
            rows_left_out=len(self.kept) - self.count,
            missing=tuple(each for each in gaps if each.rows),
            removed=self.table.removed(column.place for column in self.columns.values()),
        )

    def spelling(self, name: str) -> str:
        """A column's heading. A name that the table lacks is left as it is."""
        place = self.table.search(name)
        return name if place is None else self.table.names[place]

    def column_of(self, variable: Variable) -> Column:
        """The one column of a variable that holds labels."""
        if variable.wrapper not in ("", "factor") or not variable.arguments[0].column:
            raise InputError(f"`{variable.text}` cannot be a factor or a group. Give its labels a column of their own.")
        return self.columns[variable.arguments[0].column]

    def has_labels(self, variable: Variable, *, is_an_outcome: bool = False) -> bool:
        """Whether it is a factor, and not a measurement."""
        if variable.wrapper or variable.text.endswith(")"):
            return variable.wrapper == "factor"
        column = self.column_of(variable)
        return (
            bool(column.levels or stated_order(column) or not column.is_numeric)
            if is_an_outcome
            else column.holds_labels
        )

    def labels(self, variable: Variable) -> Labels:
        """Those that occur, in their stated or usual order if they have one."""
        column = self.column_of(variable)
        labels, codes = factor_of(column, self.kept)
        order = [label for label in stated_order(column, labels) or () if label in labels]
        if len(order) < len(labels):
            return Labels(variable.name, tuple(labels), codes, column.is_numeric)
        return Labels(variable.name, tuple(order), np.array(list(map(order.index, labels)))[codes], True)

    def numbers(self, variable: Variable) -> Array:
        """Those of a measurement."""
        values = self.evaluated(variable, variable.arguments[0])
        if values.any() and not 1 / MAX_SIZE <= np.abs(values).max() <= MAX_SIZE:
            raise InputError(
                f"the size of `{variable.name}` must be from {1 / MAX_SIZE:g} to {MAX_SIZE:g}. Change its unit."
            )
        if variable.wrapper in ("center", "scale"):
            values = values - values.mean()
        return np.asarray(values / values.std(ddof=1) if variable.wrapper == "scale" and values.any() else values)

    def evaluated(self, variable: Variable, argument: Expression) -> Array:
        """One of a variable's arguments, in each row."""
        with np.errstate(all="ignore"):
            values = argument.evaluate({name: self.columns[name].numbers[self.kept] for name in argument.columns})
        values = np.broadcast_to(values, self.count)
        self.refuse(variable, ~np.isfinite(values), f"gives no finite value of `{variable.text}`")
        return values

    def refuse(self, variable: Variable, is_faulty: Array, complaint: str) -> None:
        """If any row that is used is faulty, raise an error that shows the variable's first cell in it."""
        if is_faulty.any() and not variable.columns:
            raise InputError(f"`{variable.text}` {complaint}.")
        in_the_table = np.zeros(len(self.kept), dtype=bool)
        in_the_table[self.kept] = is_faulty
        for name in variable.columns[:1]:
            self.columns[name].refuse(in_the_table, complaint)
