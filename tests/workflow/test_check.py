"""New projects, and `stanbf check`."""

import math
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import stanbf
from extra_tools import installed
from stanbf import InputError
from support import COIN, FAIR, ROOT, TOSSES, write

pytestmark = pytest.mark.compiles


@pytest.mark.parametrize("test", ["correlation", "binomial", "dice"])
def test_a_new_project_passes_as_written(cli, test):
    assert cli("new", "my project", "--from", test, "--json").json["reliable"]
    ran = cli("check", "my project/stanbf.toml", "--seed", 1, "--json")
    assert (ran.code, ran.json["checks"][0]["exact"], ran.json["checks"][0]["passed"]) == (0, True, True)


def test_the_workflow_passes_actionlint():
    stanbf.new("p", "dice")
    subprocess.run(
        [
            installed("actionlint") / "bin" / "actionlint",
            "p/.github/workflows/stanbf.yml",
            ROOT / ".github/workflows/ci.yml",
        ],
        check=True,
    )


def test_nothing_is_written_if_a_file_exists():
    write("p/data.json", "mine")
    with pytest.raises(InputError, match="would be overwritten"):
        stanbf.new("p", "dice")
    assert [(path.name, path.read_text()) for path in Path("p").iterdir()] == [("data.json", "mine")]


def test_an_exact_answer_is_not_claimed_for_an_edited_program():
    stanbf.new(".", "binomial")
    null = Path("binomial_null.stan")
    write(null, null.read_text().replace("trials, p0);", "trials, p0) + 0.1;"))
    (verdict,) = stanbf.check(seed=1).checks
    assert (verdict.passed, verdict.exact) == (False, False)
    assert "these programs are edited" in verdict.problems[0].message


@pytest.mark.long
def test_this_repository_passes_its_own_checks():
    report = stanbf.check(ROOT / "stan" / "stanbf.toml", seed=1)
    assert report.reliable, str(report)
    assert all(verdict.exact for verdict in report.checks)


def test_one_failure_does_not_hide_the_rest(cli):
    for name, content in {"coin.stan": COIN, "fair.stan": FAIR, "bad.stan": "model { x }", "d.json": TOSSES}.items():
        write(name, content)
    checks = {
        "syntax <&>": 'models = ["bad.stan"]',
        "right": 'models = ["coin.stan"]\nexpect = -2.398',
        "shifted": 'models = ["coin.stan"]\nexpect = -2.3',
        "imprecise": 'models = ["coin.stan", "fair.stan"]\nmax_mcse = 1e-9',
        "short": 'models = ["coin.stan"]\nsamples = 20\nchains = 2\nmax_mcse = 1\nattempts = 1',
    }
    write("stanbf.toml", "".join(f'[[check]]\nname = "{k}"\ndata = "d.json"\n{v}\n' for k, v in checks.items()))
    ran = cli("check", "--junit", "out.xml", "--seed", 1)
    assert ran.code == 1
    assert "1 of 5 checks passed" in ran.out
    cases = ElementTree.parse("out.xml").iter("testcase")
    failures = {case.get("name"): [failure.get("type") for failure in case.iter("failure")] for case in cases}
    assert failures.pop("short")[0] in ("low_ess", "not_converged")
    assert failures == {"syntax <&>": ["error"], "right": [], "shifted": ["unexpected"], "imprecise": ["imprecise"]}


def test_every_fault_in_the_file_is_named_before_anything_runs(cli):
    write("stanbf.toml", '[[check]]\nmodels = ["gone.stan"]\n[[check]]\nmodels = ["gone.stan"]\nexpected = 1\n')
    ran = cli("check")
    assert (ran.code, ran.out) == (2, "")
    assert "there is no file gone.stan" in ran.err
    assert "unknown key `expected` (is `expect` meant?)" in ran.err


def test_the_assertions_for_pytest():
    model, data = write("coin.stan", COIN), write("d.json", TOSSES)
    stanbf.testing.assert_model(model, data=data, expect=-math.log(11), seed=1)
    with pytest.raises(AssertionError, match=r"but -2\.300000 is expected"):
        stanbf.testing.assert_model(model, data=data, expect=-2.3, seed=1)
    write("stanbf.toml", '[[check]]\nmodels = "coin.stan"\ndata = "d.json"\nexpect = 0\nseed = 1')
    with pytest.raises(AssertionError, match="0 of 1 checks passed"):
        stanbf.testing.assert_checks()
