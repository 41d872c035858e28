"""A record of what a model scored, and the ways in which two records can rule out a Bayes factor."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stanbf.core.arrays import Array
from stanbf.core.files import digest
from stanbf.core.result import Omitted
from stanbf.core.wording import Option

_VOUCH = f"If they are the same in another form, pass {Option('same_observations', True)}."
_SAME_DATA = "Fit both to the same observations."
_SAME_WEIGHTS = "Score the same observations in both, with the same weights. With lags, start both at the same one."


@dataclass(frozen=True, kw_only=True)
class Scored:
    """What the likelihood was seen to score when it was run. None marks what could not be measured.

    Attributes:
        count: The number of values, each counted by its weight in the target.
        densities: How many of them have a density, and not a probability.
        censored: How many are known only to lie in a range.
        values: A weighted sum of hashes of the values, as they are scored.
        sides: The same for the limits of censored values, with a sign for their side.
        passes: For a likelihood that is written out, the number of values that it adds up.
        maybe_censored: For such a likelihood, how many values an indicator in it could mark as censored.
        lacks_constant: Such a likelihood plainly has no normalising constant.
        is_a_density: Whether such a likelihood integrates to 1 over the observations, where that could be found.
        is_empty: Nothing is scored.
        is_certain: It is known which of `inputs` are the observations.
        is_transformed: What is scored was computed from the observations.
        jacobian: Whether a transform of the observations has the term that undoes it.
        log_jacobian: The value of that term as written.
        excess: What is written, less what the transform needs. At 0 the density is one of the data as given.
        inputs: A hash of each variable that is or may be observed.
        selection: A hash of each variable that may choose or weight them, where that could not be measured.
    """

    count: float | None = None
    densities: float | None = None
    censored: float | None = None
    values: float | None = None
    sides: float | None = None
    passes: int | None = None
    maybe_censored: tuple[int, ...] = ()
    lacks_constant: bool = False
    is_a_density: bool | None = None
    is_empty: bool = False
    is_certain: bool = True
    is_transformed: bool = False
    jacobian: Literal["not needed", "present", "missing", "unverified"] = "not needed"
    log_jacobian: float | None = 0.0
    excess: float | None = 0.0
    inputs: dict[str, str]
    selection: dict[str, str]


@dataclass(frozen=True)
class Difference:
    """A way in which two models score different things: `what` differs, and the `remedy` to tell the user."""

    what: str
    remedy: str


@dataclass(frozen=True)
class Observations:
    """The hashes ignore the names, order and grouping of the values, which may differ between programs.

    `count` and `values` are those of the variables in `names`, as given in the data. `scale` lists what the
    program did to them, such as log, with no Jacobian term to undo it. Results from 0.1.0 have no `scored`.
    """

    names: tuple[str, ...]
    count: int
    values: str
    trials: str | None
    scale: tuple[str, ...]
    scored: Omitted[Scored] = None

    @property
    def listing(self) -> str:
        """The observed variables for a message, such as "`x`, `y`", or "the program" if there are none."""
        return ", ".join(f"`{name}`" for name in self.names) or "the program"


def hash_of(values: Array) -> str:
    """A hash of the values in any order, to single precision, since R and Python write different numbers of digits."""
    mantissas, exponents = np.frexp(np.sort(values) + 0.0)
    return digest(mantissas.astype("<f4").tobytes(), exponents.astype("<i4").tobytes())


def difference(first: Observations, second: Observations) -> Difference | None:
    """Why two marginal likelihoods are not of the same thing, if they are not."""
    ours, theirs = (side.scored or _as_assumed(side) for side in (first, second))
    if ours.is_empty or theirs.is_empty:
        which = "neither scores any" if ours.is_empty == theirs.is_empty else _which(ours.is_empty) + " scores none"
        return Difference(which, "Switch the likelihood on: in brms, that is `prior_only = 0`.")
    if found := _in_number(ours, theirs) or _in_censoring(ours, theirs) or _in_passes(first, second):
        return found
    if ours.lacks_constant != theirs.lacks_constant and first.scored and second.scored:
        return Difference(
            f"{_which(ours.lacks_constant)} writes its likelihood out without the normalising constant",
            "Add it, as `-0.5 * N * log(2 * pi())` for a normal, or use a distribution of Stan's.",
        )
    for written, other in ((ours, theirs), (theirs, ours)):
        if written.is_a_density is False and other.densities and other.jacobian != "missing":
            return Difference(
                f"the likelihood of {_which(written is ours)} does not integrate to 1 over its observations",
                "Add its normalising constant and, if it transforms them or changes their units, the Jacobian.",
            )
    if first.trials and second.trials and first.trials != second.trials:
        return Difference("the numbers of trials differ", _SAME_DATA)
    # A latent sign is a censored value in one model, and a 0 or 1 in another. Only the data can show them equal.
    are_measured = None not in (ours.values, theirs.values) and not _differ(ours.censored, theirs.censored)
    if are_measured and not _differ(ours.values, theirs.values):
        if _differ(ours.sides, theirs.sides):
            return Difference("different values are censored, or on different sides", _SAME_DATA)
        if not _differ(ours.log_jacobian, theirs.log_jacobian):
            return None
    if found := _in_data(first, second, ours, theirs) or _in_scale(first, second, ours, theirs):
        return found
    if are_measured and not (ours.is_transformed or theirs.is_transformed):
        if _differ(ours.sides, theirs.sides):
            return Difference("values are censored at different limits", _SAME_DATA)
        return Difference(f"they score different parts of {first.listing}, or weight them differently", _SAME_WEIGHTS)
    return None


def _as_assumed(saved: Observations) -> Scored:
    """What to assume of a saved result that has no `scored`, and so shows only whether its data were transformed."""
    jacobian: Literal["missing", "not needed"] = "missing" if saved.scale else "not needed"
    return Scored(jacobian=jacobian, excess=None if saved.scale else 0.0, inputs={}, selection={})


def _in_number(ours: Scored, theirs: Scored) -> Difference | None:
    if _differ(ours.count, theirs.count):
        counts = f"the first scores {_values(ours.count)} and the second {_number(theirs.count)}"
        if _differ(ours.censored, theirs.censored):
            counts += f", of which {_number(ours.censored)} and {_number(theirs.censored)} are censored"
        return Difference(counts, _SAME_WEIGHTS)
    if _differ(ours.densities, theirs.densities):
        return Difference(
            f"the first gives a density to {_values(ours.densities)} and the second to "
            f"{_number(theirs.densities)}. The rest get a probability, as counts and censored values do",
            "A density has units and a probability has none. Score each value in the same way in both.",
        )
    return None


def _in_censoring(ours: Scored, theirs: Scored) -> Difference | None:
    # Where every value is a latent sign or is rounded, the other model may give the same outcomes a probability.
    is_partial = any(side.censored and _differ(side.censored, side.count) for side in (ours, theirs))
    if is_partial and _differ(ours.censored, theirs.censored):
        what = f"the first has {_values(ours.censored, 'censored value')} and the second {_number(theirs.censored)}"
        return Difference(what, "Score each value in the same way in both.")
    for written, measured in ((ours, theirs), (theirs, ours)):
        if written.maybe_censored and measured.censored not in (None, *written.maybe_censored):
            return Difference(
                f"{_which(written is ours)} has an indicator that may censor values which the other does not",
                f"Score each value alike in both. If it is a predictor, name the outcome with {Option('observed')}.",
            )
    return None


def _in_passes(first: Observations, second: Observations) -> Difference | None:
    """Where a count could not be measured, there may still be a plain number of values."""
    scored = [side.scored for side in (first, second) if side.scored]
    if len(scored) == 2 and not any(side.passes for side in scored):
        return None

    def size(side: Observations) -> int:
        if side.scored is None:
            return side.count
        # The count of a result with no `scored` leaves out censored values, so the other's must too.
        left_out = (side.scored.censored or 0) if len(scored) < 2 else 0
        return round(side.scored.passes or (side.scored.count or 0) - left_out)

    sizes = size(first), size(second)
    if min(sizes) and sizes[0] != sizes[1]:
        advice = f"{_SAME_WEIGHTS} If a predictor has missing values, leave those rows out of both."
        return Difference(f"the first scores {_values(sizes[0])} and the second {sizes[1]:,}", advice)
    return None


def _in_data(first: Observations, second: Observations, ours: Scored, theirs: Scored) -> Difference | None:
    is_certain = ours.is_certain and theirs.is_certain
    unsure = "" if is_certain else f" If that is no observation, name those with {Option('observed')}."
    for name in sorted(ours.selection.keys() & theirs.selection.keys()):
        if ours.selection[name] != theirs.selection[name]:
            return Difference(
                f"`{name}` differs, and may choose, censor or weight them", f"{_SAME_WEIGHTS}{unsure} {_VOUCH}"
            )
    if not (first.names and second.names) or first.values == second.values:
        return None
    changed = [name for name, hashed in ours.inputs.items() if theirs.inputs.get(name, hashed) != hashed]
    if unsure and not changed and _possible(first, ours) & _possible(second, theirs):
        return None
    if first.count != second.count and not (unsure and changed):
        what = f"{_values(first.count)} in {first.listing} against {second.count:,} in {second.listing}"
    elif changed:
        what = f"the values in `{changed[0]}` differ"
    else:
        what = f"{first.listing} and {second.listing} hold different values"
    # One set of values could be a transform of the other, made before Stan saw it. Vouching would then be wrong.
    if ours.densities != 0 and theirs.densities != 0 and not (ours.excess or theirs.excess):
        advice = " If one is a transform of the other, or in other units, its program must add the Jacobian."
        return Difference(what, _SAME_DATA + unsure + advice)
    is_missing = "missing" in (ours.jacobian, theirs.jacobian) and ours.densities != 0
    return Difference(what, _SAME_DATA + unsure + ("" if is_missing else f" {_VOUCH}"))


def _possible(observations: Observations, scored: Scored) -> set[str]:
    return {observations.values, *(() if scored.is_certain else scored.inputs.values())}


def _in_scale(first: Observations, second: Observations, ours: Scored, theirs: Scored) -> Difference | None:
    if None not in (ours.excess, theirs.excess):
        if not _differ(ours.excess, theirs.excess):
            return None
    elif first.scale == second.scale and _is_hard_to_tell(first, second, ours, theirs):
        return None
    changes = ", ".join(sorted(set(first.scale) ^ set(second.scale)) or first.scale)
    if ours.densities == 0 or theirs.densities == 0:
        return Difference(
            f"they score different functions of {first.listing} ({changes})", "Score the same one in both."
        )
    if "missing" in (ours.jacobian, theirs.jacobian) or not changes:
        who = "each" if ours.jacobian == theirs.jacobian else _which(ours.jacobian == "missing")
        what = f"{who} transforms {first.listing} ({changes}) and adds no Jacobian term, or not the right one"
        return Difference(
            what if changes else "only one adds a Jacobian term",
            "Add the log of the transform's slope at each observation: for log(y), `target += -sum(log(y));`, "
            "and for y / s, `target += -N * log(s);`.",
        )
    return Difference(
        f"the Jacobian of a transform of {first.listing} ({changes}) could not be verified",
        f"Score the data as they are, or pass {Option('same_observations', True)} if you have checked it.",
    )


def _is_hard_to_tell(first: Observations, second: Observations, ours: Scored, theirs: Scored) -> bool:
    """Whether both do the same kind of thing to the data, and nothing measured shows that they differ."""
    lacks_a_record = first.scored is None or second.scored is None
    no_fault = "missing" not in (ours.jacobian, theirs.jacobian) or ours.densities == theirs.densities == 0
    return lacks_a_record or (no_fault and not _differ(ours.values, theirs.values))


def _differ(ours: float | None, theirs: float | None) -> bool:
    return ours is not None and theirs is not None and not math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-5)


def _which(is_first: bool) -> str:
    return "the first" if is_first else "the second"


def _values(count: float | None, noun: str = "value") -> str:
    return f"1 {noun}" if _number(count) == "1" else f"{_number(count)} {noun}s"


def _number(count: float | None) -> str:
    return f"{count:,.10g}"
