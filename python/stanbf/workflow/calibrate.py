"""Simulation-based calibration of a Bayes factor (Schad et al., 2023)."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from stanbf import progress
from stanbf.engine.cache import cache_dir
from stanbf.errors import InputError
from stanbf.files import PathLike, digest
from stanbf.result import Problem, Result
from stanbf.settings import Options, Settings, require_choice, require_whole
from stanbf.workflow.built_in import Design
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
    priors: str = "check",
    observed: Collection[str] = (),
    n: int | None = None,
    kappa: float = 1.0,
    nuisance: str = "reference",
    p0: float = 0.5,
    prior: Sequence[float] = (1.0, 1.0),
    faces: int = 6,
    alpha: float = 1.0,
    **options: Unpack[Options],
) -> Calibration:
    """Draw a model, simulate data from its prior, estimate the Bayes factor, and test for calibration.

    `models` is a built-in test's name, with the sample size `n` and that test's priors; or two `.stan` files
    with a `simulator`. Evidence is compelling from a Bayes factor of `threshold`. `scheduler` is the address of
    a Dask cluster. Finished runs are kept in the folder `journal`. The seed is 1 unless given, so a rerun resumes.
    """
    seed = options.get("seed")
    settings = Settings.of({**options, "seed": 1 if seed is None else seed})
    require_whole("--runs", runs, 2, MAX_RUNS)
    require_choice("--priors", priors, "check", "as-written")
    if not 1 < threshold < np.inf:
        raise InputError(f"--threshold must be a Bayes factor above 1, not {threshold}.")
    if len(models) == 2 and simulator is not None and n is None:
        scenario = users_scenario(models, simulator)
    elif len(models) == 1 and simulator is None and n is not None:
        scenario = built_in_scenario(str(models[0]), Design(n, kappa, nuisance, p0, prior, faces, alpha))
        priors = "as-written"
    else:
        raise InputError("give a built-in test with --n, or two .stan files with --simulator.")

    kept = Journal(Path(journal) if journal else cache_dir() / "runs")
    truths = (np.random.default_rng([settings.seed, 0]).random(runs) < 0.5).astype(int).tolist()
    answers: dict[int, Answer] = {}
    resumed = []
    with progress.step(f"Calibrating over {runs} runs", long=True) as report:

        def unfinished() -> Iterator[Job]:
            for number, truth in enumerate(truths):
                job = _job(scenario, number, truth, settings, priors, tuple(observed))
                if answer := kept.find(job):
                    answers[number] = answer
                    resumed.append(number)
                else:
                    yield job

        def keep(job: Job, answer: Answer) -> None:
            kept.add(job, answer)
            answers[job.number] = answer
            report(len(answers) / runs)
            if len(answers) >= min(_EARLY_FAILURES, runs) and all(each.error for each in list(answers.values())):
                raise InputError(f"every run so far has failed: {answer.error}")

        if scheduler:
            run_on_dask(unfinished(), keep, scheduler)
        else:
            run_locally(unfinished(), keep)
    simulations = [Simulation(**vars(answers[number]), truth=truth) for number, truth in enumerate(truths)]
    return _summarise(scenario, simulations, threshold, len(resumed), settings)


def _job(
    scenario: Scenario, number: int, truth: int, settings: Settings, priors: str, observed: tuple[str, ...]
) -> Job:
    rng = np.random.default_rng([settings.seed, 1, number])
    data, tuning = scenario.draw(truth, rng)
    tuned = {key: value for key, value in tuning.items() if getattr(settings, key) is None}
    return Job(
        number, scenario.sources, data, replace(settings, seed=int(rng.integers(2**31)), **tuned), priors, observed
    )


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
