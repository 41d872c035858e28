"""Measuring what the densities of a likelihood score.

A call's weight is how far the target moves when a number is added to the call. That sees through sums, functions
and weights, and through mixtures, whose components share each observation's weight of 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from stanbf.arrays import Array
from stanbf.engine.recording import Recording
from stanbf.language.terms import Call, Term
from stanbf.priors.distributions import UNIVARIATE, location_slot
from stanbf.priors.evaluator import Evaluator
from stanbf.priors.forms import Forms
from stanbf.priors.geometry import Parameter, limits

_SIDES = {"lccdf": 1.0, "lcdf": -1.0}


@dataclass(frozen=True)
class Tally:
    """The first five fields of `Scored`, with NaN for what could not be measured. Tallies add up.

    `moving` counts the scored values that depend on parameters, less the unseen values among them.
    """

    count: float = 0.0
    densities: float = 0.0
    censored: float = 0.0
    values: float = 0.0
    sides: float = 0.0
    moving: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


UNMEASURED = Tally(*[math.nan] * 6)


def scored_slot(call: Call, forms: Forms) -> int:
    """That of the variate or, in a likelihood written backwards, of the location."""
    is_backwards = forms.variate(call) == "parameters" and forms.location(call) and not call.is_tail
    return location_slot(call.distribution) or 0 if is_backwards else 0


def tally_calls(term: Term, slots: dict[Call, int], evaluator: Evaluator, points: Array) -> Tally:
    """`slots` has the slot that each of the term's calls scores. `points` are two at which the term is finite."""
    if any(call.number < 0 or call.form == "cdf" for call in slots):
        return UNMEASURED
    watched = {call.number: 1 << slot for call, slot in slots.items()}
    here, there = (evaluator.record([term], points[[place]], watched, ()) for place in (0, -1))
    scored = here.everything
    fixed = scored.values == there.values if len(scored.values) == len(there.values) else scored.values * 0 > 0
    hashes = np.where(fixed, hashed(scored.values), 0)
    forms = {call.number: call.form for call in slots}
    form = np.array([forms[number] for number in here.switches.tolist()], dtype=str)
    side = np.array([_SIDES.get(each, 0.0) for each in form.tolist()])

    def weighed(of_each_call: Array) -> float:
        if term.plain_call in slots or not of_each_call.any():
            return float(of_each_call.sum())
        return _slope(term, evaluator, points[:1], watched, here, of_each_call)

    is_written_out = any(call.inner is not None and call.form == "lpdf" for call in slots)
    return Tally(
        weighed(scored.sizes),
        math.nan if is_written_out else weighed(scored.sizes * (form == "lpdf")),
        math.nan if is_written_out else weighed(scored.sizes * np.abs(side)),
        weighed(scored.totals(hashes)),
        math.nan if is_written_out else weighed(scored.totals(hashes) * side),
        weighed(scored.totals(~fixed)),
    )


def tally_unseen(parameter: Parameter, calls: list[Call], evaluator: Evaluator, point: Array) -> Tally:
    """What to add to the tally of its densities: a bounded value is censored, and an unbounded one is missing."""
    size, is_continuous = len(parameter.free), calls[0].form == "lpdf"
    without = Tally(-size, -size * is_continuous, moving=-size)
    is_transformed = any(parameter.name not in call.variate.placed for call in calls)
    if parameter.kind != "elementwise" or parameter.shaped_by or is_transformed:
        is_missing = all(parameter.name in call.variate.fills for call in calls) and not parameter.variable.limits
        return without if is_missing else without + Tally(size, 0, size, math.nan, math.nan)
    lower, upper = (side[0] for side in limits(parameter, evaluator, point, point[None]))
    law = UNIVARIATE.get(calls[0].distribution)
    least, most = law.support if law else (-math.inf, math.inf)
    above, below = np.where(lower > least, hashed(lower), 0), np.where(upper < most, hashed(upper), 0)
    count = float(np.sum((lower > least) | (upper < most)))
    return without + Tally(count, 0, count, float(np.sum(above + below)), float(np.sum(above - below)))


def hashed(values: Array) -> Array:
    """A number from 1 to 2 for each value. Values that agree to single precision get the same one."""
    mantissas, exponents = np.frexp(np.where(np.isfinite(values), values, 0.0))
    keys = np.ldexp(np.round(mantissas * 2**24), exponents - 24) + 0.0
    bits = keys.view(np.uint64)
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(1 + (bits >> np.uint64(11)) / 2**53)


def _slope(
    term: Term, evaluator: Evaluator, point: Array, watched: dict[int, int], base: Recording, by: Array
) -> float:
    """How the term moves when each call is nudged `by` its own amount. NaN unless that is in proportion."""
    start = float(base.log_densities[0])
    # A nudge must be large enough not to be lost in the rounding of the term.
    scale = 1 + 1e-3 * abs(start)
    up, down = (float(evaluator.record([term], point, watched, sign * scale * by).log_densities[0]) for sign in (1, -1))
    rise, fall = (up - start) / scale, (start - down) / scale
    return round((rise + fall) / 2, 8) if math.isclose(rise, fall, rel_tol=1e-9, abs_tol=1e-7) else math.nan
