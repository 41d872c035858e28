"""The programs that a formula writes, their answers, and the commands that go on from them."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formula_support import model_of, trials
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import stanbf
from stanbf import InputError
from stanbf.engine.source import read_code
from stanbf.formulas.program import data_of, program_of
from stanbf.formulas.project import write_project
from stanbf.language.program import Program
from support import assert_close

TABLE = trials()
NAMES = st.one_of(
    st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"], exclude_characters="`\\"), min_size=1, max_size=6),
    st.sampled_from(
        ["real", "sigma", "N", "X", "eta", "b", "Intercept", "lp__", "x_lpdf", "log", "a b", "*/ x", "stanbf: prior"]
    ),
)


@given(st.lists(NAMES, min_size=4, max_size=4, unique_by=str.casefold), NAMES)
@example(["y", "x", "f", "g"], "a\n target += 99; //")
@example(["y; target += 1", "x\\y", "#include a", "g"], "stanbf: likelihood")
def test_no_name_or_label_becomes_code(names, label):
    table = TABLE[["score", "dose", "site", "subject"]].replace("north", f"at {label}").set_axis(names, axis=1)
    try:
        model = model_of("`{0}` ~ `{1}` * `{2}` + (`{1}` | `{3}`)".format(*names), table)
    except InputError as error:
        assert "column" in str(error)
        return
    text, plain = program_of(model), program_of(model_of("score ~ dose * site + (dose | subject)", TABLE))
    assert re.sub(r"//.*|[\w.\s]", "", text) == re.sub(r"//.*|[\w.\s]", "", plain)
    assert set(Program.of(read_code(text, "model.stan")).source.inputs) == set(data_of(model))
    assert not re.search(r"stanbf:\s*(prior|likelihood)", text)


def test_a_mixed_model_fits_on_a_page_and_explains_each_data_line():
    text = program_of(model_of("cured ~ arm * dose + (1 + arm | subject) + (1 | item)", TABLE, family="bernoulli"))
    assert len(text.splitlines()) < 60
    assert all("; // " in line for line in text.partition("data {\n")[2].partition("}")[0].splitlines())
    assert not re.search(r"~|\bif\b|lup[dm]f", re.sub("//.*", "", text))


def test_an_edited_file_is_never_overwritten_unasked():
    def write(text, overwrite=False):
        write_project("study", {"model.stan": text, "without_x.stan": text}, {"N": 1}, {}, overwrite=overwrite)

    write("first")
    write("first")
    Path("study/model.stan").write_text("edited")
    Path("study/data.json").unlink()
    with pytest.raises(InputError, match=r"model\.stan would be overwritten"):
        write("first")
    assert (Path("study/model.stan").read_text(), Path("study/data.json").exists()) == ("edited", False)
    write("second", overwrite=True)
    assert Path("study/model.stan").read_text() == "second"


def normal_log_ml(slope_scale, site_scale):
    """Of `score ~ dose + site`, with Intercept ~ normal(100, 20) and sigma ~ exponential(0.1)."""
    sites = pd.get_dummies(TABLE.site).to_numpy() - 1 / 3
    fixed = 20**2 + slope_scale**2 * np.outer(TABLE.dose, TABLE.dose) + site_scale**2 / 2 * sites @ sites.T
    sigmas = np.linspace(2, 20, 181)
    logs = [stats.multivariate_normal(cov=fixed + each**2 * np.eye(48)).logpdf(TABLE.score - 100) for each in sigmas]
    return special.logsumexp(logs + stats.expon(0, 10).logpdf(sigmas)) + math.log(0.1)


PRIORS = ["Intercept ~ normal(100, 20)", "dose ~ normal(0, 0.5)", "site ~ normal(0, 3)", "sigma ~ exponential(0.1)"]


@pytest.mark.compiles
def test_from_a_file_to_each_factor_and_on_to_the_written_programs(cli):
    table = pd.concat([TABLE, TABLE[:1].assign(dose=None)]).rename(columns={"dose": "dose given"})
    table.to_csv("trials.csv", sep=";", decimal=",", index=False)
    words = ["--prior", *(each.replace("dose", "dose given") for each in PRIORS), "--seed", 1, "--json"]
    outputs = ["--write", "study", "--report", "paper.html", "--save", "result.json", "--tables", "tables.md"]
    found = cli("formula", "score ~ `dose given` + site", "--data", "trials.csv", *words, *outputs).json
    (dose, site), full = found["tests"], normal_log_ml(0.5, 3)
    assert (dose["term"], site["term"], found["rows"], found["dropped"]) == ("dose given", "site", 48, 1)
    assert_close(dose["log_bf10"], dose["mcse"], full - normal_log_ml(0, 3))
    assert_close(site["log_bf10"], site["mcse"], full - normal_log_ml(0.5, 0))
    assert len(dose["widths"]) > 2
    for each in dose["widths"]:
        truth = normal_log_ml(0.5 * each["factor"], 3) - normal_log_ml(0, 3)
        assert_close(each["log_bf10"], each["mcse"], truth, cap=0.05)
    names = {each["name"] for each in found["parameters"]}
    assert names == {"Intercept", "dose given", "site[east]", "site[north]", "site[south]", "sigma"}
    assert "simulated from the priors" in Path("paper.html").read_text()
    assert stanbf.load("result.json").to_dict() == json.loads(Path("result.json").read_text())

    written = stanbf.compare("study/model.stan", "study/without_site.stan", data="study/data.json", seed=2)
    assert_close(written.log_bf10, written.mcse, full - normal_log_ml(0.5, 0))
    assert written.models[0].log_ml - written.models[0].log_integral == pytest.approx(0, abs=1e-9)
    (at_zero,) = stanbf.hypothesis(
        "study/model.stan", test="`dose given` = 0", data="study/data.json", seed=2
    ).hypotheses
    assert_close(at_zero.log_bf, at_zero.mcse, normal_log_ml(0, 3) - full)


@pytest.mark.compiles
def test_each_factor_has_the_precision_that_was_asked_for():
    result = stanbf.formula("score ~ dose + site", TABLE, prior=PRIORS, mcse=3e-4, seed=1)
    assert result.reliable
    for test, null in zip(result.tests, (normal_log_ml(0, 3), normal_log_ml(0.5, 0)), strict=True):
        assert_close(test.log_bf10, test.mcse, normal_log_ml(0.5, 3) - null, cap=3e-4)


@pytest.mark.long
@pytest.mark.compiles
def test_a_result_answers_further_questions_by_the_tables_names(cli):
    result = stanbf.formula("score ~ dose + site", TABLE, prior=PRIORS, write="study", seed=1)
    (ordered,) = stanbf.hypothesis(result, test="site[north] > site[south]", seed=1).hypotheses
    assert ordered.reliable
    (point,) = (
        each
        for each in stanbf.sensitivity(result, result.without("dose"), widen=("dose", 3), seed=1).curve
        if each.value == 3
    )
    assert_close(point.log_bf10, point.mcse, normal_log_ml(1.5, 3) - normal_log_ml(0, 3), cap=0.02)
    again = stanbf.compare(result, result.without("site"), seed=1)
    assert_close(again.log_bf10, again.mcse, normal_log_ml(0.5, 3) - normal_log_ml(0.5, 0))
    assert [each.passed for each in stanbf.check("study", seed=1).checks] == [True, True]

    TABLE.to_csv("trials.csv", index=False)
    truth = normal_log_ml(0.5, 3) - normal_log_ml(0, 3)
    entry = f'name = "a"\nformula = "score ~ dose + site"\ndata = "trials.csv"\ntest = ["dose"]\nprior = {PRIORS}\n'
    for expected, code in ((truth, 0), (truth + 0.1, 1)):
        Path("stanbf.toml").write_text(f"[[check]]\n{entry}expect = [{expected:.6f}]\n")
        assert cli("check", "stanbf.toml", "--seed", 1).code == code


@pytest.mark.long
@pytest.mark.compiles
def test_complete_separation_is_answered_with_an_offset():
    x, y, offset = np.arange(8.0), np.arange(8) > 3, np.linspace(-1, 1, 8) ** 2
    priors = ["Intercept ~ normal(0, 5)", "x ~ normal(0, 2)"]
    result = stanbf.formula(
        "y ~ x + offset(o)", {"y": y, "x": x, "o": offset}, family="bernoulli", prior=priors, seed=1
    )

    def given_the_slope(slope):
        a = np.linspace(-40, 40, 801)[:, None]
        chances = special.expit(np.where(y, 1, -1) * (a + slope * x + offset)).prod(axis=1)
        return 0.1 * chances @ stats.norm(0, 5).pdf(a[:, 0])

    full = integrate.quad(lambda slope: given_the_slope(slope) * stats.norm(0, 2).pdf(slope), -15, 15, points=[1])[0]
    assert result.reliable
    assert_close(result.tests[0].log_bf10, result.tests[0].mcse, math.log(full / given_the_slope(0)))
