"""Fits from brms, cmdstanr and rstan, through the R package, against answers that owe nothing to Stan."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from r_support import SCRIPTS, from_script
from scipy import stats

from support import assert_close, log_integral

pytestmark = pytest.mark.r
MODELS = re.findall(r"^  (\w+) = model\(", (SCRIPTS / "brms_models.R").read_text(), re.MULTILINE)
QUICK = ("cumulative", "slopes")
RNG = np.random.default_rng(1)
ROWS = pd.DataFrame({"x": RNG.normal(size=30), "z": RNG.normal(size=30)}).assign(
    y=lambda rows: 1 + 0.6 * rows.x - 0.2 * rows.z + RNG.normal(size=30)
)


def log_ml(intercept=2, **scales):
    """Of a normal regression on centred predictors, whose coefficients have normal priors, and sigma a half-normal."""
    columns = (ROWS[list(scales)] - ROWS[list(scales)].mean()).to_numpy() * list(scales.values())
    fixed = intercept**2 + columns @ columns.T
    return log_integral(
        lambda s: stats.halfnorm.pdf(s) * stats.multivariate_normal(cov=fixed + s**2 * np.eye(30)).pdf(ROWS.y), 0.3, 5
    )


@pytest.mark.parametrize("name", [pytest.param(n, marks=[pytest.mark.r_quick] if n in QUICK else []) for n in MODELS])
def test_a_brms_model_against_its_prior_mean_likelihood(name):
    found = from_script("brms_models.R", name)
    assert found["reliable"]
    assert found["mcse"] < 0.01
    assert_close(found["log_ml"], math.hypot(found["mcse"], found["truth_error"]), found["truth"], cap=0.012)
    # Each estimate is of the value that brms has under that name.
    assert len(found["estimates"]) > 1
    for each in found["estimates"]:
        # R gives no error for a constant, such as `disc`.
        allowed = 5 * math.hypot(each["mcse"], each.get("their_mcse", 0))
        assert abs(each["mean"] - each["theirs"]) <= allowed, each["name"]


@pytest.mark.parametrize(
    "forms",
    [
        pytest.param(("brms", "thinned", "approximate", "stuck", "cmdstanr", "read_back"), marks=pytest.mark.r_quick),
        ("unnormalised", "threads"),
        ("rstan", "stanfit"),
    ],
    ids="-".join,
)
def test_each_form_of_a_fit_gives_its_own_draws(forms):
    ROWS.to_csv("rows.csv", index=False)
    for form, found in from_script("fits.R", *forms).items():
        assert found["reliable"], form
        assert_close(found["log_ml"], found["mcse"], log_ml(x=1, z=1))
        assert_close(found["log_bf"], found["bf_mcse"], log_ml(x=1) - log_ml(x=1, z=1))
        is_the_same = found["sigma"][0] == pytest.approx(found["sigma"][1], rel=1e-9)
        is_noted = "sampled again" in " ".join(found["notes"])
        assert (not is_the_same) == is_noted == (form in ("approximate", "stuck")), form


def test_questions_by_the_names_of_brms():
    ROWS.to_csv("rows.csv", index=False)
    found = from_script("questions.R")
    compared, (widened,), (intercept,) = found["compared"], found["widened"], found["intercept"]
    assert_close(compared["log_bf10"], compared["mcse"], log_ml(x=1, z=1) - log_ml(z=1))
    assert "for full over null (BF10" in compared["sentence"]
    assert_close(widened["log_bf10"], widened["mcse"], log_ml(x=1, z=3) - log_ml(z=3))
    assert_close(intercept["log_ml"], intercept["mcse"], log_ml(6, x=1, z=1))
    # The programs at its foot say which name is which.
    report = re.sub("<pre.*?</pre>", "", Path("report.html").read_text(), flags=re.DOTALL)
    assert "b_x" in report
    assert "b[1]" not in report
    assert "written by brms, for y ~ x + z, in the gaussian family" in " ".join(report.split())
    models, averaged = found["weighed"]["models"], {each["name"]: each for each in found["weighed"]["averaged"]}
    assert [each["prior_probability"] for each in models] == [0.25, 0.75]
    chances = [each["posterior_probability"] for each in models]
    assert averaged["z"]["mean"] == pytest.approx(np.dot(chances, found["coefficients"]))
    assert found["longer"] == 6000
    assert "full-draws.csv" in found["exported"]
    assert "`full` was fitted to its own data" in found["other_data"][1]
    assert found["unknown"][0] == "stanbf_input_error"
    assert "Is `b_x` meant?" in found["unknown"][1]
    assert found["flat"][0] == "stanbf_improper_prior_error"
    assert 'flat: prior = set_prior("normal(0, SIZE)", class = "b")' in found["flat"][1]
    assert re.search("`x = 0`: its prior density is infinite.*interval.*compare", found["pole"][1])
    assert re.search(r"from the data: Intercept ~ student_t\(3, 5\d", found["defaults"])
