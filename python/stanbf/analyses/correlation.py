"""Are two normal variables correlated? The programs are in stan/correlation/."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from stanbf.analyses.correlation_model import (
    ANY_CORRELATION,
    CorrelationModel,
    CorrelationProgram,
    CorrelationStudy,
    exact_from_stan_data,
)
from stanbf.analyses.joint_correlation import JointCorrelation, joint_correlation
from stanbf.analyses.moments import FEWEST_ROWS, complete_rows, correlation_matrix, read_columns
from stanbf.analyses.nested import Nested, savage_dickey
from stanbf.analyses.outcome import Curve, Exact, OneParameter, Tested, checkpoints, describe_column
from stanbf.analyses.registry import BuiltInTest
from stanbf.analyses.runner import Pair, checked_in_stan, require_stan_mass
from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.estimators.savage_dickey import Ratio
from stanbf.exact.correlation import (
    Pairs,
    SampleCorrelation,
    correlation_log_bf10,
    correlation_posterior,
    correlation_prior,
    log_prior_mass,
)
from stanbf.exact.hypotheses import describe_range, range_of, require_within
from stanbf.files import digest, shipped
from stanbf.inference.compare import resting_on
from stanbf.inference.evidence import Evidence
from stanbf.inference.fit import Fit
from stanbf.options.base import Names, Options, Words
from stanbf.options.groups import AnswerOptions, Direction, FileOptions, Settings
from stanbf.result import Omitted, Result
from stanbf.wording import Option


class CorrelationInput(Options):
    """A table, or its summary."""

    in_order: ClassVar[tuple[str, ...]] = ("data", "columns")

    data: Annotated[Any, Words("FILE", positional=True)] = Field(
        default=None, description="CSV, TSV or xlsx, or - for standard input. In Python, it may also be a table"
    )
    columns: Annotated[Names, Words("NAME", many=True)] = Field(
        default=(), description="The columns to correlate. By default, all the numeric ones"
    )
    r: SampleCorrelation | None = Field(default=None, description="A sample correlation, instead of a table")
    n: Pairs | None = Field(default=None, description="Its number of pairs")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.r, self.n].count(None) != (0 if self.data is None else 2):
            raise InputError(f"give either a file of data, or both {Option('r')} and {Option('n')}.")
        return self


@dataclass(frozen=True, kw_only=True)
class Correlation(OneParameter):
    """`dropped` counts the rows in which one of the two values is missing."""

    columns: tuple[str, ...]
    n: int
    r: float
    dropped: int
    kappa: float
    nuisance: str

    def tested(self) -> Tested:
        after = correlation_posterior(self.r, self.n, self.kappa, self.limits, self.nuisance)
        return Tested("rho", r"Correlation $\rho$", 0.0, correlation_prior(self.kappa, self.limits), after)

    def describe_data(self) -> str:
        size = describe_column(f"n = {self.n:,}", " and ".join(self.columns), self.dropped, "incomplete")
        return f"{size}, r = {self.r:.4f}"

    def robustness(self) -> Curve:
        widths = np.geomspace(min(0.01, self.kappa), max(2, self.kappa), 40)
        logs = [correlation_log_bf10(self.r, self.n, kappa, self.limits, self.nuisance) for kappa in widths]
        return Curve("Prior width kappa", widths, np.array(logs), self.kappa)

    def sequence(self) -> Curve:
        assert self.observed is not None
        varied = int(np.argmax(self.observed != self.observed[0], axis=0).max()) + 1
        sizes = checkpoints(max(FEWEST_ROWS, varied), self.n)[:: -1 if self.n < 10**5 else -5][::-1]
        rs = {n: float(correlation_matrix(self.observed[:n])[0, 1]) for n in sizes}
        logs = [correlation_log_bf10(r, n, self.kappa, self.limits, self.nuisance) for n, r in rs.items()]
        return Curve("Observations", np.array(sizes), np.array(logs), self.n)


@dataclass(frozen=True, kw_only=True)
class CorrelationTable(Result):
    """Exact tests of every pair, each on its own complete rows, and one joint test unless `exact_only`."""

    columns: tuple[str, ...]
    pairs: tuple[Correlation, ...]
    joint: Omitted[JointCorrelation] = None

    @property
    def models(self) -> tuple[Evidence, ...]:
        """The estimates behind the joint test."""
        return self.joint.models if self.joint else ()


def correlation(
    given: CorrelationInput,
    prior: CorrelationProgram,
    direction: Direction,
    answer: AnswerOptions,
    file: FileOptions,
    settings: Settings,
) -> Correlation | CorrelationTable:
    """Test a correlation against zero.

    More than two columns give a test of each pair, and one of all together.

    Example:
        >>> import stanbf
        >>> stanbf.correlation(r=0.8, n=20, exact_only=True).label
        'decisive evidence for H1'
    """
    model = CorrelationModel(prior.kappa, prior.nuisance, prior.prior, range_of(direction.range, 0.0, *ANY_CORRELATION))
    require_within(Option("probability"), direction.probability, *ANY_CORRELATION)
    if given.r is not None and given.n is not None:
        return _test(given.r, given.n, model, direction, answer, settings)
    names, values = read_columns(given.data, given.columns, file)

    def test_pair(places: Sequence[int], how: AnswerOptions) -> Correlation:
        labels = tuple(names[place] for place in places)
        rows = complete_rows(values[:, list(places)], labels)
        found = _test(float(correlation_matrix(rows)[0, 1]), len(rows), model, direction, how, settings)
        observed = rows if len(names) == 2 else None
        return replace(found, columns=labels, dropped=len(values) - len(rows), observed=observed)

    if len(names) == 2:
        return test_pair((0, 1), answer)
    exactly = answer.changed({"exact_only": True, "method": "bridge"})
    pairs = tuple(test_pair(places, exactly) for places in combinations(range(len(names)), 2))
    table = CorrelationTable(columns=tuple(names), pairs=pairs, hashes={"data": digest(values.tobytes())})
    if answer.exact_only:
        return table
    joint = joint_correlation(names, values, model, answer, settings)
    return replace(resting_on(table, joint.models, settings), joint=joint, problems=joint.problems)


def _test(
    r: float, n: int, model: CorrelationModel, direction: Direction, answer: AnswerOptions, settings: Settings
) -> Correlation:
    kappa, limits = model.kappa, model.limits
    exact, log_mass = correlation_log_bf10(r, n, kappa, limits, model.nuisance), log_prior_mass(kappa, *limits)
    require_stan_mass(log_mass, answer)
    matrix: Array = np.array([[1, r], [r, 1]], dtype=float)

    def cross_check(fit: Fit) -> tuple[Ratio, Ratio]:
        unconfined = replace(model, limits=ANY_CORRELATION)
        fit = fit if model == unconfined else unconfined.pair(n, matrix).fit_of_h1(settings)
        # A Cholesky factor's free value is atanh(rho), which is half of a bounded rho's.
        parameter, stretch = ("L", 0.5) if model.family == "lkj" else ("rho", 1.0)
        return savage_dickey(fit, Nested(parameter, correlation_prior(kappa), 0.0, limits, log_mass, stretch))

    outcome = Correlation(
        test="correlation",
        h1=describe_range("rho", 0, limits, ANY_CORRELATION),
        h0="rho = 0",
        prior=model.describe(),
        exact=Exact.of(exact),
        columns=(),
        n=n,
        r=r,
        dropped=0,
        kappa=kappa,
        limits=limits,
        nuisance=model.nuisance,
    )
    # Where the Bayes factor has no bound, the posterior is a point mass.
    if math.isfinite(exact):
        outcome = outcome.summarised(answer.hdi, direction.probability)
    return checked_in_stan(outcome, model.pair(n, matrix), answer, settings, cross_check)


def _moped() -> Pair:
    _, rows = read_columns(shipped("data") / "moped.csv", (), FileOptions())
    # These priors are proper, so each program has a marginal likelihood of its own to experiment with.
    return CorrelationModel(0.5, "standardized").pair(len(rows), correlation_matrix(rows))


TEST = BuiltInTest(
    example=_moped,
    exact=exact_from_stan_data,
    study=CorrelationStudy,
    released=frozenset(
        [
            "5da08d5a3da78af7265689ee2792d6405ab425b0d3c4a54e56b323fd58057ca7",
            "32364d5cd6c9a3170df6fc7a568e0d54ffcd672b18ecaa11f7db608c84ce2cfe",
            "11642e9ebad63b44f074965b76961fdb8ef90fef774f6436b52e6364c3f22275",
        ]
    ),
)
