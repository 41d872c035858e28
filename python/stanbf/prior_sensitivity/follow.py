"""One program's marginal likelihood at each value, from as few fits as the checks allow.

A model with a hierarchy first tries each value on the weighted points of its own fit. Of the values that are left, the
ends are fitted, so nothing is extrapolated. A value between two fits is reweighted from both. Where that fails a check
or is not precise enough, the middle one of those values is fitted, and the rest try again.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np

from stanbf.core import progress, store, time_limit
from stanbf.core.arrays import Array
from stanbf.core.conditions import reproducible
from stanbf.core.diagnostics import PRECISION_LIMIT, as_problem, with_remedies
from stanbf.core.errors import InputError, TimeLimitError
from stanbf.core.files import digest
from stanbf.core.options.groups import Settings
from stanbf.core.result import Omitted, Unbounded
from stanbf.fit.checked import Checked, prior_problems
from stanbf.fit.command import estimate
from stanbf.fit.evidence import Evidence, fits_of
from stanbf.marglik.afresh import Afresh
from stanbf.marglik.precision import error_left
from stanbf.marglik.problems import ERROR, Problem
from stanbf.marglik.reweight import Anchor, Bracket
from stanbf.marglik.target import Target
from stanbf.prior_sensitivity.changes import WidenedModel, name_of_point
from stanbf.prior_sensitivity.moved import shares_of_the_base
from stanbf.prior_sensitivity.refit import refit
from stanbf.priors.starts import posterior_of

#: With no `mcse`, a fit must reach the first error. Reweighting and further proposal points aim for the second.
USUAL_ERROR, _USUAL_AIM = 0.01, 0.006
_POINTS_KEPT, _STARTS_CHECKED = 8, 128


@dataclass(frozen=True, kw_only=True)
class PointEstimate:
    """One program's log marginal likelihood at one value. It is null if there is no estimate at all.

    Attributes:
        method: "base" is the fit of the program as it stands. A "refit" samples the changed density with no CmdStan.
            "sampled" is a whole run of `evidence`.
        log_constant: The log integral of the prior as written, which has been taken off.
        between: For a value that is reweighted from two fits, their values. Otherwise it rests on the base alone.
        largest_weight: The largest of its weights, whose mean is 1.
    """

    log_ml: Unbounded
    mcse: Unbounded
    method: Literal["base", "reweighted", "refit", "sampled"]
    log_constant: float
    between: Omitted[tuple[float, float]] = None
    largest_weight: Omitted[float] = None
    problems: tuple[Problem, ...] = ()


def as_point(result: Evidence, method: Literal["base", "sampled"]) -> PointEstimate:
    """A whole run of `evidence`, as a point on a curve."""
    # Whether a point is precise enough is judged once, for the programs together.
    problems = tuple(problem for problem in result.problems if problem.code != PRECISION_LIMIT.code)
    return PointEstimate(
        log_ml=result.log_ml, mcse=result.mcse, method=method, log_constant=result.prior.log_constant, problems=problems
    )


def follow(
    base: Evidence, used: float, variants: Mapping[float, Checked], settings: Settings, report: Callable[[float], None]
) -> dict[float, PointEstimate]:
    """The estimate at each value.

    Args:
        base: The fit of the program as it stands, which is at the value `used`.
        variants: The program under each value, including that one.
        settings: Their `mcse` is for this program alone.
        report: Takes the fraction that is done.
    """
    curve = _Curve(base, variants, settings)
    curve.keep(used, base, "base")
    try:
        curve.move_the_base(used, report)
        while pending := sorted(variants.keys() - curve.points.keys()):
            report(len(curve.points) / len(variants))
            value = curve.next_to_fit(pending)
            with progress.step(f"Fitting {base.name} afresh at {value:g}", long=bool(fits_of(base)[0].hierarchy)):
                curve.fit(value)
            curve.reweight()
    except TimeLimitError as error:
        for value in variants.keys() - curve.points.keys():
            curve.give_up(value, as_problem(error))
    return curve.points


@dataclass(frozen=True)
class _Curve:
    """The estimates so far. Its collections grow.

    Attributes:
        anchors: The fits that passed their checks, and have the same parameters as the base.
        known: Points at which any fit has found mass.
        tried: The pairs of anchors that have been reweighted between.
    """

    base: Evidence
    variants: Mapping[float, Checked]
    settings: Settings
    points: dict[float, PointEstimate] = field(default_factory=dict)
    anchors: dict[float, Anchor] = field(default_factory=dict)
    known: list[Array] = field(default_factory=list)
    tried: set[tuple[float, float]] = field(default_factory=set)

    def next_to_fit(self, pending: list[float]) -> float:
        """An end that no fit lies beyond, or else the middle of the first gap."""
        if not self.anchors or pending[0] < min(self.anchors):
            return pending[0]
        if pending[-1] > max(self.anchors):
            return pending[-1]
        gap = [value for value in pending if value < min(each for each in self.anchors if each > pending[0])]
        return gap[len(gap) // 2]

    def nearest(self, value: float) -> float | None:
        """The anchor with the fewest values between it and this one."""
        order = sorted(self.variants)
        return min(self.anchors, key=lambda each: abs(order.index(each) - order.index(value)), default=None)

    def keep(self, value: float, result: Evidence, method: Literal["base", "sampled"]) -> None:
        """Take a whole run of `evidence` as the estimate at a value."""
        assert result.made_from
        self.points[value] = as_point(result, method)
        if self._is_like_the_base((fit := result.made_from).points.shape[2]):
            self._remember(value, Anchor(result.log_integral, result.log_integral_mcse, fit.points), fit.modes)

    def give_up(self, value: float, problem: Problem) -> None:
        """Leave a value with no estimate."""
        self.points[value] = self._point(value, math.nan, math.nan, "refit", (problem,))

    def move_the_base(self, used: float, report: Callable[[float], None]) -> None:
        """Estimate what can be estimated from the weighted points of the base."""
        for value, share in shares_of_the_base(self.base, used, self.variants, self.settings.mcse, self.settings.seed):
            mcse = math.hypot(self.base.log_integral_mcse, share.mcse)
            point = self._point(value, self.base.log_integral + share.log_value, mcse, "reweighted", ())
            self.points[value] = replace(point, largest_weight=share.largest_weight)
            report(len(self.points) / len(self.variants))

    def fit(self, value: float) -> None:
        """Refit from the nearest draws or, if the variant has nothing in common with those, run `evidence`."""
        checked = self.variants[value]
        if found := self._refit(value):
            self.points[value] = self._point(value, found.log_value, found.mcse, "refit", with_remedies(found.problems))
            self._remember(value, Anchor(found.log_value, found.mcse, found.draws), found.modes)
        elif isinstance(checked.model, WidenedModel):
            self.give_up(value, ERROR.found(error="this prior rules out all the draws of the nearest fit."))
        else:
            try:
                self.keep(value, estimate(checked, self.settings.changed({"mcse": self._needed})), "sampled")
            except InputError as error:
                raise type(error)(f"at the value {value:g}, {error.unworded}") from None

    def _remember(self, value: float, fit: Anchor, modes: Sequence[Array]) -> None:
        """Later fits search from this one's modes and draws. If it is sound, others may be reweighted from it."""
        if fit.draws.size:
            self.known.extend([*modes[:_POINTS_KEPT], *fit.draws[:_POINTS_KEPT, -1]])
        if not self.points[value].problems and fit.mcse <= 2 * max(self._needed, USUAL_ERROR):
            self.anchors[value] = fit

    def reweight(self) -> None:
        """Estimate what can be estimated between each new pair of neighbouring anchors."""
        # Draws in one labelling of a mixture do not show the others, which a change of prior may weigh differently.
        if not self.base.diagnostics or self.base.diagnostics.labellings:
            return
        for ends in set(pairwise(sorted(self.anchors))) - self.tried:
            self.tried.add(ends)
            if inside := [value for value in self.variants if ends[0] < value < ends[1] and value not in self.points]:
                with reproducible():
                    self.points.update(self._between(ends, inside))

    def _between(self, ends: tuple[float, float], inside: list[float]) -> Iterator[tuple[float, PointEstimate]]:
        anchors, at_draws = (self.anchors[ends[0]], self.anchors[ends[1]]), list[list[Array]]()
        starts, at_starts = {value: self._starts(value, anchors[0]) for value in inside}, []
        for end in ends:
            with self.variants[end].model.density() as density:
                at_draws.append([anchor.at_draws(Target(density)) for anchor in anchors])
                at_starts.append({value: Target(density)(points) for value, points in starts.items()})
        if not (bracket := Bracket.of(anchors, *at_draws)):
            return
        # A value between two fits need be no more precise than they are, unless that was asked for.
        most = self.settings.mcse or min(max(_USUAL_AIM, *(1.2 * anchor.mcse for anchor in anchors)), USUAL_ERROR)
        for value in inside:
            with self.variants[value].model.density() as density:
                is_alike, of_ends = self._is_like_the_base(density.dimension), [each[value] for each in at_starts]
                found = bracket.reweight(Target(density), starts[value], of_ends) if is_alike else None
            if found and (point := self._point(value, found.log_value, found.mcse, "reweighted", ())).mcse <= most:
                yield value, replace(point, between=ends, largest_weight=found.largest_weight)

    def _starts(self, value: float, anchor: Anchor) -> Array:
        """Starting points for the program under this value, those of highest density first."""
        draws = np.concatenate(anchor.draws)
        with self.variants[value].model.density() as density:
            if not self._is_like_the_base(density.dimension):
                return draws[:1]
            target = posterior_of(density, self.variants[value].roles, draws, np.random.default_rng(self.settings.seed))
            points = draws[:1] if target.starts is None else target.starts
            return np.asarray(points[np.argsort(-target.finite(points))[:_STARTS_CHECKED]])

    def _refit(self, value: float) -> Afresh | None:
        assert self.base.made_from
        checked, nearest = self.variants[value], self.nearest(value)
        draws = self.base.made_from.points if nearest is None else self.anchors[nearest].draws
        stream = repr((self.settings.seed, value))
        seed = int(digest(stream, *self.base.hashes.values())[:8], 16)
        own = error_left(self.settings.mcse or _USUAL_AIM, checked.prior.mcse, self._solver_error)
        name = name_of_point("refit", self.base, checked, seed, own, nearest, len(self.known))
        step = partial(refit, checked, self.base, draws, self.known, seed=seed, mcse=own)
        return store.kept(name, [Afresh], step, lambda found: bool(found) and time_limit.has_time_left())

    def _point(
        self,
        value: float,
        log_integral: float,
        mcse: float,
        method: Literal["reweighted", "refit"],
        problems: tuple[Problem, ...],
    ) -> PointEstimate:
        prior = self.variants[value].prior
        return PointEstimate(
            log_ml=log_integral - prior.log_constant,
            mcse=math.hypot(mcse, prior.mcse, self._solver_error),
            method=method,
            log_constant=prior.log_constant,
            problems=(*problems, *prior_problems(prior)),
        )

    @property
    def _needed(self) -> float:
        return self.settings.mcse or USUAL_ERROR

    @property
    def _solver_error(self) -> float:
        return (self.base.diagnostics and self.base.diagnostics.solver_error) or 0.0

    def _is_like_the_base(self, dimension: int) -> bool:
        return dimension == (self.base.diagnostics.dimension if self.base.diagnostics else 0)
