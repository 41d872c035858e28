"""A paper's analysis of a crossed experiment through the command line, beside the time of sampling alone, and R's."""

import json
import resource
import subprocess
from pathlib import Path

import numpy as np

from cases import HERE
from editing import row
from extra_tools import PEER_PACKAGES, r_environment
from measure import cpu_seconds
from stanbf.core.options.groups import Settings
from stanbf.engine.model import Model
from stanbf.engine.sampling import sample
from stanbf.engine.source import read_source
from stanbf.language.program import Program
from timing import ENVIRONMENT, Rows, stanbf_words

_FACTORS = (0.03, 0.1, 0.3, 1, 3, 10, 30)
_SEEDS = {"normal": (11, 12, 13), "binary": (11,)}


def _run(*words: object) -> tuple[dict, float]:
    """A command's result, and the CPU seconds of all its processes."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output(stanbf_words(*words, "--json"), env=ENVIRONMENT)
    return json.loads(printed), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _analysis(outcome: str, seed: int) -> tuple[list[dict], list[float]]:
    """The results of the three commands, and their CPU seconds. The last is that of the baseline.

    That is one run of Stan's sampler for each model, with 1,000 draws after 1,000 of warm-up.
    """
    full, null, data = HERE / "hard/crossed.stan", Path("null.stan"), HERE / f"hard/crossed_{outcome}.json"
    text = full.read_text()
    null.write_text(text.replace("real beta;", "").replace("beta ~ normal(0, 1);", "").replace("(beta + ", "("))
    models = [Model.of(Program.of(read_source(program)), data, 1) for program in (full, null)]
    start = cpu_seconds(finished_only=True)
    for model in models:
        sample(model.built, model.data, Settings(seed=seed))
    nuts, shared = cpu_seconds(finished_only=True) - start, ("--data", data, "--seed", seed, "--fits", outcome)
    results, times = zip(
        _run("compare", full, null, *shared),
        _run("hypothesis", full, *shared, "--test", "beta = 0", "beta > 0"),
        _run("sensitivity", full, null, *shared, "--widen", "beta", *_FACTORS),
        strict=True,
    )
    return list(results), [*times, nuts]


def whole_analysis() -> Rows:
    for outcome, seed in ((outcome, seed) for outcome, seeds in _SEEDS.items() for seed in seeds):
        (compared, tested, curve), (fitting, testing, following, nuts) = _analysis(outcome, seed)
        asking, error = testing + following, max(each["mcse"] for each in (*tested["hypotheses"], *curve["curve"]))
        whole = (fitting + asking) / nuts
        measured = f"{fitting + asking:.0f} CPU s against {nuts:.0f}: {whole:.1f} times"
        yield row(f"The whole analysis over NUTS, with a {outcome} outcome", measured, whole, 3, "3 times")
        measured = f"{asking:.0f} CPU s against {fitting:.0f}: {asking / fitting:.2f} times, errors up to {error:.3f}"
        yield row("The hypotheses and the curve, over the `compare`", measured, asking / fitting, 0.75, "0.75 times")
        point = tested["hypotheses"][0]
        measured = (
            f"{-point['log_bf']:.3f} ± {point['mcse']:.3f}, and {compared['log_bf10']:.3f} ± {compared['mcse']:.3f}"
        )
        yield "log BF10 from the point null, and from the two models", measured, ""


def whole_analysis_in_r() -> Rows:
    """R's errors are its distances from stanbf's answers, whose own errors are far smaller."""
    script = ["Rscript", HERE / "whole_analysis.R", HERE / "hard/crossed_normal.json", *map(str, _FACTORS)]
    theirs = json.loads(subprocess.check_output(script, env=r_environment(*PEER_PACKAGES), text=True).splitlines()[-1])
    (_, _, curve), times = _analysis("normal", 14)
    gaps = np.subtract(theirs["curve"], [each["log_bf10"] for each in curve["curve"]])
    error, ours = max(each["mcse"] for each in curve["curve"]), sum(times[:-1])
    yield "The whole analysis with stanbf", f"{ours:.0f} CPU s, errors up to {error:.3f}", ""
    measured = f"{theirs['seconds'][0]:.0f} CPU s, root mean square error {np.sqrt(np.mean(gaps**2)):.3f}"
    yield "With brms, bridgesampling and bayestestR", measured, ""
