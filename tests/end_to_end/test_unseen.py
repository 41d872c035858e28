"""The programs in `unseen/`, through the command line with default settings."""

import csv
import math
import shlex

import pytest

from support import ROOT, assert_close

pytestmark = [pytest.mark.compiles, pytest.mark.long]

FOLDER = ROOT / "tests" / "unseen"
with (FOLDER / "cases.csv").open() as file:
    CASES = list(csv.DictReader(file))


@pytest.mark.parametrize("case", CASES, ids=[case["case"] for case in CASES])
def test_a_program_on_which_a_search_can_miss_something(case, cli, monkeypatch):
    monkeypatch.chdir(FOLDER)
    words = shlex.split(case["arguments"])
    ran = cli(*words, *([] if "--seed" in words else ["--seed", 2]), "--json")
    if case["rule"] == "answer or ask" and ran.code == 1:
        assert not ran.json["reliable"]
        return
    assert ran.code == 0, ran.err + ran.out
    found = ran.json["hypotheses"][0] if words[0] == "hypothesis" else ran.json
    error = math.hypot(found["mcse"], float(case["reference_error"] or 0))
    assert_close(found.get("log_bf", found.get("log_ml")), error, float(case["expected"]), cap=0.02, digits=5e-7)
