"""Are two normal variables correlated? See stan/correlation_beta.stan and stan/correlation_lkj.stan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from stanbf.analyses.correlation_model import CorrelationPrior
from stanbf.analyses.joint_correlation import JointCorrelation, joint_correlation
from stanbf.analyses.moments import FEWEST_ROWS, complete_rows, correlation_matrix, read_columns
from stanbf.analyses.nested import savage_dickey
from stanbf.analyses.outcome import Curve, IntervalProbability, Outcome, Summary, checkpoints
from stanbf.analyses.runner import AnalysisOptions, Plan, require_stan_mass, run
from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.estimators.savage_dickey import Ratio
from stanbf.exact.correlation import correlation_log_bf10, correlation_posterior, correlation_prior, log_prior_mass
from stanbf.exact.distribution import Distribution
from stanbf.exact.hypotheses import Alternative, describe_range, ordered, range_of
from stanbf.files import digest
from stanbf.inference.evidence import Evidence
from stanbf.result import Omitted, Result


@dataclass(frozen=True, kw_only=True)
class Correlation(Outcome):
    """`dropped` counts the rows in which one of the two values is missing."""

    columns: tuple[str, ...]
    n: int
    r: float
    dropped: int
    kappa: float
    limits: tuple[float, float]
    nuisance: str

    @property
    def prior_distribution(self) -> Distribution:
        return correlation_prior(self.kappa, self.limits)

    @property
    def posterior_distribution(self) -> Distribution:
        return correlation_posterior(self.r, self.n, self.kappa, self.limits, self.nuisance)

    def describe_data(self) -> str:
        names = f"{' and '.join(self.columns)}: " if self.columns else ""
        dropped = f" ({self.dropped:,} incomplete dropped)" if self.dropped else ""
        return f"{names}n = {self.n:,}{dropped}, r = {self.r:.4f}"

    def robustness(self) -> Curve:
        widths = np.geomspace(min(0.01, self.kappa), max(2, self.kappa), 40)
        logs = [correlation_log_bf10(self.r, self.n, kappa, self.limits, self.nuisance) for kappa in widths]
        return Curve("Prior width kappa", widths, np.array(logs), self.kappa)

    def sequence(self) -> Curve:
        varied = int(np.argmax(self.observed != self.observed[0], axis=0).max()) + 1
        sizes = checkpoints(max(FEWEST_ROWS, varied), self.n)[:: -1 if self.n < 10**5 else -5][::-1]
        rs = (float(correlation_matrix(self.observed[:n])[0, 1]) for n in sizes)
        logs = [
            correlation_log_bf10(r, n, self.kappa, self.limits, self.nuisance) for r, n in zip(rs, sizes, strict=True)
        ]
        return Curve("Observations", np.array(sizes), np.array(logs), self.n)


@dataclass(frozen=True, kw_only=True)
class CorrelationTable(Result):
    """Exact tests of every pair, each on its own complete rows, and one joint test unless `exact_only`."""

    columns: tuple[str, ...]
    pairs: tuple[Correlation, ...]
    joint: Omitted[JointCorrelation] = None

    @property
    def models(self) -> tuple[Evidence, ...]:
        return self.joint.models if self.joint else ()


def correlation(
    data: Any = None,
    columns: Sequence[str] | None = None,
    *,
    r: float | None = None,
    n: int | None = None,
    prior: str = "beta",
    kappa: float = 1.0,
    alternative: Alternative = "two-sided",
    nuisance: str = "reference",
    probability: tuple[float, float] | None = None,
    **options: Unpack[AnalysisOptions],
) -> Correlation | CorrelationTable:
    """Test a stretched-beta prior of width `kappa` against rho = 0.

    `data` is a file, "-" for standard input, or a table in memory; or give `r` and `n`. More than two columns
    give a `CorrelationTable`. `probability` is an interval whose probability is reported before and after.
    """
    plan = Plan.of(options)
    model = CorrelationPrior(prior, float(kappa), range_of(alternative, 0.0, -1.0, 1.0), nuisance)
    if data is None and r is not None and n is not None:
        return _test(r, n, model, plan, probability)
    if data is None or r is not None or n is not None:
        raise InputError("give either a file of data, or both --r and --n.")
    names, values = read_columns(data, columns, options)

    def test_pair(places: Sequence[int], how: Plan) -> Correlation:
        labels = tuple(names[place] for place in places)
        rows = complete_rows(values[:, list(places)], labels)
        found = _test(float(correlation_matrix(rows)[0, 1]), len(rows), model, how, probability)
        return replace(
            found, columns=labels, dropped=len(values) - len(rows), observed=rows if len(names) == 2 else None
        )

    if len(names) == 2:
        return test_pair((0, 1), plan)
    exactly = replace(plan, exact_only=True, method="bridge")
    pairs = tuple(test_pair(places, exactly) for places in combinations(range(len(names)), 2))
    if plan.exact_only:
        return CorrelationTable(columns=tuple(names), pairs=pairs, hashes={"data": digest(values.tobytes())})
    joint = joint_correlation(names, values, model, plan)
    shared = {name: getattr(joint, name) for name in ("problems", "settings", "hashes", "versions")}
    return CorrelationTable(columns=tuple(names), pairs=pairs, joint=joint, **shared)


def _test(
    r: float, n: int, model: CorrelationPrior, plan: Plan, probability: tuple[float, float] | None
) -> Correlation:
    kappa, limits = model.kappa, model.limits
    exact = correlation_log_bf10(r, n, kappa, limits, model.nuisance)
    after = correlation_posterior(r, n, kappa, limits, model.nuisance) if math.isfinite(exact) else None
    before = correlation_prior(kappa, limits) if probability else None
    change = IntervalProbability.of(ordered(probability), before, after) if probability and before and after else None
    require_stan_mass(log_mass := log_prior_mass(kappa, *limits), plan)
    matrix: Array = np.array([[1, r], [r, 1]], dtype=float)

    def cross_check(fit: Evidence) -> tuple[Ratio, Ratio]:
        whole = replace(model, limits=(-1.0, 1.0))
        fit = fit if model == whole else whole.pair(int(n), matrix).fit(0, plan.settings)
        # A Cholesky factor's free value is atanh(rho), which is half of a bounded rho's.
        stretch = 0.5 if model.family == "lkj" else 1.0
        return savage_dickey(fit, correlation_prior(kappa), 0.0, limits, log_mass, stretch)

    return Correlation(
        test="correlation",
        h1=describe_range("rho", 0, limits, (-1, 1)),
        h0="rho = 0",
        prior=model.describe(),
        columns=(),
        n=int(n),
        r=float(r),
        dropped=0,
        kappa=kappa,
        limits=limits,
        nuisance=model.nuisance,
        posterior=(Summary.of("rho", after, plan.hdi),) if after else (),
        probability=change,
        **run(model.pair(int(n), matrix), exact, plan, cross_check),
    )
