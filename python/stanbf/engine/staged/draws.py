"""Drawing in stages, until the chains pass their checks with room to spare."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stanbf.core import progress, time_limit
from stanbf.core.errors import TimeLimitError
from stanbf.core.options.groups import Settings
from stanbf.engine.density import Density
from stanbf.engine.draws import Draws
from stanbf.engine.model import Model
from stanbf.engine.staged.chains import StagedChains
from stanbf.engine.staged.warmup import warm_up, warm_up_again
from stanbf.marglik.convergence import assess
from stanbf.marglik.problems import LEANING_ESS, LOW_ESS, NOT_CONVERGED

# With less work than this over all the iterations, the stages would cost more in starting CmdStan than they save.
_WORTH_STAGES = 4000 * 8000
# R-hat must be this low for the sampling to end early. An estimate is refused only at 1.05.
_CONVERGED = 1.025
_MOST_GROWTH, _MOST_AT_ONCE = 4, 2
# If the chains would have to be this many times as long, their first draws are better spent on fitting a new metric.
_WORTH_A_DENSE_METRIC = 3
_FEWEST_DRAWS, _USUAL_DRAWS = 1200, 2000
# Under a time limit, sampling may take this share of it once there is something to estimate from. The draws are then
# thinned, so that the estimate fits into the rest.
_SHARE_OF_THE_TIME, _FEWEST_IN_HASTE, _MOST_IN_HASTE = 0.5, 25, 1000


@dataclass(frozen=True)
class StagedRun:
    """The draws, and the iterations of warm-up in each chain. The time limit may have `cut_short` the sampling."""

    draws: Draws
    warmup: int
    cut_short: bool


def is_worth_stages(density: Density, settings: Settings) -> bool:
    """Whether a run is costly, and can go on from its own draws. Those give no tuple, and no unit vector's radius."""
    can_go_on = not density.of_unit_vectors and not any(":" in name for name in density.names)
    return can_go_on and density.work * settings.chains * (settings.warmup + settings.samples) >= _WORTH_STAGES


def sample_in_stages(
    model: Model, density: Density, settings: Settings, first_chains: Iterator[int], *, dense: bool, name: str
) -> StagedRun:
    """Run NUTS. A `warmup` or `samples` that was chosen is run in full, and one that was not is only a guide.

    The last three arguments are those of `StagedChains` and `warm_up`.
    """
    may_end_early, may_retune = "samples" not in settings.chosen, not {"samples", "warmup"} & settings.chosen.keys()
    expected = min(_USUAL_DRAWS // settings.chains, settings.samples) if may_end_early else settings.samples
    with progress.step(f"Sampling {model.built.source.name}") as report:
        chains = StagedChains(model, density, settings, first_chains, name, report)
        warmup = warm_up(chains, may_end_early="warmup" not in settings.chosen, dense=dense, expected_draws=expected)
        parts: list[Draws] = []
        fewest = max(_FEWEST_DRAWS, 8 * density.dimension) // settings.chains
        wanted = min(fewest, settings.samples) if may_end_early else settings.samples
        wanted = _draw(chains, parts, wanted, expected, until=_FEWEST_IN_HASTE)
        try:
            with time_limit.share(_SHARE_OF_THE_TIME):
                _draw(chains, parts, wanted, expected)
                is_slow = may_retune and _shortfalls(_joined(parts), density)[0] > _WORTH_A_DENSE_METRIC
                if is_slow and (further := warm_up_again(chains, _joined(parts), expected)):
                    _draw(chains, later := list[Draws](), wanted, expected)
                    warmup, parts = warmup + wanted + further, later
                while may_end_early and (more := _length_needed(_joined(parts), density, settings.samples)) > wanted:
                    wanted = _draw(chains, parts, more, more)
        except TimeLimitError:
            return StagedRun(_joined(parts, every=math.ceil(_length(parts) / _MOST_IN_HASTE)), warmup, cut_short=True)
    return StagedRun(_joined(parts), warmup, cut_short=False)


def _draw(chains: StagedChains, parts: list[Draws], wanted: int, expected: int, until: int | None = None) -> int:
    """Add stages towards `wanted` draws a chain, and give that number. They may stop once there are `until`."""
    while (done := _length(parts)) < min(wanted, until or wanted):
        length = math.ceil((wanted - done) / math.ceil((wanted - done) / chains.longest_stage))
        options = {"iter_warmup": 0, "iter_sampling": length, "adapt_engaged": False, "adapt_delta": None}
        parts.append(chains.run(length, max(expected, wanted) - done - length, options))
    return wanted


def _length(parts: list[Draws]) -> int:
    return sum(len(part.values[0]) for part in parts)


def _joined(parts: list[Draws], every: int = 1) -> Draws:
    """As if from one run, whose files say how many draws they have."""
    values = np.concatenate([part.values for part in parts], axis=1)[:, ::every]
    comments = tuple(
        (re.sub(r"num_samples = .*", f"num_samples = {values.shape[1]}", above), below, end)
        for above, below, end in parts[-1].comments
    )
    return replace(parts[-1], values=values, comments=comments)


def _shortfalls(draws: Draws, density: Density) -> list[float]:
    """How many times as long the chains must be to pass their checks with room to spare, and to pass them at all."""
    values = draws.select(density.names)
    moving = np.ptp(values, axis=(0, 1)) > 1e-9 * np.abs(values[0, 0])
    if not moving.any():
        return [0.0, 0.0]
    found = assess(values[:, :, moving], draws.column("lp__"), np.compress(moving, density.names).tolist())
    # The estimators judge other coordinates, so a tenth is added for safety.
    return [
        1.1 * max(least_ess / max(found.ess, 1), (found.rhat - 1) / (most_rhat - 1))
        for least_ess, most_rhat in ((LEANING_ESS, _CONVERGED), (LOW_ESS.limit, NOT_CONVERGED.limit))
    ]


def _length_needed(draws: Draws, density: Density, usual: int) -> int:
    """The draws in a chain at which the checks should pass. It is the present number if they do, or will not soon.

    The chains may pass the `usual` number, since to go on is far cheaper than to fail and start again.
    """
    length = len(draws.values[0])
    for shortfall in _shortfalls(draws, density):
        if shortfall <= 1:
            return length
        if length < usual or length * shortfall < _MOST_GROWTH * usual:
            return math.ceil(length * min(max(1.1 * shortfall, 1.25), max(usual / length, _MOST_AT_ONCE)))
    return length
