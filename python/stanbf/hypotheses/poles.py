"""Points at which a prior's density is infinite, as that of b at 0 is under `b ~ normal(0, tau)` with a Cauchy tau.

The prior under such a null has no finite integral: all its mass runs off to one end of some parameter. No
sampler can show that. The prior along a line towards that end often does, at almost no cost. Failing that, the integral
with the parameter held further and further out does.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from operator import itemgetter

import numpy as np

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.engine.draws import variable_of
from stanbf.hypotheses.cells import Partition
from stanbf.hypotheses.probability import SampledDistribution
from stanbf.hypotheses.quantities import Quantities
from stanbf.marglik.errors import EstimationError
from stanbf.marglik.regions.conditions import Condition
from stanbf.marglik.regions.mass import masses_under
from stanbf.posterior.estimates import variable_in
from stanbf.priors.marginal import MarginalPrior

# On the log or logit scale: the two distances beyond the draws between which a tail's slope is measured.
_FAR, _FURTHER = 5.0, 8.0
# A tail whose log density falls by less than this in each unit is taken to have no finite integral.
_LEAST_FALL = 0.05
# Each costs several integrals. `require_no_drift` can still catch one that is passed over.
_TRIED_FIRST = 6
# Under a density with no integral, far more than this share of the draws leave the range of the prior's.
_SHARE_BEYOND = 0.02
_EVALUATIONS = 2048
# A line is followed to these distances on the log scale. Its slope must change, and fall, by less than `_STRAIGHT`.
_STEPS, _STRAIGHT = np.array([16.0, 22.0, 28.0]), 1e-3
_LINES, _MOST_WAYS = 4, 300


def require_no_pole(hypothesis: Partition, prior: MarginalPrior, quantities: Quantities, points: Array) -> None:
    """Before any sampling, refuse an equality whose prior has no integral along lines from some valid `points`.

    The equality is solved for a coordinate in which it is linear, as `z * scale` is in z. The prior that is left is the
    density over that slope. If that ends in a power law that does not fall, from every point, its integral is infinite.
    """
    if len(hypothesis.fixed) != 1 or len(hypothesis.contrasts) != 1 or len(points) < _LINES:
        return
    ((contrast, value),), starts = hypothesis.fixed.items(), points[:_LINES]
    names, parameters, function = quantities.free_names, quantities.program.parameters, quantities.function(contrast)
    free = [
        at
        for at in np.intersect1d(quantities.support(contrast), prior.places)
        if parameters[variable_in(names[at])].is_elementwise
    ]
    for solved in [at for at in free if not parameters[variable_in(names[at])].limits][:_TRIED_FIRST]:
        for name, direction in islice(_ways_out(prior, quantities, starts[0]), _MOST_WAYS):
            rows = prior.whole(
                (starts[:, None] + np.outer(_STEPS, direction))[..., prior.places].reshape(-1, len(prior.places))
            )
            with np.errstate(all="ignore"):
                at_0, at_1, at_2 = (
                    function(np.where(np.arange(len(names)) == solved, level, rows)) for level in range(3)
                )
                slope = at_1 - at_0
                rows[:, solved] = (value - at_0) / slope
                if not (np.isfinite(rows).all() and np.allclose((at_2 - at_1) / slope, 1)):
                    continue
                logs = prior.target.log_density(rows[:, prior.places]) - np.log(np.abs(slope))
                rises = np.diff(logs.reshape(_LINES, -1)) / np.diff(_STEPS)
                if np.all(rises > -_STRAIGHT) and np.all(np.abs(np.diff(rises)) < _STRAIGHT):
                    raise _infinite_at(name)


def _ways_out(prior: MarginalPrior, quantities: Quantities, point: Array) -> Iterator[tuple[str, Array]]:
    """Directions in which one value goes to an end of its range. Those of a simplex are each element's way to 0."""
    density, names, parameters = quantities.density, quantities.free_names, quantities.program.parameters
    bounded = [at for at in prior.places if parameters[variable_in(names[at])].limits]
    for place in sorted(bounded, key=lambda at: "[" in names[at])[:_TRIED_FIRST]:
        yield from ((names[place], sign * (np.arange(len(names)) == place)) for sign in (-1, 1))
    values = density.constrain(point[None], off=quantities.off)
    for variable in dict.fromkeys(variable_in(names[at]) for at in prior.places):
        own = [at for at, name in enumerate(density.names) if variable_of(name) == variable]
        for place in own if parameters[variable].kinds == {"simplex"} else ():
            moved = values.copy()
            moved[0, place] /= math.e
            moved[0, own] /= moved[0, own].sum()
            yield variable, density.unconstrain(moved, off=quantities.off)[0] - point


def require_finite_density(hypothesis: Partition, prior: SampledDistribution, seed: int) -> None:
    """Before any work, try the likeliest causes: the bounded parameters. Raise InputError if one makes it infinite."""
    names, parameters = prior.sampled.names, prior.quantities.program.parameters
    bounded = [place for place, name in enumerate(names) if parameters[variable_in(name)].limits]
    likeliest = sorted(bounded, key=lambda place: "[" in names[place])[:_TRIED_FIRST]
    _require_falling_tails(hypothesis, prior, likeliest, prior.sampled.draws, seed)


def require_no_drift(hypothesis: Partition, prior: SampledDistribution, draws: Array, seed: int) -> None:
    """Afterwards, try every parameter whose `draws` under the hypothesis, in rows, go beyond those of the prior."""
    if len(draws):
        beyond = (draws < prior.sampled.draws.min(axis=0)) | (draws > prior.sampled.draws.max(axis=0))
        drifting = np.flatnonzero((beyond.mean(axis=0) > _SHARE_BEYOND) & (np.ptp(draws, axis=0) > 0))
        _require_falling_tails(hypothesis, prior, list(drifting), draws, seed)


def _require_falling_tails(
    hypothesis: Partition, prior: SampledDistribution, places: list[int], draws: Array, seed: int
) -> None:
    equalities = prior.quantities.conditions({contrast: (value, value) for contrast, value in hypothesis.fixed.items()})
    if not equalities or len(equalities) >= len(prior.sampled.names):
        return
    density = replace(prior.sampled, evaluations=_EVALUATIONS, is_rough=True)

    def log_mass(place: int, level: float) -> float:
        held = Condition(itemgetter((slice(None), place)), level, level, "", np.array([place]))
        try:
            return masses_under(density, [[*equalities, held]], seed=seed, mcse=None)[0].log_value
        except EstimationError:  # The hypothesis itself fixes this parameter.
            return math.nan

    for place in places:
        name, (low, middle, high) = density.names[place], np.quantile(draws[:, place], [0.05, 0.5, 0.95])
        unit = 1 if prior.quantities.program.parameters[variable_in(name)].limits else max((high - low) / 4, 1)
        at_middle = log_mass(place, middle)
        for end, step in ((low, -unit), (high, unit)) if math.isfinite(at_middle) else ():
            far = log_mass(place, end + step * _FAR)
            if far > at_middle - 3 and log_mass(place, end + step * _FURTHER) > far - _LEAST_FALL * (_FURTHER - _FAR):
                raise _infinite_at(name)


def _infinite_at(name: str) -> InputError:
    """Other parameters may have the same fault, so a change to the prior of this one need not help."""
    return InputError(
        f"its prior density is infinite at that point, since `{name}` can shrink the prior onto it. Such a point "
        "has no Bayes factor as a hypothesis. Test a small interval around it, or compare the model with one that "
        "lacks the term."
    )
