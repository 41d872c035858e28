"""The figures that show draws: traces, and each parameter's prior and posterior. Each model gets its own rows."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanbf.core.arrays import Array
from stanbf.core.result import Result
from stanbf.describe.estimates import first_to_show, readable
from stanbf.describe.plots import BLUE, GREY, ORANGE, literally
from stanbf.engine.draws import Draws, display_name
from stanbf.fit.evidence import Evidence, fits_of, models_of
from stanbf.posterior.estimates import CONSTANT, ParameterEstimate
from stanbf.report.densities import prior_curves, smoothed

_MOST_PANELS, _MOST_CHOSEN = 6, 12
_MOST_TRACED = 2000


@dataclass(frozen=True)
class _Shown:
    """A model, the estimates that get a panel, and the values that hypotheses compare them with."""

    model: Evidence
    estimates: Sequence[ParameterEstimate]
    marks: dict[str, tuple[float, ...]]


def with_draws(result: object) -> list[Evidence]:
    """The models behind a result that have draws to show."""
    return [model for model in models_of(result) if model.made_from and model.made_from.chains and _varying(model)]


def traces(result: Result, models: Sequence[Evidence]) -> Figure:
    """The sampler's chains."""
    return _grid(result, models, _draw_traces, columns=2, height=1.6)


def priors_and_posteriors(result: Result, models: Sequence[Evidence]) -> Figure:
    """Each posterior with its highest-density interval, over the part of its prior that lies near it."""
    return _grid(result, models, _draw_densities, columns=3, height=2.4)


def _grid(
    result: Result, models: Sequence[Evidence], draw: Callable[[_Shown, list[Axes]], None], columns: int, height: float
) -> Figure:
    shown = [_choose(result, model) for model in models]
    columns = min(columns, max(len(each.estimates) for each in shown))
    rows = [math.ceil(len(each.estimates) / columns) for each in shown]
    heights = [0.6 + height * count for count in rows]
    figure = Figure((min(5.4 * columns, 10.8), sum(heights)), layout="constrained")
    parts = figure.subfigures(len(shown), squeeze=False, height_ratios=heights).flat
    for each, part, count in zip(shown, parts, rows, strict=True):
        part.suptitle(each.model.name, **literally(each.model.name))
        panels = [part.add_subplot(count, columns, place + 1) for place in range(len(each.estimates))]
        draw(each, panels)
    return figure


def _varying(model: Evidence) -> list[ParameterEstimate]:
    return [each for each in model.parameters if each.hdi and each.note != CONSTANT]


def _choose(result: Result, model: Evidence) -> _Shown:
    """What the user asked for or tested comes first, and then the shortest variables."""
    marks, varying = result.writer().tested_values(result), _varying(model)
    if model.selection and model.selection.chosen:
        return _Shown(model, varying[:_MOST_CHOSEN], marks)
    sizes = Counter(each.variable for each in varying)
    shortest = sorted(first_to_show(readable(varying, [model]) or varying), key=lambda each: sizes[each.variable])
    ranked = dict.fromkeys([*(each for each in varying if each.name in marks), *shortest])
    return _Shown(model, list(ranked)[:_MOST_PANELS], marks)


def _values(draws: Draws, name: str) -> Array:
    return draws.values[:, :, list(map(display_name, draws.columns)).index(name)]


def _draw_traces(shown: _Shown, panels: list[Axes]) -> None:
    fit = fits_of(shown.model)[0]
    assert fit.chains
    chains = fit.completed(fit.chains, [estimate.variable for estimate in shown.estimates])
    for estimate, axes in zip(shown.estimates, panels, strict=True):
        values = _values(chains, estimate.name)
        kept = np.arange(0, values.shape[1], math.ceil(values.shape[1] / _MOST_TRACED))
        axes.plot(kept + 1, values[:, kept].T, linewidth=0.4, alpha=0.8)
        axes.set_ylabel(estimate.label, **literally(estimate.label))
        axes.set(xlim=(0, values.shape[1]))
    for axes in panels[-2:]:
        axes.set(xlabel="Draw")


def _draw_densities(shown: _Shown, panels: list[Axes]) -> None:
    fit = fits_of(shown.model)[0]
    assert fit.in_order
    draws = {each.name: _values(fit.in_order, each.name).ravel() for each in shown.estimates}
    grids = {name: _range_of(values, shown.marks.get(name, ())) for name, values in draws.items()}
    # Sorted components are not the parameters that the priors are written for.
    priors = {} if fit.relabelled else prior_curves(fit, grids)
    for estimate, axes in zip(shown.estimates, panels, strict=True):
        assert estimate.hdi
        name = estimate.name
        # Values that the parameter cannot take are left out.
        among_the_draws = (draws[name].min() <= grids[name]) & (grids[name] <= draws[name].max())
        possible = (priors.get(name, 1) > 0) | among_the_draws
        grid = grids[name][possible]
        posterior, inside = smoothed(draws[name], grid), (grid >= estimate.hdi[0]) & (grid <= estimate.hdi[1])
        axes.plot(grid, posterior, color=BLUE, linewidth=2, label="Posterior")
        axes.fill_between(
            grid[inside], posterior[inside], color=BLUE, alpha=0.15, label=f"{100 * estimate.hdi_prob:g}% HDI"
        )
        top = posterior.max()
        if name in priors:
            axes.plot(grid, priors[name][possible], color=GREY, linestyle="--", label="Prior")
            top = max(top, min(priors[name].max(), 2 * top))
        for value in set(shown.marks.get(name, ())):
            axes.axvline(value, color=ORANGE, linewidth=1, linestyle=":", label="Tested value")
        label = estimate.label if name in priors else f"{estimate.label} (prior not shown)"
        axes.set_xlabel(label, **literally(label))
        axes.set(ylim=(0, 1.08 * top))
        axes.locator_params(nbins=5)
    panels[0].set(ylabel="Density")
    keys = {label: handle for axes in panels for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    panels[0].figure.legend(keys.values(), keys, loc="outside lower center", ncols=len(keys), frameon=False)


def _range_of(draws: Array, marks: Sequence[float]) -> Array:
    """The posterior with a margin, and any tested values. It is dense within the posterior."""
    low, high = np.quantile(draws, [0.002, 0.995])
    start, stop = min([low, *marks]), max([high, *marks])
    margin = 0.3 * (stop - start)
    return np.union1d(np.linspace(start - margin, stop + margin, 250), np.linspace(low, high, 150))
