"""The range to which an alternative hypothesis confines its parameter."""

from typing import TypeAlias

from stanbf.errors import InputError
from stanbf.settings import require_choice

#: "two-sided", "greater", "less", or an interval (low, high).
Alternative: TypeAlias = str | tuple[float, float]


def range_of(alternative: Alternative, null: float, lowest: float, highest: float) -> tuple[float, float]:
    if isinstance(alternative, str):
        require_choice("--alternative", alternative, "two-sided", "greater", "less")
        low = null if alternative == "greater" else lowest
        high = null if alternative == "less" else highest
        if low == high:
            raise InputError(f"no value is {alternative} than {null:g}, so that alternative is empty.")
        return low, high
    low, high = alternative
    if not lowest <= low < high <= highest:
        raise InputError(
            f"--interval needs {lowest:g} <= LOW < HIGH <= {highest:g}, not {low:g} and {high:g}."
        )
    return float(low), float(high)
