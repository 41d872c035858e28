"""The same models in R, in both directions."""

import json
import math
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import stanbf
from extra_tools import r_environment
from stanbf.workflow.config import read_config
from stanbf.workflow.templates import template
from support import MOPED, ROOT, STANBF, assert_close, log_integral, write

pytestmark = pytest.mark.r
SCRIPTS = ROOT / "tests" / "r"


def rscript(*arguments):
    return subprocess.check_output(["Rscript", *arguments], env=r_environment(), text=True)


def test_our_programs_in_cmdstanr_and_its_draws_here():
    data = ROOT / "stan/correlation/standardized/data.json"
    programs = [data.with_name(f"correlation_{name}.stan") for name in ("beta", "lkj", "null")]
    rscript(SCRIPTS / "moped.R", data, *programs)
    theirs = [(fit["log_ml"], fit["mcse"]) for fit in json.loads(Path("r.json").read_text())]
    fits = [stanbf.evidence(p, data, draws=sorted(Path().glob(f"{p.stem}-*.csv")), seed=1) for p in programs]
    assert all(fit.reliable for fit in fits)
    for *alternatives, null in (theirs, [(fit.log_ml, fit.mcse) for fit in fits]):
        for log_ml, mcse in alternatives:
            assert_close(log_ml - null[0], math.hypot(mcse, null[1]), math.log(792.5971), digits=1e-7)
    together = stanbf.compare(programs[1:], data=data, draws=sorted(Path().glob("*_[nl]*-*.csv"))[::-1], seed=1)
    assert_close(together.log_bf10, together.mcse, math.log(792.5971), digits=1e-7)


def test_cmdstanr_reads_exported_draws():
    found = stanbf.correlation(MOPED, seed=1)
    stanbf.export(found, ".")
    printed = rscript("-e", 'cat(mean(cmdstanr::as_cmdstan_fit(Sys.glob("correlation_beta-*.csv"))$draws("rho")))')
    assert float(printed) == pytest.approx(float(found.fit["posterior"]["rho"].mean()), abs=1e-6)


@pytest.mark.parametrize("test", ["correlation", "binomial", "dice", "mixed"])
def test_the_script_of_a_new_project(test):
    stanbf.new(".", test)
    value, error = map(float, re.search(r"log BF10: (\S+) \+- (\S+)", rscript("bayes_factor.R")).groups())
    # With the mixed model's 37 parameters, bridgesampling's own error is about 0.024.
    assert_close(value, error, stanbf.check(seed=1).checks[0].expected, cap=0.05 if test == "mixed" else 0.01)


def test_the_brms_block_of_the_manual():
    stanbf.new("study", "mixed")
    (block,) = re.findall(r"```r\n(.*?)```", (ROOT / "docs" / "mixed.md").read_text(), re.DOTALL)
    # The command gets a seed, so that the test repeats.
    write("bin/stanbf", f'#!/bin/sh\nexec {shlex.join(STANBF)} "$@" --seed 1\n').chmod(0o755)
    rscript("-e", 'Sys.setenv(PATH = paste0("bin:", Sys.getenv("PATH")))', "-e", f'source("{write("page.R", block)}")')
    found = stanbf.load("brms.json")
    assert found.reliable
    assert_close(found.log_bf10, found.mcse, float(read_config("study/stanbf.toml")[0].expect), digits=5e-5)
    assert "h1.stan" in Path("brms.html").read_text()


def test_programs_that_brms_generates(cli):
    rng, group = np.random.default_rng(1), np.arange(48) % 8
    x = rng.normal(size=48)
    y = 0.5 * x + rng.normal(size=8)[group] + rng.normal(size=48)
    pd.DataFrame({"y": y, "x": x, "group": group}).to_csv("rows.csv")
    rscript(SCRIPTS / "brms.R")
    names = ["varying", "slope", "null", "correlated"]
    options = ["--seed", 1, "--adapt-delta", 0.95, "--json"]
    ran = cli("compare", *(f"{n}.stan" for n in names), "--data", *(f"{n}.json" for n in names), *options)
    assert ran.code == 0
    assert [model["prior"]["status"] for model in ran.json["models"]] == ["normalised"] * 4

    def joint(sigma, slope, sd=0.0):
        cov = 4 + slope * np.outer(x - x.mean(), x - x.mean()) + sd**2 * (group[:, None] == group)
        return stats.halfnorm.pdf(sigma) * stats.multivariate_normal(cov=cov + sigma**2 * np.eye(48)).pdf(y)

    scale = float(re.search(r"sd_1 \| 3, 0, ([\d.]+)", Path("varying.stan").read_text())[1])
    varying = integrate.dblquad(
        lambda sigma, sd: 2 * stats.t.pdf(sd, 3, 0, scale) * joint(sigma, 1, sd), 0, 20, 0.3, 3, epsabs=0, epsrel=1e-6
    )
    truths = [math.log(varying[0]), *(log_integral(lambda s, b=slope: joint(s, b), 0.3, 5) for slope in (1, 0))]
    for model, truth in zip(ran.json["models"], truths, strict=False):
        assert_close(model["log_ml"], model["mcse"], truth, digits=1e-6)
    assert "has no prior" in cli("compare", "flat.stan", "null.stan", "--data", "flat.json", "null.json").err


def exported_to_bridgesampling(result):
    """Its log marginal likelihood and error for each program."""
    stanbf.export(result, ".")
    rows = [line.split() for line in rscript("bridgesampling.R").splitlines()][-len(result.models) :]
    return [(float(value), float(error)) for _, value, error, _ in rows]


def test_bridgesampling_agrees_on_exported_programs():
    """Both lose constants under `~`. The first has half a normal prior, and the second an ordered one."""
    y, head = np.array([1, 2, 3, 1, 3, 3]), "data { array[6] int y; }"
    counts = (
        f"{head} parameters {{ real<lower=0> rate; }}"
        "model { rate ~ normal(0, 2); for (n in 1:6) y[n] ~ poisson(rate) T[1, ]; }"
    )
    cumulative = (
        f"{head} parameters {{ ordered[2] c; }} model {{ c ~ normal(0, 1); y ~ ordered_logistic(zeros_vector(6), c); }}"
    )

    def of_counts(rate):
        return stats.halfnorm.pdf(rate, 0, 2) * np.prod(stats.poisson.pmf(y, rate) / -np.expm1(-rate))

    def of_categories(high, low):
        chances = np.diff([0, *stats.logistic.cdf([low, high]), 1])
        return 2 * stats.norm.pdf([low, high]).prod() * chances[y - 1].prod()

    truths = log_integral(of_counts, 0, 20), math.log(integrate.dblquad(of_categories, -6, 6, lambda low: low, 6)[0])
    result = stanbf.compare(write("a/counts.stan", counts), write("a/ordinal.stan", cumulative), data={"y": y}, seed=1)
    for (value, error), truth in zip(exported_to_bridgesampling(result), truths, strict=True):
        assert_close(value, error, truth, digits=1e-6)


def test_bridgesampling_agrees_on_the_programs_that_a_formula_writes():
    rows = pd.read_csv(ROOT / "data" / "trials.csv")[:120]
    result = stanbf.formula("correct ~ condition + (1 | subject)", rows, family="bernoulli", write=".", seed=1)
    write("script.R", template("log_ml.R") + 'set.seed(1); cat("\\n", log_ml("model.stan", "data.json"))')
    value, error = map(float, rscript("script.R").splitlines()[-1].split())
    assert_close(value, math.hypot(error, result.models[0].mcse), result.models[0].log_ml, cap=0.03)
