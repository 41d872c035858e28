"""A fixed slice of `make bench-random`, and checks of the truths and verdicts that it rests on."""

import itertools
import math
import os
import subprocess
import sys

import mpmath
import numpy as np
import pytest
from scipy import stats

from random_programs.__main__ import round_robin, run
from random_programs.answers import Answer, ask
from random_programs.cases import draw_case
from random_programs.report import describe, records_of
from random_programs.structures import SETS, STRUCTURES
from random_programs.truths import densities as lp
from random_programs.truths.conjugate import Ridge, update
from random_programs.truths.models import Model, either, where
from random_programs.truths.quadrature import Truth, interval, log_integral, positive, real
from random_programs.truths.regression import over_intercepts, prior_mean
from random_programs.workers import Worker
from support import ROOT, assert_close

SEED = 0
SLICE = {
    "normal_mean": "compare",
    "laplace_chain": "hypothesis",
    "robust_mixture_prior": "evidence",
    "pooled_experts": "sensitivity",
    "rejected_band": "evidence",
    "bounded_risk_difference": "sensitivity",
    "centred_effects": "hypothesis",
    "offset_and_multiplier": "evidence",
    "bounded_effects": "compare",
    "ordered_means": "hypothesis",
    "simplex_shares": "hypothesis",
    "heading_in_a_plane": "evidence",
    "effects_that_sum_to_zero": "sensitivity",
    "cholesky_covariance": "hypothesis",
    "stochastic_rows": "compare",
    "ex_gaussian": "evidence",
    "shifted_lognormal": "evidence",
    "negative_binomial_glm": "evidence",
    "beta_binomial": "compare",
    "circular_mean": "evidence",
    "clusters_or_outliers": "sensitivity",
    "unknown_sign": "hypothesis",
    "indirect_effect": "hypothesis",
    "best_arm": "hypothesis",
}


@pytest.mark.random
@pytest.mark.compiles
@pytest.mark.parametrize(("name", "command"), SLICE.items())
def test_a_random_question_gets_a_reliable_and_right_answer(name, command, tmp_path):
    structure = STRUCTURES[name]
    case = draw_case(structure, SEED, next(n for n in itertools.count() if structure.command(SEED, n) == command))
    question = case.saved_in(tmp_path)
    records = records_of(case, question, ask(question), 0)
    assert all(record.verdict == "right" for record in records), "\n".join(map(describe, records))


@pytest.mark.random
@pytest.mark.compiles
@pytest.mark.parametrize(("name", "number"), [(each.name, n % 2) for n, each in enumerate(SETS["formulas"])])
def test_each_family_of_a_formula_is_right(name, number, tmp_path):
    """In turn without a group and with one."""
    case = draw_case(STRUCTURES[name], SEED, number)
    question = case.saved_in(tmp_path)
    for record in records_of(case, question, ask(question), 0):
        assert record.verdict == "right" and max(record.mcse, record.truth_error) < 0.01, describe(record)


@pytest.mark.random
@pytest.mark.compiles
def test_a_worker_that_runs_out_of_time_is_replaced(tmp_path):
    worker, structures = Worker(0), [STRUCTURES["normal_mean"]]
    try:
        late = list(run(round_robin(structures, SEED, 0, 1), [worker], tmp_path, 0.01))
        again = list(run(round_robin(structures, SEED, 0, 1), [worker], tmp_path, 120))
    finally:
        worker.stop()
    assert {record.verdict for record in late} == {"timed out"}
    assert {record.verdict for record in again} == {"right"}


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (Answer("reliable", 1.0049, 0.001), "right"),
        (Answer("reliable", 1.0051, 0.001), "wrong"),
        (Answer("reliable", math.nan, 0.001), "wrong"),
        (Answer("reliable"), "wrong"),
        (Answer("unreliable", 9, 0.001), "unreliable"),
    ],
)
def test_only_a_reliable_answer_can_be_wrong(answer, verdict):
    assert answer.verdict(Truth(1)) == verdict


@pytest.mark.parametrize("name", [each.name for each in (*SETS["development"], *SETS["held-out"])])
def test_a_structure_gives_precise_truths(name):
    truths = draw_case(STRUCTURES[name], SEED, 0).truths.values()
    assert all(math.isfinite(truth.value) and truth.error < 1e-4 for truth in truths)


def test_a_case_is_fixed_by_its_structure_seed_and_number():
    first, again, *others = (draw_case(STRUCTURES["lasso"], *each) for each in [(1, 2), (1, 2), (1, 3), (2, 2)])
    assert (first.seed, first.truths) == (again.seed, again.truths)
    assert all(other.truths != first.truths for other in others)


def test_the_truths_import_nothing_from_stanbf():
    code = "import sys, random_programs.structures; sys.exit('stanbf' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(ROOT / "benchmarks")}, check=True)


@pytest.mark.parametrize(
    ("density", "axes"),
    [
        (lambda x: lp.cauchy(x, 1e6, 1e-2), [real(1e6, 1e-2)]),
        (lambda x: lp.inv_gamma(x, 0.4, 0.3), [positive(10)]),
        (lambda x: lp.log_mix(0.5, lp.normal(x, 0, 1), lp.normal(x, 40, 1e-3)), [real(0, 1).around((40, 1e-3))]),
        (lambda x, y: lp.normal(x, 0, 1) + lp.laplace(y, x, 0.5), [real(0, 1), real(0.3, 2)]),
        (
            lambda x, y, z: lp.gamma(x, 3, 1) + lp.normal(y, 0, x) + lp.beta(z, 2, 3),
            [positive(1), real(0, 1), interval(0, 1, 1)],
        ),
    ],
    ids=["heavy tails", "a power law", "a far spike", "a kink across the cells", "a funnel"],
)
def test_quadrature_is_within_its_own_error(density, axes):
    found = log_integral(density, axes)
    assert abs(found.value) <= found.error < 1e-5


def test_the_mean_over_a_prior_agrees_with_a_closed_form():
    y, groups = np.array([0.3, 1.9, -0.4, 2.2]), np.array([0, 1, 0, 1])

    def log_likelihood(mu):
        return over_intercepts(lambda shift: lp.normal(y, mu + shift, 1), 1.5, groups)

    found = prior_mean(log_likelihood, {"mu": stats.norm(0, 2).ppf})
    covariance = 4 + 2.25 * (groups[:, None] == groups) + np.eye(4)
    assert_close(found.value, found.error, stats.multivariate_normal(cov=covariance).logpdf(y), 1e-4, digits=1e-7)


def test_a_model_normalises_its_prior_and_conditions_it_on_a_hypothesis():
    model = Model(lambda mu: -(mu**2) / 2, lambda mu: lp.normal(3, mu, 1), mu=real(0, 1))
    before, after = stats.norm(), stats.norm(1.5, 0.5**0.5)
    assert model.log_ml.value == pytest.approx(stats.norm.logpdf(3, 0, 2**0.5))
    assert where(mu=-4)(model).value == pytest.approx(after.logpdf(-4) - before.logpdf(-4))
    outside = either({"mu": (-math.inf, -1)}, {"mu": (1, math.inf)})
    assert outside(model).value == pytest.approx(math.log((after.cdf(-1) + after.sf(1)) / (2 * before.sf(1))))


def test_normal_layers_agree_with_their_covariance_matrices():
    rng = np.random.default_rng(1)
    x, y, weights = rng.normal(size=(5, 3)), rng.normal(size=5), np.array([1, -2, 0])
    ridge, covariance = Ridge(x, y), np.linalg.inv(np.eye(3) / 4 + x.T @ x / 9)
    assert ridge.log_ml(2, 3) == pytest.approx(stats.multivariate_normal(cov=4 * x @ x.T + 9 * np.eye(5)).logpdf(y))
    moments = [weights @ covariance @ x.T @ y / 9, (weights @ covariance @ weights) ** 0.5]
    assert np.ravel(ridge.contrast(weights, 2, 3)[1]) == pytest.approx(moments)
    assert update(y, 3, 1, 2).log_ml == pytest.approx(
        stats.multivariate_normal(np.ones(5), 4 + 9 * np.eye(5)).logpdf(y)
    )


@pytest.mark.parametrize("extreme", [1e-3, 1, 38.6, 999, 1001, 1e8, 1e17])
def test_densities_keep_their_precision_at_extreme_parameters(extreme):
    with mpmath.workdps(80):
        k = mpmath.mpf(extreme)
        ex_gaussian = mpmath.log(k * mpmath.ncdf(2 - k)) + k * (k / 2 - 2)
        counts = mpmath.log(mpmath.binomial(k + 6, 7) * (5 / (k + 5)) ** 7 * (k / (k + 5)) ** k)
    assert lp.exp_mod_normal(np.array([2.0]), 0, 1, extreme) == pytest.approx(float(ex_gaussian), abs=1e-9)
    assert lp.neg_binomial_2_log(7, math.log(5), extreme) == pytest.approx(float(counts), abs=1e-9)
