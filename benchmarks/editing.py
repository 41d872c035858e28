"""The wait between an edit and its answer, each figure beside its target."""

import itertools
import json
import re
import subprocess
import time
import uuid
from functools import partial
from pathlib import Path

import numpy as np

import stanbf
from cases import HERE
from extra_tools import PEER_PACKAGES, r_environment
from stanbf.engine.build import build
from stanbf.engine.data import read_data
from stanbf.engine.source import read_source
from stanbf.language.program import Program
from timing import ENVIRONMENT, Rows, command, in_turn, once, seconds, seconds_and_megabytes, stanbf_words

ROOT = HERE.parent
_SCALES = (f"{1 + step / 100:g}" for step in itertools.count(1))
_REGRESSION = """
data {{ int N; matrix[N, 5] X; vector[N] y; }}
parameters {{ vector[5] b; real<lower=0> sigma; }}
transformed parameters {{ {transformed} }}
model {{ {local} b ~ std_normal(); sigma ~ exponential(1); y ~ normal(mu, sigma); }}
generated quantities {{ {generated} }}
"""
_MEAN = "vector[N] mu = X * b;"
_LOG_LIK = "vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | X[n] * b, sigma);"


def row(what: str, measured: str, value: float, most: float, target: str) -> tuple[str, str, str]:
    return what, measured, target + ("" if value <= most else ": **missed**")


def correlation_project() -> tuple[Path, list[object]]:
    """The program to edit, and the command that compares it with its null."""
    folder = Path(stanbf.new(uuid.uuid4().hex, "correlation").folder)
    programs = [folder / f"correlation_{name}.stan" for name in ("beta", "null")]
    edit_a_number(programs[0])
    words = ["compare", *programs, "--data", folder / "data.json", "--mcse", 0.01]
    command(*words)()
    return programs[0], words


def edit_a_number(program: Path) -> None:
    """The scale of the first normal prior."""
    edited, count = re.subn(r"(normal_lpdf\(\w+ \| 0, )[\w.]+", rf"\g<1>{next(_SCALES)}", program.read_text(), count=1)
    assert count
    program.write_text(edited)


def edit_the_code(program: Path) -> None:
    """A new variable, which has to be compiled."""
    program.write_text(program.read_text().replace("model {", f"model {{ real x{uuid.uuid4().hex};", 1))


def a_changed_number() -> Rows:
    program, words = correlation_project()
    edited, same = in_turn([lambda: edit_a_number(program) or command(*words)(), command(*words)], 7)
    measured = f"{edited:.2f} s, against {same:.2f} s with no edit"
    yield row("Change a number, and run `compare`", measured, edited / same, 1.2, "1.2 times")


def the_sampler() -> Rows:
    ratios = []
    for program, data, draws in (
        ("stan/correlation/standardized/correlation_beta.stan", "stan/correlation/standardized/data.json", 30_000),
        ("benchmarks/problems/eight_schools.stan", "benchmarks/problems/eight_schools.json", 60_000),
        ("benchmarks/hard/slopes.stan", "benchmarks/hard/slopes_20.json", 1000),
        ("benchmarks/hard/mixture.stan", "benchmarks/hard/mixture_2.json", 3000),
    ):
        lifted, fixed = (Program.of(read_source(ROOT / program)) for _ in range(2))
        vars(fixed)["numbers"] = {}
        runs = []
        for name, built in (("lifted.json", build(lifted)), ("fixed.json", build(fixed))):
            Path(name).write_text(built.json_for(read_data(ROOT / data)))
            words = ["sample", f"num_samples={draws}", "thin=100", "data", f"file={name}", "random", "seed=1"]
            runs.append(partial(subprocess.run, [built.sampler, *words], check=True, capture_output=True))
        ratios.append(np.divide(*in_turn(runs, 9)))
    measured = f"{min(ratios):.2f} to {max(ratios):.2f} times as long"
    yield row("The sampler with its numbers as data, on four programs", measured, max(ratios), 1.05, "1.05 times")


def watching() -> Rows:
    program, words = correlation_project()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(stanbf_words(*words, "--watch", "--json"), env=ENVIRONMENT, **streams) as process:
        waits, _ = [], process.stdout.readline()
        for _ in range(9):
            time.sleep(0.3)
            waits.append(once(lambda: edit_a_number(program) or json.loads(process.stdout.readline())))
        process.terminate()
    measured = f"{np.median(waits):.2f} s, and at worst {max(waits):.2f} s"
    yield row("`--watch`, from a save to the answer", measured, max(waits), 1, "1 s")


def unused_values() -> Rows:
    rng = np.random.default_rng(1)
    x = rng.normal(size=(20_000, 5))
    Path("d.json").write_text(read_data({"N": len(x), "X": x, "y": x.sum(axis=1) + rng.normal(size=len(x))}).json)
    variants = {
        "": {"local": _MEAN},
        "A `log_lik`": {"local": _MEAN, "generated": _LOG_LIK},
        "A transformed parameter": {"transformed": _MEAN},
        "A `log_lik`, beside a quantity to estimate,": {
            "local": _MEAN,
            "generated": f"real b12 = b[1] - b[2]; {_LOG_LIK}",
        },
    }
    costs = []
    for name, blocks in variants.items():
        Path("m.stan").write_text(_REGRESSION.format(**{"transformed": "", "local": "", "generated": ""} | blocks))
        build(Program.of(read_source("m.stan")))
        costs.append(seconds_and_megabytes("evidence", "m.stan", "--data", "d.json", "--seed", 1))
        if name:
            measured = "{:.1f} s and {:.0f} MB, against {:.1f} s and {:.0f} MB without".format(*costs[-1], *costs[0])
            yield row(f"{name} of 20,000 values", measured, max(np.divide(costs[-1], costs[0])), 1.2, "1.2 times")


def starting() -> Rows:
    for options, most in (([], 1), (["--exact-only"], 0.4)):
        run = command("correlation", ROOT / "data" / "moped.csv", *options)
        run()
        taken = seconds(run, 9)
        yield row(f"`{' '.join(['stanbf correlation', *options])}`", f"{taken:.2f} s", taken, most, f"{most} s")


def compiling_together() -> Rows:
    program, words = correlation_project()
    one = once(lambda: edit_the_code(program) or command(*words)())
    both = once(lambda: edit_the_code(program) or edit_the_code(words[2]) or command(*words)())
    yield "Change the code of one program, or of both, and run `compare`", f"{one:.1f} s, or {both:.1f} s", ""


def beside_r() -> Rows:
    """R has its packages loaded and its null model finished. stanbf starts afresh, and fits both models."""

    def in_r(script: str, *arguments: object) -> dict[str, float]:
        printed = subprocess.check_output(
            ["Rscript", HERE / script, *arguments], env=r_environment(*PEER_PACKAGES), text=True
        )
        return json.loads(printed.splitlines()[-1])

    def rows(peer: str, theirs: dict[str, float], program: Path, words: list[object]) -> Rows:
        ours = json.loads(subprocess.check_output(stanbf_words(*words, "--json")))
        assert abs(ours["log_bf10"] - theirs["log_bf10"]) < 4 * np.hypot(ours["mcse"], theirs["error"])
        for kind, edit in (("a number", edit_a_number), ("the code", edit_the_code)):
            taken = seconds(lambda edit=edit: edit(program) or command(*words)())
            measured = f"{taken:.1f} s, against {theirs['seconds']:.0f} s: {theirs['seconds'] / taken:.0f} times faster"
            what = f"From a change to {kind} to an error of 0.01, beside {peer}"
            yield row(what, measured, 10 * taken, theirs["seconds"], "10 times faster")

    program, words = correlation_project()
    yield from rows("cmdstanr and bridgesampling", in_r("edit_cmdstanr.R", *words[1:3], words[4]), program, words)
    theirs = in_r("edit_brms.R", ROOT / "data" / "scores.csv")
    words = ["compare", "h1.stan", "h0.stan", "--data", "h1.json", "h0.json", "--mcse", 0.01]
    yield from rows("brms's `bayes_factor`", theirs, Path("h1.stan"), words)


MEASUREMENTS = (a_changed_number, the_sampler, watching, unused_values, starting, compiling_together, beside_r)
