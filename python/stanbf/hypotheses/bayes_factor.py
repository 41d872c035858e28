"""The Bayes factor of one hypothesis: its posterior probability or density, over its prior one."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from stanbf.core.arrays import Array
from stanbf.core.diagnostics import PRECISION_LIMIT, as_problem, with_remedies
from stanbf.core.errors import InputError, TimeLimitError
from stanbf.core.files import digest
from stanbf.core.options.groups import Settings
from stanbf.core.result import Omitted, Unbounded, Unsaved
from stanbf.engine.draws import display_name
from stanbf.hypotheses.cells import Partition
from stanbf.hypotheses.poles import require_finite_density, require_no_drift
from stanbf.hypotheses.prior import Priors, no_prior
from stanbf.hypotheses.probability import Probability, SampledDistribution, probability_of
from stanbf.marglik.problems import SATURATED, Problem, agree
from stanbf.marglik.regions.conditions import AtAnEndError
from stanbf.marglik.weighted.shares import Scatter
from stanbf.posterior.labels import Symmetry

# A point at the end of a range is approached to these shares of the distance from there to the posterior.
_APPROACHES = (1e-3, 1e-5, 1e-7, 1e-9)
# Two log Bayes factors on the way to a boundary have converged if they differ by this, beyond their errors.
_CONVERGED = 1e-3
_MOST_SHOWN = 8
_SIGN = re.compile("[<>]=?|[\u2264\u2265]")
# Unless the user asks for another, each integral aims for the first of these. A factor must be within the second.
_USUAL_ERROR, _LARGEST_ERROR = 0.005, 0.1


@dataclass(frozen=True)
class ChangedPrior:
    """The 10%, 50% and 90% points of a parameter's prior, in the program and under a hypothesis."""

    name: str
    before: tuple[float, float, float]
    under: Omitted[tuple[float, float, float]] = None


@dataclass(frozen=True)
class Sides:
    """For a hypothesis of one inequality: "+" for > and "-" for <, the other side, and the point between the two."""

    sign: Literal["+", "-"]
    opposite: str
    point: str

    @classmethod
    def of(cls, text: str, cells: Partition) -> "Sides | None":
        """None for any other hypothesis."""
        is_one = len(_SIGN.findall(text)) == len(cells.contrasts) == len(cells.true) == len(cells.false) == 1
        return cls.named_in(text) if is_one and not cells.fixed else None

    @classmethod
    def named_in(cls, text: str) -> "Sides":
        """Those of a hypothesis that is known to have them."""
        signs = _SIGN.findall(text)
        if signs[0][0] in ">\u2265":
            return cls("+", text.replace(signs[0], "<"), text.replace(signs[0], "="))
        return cls("-", text.replace(signs[0], ">"), text.replace(signs[0], "="))


@dataclass(frozen=True, kw_only=True)
class Tested:
    """`log_bf` is `log_posterior` minus `log_prior`, and is for the hypothesis against the program as it stands.

    Attributes:
        about: The values that it names, each with the numbers that it is directly compared with.
        fixes: The contrasts that its equalities fix.
        log_prior: The log probability of the hypothesis. If it fixes something, a log density.
        log_bf_complement: Against the rest of the program's parameter space, if it fixes nothing.
        log_bf_point: For a `direction`, against the point at which it begins, if that has a reliable Bayes factor.
        ruled_out: The likelihood is zero throughout the hypothesis, so that `log_bf` is minus infinity.
        as_limit: It is a point at the end of a range, and was tested as the limit of points inside.
        changed_priors: The parameters that it does not name, but whose priors change when it is assumed.
        scatter: That of `log_posterior`, if its points are shared with other hypotheses.
    """

    hypothesis: str
    log_bf: Unbounded
    mcse: Unbounded
    about: dict[str, tuple[float, ...]]
    fixes: tuple[str, ...]
    log_prior: Unbounded
    log_prior_mcse: Unbounded
    log_posterior: Unbounded
    log_posterior_mcse: Unbounded
    log_bf_complement: Omitted[Unbounded] = None
    log_bf_complement_mcse: Omitted[Unbounded] = None
    direction: Omitted[Sides] = None
    log_bf_point: Omitted[float] = None
    log_bf_point_mcse: Omitted[float] = None
    ruled_out: bool = False
    as_limit: bool = False
    changed_priors: tuple[ChangedPrior, ...] = ()
    reliable: bool
    problems: tuple[Problem, ...]
    scatter: Unsaved[Scatter | None] = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.ruled_out:
            for name in ("log_bf", "log_posterior", "log_bf_complement"):
                object.__setattr__(self, name, None if getattr(self, name) is None else -math.inf)


def bayes_factor_of(
    text: str,
    cells: Partition,
    priors: Priors,
    posterior: SampledDistribution,
    symmetry: Symmetry | None,
    settings: Settings,
) -> Tested:
    """`settings.mcse` is for each of the four integrals."""
    if symmetry:
        _require_no_labels(cells, posterior, symmetry)
    marginal = priors.marginal(cells.contrasts)
    mcse = settings.mcse or _USUAL_ERROR
    prior = priors.distribution(marginal, mcse)
    seed = int(digest(str(settings.seed), text)[:7], 16)
    require_finite_density(cells, prior, seed)
    if marginal.improper and not _are_alike(cells, prior, priors.distribution(marginal.held_elsewhere()), seed):
        raise no_prior(marginal)
    found = _with_limits(lambda inside: _tested(text, inside, prior, posterior, seed, mcse), cells, posterior)
    wanted = 2 * settings.mcse if settings.mcse else _LARGEST_ERROR
    if not found.mcse <= wanted and not found.problems:
        problem = PRECISION_LIMIT.found(mcse=found.mcse, wanted=wanted, reason="with all the points allowed")
        return replace(found, reliable=False, problems=(problem,))
    return found


def refused(text: str, error: InputError | TimeLimitError) -> Tested:
    """The entry of a hypothesis that turned out to have no Bayes factor, beside others that have one."""
    numbers: dict[str, Any] = dict.fromkeys(
        ("log_bf", "mcse", "log_prior", "log_prior_mcse", "log_posterior", "log_posterior_mcse"), math.nan
    )
    return Tested(hypothesis=text, about={}, fixes=(), reliable=False, problems=(as_problem(error),), **numbers)


def _are_alike(cells: Partition, first: SampledDistribution, second: SampledDistribution, seed: int) -> bool:
    """Whether it is as likely under each, as `b / sigma > 1` is for any sigma under `b ~ normal(0, sigma)`."""
    a, b = (probability_of(cells, each, seed=seed, mcse=_USUAL_ERROR) for each in (first, second))
    if cells.fixed:
        return agree(a.log_value - b.log_value, math.hypot(a.mcse, b.mcse))
    return agree(a.log_odds - b.log_odds, math.hypot(a.log_odds_mcse, b.log_odds_mcse))


def _with_limits(test: Callable[[Partition], Tested], cells: Partition, posterior: SampledDistribution) -> Tested:
    """A point at the end of a range is the limit of points inside it, if those converge."""
    ends: list[str] = []
    earlier = None
    shares = list(_APPROACHES)
    while shares:
        try:
            found = test(_approaching(cells, ends, shares[0], posterior))
        except AtAnEndError as error:
            if error.label in ends:
                break
            ends.append(error.label)
            continue
        if not ends:
            return found
        gap = abs(found.log_bf - earlier.log_bf) if earlier else math.inf
        if earlier and agree(max(gap - _CONVERGED, 0), math.hypot(found.mcse, earlier.mcse) / 2):
            # Next to a bound every equality is flagged as saturated. Agreement with a sound value further in clears it.
            problems = tuple(each for each in found.problems if each.code != SATURATED.code or earlier.problems)
            found = replace(found, problems=problems, reliable=not problems)
            # Each step leaves at most a hundredth of the gap before it.
            return replace(found, mcse=math.hypot(found.mcse, gap / 100), about=cells.about, as_limit=True)
        earlier, shares = found, shares[1:]
    raise InputError(
        f"the value of `{ends[0]}` is on the boundary of its range, and the Bayes factor has no limit there that "
        "could be found. The data may be impossible at that value. Test an interval, or compare with a null program."
    )


def _approaching(cells: Partition, ends: list[str], share: float, posterior: SampledDistribution) -> Partition:
    for contrast, value in cells.fixed.items():
        if str(contrast) in ends:
            typical = float(np.nanmedian(posterior.quantities.function(contrast)(posterior.sampled.draws)))
            cells = cells.moved(contrast, value + share * (typical - value))
    return cells


def _tested(
    text: str, cells: Partition, prior: SampledDistribution, posterior: SampledDistribution, seed: int, mcse: float
) -> Tested:
    before = probability_of(cells, prior, seed=seed, mcse=mcse)
    if before.log_value == -math.inf or before.log_odds == math.inf:
        raise InputError(f"the program's bounds and priors make it {'impossible' if before.log_value else 'certain'}.")
    require_no_drift(cells, prior, before.draws, seed)
    after = probability_of(cells, posterior, seed=seed + 1000, mcse=mcse)
    of_prior = (problem.of("under the prior") for problem in (*prior.whole.problems, *before.problems))
    problems = (*posterior.whole.problems, *with_remedies([*of_prior, *after.problems]))
    return Tested(
        hypothesis=text,
        log_bf=after.log_value - before.log_value,
        mcse=math.hypot(after.mcse, before.mcse),
        about=cells.about,
        fixes=tuple(map(str, cells.fixed)),
        log_prior=before.log_value,
        log_prior_mcse=before.mcse,
        log_posterior=after.log_value,
        log_posterior_mcse=after.mcse,
        log_bf_complement=None if cells.fixed else after.log_odds - before.log_odds,
        log_bf_complement_mcse=None if cells.fixed else math.hypot(after.log_odds_mcse, before.log_odds_mcse),
        ruled_out=after.log_value == -math.inf,
        changed_priors=_changed_priors(cells, prior, before),
        scatter=after.scatter,
        reliable=not problems,
        problems=problems,
    )


def _require_no_labels(cells: Partition, posterior: SampledDistribution, symmetry: Symmetry) -> None:
    rows = posterior.sampled.draws[:50]
    for contrast in cells.contrasts:
        values = posterior.quantities.function(contrast)
        if not all(np.allclose(values(rows), values(others)) for others in symmetry.relabellings(rows)):
            raise InputError(
                f"the components of this mixture can swap their labels, so `{contrast}` names none of them in "
                "particular. Put them in order, with an `ordered` vector."
            )


def _changed_priors(cells: Partition, prior: SampledDistribution, before: Probability) -> tuple[ChangedPrior, ...]:
    """Those of the parameters that vary with the contrasts under the prior."""
    quantities, rows = prior.quantities, prior.sampled.draws
    named = {column for contrast in cells.contrasts for column in contrast.columns}
    names = [name for name in map(display_name, quantities.density.names) if name not in named]
    moving = np.ptp(quantities.values(names, rows[:: len(rows) // 4]), axis=0) > 0 if names else ()
    # Scalars come first, since they are the scales and means that others depend on.
    names = sorted((name for name, moves in zip(names, moving, strict=True) if moves), key=lambda name: "[" in name)
    free = _quantiles(prior, names, rows)
    under = _quantiles(prior, names[:_MOST_SHOWN], before.draws) if cells.fixed else {}
    # One that the hypothesis pins down has no prior left to describe.
    pinned = {name for name, (low, _, high) in under.items() if high - low < 1e-9 * (free[name][2] - free[name][0])}
    return tuple(ChangedPrior(name, free[name], under.get(name)) for name in names if name not in pinned)


def _quantiles(prior: SampledDistribution, names: list[str], rows: Array) -> dict[str, tuple[float, float, float]]:
    if not names:
        return {}
    values = np.nanquantile(prior.quantities.values(names, rows), [0.1, 0.5, 0.9], axis=0).T.tolist()
    return {name: tuple(three) for name, three in zip(names, values, strict=True)}
