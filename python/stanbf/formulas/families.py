"""The distributions that an outcome may have: how each is written in Stan, and how it is simulated."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from stanbf.core.arrays import Array, Generator
from stanbf.core.errors import InputError
from stanbf.core.wording import Option

Support: TypeAlias = Literal["real", "positive", "proportion", "count", "binary", "successes", "ordinal"]


@dataclass(frozen=True)
class Link:
    """`latent_spread` is the deviation of the continuous variable that a discrete outcome is taken to stand for."""

    name: str
    function: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    latent_spread: float = 1.0


_IDENTITY, _LOG = Link("identity", np.asarray, np.asarray), Link("log", np.log, np.exp)
_LOGIT = Link("logit", special.logit, special.expit, math.pi / math.sqrt(3))
_PROBIT = Link("probit", special.ndtri, special.ndtr)


@dataclass(frozen=True)
class Family:
    """In the Stan texts, {y} is the outcome, {trials} the trials, and {eta} the linear predictor.

    Attributes:
        likelihood: The log density of the outcome.
        simulate: Draws outcomes from their inverse link and the further parameters. For a binary or a binomial outcome
            it gives the chance of a success, which says more.
        parameters: Those further parameters, each with what it stands for.
        glm: A faster form of the likelihood, in which {eta} is all of the linear predictor but X * b.
    """

    name: str
    link: Link
    support: Support
    likelihood: str
    simulate: Callable[[Array, Mapping[str, Array], Generator], Array]
    parameters: dict[str, str] = field(default_factory=dict)
    glm: str = ""

    @property
    def is_continuous(self) -> bool:
        """Whether the outcome is a measurement, with a spread of its own on the scale of the link."""
        return self.support in ("real", "positive", "proportion")


def _chances(chances: Array, *_: object) -> Array:
    return chances


def _counts(means: Array, rng: Generator) -> Array:
    """NumPy draws no count with a mean above 1e18."""
    return rng.poisson(np.minimum(means, 1e18))


def _ordinal(link: Link, likelihood: str) -> Family:
    def simulate(chances: Array, own: Mapping[str, Array], rng: Generator) -> Array:
        return 1 + np.searchsorted(own["cutpoints"], link.function(chances) + link.function(rng.random(len(chances))))

    return Family("ordinal", link, "ordinal", likelihood, simulate)


_SIGMA = {"sigma": "residual standard deviation"}
#: Of those with one name, the first has the usual link.
FAMILIES = (
    Family(
        "normal",
        _IDENTITY,
        "real",
        "normal_lpdf({y} | {eta}, sigma)",
        lambda means, own, rng: rng.normal(means, own["sigma"]),
        _SIGMA,
        "normal_id_glm_lpdf({y} | X, {eta}, b, sigma)",
    ),
    Family(
        "student",
        _IDENTITY,
        "real",
        "student_t_lpdf({y} | nu, {eta}, sigma)",
        lambda means, own, rng: means + own["sigma"] * rng.standard_t(own["nu"], len(means)),
        {"sigma": "scale of the residuals", "nu": "their degrees of freedom"},
    ),
    Family(
        "lognormal",
        _LOG,
        "positive",
        "lognormal_lpdf({y} | {eta}, sigma)",
        lambda medians, own, rng: medians * rng.lognormal(0, own["sigma"], len(medians)),
        {"sigma": "residual standard deviation of the log"},
    ),
    Family(
        "gamma",
        _LOG,
        "positive",
        "gamma_lpdf({y} | shape, shape * exp(-{eta}))",
        lambda means, own, rng: rng.gamma(own["shape"], means / own["shape"]),
        {"shape": "the variance is mean^2 / shape"},
    ),
    Family(
        "bernoulli",
        _LOGIT,
        "binary",
        "bernoulli_logit_lpmf({y} | {eta})",
        _chances,
        glm="bernoulli_logit_glm_lpmf({y} | X, {eta}, b)",
    ),
    Family("bernoulli", _PROBIT, "binary", "bernoulli_lpmf({y} | Phi({eta}))", _chances),
    Family(
        "binomial",
        _LOGIT,
        "successes",
        "binomial_logit_lpmf({y} | {trials}, {eta})",
        _chances,
        glm="binomial_logit_glm_lpmf({y} | {trials}, X, {eta}, b)",
    ),
    Family("binomial", _PROBIT, "successes", "binomial_lpmf({y} | {trials}, Phi({eta}))", _chances),
    Family(
        "poisson",
        _LOG,
        "count",
        "poisson_log_lpmf({y} | {eta})",
        lambda means, _, rng: _counts(means, rng),
        glm="poisson_log_glm_lpmf({y} | X, {eta}, b)",
    ),
    # Its GLM function loses all precision at a large shape, which the prior can reach.
    Family(
        "negative-binomial",
        _LOG,
        "count",
        "neg_binomial_2_log_lpmf({y} | {eta}, shape)",
        lambda means, own, rng: _counts(rng.gamma(own["shape"], means / own["shape"]), rng),
        {"shape": "the variance is mean + mean^2 / shape"},
    ),
    Family(
        "beta",
        _LOGIT,
        "proportion",
        "beta_proportion_lpdf({y} | inv_logit({eta}), phi)",
        lambda means, own, rng: rng.beta(own["phi"] * means + 1e-300, own["phi"] * (1 - means) + 1e-300),
        {"phi": "the variance is mean * (1 - mean) / (1 + phi)"},
    ),
    _ordinal(_LOGIT, "ordered_logistic_lpmf({y} | {eta}, cutpoints)"),
    _ordinal(_PROBIT, "ordered_probit_lpmf({y} | {eta}, cutpoints)"),
)
NAMES = tuple(dict.fromkeys(family.name for family in FAMILIES))
# As brms, lme4 and others call them, without spaces or punctuation.
_OTHER_NAMES = {
    "gaussian": "normal",
    **dict.fromkeys(("t", "studentt"), "student"),
    **dict.fromkeys(("negativebinomial", "negbinomial", "negbinomial2", "negbin", "nbinom2"), "negative-binomial"),
    **dict.fromkeys(("cumulative", "cumulativeordinal"), "ordinal"),
}


def family_named(name: str, link: str | None = None) -> Family:
    """The name may have the link too, as it does in R.

    Examples:
        >>> found = family_named('binomial(link = "probit")')
        >>> found.name, found.link.name
        ('binomial', 'probit')
    """
    words = [word for word in re.findall(r"[a-z0-9]+", name.lower()) if word != "link"]
    has_a_link = len(words) > 1 and words[-1] in ("identity", "log", "logit", "probit", "cloglog", "inverse")
    links = {*([words.pop()] if has_a_link else []), *([link] if link else [])}
    own = _OTHER_NAMES.get("".join(words), "".join(words))
    if not (named := [family for family in FAMILIES if family.name == own]):
        raise InputError(f"{Option('family')} must be one of {', '.join(NAMES)}, not `{name}`.")
    if not (found := [family for family in named if links <= {family.link.name}]):
        has, asked = " or ".join(family.link.name for family in named), " and ".join(sorted(links))
        raise InputError(f"the link of the {own} family is {has}, not {asked}.")
    return found[0]
