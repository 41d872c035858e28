"""What a formula's priors imply for its outcome, by simulating data sets from them."""

import numpy as np

from stanbf.core.arrays import Array, Generator
from stanbf.formulas.regression import GroupTerm, Regression
from stanbf.formulas.result import Predictive

_DATA_SETS, _ROWS, _CURVES = 400, 200, 50
SHARES = np.linspace(0.01, 0.99, 50)
_REPORTED = (0.05, 0.5, 0.95)


def prior_predictive(model: Regression, seed: int) -> Predictive:
    """At some of the table's own rows."""
    rng, outcome = np.random.default_rng([seed, 0x9D1C]), model.outcome
    rows = rng.permutation(len(outcome.values))[:_ROWS]
    with np.errstate(all="ignore"):
        simulated = np.nan_to_num([simulate(model, rows, rng) for _ in range(_DATA_SETS)])
    quantity, observed = outcome.name, outcome.values
    if outcome.family.support in ("binary", "successes"):
        trials = len(observed) if outcome.trials is None else max(outcome.trials.sum(), 1)
        success = (
            f"{outcome.name} = {outcome.labels[1] if outcome.labels else 1}" if outcome.trials is None else "a success"
        )
        quantity, observed = f"the chance of {success}", np.array([observed.sum() / trials])
    quantiles, own = (tuple(np.quantile(each, _REPORTED, method="nearest").tolist()) for each in (simulated, observed))
    curves = [np.quantile(each, SHARES, method="nearest") for each in (observed, *simulated[:_CURVES])]
    return Predictive(quantity, quantiles, own, np.array(curves))


def simulate(model: Regression, rows: Array, rng: Generator) -> Array:
    """One draw of the parameters from their priors, and of the outcome in those rows. See `Family.simulate`."""
    scalars = [each for each in model.parameters if each.prior.name != "lkj"]
    drawn = {each.identifier: each.prior.draw(rng, each.size or 1, is_spherical=each.is_spherical) for each in scalars}
    own = {each.name: drawn[each.identifier][0] for each in model.others}
    eta = np.zeros(len(rows)) + (model.offset.values[rows] if model.offset else 0)
    if model.intercept and model.intercept.size:
        own["cutpoints"] = np.sort(drawn[model.intercept.identifier])
    elif model.intercept:
        eta += drawn[model.intercept.identifier]
    for term in model.fixed:
        eta += term.column.values[rows].reshape(len(rows), -1) @ drawn[term.coefficient.identifier]
    for each in model.group_terms:
        present, codes = np.unique(each.group.labels.codes[rows], return_inverse=True)
        effects = _correlation_root(each, rng) @ rng.normal(size=(len(each.varying), len(present)))
        for varying, values in zip(each.varying, effects, strict=True):
            eta += (
                drawn[varying.spread.identifier]
                * values[codes]
                * (varying.column.values[rows] if varying.column else 1)
            )
    family = model.outcome.family
    return family.simulate(family.link.inverse(eta), own, rng)


def _correlation_root(term: GroupTerm, rng: Generator) -> Array:
    """The correlations of a Wishart matrix are LKJ. This is Bartlett's factor of one, with rows of length 1."""
    size = len(term.varying)
    if not term.correlation:
        return np.eye(size)
    freedom = 2 * term.correlation.prior.arguments[0] + size - 1
    root = np.tril(rng.normal(size=(size, size)), -1) + np.diag(np.sqrt(rng.chisquare(freedom - np.arange(size))))
    return np.asarray(root / np.linalg.norm(root, axis=1, keepdims=True))
