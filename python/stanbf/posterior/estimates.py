"""The posterior mean, deviation and interval of a fitted program's variables."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from stanbf.core import progress
from stanbf.core.arrays import Array
from stanbf.core.conditions import reproducible
from stanbf.core.errors import InputError
from stanbf.core.options.estimates import USUAL_ESTIMATES, EstimateOptions
from stanbf.core.result import Omitted
from stanbf.core.wording import Option
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws, display_name, variable_of
from stanbf.engine.model import Model
from stanbf.language.aliases import shown_names
from stanbf.language.ranges import RangeFinder
from stanbf.language.tree import find_in
from stanbf.posterior.fit import Fit
from stanbf.posterior.labels import find_symmetry
from stanbf.posterior.meaning import Meaning, definitions_of, meanings_of, variables_of
from stanbf.posterior.summaries import mean_repeats, summarise

#: Unless variables are asked for by name, the largest are left out until no more values than this remain.
MOST_VALUES = 2000
CONSTANT, NOT_FINITE = "constant", "not finite in some draws"
# Bounds the memory that one batch of summaries takes.
_VALUES_AT_ONCE = 500_000
_BOOKKEEPING = re.compile(r"log_?lik\w*|lprior")
_PREDICTION = re.compile(r"\w+_(rep|pred|ppc|sim|new)|y(rep|pred)")


@dataclass(frozen=True, kw_only=True)
class ParameterEstimate:
    """One value's posterior. `mcse` is the error of the mean. A value that is not always finite has no numbers.

    Attributes:
        name: As in Stan, such as `b[2]`.
        called: Another name for it, which a comment in the program gives.
        hdi: The shortest interval that has the mass `hdi_prob`.
        note: Why the numbers should not be read in the usual way.
    """

    name: str
    called: Omitted[str] = None
    mean: float | None = None
    mcse: float | None = None
    sd: float | None = None
    sd_mcse: float | None = None
    hdi: tuple[float, float] | None = None
    hdi_mcse: tuple[float, float] | None = None
    hdi_prob: float
    note: Omitted[str] = None

    @property
    def label(self) -> str:
        """What tables and figures call it."""
        return self.called or self.name

    @property
    def variable(self) -> str:
        """The Stan variable that it is a value of."""
        return variable_in(self.name)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which of a program's values have estimates.

    Attributes:
        chosen: The user named them.
        left_out: The size of each variable that was too large.
        ordered_by: In a mixture whose labels can switch, the variable by which each draw's components were sorted.
    """

    chosen: bool = False
    left_out: dict[str, int] = field(default_factory=dict)
    ordered_by: Omitted[str] = None


def estimates_of(
    fit: Fit, options: EstimateOptions = USUAL_ESTIMATES, *, ordered_by: str | None = None
) -> tuple[tuple[ParameterEstimate, ...], Selection, Fit]:
    """The estimates in the order declared, a record of how they were selected, and the fit with their draws."""
    if not fit.draws:
        return (), Selection(), fit
    variables, left_out = _variables_to_estimate(fit, options)
    fit = fit.including(variables)
    draws = fit.in_order
    assert draws
    columns = columns_by_variable(draws)
    places = [place for name in variables for place in columns[name]]
    if options.parameters:
        places = [place for place in places if is_chosen(display_name(draws.columns[place]), options.parameters)]
    found: list[ParameterEstimate] = []
    step, repeats = max(_VALUES_AT_ONCE // draws.values[:, :, 0].size, 1), repeats_in(fit)
    for start in range(0, len(places), step):
        batch = places[start : start + step]
        names = [display_name(draws.columns[place]) for place in batch]
        found += summarised(names, draws.values[:, :, batch], options.hdi, repeats)
    if shown := shown_names(fit.model.program.source) if isinstance(fit.model, Model) else {}:
        found = [replace(each, called=shown.get(each.name)) for each in found]
    return tuple(found), Selection(chosen=bool(options.parameters), left_out=left_out, ordered_by=ordered_by), fit


def summarised(names: Sequence[str], values: Array, mass: float, repeats: float = 1.0) -> Iterator[ParameterEstimate]:
    """An estimate for each column of the draws, (chain, draw, column)."""
    columns = np.ascontiguousarray(values.transpose(2, 0, 1))
    is_finite = np.isfinite(columns).all(axis=(1, 2))
    found = summarise(np.where(is_finite[:, None, None], columns, 0), mass, repeats)
    for place, name in enumerate(names):
        if not is_finite[place]:
            yield ParameterEstimate(name=name, hdi_prob=mass, note=NOT_FINITE)
            continue
        notes = {
            CONSTANT: found.sd[place] == 0,
            "separate modes": found.has_separate_modes[place],
            "heavy tail: the mean and sd may not exist": found.has_heavy_tail[place],
        }
        yield ParameterEstimate(
            name=name,
            mean=float(found.mean[place]),
            mcse=float(found.mean_mcse[place]),
            sd=float(found.sd[place]),
            sd_mcse=float(found.sd_mcse[place]),
            hdi=tuple(found.hdi[place].tolist()),
            hdi_mcse=tuple(found.hdi_mcse[place].tolist()),
            hdi_prob=mass,
            note=next((note for note, applies in notes.items() if applies), None),
        )


def repeats_in(fit: Fit) -> float:
    """How often a resampled point recurs. In a hierarchy that differs by parameter, so one value of each is tried."""
    if fit.draws is None or fit.draws is fit.chains:
        return 1.0
    columns, samples = columns_by_variable(fit.draws), [fit.points[:, :, 0]]
    for name, variable in fit.model.program.parameters.items() if isinstance(fit.model, Model) else ():
        if name in columns and variable.is_elementwise:
            samples.append(fit.draws.values[:, :, columns[name][0]])
    return mean_repeats(np.column_stack([sample.ravel() for sample in samples]))


def relabelled(density: Density, points: Array) -> tuple[Draws | None, str | None]:
    """A mixture's draws with the components of each in order, and the variable that orders them."""
    with reproducible():
        if not (symmetry := find_symmetry(density, points)):
            return None, None
        return density.as_draws(symmetry.in_order(points)), variable_of(density.names[symmetry.key[0]])


def meanings_in(fit: Fit, estimates: Sequence[ParameterEstimate]) -> dict[str, Meaning] | None:
    """What each variable that is worth estimating stands for. None for a model without its source."""
    if not isinstance(fit.model, Model):
        return None
    if not fit.draws:
        return {}
    nonzero = {each.variable for each in estimates if (each.mean, each.sd) != (0, 0)}
    zeros = {each.variable for each in estimates} - nonzero
    return {
        name: replace(meaning, is_zero=name in zeros and _is_always_zero(fit.model, name))
        for name, meaning in meanings_of(fit.model, {name: fit.sizes[name] for name in _worth_estimating(fit)}).items()
    }


def _is_always_zero(model: Model, name: str) -> bool:
    """Whether a variable that is 0 in all the draws is so everywhere. The indicator of a rare event is not."""
    if variables_of(model.program)[name].is_whole:
        return False
    found = RangeFinder(model.program, model.data.values).in_generated_quantities().variables
    return name in found and found[name].whole == 0


def columns_by_variable(draws: Draws) -> dict[str, list[int]]:
    """The places of each variable's columns, without the sampler's own."""
    columns = defaultdict(list)
    for place, column in enumerate(draws.columns):
        if not column.endswith("__"):
            columns[variable_of(column)].append(place)
    return dict(columns)


def variable_in(name: str) -> str:
    """`b` for `b[2]`."""
    return re.split(r"[.\[]", name, maxsplit=1)[0].strip()


def is_chosen(name: str, chosen: Collection[str]) -> bool:
    """Whether a value is one of those named, or a part of one."""
    unspaced = (each.replace(" ", "") for each in chosen)
    return any(name == each or name.startswith((f"{each}[", f"{each}.")) for each in unspaced)


def require_known(chosen: Sequence[str], variables: Collection[str], option: str = "parameters") -> None:
    """Refuse a name that belongs to none of the variables."""
    for name in chosen:
        if variable_in(name) not in variables:
            close = difflib.get_close_matches(variable_in(name), variables, 1)
            known = ", ".join(f"`{each}`" for each in dict.fromkeys(variables)) or "none"
            hint = f"Is `{close[0]}` meant?" if close else f"There are {known}."
            raise InputError(f"{Option(option)}: `{name}` is no parameter or generated quantity. {hint}")


def point_out_unmatched(chosen: Sequence[str], found: Sequence[ParameterEstimate]) -> None:
    """An index that is out of range shows only once the work is done, which it is no reason to throw away."""
    for name in chosen:
        if not any(is_chosen(each.name, [name]) for each in found):
            progress.say(f"{Option('parameters')}: there are no draws of `{name}`.")


def _variables_to_estimate(fit: Fit, options: EstimateOptions) -> tuple[list[str], dict[str, int]]:
    """Their names, and the size of each variable that is left out for its size."""
    if options.parameters:
        named = {variable_in(name) for name in options.parameters}
        return [name for name in fit.sizes if name in named], {}
    sizes = {name: fit.sizes[name] for name in _worth_estimating(fit)}
    left_out = _too_large(sizes, fit.model.program.parameters if isinstance(fit.model, Model) else ())
    return [name for name in sizes if name not in left_out], left_out


def _worth_estimating(fit: Fit) -> list[str]:
    """All but the pointwise likelihood, and generated quantities that are simulated or are log densities."""
    if not isinstance(fit.model, Model):
        return [name for name in fit.sizes if not (_BOOKKEEPING.fullmatch(name) or _PREDICTION.fullmatch(name))]
    variables, definitions = variables_of(fit.model.program), definitions_of(fit.model.program)

    def is_an_estimate(name: str) -> bool:
        if variables[name].block != "generated quantities":
            return variables[name].block == "parameters" or not _BOOKKEEPING.fullmatch(name)
        is_drawn = any(c.word.endswith(("_rng", "_lpdf", "_lpmf")) for c in find_in(definitions.get(name, []), "call"))
        return not (is_drawn or _BOOKKEEPING.fullmatch(name) or _PREDICTION.fullmatch(name))

    return [name for name in variables if name in fit.sizes and is_an_estimate(name)]


def _too_large(sizes: dict[str, int], parameters: Collection[str]) -> dict[str, int]:
    """Short variables get room first, then the parameters themselves, and then what is derived from them."""
    room, left_out = MOST_VALUES, {}
    for name in sorted(sizes, key=lambda name: (sizes[name] > 20, name not in parameters, sizes[name])):
        if sizes[name] <= room:
            room -= sizes[name]
        else:
            left_out[name] = sizes[name]
    return left_out
