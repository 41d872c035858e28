"""The prior of one parameter of a formula: as it is printed, as Stan code, and as a density to draw from."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from stanbf.core.arrays import Array, Generator
from stanbf.priors.distributions import UNIVARIATE

#: Those that a user may state, each with its arguments in Stan's order.
ARGUMENTS = {
    **dict.fromkeys(("normal", "cauchy", "logistic", "double_exponential", "lognormal"), ("location", "scale")),
    "student_t": ("degrees of freedom", "location", "scale"),
    "exponential": ("rate",),
    "gamma": ("shape", "rate"),
    **dict.fromkeys(("inv_gamma", "weibull"), ("shape", "scale")),
    "uniform": ("lower bound", "upper bound"),
    "beta": ("first shape", "second shape"),
    "lkj": ("shape",),
}
_DIGITS = 4


def rounded_to(value: float, scale: float) -> float:
    """With the decimals that give a scale four digits. A default prior is then exactly what is printed."""
    return float(round(value, _DIGITS - 1 - math.floor(math.log10(scale))) + 0.0) if scale else float(value)


def as_number(value: float) -> str:
    """As Stan and a reader take it. A whole number too large for an `int` gets an exponent.

    >>> as_number(2.0), as_number(0.1 + 0.2), as_number(3e9)
    ('2', '0.3', '3e+09')
    """
    text = f"{value + 0.0:.14g}"
    return np.format_float_scientific(value, trim="-") if text.lstrip("-").isdigit() and abs(value) >= 1e9 else text


@dataclass(frozen=True)
class Distribution:
    """One of `ARGUMENTS`, confined to values above `least`."""

    name: str
    arguments: tuple[float, ...]
    least: float = -math.inf

    def __str__(self) -> str:
        whole = f"{self.name}({', '.join(map(as_number, self.arguments))})"
        return f"half-{whole}" if self.is_half else f"{whole} above {as_number(self.least)}" if self.is_cut else whole

    @property
    def limits(self) -> tuple[float, float]:
        """The range of its values."""
        low, high = self.arguments if self.name == "uniform" else UNIVARIATE[self.name].support
        return max(low, self.least), high

    @property
    def centre(self) -> float | None:
        """The point that it is symmetric about, before it is confined. None if it has none, or is uniform."""
        slot = UNIVARIATE[self.name].centre
        return self.arguments[slot - 1] if slot else None

    @property
    def is_cut(self) -> bool:
        """Whether `least` takes away some of its mass."""
        return self.name != "lkj" and self.least > Distribution(self.name, self.arguments).limits[0]

    @property
    def is_half(self) -> bool:
        """Whether it takes away just half."""
        return self.is_cut and self.centre == self.least

    @property
    def degrees_of_freedom(self) -> float | None:
        """For a Student t or a Cauchy distribution, which has a spherical form for several values."""
        return {"student_t": self.arguments[0], "cauchy": 1.0}.get(self.name)

    def as_stan(self, variate: str, spherical: int = 0) -> str:
        """Its log density with every constant. `spherical` is the length of a vector whose prior has no axes."""
        numbers = ", ".join(map(as_number, self.arguments))
        if spherical and self.degrees_of_freedom:
            root = f"{as_number(self.arguments[-1])} * identity_matrix({spherical})"
            arguments = f"{as_number(self.degrees_of_freedom)}, zeros_vector({spherical}), {root}"
            return f"multi_student_t_cholesky_lpdf({variate} | {arguments})"
        density = f"{'lkj_corr_cholesky' if self.name == 'lkj' else self.name}_lpdf({variate} | {numbers})"
        if self.is_half:
            return f"{density} + log(2)"
        return f"{density} - {self.name}_lccdf({as_number(self.least)} | {numbers})" if self.is_cut else density

    def draw(self, rng: Generator, size: int, *, is_spherical: bool = False) -> Array:
        """The values of one parameter, (size,)."""
        if is_spherical and (freedom := self.degrees_of_freedom):
            return self.arguments[-1] * rng.normal(size=size) * math.sqrt(freedom / rng.chisquare(freedom))
        low, high = map(np.asarray, self.limits)
        return UNIVARIATE[self.name].quantile(rng.random(size), low, high, list(map(np.asarray, self.arguments)))

    def log_gain(self, values: Array, factor: float, *, is_spherical: bool = False) -> Array:
        """The log of its density when it is that many times as wide, over its own, at values (..., size).

        It is stretched from its centre or, if it has a lower limit, from there.
        """
        from scipy import stats

        law: Any
        if is_spherical and self.degrees_of_freedom:
            shape = self.arguments[-1] ** 2 * np.eye(values.shape[-1])
            law = stats.multivariate_t(shape=shape, df=self.degrees_of_freedom)  # type: ignore[arg-type]
        else:
            name, *shapes = UNIVARIATE[self.name].in_scipy(*self.arguments)  # type: ignore[misc]
            law = getattr(stats, name)(*shapes)
        anchor = self.limits[0] if self.limits[0] > -math.inf else self.centre or 0
        gains = law.logpdf(anchor + (values - anchor) / factor) - law.logpdf(values)
        return np.asarray(gains.reshape(*values.shape[:-1], -1).sum(axis=-1) - values.shape[-1] * math.log(factor))
