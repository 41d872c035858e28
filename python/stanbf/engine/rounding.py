"""How much stored numbers were rounded, judging by the digits that they have."""

import math

import numpy as np

from stanbf.core.arrays import Array

_SINGLE_PRECISION, _DOUBLE_PRECISION = 1e-7, 1e-15
# A CmdStan older than 2.37 writes six digits. Fewer are believed only if no value has more.
_FEWEST_DIGITS = 4
_VALUES_INSPECTED = 200


def relative_rounding(values: Array) -> float:
    """The largest relative rounding error that any of these finite values may have."""
    sample = _sample(values)
    return max(5 * 10.0 ** -_significant_digits(sample), _binary_rounding(sample))


def absolute_rounding(values: Array) -> Array:
    """The largest rounding error of each of these finite values: half a unit in its last digit."""
    sample = _sample(values)
    first_digit = 10.0 ** np.floor(np.log10(np.maximum(np.abs(values), 1e-300)))
    decimal = 5 * 10.0 ** -_significant_digits(sample) * first_digit
    return np.asarray(decimal + _binary_rounding(sample) * np.abs(values))


def _sample(values: Array) -> list[float]:
    sample: list[float] = values.ravel()[:: max(1, values.size // _VALUES_INSPECTED)].tolist()
    return sample


def _significant_digits(sample: list[float]) -> int:
    """The fast parsers of R and pandas may miss the nearest float by a unit or two."""

    def suffice(digits: int) -> bool:
        return all(abs(float(f"{value:.{digits}g}") - value) <= 2 * math.ulp(value) for value in sample)

    return next(filter(suffice, range(_FEWEST_DIGITS, 18)))


def _binary_rounding(sample: list[float]) -> float:
    """Whole numbers also fit single precision, so this says nothing of their decimal rounding."""
    with np.errstate(over="ignore"):
        single = all(float(np.float32(value)) == value for value in sample)
    return _SINGLE_PRECISION if single else _DOUBLE_PRECISION
