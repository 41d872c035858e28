"""The recipes in docs/developing.md, followed to the letter in a copy of the source."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, STANBF, assert_close, write

PAGE = (ROOT / "docs" / "developing.md").read_text()


@pytest.fixture
def run():
    for folder in ("python", "stan", "docs", "data", "r/R"):
        shutil.copytree(ROOT / folder, folder)
    environment = os.environ | {"PYTHONPATH": str(Path("python").absolute())}
    return lambda *command: subprocess.check_output(command, env=environment, text=True)


@pytest.mark.compiles
def test_a_new_test_is_its_programs_and_one_folder(run):
    for file, text in re.findall(r'^```\w+ title="(\S+)"\n(.*?)^```', PAGE, re.MULTILINE | re.DOTALL):
        write(file, text)
    write("python/stanbf/builtin/rate/__init__.py", "")
    commands, case = Path("python/stanbf/commands.py"), re.search(r'^ +case "rate":\n.*\n', PAGE, re.MULTILINE)[0]
    listed = commands.read_text().replace('"regression",', '"rate", "regression",')
    write(commands, listed.replace('        case "ttest":', f'{case}        case "ttest":'))
    run(sys.executable, "-m", "stanbf.cli.generated")

    words = ["--count", "2", "--usual", "1", "--seed", "1", "--save", "r.json", "--report", "r.html", "--json"]
    bridge = json.loads(run(*STANBF, "rate", *words))["bridge"]
    # Under H1 the count is geometric, so 2 has a probability of 1/8. Under H0 it has 1 / 2e.
    assert_close(bridge["log_bf10"], bridge["mcse"], math.log(math.e / 4))
    script = "import stanbf; print(stanbf.load('r.json').count, stanbf.rate(count=3, exact_only=True).test)"
    assert run(sys.executable, "-c", script) == "2 rate\n"
    run(*STANBF, "new", "project", "--from", "rate")
    assert json.loads(run(*STANBF, "check", "project/stanbf.toml", "--seed", "1", "--json"))["checks"][0]["exact"]
    assert "in 2 runs" in run(*STANBF, "calibrate", "rate", "--n", "5", "--runs", "2", "--journal", "runs")


def test_a_new_option_is_one_field(run):
    groups, field = Path("python/stanbf/core/options/groups.py"), re.search(r"^thin: .*", PAGE, re.MULTILINE)[0]
    write(groups, groups.read_text().replace("    chains: int", f"    {field}\n    chains: int"))
    run(sys.executable, "-m", "stanbf.cli.generated")

    assert "`--thin THIN` | Keep one draw in this many (default 1)." in Path("docs/reference.md").read_text()
    run(*STANBF, "dice", "--counts", "1", "2", "--exact-only", "--thin", "2")
    write("stanbf.toml", '[[check]]\nmodels = "m.stan"\nthin = 0')
    script = """
import stanbf
for call in (stanbf.check, lambda: stanbf.demo(thin=0)):
    try:
        call()
    except stanbf.InputError as error:
        print(error)
"""
    assert run(sys.executable, "-c", script).count("`thin` must be greater than or equal to 1") == 2
