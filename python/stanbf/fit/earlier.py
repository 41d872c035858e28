"""A result that is given in place of a program. It brings its data, how it was read, and its fit."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from stanbf.core.options.groups import PriorOptions, Settings
from stanbf.engine.model import ForeignModel, Model
from stanbf.fit.checked import Checked, inspect
from stanbf.fit.evidence import Evidence, fits_of, models_of


def result_in(item: object) -> Evidence | None:
    """The first fitted model of what was given for a program, if that is a result."""
    return next(iter(models_of(item)), None)


def data_of(earlier: Evidence | None, given: Any) -> Any:
    """The data that are given, or else those of the result."""
    return fits_of(earlier)[0].model.data if earlier and given is None else given


def inspect_again(model: Model, reading: PriorOptions, observed: Collection[str], earlier: Evidence | None) -> Checked:
    """As `inspect`. What the options leave open is read as it was for the result, if there is one."""
    if not earlier:
        return inspect(model, reading.priors, observed)
    fit, is_as_written = fits_of(earlier)[0], earlier.prior.status == "as-written" and "priors" not in reading.chosen
    priors = "as-written" if is_as_written else reading.priors
    return replace(inspect(replace(model, seed=fit.model.seed), priors, observed or fit.observed), earlier=earlier)


def serves(earlier: Evidence, model: Model | ForeignModel, settings: Settings) -> bool:
    """Whether its fit is of this model, under any settings that were chosen but the seed, and precise enough."""
    chosen = {name: value for name, value in settings.chosen.items() if name not in ("seed", "mcse")}
    is_alike = earlier.hashes == model.hashes and all(getattr(earlier.settings, n) == v for n, v in chosen.items())
    return is_alike and not (settings.mcse and earlier.log_integral_mcse > settings.mcse)
