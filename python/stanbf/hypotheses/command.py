"""Bayes factors for hypotheses about the parameters of one program, with no null program."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from stanbf.comparison.comparable import require_proper_posterior
from stanbf.core import progress, store, time_limit
from stanbf.core.conditions import reproducible
from stanbf.core.diagnostics import PRIOR_UNKNOWN
from stanbf.core.errors import InputError, ModelError, TimeLimitError
from stanbf.core.options.base import Names, Words
from stanbf.core.options.estimates import USUAL_ESTIMATES, EstimateOptions
from stanbf.core.options.groups import Observed, PriorOptions, Settings
from stanbf.core.options.table import TableOptions
from stanbf.core.result import Result
from stanbf.core.wording import Option
from stanbf.describe.writer import Writer
from stanbf.engine.data import TableReading
from stanbf.fit.command import EvidenceInput, estimate, prepare
from stanbf.fit.evidence import Evidence, evaluations_after, fits_of, models_of
from stanbf.hypotheses.bayes_factor import ChangedPrior, Sides, Tested, bayes_factor_of, refused
from stanbf.hypotheses.cells import Partition, partition
from stanbf.hypotheses.claims import parse_claim, require_syntax
from stanbf.hypotheses.poles import require_no_pole
from stanbf.hypotheses.prior import Priors
from stanbf.hypotheses.probability import SampledDistribution
from stanbf.hypotheses.quantities import Quantities
from stanbf.inputs.programs import source_of
from stanbf.language.aliases import in_stans_names, shown_name
from stanbf.language.program import Program
from stanbf.language.source import Source
from stanbf.marglik.afresh import Afresh
from stanbf.marglik.regions.common import Whole
from stanbf.marglik.regions.mass import Sampled
from stanbf.posterior.estimates import require_known
from stanbf.posterior.labels import Symmetry, find_symmetry
from stanbf.posterior.meaning import variables_of
from stanbf.priors.integral.constant import Integrated
from stanbf.priors.running.evaluator import valid_points
from stanbf.priors.starts import posterior_of

_EVALUATIONS = 2**16
_MOST_LISTED = 30


@dataclass(frozen=True, kw_only=True)
class Hypotheses(Result):
    """Each hypothesis against the program as it stands, whose fit is the one entry of `models`."""

    hypotheses: tuple[Tested, ...]
    models: tuple[Evidence, ...]

    @classmethod
    def writer(cls) -> Writer:
        """See `Result.writer`."""
        from stanbf.hypotheses.words import WRITER

        return WRITER


class HypothesisInput(EvidenceInput):
    """A program, its data, and the hypotheses."""

    test: Annotated[Names, Words("HYPOTHESIS", many=True)] = Field(
        min_length=1, description='Such as "b[2] = 0", "b[1] > 0", "abs(b[3]) < 0.1" or "m[1] < m[2] < m[3]"'
    )


def hypothesis(
    given: HypothesisInput,
    reading: Observed,
    table: TableOptions,
    settings: Settings,
    estimates: EstimateOptions = USUAL_ESTIMATES,
) -> Hypotheses:
    """Test points, directions, intervals and orders on one Stan program.

    Each Bayes factor is for the hypothesis against the program as it stands.

    Examples:
        With a uniform prior, 2 successes in 9 trials are 360/512 times as likely if the chance is a half.

        >>> import math, stanbf
        >>> project = stanbf.new("coin", "binomial")
        >>> uniform = {"prior_successes": 1, "prior_failures": 1, "p_min": 0, "p_max": 1}
        >>> data = {"trials": 9, "successes": 2, **uniform}
        >>> result = stanbf.hypothesis("coin/binomial.stan", data, test=["p = 0.5", "p < 0.5"], seed=1)
        >>> [round(math.exp(each.log_bf), 2) for each in result.hypotheses]
        [0.7, 1.89]
    """
    as_given, model = given.test, _the_one_named(given.model, given.test)
    if not hasattr(model, "lib_path"):
        source = source_of(model)
        tests = tuple(in_stans_names(text, source) for text in as_given)
        given = given.model_copy(update={"model": model if isinstance(model, Result) else source, "test": tests})
    for text, shown in zip(given.test, as_given, strict=True):
        require_syntax(text, shown)
    checked, draws = prepare(given, PriorOptions(observed=reading.observed, priors="check"), table, settings)
    if not (integrated := checked.integrated):
        raise InputError("a hypothesis needs the program's source, to tell its prior from its likelihood.")
    require_proper_posterior(checked.prior.improper)
    program = integrated.evaluator.program
    for text in given.test:
        _require_stated_order(text, program, checked.model.data.table)
    require_known(estimates.parameters, variables_of(program))
    with integrated.evaluator.density as density, reproducible():
        quantities = Quantities.of(program, density, valid_points(integrated.evaluator, program.terms))
        partitions = [
            _prepared(text, integrated, quantities, shown) for text, shown in zip(given.test, as_given, strict=True)
        ]
    # The error of a Bayes factor has four parts: two integrals under the hypothesis, and two without it.
    each = settings.changed({"mcse": settings.mcse and settings.mcse / 2})
    fitted = estimate(checked, each, draws=draws, estimates=estimates)
    own = tuple(problem for problem in fitted.problems if problem.code != PRIOR_UNKNOWN.code)
    with integrated.evaluator.density, reproducible(), time_limit.share(time_limit.FOR_QUESTIONS):
        posterior, symmetry = _posterior(replace(fitted, problems=own), integrated, each)
        priors = Priors.of(integrated, posterior.quantities, posterior.sampled.draws, settings.seed)

        def run(text: str, cells: Partition) -> Tested:
            with progress.step(f"Testing {text}"), reproducible():
                name = store.name_for("hypothesis", fits_of(fitted)[0].fingerprint, text, each.seed, each.mcse)
                test = partial(bayes_factor_of, text, cells, priors, posterior, symmetry, each)
                return store.kept(name, (Tested, ChangedPrior), test, lambda _: time_limit.has_time_left())

        tested, errors = [], []
        for text, cells in zip(given.test, partitions, strict=True):
            try:
                tested.append(run(text, cells))
            except (InputError, TimeLimitError) as error:
                tested.append(refused(text, error))
                errors.append(error)
        points = [
            (cells.fixed, one)
            for cells, one in zip(partitions, tested, strict=True)
            if cells.fixed and len(cells.contrasts) == 1
        ]

        def at_the_point(text: str) -> Tested:
            cells = _prepared(text, integrated, quantities, text)
            if (known := next((one for fixed, one in points if fixed == cells.fixed), None)) is None:
                known = run(text, cells)
                points.append((cells.fixed, known))
            return known

        tested = [_with_its_sides(*pair, at_the_point) for pair in zip(tested, partitions, strict=True)]
    # One hypothesis that fails does not discard the others, so this raises only if all do.
    if len(errors) == len(tested):
        raise errors[0] if isinstance(errors[0], TimeLimitError) else _about(as_given[0], errors[0])
    tested = [_as_given(one, text, fitted, program.source) for one, text in zip(tested, as_given, strict=True)]
    problems = (*own, *(p.of(one.hypothesis) for one in tested for p in one.problems if p not in own))
    return Hypotheses(
        hypotheses=tuple(tested),
        models=(fitted,),
        problems=problems,
        settings=settings,
        hashes=fitted.hashes,
        versions=fitted.versions,
    )


def _as_given(tested: Tested, text: str, fitted: Evidence, source: Source) -> Tested:
    """Under the user's own names."""
    sides = tested.direction and Sides.named_in(text)
    changed = tuple(replace(each, name=shown_name(each.name, source)) for each in tested.changed_priors)
    fixes = tuple(map(fitted.in_shown_names, tested.fixes))
    return replace(tested, hypothesis=text, direction=sides, fixes=fixes, changed_priors=changed)


def _the_one_named(model: Any, tests: Sequence[str]) -> Any:
    """Of the models in a comparison, the only one that has all that the hypotheses name. Anything else is left."""
    own = [(each, {*(each.variables or ()), *fit.sizes}) for each in models_of(model) for fit in fits_of(each)]
    named = {word for text in tests for word in re.findall(r"\w+", text) if any(word in names for _, names in own)}
    having = [each for each, names in own if named <= names]
    # If they name nothing that any model has, the first is as good as any to say so.
    return having[0] if len(having) == 1 or (having and not named) else model


def _require_stated_order(text: str, program: Program, table: TableReading | None) -> None:
    """Which group `m[1]` stands for is the user's to say, where the groups are words in a table."""
    variables = variables_of(program)
    for name in re.findall(r"([A-Za-z]\w*)\s*\[", text):
        sizes = [program.quote(size.ungrouped) for size in variables[name].sizes] if name in variables else []
        for coding in (each for each in (table.codings if table else ()) if each.sorted_along in sizes):
            listed = ",".join(coding.labels[:_MOST_LISTED]) + (",..." if len(coding.labels) > _MOST_LISTED else "")
            raise InputError(
                f"`{text}` picks out groups of `{coding.columns[0]}` by number, and their labels have no stated order. "
                f"List them with {Option('levels')}. In alphabetical order, that is {coding.columns[0]}={listed}."
            )


def _with_its_sides(tested: Tested, cells: Partition, at_the_point: Callable[[str], Tested]) -> Tested:
    """A direction is also set against its point null. That was not asked for, so where it fails it is left out."""
    if not (sides := Sides.of(tested.hypothesis, cells)):
        return tested
    tested = replace(tested, direction=sides)
    if not tested.reliable:
        return tested
    with suppress(InputError, TimeLimitError):
        point = at_the_point(sides.point)
        if point.reliable and math.isfinite(log_bf := tested.log_bf - point.log_bf):
            # Where both have the error of the whole program's integral, that cancels, so this overstates a little.
            covariance = tested.scatter.covariance(point.scatter) if tested.scatter and point.scatter else 0
            mcse = math.sqrt(max(tested.mcse**2 + point.mcse**2 - 2 * covariance, 0))
            return replace(tested, log_bf_point=log_bf, log_bf_point_mcse=mcse)
    return tested


def _prepared(text: str, integrated: Integrated, quantities: Quantities, as_given: str) -> Partition:
    """The cells of a hypothesis. All that can be found wrong with it before sampling is refused here."""
    claim = parse_claim(text, list(quantities.places))
    try:
        cells = partition(claim)
        if len(points := valid_points(integrated.evaluator, integrated.evaluator.program.terms)) > 3:
            quantities.require_repeatable([name for each in cells.contrasts for name in each.columns], points)
            priors = Priors.of(integrated, quantities, points, 0)
            require_no_pole(cells, priors.marginal(cells.contrasts), priors.quantities, priors.points)
    except InputError as error:
        raise _about(as_given, error) from None
    return cells


def _about(text: str, error: InputError) -> InputError:
    kind = type(error) if isinstance(error, ModelError) else InputError
    return kind(f"cannot test `{text}`: {error.unworded}")


def _posterior(
    fitted: Evidence, integrated: Integrated, settings: Settings
) -> tuple[SampledDistribution, Symmetry | None]:
    """The posterior as the fit integrated it, and the labels that it summed over."""
    density, found, fit = integrated.evaluator.density, integrated.found, fits_of(fitted)[0]
    points, symmetry, seed = fit.points, find_symmetry(density, fit.points), settings.seed
    quantities = Quantities.of(found.program, density, np.concatenate(points))
    target = posterior_of(density, found, np.concatenate(points), np.random.default_rng(seed))
    target = target.starting_also_from(np.array(fit.modes))
    if symmetry:
        target, points = symmetry.confining(target), symmetry.in_order(points)
    may_vanish = bool(integrated.evaluator.lifted) or found.may_vanish("prior") or found.may_vanish("likelihood")
    proposals = fitted.diagnostics.proposals if fitted.diagnostics else 0
    evaluations = evaluations_after(fitted, min(max(proposals, _EVALUATIONS // 4), _EVALUATIONS))
    whole = Afresh(fitted.log_integral, fitted.log_integral_mcse, fitted.problems, points)
    known = Whole(target, whole, quantities.free_names, evaluations, seed)
    numbers = fitted.diagnostics
    overlap = numbers.overlap if numbers and numbers.method == "bridge" and not numbers.few else 0
    sampled = replace(Sampled.of(known, overlap, may_vanish=may_vanish), weighted=fit.weighted_points(target, seed))
    # The error of the whole cancels in a share of its points, which may take that part of the budget too.
    sampled = replace(sampled, weighted_mcse=math.sqrt(2) * settings.mcse) if settings.mcse else sampled
    missed = 2 * (numbers.missed_mass or 0) if numbers else 0
    return SampledDistribution(sampled, whole, quantities, missed), symmetry
