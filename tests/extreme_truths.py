"""Stan's distributions from their definitions, in mpmath, and the extreme arguments at which to compare them.

A case is a Stan expression in a count `n` and the reals `a` to `d`, with the same function in Python.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import mpmath as mp
from mpmath import exp, log, loggamma, ncdf, pi

SHAPES = (1e-300, 1e-17, 3e-6, 2e-5, 0.3, 1, 40, 9e4, 2e5, 1e10, 1e17, 1e300)
FEW_SHAPES = (1e-17, 3e-6, 0.3, 40, 2e5, 1e17, 1e300)
SCALES = (1e-17, 1e-6, 0.7, 38.6, 1e6, 1e17)
DEVIATIONS = (-1e8, -1e3, -38.4, -24, -9, -5.9, -1, 0, 0.5, 3, 6.1, 9, 24, 38.4, 1e3, 1e8)
PROPORTIONS = (1e-17, 1e-3, 0.25, 0.9, 1 - 1e-12)


@dataclass(frozen=True)
class Case:
    stan: str
    truth: Callable
    points: list
    counts: tuple = (0,)
    #: The letters of the arguments that may have either sign. Derivatives are by the logs of the others.
    signed: str = ""
    #: The letter of the scale, in units of which the slopes by signed arguments are compared.
    scale: str = ""
    gradient_tolerance: float = 1e-6


def grid(*axes):
    return list(product(*axes))


def log_beta(a, b):
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def normal(y, mu, sigma):
    return -(((y - mu) / sigma) ** 2) / 2 - log(sigma) - log(2 * pi) / 2


def ex_gaussian_excess(y, mu, sigma, rate):
    """The density over the rate, which is also the normal's distribution function less the ex-Gaussian's."""
    return exp(rate * (mu - y) + (rate * sigma) ** 2 / 2) * ncdf((y - mu) / sigma - rate * sigma)


def negative_binomial(n, mean, shape):
    coefficient = loggamma(n + shape) - loggamma(shape) - loggamma(n + 1)
    return coefficient + n * log(mean / (mean + shape)) + shape * log(shape / (mean + shape))


def student(squared_distance, nu, dimension=1):
    constant = loggamma((nu + dimension) / 2) - loggamma(nu / 2) - dimension * log(nu * pi) / 2
    return constant - (nu + dimension) / 2 * log(1 + squared_distance / nu)


def gamma(y, shape, rate):
    return shape * log(rate) + (shape - 1) * log(y) - rate * y - loggamma(shape)


def beta(y, a, b):
    return (a - 1) * log(y) + (b - 1) * log(1 - y) - log_beta(a, b)


def beta_binomial(n, trials, a, b):
    return log(mp.binomial(trials, n)) + log_beta(n + a, trials - n + b) - log_beta(a, b)


def beta_negative_binomial(n, r, a, b):
    return loggamma(n + r) - loggamma(r) - loggamma(n + 1) + log_beta(a + r, b + n) - log_beta(a, b)


def poisson(n, log_mean):
    return n * log_mean - exp(log_mean) - loggamma(n + 1)


def expit(x):
    return 1 / (1 + exp(-x))


def beta_cdf(x, a, b):
    """By the hypergeometric series at the nearer end, with digits enough for a complement of 1e-400."""
    if x > 0.5:
        with mp.extradps(400):
            return 1 - beta_cdf(1 - x, b, a)
    if x == 0:
        return x
    return exp(a * log(x) + b * log(1 - x) - log_beta(a, b)) / a * mp.hyp2f1(a + b, 1, a + 1, x)


def student_cdf(z, nu):
    with mp.extradps(400):
        beyond = beta_cdf(nu / (nu + z * z), nu / 2, mp.mpf(0.5)) / 2
    return beyond if z < 0 else 1 - beyond


def gamma_tails(x, shape):
    if x > 2 * shape + 50:
        upper = exp(-x) * mp.hyperu(1 - shape, 1 - shape, x) / mp.gamma(shape)
        return 1 - upper, upper
    lower = exp(shape * log(x) - x - loggamma(shape + 1)) * mp.hyp1f1(1, shape + 1, x, maxterms=10**6)
    return lower, 1 - lower


def skew_normal_cdf(z, slant):
    """Phi(z) less twice Owen's T, by its power series, with digits enough for a tail of 1e-300."""
    with mp.extradps(400):
        half_square, owen = z * z / 2, 0
        if abs(slant) > 1:
            here, there = ncdf(abs(z)), ncdf(abs(slant * z))
            swapped = (there - skew_normal_cdf(abs(slant * z), 1 / abs(slant))) / 2
            return ncdf(z) - 2 * mp.sign(slant) * ((here + there) / 2 - here * there - swapped)
        k, power, mass = 0, slant, exp(-half_square)
        beyond = 1 - mass
        while k < half_square or mass > mp.eps:
            owen += power * beyond / (2 * k + 1)
            k += 1
            power, mass = -power * slant * slant, mass * half_square / k
            beyond -= mass
        return ncdf(z) - (mp.atan(slant) - owen) / pi


def count_tails(n, log_mass):
    with mp.extradps(200):
        lower = mp.fsum(exp(log_mass(k)) for k in range(int(n) + 1))
        return lower, 1 - lower


def symmetric(cdf):
    return lambda n, y, mu, sigma: (cdf((y - mu) / sigma), cdf((mu - y) / sigma))


def tails(family, arguments, both, points, **options):
    """The cases of a family's `lcdf` and `lccdf`. `both` gives the two probabilities."""
    return [
        Case(f"{family}_{suffix}({arguments})", lambda *x, side=side: log(both(*x)[side]), points, **options)
        for side, suffix in enumerate(("lcdf", "lccdf"))
    ]


EX_GAUSSIAN = [(z * sigma, 0, sigma, rate) for z, sigma, rate in grid(DEVIATIONS, (1e-17, 1, 1e6), SCALES)]
STANDARD = [(z * sigma, 0, sigma) for z, sigma in grid((-1e17, *DEVIATIONS, 1e17), (1e-17, 2))]
LOG_MEANS = (-40, -3, 1, 12, 40)
COUNTS = (0, 1, 7, 3000)
GAMMA = [(y, shape, shape / mean) for y, shape, mean in grid((1e-17, 1, 1.001, 50), SHAPES, (1, 2))]
GAMMA_TAILS = grid((1e-17, 1e-3, 0.9, 2, 5, 41, 800, 1e4, 1e17), (1e-17, 3e-6, 2e-5, 0.3, 1, 4, 40, 1e4), (1,))
NEGATIVE_BINOMIAL_TAILS = grid((1e-17, 0.01, 2, 9, 1e3, 1e17), (*FEW_SHAPES, 1))
# The squared distance of (b, 1) from the origin, if the scale matrix is diag(4, 1).
MULTIVARIATE_T = (lambda n, nu, b: student(b * b / 4 + 1, nu, 2) - log(2), grid(SHAPES[1:], (0, 3, 12)))

EVERYDAY = [
    Case(
        "exp_mod_normal_lpdf(a | b, c, d)",
        lambda n, *x: log(x[-1] * ex_gaussian_excess(*x)),
        EX_GAUSSIAN,
        signed="ab",
        scale="c",
    ),
    Case(
        "neg_binomial_2_log_glm_lpmf({n, 2} | [[1, 2], [-1, 0.5]], a, [b, 0.25]', c)",
        lambda n, a, b, c: negative_binomial(n, exp(a + b + 0.5), c) + negative_binomial(2, exp(a - b + 0.125), c),
        grid(LOG_MEANS, (0.5,), SHAPES[1:-1]),
        COUNTS,
        "ab",
    ),
]

OTHER_DENSITIES = [
    Case("neg_binomial_2_lpmf(n | a, b)", negative_binomial, grid(SCALES, SHAPES), COUNTS),
    Case(
        "neg_binomial_2_log_lpmf(n | a, b)",
        lambda n, a, b: negative_binomial(n, exp(a), b),
        grid(LOG_MEANS, SHAPES),
        COUNTS,
        "a",
    ),
    Case(
        "neg_binomial_lpmf(n | a, b)",
        lambda n, a, b: negative_binomial(n, a / b, a),
        [(shape, shape / mean) for shape, mean in grid(SHAPES, (1e-6, 3, 1e6))],
        COUNTS,
    ),
    Case(
        "beta_binomial_lpmf(n | 20, a, b)",
        lambda n, a, b: beta_binomial(n, 20, a, b),
        grid(SHAPES, SHAPES),
        (0, 7, 20),
    ),
    Case(
        "dirichlet_multinomial_lpmf({n, 20 - n} | [a, b]')",
        lambda n, a, b: beta_binomial(n, 20, a, b),
        grid(SHAPES, FEW_SHAPES),
        (0, 7),
    ),
    Case("beta_neg_binomial_lpmf(n | a, b, c)", beta_negative_binomial, grid(*[FEW_SHAPES[:-1]] * 3), (0, 7)),
    Case(
        "student_t_lpdf(a | b, c, d)",
        lambda n, y, nu, mu, sigma: student(((y - mu) / sigma) ** 2, nu) - log(sigma),
        grid((0, 1, 40), SHAPES[1:], (0,), (1e-17, 0.7, 1e17)),
        signed="ac",
        scale="d",
    ),
    Case("multi_student_t_lpdf([b, 1]' | a, [0, 0]', [[4, 0], [0, 1]])", *MULTIVARIATE_T, signed="b"),
    Case("multi_student_t_cholesky_lpdf([b, 1]' | a, [0, 0]', [[2, 0], [0, 1]])", *MULTIVARIATE_T, signed="b"),
    Case("gamma_lpdf(a | b, c)", lambda n, *x: gamma(*x), GAMMA),
    Case("inv_gamma_lpdf(a | b, c)", lambda n, y, *x: gamma(1 / y, *x) - 2 * log(y), GAMMA),
    Case(
        "chi_square_lpdf(a | b)",
        lambda n, y, nu: gamma(y, nu / 2, 0.5),
        [(ratio * nu, nu) for ratio, nu in grid((1, 1.001), SHAPES[1:-1])],
    ),
    Case(
        "scaled_inv_chi_square_lpdf(a | b, c)",
        lambda n, y, nu, scale: gamma(1 / y, nu / 2, nu * scale**2 / 2) - 2 * log(y),
        grid((4, 4.001), SHAPES[1:-1], (2,)),
    ),
    Case("dirichlet_lpdf([a, 1 - a]' | [b, c]')", lambda n, *x: beta(*x), grid((0.25, 0.5), *[FEW_SHAPES[:-1]] * 2)),
    Case("beta_lpdf(a | b, c)", lambda n, *x: beta(*x), grid((*PROPORTIONS[:-1], 0.5), FEW_SHAPES, FEW_SHAPES)),
    Case(
        "beta_proportion_lpdf(a | b, c)",
        lambda n, y, mean, kappa: beta(y, mean * kappa, (1 - mean) * kappa),
        grid(PROPORTIONS[:-2], (1e-3, 0.25), SHAPES[1:-1]),
    ),
    Case(
        "von_mises_lpdf(a | b, c)",
        lambda n, y, mu, kappa: kappa * mp.cos(y - mu) - log(2 * pi * mp.besseli(0, kappa)),
        grid((0, 1e-8, 1e-3, 3), (0,), SHAPES),
        signed="ab",
    ),
    Case(
        "skew_normal_lpdf(a | b, c, d)",
        lambda n, y, mu, sigma, slant: normal(y, mu, sigma) + log(2 * ncdf(slant * (y - mu) / sigma)),
        grid(DEVIATIONS, (0,), (1,), (-1e4, -1, 0, 4.2)),
        signed="abd",
    ),
]

TAILS = [
    *tails("normal", "a | b, c", symmetric(ncdf), STANDARD, signed="ab", scale="c", gradient_tolerance=1e-3),
    *tails(
        "std_normal",
        "a |",
        lambda n, z: (ncdf(z), ncdf(-z)),
        grid(DEVIATIONS),
        signed="a",
        gradient_tolerance=1e-3,
    ),
    *tails("logistic", "a | b, c", symmetric(expit), STANDARD, signed="ab", scale="c"),
    *tails("cauchy", "a | b, c", symmetric(lambda z: mp.atan2(1, -z) / pi), STANDARD, signed="ab", scale="c"),
    *tails(
        "gumbel",
        "a | b, c",
        lambda n, y, mu, scale: (exp(-exp((mu - y) / scale)), -mp.expm1(-exp((mu - y) / scale))),
        grid(DEVIATIONS[2:], (0,), (1,)),
        signed="ab",
    ),
    *tails(
        "lognormal",
        "a | b, c",
        lambda n, y, mu, sigma: symmetric(ncdf)(n, log(y), mu, sigma),
        grid((1, 3), DEVIATIONS, (1e-3, 1)),
        signed="b",
    ),
    *tails(
        "exp_mod_normal",
        "a | b, c, d",
        lambda n, y, mu, sigma, rate: (
            ncdf((y - mu) / sigma) - ex_gaussian_excess(y, mu, sigma, rate),
            ncdf((mu - y) / sigma) + ex_gaussian_excess(y, mu, sigma, rate),
        ),
        EX_GAUSSIAN,
        signed="ab",
        scale="c",
    ),
    Case(
        "log(exp_mod_normal_cdf(a | b, c, d))",
        lambda n, y, mu, sigma, rate: log(ncdf((y - mu) / sigma) - ex_gaussian_excess(y, mu, sigma, rate)),
        grid((-9, 0, 3), (0,), (1,), SCALES),
        signed="ab",
    ),
    *tails(
        "student_t",
        "a | b, c, d",
        lambda n, y, nu, mu, sigma: (student_cdf((y - mu) / sigma, nu), student_cdf((mu - y) / sigma, nu)),
        [
            *grid((-30, -3.9, 0, 0.5, 9), (1e-17, 0.2, 2, 29, 300, 1e8, 1e17), (0,), (1,)),
            *grid((-1e17, 1e8), (1e-17, 3), (0,), (1,)),
        ],
        signed="ac",
    ),
    *tails(
        "skew_normal",
        "a | b, c, d",
        lambda n, y, mu, sigma, slant: (
            skew_normal_cdf((y - mu) / sigma, slant),
            skew_normal_cdf((mu - y) / sigma, -slant),
        ),
        [*grid((-9, -3.9, -0.5, 0, 1, 9), (0,), (1,), (-3, 0, 0.5)), *grid((-1e-3, 0, 1e-5), (0,), (1,), (-1e4, 1e4))],
        signed="abd",
    ),
    *tails(
        "frechet",
        "a | b, c",
        lambda n, y, shape, scale: (exp(-((scale / y) ** shape)), -mp.expm1(-((scale / y) ** shape))),
        grid((2,), (1e-17, 0.3, 2, 15), SCALES),
    ),
    *tails("chi_square", "a | b", lambda n, y, nu: gamma_tails(y / 2, nu / 2), grid(SCALES, (1e-17, 1, 2, 300))),
    *tails(
        "binomial",
        "n | 90, a",
        lambda n, p: (beta_cdf(1 - p, 90 - n, n + 1), beta_cdf(p, n + 1, 90 - n)),
        grid(PROPORTIONS),
        counts=(0, 7, 89),
    ),
    *tails(
        "rayleigh",
        "a | b",
        lambda n, y, sigma: (-mp.expm1(-((y / sigma) ** 2) / 2), exp(-((y / sigma) ** 2) / 2)),
        grid((2,), SCALES),
    ),
    *tails("exponential", "a | b", lambda n, y, rate: (-mp.expm1(-rate * y), exp(-rate * y)), grid(SCALES, SCALES)),
    *tails(
        "weibull",
        "a | b, c",
        lambda n, y, shape, scale: (-mp.expm1(-((y / scale) ** shape)), exp(-((y / scale) ** shape))),
        grid((2,), (1e-17, 0.3, 2, 15), SCALES),
    ),
    *tails("gamma", "a | b, c", lambda n, y, shape, rate: gamma_tails(rate * y, shape), GAMMA_TAILS),
    *tails(
        "inv_gamma",
        "c | b, a",
        lambda n, scale, shape, y: gamma_tails(scale / y, shape)[::-1],
        GAMMA_TAILS,
    ),
    *tails(
        "beta",
        "a | b, c",
        lambda n, y, a, b: (beta_cdf(y, a, b), beta_cdf(1 - y, b, a)),
        grid(PROPORTIONS[:-1], *[(1e-17, 0.3, 2, 300)] * 2),
    ),
    *tails(
        "poisson",
        "n | a",
        lambda n, mean: count_tails(n, lambda k: poisson(k, log(mean))),
        grid((*SCALES, 2, 9, 800)),
        counts=(0, 7),
    ),
    *tails(
        "neg_binomial_2",
        "n | a, b",
        lambda n, mean, shape: count_tails(n, lambda k: negative_binomial(k, mean, shape)),
        NEGATIVE_BINOMIAL_TAILS,
        counts=(0, 7),
    ),
    *tails(
        "neg_binomial",
        "n | b, a",
        lambda n, rate, shape: count_tails(n, lambda k: negative_binomial(k, shape / rate, shape)),
        grid(SCALES, FEW_SHAPES[:-1]),
        counts=(3,),
    ),
]

LOGITS = grid((-700, -40, -21, -3, 0, 3, 21, 40, 700))

# These hold as Stan has them.
UNCHANGED = [
    Case("bernoulli_logit_lpmf(n | a)", lambda n, a: log(expit((2 * n - 1) * a)), LOGITS, (0, 1), "a"),
    Case(
        "bernoulli_logit_glm_lpmf({n} | [[1]], 0, [a]')",
        lambda n, a: log(expit((2 * n - 1) * a)),
        LOGITS,
        (0, 1),
        "a",
    ),
    Case(
        "binomial_logit_lpmf(n | 9, a)",
        lambda n, a: log(mp.binomial(9, n) * expit(a) ** n * expit(-a) ** (9 - n)),
        LOGITS,
        (0, 4, 9),
        "a",
    ),
    Case(
        "binomial_logit_glm_lpmf({n} | {9}, [[1]], 0, [a]')",
        lambda n, a: log(mp.binomial(9, n) * expit(a) ** n * expit(-a) ** (9 - n)),
        LOGITS,
        (0, 4, 9),
        "a",
    ),
    Case("categorical_logit_lpmf(1 | [a, 0]')", lambda n, a: log(expit(a)), LOGITS, signed="a"),
    Case("categorical_logit_glm_lpmf({1} | [[1]], [0, 0]', [[a, 0]])", lambda n, a: log(expit(a)), LOGITS, signed="a"),
    Case("normal_id_glm_lpdf([1]' | [[1]], 0, [a]', b)", lambda n, *x: normal(1, *x), grid((0, 1), SCALES), signed="a"),
    Case(
        "ordered_logistic_glm_lpmf({2} | [[1]], [a]', [0, b]')",
        lambda n, a, b: log(expit(a) * expit(b - a) * -mp.expm1(-b)),
        grid((-700, -40, 0, 40, 700), (1e-6, 1, 50)),
        signed="a",
    ),
    Case("poisson_log_lpmf(n | a)", poisson, LOGITS, COUNTS, "a"),
    Case("poisson_log_glm_lpmf({n} | [[1]], 0, [a]')", poisson, LOGITS, COUNTS, "a"),
    Case(
        "ordered_logistic_lpmf(2 | a, [0, b]')",
        lambda n, a, b: log(expit(a) * expit(b - a) * -mp.expm1(-b)),
        grid((-700, -40, 0, 40, 700), (1e-6, 1, 50)),
        signed="a",
    ),
    Case(
        "ordered_probit_lpmf(2 | a, [0, b]')",
        lambda n, a, b: log(ncdf(b - a) - ncdf(-a) if a > 0 else ncdf(a) - ncdf(a - b)),
        grid((-30, -9, 0, 9, 30), (0.1, 1, 5)),
        signed="a",
        gradient_tolerance=1e-2,
    ),
    Case(
        "lognormal_lpdf(a | b, c)", lambda n, y, *x: normal(log(y), *x) - log(y), grid(SCALES, (1,), SCALES), signed="b"
    ),
    Case(
        "weibull_lpdf(a | b, c)",
        lambda n, y, shape, scale: log(shape / y) + shape * log(y / scale) - (y / scale) ** shape,
        grid((2,), (1e-17, 0.3, 2, 15), SCALES),
    ),
    Case(
        "logistic_lpdf(a | b, c)",
        lambda n, y, mu, sigma: log(expit((y - mu) / sigma) * expit((mu - y) / sigma) / sigma),
        grid((-700, -40, 0, 3, 40, 700), (0,), (1,)),
        signed="ab",
    ),
]


def value_and_gradient(case, n, point):
    """The gradient is by central differences, with digits enough for whatever cancels at arguments of this size."""
    orders = sum(abs(int(mp.log10(abs(x)))) for x in point if x)
    with mp.workdps(60 + 3 * orders):
        n, point, step = mp.mpf(n), [mp.mpf(x) for x in point], mp.mpf(10) ** -(15 + orders)

        def moved(place, by):
            x = point[place]
            return case.truth(
                n, *point[:place], x + by if "abcd"[place] in case.signed else x * exp(by), *point[place + 1 :]
            )

        slopes = [(moved(place, step) - moved(place, -step)) / (2 * step) for place in range(len(point))]
        return float(case.truth(n, *point)), [float(slope) for slope in slopes]
