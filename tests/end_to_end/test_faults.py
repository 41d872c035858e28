"""The tests can fail: each of these faults, put into a copy of the source, is caught by the test named with it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, write

pytestmark = pytest.mark.faults
FAULTS = {
    "a Jacobian": (
        "stan/correlation/reference/correlation_beta.stan",
        ("- log2() - log_mass", "- log_mass"),
        "test_the_demo_matches_each_worked_answer",
    ),
    "a constant": (
        "python/stanbf/fit/command.py",
        ("log_ml=fit.log_integral - prior.log_constant", "log_ml=fit.log_integral - 0.99 * prior.log_constant"),
        "test_cases and no_bound",
    ),
    "a threshold": (
        "python/stanbf/marglik/problems.py",
        ("limit=0.95", "limit=1.5"),
        "test_every_stuck_chain_is_named_and_hides_nothing",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught(fault):
    file, (right, wrong), selection = FAULTS[fault]
    for folder in ("python", "stan", "docs", "data", "tests", "benchmarks"):
        shutil.copytree(ROOT / folder, folder)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, ".")
    command = [sys.executable, "-m", "pytest", "-q", "-m", "not faults", "-k", selection]
    environment = os.environ | {"PYTHONPATH": str(Path("python").absolute())}
    assert subprocess.run(command, env=environment).returncode == pytest.ExitCode.OK
    write(file, Path(file).read_text().replace(right, wrong))
    assert subprocess.run(command, env=environment).returncode == pytest.ExitCode.TESTS_FAILED
