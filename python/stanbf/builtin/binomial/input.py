"""Successes and failures, from a table with one trial in each row."""

import os
from collections.abc import Sequence, Sized
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from stanbf.builtin.binomial.exact import Count
from stanbf.builtin.shared.tally import Labels, Tally, read_labels
from stanbf.core.errors import InputError
from stanbf.core.options.base import Options, Words
from stanbf.core.options.table import FileOptions
from stanbf.core.wording import Option, interface
from stanbf.tables.cells import FAILURE_AND_SUCCESS, find_outcome, listed, outcome_key, tidy
from stanbf.tables.counts import count_columns
from stanbf.tables.read import read_table
from stanbf.tables.table import Table
from stanbf.tables.totals import require_no_totals

_OR_TOTALS = f"or give totals with {Option('successes')} and {Option('trials')}"


class BinomialInput(Options):
    """Totals, or a table of trials."""

    in_order: ClassVar[tuple[str, ...]] = ("successes", "trials")

    data: Annotated[Any, Words("FILE", positional=True)] = Field(
        default=None, description="A table with one trial in each row, instead of totals"
    )
    successes: Annotated[Count | None, Words("K")] = Field(default=None, description="The number of successes")
    trials: Annotated[Count | None, Words("N")] = Field(default=None, description="The number of trials")
    column: Annotated[str | None, Words("NAME")] = Field(default=None, description="The table's column of outcomes")
    success: Annotated[Any, Words("VALUE")] = Field(
        default=None, description="The outcome that counts. By default it is 1, +, true or yes"
    )

    @model_validator(mode="before")
    @classmethod
    def _has_no_table_for_a_total(cls, values: dict[str, Any]) -> dict[str, Any]:
        is_table = isinstance(values.get("successes"), Sized | os.PathLike) and "trials" not in values
        if is_table and interface.get() in ("python", "r"):
            raise InputError(f"{Option('successes')} is a total. Pass a file or a list of trials as `data=`.")
        return values

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        is_table_alone = self.data is not None and self.successes is None and self.trials is None
        are_totals_alone = self.data is None and self.successes is not None and self.trials is not None
        if not (is_table_alone or are_totals_alone):
            raise InputError(f"give either a file of trials, or both {Option('successes')} and {Option('trials')}.")
        if self.data is None and (self.column is not None or self.success is not None):
            named = f"{Option('column')} and {Option('success')}"
            raise InputError(f"{named} are for a file of trials, so they cannot go with totals.")
        return self


def read_trials(source: Any, column: str | None, success: str | None, options: FileOptions) -> tuple[Tally, str]:
    """The outcomes in a table with one trial in each row, and the one that is a success, as the table spells it."""
    named = [] if success is None else [str(success)]
    table = read_table(source, [column] if column else [], options, named)
    require_no_totals(table, averages=False)
    place = table.find(column) if column else table.only(_possible_columns(table, named))
    by_code = {f"{number:g}": label for number, label in table.value_labels.get(place, {}).items()}
    named = [by_code.get(each, each) for each in named] if place in table.coded else named
    tally = Tally.of(_read_outcomes(table, place, named), table, place)
    _require_single_trials(table, place, tally)
    return tally, _success(tally.names, named, table.describe(place))


def _possible_columns(table: Table, named: list[str]) -> list[int]:
    """Those that hold the success that the user named, or else a familiar pair. Failing that, all of them."""

    def has_successes(place: int) -> bool:
        keys = {outcome_key(cell) for cell in table.distinct(place) if tidy(cell) not in table.missing}
        if named:
            return outcome_key(named[0]) in keys
        return bool(keys) and any(keys <= set(pair) for pair in FAILURE_AND_SUCCESS)

    return list(filter(has_successes, table.places)) or list(table.places)


def _read_outcomes(table: Table, place: int, named: list[str]) -> Labels:
    """A dash is a missing value beside two outcomes. Beside only one, as in `x` and `-`, it may be the other."""
    labels = read_labels(table, place, named)
    has_dash = "-" in map(outcome_key, table.distinct(place))
    if not has_dash or len(labels.names) > 1 or "-" in map(outcome_key, labels.names):
        return labels
    if not named:
        raise InputError(
            f"{table.describe(place)} holds only {' and '.join([*labels.names, '-'])}, "
            "so a dash could be an outcome or a missing value. "
            f"For an outcome, give {Option('success')}. If missing, write NA."
        )
    return read_labels(table, place, [*named, "-"])


def _require_single_trials(table: Table, place: int, tally: Tally) -> None:
    """Refuse a table that lists each outcome once, beside a column of counts."""
    counted = [other for other in count_columns(table) if other != place]
    if counted and tally.counts.sum() == len(tally.names) > 1:
        raise InputError(
            f"{table.label} looks like a table of counts, in column `{table.names[counted[0]]}`. "
            f"Put one trial in each row, {_OR_TOTALS}."
        )


def _success(outcomes: Sequence[str], named: list[str], column: str) -> str:
    """The value that is a success: the one that the user named, or else the usual one of a familiar pair.

    It has to be among the outcomes, unless there is only one: then every trial may have been a failure.
    """
    keys = set(map(outcome_key, outcomes))
    for success in named or [pair[1] for pair in FAILURE_AND_SUCCESS if keys <= set(pair)]:
        if (found := find_outcome(success, outcomes)) is not None:
            return outcomes[found]
        if len(keys) == 1:
            return success
    absent = f", so {named[0]!r} does not occur" if named else ""
    raise InputError(
        f"{column} holds {listed(outcomes) or 'nothing'}{absent}. "
        f"Say which is a success with {Option('success')}, {_OR_TOTALS}."
    )
