"""Results that 0.1.0 saved. They open whole, and a wrong correction in one never enters a comparison."""

import json
import math
import shutil

import pytest

import stanbf
from stanbf import InputError, ModelError
from stanbf.workflow.saved import kinds_of_result
from support import COIN, ROOT, TOSSES, assert_close, write

STORED, CASES = ROOT / "tests" / "stored", ROOT / "tests" / "cases"
TOBIT = -5.742493


def cut_to(value, stored):
    """`value` without the keys that were added since `stored` was saved."""
    if isinstance(stored, dict):
        return {key: cut_to(value[key], part) for key, part in stored.items()}
    if isinstance(stored, list):
        return [cut_to(item, part) for item, part in zip(value, stored, strict=True)]
    return value


@pytest.mark.parametrize("path", sorted(STORED.glob("*-1.json")), ids=lambda path: path.name)
def test_results_in_format_1_open_whole(path):
    result, stored = stanbf.load(path), json.loads(path.read_text())
    assert cut_to(result.to_dict(), stored) == stored
    assert str(result)
    stanbf.write_report(result, "report.html")
    result.save("again.json")
    assert stanbf.load("again.json").to_dict() == result.to_dict()


def test_every_kind_of_result_has_a_stored_file():
    assert {type(stanbf.load(path)) for path in STORED.glob("*.json")} == set(kinds_of_result())


def test_an_unbounded_factor_is_still_unbounded_when_loaded():
    assert stanbf.load(STORED / "unbounded-1.json").log_bf10 == math.inf


def test_a_built_in_test_is_no_model_to_compare():
    with pytest.raises(InputError, match="not a saved result of `evidence` or `compare`"):
        stanbf.compare(STORED / "dice-1.json", STORED / "coin-result-1.json")


@pytest.mark.parametrize("name", ["tobit-result", "flat-result", "evidence", "compare"])
def test_a_correction_that_cannot_be_checked_needs_a_rerun(name):
    with pytest.raises(InputError, match=r"needs a rerun\. stanbf 0\.1\.0"):
        stanbf.compare(STORED / f"{name}-1.json", STORED / f"{name}-1.json")


@pytest.mark.compiles
def test_a_wrong_correction_is_put_right_from_the_same_program_and_data(cli):
    shutil.copy(CASES / "tobit.stan", ".")
    old = STORED / "tobit-result-1.json"
    ran = cli("compare", old, "tobit.stan", "--data", CASES / "tobit.json", "--seed", 1, "--json")
    checked = ran.json["models"][0]
    assert (ran.code, stanbf.load(old).log_ml) == (0, pytest.approx(-3.41, abs=0.01))
    assert_close(checked["log_ml"], checked["mcse"], TOBIT, digits=5e-7)
    assert "Checked the prior of tobit.stan again" in ran.err

    other_data = json.loads((CASES / "tobit.json").read_text()) | {"y_obs": [1, 2, 3]}
    with pytest.raises(InputError, match="needs a rerun"):
        stanbf.compare(old, "tobit.stan", data=other_data)


@pytest.mark.compiles
def test_an_improper_prior_that_did_not_cancel_is_refused_when_checked_again():
    shutil.copy(CASES / "flat.stan", ".")
    with pytest.raises(ModelError, match="means something else"):
        stanbf.compare(STORED / "flat-result-1.json", data=[CASES / "flat_x1.json", CASES / "flat_x2.json"])


@pytest.mark.compiles
def test_a_result_with_no_correction_is_used_as_it_stands():
    old, coin = STORED / "coin-result-1.json", write("other.stan", COIN)
    found = stanbf.compare(old, coin, data=TOSSES, seed=1)
    assert found.models[0].log_ml == stanbf.load(old).log_ml
    assert_close(found.log_bf10, found.mcse, 0)
    with pytest.raises(InputError, match="different observations"):
        stanbf.compare(old, coin, data=TOSSES | {"k": 3})


@pytest.mark.compiles
def test_a_project_in_format_1_still_passes_as_unedited():
    (verdict,) = stanbf.check(STORED / "project-1" / "stanbf.toml", seed=1).checks
    assert (verdict.passed, verdict.exact) == (True, True)
    assert verdict.expected == pytest.approx(math.log(792.5971))
