"""Whether draws belong to a program and its data, judging by the `lp__` that the sampler recorded."""

import numpy as np

from stanbf.arrays import Array
from stanbf.engine.rounding import absolute_rounding
from stanbf.errors import InputError

# Draws whose lp__ may stray beyond rounding, as near a bound, before the whole fit is refused.
_STRAY_SHARE = 0.02


def require_same_density(recorded: Array, computed: Array, nearby: Array) -> None:
    """Refuse the draws unless one constant separates `lp__` from the full log density, up to rounding.

    Args:
        recorded: `lp__` at some draws, (n,).
        computed: The log density at those draws, evaluated as the sampler evaluates it, (n,).
        nearby: The same after moving the parameters within their rounding error, (tries, n).
    """
    if np.mean(~np.isfinite(recorded)) > _STRAY_SHARE:
        raise InputError("`lp__` is not finite in some of the draws, so they cannot be checked against the program.")
    if np.mean(~np.isfinite(computed)) > _STRAY_SHARE:
        raise InputError("the draws are not from this program and data: the program gives some of them no density.")
    usable = np.isfinite(recorded) & np.isfinite(computed)
    recorded, computed, nearby = recorded[usable], computed[usable], nearby[:, usable]
    gaps = recorded - computed
    shifts = np.where(np.isfinite(nearby), np.abs(nearby - computed), 0).max(axis=0)
    arithmetic = 1e-11 * np.abs(computed) + 1e-7
    allowed = absolute_rounding(recorded) + 3 * (shifts + np.median(shifts)) + arithmetic
    if _most_overlapping(gaps - allowed, gaps + allowed) < (1 - _STRAY_SHARE) * len(usable):
        raise InputError(
            "the draws are not from this program and data: `lp__` minus the program's log density should be "
            f"constant, but varies by {np.std(gaps):.2g}. Give the program and data that made the draws. "
            "If these did, look for random transformed data under different seeds, or a `~` statement in a branch "
            "that depends on a parameter: the constant that it drops changes the posterior."
        )


def _most_overlapping(lows: Array, highs: Array) -> int:
    """The largest number of these intervals that have a point in common."""
    lows, highs = np.sort(lows), np.sort(highs)
    opened, closed = np.arange(1, len(lows) + 1), np.searchsorted(highs, lows)
    return int(np.max(opened - closed))
