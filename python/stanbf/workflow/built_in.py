"""Each built-in test as the workflows need it: example data, its exact answer, and a simulator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stanbf.analyses import binomial, correlation_model, dice
from stanbf.analyses.correlation_model import CorrelationPrior
from stanbf.analyses.moments import correlation_matrix, read_columns
from stanbf.analyses.runner import Pair
from stanbf.arrays import Generator
from stanbf.files import shipped


@dataclass(frozen=True)
class Design:
    """A planned study: its sample size, and the priors of whichever built-in test it uses."""

    n: int
    kappa: float = 1.0
    nuisance: str = "reference"
    p0: float = 0.5
    prior: Sequence[float] = (1.0, 1.0)
    faces: int = 6
    alpha: float = 1.0


@dataclass(frozen=True)
class BuiltIn:
    """`exact` takes Stan data. `simulate` draws parameters and data from the prior of H1 (true) or H0.

    `priors` names the fields of a `Design` that the test uses, besides its sample size.
    """

    example: Callable[[], Pair]
    exact: Callable[[dict[str, Any]], float]
    simulate: Callable[[Design, bool, Generator], Pair]
    priors: tuple[str, ...]


def _moped() -> Pair:
    _, rows = read_columns(shipped("data") / "moped.csv", None, {})
    # Proper priors, so that each program has a marginal likelihood of its own to experiment with.
    return CorrelationPrior("beta", 0.5, (-1.0, 1.0), "standardized").pair(len(rows), correlation_matrix(rows))


def _simulate_correlation(design: Design, h1: bool, rng: Generator) -> Pair:
    prior = CorrelationPrior("beta", design.kappa, (-1.0, 1.0), design.nuisance)
    rho = 2 * rng.beta(1 / design.kappa, 1 / design.kappa) - 1 if h1 else 0.0
    rows = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], design.n)
    # The reference test sees only r, whose distribution is the same for any means and scales.
    if design.nuisance == "reference":
        return prior.pair(design.n, correlation_matrix(rows))
    rows = rng.normal(size=2) + np.abs(rng.normal(size=2)) * rows
    return prior.pair(design.n, np.cov(rows.T, bias=True), rows.mean(axis=0))


def _simulate_binomial(design: Design, h1: bool, rng: Generator) -> Pair:
    a, b = design.prior
    successes = int(rng.binomial(design.n, rng.beta(a, b) if h1 else design.p0))
    return binomial.binomial_pair(successes, design.n, design.p0, a, b, (0, 1))


def _simulate_dice(design: Design, h1: bool, rng: Generator) -> Pair:
    alpha, fair = np.full(design.faces, design.alpha), np.full(design.faces, 1 / design.faces)
    return dice.dice_pair(rng.multinomial(design.n, rng.dirichlet(alpha) if h1 else fair), alpha, fair)


BUILT_IN = {
    "correlation": BuiltIn(
        _moped, correlation_model.exact_from_stan_data, _simulate_correlation, ("kappa", "nuisance")
    ),
    "binomial": BuiltIn(
        lambda: binomial.binomial_pair(5, 5, 1 / 6, 2.0, 10.0, (0, 1)),
        binomial.exact_from_stan_data,
        _simulate_binomial,
        ("p0", "prior"),
    ),
    "dice": BuiltIn(
        lambda: dice.dice_pair(np.array([22, 8, 9, 7, 10, 4]), np.ones(6), np.full(6, 1 / 6)),
        dice.exact_from_stan_data,
        _simulate_dice,
        ("faces", "alpha"),
    ),
}
