"""The programs in `cases/`, through the command line with default settings."""

import csv
import math
import shlex

import pytest

from support import ROOT, assert_close, write

pytestmark = [pytest.mark.compiles, pytest.mark.long]

FOLDER = ROOT / "tests" / "cases"
with (FOLDER / "cases.csv").open() as file:
    CASES = list(csv.DictReader(file))
# What each refusal must say. Every other case must be answered.
REFUSALS = {
    "ztp": "(ztp.stan, line 7) could be either prior or likelihood",
    "laplace_poisson": "`laplace_marginal_poisson_log` (laplace_poisson.stan, line 4) scores only as many",
    "other_lags": "the first scores 29 values and the second 28",
    "other_transform": "the second transforms `y` (power, product) and adds no Jacobian term",
    "flat_on_other_predictor": "`b[1]` (flat.stan, line 2) has no prior, and means something else",
    "prior_only": "the first scores none",
    "other_censored": "of which 3 and 1 are censored",
    "other_weights": "the first scores 8 values and the second 5",
    "improper_posterior": "the likelihood does not vanish as `tau` goes to 0",
}


@pytest.mark.parametrize("case", CASES, ids=[case["case"] for case in CASES])
def test_a_program_that_is_easy_to_misread(case, cli, monkeypatch):
    monkeypatch.chdir(FOLDER)
    ran = cli(*shlex.split(case["arguments"]), "--seed", 1, "--json")
    if case["case"] in REFUSALS:
        assert (ran.code, case["rule"] != "answer") == (2, True)
        assert REFUSALS[case["case"]] in " ".join(ran.err.split())
        assert "--same-observations" not in ran.err
    else:
        assert ran.code == 0, ran.err + ran.out
        error = math.hypot(ran.json["mcse"], float(case["reference_error"] or 0))
        assert_close(ran.json.get("log_bf10", ran.json.get("log_ml")), error, float(case["expected"]), digits=5e-7)


def test_a_comment_settles_the_one_doubt(cli):
    marked = (FOLDER / "ztp.stan").read_text().replace("// zero truncation", "// stanbf: likelihood")
    ran = cli("evidence", write("m.stan", marked), "--data", FOLDER / "ztp.json", "--seed", 1, "--json")
    assert_close(ran.json["log_ml"], ran.json["mcse"], -7.142939, digits=5e-7)
    assert ran.json["reading"]["lines"][-1]["rule"] == "marked_likelihood"
