"""The plots of a formula's result: what its priors imply, and how each factor moves with its prior's width."""

import math

import numpy as np

from stanbf.describe.plots import BLUE, ORANGE, Axes, evidence_scale, literally
from stanbf.formulas.predictive import SHARES
from stanbf.formulas.result import Formula
from stanbf.formulas.widths import FACTORS

_MOST_CURVES = 10
# Curves can fill the whole panel.
_LEGEND_BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": 3, "frameon": False}


def predictive(result: Formula, axes: Axes) -> None:
    """The distribution function of each of some simulated data sets, and that of the data."""
    found = result.predictive
    assert found.curves is not None
    observed, *simulated = found.curves
    for place, curve in enumerate(simulated):
        axes.step(curve, SHARES, color=BLUE, alpha=0.3, linewidth=0.8, label=None if place else "From the priors")
    axes.step(observed, SHARES, color=ORANGE, linewidth=2, label="Observed")
    if result.link == "log":
        axes.set_xscale("log" if observed.min() > 0 and np.min(simulated) > 0 else "symlog")
    if result.link in ("log", "identity"):
        axes.set_xlim(*np.quantile([observed, *simulated], [0.01, 0.99]) + np.array([0, 1e-300]))
    if result.family == "ordinal":
        labels = result.outcome_labels
        axes.set_xticks(range(1, len(labels) + 1), labels, **literally("".join(labels)))
    axes.set_xlabel(found.quantity, **literally(found.quantity))
    axes.set(ylabel="Share of the rows below this", title="Data that the priors predict", ylim=(0, 1))
    axes.legend(**_LEGEND_BELOW)


def robustness(result: Formula, axes: Axes) -> None:
    """Each term's factor, within two errors."""
    tests = [test for test in result.tests if test.widths][:_MOST_CURVES]
    lines = []
    for test in tests:
        x, y, errors = np.array([(each.factor, each.log_bf10, each.mcse) for each in test.widths]).T
        lines.append(axes.errorbar(x, y / math.log(10), 2 * errors / math.log(10), marker="o", markersize=3))
    axes.set_xscale("log")
    axes.set_xticks(FACTORS, [f"{factor:g}" for factor in FACTORS])
    axes.minorticks_off()
    evidence_scale(axes, "for", "against")
    axes.set(
        xlabel="Factor on the width of the term's prior", ylabel="BF$_{10}$", title="Bayes factors against the prior"
    )
    for text, test in zip(axes.legend(lines, [" "] * len(lines), **_LEGEND_BELOW).get_texts(), tests, strict=True):
        text.set(text=test.term, **literally(test.term))
