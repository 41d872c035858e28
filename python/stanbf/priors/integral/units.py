"""The size of each parameter under its prior, which follows the units of the data."""

import numpy as np

from stanbf.priors.integral.remainder import Remainder, Units, may_overflow
from stanbf.priors.running.evaluator import varied
from stanbf.priors.running.geometry import elements

_SIZES = 10.0 ** np.arange(-12, 13)
# Points of unit size reach this far without help.
_LEAST, _MOST = 0.005, 200


def find_units(remainder: Remainder) -> Units:
    """For each parameter, the power of ten at which its prior has the most mass, if that is far from 1.

    Those with factors of their own go first. The rest take their size from those that they depend on.
    """
    point = remainder.probes[0].copy()
    units = Units(np.zeros(len(point)), np.ones(len(point)))
    own = {p: [f for f in remainder.factors if f.parameters == {p.name} and f.term] for p in remainder.parameters}
    for parameter in sorted(remainder.parameters, key=lambda p: not own[p]):
        factors = remainder.factors_on([parameter])
        if parameter.kind == "elementwise":
            axes = [element.axis for element in elements(parameter, remainder.evaluator, remainder.probes[0])]
            bounds = {int(np.isfinite([axis.lower, axis.upper]).sum()) for axis in axes}
        else:
            bounds = {0} if parameter.kind.startswith("sum_to_zero") else set()
        # Stan takes the log of a value with one bound. A value between two has their units already.
        if bounds == {1}:
            tried = np.log(_SIZES)[None]
        elif bounds == {0} and not may_overflow(factors):
            tried = np.array([_SIZES, -_SIZES])
        else:
            continue
        values = remainder.values(own[parameter] or factors, varied(point, parameter.free, tried.reshape(-1, 1)))
        masses = values.reshape(tried.shape).max(axis=0) + len(parameter.free) * np.log(_SIZES)
        best = int(np.argmax(masses))
        # An improper prior has no peak, and so no size.
        if masses[best] > max(masses[0], masses[-1]) + 1 and not _LEAST < _SIZES[best] < _MOST:
            (units.shift if bounds == {1} else units.scale)[parameter.free] = tried[0, best]
            point[parameter.free] = tried[0, best]
    return units
