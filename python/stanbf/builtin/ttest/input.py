"""From a table's columns to the one or two samples of a t-test, and from those to t."""

import math
import re
from collections.abc import Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from stanbf.builtin.registry import DataFile
from stanbf.builtin.ttest.exact import MAX_T, GroupSize, TValue
from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.options.base import Names, Number, Options, Words
from stanbf.core.options.table import LabelOptions
from stanbf.core.wording import Option, counted, interface
from stanbf.describe.descriptives import Descriptive
from stanbf.engine.data import Removed
from stanbf.tables.cells import listed
from stanbf.tables.table import Table
from stanbf.tables.variables import table_of, variables_in

Design: TypeAlias = Literal["one sample", "paired", "two samples"]


def _as_sizes(value: Any) -> Any:
    """One size or two. Text such as 1e6 is taken for the number, as it is for a lone whole number."""
    sizes = np.atleast_1d(np.asarray(value, dtype=object)).tolist()
    return [float(size) if re.fullmatch(r"\d+(\.\d*)?[eE]\+?\d\d?", str(size)) else size for size in sizes]


class TTestInput(Options):
    """A table, or its summary."""

    in_order: ClassVar[tuple[str, ...]] = ("data", "columns")

    data: DataFile = None
    columns: Annotated[Names, Words("NAME", many=True)] = Field(
        default=(), description="One column, or two, of which the second is subtracted from the first"
    )
    paired: bool = Field(default=False, description="The two columns are pairs, and not independent samples")
    group: Annotated[str | None, Words("COLUMN")] = Field(
        default=None,
        description="A column with two labels. The second, as sorted or in a factor's order, is subtracted",
    )
    mu: Number = Field(default=0.0, description="The mean, or the difference, at which the effect size is 0")
    t: TValue | None = Field(default=None, description="Student's t, instead of a table")
    n: Annotated[tuple[GroupSize, ...], Words("N", many=True), BeforeValidator(_as_sizes)] = Field(
        default=(), description="Its number of values or of pairs, or the sizes of its two groups"
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        is_table_alone = self.data is not None and self.t is None and not self.n
        is_summary_alone = self.data is None and self.t is not None and bool(self.n)
        if not (is_table_alone or is_summary_alone):
            raise InputError(f"give either a file of data, or both {Option('t')} and {Option('n')}.")
        if self.data is None and (self.columns or self.group is not None or self.mu):
            named = f"{Option('columns')}, {Option('group')} and {Option('mu')}"
            raise InputError(f"{named} are for a file of data, so they cannot go with {Option('t')}.")
        return self

    @model_validator(mode="after")
    def _has_one_design(self) -> Self:
        if len(self.n) > (1 if self.paired else 2):
            raise InputError(f"{Option('n')} takes the number of values or of pairs, or the sizes of two groups.")
        if len(self.columns) > 2:
            is_series = isinstance(self.data, list | tuple | np.ndarray)
            example = (
                'bf_ttest(list(x = x, y = y), c("x", "y"))'
                if interface.get() == "r"
                else 'ttest({"x": x, "y": y}, ["x", "y"])'
            )
            hint = f" Pass two samples as one table: {example}." if is_series else ""
            raise InputError(f"{Option('columns')} takes one column or two, not {len(self.columns)}.{hint}")
        if self.paired and (self.group is not None or len(self.columns) == 1):
            raise InputError(
                f"{Option('paired', True)} needs each pair in one row. Name its two columns with {Option('columns')}, "
                f"and give no {Option('group')}."
            )
        if self.group is not None and len(self.columns) == 2:
            raise InputError(f"{Option('group')} splits one column, so give only one with {Option('columns')}.")
        return self


@dataclass(frozen=True)
class Samples:
    """The values that are tested. For pairs, those are the differences.

    Attributes:
        subject: What the test is about, such as "after minus before".
        values: In the table's order, (row, sample), with NaN where a row has no value for that sample.
        dropped: How many rows lacked a value or, for two columns side by side, how many gaps those have.
    """

    design: Design
    subject: str
    values: Array
    dropped: int
    columns: tuple[str, ...]
    groups: tuple[str, ...] = ()
    headerless: bool = False
    removed: Removed | None = None
    descriptives: tuple[Descriptive, ...] = ()


@dataclass(frozen=True)
class SampleSummary:
    """`difference` is the mean, or that of the first sample minus that of the second. `sd` is pooled."""

    sizes: tuple[int, ...]
    difference: float
    sd: float
    t: float


def read_samples(given: TTestInput, file: LabelOptions) -> Samples:
    """By default, the columns are the table's only numeric one, or its only two if they are paired."""
    columns, group, paired = list(given.columns), given.group, given.paired
    source = given.data if paired or group is not None else _padded(given.data)
    table = table_of(source, [*columns, *([group] if group else [])], file)
    columns = columns or _only_columns(table, group, 2 if paired else 1)
    places = [table.find(name) for name in columns]
    if given.mu or len(set(map(table.unit, places))) > 1:
        for place in places:
            table.require_no_unit(place)
    removed = table.removed([*places, *([table.find(group)] if group else [])])
    samples = _samples(table, columns, group, paired, file)
    names = samples.groups or ((samples.subject,) if paired else samples.columns)
    described = (*samples.descriptives, *map(Descriptive.of, names, samples.values.T))
    return replace(samples, headerless=table.headerless, removed=removed, descriptives=described)


def _samples(table: Table, columns: Sequence[str], group: str | None, paired: bool, file: LabelOptions) -> Samples:
    if group is not None:
        return _by_group(table, columns[0], group, file)
    if len(columns) == 2 and not paired:
        return _side_by_side(table, columns, file)
    found = variables_in(table, columns, (), file)
    subject = " minus ".join(found.names)
    if not paired:
        return Samples("one sample", subject, found.numbers, found.dropped, found.names)
    differences = found.numbers[:, :1] - found.numbers[:, 1:]
    # Differences such as 1.3 - 1.2 and 2.3 - 2.2 are not equal in floating point.
    if len(differences) > 1 and np.ptp(differences) <= 2 * np.spacing(np.abs(found.numbers).max()):
        raise InputError(f"{subject} is {differences[0, 0]:g} in every row, so it has no variance and t is undefined.")
    described = tuple(map(Descriptive.of, found.names, found.numbers.T))
    return Samples("paired", subject, differences, found.dropped, found.names, descriptives=described)


def summarise(values: Array, mu: float) -> SampleSummary | None:
    """Against a difference of `mu`. None if a sample is empty, or none of them varies.

    The values, (row, sample), are scaled and centred first, so that huge and tiny units and offsets lose nothing.
    """
    samples = [column[~np.isnan(column)] for column in values.T]
    if not all(map(len, samples)) or all(sample.min() == sample.max() for sample in samples):
        return None
    unit = math.ldexp(0.5, math.frexp(max(np.abs(sample).max() for sample in samples))[1])
    centred = [sample / unit - sample[0] / unit for sample in samples]
    sizes, signs = tuple(map(len, samples)), (1, -1)
    sd = math.sqrt(sum(len(each) * each.var() for each in centred) / (sum(sizes) - len(sizes)))
    offset = sum(sign * float(sample[0]) / unit for sign, sample in zip(signs, samples, strict=False))
    rest = sum(sign * float(each.mean()) for sign, each in zip(signs, centred, strict=False))
    t = (offset - mu / unit + rest) / (sd * math.sqrt(sum(1 / size for size in sizes))) if sd else math.inf
    return SampleSummary(sizes, (offset + rest) * unit, sd * unit, t)


def summary_of(samples: Samples, mu: float) -> SampleSummary:
    """The summary of samples that can be tested, or else an error that says why they cannot."""
    count, fewest = int(np.sum(~np.isnan(samples.values))), samples.values.shape[1] + 1
    if count < fewest:
        found = counted(count, "complete pair" if samples.design == "paired" else "value")
        raise InputError(f"{samples.subject} has {found}. At least {fewest} are needed to estimate a variance.")
    if (summary := summarise(samples.values, mu)) is None:
        where = " within each group" if samples.design == "two samples" else ""
        raise InputError(f"{' and '.join(samples.columns)}: the values are constant{where}, so t is undefined.")
    if not abs(summary.t) <= MAX_T:
        raise InputError(f"{samples.subject}: t is beyond the limit of {MAX_T:g}. Check {Option('mu')} and the units.")
    return summary


def _padded(source: Any) -> Any:
    """Two samples that are given by name need not have the same length."""
    if not isinstance(source, Mapping) or not all(isinstance(each, Sized) for each in source.values()):
        return source
    return {name: pd.Series(each).reset_index(drop=True) for name, each in source.items()}


def _only_columns(table: Table, group: str | None, count: int) -> list[str]:
    labels = None if group is None else table.find(group)
    others = [place for place in table.places if place != labels]
    places = others if len(others) == count else [place for place in others if table.is_numeric(place)]
    if len(places) != count:
        unpaired = "the column to test, or two," if group is None else "the column to test"
        wanted = "the two paired columns" if count == 2 else unpaired
        raise InputError(f"choose {wanted} with {Option('columns')}. {table.label} has {table.listing()}.")
    return [table.names[place] for place in places]


def _by_group(table: Table, column: str, group: str, file: LabelOptions) -> Samples:
    found = variables_in(table, [column], [group], file)
    (factor,) = found.factors
    if len(factor.labels) != 2:
        has = f"{counted(len(factor.labels), 'group')} with a value of `{found.names[0]}` ({listed(factor.labels)})"
        remedy = f" Choose two with {Option('only')}, or use `anova`." if len(factor.labels) > 2 else ""
        raise InputError(f"column `{factor.name}` of {table.label} has {has}, and a t-test compares two.{remedy}")
    values = np.where(factor.codes[:, None] == np.arange(2), found.numbers, np.nan)
    subject = f"{found.names[0]}, " + " minus ".join(f"{factor.name} {label}" for label in factor.labels)
    return Samples("two samples", subject, values, found.dropped, found.names, factor.labels)


def _side_by_side(table: Table, columns: Sequence[str], file: LabelOptions) -> Samples:
    """Each column loses only its own gaps. The blanks below the shorter one are not gaps."""
    names = tuple(variables_in(table, [column], (), file).names[0] for column in columns)
    if names[0] == names[1]:
        raise InputError(f"{Option('columns')} names `{names[0]}` twice.")
    values = np.column_stack([table.numbers(table.find(name)) for name in names])
    kinds = [len(np.unique(column[~np.isnan(column)])) for column in values.T]
    codes = names[int(np.argmin(kinds))]
    if min(kinds) == 2 and max(kinds) > 4 and table.find(codes) not in map(table.find, file.numbers):
        raise InputError(
            f"`{codes}` has only two values, so it could be a sample or the labels of two groups. For groups, "
            f"give it as {Option('group', codes)}. For a sample, give {Option('numbers', codes)}."
        )
    gaps = sum(int(np.isnan(column[: np.flatnonzero(~np.isnan(column))[-1]]).sum()) for column in values.T)
    return Samples("two samples", " minus ".join(names), values, gaps, names)
