"""What the R package sends, and what is written for it. Nothing here needs R."""

import json
import math

import pytest

import stanbf
from stanbf.cli.r.values import stan_data_from_r
from stanbf.engine.source import read_code
from stanbf.language.program import Program
from support import ROOT, write


def test_the_package_has_this_version():
    assert f"\nVersion: {stanbf.__version__}\n" in (ROOT / "r" / "DESCRIPTION").read_text()


@pytest.mark.parametrize(
    ("declared", "sent", "expected"),
    [
        ("real", ["-Inf"], -math.inf),
        ("vector[1]", [2], [2]),
        ("cov_matrix[1]", [[2]], [[2]]),
        ("array[1] int", [2], [2]),
        ("array[2] real", {"a": [1], "b": [2]}, [1, 2]),
        ("array[1] tuple(real, vector[1])", [[[1], [2]]], [{"1": 1, "2": [2]}]),
    ],
)
def test_a_value_takes_its_declared_shape(declared, sent, expected):
    program = Program.of(read_code(f"data {{ {declared} v; }}"))
    assert stan_data_from_r({"v": sent, "unused": ["NA"]}, program) == {"v": expected}


def test_a_reply_has_the_result_or_the_kinds_of_its_error(cli):
    def reply(**options):
        request = {"command": "binomial", "call": "", "options": {"successes": 9, "exact_only": True} | options}
        return json.loads(cli("--from-r", write("request.json", request)).out)

    assert json.loads(reply(trials=10)["json"])["exact"]["log_bf10"] == pytest.approx(math.log(2**10 / 110))
    error = reply(trials=10, method="smc")["error"]
    assert error["kinds"] == ["input"]
    assert "`exact_only = TRUE`" in error["message"]
