"""The plot of a sensitivity analysis."""

import math
from typing import Any

import numpy as np

from stanbf.describe.plots import BLUE, ORANGE, Axes, evidence_scale, literally
from stanbf.prior_sensitivity.command import Sensitivity

_LONGEST_LABEL = 50


def sensitivity_curve(result: Sensitivity, axes: Axes) -> None:
    """The answer against the value, within two errors. A Bayes factor is drawn over the scale of evidence."""
    is_pair, points = len(result.models) == 2, result.in_order
    unit = math.log(10) if is_pair else 1.0
    x, y, error = np.array([(point.value, point.log_value / unit, point.mcse / unit) for point in points]).T
    reliable = np.array([point.reliable for point in points])
    axes.fill_between(x, y - 2 * error, y + 2 * error, color=BLUE, alpha=0.3, linewidth=0, label="± 2 errors")
    axes.plot(x, y, color=BLUE, linewidth=1)
    axes.plot(x[reliable], y[reliable], "o", color=BLUE, markersize=3)
    if result.base:
        axes.plot(result.base.value, result.base.log_value / unit, "o", color=ORANGE, label="Prior in force")
    if not reliable.all():
        axes.plot(x[~reliable], y[~reliable], "x", color="black", markersize=8, label="Unreliable")
    if x[0] > 0 and x[-1] > 10 * x[0]:
        axes.set(xscale="log")
        axes.locator_params("x", subs=(1, 3) if x[-1] < 1000 * x[0] else (1,))
        axes.xaxis.set_major_formatter("{x:g}")
    label = result.name if result.kind == "vary" else f"Factor on the width of the prior of {result.name}"
    axes.set_xlabel(label, **literally(label))
    title = f"{'Bayes factor' if is_pair else 'Marginal likelihood'} against the prior"
    axes.set(title=title, ylabel="Log marginal likelihood")
    if is_pair:
        evidence_scale(axes, "1st", "2nd")
        label = f"BF10, {result.models[0].name} (1st) against {result.models[1].name} (2nd)"
        axes.set_ylabel(
            label if len(label) < _LONGEST_LABEL else "BF10, first program against second", **literally(label)
        )
    else:
        axes.ticklabel_format(axis="y", useOffset=False)
    if held := result.conclusion:
        style: dict[str, Any] = {"color": ORANGE, "lw": 3, "solid_capstyle": "butt", "marker": "|", "clip_on": False}
        along_the_axis = axes.get_xaxis_transform()
        axes.plot([held.low, held.high], [0, 0], transform=along_the_axis, label="Conclusion holds", **style)
