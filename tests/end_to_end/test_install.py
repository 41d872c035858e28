"""Installed with plain pip, outside the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT

pytestmark = pytest.mark.install


def wheel():
    subprocess.run([sys.executable, "-m", "build", "--outdir", "dist", ROOT], check=True)
    return next(Path("dist").glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_demo_runs(source):
    subprocess.run([sys.executable, "-m", "venv", "my env"], check=True)
    python = "my env/bin/python"
    subprocess.run([python, "-m", "pip", "install", "-q", "-c", ROOT / "constraints.txt", source()], check=True)
    installed = set(Path("my env").rglob("*"))

    assert json.loads(subprocess.check_output(["my env/bin/stanbf", "demo", "--seed", "1", "--json"]))["reliable"]
    script = """
import pandas, stanbf
found = stanbf.demo(seed=1)
assert found.reliable
stanbf.write_report(found.die, "r.html")
stanbf.new("project", "correlation")
"""
    subprocess.run([python, "-c", script], check=True)
    assert [path for path in set(Path("my env").rglob("*")) - installed if "__pycache__" not in path.parts] == []
