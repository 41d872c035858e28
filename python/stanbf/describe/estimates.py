"""The table of a model's estimates."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from stanbf.core.wording import Option, abridged, worded
from stanbf.describe.document import Caveat, Number, Section, without_empty_columns
from stanbf.describe.numbers import mark
from stanbf.fit.evidence import Evidence
from stanbf.posterior.correlations import factor_in
from stanbf.posterior.estimates import CONSTANT, ParameterEstimate

_E = TypeVar("_E", bound=ParameterEstimate)
_MOST_ROWS, _LONGEST = 20, 12
_MOST_NAMED = 5


def estimate_sections(result: Evidence) -> Iterator[Section]:
    """A few of the estimates, or all that were asked for, and where the rest are."""
    if not (selection := result.selection):
        return
    estimates = [*result.parameters, *result.correlations]
    if not selection.chosen:
        estimates = readable(estimates, [result])
    shown = estimates if selection.chosen else first_to_show(estimates)
    notes = list(the_rest(estimates, shown, selection.left_out))
    if selection.ordered_by:
        key = selection.ordered_by
        notes.insert(0, Caveat(f"The labels can switch, so each draw's components are sorted by {key}."))
    if shown or notes:
        yield Section(
            f"Estimates under {result.name}{mark(result)}",
            notes,
            table=estimates_table(shown),
            kind="estimates",
            model=result.name,
            part="estimates",
        )


def readable(estimates: Sequence[_E], models: Sequence[Evidence]) -> list[_E]:
    """Without the entries of a Cholesky factor, whose correlations stand for it, or a matrix's mirror image."""
    factors = {factor_in(each.name) for model in models for each in model.correlations}
    kept = [each for each in estimates if each.variable not in factors]
    # The draws of a correlation are the same whether the program computes it or stanbf does.
    first = {
        (f"{each.mean:.9g}", f"{each.sd:.9g}") if each.sd and "," in each.name else each.name: each
        for each in reversed(kept)
    }
    shown = {each.name for each in first.values()}
    return [each for each in kept if each.name in shown]


def estimates_table(estimates: Sequence[ParameterEstimate]) -> list[list[str]]:
    """A header, and a row for each estimate. No number has more digits than its Monte Carlo error supports."""
    if not estimates:
        return []
    mass = next((each.hdi_prob for each in estimates if each.hdi), estimates[0].hdi_prob)
    rows = [["Parameter", "Mean", "SD", f"{100 * mass:g}% HDI", "Note"]]
    for each in estimates:
        note = each.note or (f"{100 * each.hdi_prob:g}% HDI" if each.hdi and each.hdi_prob != mass else "")
        # A paper needs two digits of the deviation.
        unit, end_error = max((each.sd or 0) / 5, each.mcse or 0), max(each.hdi_mcse or [0])
        ends = (", ".join(rounded(end, error) for end in each.hdi or ()) for error in (end_error, max(end_error, unit)))
        numbers = [
            Number(plus_minus(each.mean, each.mcse), rounded(each.mean, unit)),
            Number(rounded(each.sd, each.sd_mcse), rounded(each.sd, unit)),
            Number(*(own and f"[{own}]" for own in ends)),
        ]
        rows.append([each.label, *numbers, note])
    return without_empty_columns(rows)


def first_to_show(estimates: Sequence[_E]) -> list[_E]:
    """Whole variables, the shortest first, while they fit. They stay in their order, and constants are dropped."""
    varying = [each for each in estimates if each.note != CONSTANT]
    sizes, room, kept = Counter(each.variable for each in varying), _MOST_ROWS, set()
    for variable in sorted(sizes, key=sizes.__getitem__):
        if sizes[variable] <= min(room, _LONGEST):
            room -= sizes[variable]
            kept.add(variable)
    return [each for each in varying if each.variable in kept] or varying[: _MOST_ROWS // 4]


def the_rest(estimates: Sequence[_E], shown: Sequence[_E], left_out: dict[str, int]) -> Iterator[str]:
    """How many values are not shown, and how to see them."""
    rest = Counter(each.variable for each in estimates if each.note != CONSTANT)
    rest = rest - Counter(each.variable for each in shown if each.note != CONSTANT) + Counter(left_out)
    if rest:
        names = abridged(list(rest), _MOST_NAMED, " and others")
        option = Option("parameters", factor_in(first := next(iter(rest))) or first)
        yield worded(f"Not shown: {rest.total():,} more, in {names}. To see them, run with {option}.")


def plus_minus(value: float | None, error: float | None) -> str:
    """A value on any scale, with its error."""
    return f"{rounded(value, error)} ± {rounded(error, error)}" if error else rounded(value, error)


def rounded(value: float | None, error: float | None) -> str:
    """A value on any scale, to the last digit that its error supports.

    >>> rounded(1.23456, 0.004), rounded(1.23456e-9, 4e-12), rounded(123456.0, 400.0)
    ('1.235', '1.235e-09', '123500')
    """
    if value is None or not math.isfinite(value):
        return ""
    if not error or not math.isfinite(error):
        return f"{value + 0.0:.6g}"
    last = math.floor(math.log10(error / 2))
    value = round(value, -last) + 0.0
    if -7 <= last <= 5:
        return f"{value:.{max(-last, 0)}f}"
    return f"{value:.{min(max(math.floor(math.log10(abs(value))) - last, 0), 15)}e}" if value else "0"
