"""Whether draws belong to a program and its data, judging by the `lp__` that the sampler recorded."""

import numpy as np
from scipy.special import gammaincinv

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.engine.rounding import absolute_rounding

# Draws whose lp__ may differ by more than rounding, as near a bound, before the whole fit is refused.
_OUTLIER_SHARE = 0.02
# Each tail of the radii's distribution that is cut off. It is far below the share that may differ.
_RADIAL_TAIL = 1e-5
# With 19 degrees of freedom, |t| passes 8 by chance twice in ten million times, which allows for many parameters.
_BATCHES, _LARGEST_T = 20, 8.0


def require_same_density(recorded: Array, computed: Array, nearby: Array) -> None:
    """Refuse the draws unless one constant separates `lp__` from the full log density, up to rounding.

    Args:
        recorded: `lp__` at some draws, (n,).
        computed: The log density at those draws, evaluated as the sampler evaluates it, (n,).
        nearby: The same after moving the parameters within their rounding error, (tries, n).
    """
    usable, gaps, allowed = _gaps(recorded, computed, nearby)
    if _most_overlapping(gaps - allowed, gaps + allowed) < (1 - _OUTLIER_SHARE) * len(usable):
        raise InputError(
            "the draws are not from this program and data: `lp__` minus the program's log density should be "
            f"constant, but varies by {np.std(gaps):.2g}. Give the program and data that made the draws. "
            "If these did, let stanbf sample the model. The usual causes are a chain that stuck where Stan's own "
            "functions lose their precision, random transformed data under different seeds, and a `~` statement in a "
            "branch that depends on a parameter: the constant that it drops changes the posterior."
        )


def require_same_density_but_for_radii(
    recorded: Array, computed: Array, nearby: Array, values: Array, coordinates: int
) -> None:
    """The same for a program with unit vectors, whose `lp__` also has -r^2 / 2 for each radius that was not stored.

    So the gap is a constant minus half a chi-squared variable, which is independent of the parameters. Its spread and
    its independence are checked. A difference between programs that is small beside that spread goes unseen.

    Args:
        recorded: As for `require_same_density`, in the order drawn.
        computed: Likewise, with each radius at 1.
        nearby: Likewise.
        values: The parameters at those draws, (n, value).
        coordinates: How many the unit vectors have in all.
    """
    usable, gaps, allowed = _gaps(recorded, computed, nearby)
    least, most = gammaincinv(coordinates / 2, [_RADIAL_TAIL, 1 - _RADIAL_TAIL])
    is_too_wide = _most_overlapping(gaps + least - allowed, gaps + most + allowed) < (1 - _OUTLIER_SHARE) * len(gaps)
    # Where rounding matters beside the radii, it ties the gaps to the parameters by itself.
    is_precise = np.median(allowed) < 0.1 * np.std(gaps)
    if is_too_wide or (is_precise and _is_correlated(gaps, np.column_stack([computed, values])[usable])):
        raise InputError(
            "the draws are not from this program and data: `lp__` differs from the program's log density in a way "
            "that the radii of its unit vectors do not explain. Give the program and data that made the draws."
        )


def _gaps(recorded: Array, computed: Array, nearby: Array) -> tuple[Array, Array, Array]:
    """The places of the draws that can be compared, `lp__` minus the log density there, and what rounding allows."""
    if np.mean(~np.isfinite(recorded)) > _OUTLIER_SHARE:
        raise InputError("`lp__` is not finite in some of the draws, so they cannot be checked against the program.")
    if np.mean(~np.isfinite(computed)) > _OUTLIER_SHARE:
        raise InputError("the draws are not from this program and data: the program gives some of them no density.")
    usable = np.flatnonzero(np.isfinite(recorded) & np.isfinite(computed))
    recorded, computed, nearby = recorded[usable], computed[usable], nearby[:, usable]
    gaps = recorded - computed
    shifts = np.where(np.isfinite(nearby), np.abs(nearby - computed), 0).max(axis=0)
    arithmetic = 1e-11 * np.abs(computed) + 1e-7
    allowed = absolute_rounding(recorded) + 3 * (shifts + np.median(shifts)) + arithmetic
    return usable, gaps, allowed


def _is_correlated(series: Array, others: Array) -> bool:
    """Whether a series has a rank correlation with any column of others, by a t test on batch means.

    Batches allow for the autocorrelation of the chains.
    """
    if len(series) < 10 * _BATCHES:
        return False
    columns = np.column_stack([series, others[:, np.ptp(others, axis=0) > 0]])
    ranks = columns.argsort(axis=0).argsort(axis=0) - (len(series) - 1) / 2
    means = np.array([batch.mean(axis=0) for batch in np.array_split(ranks[:, :1] * ranks[:, 1:], _BATCHES)])
    return bool(np.any(np.abs(means.mean(axis=0)) > _LARGEST_T * means.std(axis=0, ddof=1) / np.sqrt(_BATCHES)))


def _most_overlapping(lows: Array, highs: Array) -> int:
    """The largest number of these intervals that have a point in common."""
    lows, highs = np.sort(lows), np.sort(highs)
    opened, closed = np.arange(1, len(lows) + 1), np.searchsorted(highs, lows)
    return int(np.max(opened - closed))
