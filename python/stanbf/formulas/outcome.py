"""A formula's outcome, checked against its family, and its size on the scale of the link."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.wording import Option
from stanbf.formulas.families import Family, family_named
from stanbf.formulas.rows import Rows
from stanbf.tables.cells import as_text, listed
from stanbf.tables.coding import LARGEST_INT, stated_order

MAX_CATEGORIES = 50


@dataclass(frozen=True)
class Outcome:
    """`labels` are those of a binary outcome's 0 and 1, or of an ordinal one's categories from 1 up."""

    name: str
    family: Family
    values: Array
    offset: Array | None = None
    trials: Array | None = None
    labels: tuple[str, ...] = ()

    @property
    def on_the_link(self) -> Array:
        """A continuous outcome on the scale of the linear predictor, less any offset."""
        return np.asarray(self.family.link.function(self.values) - (0 if self.offset is None else self.offset))

    def spread(self, *, about_zero: bool) -> float:
        """The unit of the default priors. A model with no intercept has to reach the outcome from zero."""
        if not self.family.is_continuous:
            return self.family.link.latent_spread
        values = self.on_the_link
        return float(np.sqrt(np.mean(values**2)) if about_zero else values.std(ddof=1))

    @property
    def centre(self) -> float:
        """The intercept of a model with no predictors, roughly. Half an event keeps it finite."""
        family, offset = self.family, np.zeros(len(self.values)) if self.offset is None else self.offset
        if family.is_continuous:
            return float(self.on_the_link.mean())
        if family.support == "count":
            return math.log(self.values.sum() + 0.5) - float(logsumexp(offset))
        if family.support == "ordinal":
            return float(offset.mean())
        trials = len(self.values) if self.trials is None else self.trials.sum()
        return float(family.link.function((self.values.sum() + 0.5) / (trials + 1)) - offset.mean())


def read_outcome(rows: Rows, family: Family) -> Outcome:
    """Raises InputError if the family cannot give it."""
    variable, trials, offsets = rows.syntax.outcome, rows.syntax.trials, rows.syntax.right.offsets
    offset = np.sum([rows.numbers(each) for each in offsets], axis=0) if offsets else None
    has_trials = bool(trials) or variable.wrapper == "cbind"
    if has_trials and family.support != "successes":
        raise InputError(f"an outcome with trials needs {Option('family', 'binomial')}.")
    if has_trials:
        return Outcome(str(variable.arguments[0]), family, *_successes(rows, offset))
    if family.support in ("binary", "successes"):
        values, labels = _binary(rows)
        return Outcome(variable.name, family_named("bernoulli", family.link.name), values, offset, labels=labels)
    if family.support == "ordinal":
        values, labels = _ordinal(rows)
        return Outcome(variable.name, family, values, offset, labels=labels)
    if variable.wrapper == "factor" or not all(_has_numbers(rows, name) for name in variable.columns):
        raise InputError(
            f"the outcome `{variable.name}` holds labels, but the {family.name} family needs numbers. For two labels, "
            f"give {Option('family', 'bernoulli')}. For more that have an order, give {Option('family', 'ordinal')}."
        )
    values = rows.numbers(variable)
    is_outside, allowed = {
        "real": (~np.isfinite(values), "finite"),
        "positive": (values <= 0, "above 0"),
        "proportion": ((values <= 0) | (values >= 1), "strictly between 0 and 1"),
        "count": (_is_no_count(values), f"a whole number from 0 to {LARGEST_INT:,}"),
    }[family.support]
    rows.refuse(variable, is_outside, f"is outside the {family.name} family, in which `{variable.name}` is {allowed}")
    found = Outcome(variable.name, family, values, offset)
    if family.is_continuous and not np.ptp(found.on_the_link) > 0:
        raise InputError(f"the outcome `{variable.name}` is the same in every row, so there is nothing to explain.")
    return found


def _has_numbers(rows: Rows, name: str) -> bool:
    return rows.table.is_numeric(place := rows.columns[name].place) or place in rows.table.coded


def _is_no_count(values: Array) -> Array:
    return np.asarray((values < 0) | (values % 1 != 0) | (values > LARGEST_INT))


def _successes(rows: Rows, offset: Array | None) -> tuple[Array, Array | None, Array]:
    variable, of_trials = rows.syntax.outcome, rows.syntax.trials
    if of_trials and variable.wrapper == "cbind":
        raise InputError("write either `successes | trials(n)` or `cbind(successes, failures)`, not both.")
    successes, *failures = (rows.evaluated(variable, each) for each in variable.arguments)
    trials = rows.numbers(of_trials) if of_trials else successes + failures[0]
    rows.refuse(variable, _is_no_count(successes), "is not a count of successes")
    rows.refuse(of_trials or variable, _is_no_count(trials), "does not give a count of trials")
    rows.refuse(variable, successes > trials, "is more successes than there are trials")
    return successes, offset, trials


def _binary(rows: Rows) -> tuple[Array, tuple[str, ...]]:
    variable = rows.syntax.outcome
    if not rows.has_labels(variable, is_an_outcome=True):
        values = rows.numbers(variable)
        remedy = (
            f"List the codes for a failure and a success with {Option('levels')}"
            if len(np.unique(values)) <= 2
            else f"For counts of successes, write `{variable.text} | trials(n)`, with {Option('family', 'binomial')}"
        )
        rows.refuse(variable, ~np.isin(values, (0, 1)), f"is not 0 or 1. {remedy}")
        return values, ()
    values, labels = _in_order(rows, "the failure and then the success", most=2)
    if len(labels) != 2:
        raise InputError(f"a binary outcome needs two labels, but `{variable.name}` has {listed(list(labels))}.")
    return values, labels


def _ordinal(rows: Rows) -> tuple[Array, tuple[str, ...]]:
    variable = rows.syntax.outcome
    if rows.has_labels(variable, is_an_outcome=True):
        values, labels = _in_order(rows, "every category from the lowest to the highest")
    else:
        distinct, values = np.unique(rows.numbers(variable), return_inverse=True)
        labels = tuple(map(as_text, distinct))
        if 2 < len(labels) <= MAX_CATEGORIES and not np.allclose(np.diff(distinct), distinct[1] - distinct[0]):
            raise InputError(
                f"`{variable.name}` has the values {listed(list(labels))}, and a gap among them may be a category that "
                f"no one chose. List every category in order with {Option('levels')}."
            )
    if not 2 <= len(labels) <= MAX_CATEGORIES:
        raise InputError(
            f"an ordinal outcome has 2 to {MAX_CATEGORIES} categories, but `{variable.name}` has {len(labels):,}."
        )
    return values + 1, labels


def _in_order(rows: Rows, wanted: str, most: int = 0) -> tuple[Array, tuple[str, ...]]:
    """Each row's place among the labels, which include any that were listed but do not occur."""
    variable = rows.syntax.outcome
    found = rows.labels(variable)
    if most and len(found.labels) > most:
        raise InputError(f"a binary outcome needs two labels, but `{variable.name}` has {listed(list(found.labels))}.")
    if not found.is_in_order:
        raise InputError(
            f"the outcome `{variable.name}` has the labels {listed(list(found.labels))}, and their order matters. "
            f"List {wanted} with {Option('levels')}, in the form {variable.name}=lowest,...,highest."
        )
    order = stated_order(rows.column_of(variable), list(found.labels))
    order = order if set(found.labels) <= set(order) else list(found.labels)
    return np.array(list(map(order.index, found.labels)))[found.codes], tuple(order)
