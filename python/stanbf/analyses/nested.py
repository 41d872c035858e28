"""Savage-Dickey Bayes factors for a null that fixes one bounded parameter."""

import math
from dataclasses import replace

import numpy as np

from stanbf.errors import InputError
from stanbf.estimators.savage_dickey import Ratio, conditional_ratio, kernel_ratio
from stanbf.estimators.target import Target
from stanbf.exact.distribution import Distribution
from stanbf.inference.evidence import Evidence


def savage_dickey(
    fit: Evidence, prior: Distribution, null: float, limits: tuple[float, float], log_mass: float, stretch: float = 1.0
) -> tuple[Ratio, Ratio]:
    """`fit` and `prior` are unrestricted, and H1 confines the parameter to `limits`, where the prior has `log_mass`.

    The parameter is the fit's last coordinate, which is `stretch` times its position on the prior's axis.
    """
    at, low, high = (stretch * float(u) for u in prior.axis.position(np.array([null, *limits])))
    if not math.isfinite(at):
        raise InputError("Savage-Dickey needs a null value inside the parameter's range. Use --method smc.")
    at_null = float(prior.log_f(np.array([at / stretch]))[0]) - prior.integral.log_value - math.log(stretch)
    points = fit.run.integral.points
    with fit.run.model.density() as density:
        averaged = conditional_ratio(Target(density, density.gradient), points, at, low, high)
    kernel = kernel_ratio(points[:, :, -1:], np.array([at]), (points[:, :, -1] > low) & (points[:, :, -1] < high))
    return shifted(averaged, at_null - log_mass), shifted(kernel, at_null - log_mass)


def shifted(ratio: Ratio, by: float) -> Ratio:
    return replace(ratio, log_value=ratio.log_value + by)
