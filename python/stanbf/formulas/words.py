"""A formula's result, in words."""

import math
from collections.abc import Iterator
from dataclasses import replace

from stanbf.core.wording import counted, worded
from stanbf.describe.document import Caveat, Section, without_empty_columns
from stanbf.describe.estimates import estimates_table
from stanbf.describe.methods import GRADING, at_most, of_fits, of_rows
from stanbf.describe.models import fit_sections
from stanbf.describe.numbers import factor, mark, with_error
from stanbf.describe.sampler import describe_chains
from stanbf.describe.table_reading import table_facts
from stanbf.describe.verdict import evidence, joined
from stanbf.describe.writer import Panel, Writer
from stanbf.formulas import figures
from stanbf.formulas.result import Formula, TermTest
from stanbf.formulas.widths import FACTORS

_MOST_VERDICTS, _MOST_PRIORS = 4, 12


def formula_sentence(result: Formula) -> str:
    """A verdict on each term or, of many, on those with the most evidence."""
    tests = list(result.tests)
    if is_cut := len(tests) > _MOST_VERDICTS:
        tests = sorted(tests, key=lambda test: -test.log_bf10)[: _MOST_VERDICTS - 1]
    first, *rest = map(_verdict, tests)
    others = [f"The other {len(result.tests) - len(tests)} terms had less evidence in their favour."] if is_cut else []
    varying = [test.term for test in tests if test.kept]
    kept = [f"The model without {' or '.join(varying)} kept its random slope."] if varying else []
    return " ".join([f"The data gave {first}.", *(f"They gave {each}." for each in rest), *others, *kept])


def _verdict(test: TermTest) -> str:
    # An average says what it is over in the notes. Any other condition changes what is claimed.
    where = f" {joined(test.conditions)}" if test.conditions and "average" not in test.subject.split()[:2] else ""
    if test.log_bf10 >= 0:
        return evidence(test.log_bf10, test.mcse, f"{test.subject} {test.limits}".strip() + where, "none")
    some = "some" if test.subject.startswith("variation") else f"one {test.limits}".strip()
    return evidence(test.log_bf10, test.mcse, some, f"no {test.subject.removeprefix('an ')}{where}")


def _name(test: TermTest) -> str:
    return test.term + ("" if test.reliable else " (UNRELIABLE)")


def _tests(result: Formula) -> Section:
    rows = [["Term", "BF10", "BF01", "log BF10", "Note"]]
    for test in result.tests:
        kept = [f"still varies by {joined(test.kept)}"] if test.kept else []
        is_known = math.isfinite(test.log_bf10 + test.mcse)
        numbers = [factor(sign * test.log_bf10, test.mcse if is_known else 0) for sign in (1, -1)]
        logs = with_error(test.log_bf10, test.mcse) if is_known else ""
        rows.append([_name(test), *numbers, logs, "; ".join(filter(None, [test.limits, *test.conditions, *kept]))])
    notes = [Caveat(f"{term} was not tested: {why}.") for term, why in result.not_tested.items()]
    title = f"The model against the same without each term{mark(result)}"
    return Section(title, notes, table=without_empty_columns(rows))


def _widths(result: Formula) -> Iterator[Section]:
    rows = [["Term", *(f"× {each:g}" for each in FACTORS)]]  # noqa: RUF001
    for test in (test for test in result.tests if test.widths):
        found = {each.factor: factor(each.log_bf10, each.mcse) for each in test.widths}
        rows.append([test.term, *(found.get(each, "") for each in FACTORS)])
    gaps = "A blank is a width that the draws cannot reach. `stanbf sensitivity` on the written programs can."
    if len(rows) > 1:
        notes = [] if all(all(row) for row in rows) else [worded(gaps)]
        yield Section(
            "BF10 as the term's prior is made narrower or wider", notes, table=rows, kind="widths", part="prior"
        )


def _predicted(result: Formula) -> str:
    found = result.predictive
    low, _, high = (_shown(value, result) for value in found.quantiles)
    first, _, last = (_shown(value, result) for value in found.observed)
    observed = f"is {first}" if first == last else f"is from {first} to {last}"
    return f"The priors put 90% of {found.quantity} between {low} and {high}. In the data it {observed}."


def _shown(value: float, result: Formula) -> str:
    if result.family == "ordinal":
        return result.outcome_labels[int(value) - 1]
    return f"{float(f'{value:.3g}'):g}"


def _priors(result: Formula) -> Section:
    rows = [[each.parameter, each.prior, each.meaning, each.source] for each in result.priors]
    table = [["Parameter", "Prior", "Meaning", "Source"], *rows]
    return Section("Priors, in the data's units", [_predicted(result)], table=table, kind="priors", part="prior")


def _facts(result: Formula) -> list[tuple[str, str]]:
    groups = [f"{counted(count, 'level')} of {name}" for name, count in result.groups.items()]
    labels = [("Outcome", " < ".join(result.outcome_labels))] if result.outcome_labels else []
    return [
        ("Model", f"{result.formula}; {result.family}, {result.link} link"),
        ("Data", ", ".join([counted(result.rows, "row"), *groups])),
        *labels,
        *table_facts(result.models[0].table),
    ]


def _estimates(result: Formula) -> Section:
    title = f"Estimates on the scale of the link{mark(result.models[0])}"
    return Section(title, table=estimates_table(result.parameters), kind="estimates", part="estimates")


def formula_summary(result: Formula) -> Iterator[Section]:
    """The tests, the model and its priors, and the estimates."""
    yield _tests(result).cut_to(None)
    priors = "; ".join(f"{each.parameter} ~ {each.prior}" for each in result.priors[:_MOST_PRIORS])
    more = f"; and {len(result.priors) - _MOST_PRIORS} more" if len(result.priors) > _MOST_PRIORS else ""
    draws = f"{describe_chains([*result.models, *result.null_models])}; seed {result.seed}"
    yield Section(facts=[*_facts(result), ("Priors", priors + more), ("Draws", draws)])
    yield _estimates(result).cut_to(0)


def formula_sections(result: Formula) -> Iterator[Section]:
    """All of those, with what the priors do, and the checks of each fit."""
    yield from (_tests(result), Section("The model", facts=_facts(result), part="data"), _estimates(result))
    yield _priors(result)
    yield from _widths(result)
    fits = [replace(model, table=None) for model in (*result.models, *result.null_models)]
    yield from (each for each in fit_sections(fits) if each.kind != "estimates")


def _methods(result: Formula) -> Iterator[str]:
    groups = "".join(f", {counted(count, 'level')} of {name}" for name, count in result.groups.items())
    yield f"The model was {result.formula}, in the {result.family} family with the {result.link} link"
    yield f"({counted(result.rows, 'row')}{groups})."
    if table := result.models[0].table:
        yield from of_rows(table.removed, table.rows_left_out)
    yield "Any factor had orthogonal sum-to-zero contrasts (Rouder et al., 2012)."
    by_source: dict[str, list[str]] = {}
    for each in result.priors:
        by_source.setdefault(each.source, []).append(f"{each.parameter} ~ {each.prior}")
    parts = [joined(own) + ("" if source == "stated" else f" ({source})") for source, own in by_source.items()]
    yield f"In the data's units on the scale of the link, the priors were {'; '.join(parts)}."
    if set(by_source) - {"stated"}:
        yield "The cited ones are defaults, which take their scale from the data."
    yield "Each term was tested against the same model without it, under the same other priors."
    for test in result.tests:
        if test.conditions:
            yield f"The test of {test.term} was of its effect {joined(test.conditions)}."
        if test.kept:
            yield f"Without {test.term}, the model still let it vary by {joined(test.kept)}."
    if by_density := [test.term for test in result.tests if test.method == "one fit"]:
        yield f"For {joined(by_density)}, the factor was the prior over the posterior density at zero (Dickey, 1971)."
    yield from of_fits([*result.models, *result.null_models])
    yield f"That of a log Bayes factor was {at_most([test.mcse for test in result.tests])}."
    yield GRADING


WRITER = Writer(
    title="Tests of a formula's terms",
    sections=formula_sections,
    sentence=formula_sentence,
    summary=formula_summary,
    methods=_methods,
    panels={
        "robustness": Panel(
            figures.robustness,
            "Each Bayes factor as its term's prior is made narrower or wider, within two Monte Carlo errors.",
            "prior",
            lambda result: "" if any(test.widths for test in result.tests) else "no prior could be widened",
            opens=True,
        ),
        "predictive": Panel(
            figures.predictive,
            "The distribution in each of 50 data sets that were simulated from the priors, beside the data's own.",
            "prior",
            lambda result: "a saved result keeps no simulations" if result.predictive.curves is None else "",
        ),
    },
    of_draws=("estimates", "traces"),
    states_its_priors=True,
)
