"""The two worked examples: age and moped casualties, and a suspicious die."""

from dataclasses import dataclass
from typing import Unpack, cast

from stanbf.analyses.binomial import Binomial, binomial
from stanbf.analyses.correlation import Correlation, correlation
from stanbf.engine.workers import side_by_side
from stanbf.files import shipped
from stanbf.inference.compare import combined
from stanbf.result import Result
from stanbf.settings import Options, Settings


@dataclass(frozen=True, kw_only=True)
class Demo(Result):
    """`moped` has each Stan program for the correlation under each set of nuisance priors."""

    moped: tuple[Correlation, ...]
    die: Binomial


def demo(**options: Unpack[Options]) -> Demo:
    """Run both worked examples, and check each Stan estimate against its exact answer."""
    settings = Settings.of(options)
    options["seed"] = settings.seed

    def moped(priors: tuple[str, str]) -> Correlation:
        table = shipped("data") / "moped.csv"
        return cast(Correlation, correlation(table, prior=priors[0], nuisance=priors[1], kappa=0.5, **options))

    tests = side_by_side(moped, [(p, n) for n in ("reference", "standardized") for p in ("beta", "lkj")])
    die = binomial(5, 5, p0=1 / 6, prior=(2, 10), probability=(0.4, 1), **options)
    fields = combined([model for test in (*tests, die) for model in test.models], settings)
    fields["problems"] = tuple(problem for test in (*tests, die) for problem in test.problems)
    return Demo(moped=tuple(tests), die=die, **fields)
