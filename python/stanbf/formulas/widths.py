"""How a term's Bayes factor moves with the width of its prior, from the draws of the one fit.

The model without the term does not change. So the factor is multiplied by the posterior mean of the new prior over the
old one.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from stanbf.formulas.regression import Parameter
from stanbf.formulas.result import AtAWidth
from stanbf.marglik.convergence import effective_size
from stanbf.marglik.weighted.shares import has_a_light_tail
from stanbf.posterior.estimates import repeats_in
from stanbf.posterior.fit import Fit

FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
_LARGEST_ERROR = 0.05


def under_other_widths(fit: Fit, parameters: Sequence[Parameter], log_bf10: float, mcse: float) -> Iterator[AtAWidth]:
    """Those widths at which many draws share the weight. A prior with an upper limit has no draws beyond that."""
    if not fit.draws or any(each.prior.limits[1] < math.inf for each in parameters):
        return
    variables, shape = fit.draws.variables(), fit.draws.values.shape[:2]
    values = [variables[each.identifier].reshape(*shape, -1) for each in parameters]
    for factor in FACTORS:
        pairs = zip(parameters, values, strict=True)
        logs = np.sum([each.prior.log_gain(own, factor, is_spherical=each.is_spherical) for each, own in pairs], axis=0)
        weights = np.exp(logs - logs.max())
        weights, log_mean = weights / weights.mean(), float(logs.max() + np.log(weights.mean()))
        error = weights.std() * math.sqrt(repeats_in(fit) / effective_size(weights)) if factor != 1 else 0.0
        if error < _LARGEST_ERROR and has_a_light_tail(weights.ravel()):
            yield AtAWidth(factor, log_bf10 + log_mean, math.hypot(mcse, error))
