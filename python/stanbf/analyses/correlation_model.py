"""The priors of the correlation test, and the Stan data that express them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stanbf.analyses.runner import Pair
from stanbf.arrays import Array
from stanbf.errors import InputError
from stanbf.exact.correlation import KAPPAS, correlation_log_bf10
from stanbf.settings import require_between, require_choice

_NUISANCE = {
    "reference": "flat means and 1/sigma scales",
    "standardized": "standardised columns, normal(0, 1) means and half-normal(0, 1) scales",
}


@dataclass(frozen=True)
class CorrelationPrior:
    family: str
    kappa: float
    limits: tuple[float, float]
    nuisance: str

    def __post_init__(self) -> None:
        require_choice("--prior", self.family, "beta", "lkj")
        require_between("--kappa", self.kappa, *KAPPAS)
        require_choice("--nuisance", self.nuisance, *_NUISANCE)

    def describe(self) -> str:
        name = (
            f"LKJ, eta = {1 / self.kappa:.4g}" if self.family == "lkj" else f"stretched beta, kappa = {self.kappa:.4g}"
        )
        return f"{name}{'' if self.limits == (-1, 1) else ', truncated to H1'}; {_NUISANCE[self.nuisance]}"

    def pair(self, n: int, covariance: Array, mean: Array | None = None) -> Pair:
        """With no `mean`, the columns are standardised, and `covariance` is their correlation matrix."""
        size, (low, high) = len(covariance), self.limits
        centre = np.zeros(size) if mean is None else mean
        data = {
            "K": size,
            "n": n,
            "sample_mean": centre.tolist(),
            "sample_cov": covariance.tolist(),
            "standardized": int(self.nuisance == "standardized"),
            "kappa": self.kappa,
            "rho_min": low,
            "rho_max": high,
        }
        # A posterior from many rows is too narrow to find quickly from Stan's random starting points.
        scales = np.sqrt(np.diag(covariance))
        start = (n * covariance / np.outer(scales, scales) + np.eye(size)) / (n + 1)
        margin = (high - low) / (n + 2)
        rho = float(np.clip(start[0, 1], low + margin, high - margin))
        inits = {"mu": centre.tolist(), "sigma": scales.tolist(), "rho": rho, "L": np.linalg.cholesky(start).tolist()}
        # A Cholesky factor cannot be confined to a range. For two columns, the beta program has the same prior.
        program = "correlation_lkj" if self.family == "lkj" and self.limits == (-1, 1) else "correlation_beta"
        tuning = {"inits": inits, "adapt_delta": 0.9 if n >= 10 else 0.99}
        return Pair((program, "correlation_null"), data, self.nuisance == "reference", tuning)


def exact_from_stan_data(data: dict[str, Any]) -> float:
    covariance = np.array(data["sample_cov"], dtype=float)
    if covariance.shape != (2, 2):
        raise InputError("the exact correlation test is for two columns.")
    standard = np.allclose([*np.diag(covariance), *data["sample_mean"]], [1, 1, 0, 0], rtol=0, atol=1e-8)
    if data["standardized"] and not standard:
        raise InputError("the exact answer for standardized priors needs means of 0 and variances of 1.")
    r = covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])
    limits = data.get("rho_min", -1), data.get("rho_max", 1)
    return correlation_log_bf10(
        r, data["n"], data["kappa"], limits, "standardized" if data["standardized"] else "reference"
    )
