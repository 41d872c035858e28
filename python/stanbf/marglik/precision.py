"""Drawing proposal points until an estimate is as precise as was asked, or is seen to be out of reach."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from stanbf.marglik.arrays import Generator
from stanbf.marglik.meng_wong import Solution
from stanbf.marglik.progress import Progress, silent, towards
from stanbf.marglik.proposals.replicates import Replicates
from stanbf.marglik.target import Target

#: A requested precision may multiply the number of proposal points by this much, up to this many in all.
MAX_GROWTH, MAX_POINTS = 64, 2**24
_MOST_GROWTH_AT_ONCE = 8
# An error is itself uncertain, so growth aims a little past the target.
_MARGIN = 1.2


@dataclass(frozen=True)
class Aim:
    """The standard error to aim for, if any, and where to show the work of reaching it.

    Attributes:
        thrift: If this is given, the first points are this many times fewer than usual. They then grow by no more,
            and do so even if that cannot reach the aim.
    """

    mcse: float | None = None
    progress: Progress = silent
    thrift: int | None = None


def error_left(wanted: float, *taken: float) -> float:
    """What one part of an estimate may have of the error that is wanted, beside the others. It is at least half."""
    return math.sqrt(max(wanted**2 - sum(each**2 for each in taken), wanted**2 / 4))


def solve_to_precision(
    target: Target,
    samples: Sequence[Replicates],
    replicates: int,
    solve: Callable[[Sequence[Replicates]], Solution],
    aim: Aim,
    rng: Generator,
) -> tuple[Sequence[Replicates], Solution]:
    """Draw the first replicates, and then more while those can bring the error down to its aim.

    Args:
        target: The density.
        samples: The proposal points of each fold, as yet none.
        replicates: How many to draw for each at first.
        solve: Makes the estimate from them.
        aim: The precision that is wanted.
        rng: Gives the points.
    """
    mcse, started = aim.mcse, time.perf_counter()
    with aim.progress("Weighing the proposal points") as report:
        samples = _extended(target, samples, replicates, rng, report)
    seconds_each, solution = (time.perf_counter() - started) / replicates, solve(samples)
    most = int(replicates * min(aim.thrift or MAX_GROWTH, MAX_POINTS // len(solution.proposal_terms)))
    while mcse and solution.error > mcse and replicates < most:
        # The error falls as the root of the number of replicates, at best.
        needed = replicates * (solution.error / mcse) ** 2
        if not needed < (math.inf if aim.thrift else _MARGIN * most):
            break
        more = min(math.ceil(_MARGIN * needed), _MOST_GROWTH_AT_ONCE * replicates, most) - replicates
        seconds = (min(_MARGIN * needed, most) - replicates) * seconds_each
        with aim.progress(towards(solution.error, mcse, "proposal points", seconds), long=seconds > 2) as report:
            samples = _extended(target, samples, more, rng, report)
        expected_error = solution.error * math.sqrt(replicates / (replicates + more))
        hardly_lower = math.sqrt(solution.error * expected_error)
        replicates, solution = replicates + more, solve(samples)
        if solution.error > hardly_lower and solution.posterior_error > solution.proposal_error:
            break
    return samples, solution


def _extended(
    target: Target, samples: Sequence[Replicates], replicates: int, rng: Generator, report: Callable[[float], None]
) -> list[Replicates]:
    done, total = count(1), replicates * len(samples)
    return [sample.extended(target, replicates, rng, lambda: report(next(done) / total)) for sample in samples]
