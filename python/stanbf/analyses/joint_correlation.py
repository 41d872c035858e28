"""Are K normal variables independent? An LKJ prior on their correlations, against none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from stanbf.analyses.correlation_model import CorrelationPrior
from stanbf.analyses.moments import complete_rows, correlation_matrix
from stanbf.analyses.outcome import Outcome, Summary
from stanbf.analyses.runner import Plan, run
from stanbf.arrays import Array
from stanbf.errors import InputError

MAX_COLUMNS = 20
_OTHERWISE = "Choose other --columns, or use --exact-only for the pairs alone."


@dataclass(frozen=True, kw_only=True)
class JointCorrelation(Outcome):
    """From the rows that are complete in every column. It has no exact answer."""

    columns: tuple[str, ...]
    n: int
    dropped: int

    def describe_data(self) -> str:
        dropped = f" ({self.dropped:,} incomplete dropped)" if self.dropped else ""
        return f"all {len(self.columns)} columns together: n = {self.n:,}{dropped}"


def joint_correlation(names: Sequence[str], values: Array, prior: CorrelationPrior, plan: Plan) -> JointCorrelation:
    from arviz_stats.base import array_stats

    if len(names) > MAX_COLUMNS:
        raise InputError(f"the joint test takes up to {MAX_COLUMNS} columns, not {len(names)}. {_OTHERWISE}")
    if plan.method == "savage-dickey":
        raise InputError("Savage-Dickey is for two columns. For the joint test, use --method smc.")
    try:
        rows = complete_rows(values, names, len(names) + 1)
    except InputError as error:
        raise InputError(f"for the joint test, {error} {_OTHERWISE}") from None
    matrix = correlation_matrix(rows)
    spreads, directions = np.linalg.eigh(matrix)
    if spreads[0] < 1e-12:
        tied = ", ".join(
            f"`{name}`" for name, weight in zip(names, directions[:, 0], strict=True) if abs(weight) > 1e-4
        )
        raise InputError(f"one of {tied} follows exactly from the others, so the joint test is unbounded. {_OTHERWISE}")

    model = replace(prior, family="lkj", limits=(-1.0, 1.0))
    fields = run(model.pair(len(rows), matrix), None, plan)
    summaries = []
    for i, j in combinations(range(len(names)), 2):
        draws = fields["models"][0].run.integral.draws.column(f"correlation.{i + 1}.{j + 1}").ravel()
        low, high = array_stats.hdi(draws, plan.hdi)
        summaries.append(
            Summary(f"rho[{names[i]}, {names[j]}]", float(draws.mean()), (float(low), float(high)), plan.hdi)
        )
    return JointCorrelation(
        test="joint correlation",
        h1="the columns are correlated",
        h0="they are independent",
        prior=model.describe(),
        columns=tuple(names),
        n=len(rows),
        dropped=len(values) - len(rows),
        posterior=tuple(summaries),
        **fields,
    )
