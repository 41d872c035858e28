"""The prior's constant, for the kinds of prior that are easy to get wrong. Nothing is sampled by NUTS.

Each program has many independent priors, so that one compile checks them all.
"""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import stanbf
from stanbf import ModelError
from support import assert_close, assert_evidence, log_integral, write

pytestmark = pytest.mark.compiles

LOG2 = math.log(2)


def explained(text, data, **options):
    return stanbf.explain(write("m.stan", text), data, **options)


def constants(explanation):
    return {"+".join(part.parameters): part.log_constant for part in explanation.prior.corrections}


def test_bounds_that_are_other_parameters():
    found = explained(
        """data { real y; }
parameters {
  real a; real<lower=a> b;
  real<lower=0> c; real<lower=0, upper=c> d;
  real e; real<upper=e> f;
  real<lower=0, upper=1> g; real<lower=0, upper=1 - g> h;
  real i; vector<lower=i>[3] j;
  real<lower=0> k; real<lower=k> l;
}
model {
  a ~ normal(1, 1); b ~ normal(0, 2);
  c ~ exponential(3); d ~ exponential(1);
  e ~ cauchy(0, 1); f ~ cauchy(0, 1);
  i ~ std_normal(); j ~ std_normal();
  target += -10 * k - 10 * l;
  y ~ normal(b + d + f + h + sum(j) + l, 1);
}""",
        {"y": 0.3},
    )
    expected = stats.norm.logcdf(-1 / math.sqrt(5)) + math.log(1 / 4) - 2 * LOG2 + math.log(1 / 4) - math.log(200)
    assert (found.prior.status, found.prior.log_constant) == ("corrected", pytest.approx(expected, abs=1e-7))


def test_transforms_with_their_own_jacobians_and_tails_beyond_floating_point():
    found = explained(
        """data { real y; real floor; }
parameters { real u1; vector[3] u2; real u3; vector[2] u4; real m1; real m2; real m3; real m4; vector[2] m5; real u5; }
transformed parameters {
  real half = lower_bound_jacobian(u1, 0);
  vector[3] floored = lower_bound_jacobian(u2, floor);
  real box = lower_upper_bound_jacobian(u3, 0, 5);
  vector[3] centred = sum_to_zero_jacobian(u4);
  real capped = upper_bound_jacobian(u5, 1);
  real p = inv_logit(m3);
}
model {
  half ~ std_normal();
  floored ~ std_normal();
  centred ~ std_normal();
  capped ~ std_normal();
  exp(m1) ~ gamma(0.001, 0.001);
  target += m1;
  exp(2 * m2) ~ inv_gamma(0.001, 0.001);
  target += 2 * m2;
  p ~ beta(0.1, 0.1);
  target += log(p);
  target += log1m(p);
  target += 0.01 * log(exp(m4)) - exp(m4);
  exp(m5) ~ gamma(0.01, 0.01);
  target += sum(m5);
  y ~ normal(half + sum(floored) + box + centred[1] + m1 + m2 + p + m4 + sum(m5) + u5, 1);
}""",
        {"y": 0.3, "floor": 0.5},
    )
    expected = {"u1": -LOG2, "u2": 3 * stats.norm.logsf(0.5), "u3": math.log(5), "u4": -math.log(2 * math.pi) / 2}
    expected |= {"u5": stats.norm.logcdf(1), "m2": -LOG2, "m4": special.gammaln(0.01)}
    assert constants(found) == pytest.approx(expected, abs=2e-6)


def test_values_for_which_the_model_is_undefined():
    found = explained(
        """functions { real own_lpdf(real y, real s) { if (s <= 0) reject("scale"); return -abs(y) / s - log(2 * s); } }
data { real y; int k; }
parameters {
  real sigma; real v; real tau; vector[2] theta; real p; real<lower=0> q; real r; real s; real<lower=0> top; real t;
}
model {
  sigma ~ normal(1, 2); v ~ normal(0, 1); tau ~ cauchy(0, 1); theta ~ normal(0, tau); p ~ normal(0.5, 1);
  q ~ exponential(1); r ~ normal(0, 1); s ~ normal(0, 1); top ~ exponential(1); t ~ normal(0, 1);
  y ~ normal(theta[1], sigma);
  y ~ normal(0, sqrt(v));
  k ~ binomial(5, p);
  k ~ binomial(5, q);
  [y, y]' ~ multi_normal([0, 0]', [[1, r], [r, 1]]);
  y ~ own(s);
  // These two give the observation no density for some values, but are defined for all.
  y ~ uniform(0, top);
  y - t ~ lognormal(0, 1);
}""",
        {"y": 0.3, "k": 2},
    )
    expected = {"sigma": stats.norm.logcdf(0.5), "v": -LOG2, "tau": -LOG2, "q": math.log1p(-math.exp(-1)), "s": -LOG2}
    expected |= {"p": math.log(special.erf(0.5 / 2**0.5)), "r": math.log(special.erf(1 / 2**0.5))}
    assert constants(found) == pytest.approx(expected, abs=1e-6)
    assert "undefined for some values of `sigma`" in str(found)


BOUNDED = """data { int N; vector[N] rt; real least; vector[2] least_each; real cap; int form; }
parameters {
  array[form == 1] real<lower=0, upper=min(rt)> a;
  array[form == 2] real<lower=0, upper=least> b;
  vector<lower=0, upper=head(least_each, form == 3 ? 2 : 0)>[form == 3 ? 2 : 0] c;
  array[form == 4] real<lower=0, upper=cap> d;
  array[form == 5] real<lower=0, upper=0.9 * min(rt)> e;
  array[form == 6] real<lower=0, upper=100 * sd(rt)> f;
  array[form == 7] real<lower=0, upper=10 * sd(rt)> g;
  array[form == 8] real<lower=0, upper=min(rt)> h;
  array[form == 9] real<lower=0, upper=min(rt)> i; // stanbf: prior
}
model {
  a ~ normal(0.3, 0.5); b ~ normal(0.3, 0.5); c ~ normal(0.3, 0.5); d ~ normal(0.3, 0.5); e ~ normal(0.3, 0.5);
  f ~ normal(0.3, 0.5);
  vector[N] shift = rep_vector(sum(a) + sum(b) + sum(d) + sum(e) + sum(h) + sum(i), N);
  if (form == 3) shift = c[{1, 1, 2, 2}];
  rt - shift ~ lognormal(0, 1 + sum(f) + sum(g));
}"""
RT = {"N": 4, "rt": [0.61, 0.45, 0.72, 1.3], "least": 0.45, "least_each": [0.45, 0.72], "cap": 0.4}
POSITIVE = stats.norm.logcdf(0.6)


@pytest.mark.parametrize(
    ("form", "constant"),
    [
        (1, POSITIVE),
        (2, POSITIVE),
        (3, 2 * POSITIVE),
        (4, math.log(stats.norm.cdf(0.2) - stats.norm.cdf(-0.6))),
        (6, POSITIVE),
        (7, math.log(10 * np.std(RT["rt"], ddof=1))),
        (9, math.log(0.45)),
    ],
)
def test_a_bound_from_the_data_cuts_the_prior_only_if_it_is_the_priors(form, constant):
    assert explained(BOUNDED, RT | {"form": form}).prior.log_constant == pytest.approx(constant, abs=1e-8)


def test_a_bound_from_the_data_that_is_no_prior_or_is_in_doubt():
    path = write("m.stan", BOUNDED)
    with pytest.raises(ModelError, match=r"(?s)line 7\) takes a bound from the data.*upper=0.9 \* min\(rt\)"):
        stanbf.evidence(path, RT | {"form": 5})
    with pytest.raises(ModelError, match=r"(?s)`h\[1\]` .* has no prior.*Its bound from the data is no prior"):
        stanbf.evidence(path, RT | {"form": 8})


def test_a_shifted_model_keeps_the_prior_mass_that_the_data_rule_out():
    def joint(shift):
        return stats.norm.pdf(shift, 0.3, 0.5) * stats.lognorm.pdf(np.array(RT["rt"]) - shift, 1).prod()

    found = stanbf.evidence(write("m.stan", BOUNDED), RT | {"form": 1}, seed=1)
    assert_evidence(found, log_integral(joint, 0, 0.45) - POSITIVE)
    assert "the likelihood is zero beyond this bound" in " ".join(str(found).split())


@pytest.mark.parametrize("written_out", [0, 1])
def test_the_end_of_a_uniform_likelihood_does_not_cut_the_prior(written_out):
    text = """data { int N; vector[N] y; int written_out; }
parameters { real<lower=max(y)> top; }
model { top ~ gamma(2, 1); if (written_out) target += -N * log(top); else y ~ uniform(0, top); }"""
    truth = log_integral(lambda top: stats.gamma.pdf(top, 2) / top**3, 2.1, 60)
    data = {"N": 3, "y": [0.4, 2.1, 1.3], "written_out": written_out}
    path = write("m.stan", text.replace("top; }", "top; // stanbf: likelihood\n}") if written_out else text)
    assert_evidence(stanbf.evidence(path, data, seed=1), truth)


HIERARCHY = """data { int J; int form; real y; }
parameters {
  real mu; real<lower=0> tau; vector<lower=0>[form < 4 ? J : 0] theta;
  array[form == 4] vector<lower=-1, upper=1>[J] boxed; array[form > 4] sum_to_zero_vector[J] z;
}
model {
  mu ~ normal(0.5, 1);
  if (form == 5) tau ~ gamma(3, 1); else tau ~ exponential(2);
  if (form == 1) theta ~ normal(mu, tau);
  if (form == 2) for (j in 1:J) theta[j] ~ student_t(4, mu, 0.5);
  if (form == 3) theta ~ normal(mu, tau) T[0, ];
  if (form == 4) boxed[1] ~ normal(0, tau);
  if (form > 4) z[1] ~ normal(0, tau);
  if (form == 7) target += log(tau);
  y ~ normal(sum(theta) + (form == 4 ? boxed[1, 1] : 0) + (form > 4 ? z[1, 1] : 0), 1);
}"""


@pytest.mark.parametrize("size", [3, 150])
def test_a_hierarchy_that_is_confined_as_a_whole(size):
    def of(form):
        return explained(HIERARCHY, {"J": size, "form": form, "y": 0.3})

    def over_mu(tau):
        return stats.norm(0.5).expect(lambda mu: special.ndtr(mu / tau) ** size)

    both = of(1).prior
    truth = math.log(integrate.quad(lambda tau: 2 * math.exp(-2 * tau) * over_mu(tau), 0, 15, epsabs=1e-6)[0])
    assert_close(both.log_constant, both.mcse, truth, cap=0.003)
    heavy = stats.norm(0.5).expect(lambda mu: stats.t.cdf(mu / 0.5, 4) ** size)
    assert constants(of(2)) == {"mu": pytest.approx(math.log(heavy), abs=1e-7)}
    assert (of(3).prior.status, of(3).reading.notes) == ("normalised", ())
    boxed = stats.expon(scale=0.5).expect(lambda tau: special.erf(1 / tau / 2**0.5) ** size)
    assert constants(of(4)) == {"tau": pytest.approx(math.log(boxed), abs=1e-7)}
    assert "confined to the bounds of `boxed` as a whole" in of(4).reading.notes[0]


def test_a_sum_to_zero_changes_the_prior_of_its_scale_and_that_is_said():
    path, data, root = write("m.stan", HIERARCHY), {"J": 4, "y": 0.3}, math.log(2 * math.pi) / 2
    changed = stanbf.explain(path, data | {"form": 5})
    assert changed.prior.log_constant == pytest.approx(-root - LOG2)
    assert "depends on `tau`, whose own prior changes" in changed.reading.notes[0]
    with pytest.raises(ModelError, match=r"(?s)`tau` .* has an improper prior.*add `target \+= log\(SCALE\);`"):
        stanbf.evidence(path, data | {"form": 6})
    mended = stanbf.explain(path, data | {"form": 7})
    assert (mended.prior.log_constant, mended.reading.notes) == (pytest.approx(-root), ())


LOOSE = """data { int form; real y; }
parameters { real<lower=0> s; real b; }
model {
  if (form == 1 || form == 2) s ~ normal(0, 1); else s ~ exponential(1);
  if (form == 1) target += 0.6931;
  if (form == 2 || form == 3) target += log(3);
  if (form == 4) target += -0.5 * log(2 * pi());
  if (form == 5) target += log(square(b));
  if (form == 6) target += -abs(b);
  b ~ std_normal();
  if (form == 4) target += -0.5 * square(y - s - b); else y ~ normal(s + b, 1);
}"""


@pytest.mark.parametrize(
    ("form", "role"), [(1, "prior"), (2, "in doubt"), (3, "in doubt"), (4, "likelihood"), (5, "prior"), (6, "in doubt")]
)
def test_a_doubt_is_settled_only_if_the_constants_settle_it(form, role):
    found = explained(LOOSE, {"form": form, "y": 0.3})
    (line,) = (line for line in found.reading.lines[2:-3] if line.role != "unused")
    assert (line.role, found.reliable) == (role, role != "in doubt")
    assert [problem.code for problem in found.problems] == ["in_doubt"] * (role == "in doubt")


def test_stans_own_faults_are_mended():
    path = write(
        "m.stan",
        """data { int k; matrix[3, 1] x; array[2] int whole; vector[2] y; }
transformed data { real far = 12; }
model {
  k ~ poisson_log_glm(x, 0.5, [1]');
  target += normal_lccdf(far | 0, 1) + normal_lccdf(whole | 0, 0.1) + std_normal_lccdf(far * y);
  y ~ normal(-10, 1) T[0, ];
}""",
    )
    x, y = np.array([0.1, 0.4, -0.3]), np.array([0.2, 1.0])
    found = stanbf.evidence(path, {"k": 4, "x": x[:, None], "whole": [1, 2], "y": y})
    tails = stats.norm.logsf([12, 10, 20, *(12 * y)]).sum() + stats.truncnorm.logpdf(y, 10, np.inf, -10).sum()
    assert found.log_ml == pytest.approx(stats.poisson.logpmf(4, np.exp(0.5 + x)).sum() + tails, abs=1e-9)


def test_every_parameter_with_no_prior_is_named_with_one_that_suits_it():
    text = "data { real y; } parameters { real a; real<lower=0> s; real<upper=2> u; cov_matrix[2] S; }"
    with pytest.raises(ModelError) as raised:
        stanbf.evidence(write("m.stan", text + "model { y ~ normal(a + u + S[1, 1], s); }"), {"y": 1})
    suggestions = ["a ~ normal(CENTRE, SIZE)", "s ~ exponential(1.0 / SIZE)", "u ~ normal(2, SIZE)", "S ~ inv_wishart("]
    assert all(suggestion in str(raised.value) for suggestion in suggestions)


IN_UNITS = """data { int T; real u; real level; int anchored; int sampled; real y; }
parameters {
  real<lower=0> q; vector[T] walk;
  real mu; real<lower=0> s; real<lower=-1, upper=1> rho; vector[T] ar;
  real m; real<lower=0> tau; vector[8] theta; vector[8] written;
  real c; vector<lower=-u, upper=u>[3] boxed;
  real<lower=0> w; vector<lower=0>[sampled] cut; vector[2 * sampled] heavy;
}
model {
  q ~ normal(0, u);
  if (anchored) walk[1] ~ normal(level * u, 5 * u);
  walk[2:T] ~ normal(walk[1:T - 1], q);
  mu ~ normal(level * u, 5 * u); s ~ normal(0, u); rho ~ uniform(-1, 1);
  ar[1] ~ normal(mu, 5 * u);
  ar[2:T] ~ normal(mu + rho * (ar[1:T - 1] - mu), s);
  m ~ normal(level * u, 5 * u); tau ~ cauchy(0, u);
  theta ~ normal(m, tau);
  written - m ~ normal(0, tau);
  c ~ normal(0, u); boxed ~ normal(c, u);
  w ~ normal(0, u); cut ~ normal(u, w);
  if (sampled) { heavy[1] ~ student_t(4, 0, u); heavy[2] ~ student_t(4, heavy[1], u); }
  y ~ normal(walk[T] + ar[T] + sum(theta) + sum(written) + sum(boxed) + sum(cut) + sum(heavy), u);
}"""


def prior_in(unit, **changes):
    data = {"T": 40, "u": unit, "level": 0, "anchored": 1, "sampled": 0, "y": 0.3 * unit}
    return explained(IN_UNITS, data | changes).prior


def four_halves_and_a_box():
    box = integrate.quad(lambda c: stats.norm.pdf(c) * (special.ndtr(1 - c) - special.ndtr(-1 - c)) ** 3, -9, 9)[0]
    return math.log(box) - 4 * LOG2


@pytest.mark.parametrize("level", [0, 10])
@pytest.mark.parametrize("unit", [1e-6, 1e-3, 0.01, 1, 100, 1e3, 1e4, 1e5, 1e6])
def test_the_constant_is_the_same_in_any_units(unit, level):
    prior = prior_in(unit, level=level)
    assert (prior.status, prior.log_constant) == ("corrected", pytest.approx(four_halves_and_a_box(), abs=1e-6))


@pytest.mark.parametrize("level", [-9.2, 3.7])
def test_a_short_walk_far_from_the_origin_is_integrated_exactly(level):
    prior = prior_in(1e5, level=level, T=7)
    assert (prior.status, prior.log_constant) == ("corrected", pytest.approx(four_halves_and_a_box(), abs=1e-6))


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_sampled_constant_is_the_same_in_any_units(unit):
    cut = integrate.quad(lambda w: 2 * stats.norm.pdf(w) * special.ndtr(1 / w), 0, 9)[0]
    prior, expected = prior_in(unit, sampled=1), four_halves_and_a_box() + math.log(cut)
    assert (prior.status, prior.log_constant) == ("corrected", pytest.approx(expected, abs=0.005))


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_a_walk_with_no_start_is_improper_in_any_units(unit):
    prior = prior_in(unit, anchored=0)
    assert (prior.status, {part.parameter for part in prior.improper}) == ("improper", {"q", "walk"})
