"""NUTS in stages, and the limit on time."""

import math
import os
import subprocess
import uuid
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import stanbf
from stanbf.core.errors import TimeLimitError
from stanbf.engine.staged import chains
from stanbf.marglik import policy
from support import COIN, STANBF, TOSSES, assert_evidence, marked, wait_until, write

pytestmark = pytest.mark.compiles
REGRESSION = """
data { int N; matrix[N, 4] X; vector[N] y; }
parameters { vector[4] b; }
model { b ~ std_normal(); y ~ normal(X * b, 1); }
"""


def regression(rows=4000):
    """Its predictors are nearly collinear, and its data many. Also the log marginal likelihood."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(rows, 1)) + 0.003 * rng.normal(size=(rows, 4))
    y = x.sum(axis=1) / 4 + rng.normal(size=rows)
    precision = np.eye(4) + x.T @ x
    gain = y @ x @ np.linalg.solve(precision, x.T @ y) - np.linalg.slogdet(precision)[1]
    return {"N": rows, "X": x.tolist(), "y": y.tolist()}, stats.norm.logpdf(y).sum() + gain / 2


DATA, TRUTH = regression()


@pytest.fixture
def stages(monkeypatch):
    """The options of each stage that was run. An entry of None among them makes the next one run out of time."""
    seen, run = [], chains.run_sampler

    def counted(built, data, options, report):
        if None in seen and sum(each is not None for each in seen) == seen.count(None):
            raise TimeLimitError("out of time")
        seen.append(options)
        return run(built, data, options, report)

    monkeypatch.setattr(chains, "run_sampler", counted)
    return seen


def test_a_costly_model_stops_once_it_has_enough_and_says_what_it_ran(stages):
    result = stanbf.evidence(write("m.stan", REGRESSION), DATA, seed=1)
    assert_evidence(result, TRUTH)
    warmup, samples = (
        sum(each[key] for each in stages if key == "iter_warmup" or not each["iter_warmup"])
        for key in ("iter_warmup", "iter_sampling")
    )
    assert result.attempts[0].sampler == {"warmup": warmup, "samples": samples}
    assert warmup < 500 and samples < 1000 and result.diagnostics.ess > 400
    assert stages[-1]["metric"] == "dense_e"
    stanbf.write_report(result, "report.html")
    assert f"4 chains of {samples} draws after {warmup} warm-up iterations" in Path("report.html").read_text()
    stanbf.export(result, "out")
    assert_evidence(stanbf.evidence("m.stan", DATA, draws=sorted(map(str, Path("out").glob("*.csv")))), TRUTH)


def test_chains_that_mix_slowly_get_a_dense_metric_from_their_first_draws(stages):
    """The intercept is tied to the mean of the groups' effects. Trajectories stay short, so the warm-up misses that."""
    rng, groups = np.random.default_rng(2), np.arange(3000) % 60
    y = rng.normal(size=60)[groups] + rng.normal(size=3000)
    program = """
    data { array[3000] int g; vector[3000] y; }
    parameters { real a; vector[60] u; }
    model { a ~ std_normal(); u ~ std_normal(); y ~ normal(a + u[g], 1); }
    """
    result = stanbf.evidence(write("m.stan", program), {"g": groups + 1, "y": y}, seed=1)
    means = np.bincount(groups, y) / 50
    within = -np.sum((y - means[groups]) ** 2) / 2 - 2940 / 2 * math.log(2 * math.pi) - 30 * math.log(50)
    assert_evidence(result, within + stats.multivariate_normal(np.zeros(60), 1 + 1.02 * np.eye(60)).logpdf(means))
    kept = [each.get("metric") == "dense_e" for each in stages if not each["iter_warmup"]]
    assert not kept[0] and kept[-1]
    # The first draws count as warm-up.
    assert result.diagnostics.draws == 4 * sum(
        each["iter_sampling"] for each in stages if each.get("metric") == "dense_e" and not each["iter_warmup"]
    )


@pytest.mark.parametrize("number", [1, 3])
def test_settings_that_were_given_are_run_in_full(stages, number):
    options = {"warmup": 333, "samples": 4500 // number, "chains": number, "adapt_delta": 0.9, "max_treedepth": 6}
    result = stanbf.evidence(write("m.stan", REGRESSION), DATA, seed=1, attempts=1, **options)
    assert sum(each["iter_warmup"] for each in stages) == 333
    assert result.diagnostics.draws == 4500
    assert all(each["max_treedepth"] <= 6 for each in stages)
    assert {each["adapt_delta"] for each in stages if each["iter_warmup"]} == {0.9}


def test_a_run_that_was_stopped_goes_on_to_the_same_answer(stages):
    model = write("m.stan", REGRESSION)
    whole, count = stanbf.evidence(model, DATA, seed=1), len(stages)
    stages[:] = [None] * 3
    with pytest.raises(TimeLimitError):
        stanbf.evidence(model, DATA, seed=1, fits="fits")
    stages.clear()
    assert stanbf.evidence(model, DATA, seed=1, fits="fits").to_dict() == whole.to_dict()
    assert len(stages) == count - 3
    assert len(list(Path("fits").glob("*.npz"))) == 1


def test_an_estimate_that_ran_out_of_time_is_unreliable_and_is_not_kept(monkeypatch):
    def too_slow(*_, **__):
        raise TimeLimitError("out of time")

    monkeypatch.setattr(policy, "bridge", too_slow)
    result = stanbf.evidence(write("coin.stan", COIN), TOSSES, seed=1, fits="fits", max_minutes=30)
    assert [problem.code for problem in result.problems] == ["time_limit", "unchecked"]
    assert "No further step was finished, so allow more" in result.problems[0].message
    assert abs(result.log_ml + math.log(11)) < 4 * result.mcse < 0.1
    assert not list(Path("fits").glob("*.npz"))


def test_a_limit_that_is_not_reached_changes_nothing():
    model = write("coin.stan", COIN)
    assert (
        stanbf.evidence(model, TOSSES, seed=1, max_minutes=1e9).to_dict()
        == stanbf.evidence(model, TOSSES, seed=1).to_dict()
    )


def test_the_limit_ends_a_run_of_hours_and_leaves_nothing_behind(tmp_path):
    stanbf.explain(write("m.stan", REGRESSION), DATA)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "STANBF_TEST_MARK": uuid.uuid4().hex}
    words = ["evidence", "m.stan", "--data", write("d.json", DATA), "--warmup", "9000000", "--max-minutes", "0.1"]
    ran = subprocess.run([*STANBF, *words], capture_output=True, text=True, timeout=100, env=environment)
    assert ran.returncode == 2
    assert "--max-minutes 0.1 was not enough. The time went on" in ran.stderr and "--fits" in ran.stderr
    wait_until(lambda: not marked(environment), 5)
    assert not list(scratch.iterdir())
