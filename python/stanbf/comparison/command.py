"""Bayes factors and posterior probabilities among two or more models."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Annotated, Any, ClassVar

from pydantic import Field

from stanbf.comparison.comparable import require_comparable
from stanbf.comparison.entries import Entry, entries_of
from stanbf.comparison.loo import cross_validate, require_equal_lengths, require_log_lik
from stanbf.comparison.options import USUAL_COMPARISON, ManyModelOptions
from stanbf.comparison.result import Comparison, tabulate
from stanbf.comparison.terms import read_terms
from stanbf.core.errors import InputError
from stanbf.core.options.base import Options, Positive, Words
from stanbf.core.options.estimates import EstimateOptions
from stanbf.core.options.groups import ComparisonOptions, Settings
from stanbf.core.options.table import TableOptions
from stanbf.core.wording import Option
from stanbf.engine.draws import Draws
from stanbf.engine.model import Model, point_out_unused_inits
from stanbf.engine.stages import in_two_stages
from stanbf.engine.workers import side_by_side
from stanbf.fit.checked import Checked, inspect
from stanbf.fit.command import estimate
from stanbf.fit.evidence import Evidence, fits_of, resting_on
from stanbf.inputs.given_draws import draws_for_each, seed_for
from stanbf.inputs.names import distinct_names, place_of, said_of
from stanbf.inputs.programs import as_datasets, data_for
from stanbf.language.program import Program
from stanbf.language.source import Source
from stanbf.posterior.estimates import estimates_of, is_chosen, point_out_unmatched, require_known
from stanbf.posterior.meaning import variables_of


class CompareInput(Options):
    """The models to compare."""

    in_order: ClassVar[tuple[str, ...]] = ("*models",)

    models: Annotated[tuple[Any, ...], Words("MODEL", many=True, positional=True)] = Field(
        description="Stan programs and saved results, in any mixture. In Python, they may also be results of `evidence`"
    )
    data: Annotated[Any, Words("DATA", many=True)] = Field(
        default=None, description="Stan's JSON or a table: one for all the programs, or one for each"
    )
    prior_probabilities: Annotated[tuple[Positive, ...] | None, Words("P", many=True)] = Field(
        default=None, description="One probability or weight for each model. By default they are equal"
    )
    draws: Annotated[Any, Words("CSV", many=True)] = Field(
        default=None,
        description="CmdStan's files or tables of draws from earlier fits, in any order, instead of sampling. "
        "`NAME=PATTERN` says whose they are. In Python, they may also be one `CmdStanMCMC` or DataTree for each "
        "program, in a list or by name",
    )


def compare(
    given: CompareInput,
    reading: ComparisonOptions,
    table: TableOptions,
    settings: Settings,
    report: ManyModelOptions = USUAL_COMPARISON,
) -> Comparison:
    """Compare Stan programs by their Bayes factors.

    Examples:
        >>> import math, stanbf
        >>> project = stanbf.new("die", "binomial")
        >>> result = stanbf.compare("die/binomial.stan", "die/binomial_null.stan", data="die/data.json", seed=1)
        >>> round(math.exp(result.log_bf10), 1)
        10.7
    """
    files, observed = as_datasets(given.data), set(reading.observed)
    entries = entries_of(given.models, files, observed)
    weights = _weights(given.prior_probabilities, len(entries))
    programs = {place: Program.of(each.model) for place, each in enumerate(entries) if isinstance(each.model, Source)}
    if given.data is None and programs:
        files = [fit.model.data for each in entries for fit in fits_of(each.model)][:1] or files
    # With saved results alone, the data serve only to check an old one again.
    is_read = programs or len(files) != len(entries)
    datasets = dict(zip(programs, data_for(list(programs.values()), files, table) if is_read else (), strict=True))
    labels = [entry.label(datasets.get(place)) for place, entry in enumerate(entries)]
    names = distinct_names(labels, report.names)
    reference = None if report.reference is None else place_of(report.reference, names, labels, "reference")
    terms = read_terms(report.terms, names)
    _check_options(entries, programs, names, observed, report, settings)
    for place, own in enumerate(terms or ()):
        with said_of(names[place]):
            require_known(list(filter(None, own.values())), _variables(entries[place], programs.get(place)), "terms")

    def build(place: int) -> Model:
        with said_of(names[place]):
            return Model.of(programs[place], datasets[place], settings.seed)

    draws: dict[int, Draws] = {}
    if given.draws is not None:
        draws = draws_for_each(
            given.draws, dict(zip(programs, side_by_side(build, list(programs)), strict=True)), names, labels
        )

    def prepare(place: int) -> Checked | Evidence:
        if isinstance(saved := entries[place].model, Evidence):
            return saved
        with said_of(names[place]):
            model = replace(build(place), seed=seed_for(programs[place], draws.get(place), settings.seed))
            return inspect(model, reading.priors, observed & model.program.inputs_and_parameters())

    def require_all_comparable(prepared: list[Checked | Evidence]) -> None:
        for first, second in combinations(map(_renamed, prepared, names), 2):
            require_comparable(first, second, reading.same_observations)
        if report.loo:
            require_equal_lengths(prepared, names)

    def finish(place: int, item: Checked | Evidence) -> Evidence:
        coefficients = filter(None, terms[place].values()) if terms and report.parameters else ()
        wanted = report.changed({"parameters": (*report.parameters, *coefficients)}) if report.parameters else report
        if isinstance(item, Evidence):
            return replace(_summarised_again(item, wanted), name=names[place])
        with said_of(names[place]):
            found = estimate(item, settings.for_each_of_two(), draws=draws.get(place), estimates=wanted)
        return replace(found, name=names[place])

    results = in_two_stages(len(entries), prepare, require_all_comparable, finish)
    point_out_unmatched(report.parameters, [each for result in results for each in result.parameters])
    comparison = tabulate(results, weights, reference, terms, report.hdi)
    comparison = replace(comparison, loo=cross_validate(results) if report.loo else None)
    return resting_on(comparison, results, settings if programs else None)


def _check_options(
    entries: list[Entry],
    programs: dict[int, Program],
    names: list[str],
    observed: set[str],
    report: ManyModelOptions,
    settings: Settings,
) -> None:
    """Refuse, before anything is compiled, those that name what the models do not have."""
    if programs:
        point_out_unused_inits(settings, [program.source for program in programs.values()])
    known = {name for program in programs.values() for name in program.inputs_and_parameters()}
    if programs and (unknown := sorted(observed - known)):
        raise InputError(f"{Option('observed', unknown[0])}: no program's data block has such a variable.")
    variables = [name for place, entry in enumerate(entries) for name in _variables(entry, programs.get(place))]
    require_known(report.parameters, variables)
    for place, entry in enumerate(entries if report.loo else ()):
        require_log_lik(entry.model if isinstance(entry.model, Evidence) else programs[place], names[place])


def _variables(entry: Entry, program: Program | None) -> list[str]:
    if isinstance(entry.model, Evidence):
        return [*(entry.model.variables or ()), *(each.variable for each in entry.model.parameters)]
    return list(variables_of(program)) if program else []


def _renamed(item: Checked | Evidence, name: str) -> Checked | Evidence:
    """A copy for messages, which call a model by its path."""
    if isinstance(item, Evidence):
        return replace(item, model=name)
    assert isinstance(item.model, Model)
    program = replace(item.model.program, source=replace(item.model.program.source, path=name))
    return replace(item, model=replace(item.model, program=program))


def _summarised_again(result: Evidence, wanted: EstimateOptions) -> Evidence:
    """An earlier result under this comparison's options. Without its draws, it keeps the intervals that it has."""
    if not result.selection or not wanted.chosen.keys() & EstimateOptions.model_fields.keys():
        return result
    if result.made_from:
        parameters, selection, fit = estimates_of(result.made_from, wanted, ordered_by=result.selection.ordered_by)
        return replace(result, parameters=parameters, selection=selection, made_from=fit)
    if not wanted.parameters:
        return result
    kept = tuple(each for each in result.parameters if is_chosen(each.name, wanted.parameters))
    return replace(result, parameters=kept, selection=replace(result.selection, chosen=True, left_out={}))


def _weights(probabilities: Sequence[float] | None, count: int) -> list[float]:
    if count < 2:
        raise InputError("a comparison needs two or more models.")
    weights = [1.0] * count if probabilities is None else list(probabilities)
    if len(weights) != count:
        raise InputError(f"{Option('prior_probabilities')} needs one value for each of the {count} models.")
    return [weight / sum(weights) for weight in weights]
