"""The Bayes factor of each term of a formula."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from stanbf.core import progress, time_limit
from stanbf.core.diagnostics import as_problem
from stanbf.core.errors import InputError, TimeLimitError
from stanbf.core.options.base import Names, Options, Words
from stanbf.core.options.estimates import EstimateOptions
from stanbf.core.options.groups import Observed, PriorOptions, Settings
from stanbf.core.options.table import LabelOptions, TableOptions
from stanbf.core.wording import worded
from stanbf.engine.data import Data, read_data
from stanbf.engine.source import read_code
from stanbf.engine.workers import side_by_side
from stanbf.fit.command import EvidenceInput, evidence
from stanbf.fit.evidence import Evidence, fits_of, resting_on
from stanbf.formulas.families import NAMES, family_named
from stanbf.formulas.identifiers import Identifiers
from stanbf.formulas.outcome import read_outcome
from stanbf.formulas.predictive import prior_predictive
from stanbf.formulas.program import data_of, program_of
from stanbf.formulas.project import MODEL, write_project
from stanbf.formulas.questions import Question, questions_of
from stanbf.formulas.regression import Regression
from stanbf.formulas.result import Formula, PriorInForce, TermTest
from stanbf.formulas.rows import Rows
from stanbf.formulas.specification import specify
from stanbf.formulas.stated import Stated
from stanbf.formulas.syntax import name_of
from stanbf.formulas.widths import under_other_widths
from stanbf.hypotheses.bayes_factor import Tested
from stanbf.hypotheses.command import HypothesisInput, hypothesis
from stanbf.marglik.problems import Problem
from stanbf.posterior.estimates import ParameterEstimate


class FormulaInput(Options):
    """A formula, its table, and what to test."""

    in_order: ClassVar[tuple[str, ...]] = ("formula", "data")

    formula: Annotated[str, Words("FORMULA", positional=True)] = Field(
        description='In the notation of lme4, such as "y ~ a * b + (1 + a | subject) + (1 | item)"'
    )
    data: Annotated[Any, Words("TABLE")] = Field(
        description="CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, it may also be a data frame"
    )
    family: str = Field(default="normal", description=f"The outcome's distribution: {', '.join(NAMES)}")
    link: Literal["logit", "probit", "log", "identity"] | None = Field(
        default=None, description="For a Bernoulli, binomial or ordinal outcome, probit in place of logit"
    )
    test: Annotated[Names, Words("TERM", many=True)] = Field(
        default=(), description='Such as a, a:b, "(1 | item)" or "(0 + a | subject)". By default, every fixed term'
    )
    prior: Annotated[Names, Words('"NAME ~ PRIOR"', many=True)] = Field(
        default=(),
        description="For a term, Intercept, sd, cor, sigma or another parameter, in the data's units on the scale of "
        'the link, such as "a ~ normal(0, 0.5)"',
    )
    hdi: float = EstimateOptions.model_fields["hdi"]  # type: ignore[assignment]
    write: Annotated[Any, Words("DIR")] = Field(
        default=None, description="Write the Stan programs, their data and a stanbf.toml in this folder"
    )
    overwrite: bool = Field(default=False, description="Replace files that exist")

    @field_validator("prior", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return [f"{name} ~ {prior}" for name, prior in value.items()] if isinstance(value, Mapping) else value


def formula(given: FormulaInput, table: LabelOptions, settings: Settings) -> Formula:
    """Test the terms of a regression or a mixed model that a formula gives.

    Each Bayes factor is for the model against the same without one term.

    Examples:
        >>> import stanbf
        >>> trial = {"cured": [0, 0, 0, 0, 1, 1, 1, 1], "dose": [1, 2, 3, 4, 5, 6, 7, 8]}
        >>> result = stanbf.formula("cured ~ dose", trial, family="bernoulli", seed=1)
        >>> result.tests[0].term, round(result.tests[0].log_bf10, 1)
        ('dose', 1.7)
    """
    model, rows = model_and_rows(given, table)
    outcome = model.outcome
    questions, stems = questions_of(model, rows, given.test), Identifiers()
    nulls = {question: f"{stems.new(f'without {question.term}').lower()}.stan" for question in dict.fromkeys(questions)}
    programs = {MODEL: program_of(model)}
    programs |= {name: program_of(model.without(each.parameters), each.term) for each, name in nulls.items()}
    data = Data(read_data(data_of(model)).values, rows.table.label, rows.reading)
    if given.write is not None:
        by_term = {question.term: name for question, name in nulls.items()}
        write_project(given.write, programs, data.values, by_term, overwrite=given.overwrite)
        progress.say(f"The programs and their data are in {given.write}.")
    fits = _Fits(programs, data, settings, EstimateOptions(hdi=given.hdi))
    full, tests, null_models = fits.answers(nulls)
    untested = {} if given.test else {name_of(term): worded(why) for term, why in model.untestable.items() if term}
    result = Formula(
        formula=model.formula,
        family=outcome.family.name,
        link=outcome.family.link.name,
        rows=rows.count,
        dropped=rows.reading.rows_left_out,
        groups={group.labels.name: len(group.labels.labels) for group in model.groups},
        outcome_labels=outcome.labels,
        tests=tuple(tests[question] for question in questions),
        not_tested=untested,
        priors=tuple(
            PriorInForce(each.name, str(each.prior), each.meaning, each.source or "stated") for each in model.parameters
        ),
        predictive=prior_predictive(model, settings.seed),
        parameters=tuple(_estimates(model, full)),
        programs=programs,
        models=(full,),
        null_models=tuple(null_models),
    )
    own = [
        problem.of(test.term) for test in tests.values() for problem in test.problems if problem not in full.problems
    ]
    return replace(resting_on(result, [full], settings), problems=(*full.problems, *own))


def model_and_rows(given: FormulaInput, table: LabelOptions) -> tuple[Regression, Rows]:
    """All that comes before any Stan program."""
    family = family_named(given.family, given.link)
    may_have_labels = family.support in ("binary", "successes", "ordinal")
    rows = Rows.read(given.formula, given.data, table, may_have_labels=may_have_labels)
    outcome = read_outcome(rows, family)
    stated = Stated.read(given.prior, rows, outcome.family)
    return specify(" ".join(given.formula.split()), rows, outcome, stated), rows


@dataclass(frozen=True)
class _Fits:
    """Fits a formula's programs, by their names."""

    programs: dict[str, str]
    data: Data
    settings: Settings
    estimates: EstimateOptions

    def answers(self, nulls: dict[Question, str]) -> tuple[Evidence, dict[Question, TermTest], list[Evidence]]:
        """The whole model's fit, each test, and the fits of those smaller models that were needed."""
        points = {question: text for question in nulls if (text := question.point_null)}
        others = [question for question in nulls if question not in points]
        steps: list[Callable[[], Any]] = [
            partial(self._whole, list(points.values())),
            *(partial(self._null, nulls[each]) for each in others),
        ]
        (full, at_zero), *rest = side_by_side(lambda step: step(), steps)
        tested = dict(zip(points, at_zero, strict=False))
        # Where the fit is sound but a point null falls short, the smaller model is fitted after all.
        failed = [each for each in points if each not in tested or (full.reliable and not self._serves(tested[each]))]
        rest += side_by_side(self._null, [nulls[each] for each in failed])
        fitted: dict[Question, Any] = dict(zip([*others, *failed], rest, strict=True))
        tests = {each: _test(each, name, full, fitted.get(each) or tested[each]) for each, name in nulls.items()}
        return full, tests, [each for each in fitted.values() if isinstance(each, Evidence)]

    def _serves(self, tested: Tested) -> bool:
        return tested.reliable and tested.mcse <= (self.settings.mcse or math.inf)

    def _input(self, name: str) -> dict[str, Any]:
        source = read_code(self.programs[name], name)
        values = {key: value for key, value in self.data.values.items() if key in source.inputs}
        return {"model": source, "data": replace(self.data, values=values)}

    def _evidence(self, name: str) -> Evidence:
        given, each = EvidenceInput(**self._input(name)), self.settings.for_each_of_two()
        return evidence(given, PriorOptions(), TableOptions(), each, self.estimates)

    def _null(self, name: str) -> Evidence | Problem:
        """One that runs out of time does not discard the other tests."""
        try:
            with time_limit.share(time_limit.FOR_QUESTIONS):
                return self._evidence(name)
        except TimeLimitError as error:
            return as_problem(error)

    def _whole(self, points: Sequence[str]) -> tuple[Evidence, Sequence[Tested]]:
        """The fit, and the test of each point null, unless none of them can be made."""
        full = self._evidence(MODEL)
        if not points:
            return full, ()
        # A hypothesis shares its error among four integrals. The two of these priors need next to none of it.
        looser = self.settings.changed({"mcse": self.settings.mcse and math.sqrt(2) * self.settings.mcse})
        try:
            given = HypothesisInput(model=full, test=tuple(points))
            return full, hypothesis(given, Observed(), TableOptions(), looser, self.estimates).hypotheses
        except (InputError, TimeLimitError):
            return full, ()


def _test(question: Question, program: str, full: Evidence, found: Tested | Evidence | Problem) -> TermTest:
    problems: tuple[Problem, ...]
    if isinstance(found, Tested):
        log_bf10, mcse, problems = -found.log_bf, found.mcse, found.problems
    elif isinstance(found, Evidence):
        log_bf10, mcse = full.log_ml - found.log_ml, math.hypot(full.mcse, found.mcse)
        problems = (*full.problems, *(problem.of(found.name) for problem in found.problems))
    else:
        log_bf10, mcse, problems = math.nan, math.nan, (found,)
    return TermTest(
        term=question.term,
        log_bf10=log_bf10,
        mcse=mcse,
        subject=question.subject,
        conditions=question.conditions,
        limits=question.limits,
        kept=question.kept,
        method="one fit" if isinstance(found, Tested) else "two fits",
        program=program,
        widths=() if problems else tuple(under_other_widths(fits_of(full)[0], question.parameters, log_bf10, mcse)),
        reliable=not problems,
        problems=problems,
    )


def _estimates(model: Regression, full: Evidence) -> Iterator[ParameterEstimate]:
    """Those of the fit, under the names of the table's columns and levels."""
    names: dict[str, str] = {}
    # The intercept is where each measurement is 0. Any value that holds elsewhere says so, by its variable.
    where: dict[str, str] = {}
    if (intercept := model.intercept) and intercept.size:
        labels = model.outcome.labels
        names = {f"cutpoints[{n}]": f"cutpoint({labels[n - 1]} | {labels[n]})" for n in range(1, len(labels))}
        where["cutpoints"] = "at the centre of the predictors" if "centre" in intercept.meaning else ""
    elif intercept:
        names = {"Intercept": "Intercept"}
    for term in model.fixed:
        variable = term.derived[0] if term.derived else term.coefficient.identifier
        where[variable] = ", ".join(each for each in term.conditions if each.startswith("at "))
        is_a_vector = bool(term.coefficient.size)
        names |= {f"{variable}[{n}]" if is_a_vector else variable: name for n, name in enumerate(term.block.names, 1)}
    for each in model.group_terms:
        names |= {varying.spread.identifier: varying.spread.name for varying in each.varying}
        names |= each.names_of_correlations
    names |= {each.identifier: each.name for each in model.others}
    found = {each.name: each for each in full.parameters}
    for own in (own for own in names if own in found):
        note = found[own].note or where.get(found[own].variable) or None
        yield replace(found[own], name=names[own], called=None, note=note)
