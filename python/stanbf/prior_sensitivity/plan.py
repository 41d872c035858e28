"""From what a user asks for, to each program under each value. Every refusal comes before any sampling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stanbf.comparison.comparable import require_comparable
from stanbf.core.errors import InputError
from stanbf.core.options.groups import ComparisonOptions, Settings
from stanbf.core.options.table import TableOptions
from stanbf.core.wording import Option, abridged
from stanbf.engine.data import Data
from stanbf.engine.draws import Draws
from stanbf.engine.model import Model, point_out_unused_inits
from stanbf.engine.workers import side_by_side
from stanbf.fit.checked import Checked, improper_error
from stanbf.fit.earlier import data_of, inspect_again, result_in
from stanbf.fit.evidence import models_of
from stanbf.inputs.given_draws import draws_for_each, seed_for
from stanbf.inputs.names import Label, distinct_names
from stanbf.inputs.programs import as_datasets, data_for, source_of
from stanbf.language.aliases import aliases_in, unknown_name
from stanbf.language.program import Program
from stanbf.language.source import Source
from stanbf.prior_sensitivity.changes import Change, value_in, varied, widened, with_value
from stanbf.prior_sensitivity.options import SensitivityInput

_UPWARD = (1.4, 2.0, 3.0, 5.0, 7.0, 10.0, 14.0, 20.0, 30.0)
USUAL_FACTORS = (*(1 / factor for factor in reversed(_UPWARD)), 1.0, *_UPWARD)
_MOST_LISTED = 20


@dataclass(frozen=True)
class Side:
    """One program as it stands and, unless it lacks what is changed, under each value."""

    base: Checked
    change: Change | None
    variants: dict[float, Checked]
    draws: Draws | None = None


def plan(
    given: SensitivityInput, reading: ComparisonOptions, table: TableOptions, settings: Settings
) -> tuple[list[Side], list[float]]:
    """Each program, and the values in the order given."""
    items = [item for model in given.models for item in (model if isinstance(model, list | tuple) else [model])]
    items = [each for item in items for each in models_of(item) or [item]]
    if len(items) not in (1, 2):
        raise InputError(f"a sensitivity analysis needs one program or two, not {len(items)}.")
    sources = list(map(source_of, items))
    programs, results = _programs(sources, given, reading), list(map(result_in, items))
    asked = given.for_programs(programs)
    # What is changed in each program, under its own name for that.
    own = [
        each if each and each.name in _candidates(program, each) else None
        for each, program in zip(asked, programs, strict=True)
    ]
    if not any(own):
        raise _unknown_name(programs, next(filter(None, asked)))
    if given.data is None and any(results):
        # A program that stands beside a result takes that result's data.
        given = given.model_copy(
            update={"data": [data_of(each or next(filter(None, results)), None) for each in results]}
        )
    point_out_unused_inits(settings, [program.source for program in programs])
    datasets = _datasets(programs, given, table)

    def build(place: int) -> Model:
        program, data, wanted = programs[place], datasets[place], own[place]
        return Model.of(
            program, _with_a_base_value(program, data, wanted) if wanted and wanted.vary else data, settings.seed
        )

    models, draws = dict(enumerate(side_by_side(build, range(len(programs))))), {}
    if given.draws is not None:
        labels = [Label(source.name, source.path) for source in sources]
        draws = draws_for_each(given.draws, models, distinct_names(labels), labels)

    def prepare(place: int) -> tuple[Checked, Change | None]:
        model = replace(models[place], seed=seed_for(programs[place], draws.get(place), settings.seed))
        named = set(reading.observed) & model.program.inputs_and_parameters()
        base = inspect_again(model, reading, named, results[place])
        if not (wanted := own[place]):
            return base, None
        return base, varied(base, wanted.label, reading.priors) if wanted.vary else widened(base, wanted.label)

    prepared = side_by_side(prepare, range(len(programs)))
    _require_an_answer([base for base, _ in prepared], reading)
    sides = [
        Side(base, change, {change.used: base} if change else {}, draws.get(place))
        for place, (base, change) in enumerate(prepared)
    ]
    values = []
    for value in given.values or _usual_values(programs, sides, next(filter(None, own))):
        try:
            _add_value(sides, value, given, reading)
            values.append(value)
        except InputError:
            # The usual values are only a guess, and may lie beyond the variable's bounds.
            if given.values:
                raise
    if not given.values and len(values) < 2:
        raise InputError(f"{given.option} needs values after `{given.label}`: no multiple of its own value is allowed.")
    return sides, values


def _programs(sources: list[Source], given: SensitivityInput, reading: ComparisonOptions) -> list[Program]:
    if given.widen and reading.priors != "check":
        raise InputError(
            f"{Option('widen')} must normalise each new prior, so it cannot go with {Option('priors', 'as-written')}. "
            f"Put the scale in the data block, and use {Option('vary')}."
        )
    programs = list(map(Program.of, sources))
    if unknown := sorted(set(reading.observed).difference(*(each.inputs_and_parameters() for each in programs))):
        raise InputError(f"{Option('observed', unknown[0])}: no program's data block has such a variable.")
    return programs


def _datasets(programs: list[Program], given: SensitivityInput, table: TableOptions) -> list[Data]:
    """A varied number that the data lack need not be set as well. It then takes its middle value."""
    try:
        return data_for(programs, as_datasets(given.data), table)
    except InputError:
        if not (given.vary and given.values) or given.label != given.name or given.name in table.set:
            raise
    middle = sorted(given.values)[len(given.values) // 2]
    value = int(middle) if middle.is_integer() else middle
    return data_for(programs, as_datasets(given.data), table.changed({"set": table.set | {given.name: value}}))


def _candidates(program: Program, given: SensitivityInput) -> Sequence[str]:
    return program.source.inputs if given.vary else list(program.parameters)


def _unknown_name(programs: list[Program], given: SensitivityInput) -> InputError:
    known = list(dict.fromkeys(name for program in programs for name in _candidates(program, given)))
    if given.widen and aliases_in(programs[0].source) and all(given.name not in each.variables for each in programs):
        return unknown_name(given.label, [each.source for each in programs])
    block = "data" if given.vary else "parameters"
    listed = abridged([f"`{name}`" for name in known], _MOST_LISTED, " and more")
    hint = f"The choices are {listed}." if known else ""
    if found := next((each.variables[given.name] for each in programs if given.name in each.variables), None):
        other = {"data": Option("vary"), "parameters": Option("widen")}.get(found.block)
        hint = f"It is in `{found.block}`, so " + (f"use {other}." if other else f"change what it is made from. {hint}")
    names = " or ".join(program.source.name for program in programs)
    return InputError(f"{given.option}: `{given.name}` is not in the `{block}` block of {names}. {hint}".strip())


def _with_a_base_value(program: Program, data: Data, given: SensitivityInput) -> Data:
    """Data that lack the variable take its middle value. What needs no compile to be refused is refused now."""
    if given.values and given.name not in data.values:
        data = with_value(program, data, given.label, sorted(given.values)[len(given.values) // 2])
    value_in(data, given.label)
    for value in given.values:
        with_value(program, data, given.label, value)
    return data


def _usual_values(programs: list[Program], sides: list[Side], given: SensitivityInput) -> list[float]:
    program, used = next((each, side.change.used) for each, side in zip(programs, sides, strict=True) if side.change)
    if not np.isfinite(used):
        return []
    values = used * np.array(USUAL_FACTORS)
    return list(map(float, np.unique(values.round() if program.variables[given.name].is_whole else values)))


def _add_value(sides: list[Side], value: float, given: SensitivityInput, reading: ComparisonOptions) -> None:
    changed = [(side.variants.get(value) or side.change.at(value)) if side.change else side.base for side in sides]
    try:
        _require_an_answer(changed, reading)
    except InputError as error:
        raise type(error)(f"with `{given.label}` at {value:g}, {error.unworded}") from None
    for side, checked in zip(sides, changed, strict=True):
        if side.change:
            side.variants[value] = checked


def _require_an_answer(models: list[Checked], reading: ComparisonOptions) -> None:
    if len(models) == 2:
        require_comparable(models[0], models[1], reading.same_observations)
    elif models[0].prior.improper:
        raise improper_error(models[0].prior.improper, ", so this model has no marginal likelihood")
