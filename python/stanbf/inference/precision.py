"""Reaching a requested precision: with more proposal points, and then with more draws."""

import math
from dataclasses import replace

from stanbf import progress
from stanbf.diagnostics import PRECISION_LIMIT
from stanbf.estimators import precision
from stanbf.estimators.meng_wong import ROUNDING
from stanbf.inference.attempts import Attempts, Outcome
from stanbf.inference.integral import Integral
from stanbf.inference.tuning import samples_that_fit

#: A requested precision may multiply the number of draws by this much.
MAX_GROWTH = 32
# More draws also give a better proposal. In judging what is out of reach, that is allowed to gain this much.
_GAIN_FROM_FITTING = 8


def to_precision(attempts: Attempts, best: Outcome, wanted: float) -> Integral:
    """The estimate made again until its error is `wanted`. If that is out of reach, it has a problem that says so."""
    if best.found.mcse <= wanted:
        return best.found
    samples, most = best.tuning.settings.samples, _most_samples(attempts, best)
    growth = precision.MAX_GROWTH * (_GAIN_FROM_FITTING * most / samples if most > samples else 1)
    if obstacle := _obstacle(best, wanted, growth):
        return _imprecise(best.found, wanted, obstacle)
    best = attempts.make(best.method, best.tuning, best.run, mcse=wanted)
    if best.found.mcse > wanted and samples == most and not best.found.problems:
        # Part of the error may stand for mass that the proposal lacks. The points must then make room for that part.
        finer = attempts.make(best.method, best.tuning, best.run, mcse=wanted / 2)
        best = finer if finer.found.mcse < best.found.mcse and not finer.found.problems else best
    while best.found.mcse > wanted and samples < most and not best.found.problems:
        factor = min(max(1.2 * (best.found.mcse / wanted) ** 2, 2), 8, most / samples)
        samples = math.ceil(samples * factor)
        tuning = replace(best.tuning, settings=best.tuning.settings.changed({"samples": samples}))
        heading = progress.towards(best.found.mcse, wanted, "draws", factor * best.seconds)
        best = attempts.make("bridge", tuning, mcse=wanted, heading=heading)
    if best.curable and best.method == "bridge" and attempts.settings.attempts > 1:
        best = attempts.make("importance", best.tuning, best.run, mcse=wanted)
    if best.found.mcse <= wanted:
        return best.found
    draws = f"{samples:,} draws a chain" if callable(attempts.source) else "the draws that were given"
    limit = f"and more proposal points cannot lower it enough, with {draws}"
    return _imprecise(best.found, wanted, _obstacle(best, wanted, math.inf) or limit)


def _most_samples(attempts: Attempts, best: Outcome) -> int:
    """The limit on the draws in a chain. Only a flow gains from more: other proposals adapt to the density itself."""
    samples, diagnostics = best.tuning.settings.samples, best.found.diagnostics
    if best.method != "bridge" or (diagnostics and diagnostics.few) or not callable(attempts.source):
        return samples
    return samples_that_fit(MAX_GROWTH * attempts.settings.samples, best.tuning.settings, attempts.density.dimension)


def _obstacle(best: Outcome, wanted: float, growth: float) -> str:
    """Why that precision cannot be reached with `growth` times the work, if it cannot."""
    if best.run.density_error >= wanted:
        return "because the program's solver is not that accurate. Tighten its tolerances"
    if best.found.problems:
        return "and more work would not cure this fit's other problems. Deal with those first"
    if (reach := max(best.found.mcse / math.sqrt(growth), ROUNDING)) > wanted:
        return f"which is out of reach: all the work allowed would bring it to {reach:.2g} at best"
    return ""


def _imprecise(found: Integral, wanted: float, reason: str) -> Integral:
    problem = PRECISION_LIMIT.found(mcse=found.mcse, wanted=wanted, reason=reason)
    return replace(found, problems=(*found.problems, problem))
