"""Columns as numbers, and labels in their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.wording import Option
from stanbf.engine.data import Coding
from stanbf.language.data_block import Input
from stanbf.tables.cells import FAILURE_AND_SUCCESS, as_text, listed, outcome_key
from stanbf.tables.columns import Column

_ZERO_AND_ONE = (*FAILURE_AND_SUCCESS, ("control", "treatment"), ("control", "treated"), ("incorrect", "correct"))
LARGEST_INT = 2**31 - 1
# Such as 12%, $5 or a date.
_QUANTITY = re.compile(r"\W*\d")


@dataclass(frozen=True)
class Use:
    """A column as a variable reads it. `rows` is True for each row that it takes a value from."""

    variable: Input
    column: Column
    rows: Array

    @property
    def is_binary(self) -> bool:
        """Whether the variable is declared to be 0 or 1."""
        return self.variable.is_whole and (self.variable.lower, self.variable.upper) == (0, 1)

    @property
    def labels(self) -> list[str]:
        """The different values in those rows, in sorted order."""
        return _labels_in(self.column, self.rows)


@dataclass(frozen=True)
class Numbered:
    """The value in every row of each use's column; how many labels there are; and their numbers, if those are new.

    If no one has stated the order of those labels, `question` is what to ask should the model depend on it.
    """

    values: list[Array]
    count: int | None = None
    coding: Coding | None = None
    question: InputError | None = None


def factor_of(column: Column, rows: Array) -> tuple[list[str], Array]:
    """The labels that occur in some rows, in order, and the place among them of each of those rows."""
    labels = _labels_in(column, rows)
    _require_distinct_numbers(column, rows)
    if not (stated := list(column.levels) or _occurring(_categories_of(column), labels)):
        _require_one_spelling(column, labels)
    order = stated or labels
    present, codes = np.unique(_places(column, rows, order)[rows], return_inverse=True)
    return [order[int(place)] for place in present], codes


def stated_order(column: Column, labels: Sequence[str] = ()) -> list[str]:
    """A column's labels from the lowest, if someone chose their order. `labels` such as yes and no have their own."""
    categories = _categories_of(column)
    if column.levels or (categories and _has_chosen_categories(column)):
        return list(column.levels or categories)
    spelt = {outcome_key(label): label for label in labels}
    return [spelt.get(key, key) for key in _usual_pair(labels)] if labels else []


def _usual_pair(labels: Sequence[str]) -> tuple[str, ...]:
    return next((pair for pair in _ZERO_AND_ONE if set(map(outcome_key, labels)) <= set(pair)), ())


def plain_values(use: Use) -> Numbered:
    """A column of measurements or counts, or of two labels that stand for 0 and 1."""
    variable, column = use.variable, use.column
    has_codes = column.place in column.table.coded and not (use.is_binary and np.nanmax(column.numbers) > 1)
    if not column.levels and (column.is_numeric or column.table.is_numeric(column.place) or has_codes):
        column.table.require_no_unit(column.place)
        return Numbered([_checked_numbers(use)])
    labels, first = use.labels, int(variable.lower == 1)
    if not (column.levels or _categories([use])) and all(_QUANTITY.match(label) for label in labels):
        column.table.require_no_unit(column.place)
        column.refuse(use.rows, f"is not a plain number, as {variable} needs")
    keys = set(map(outcome_key, labels))
    order = list(column.levels or _usual_pair(labels) or _categories([use]))
    if len(order or keys) > 2 and not variable.is_whole:
        raise InputError(
            f"{variable} takes numbers, but {column} holds labels: {listed(labels)}. "
            "Declare it as an index, such as `array[N] int<lower=1, upper=J>`, or make a 0/1 column for each label."
        )
    if not order or (len(order) > 2 and not _has_stated_order([use])):
        raise _order_needed(use, labels, first)
    return _numbered([use], order, first)


def group_numbers(uses: Sequence[Use], count: int | None) -> Numbered:
    """Columns whose values run from 1 to the same count. They share one numbering, as home and away teams must.

    `count` is the highest number allowed, if that is known.
    """
    for use in uses:
        _require_distinct_numbers(use.column, use.rows)
    labels = _sorted([label for use in uses for label in use.labels]) if len(uses) > 1 else uses[0].labels
    if levels := next((use.column.levels for use in uses if use.column.levels), None):
        return _numbered(uses, list(levels), 1)
    is_scored, categories = any(use.variable.is_scored for use in uses), _categories(uses)
    if all(use.column.is_numeric for use in uses):
        return _from_numbers(uses, categories, count, is_scored=is_scored)
    if not categories:
        _require_one_spelling(uses[0].column, labels)
    # A label that never occurs counts if it is a possible outcome, or a step on a scale.
    is_a_scale = bool(categories) and uses[0].column.dtype.ordered
    order = categories if is_scored or is_a_scale or count == len(categories) else _occurring(categories, labels)
    question = None if _has_stated_order(uses) and order == categories else _order_needed(uses[0], labels, 1)
    return replace(_all_groups(uses, order or labels, count), question=question)


def _from_numbers(uses: Sequence[Use], categories: list[str], count: int | None, *, is_scored: bool) -> Numbered:
    """Numbers stay as they are if they fit. Otherwise they are numbered afresh, but only if they are identifiers."""
    numbers = np.unique(np.concatenate([use.column.numbers[use.rows] for use in uses]))
    labels = [as_text(number) for number in numbers]
    # This holds too where there are no categories.
    is_a_scale = categories == [str(number + 1) for number in range(len(categories))]
    highest = count or (len(categories) if categories and is_a_scale and is_scored else len(numbers))
    are_positive_whole = bool(numbers[0] >= 1 and not (numbers % 1).any())
    if are_positive_whole and numbers[-1] <= highest and (count or is_a_scale):
        return Numbered([use.column.numbers for use in uses], highest)
    if categories and _has_stated_order(uses):
        return _numbered(uses, categories, 1)
    variable, column = uses[0].variable, uses[0].column
    keep = f"To keep them, give the highest possible value as `{variable.count}` with {Option('set')}. "
    question = InputError(
        f"{variable} runs from 1 to {count or f'`{variable.count}`'}, but {column} holds {listed(labels)}. "
        "The program uses these values or their order, so they are not renumbered unasked.\n"
        f"{keep if are_positive_whole and not count else ''}"
        f"To number them from 1, list every possible value in order with {Option('levels')}."
    )
    if is_scored:
        raise question
    return replace(_all_groups(uses, _occurring(categories, labels) or labels, count), question=question)


def _all_groups(uses: Sequence[Use], labels: list[str], count: int | None) -> Numbered:
    """Where some group has no rows, the labels cannot show which one that is."""
    if count and len(labels) < count:
        raise InputError(
            f"{uses[0].variable} runs from 1 to {count}, but {uses[0].column} has only {listed(labels)}. "
            f"List all {count} labels in order with {Option('levels')}."
        )
    return _numbered(uses, labels, 1)


def _checked_numbers(use: Use) -> Array:
    variable, column, numbers = use.variable, use.column, use.column.numbers
    if variable.is_whole:
        is_odd = (numbers % 1 != 0) | (np.abs(numbers) > LARGEST_INT)
        column.refuse(use.rows & is_odd, f"is not an `int` that Stan can hold, as {variable} must be")
    remedy = f". If it is a code, list the codes for 0 and 1 with {Option('levels')}" if use.is_binary else ""
    if isinstance(variable.lower, int):
        column.refuse(use.rows & (numbers < variable.lower), f"is below the lower bound of {variable}{remedy}")
    if isinstance(variable.upper, int):
        column.refuse(use.rows & (numbers > variable.upper), f"is above the upper bound of {variable}{remedy}")
    return numbers


def _labels_in(column: Column, rows: Array) -> list[str]:
    if column.is_numeric:
        return [as_text(number) for number in np.unique(column.numbers[rows])]
    return _sorted([column.cells[code] for code in np.unique(column.table.codes(column.place)[rows])])


def _numbered(uses: Sequence[Use], order: list[str], first: int) -> Numbered:
    """Give each label its place in the order, counted from `first`."""
    columns = tuple(dict.fromkeys(use.column.name for use in uses))
    values = [first + _places(use.column, use.rows, order) for use in uses]
    return Numbered(values, len(order), Coding(columns, tuple(order), first))


def _places(column: Column, rows: Array, order: list[str]) -> Array:
    """That of every row's label in the order, or NaN. A label's own spelling is preferred, but any other will do."""
    exact = {label: place for place, label in enumerate(order)}
    loose = {outcome_key(label): place for label, place in exact.items()}
    if column.is_numeric:
        distinct, codes = np.unique(column.numbers, return_inverse=True)
        cells = [as_text(number) for number in distinct]
    else:
        cells, codes = column.cells, column.table.codes(column.place)
    places = np.append([exact.get(cell, loose.get(outcome_key(cell), np.nan)) for cell in cells], np.nan)[codes]
    column.refuse(rows & np.isnan(places), f"is not among the levels {listed(order)}")
    return np.asarray(places)


def _categories(uses: Sequence[Use]) -> list[str]:
    """The order that a data frame gives to the labels, if all the columns have the same."""
    orders = {tuple(_categories_of(use.column)) for use in uses}
    return list(orders.pop()) if len(orders) == 1 else []


def _categories_of(column: Column) -> list[str]:
    return [as_text(label) for label in getattr(column.dtype, "categories", ())]


def _has_stated_order(uses: Sequence[Use]) -> bool:
    return _has_chosen_categories(uses[0].column) if _categories(uses) else bool(uses[0].column.levels)


def _has_chosen_categories(column: Column) -> bool:
    """Left to itself, pandas puts categories in alphabetical order."""
    return bool(column.dtype.ordered) or not column.dtype.categories.is_monotonic_increasing


def _occurring(categories: list[str], labels: list[str]) -> list[str]:
    present = set(labels)
    return [label for label in categories if label in present]


def _require_one_spelling(column: Column, labels: list[str]) -> None:
    spelling: dict[str, str] = {}
    for label in labels:
        if (other := spelling.setdefault(outcome_key(label), label)) != label:
            raise InputError(
                f"{column} has both {other!r} and {label!r}, which could be one label or two. "
                f"Spell them alike, or list the different labels with {Option('levels')}."
            )


def _require_distinct_numbers(column: Column, rows: Array) -> None:
    """As labels, 1.1 and 1.10 may be the first and the tenth subject at one site."""
    if not (column.table.as_spelt and column.is_numeric and (column.numbers[rows] % 1).any()):
        return
    spelt = column.table.as_spelt(column.place).loc[column.table.frame.index]
    pairs = pd.DataFrame({"number": column.numbers, "text": spelt.to_numpy()})[rows]
    pairs = pairs.drop_duplicates().sort_values("number")
    if len(alike := pairs["text"][pairs.duplicated("number", keep=False)]):
        raise InputError(
            f"{column} has both {alike.iloc[0]!r} and {alike.iloc[1]!r}, which could be one label or two. "
            "Spell them alike, or put a letter before each label."
        )


def _order_needed(use: Use, labels: list[str], first: int) -> InputError:
    return InputError(
        f"{use.column} holds the labels {listed(labels)}, and it matters to {use.variable} which is {first} "
        f"and which is {first + 1}. List them from lowest to highest with {Option('levels')}, "
        f"in the form {use.column.name}=lowest,...,highest."
    )


def _sorted(labels: list[str]) -> list[str]:
    """Alphabetical whatever the case, with digits read as numbers.

    >>> _sorted(["s10", "S2", "b", "s1", "b"])
    ['b', 's1', 'S2', 's10']
    """

    def key(label: str) -> tuple[list[str | tuple[int, str]], str]:
        parts = re.split(r"([0-9]+)", label.casefold())
        digits = [part.lstrip("0") for part in parts]
        return [(len(digits[i]), digits[i]) if i % 2 else part for i, part in enumerate(parts)], label

    return sorted(set(labels), key=key)
