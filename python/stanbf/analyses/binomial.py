"""Is the chance of a success p0, or does it follow a beta prior? See stan/binomial.stan."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from stanbf.analyses.nested import savage_dickey
from stanbf.analyses.outcome import Curve, IntervalProbability, Outcome, Summary, checkpoints, describe_column
from stanbf.analyses.runner import AnalysisOptions, Pair, Plan, require_stan_count, require_stan_mass, run
from stanbf.errors import InputError
from stanbf.estimators.savage_dickey import Ratio
from stanbf.exact.binomial import SHAPES, binomial_log_bf10, binomial_posterior, log_beta_mass
from stanbf.exact.distribution import Distribution
from stanbf.exact.hypotheses import Alternative, describe_range, ordered, range_of
from stanbf.inference.evidence import Evidence
from stanbf.result import Omitted
from stanbf.tables.labels import listed
from stanbf.tables.trials import read_trials


@dataclass(frozen=True, kw_only=True)
class Binomial(Outcome):
    """`posterior_shapes` can be given as the `prior` of the next test.

    For trials from a table, `success` and `failures` are the values in its `column` that counted as each, and
    `dropped` counts the rows that had no value.
    """

    successes: int
    trials: int
    p0: float
    limits: tuple[float, float]
    prior_shapes: tuple[float, float]
    posterior_shapes: tuple[float, float]
    column: Omitted[str] = None
    success: Omitted[str] = None
    failures: tuple[str, ...] = ()
    dropped: int = 0

    @property
    def prior_distribution(self) -> Distribution:
        return binomial_posterior(0, 0, self.p0, *self.prior_shapes, self.limits)

    @property
    def posterior_distribution(self) -> Distribution:
        return binomial_posterior(self.successes, self.trials, self.p0, *self.prior_shapes, self.limits)

    def describe_data(self) -> str:
        text = f"{self.successes:,} successes in {self.trials:,} trials"
        if self.success is not None:
            text += f", counting {self.success}" + (f" against {listed(self.failures)}" if self.failures else "")
        return describe_column(text, self.column, self.dropped)

    def robustness(self) -> Curve:
        scales = np.geomspace(0.1, 100, 61)
        shapes = np.clip(np.outer(scales, self.prior_shapes), *SHAPES)
        logs = [binomial_log_bf10(self.successes, self.trials, self.p0, a, b, self.limits) for a, b in shapes]
        total = sum(self.prior_shapes)
        return Curve("Prior concentration a + b (lower is wider)", scales * total, np.array(logs), total)

    def sequence(self) -> Curve:
        sizes, totals = checkpoints(0, self.trials), np.cumsum([0, *self.observed])
        logs = [binomial_log_bf10(totals[n], n, self.p0, *self.prior_shapes, self.limits) for n in sizes]
        return Curve("Trials", np.array(sizes), np.array(logs), self.trials)


def binomial(
    successes: int | None = None,
    trials: int | None = None,
    *,
    data: Any = None,
    column: str | None = None,
    success: str | None = None,
    p0: float = 0.5,
    prior: tuple[float, float] = (1.0, 1.0),
    alternative: Alternative = "two-sided",
    probability: tuple[float, float] | None = None,
    **options: Unpack[AnalysisOptions],
) -> Binomial:
    """Test p ~ Beta(*prior) against p = p0.

    Give totals, or `data`: a file or table with one trial in each row of `column`, where `success` is the value
    that counts. `probability` is an interval whose probability is reported before and after the data.
    """
    plan = Plan.of(options)
    from_table: dict[str, Any] = {}
    if data is not None and successes is None and trials is None:
        read = read_trials(data, column, success, options)
        successes, trials = int(read.outcomes.sum()), len(read.outcomes)
        from_table = {
            "observed": read.outcomes,
            "column": read.column,
            "success": read.success,
            "failures": read.failures,
            "dropped": read.dropped,
        }
    elif data is not None or successes is None or trials is None:
        raise InputError("give either a file of trials, or both --successes and --trials.")
    elif column is not None or success is not None:
        raise InputError("--column and --success are for a file of trials, so they cannot go with totals.")
    if len(prior) != 2:
        raise InputError("--prior needs the two shapes of a beta distribution.")
    a, b = float(prior[0]), float(prior[1])
    exact = binomial_log_bf10(successes, trials, p0, a, b, alternative)
    k, n, limits = int(successes), int(trials), range_of(alternative, p0, 0.0, 1.0)
    log_mass = log_beta_mass(a, b, *limits)
    require_stan_count(n, plan)
    require_stan_mass(log_mass, plan)
    before, after = (binomial_posterior(*counts, p0, a, b, limits) for counts in ((0, 0), (k, n)))
    change = probability and IntervalProbability.of(ordered(probability), before, after)

    def cross_check(fit: Evidence) -> tuple[Ratio, Ratio]:
        whole = fit if limits == (0, 1) else binomial_pair(k, n, p0, a, b, (0, 1)).fit(0, plan.settings)
        return savage_dickey(whole, binomial_posterior(0, 0, p0, a, b), p0, limits, log_mass)

    return Binomial(
        test="binomial",
        h1=describe_range("p", p0, limits, (0, 1)),
        h0=f"p = {p0:.4g}",
        prior=f"p ~ Beta({a:g}, {b:g})" + ("" if limits == (0, 1) else ", truncated to H1"),
        successes=k,
        trials=n,
        p0=float(p0),
        limits=limits,
        prior_shapes=(a, b),
        posterior_shapes=(a + k, b + n - k),
        posterior=(Summary.of("p", after, plan.hdi),),
        probability=change,
        **from_table,
        **run(binomial_pair(k, n, p0, a, b, limits), exact, plan, cross_check),
    )


def binomial_pair(k: int, n: int, p0: float, a: float, b: float, limits: tuple[float, float]) -> Pair:
    data = {"trials": n, "successes": k, "p0": float(p0), "prior_successes": a, "prior_failures": b}
    return Pair(("binomial", "binomial_null"), data | {"p_min": limits[0], "p_max": limits[1]})


def exact_from_stan_data(data: dict[str, Any]) -> float:
    shapes, limits = ((data["prior_successes"], data["prior_failures"]), (data.get("p_min", 0), data.get("p_max", 1)))
    return binomial_log_bf10(data["successes"], data["trials"], data["p0"], *shapes, limits)
