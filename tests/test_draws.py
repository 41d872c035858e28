"""Draws that were made elsewhere."""

import subprocess
import sys

import cmdstanpy
import pytest

import stanbf
from stanbf import InputError
from stanbf.engine.build import build
from stanbf.engine.data import read_json
from stanbf.engine.source import read_source
from stanbf.language.program import Program
from support import COIN, PROBLEMS, ROOT, TOSSES, assert_close, assert_evidence, write

FROM_R = sorted((ROOT / "tests" / "cmdstanr_draws").glob("*.csv"))
SIMPLEX, COUNTS, TRUTH = PROBLEMS / "sparse_simplex.stan", PROBLEMS / "sparse_simplex.json", -19.80640122


@pytest.fixture
def built():
    return build(Program.of(read_source(SIMPLEX)))


def bare_cmdstan(built, *arguments):
    command = [built.sampler, *arguments, "data", f"file={COUNTS}", "random", "seed=1", "output", "file=out.csv"]
    subprocess.run(command, check=True, capture_output=True)
    return "out.csv"


def test_files_from_cmdstanr(cli):
    ran = cli("evidence", SIMPLEX, "--data", COUNTS, "--draws", *FROM_R, "--seed", 1, "--json")
    assert ran.code == 0
    assert_close(ran.json["log_ml"], ran.json["mcse"], TRUTH)


def test_saved_warm_up_is_dropped_from_thinned_files(built):
    file = bare_cmdstan(built, "sample", "num_samples=4000", "num_warmup=501", "save_warmup=1", "thin=2")
    found = stanbf.evidence(SIMPLEX, COUNTS, draws=file, seed=1)
    assert found.diagnostics.draws == 2000
    assert_evidence(found, TRUTH)


@pytest.mark.parametrize(("method", "name"), [("optimize jacobian=1", "optimiser"), ("variational", "variational")])
def test_other_methods_are_refused_by_name(built, method, name):
    with pytest.raises(InputError, match=f"holds {name} output"):
        stanbf.evidence(SIMPLEX, COUNTS, draws=bare_cmdstan(built, *method.split()))


@pytest.mark.parametrize("kept", [20_000, -200])
def test_a_truncated_file_is_refused(kept):
    with pytest.raises(InputError, match=r"cut.csv is truncated"):
        stanbf.evidence(SIMPLEX, COUNTS, draws=write("cut.csv", FROM_R[0].read_text()[:kept]))


def test_one_changed_datum_is_refused():
    data = read_json(COUNTS)
    data["counts"][0] += 1
    with pytest.raises(InputError, match="not from this program and data"):
        stanbf.evidence(SIMPLEX, data, draws=FROM_R)


def test_draws_of_another_program_and_repeated_chains_are_refused():
    with pytest.raises(InputError, match="no column for `p`"):
        stanbf.evidence(write("m.stan", COIN), TOSSES, draws=FROM_R)
    with pytest.raises(InputError, match="the same draws"):
        stanbf.evidence(SIMPLEX, COUNTS, draws=FROM_R[:1] * 2)


def test_a_cmdstanpy_fit_and_a_datatree(built, tmp_path, monkeypatch):
    from arviz_base import from_dict

    monkeypatch.setenv("CMDSTAN", str(built.toolchain.cmdstan))
    fit = cmdstanpy.CmdStanModel(exe_file=built.sampler).sample(
        COUNTS, seed=1, output_dir=tmp_path, show_progress=False
    )
    assert_evidence(stanbf.evidence(SIMPLEX, COUNTS, draws=fit, seed=1), TRUTH)
    tree = from_dict({"posterior": {"theta": fit.stan_variable("theta").reshape(4, 1000, -1)}})
    assert_evidence(stanbf.evidence(SIMPLEX, COUNTS, draws=tree, seed=1), TRUTH)


def test_a_model_that_the_user_built(built):
    script = f"""
import ctypes; ctypes.CDLL({str(built.library)!r})
import bridgestan, stanbf
model = bridgestan.StanModel({str(built.library)!r}, {str(COUNTS)!r})
draws = {[str(file) for file in FROM_R]!r}
stanbf.evidence(model, draws=draws, priors="as-written", seed=1).save("vouched.json")
stanbf.evidence(model, draws=draws, seed=1).save("unchecked.json")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert_evidence(stanbf.load("vouched.json"), TRUTH)
    assert [problem.code for problem in stanbf.load("unchecked.json").problems] == ["prior_unknown"]
