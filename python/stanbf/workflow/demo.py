"""The two worked examples: age and moped casualties, and a suspicious die."""

from dataclasses import dataclass, replace
from itertools import product

from stanbf.analyses.binomial import Binomial, BinomialInput, BinomialPrior, binomial
from stanbf.analyses.correlation import Correlation, CorrelationInput, correlation
from stanbf.analyses.correlation_model import CorrelationProgram
from stanbf.engine.workers import side_by_side
from stanbf.files import shipped
from stanbf.inference.compare import resting_on
from stanbf.options.groups import AnswerOptions, Direction, FileOptions, Settings
from stanbf.result import Result


@dataclass(frozen=True, kw_only=True)
class Demo(Result):
    """`moped` has each Stan program for the correlation under each set of nuisance priors."""

    moped: tuple[Correlation, ...]
    die: Binomial


def demo(settings: Settings) -> Demo:
    """Run both worked examples.

    Each Stan estimate is checked against its exact answer.

    Example:
        >>> import stanbf
        >>> stanbf.demo(seed=1).die.agrees
        True
    """
    table, answer, file = CorrelationInput(data=shipped("data") / "moped.csv"), AnswerOptions(), FileOptions()

    def moped(priors: tuple[str, str]) -> Correlation:
        program = CorrelationProgram.of({"nuisance": priors[0], "prior": priors[1], "kappa": 0.5})
        found = correlation(table, program, Direction(), answer, file, settings)
        assert isinstance(found, Correlation)
        return found

    tests = side_by_side(moped, product(("reference", "standardized"), ("beta", "lkj")))
    rolls, prior = BinomialInput(successes=5, trials=5), BinomialPrior(p0=1 / 6, prior=(2, 10))
    die = binomial(rolls, prior, Direction(probability=(0.4, 1)), answer, file, settings)
    models = [model for test in (*tests, die) for model in test.models]
    problems = tuple(problem for test in (*tests, die) for problem in test.problems)
    return replace(resting_on(Demo(moped=tuple(tests), die=die), models, settings), problems=problems)
