"""Simulation-based calibration of a Bayes factor (Schad et al., 2023)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from stanbf import progress
from stanbf.engine.cache import cache_dir
from stanbf.engine.data import read_data
from stanbf.errors import InputError
from stanbf.files import PathLike, digest
from stanbf.result import Problem, Result
from stanbf.settings import Options, Settings, require_choice, require_whole
from stanbf.workflow.built_in import BUILT_IN, Design
from stanbf.workflow.calibration_tests import Bin, Power, calibration_p_value, power, reliability
from stanbf.workflow.journal import Journal
from stanbf.workflow.runs import Answer, Job, run_locally, run_on_dask
from stanbf.workflow.simulators import Scenario, Simulator, built_in_scenario, users_scenario

MAX_RUNS = 100_000
SIGNIFICANCE = 0.01
MAX_BAD_SHARE = 0.05
# A calibration whose first runs all fail is stopped there.
_EARLY_FAILURES = 6


@dataclass(frozen=True)
class Simulation(Answer):
    """`truth` is 0 if the first program made the data, and 1 if the second did."""

    truth: int = 0


@dataclass(frozen=True, kw_only=True)
class Calibration(Result):
    """`resumed` counts the runs that were found finished in the journal."""

    programs: tuple[str, ...]
    calibrated: bool
    p_value: float
    threshold: float
    power: tuple[Power, ...]
    reliability: tuple[Bin, ...]
    resumed: int
    runs: tuple[Simulation, ...]


def calibrate(
    *models: PathLike,
    simulator: Simulator | PathLike | None = None,
    runs: int = 200,
    threshold: float = 10.0,
    scheduler: str | None = None,
    journal: PathLike | None = None,
    priors: str | None = None,
    observed: Collection[str] = (),
    n: int | None = None,
    kappa: float | None = None,
    nuisance: str | None = None,
    p0: float | None = None,
    prior: Sequence[float] | None = None,
    faces: int | None = None,
    alpha: float | None = None,
    **options: Unpack[Options],
) -> Calibration:
    """Draw a model, simulate data from its prior, estimate the Bayes factor, and test for calibration.

    `models` is a built-in test's name, with the sample size `n` and that test's priors; or two `.stan` files
    with a `simulator`. Evidence is compelling from a Bayes factor of `threshold`. `scheduler` is the address of
    a Dask cluster. Finished runs are kept in the folder `journal`. The seed is 1 unless given, so a rerun resumes.

    `priors` and `observed` are those of `compare`, for two files. The priors of a built-in test have the defaults
    of its own command. An option that does not apply is refused.
    """
    seed = options.get("seed")
    settings = Settings.of({**options, "seed": 1 if seed is None else seed})
    require_whole("--runs", runs, 2, MAX_RUNS)
    if isinstance(settings.inits, str):
        # Read now, so that a kept run depends on the values and a cluster needs no such file.
        settings = replace(settings, inits=read_data(settings.inits).values)
    if not 1 < threshold < np.inf:
        raise InputError(f"--threshold must be a Bayes factor above 1, not {threshold}.")
    names = (observed,) if isinstance(observed, str) else tuple(sorted(observed))
    design = {"n": n, "kappa": kappa, "nuisance": nuisance, "p0": p0, "prior": prior, "faces": faces, "alpha": alpha}
    choices = design | {"simulator": simulator, "priors": priors, "observed": names or None}
    scenario = _scenario(models, {name: value for name, value in choices.items() if value is not None})

    kept = Journal(Path(journal) if journal else cache_dir() / "runs")
    truths = (np.random.default_rng([settings.seed, 0]).random(runs) < 0.5).astype(int).tolist()
    answers: dict[int, Answer] = {}
    resumed: list[int] = []
    failed: list[int] = []
    with progress.step(f"Calibrating over {runs} runs", long=True) as report:

        def unfinished() -> Iterator[Job]:
            for number, truth in enumerate(truths):
                job = _job(scenario, number, truth, settings)
                if answer := kept.find(job):
                    answers[number] = answer
                    resumed.append(number)
                else:
                    yield job

        def keep(job: Job, answer: Answer) -> None:
            kept.add(job, answer)
            answers[job.number] = answer
            report(len(answers) / runs)
            if answer.error:
                failed.append(job.number)
            if len(failed) == len(answers) >= min(_EARLY_FAILURES, runs):
                raise InputError(f"every run so far has failed: {answer.error}")

        if scheduler:
            run_on_dask(unfinished(), keep, scheduler)
        else:
            run_locally(unfinished(), keep)
    simulations = [Simulation(**vars(answers[number]), truth=truth) for number, truth in enumerate(truths)]
    return _summarise(scenario, simulations, threshold, len(resumed), settings)


def _scenario(models: Sequence[PathLike], given: dict[str, Any]) -> Scenario:
    """`given` holds those of the options that say what to simulate and fit."""
    if len(models) == 2 and "simulator" in given:
        _require_applicable(given, ("simulator", "priors", "observed"), "two programs of your own")
        priors = given.get("priors", "check")
        require_choice("--priors", priors, "check", "as-written")
        return users_scenario(models, given["simulator"], priors, given.get("observed", ()))
    if len(models) == 1 and "n" in given:
        test = str(models[0])
        require_choice("the test", test, *BUILT_IN)
        _require_applicable(given, ("n", *BUILT_IN[test].priors), f"the {test} test")
        return built_in_scenario(test, Design(**given))
    raise InputError("give a built-in test with --n, or two .stan files with --simulator.")


def _require_applicable(given: Collection[str], applicable: Sequence[str], subject: str) -> None:
    if unused := [f"--{name}" for name in given if name not in applicable]:
        options = ", ".join(f"--{name}" for name in applicable)
        raise InputError(f"{' and '.join(unused)} cannot be used for {subject}. The options that apply are {options}.")


def _job(scenario: Scenario, number: int, truth: int, settings: Settings) -> Job:
    rng = np.random.default_rng([settings.seed, 1, number])
    study = scenario.draw(truth, rng)
    return Job(number, scenario.sources, study, replace(settings, seed=int(rng.integers(2**31))))


def _summarise(
    scenario: Scenario, runs: list[Simulation], threshold: float, resumed: int, settings: Settings
) -> Calibration:
    # Whether a run fails depends on its data alone, so leaving it out does not disturb calibration.
    log_bf = np.array([run.log_bf10 for run in runs if run.error is None])
    first = np.array([run.truth == 0 for run in runs if run.error is None])
    p_value = calibration_p_value(log_bf, first, np.random.default_rng([settings.seed, 2]))
    problems = []
    if p_value < SIGNIFICANCE:
        message = (
            f"the posterior model probabilities are not calibrated (p = {p_value:.2g}). A program has a wrong "
            "constant, or does not match the simulator."
        )
        problems.append(Problem("miscalibrated", message))
    if (bad := sum(not run.reliable for run in runs)) > MAX_BAD_SHARE * len(runs):
        cause = next((f" One failure: {run.error}" for run in runs if run.error), "")
        message = f"{bad} of {len(runs)} runs failed or were unreliable. Raise --samples or --adapt-delta.{cause}"
        problems.append(Problem("unreliable_runs", message))
    names = tuple(source.path for source in scenario.sources)
    return Calibration(
        programs=names,
        calibrated=p_value >= SIGNIFICANCE,
        p_value=p_value,
        threshold=threshold,
        power=(power(names[0], log_bf[first], threshold), power(names[1], -log_bf[~first], threshold)),
        reliability=reliability(log_bf, first),
        resumed=resumed,
        runs=tuple(runs),
        problems=tuple(problems),
        settings=settings,
        hashes={"program": digest(*(source.hash for source in scenario.sources))},
    )
