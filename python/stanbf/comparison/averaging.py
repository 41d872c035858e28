"""Estimates and draws that are averaged over models, by their posterior probabilities."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stanbf.comparison.model_space import ModelSpace, Moments
from stanbf.comparison.terms import Quantity
from stanbf.core.arrays import Array, Generator
from stanbf.core.errors import InputError
from stanbf.core.files import digest
from stanbf.core.result import Omitted
from stanbf.engine.draws import Draws, display_name
from stanbf.fit.evidence import Evidence
from stanbf.posterior.estimates import NOT_FINITE, ParameterEstimate, columns_by_variable, repeats_in, summarised

# Bounds the memory that the mixed draws take.
_AT_ONCE = 100


@dataclass(frozen=True, kw_only=True)
class WithZero:
    """The average over all models, with the value at 0 in those that lack it. `mcse` is the error of the mean."""

    mean: float
    mcse: float
    sd: float
    sd_mcse: float


@dataclass(frozen=True, kw_only=True)
class Averaged(ParameterEstimate):
    """The posterior given that the model is one of those that have the value. Its interval needs their draws.

    Attributes:
        sources: What the value is called in each model, or None where it is absent.
        probability: The posterior probability of the models that have it.
        with_zero: Absent if every model has the value, or if 0 cannot stand for its absence.
    """

    sources: tuple[str | None, ...]
    probability: float
    probability_mcse: float
    with_zero: Omitted[WithZero] = None


def averages_of(
    quantities: Sequence[Quantity], models: Sequence[Evidence], space: ModelSpace, mass: float
) -> tuple[Averaged, ...]:
    """One for each quantity, in order."""
    by_owners = defaultdict(list)
    for quantity in quantities:
        by_owners[tuple(quantity.estimates)].append(quantity)
    fits = [model.made_from for model in models]
    columns = [_columns(fit.in_order) if fit and fit.in_order else {} for fit in fits]
    found: dict[str, Averaged] = {}
    for owners, group in by_owners.items():
        for start in range(0, len(group), _AT_ONCE):
            batch = group[start : start + _AT_ONCE]
            intervals = _from_draws(batch, models, columns, space.among(owners), mass)
            found |= {each.name: each for each in _averaged(batch, intervals, space)}
    return tuple(found[quantity.name] for quantity in quantities)


def mixed_draws(
    averages: Sequence[Averaged], models: Sequence[Evidence], probabilities: Array, absent: float, seed: int | None
) -> Any:
    """A DataTree in which each draw comes from one model. `sample_stats.model` has that model's name."""
    if saved := [model.name for model in models if model.diagnostics and not model.made_from]:
        raise InputError(f"{saved[0]} is a saved result, which keeps no draws. Compare its program instead.")
    if not averages:
        raise InputError("the models have no parameters that can be averaged. Match them up with `terms`.")
    draws = [model.made_from.in_order if model.made_from else None for model in models]
    picks = _picks([each for each in draws if each], probabilities, _generator(models, seed))
    values = np.full((*picks.shape, len(averages)), absent)
    for place, own in enumerate(draws):
        columns, (chain, draw) = _columns(own) if own else {}, np.nonzero(picks == place)
        for number, average in enumerate(averages):
            if own and (source := average.sources[place]):
                values[chain, draw, number] = own.values[chain, draw, columns[source]]
    return _as_datatree(averages, values, draws, np.array([model.name for model in models])[picks])


def _as_datatree(averages: Sequence[Averaged], values: Array, draws: list[Draws | None], models: Array) -> Any:
    """A variable keeps its shape if all of it is there. Terms, and values picked from a variable, are scalars."""
    from arviz_base import from_dict

    places = {average.name: place for place, average in enumerate(averages)}
    posterior: dict[str, Array] = {}
    for own in filter(None, draws):
        for columns in columns_by_variable(own).values():
            labels = tuple(own.columns[column] for column in columns)
            if all(display_name(label) in places for label in labels):
                taken = [places.pop(display_name(label)) for label in labels]
                posterior |= Draws(labels, values[:, :, taken]).variables()
    # A slash would name a group within the tree.
    posterior |= {name.replace("/", "_"): values[:, :, place] for name, place in places.items()}
    return from_dict({"posterior": posterior, "sample_stats": {"model": models}})


def _averaged(batch: list[Quantity], intervals: list[ParameterEstimate], space: ModelSpace) -> Iterator[Averaged]:
    """For quantities that the same models have. The moments come from the models' own, and so need no draws."""
    owners, count = list(batch[0].estimates), len(space.log_ml)
    table = np.zeros((4, count, len(batch)))
    for place in owners:
        rows = [(e.mean, e.mcse, e.sd, e.sd_mcse) for e in (quantity.estimates[place] for quantity in batch)]
        table[:, place] = np.array(rows, dtype=float).T
    with np.errstate(over="ignore", invalid="ignore"):
        given, overall = space.among(owners).average(Moments(*table[:, owners])), space.average(Moments(*table))
    inclusion = space.inclusion("", np.isin(range(count), owners)) if len(owners) < count else None
    for number, (quantity, interval) in enumerate(zip(batch, intervals, strict=True)):
        is_finite = bool(np.isfinite(given.sd_mcse[number]))
        if is_finite:
            estimate = replace(interval, **_numbers(given, number))
        else:
            estimate = ParameterEstimate(name=quantity.name, hdi_prob=interval.hdi_prob, note=NOT_FINITE)
        others = {each.called for each in quantity.estimates.values()}
        estimate = replace(estimate, called=others.pop() if len(others) == 1 else None)
        has_zero = inclusion and quantity.may_be_zero and is_finite
        yield Averaged(
            **vars(estimate),
            sources=tuple(quantity.estimates[place].name if place in owners else None for place in range(count)),
            probability=inclusion.posterior_probability if inclusion else 1.0,
            probability_mcse=inclusion.posterior_probability_mcse if inclusion else 0.0,
            with_zero=WithZero(**_numbers(overall, number)) if has_zero else None,
        )


def _numbers(moments: Moments, place: int) -> dict[str, Any]:
    parts = {"mean": moments.mean, "mcse": moments.mean_mcse, "sd": moments.sd, "sd_mcse": moments.sd_mcse}
    return {name: float(values[place]) for name, values in parts.items()}


def _from_draws(
    batch: list[Quantity], models: Sequence[Evidence], columns: list[dict[str, int]], among: ModelSpace, mass: float
) -> list[ParameterEstimate]:
    """Estimates from a mixture of the draws, for their intervals. They have no numbers if a model has no draws."""
    owners = list(batch[0].estimates)
    if len(owners) == 1:
        return [replace(quantity.estimates[owners[0]], name=quantity.name) for quantity in batch]
    fits = [fit for place in owners if (fit := models[place].made_from)]
    draws = [fit.in_order for fit in fits if fit.in_order]
    if len(draws) < len(owners):
        notes = [next(filter(None, (each.note for each in quantity.estimates.values())), None) for quantity in batch]
        return [ParameterEstimate(name=q.name, hdi_prob=mass, note=note) for q, note in zip(batch, notes, strict=True)]
    picks = _picks(draws, among.probabilities, _generator(models, None))
    values = np.empty((*picks.shape, len(batch)))
    for number, (place, own) in enumerate(zip(owners, draws, strict=True)):
        chain, draw = np.nonzero(picks == number)
        wanted = [columns[place][quantity.estimates[place].name] for quantity in batch]
        values[chain, draw] = own.values[chain[:, None], draw[:, None], wanted]
    return list(summarised([quantity.name for quantity in batch], values, mass, max(map(repeats_in, fits))))


def _picks(draws: Sequence[Draws], probabilities: Array, rng: Generator) -> Array:
    """The model of each draw, (chain, draw), in the shape that all have. Each gets its share, to within one draw."""
    chains, length = np.min([each.values.shape[:2] for each in draws], axis=0)
    spaced = (np.arange(chains * length) + rng.random()) / (chains * length)
    picks = np.searchsorted(np.cumsum(probabilities)[:-1], spaced, side="right")
    return np.asarray(rng.permutation(picks).reshape(chains, length))


def _generator(models: Sequence[Evidence], seed: int | None) -> Generator:
    """Without a seed, one follows from those of the models."""
    return np.random.default_rng(int(digest(*(str(m.seed) for m in models))[:8], 16) if seed is None else seed)


def _columns(draws: Draws) -> dict[str, int]:
    return {display_name(column): place for place, column in enumerate(draws.columns)}
