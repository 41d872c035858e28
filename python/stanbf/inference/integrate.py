"""What is tried, in turn, until an estimate of a program's integral passes its checks.

1. NUTS, and bridge sampling.
2. Importance sampling, which does not rest on those draws.
3. NUTS again, for longer and with the settings that the first run showed it to need, and bridge sampling.
4. Importance sampling from the new draws.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from stanbf.engine.density import Density
from stanbf.engine.draws import Draws
from stanbf.errors import InputError, ModelError
from stanbf.inference.attempts import Attempt, Attempts, Outcome, Sampler
from stanbf.inference.integral import Integral
from stanbf.inference.precision import to_precision
from stanbf.inference.tuning import Tuning, first_tuning, retuned, with_one_remedy
from stanbf.options.groups import Settings


def integrate(
    density: Density, source: Draws | Sampler, settings: Settings, seed: int, *, dense: bool = False
) -> tuple[Integral, tuple[Attempt, ...]]:
    """The integral of a program's density as written, and each attempt at it.

    Args:
        density: The program with its data.
        source: The draws, or a function that makes them.
        settings: How to sample, how many attempts to allow, and the precision to reach.
        seed: The estimators'.
        dense: The sampler adapts a full metric from the start.
    """
    if not density.dimension:
        return _without_parameters(density), ()
    attempts, can_sample = Attempts(density, source, settings, seed), callable(source)
    first = attempts.make("bridge", first_tuning(density, settings, dense) if can_sample else Tuning(settings, dense))
    best = _rescued(attempts, first)
    if best.curable and settings.attempts > 2 and can_sample and (tuning := retuned(first.tuning, first.found)):
        changes = ", ".join(f"{name} {value}" for name, value in tuning.changes_from(settings).items())
        with suppress(InputError):
            best = attempts.make("bridge", tuning, heading=_heading(attempts, first, f"sampling with {changes}"))
            best = _rescued(attempts, best)
    if best.curable and len(attempts.records) > 1:
        problems = with_one_remedy(best.found, best.tuning, len(attempts.records), sampled=can_sample)
        best = replace(best, found=replace(best.found, problems=problems))
    found = to_precision(attempts, best, settings.mcse) if settings.mcse else best.found
    return found, tuple(attempts.records)


def _rescued(attempts: Attempts, bridged: Outcome) -> Outcome:
    """Importance sampling, if the bridge failed. Where that fails too, the bridge's problems say what is wrong."""
    if bridged.curable and len(attempts.records) < attempts.settings.attempts:
        with suppress(InputError):
            heading = _heading(attempts, bridged, "importance sampling")
            later = attempts.make("importance", bridged.tuning, bridged.run, heading=heading)
            return bridged if later.curable else later
    return bridged


def _heading(attempts: Attempts, failed: Outcome, remedy: str) -> str:
    return f"Attempt {len(attempts.records) + 1}, after {', '.join(failed.curable)}: {remedy}"


def _without_parameters(density: Density) -> Integral:
    value = float(density(np.empty((1, 0)))[0])
    if not math.isfinite(value):
        places = density.data.first_places(math.isnan)
        hint = f" There is NaN in {density.data.label}, at {', '.join(places)}." if places else ""
        raise ModelError(f"the data are impossible under this program.{hint} {density.why_rejected()}".strip())
    return Integral(value, 0.0)
