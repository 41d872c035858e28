"""The one policy for trying again. Every integral goes through it, whoever made the draws.

1. The bridge, from the first chains.
2. Importance sampling, which only starts from those chains.
3. The bridge, from chains that are run with more care.
4. Importance sampling from those.

The first estimate that passes its checks is taken, and is then refined to any precision that was asked for.

Nothing is forgotten on the way. Each attempt searches from the draws and the peaks of all the earlier ones, and fails
if it leaves one of those peaks uncovered, or if it differs from an earlier estimate for no known reason.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, Protocol, TypeAlias, TypeVar

import numpy as np

from stanbf.marglik import precision
from stanbf.marglik.arrays import Array
from stanbf.marglik.bridge import bridge, rough_bridge
from stanbf.marglik.errors import DensityError, EstimationError, OutOfTimeError
from stanbf.marglik.estimate import Estimate
from stanbf.marglik.importance import importance_sampling
from stanbf.marglik.meng_wong import ROUNDING
from stanbf.marglik.modes.peaks import Peak, is_smooth_at
from stanbf.marglik.problems import ATTEMPTS_DISAGREE, CURABLE, ERROR, INFINITE_DENSITY, MISSED_MODE, Problem, agree
from stanbf.marglik.progress import Progress, silent, towards
from stanbf.marglik.proposals.choice import TOO_WIDE
from stanbf.marglik.target import Target

Method: TypeAlias = Literal["bridge", "importance"]
MOST_ATTEMPTS = 4
#: Two such errors make one of 0.01 in a log Bayes factor, or 1% in the factor. No conclusion turns on less.
ENOUGH = 0.007
#: The `thrift` of chains whose density is costly.
THRIFT = 4
# Importance sampling fits its proposal to points of its own, so it gets this many times the bridge's evaluations.
_MORE_FOR_IMPORTANCE, _USUAL_EVALUATIONS = 3, 2**16
# More draws also give a better proposal. In judging what is out of reach, that is allowed to gain this much.
_GAIN_FROM_FITTING = 8
_DRAWS_HANDED_ON = 8
# Less missed mass than this is left to the error, since importance sampling would seldom be more precise.
_WORTH_COUNTING = 2e-4


@dataclass(frozen=True, kw_only=True)
class Chains:
    """Markov chains, with the density that they sample.

    Attributes:
        draws: (chain, draw, dimension).
        evaluations: A cap on the bridge's proposal points, if the density is costly.
        density_error: That of the log density itself, as from a solver's tolerance.
        unspent: If they were ended as soon as they passed their checks, how many times as long they were to be.
        thrift: An estimate begins with its usual points over this. The rest, like `unspent`, is spent only while the
            error is above `ENOUGH`.
    """

    target: Target
    draws: Array
    evaluations: int | None = None
    density_error: float = 0.0
    unspent: float = 1.0
    thrift: int = 1

    def judged(self, estimate: Estimate, draws: Array) -> Estimate:
        """An estimate, with any problems that only the sampler can see. `draws` are those that it gives."""
        return estimate


_C = TypeVar("_C", bound=Chains)


@dataclass(frozen=True)
class Trial(Generic[_C]):
    """One attempt.

    Attributes:
        estimate: Or else the reason why the method could not be applied.
        draws: Those of the chains or, after importance sampling, resampled points. (chain, draw, dimension).
    """

    method: Method
    chains: _C
    estimate: Estimate | EstimationError
    draws: Array
    seconds: float

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The estimate's, or the error as one."""
        return self.estimate.problems if isinstance(self.estimate, Estimate) else (ERROR.found(error=self.estimate),)

    @property
    def curable(self) -> list[str]:
        """The codes of its problems that another attempt may be free of. With none, it is accepted."""
        curable = CURABLE | {ERROR.code}
        if isinstance(self.estimate, Estimate) and not self.estimate.is_beyond_cure:
            curable |= {INFINITE_DENSITY.code}
        return list(dict.fromkeys(problem.code for problem in self.problems if problem.code in curable))


class Sampler(Protocol[_C]):
    """Whatever can run further chains. `heading` is for the progress that it shows."""

    def with_more_care(self, failed: Trial[_C], heading: str) -> _C | None:
        """New chains, with the settings that a failed bridge shows them to need. None if nothing can be changed."""

    def most_growth(self, chains: _C) -> float:
        """How many times as long as these any chains may be."""

    def longer(self, chains: _C, factor: float, heading: str) -> _C:
        """New chains with the same settings, that many times as long."""


@dataclass(frozen=True)
class Attempts(Generic[_C]):
    """The estimate to report, the attempt that gave it, and all the attempts in order.

    Attributes:
        obstacle: Why the precision that was asked for was not reached, if it was not.
        is_refined: The estimate would be another if no precision had been asked for.
        is_cut_short: The time ran out, and this is the last estimate that was finished.
    """

    estimate: Estimate
    best: Trial[_C]
    trials: tuple[Trial[_C], ...]
    obstacle: str = ""
    is_refined: bool = False
    is_cut_short: bool = False

    @property
    def modes(self) -> tuple[Array, ...]:
        """The places of the peaks that any attempt found beyond its chains."""
        return tuple(peak.place for peak in _peaks_of(self.trials) if peak.is_real)


def integrate(
    first: _C,
    sampler: Sampler[_C] | None = None,
    *,
    seed: int,
    names: Sequence[str] | None = None,
    mcse: float | None = None,
    attempts: int = MOST_ATTEMPTS,
    method: Method = "bridge",
    progress: Progress = silent,
    is_quiet: bool = True,
) -> Attempts[_C]:
    """Estimate the log integral of the density of some chains.

    Args:
        first: The chains to begin with.
        sampler: Runs further chains, if any can be had.
        seed: Makes the result repeatable.
        names: A label for each coordinate, for messages.
        mcse: A standard error to aim for.
        attempts: The most to make before one passes its checks.
        method: The one to begin with.
        progress: Is told of each step.
        is_quiet: Tell it only of the steps that lower the error, and not of each attempt.

    Raises:
        EstimationError: If no attempt gives any estimate.
        OutOfTimeError: If the density or the sampler raises that before there is one.
    """
    labels = names or [f"coordinate {place}" for place in range(first.draws.shape[-1])]
    policy = _Policy(sampler, seed, labels, attempts, progress, silent if is_quiet else progress)
    try:
        best = policy.unrefined(first, method)
        is_refined = bool(mcse and _estimate_of(best).mcse > mcse)
        best, obstacle = policy.refined(best, mcse) if mcse and is_refined else (best, "")
    except OutOfTimeError:
        if not (finished := [trial for trial in policy.trials if isinstance(trial.estimate, Estimate)]):
            raise
        return _cut_short(finished[-1], policy.trials, mcse)
    return Attempts(_estimate_of(best), best, tuple(policy.trials), obstacle, is_refined)


def in_haste(chains: _C, *, seed: int, names: Sequence[str]) -> Attempts[_C]:
    """A rough estimate, for when the time ran out in the first attempt. It is never reliable."""
    trial = Trial("bridge", chains, rough_bridge(chains.draws, chains.target, seed, names), chains.draws, 0.0)
    return _cut_short(trial, [trial], None)


def _cut_short(last: Trial[_C], trials: Sequence[Trial[_C]], wanted: float | None) -> Attempts[_C]:
    obstacle = "because the time ran out" if wanted and _estimate_of(last).mcse > wanted else ""
    return Attempts(_estimate_of(last), last, tuple(trials), obstacle, is_cut_short=True)


@dataclass(frozen=True)
class _Policy(Generic[_C]):
    """Makes the attempts at one integral. `trials` grows with each."""

    sampler: Sampler[_C] | None
    seed: int
    names: Sequence[str]
    attempts: int
    progress: Progress
    announce: Progress
    trials: list[Trial[_C]] = field(default_factory=list)

    def unrefined(self, first: _C, method: Method) -> Trial[_C]:
        """The attempts in order, until one passes its checks."""
        best, sampler = self.until_accepted(first, method), self.sampler
        has_room = len(self.trials) < self.attempts
        if best.curable and sampler and has_room and (careful := self.careful_chains(sampler, best)):
            best = _to_report(self.until_accepted(careful, "bridge"), best)
        if isinstance(best.estimate, EstimationError):
            raise best.estimate
        error, growth = best.estimate.mcse, min(best.chains.unspent, self._most_growth(best))
        if sampler and not best.problems and error > math.hypot(ENOUGH, best.chains.density_error) and growth > 1:
            longer = sampler.longer(best.chains, growth, towards(error, ENOUGH, "draws", growth * best.seconds))
            best = _to_report(self.until_accepted(longer, "bridge"), best)
        return best

    def until_accepted(self, chains: _C, method: Method, mcse: float | None = None) -> Trial[_C]:
        """An estimate by that method and, if a bridge fails or lacks some mass, by importance sampling."""
        trial = self._attempt(chains, method, mcse)
        has_room = self.attempts > (1 if mcse else len(self.trials))
        if not (trial.curable or _lacks_mass(trial)) or method == "importance" or not has_room:
            return trial
        heading = f"{self._heading(trial)}: importance sampling"
        with self.announce(heading, long=True):
            later = self._attempt(chains, "importance", mcse)
        if not trial.curable:
            is_better = not later.problems and _estimate_of(later).mcse < _estimate_of(trial).mcse
            return later if is_better or MISSED_MODE.code in later.curable else trial
        # Where both fail, the bridge's problems say more about the cause.
        return _to_report(trial, later) if later.curable else later

    def careful_chains(self, sampler: Sampler[_C], failed: Trial[_C]) -> _C | None:
        """None if the sampler has nothing more to try, or fails."""
        try:
            return sampler.with_more_care(failed, self._heading(failed))
        except (EstimationError, np.linalg.LinAlgError):
            return None

    def refined(self, best: Trial[_C], wanted: float) -> tuple[Trial[_C], str]:
        """The estimate made again with more points, and then with more draws. Also what kept it from `wanted`."""
        room = self._most_growth(best)
        if obstacle := _obstacle(best, wanted, precision.MAX_GROWTH * (_GAIN_FROM_FITTING * room if room > 1 else 1)):
            return best, obstacle
        best = _to_report(self.until_accepted(best.chains, best.method, wanted), best)
        if _estimate_of(best).mcse > wanted and self._most_growth(best) <= 1 and not best.problems:
            # Part of the error may stand for mass that the proposal lacks. The points must make room for that part.
            finer = _to_report(self.until_accepted(best.chains, best.method, wanted / 2), best)
            best = finer if finer.problems or _estimate_of(finer).mcse < _estimate_of(best).mcse else best
        while (
            (error := _estimate_of(best).mcse) > wanted and (room := self._most_growth(best)) > 1 and not best.problems
        ):
            assert self.sampler
            factor = min(max(1.2 * (error / wanted) ** 2, 2), 8, room)
            heading = towards(error, wanted, "draws", factor * best.seconds)
            later = self.until_accepted(self.sampler.longer(best.chains, factor, heading), "bridge", wanted)
            if isinstance(later.estimate, EstimationError):
                break
            best = later
        if _estimate_of(best).mcse <= wanted:
            return best, ""
        limit = f"and more proposal points cannot lower it enough, with {best.draws.shape[1]:,} draws a chain"
        return best, _obstacle(best, wanted, math.inf) or limit

    def _most_growth(self, best: Trial[_C]) -> float:
        """Only a flow gains from more draws. Other proposals adapt to the density itself."""
        is_a_flow = best.method == "bridge" and not _estimate_of(best).diagnostics.hyperparameters
        return self.sampler.most_growth(best.chains) if self.sampler and is_a_flow else 1

    def _attempt(self, chains: _C, method: Method, mcse: float | None) -> Trial[_C]:
        started, known = time.perf_counter(), _peaks_of(self.trials)
        target = chains.target.starting_also_from(*(peak.place[None] for peak in known if peak.is_real), *self._seen())
        # An error in the density takes its share of a requested precision. If it takes all, more points are of no use.
        own = math.sqrt(mcse**2 - chains.density_error**2) if mcse and mcse > chains.density_error else None
        aim, draws = precision.Aim(own, self.progress), chains.draws
        if not own and chains.thrift > 1:
            aim = precision.Aim(ENOUGH, self.progress, chains.thrift)
        found: Estimate | EstimationError
        try:
            with self.announce(f"{method.capitalize()} sampling"):
                if method == "bridge":
                    found = bridge(
                        draws, target, chains.evaluations, seed=self.seed, aim=aim, names=self.names, known=known
                    )
                else:
                    evaluations = _MORE_FOR_IMPORTANCE * (chains.evaluations or _USUAL_EVALUATIONS)
                    found, draws = importance_sampling(
                        draws, target, evaluations=evaluations, seed=self.seed, aim=aim, names=self.names, known=known
                    )
            # If no point met a wall, about one point's share of the mass may still lie beyond it.
            unseen = 1 / found.diagnostics.proposals if target.has_walls and not found.diagnostics.rejected else 0
            found = chains.judged(replace(found, mcse=math.hypot(found.mcse, chains.density_error, unseen)), draws)
            if not any(problem.code in CURABLE for problem in found.problems):
                found = replace(found, problems=(*found.problems, *self._disagreements(found, chains.target, draws)))
        except np.linalg.LinAlgError:
            found = EstimationError(TOO_WIDE)
        except EstimationError as error:
            # A fault in the program, or in draws that were given, is no reason to try again.
            if not self.trials and (isinstance(error, DensityError) or not self.sampler):
                raise
            found = error
        self.trials.append(Trial(method, chains, found, draws, time.perf_counter() - started))
        return self.trials[-1]

    def _seen(self) -> list[Array]:
        """Some draws of each earlier attempt, in rows, and the last of each of its chains."""
        return [
            np.vstack([each.draws[:, -1], each.draws[0, :: math.ceil(each.draws.shape[1] / _DRAWS_HANDED_ON)]])
            for each in self.trials
        ]

    def _disagreements(self, found: Estimate, target: Target, draws: Array) -> list[Problem]:
        """A problem if an earlier estimate differs from this one, and its own problems do not explain that."""
        for number, trial in enumerate(self.trials, 1):
            if isinstance(earlier := trial.estimate, EstimationError):
                continue
            gap = found.log_integral - earlier.log_integral
            if agree(gap, math.hypot(found.mcse, earlier.mcse), size=found.log_integral):
                continue
            if gap > 0:
                # An attempt that failed may lack mass. But what it lacked must be more than rounding error.
                with np.errstate(all="ignore"):
                    rng = np.random.default_rng(self.seed)
                    is_explained = bool(trial.curable or _lacks_mass(trial)) and (
                        is_smooth_at(target, np.concatenate(draws), rng)
                        or not is_smooth_at(trial.chains.target, np.concatenate(trial.chains.draws), rng)
                    )
            else:
                # Only a bridge to faulty draws overstates an integral by many errors.
                is_explained = trial.method == "bridge" and bool(set(trial.curable) - {MISSED_MODE.code})
            if not is_explained:
                return [ATTEMPTS_DISAGREE.found(number=number, gap=abs(gap))]
        return []

    def _heading(self, failed: Trial[_C]) -> str:
        return f"Attempt {len(self.trials) + 1}, after {', '.join(failed.curable) or 'some missed mass'}"


def _lacks_mass(trial: Trial[_C]) -> bool:
    """Whether its error is mostly an allowance for mass that it missed, which is better counted."""
    missed = _estimate_of(trial).diagnostics.missed_mass
    return missed > max(_WORTH_COUNTING, _estimate_of(trial).mcse / 3)


def _to_report(preferred: Trial[_C], other: Trial[_C]) -> Trial[_C]:
    return (
        other if isinstance(preferred.estimate, EstimationError) and isinstance(other.estimate, Estimate) else preferred
    )


def _estimate_of(trial: Trial[_C]) -> Estimate:
    assert isinstance(trial.estimate, Estimate)
    return trial.estimate


def _peaks_of(trials: Sequence[Trial[_C]]) -> tuple[Peak, ...]:
    """Each estimate lists the peaks that it was given, beside those that it found."""
    estimates = [trial.estimate for trial in trials if isinstance(trial.estimate, Estimate)]
    return estimates[-1].peaks if estimates else ()


def _obstacle(best: Trial[_C], wanted: float, growth: float) -> str:
    """Why that precision cannot be reached with `growth` times the work, if it cannot."""
    if best.chains.density_error >= wanted:
        return "because the program's solver is not that accurate. Tighten its tolerances"
    if best.problems:
        return "and more work would not cure this fit's other problems. Deal with those first"
    if (reach := max(_estimate_of(best).mcse / math.sqrt(growth), ROUNDING)) > wanted:
        return f"which is out of reach: all the work allowed would bring it to {reach:.2g} at best"
    return ""
