"""Walls, couplings and ridges that no point near the origin shows. Each `form` of a program is one model."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import stanbf
from support import assert_close, assert_evidence, log_integral, write

pytestmark = [pytest.mark.compiles, pytest.mark.long]

WALLS = """
functions { real outside(real x, real low, real high) { if (x > low && x < high) reject("gap"); return x; } }
data { int form; int K; real at; real unit; real low; real high; vector[K] limit; real y; }
transformed data { real first = at + low * unit; real last = at + high * unit; }
parameters { real a; real c; vector[K] b; }
transformed parameters { real<lower=0> room = form == 6 ? last - a : 1; }
model {
  a ~ normal(at, unit); c ~ normal(at, unit); b ~ normal(at, unit);
  if (form == 1 && a > first && a < last) reject("gap");
  if (form == 2 && abs(a - (first + last) / 2) > (last - first) / 2) reject("window");
  if (form == 3 && a < first) reject("half-line");
  if (form == 4) y ~ normal(outside(a, first, last), unit);
  if (form == 5) for (k in 1:K) if (b[k] > first && b[k] < last) reject("gaps");
  if (form == 7) for (k in 1:K) if (b[k] > at + limit[k] * unit) reject("limits"); // stanbf: prior
  if (form == 8) y ~ normal(c, last - a);
  if (form == 9) y ~ normal(c, sqrt(a - first));
  if (form == 10 && erfc((a - at) / unit) < erfc(low) && erfc((a - at) / unit) > erfc(high)) reject("opaque gap");
  if (form == 11 && a - c > high * unit) reject("order");
  if (form == 12 && abs(a - c) < high * unit) reject("apart");
  if (form == 13 && sum(b - at) > high * unit) reject("total");
  if (form == 14) y ~ normal(0, high * unit + a - c);
  if (form == 15 && abs(a - c) > high * unit) reject("together");
  if (form == 16) target += y * log(1 - exp(a) / (1 + exp(a)));
  y ~ normal(a + c + sum(b), unit);
}"""
PLACES = [(0, 1e-4), (500, 0.01), (1e6, 1e6), (-1e6, 10)]


def walled(form, at, unit, low=0, high=0, limit=(0, 0, 0)):
    data = {"form": form, "K": len(limit), "at": at, "unit": unit, "low": low, "high": high, "y": at}
    return stanbf.explain(write("m.stan", WALLS), data | {"limit": list(limit)}).prior


def between(low, high):
    return special.ndtr(high) - special.ndtr(low)


def assert_exact(prior, mass):
    assert (prior.status, prior.log_constant) == ("corrected", pytest.approx(math.log(mass), abs=1e-6))
    assert prior.mcse < 1e-6


@pytest.mark.parametrize(("at", "unit"), PLACES)
@pytest.mark.parametrize(("low", "high"), [(-0.2, 0.2), (0.7, 0.7001), (-4, 5)])
def test_a_gap_or_a_window_has_its_mass_wherever_it_lies(at, unit, low, high):
    inside = between(low, high)
    for form, mass in {1: 1 - inside, 2: inside, 4: 1 - inside, 5: (1 - inside) ** 3}.items():
        assert_exact(walled(form, at, unit, low, high), mass)


@pytest.mark.parametrize(("at", "unit"), PLACES)
def test_a_half_line_from_a_reject_a_bound_or_an_undefined_argument(at, unit):
    for form, mass in {3: between(-1, 99), 6: between(-99, 2), 8: between(-99, 2), 9: between(-1, 99)}.items():
        assert_exact(walled(form, at, unit, -1, 2), mass)
    assert_exact(walled(7, at, unit, limit=(0.5, 1, 3)), special.ndtr([0.5, 1, 3]).prod())


def test_an_overflow_is_no_wall():
    assert walled(16, 1, 1000).status == "normalised"


def test_a_gap_that_intervals_cannot_isolate_is_looked_for_where_the_mass_is():
    assert_exact(walled(10, 500, 100, 0.7, 0.701), 1 - between(0.7, 0.701))


@pytest.mark.parametrize(("at", "unit"), [(1e6, 1), (0, 1e-4)])
@pytest.mark.parametrize(
    ("form", "mass"),
    [
        (11, special.ndtr(0.5 / 2**0.5)),
        (12, 2 * special.ndtr(-0.5 / 2**0.5)),
        (13, special.ndtr(0.5 / 3**0.5)),
        (14, special.ndtr(0.5 / 2**0.5)),
    ],
)
def test_a_wall_between_values(at, unit, form, mass):
    prior = walled(form, at, unit, high=0.5)
    assert_close(prior.log_constant, prior.mcse, math.log(mass), cap=0.003)


@pytest.mark.parametrize("high", [4.4, 5.2, 6, 20])
def test_the_error_allows_for_a_wall_that_few_draws_or_none_break(high):
    prior = walled(11, 0, 1, high=high)
    assert_close(prior.log_constant, prior.mcse, special.log_ndtr(high / 2**0.5), cap=0.001)


def test_a_band_between_two_values_that_is_too_narrow_to_sample_is_unknown():
    assert walled(15, 1e6, 1, high=1e-5).status == "unknown"


def test_the_evidence_under_a_prior_with_a_gap():
    text = """data { int N; vector[N] y; } parameters { real mu; }
model { mu ~ normal(500, 100); if (abs(mu - 500) < 20) reject("inside the null region"); y ~ normal(mu, 60); }"""
    y = [560, 610, 505, 590, 640]

    def joint(mu):
        return stats.norm.pdf(mu, 500, 100) * stats.norm.pdf(y, mu, 60).prod()

    truth = np.logaddexp(log_integral(joint, 200, 480), log_integral(joint, 520, 900)) - math.log1p(-between(-0.2, 0.2))
    assert_evidence(stanbf.evidence(write("m.stan", text), {"N": 5, "y": y}, seed=1), truth)


@pytest.mark.parametrize("mean", [552, 555, 558])
def test_the_error_allows_for_a_gap_that_no_proposal_point_enters(mean):
    """Apart from the gap the posterior is normal, so a proposal fits it exactly, and its points show no error."""
    text = """data { int N; vector[N] y; } parameters { real mu; }
model { mu ~ normal(500, 100); if (abs(mu - 500) < 20) reject("inside the null region"); y ~ normal(mu, 60); }"""
    y, variance = np.full(60, mean + 2.0), 1 / (1 / 100**2 + 60 / 60**2)
    outside = stats.norm.logsf(520, variance * (500 / 100**2 + y.sum() / 60**2), variance**0.5)
    whole = stats.multivariate_normal.logpdf(y, np.full(60, 500), 100**2 + 60**2 * np.eye(60))
    found = stanbf.evidence(write("m.stan", text), {"N": 60, "y": y}, seed=1)
    assert_evidence(found, whole + outside - math.log1p(-between(-0.2, 0.2)), cap=1e-4)


COUPLED = """data { int form; int J; real y; }
parameters {
  real m; vector[2] b; array[form == 1] real<upper=150> capped; array[form == 2 || form == 3] real x;
  real<lower=0> s; real<lower=0> t; vector[J] z; simplex[3] w;
}
transformed parameters {
  real<lower=0, upper=1> share = square(s) / (square(s) + square(t));
  vector<lower=0>[J] spread = square(z) - 2 * s * w[1] * z + square(s);
}
model {
  m ~ normal(0, 100); b ~ normal(0, 100); s ~ normal(0, 1); t ~ cauchy(0, 5); z ~ normal(0, t);
  capped ~ normal(m, 1);
  if (form == 2) target += -0.5 * square(x[1] / (m > 150 ? 3 : 1)); // stanbf: prior
  if (form == 3) target += -abs(x[1]) / (1 + fmax(m - 150, 0) / 10); // stanbf: prior
  if (form == 4) target += log(5) * (b[1] > 100 && b[2] > 100); // stanbf: prior
  if (form == 5) target += log(1000) * (abs(m - 150) < 0.01); // stanbf: prior
  y ~ normal(m + sum(b) + sum(capped) + sum(x) + sum(z) + w[2], 1);
}"""
# Two half priors, and the volume of a flat simplex.
PLAIN = -3 * math.log(2)


def coupled(form, size=3):
    return stanbf.explain(write("m.stan", COUPLED), {"form": form, "J": size, "y": 0.3}).prior


@pytest.mark.parametrize("size", [3, 400])
def test_a_constraint_that_always_holds_adds_only_a_draws_share_to_the_error_if_intervals_cannot_show_it(size):
    prior = coupled(0, size)
    assert prior.log_constant == pytest.approx(PLAIN, abs=1e-9)
    assert 0 < prior.mcse < 2e-4


@pytest.mark.parametrize(
    ("form", "mass"),
    [
        (1, special.ndtr(150 / math.hypot(100, 1))),
        (2, math.sqrt(2 * math.pi) * (1 + 2 * special.ndtr(-1.5))),
        (3, 2 + integrate.quad(lambda m: stats.norm.pdf(m, 0, 100) * (m - 150) / 5, 150, 1500)[0]),
        (4, 1 + 4 * special.ndtr(-1) ** 2),
        (5, 1 + 999 * between(1.4999, 1.5001)),
    ],
)
def test_a_coupling_or_a_bump_that_acts_only_far_out(form, mass):
    prior = coupled(form)
    assert_close(prior.log_constant, prior.mcse, PLAIN + math.log(mass), digits=1e-7)


FLAT = """data { int form; int N; matrix[N, 3] X; vector[N] y; array[N] int k; }
parameters { vector[form < 4 ? 3 : 1] b; real c; }
model {
  c ~ normal(1, 1);
  if (form == 1) y ~ normal(X * b, exp(c));
  if (form == 2) k ~ bernoulli_logit(X * b);
  if (form == 3) y ~ double_exponential(X * b, exp(c));
  if (form == 4) y ~ normal(b[1] * c * X[:, 2], 1);
  if (form == 5) y ~ normal(b[1] * (exp(c) + 1) * X[:, 2] + c, 1);
}"""
X1, X2 = np.array([-2, -1, 0, 0, 1, 2, 3, -3.0]), np.array([1, -1.5, 0, 0, 2, -1, -4, 4.5])
MIXED = [0, 1, 0, 1, 0, 0, 1, 1]


def flat(form, second, third, k=MIXED):
    design = np.column_stack([np.ones(8), second, third])
    data = {"form": form, "N": 8, "X": design, "y": np.sin(np.arange(8)), "k": k}
    (improper,) = stanbf.explain(write("m.stan", FLAT), data).prior.improper
    return improper


@pytest.mark.parametrize("unit", [1e-4, 1, 1e6])
@pytest.mark.parametrize("form", [1, 2, 3])
def test_collinear_flat_coefficients_have_an_improper_posterior(form, unit):
    assert flat(form, X1, unit * (3 - X1)).diverges == "as `b[1]` and `b[2]` and `b[3]` go to infinity together"
    assert flat(form, X1, unit * X2).diverges is None
    assert flat(form, 2000 + X1, unit * (2000 + X1) ** 2, k=[0, 1, 0, 1, 0, 1, 0, 1]).diverges is None


@pytest.mark.parametrize("unit", [1e-4, 1, 1e6])
@pytest.mark.parametrize("ties", [(0, 0), (0, 1)])
def test_outcomes_that_two_predictors_separate_have_an_improper_posterior(unit, ties):
    outcomes = (X1 + X2 > 0).astype(int)
    outcomes[2:4] = ties
    assert "together" in flat(2, X1, unit * X2, outcomes).diverges


def test_a_flat_coefficient_in_a_product():
    assert flat(4, X1, X2).diverges == "as `b[1]` goes to infinity and `c` to 0"
    assert flat(5, X1, X2).diverges is None
    assert flat(4, 10 * X1, X2).effects["b[1]"][0] == pytest.approx(10 * np.abs(X1[X1 != 0]).mean())


def test_one_bound_for_many_shifts_ends_the_likelihood_of_only_one():
    text = """data { vector[4] rt; } parameters { vector<lower=0, upper=min(rt)>[2] shift; }
model { shift ~ normal(0.3, 0.5); rt - shift[{1, 1, 2, 2}] ~ lognormal(0, 1); }"""
    found = stanbf.explain(write("m.stan", text), {"rt": [0.61, 0.45, 0.72, 1.3]})
    assert [line.rule for line in found.reading.doubts] == ["bound_from_observations"]
