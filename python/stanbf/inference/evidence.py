"""The marginal likelihood of one Stan program."""

import math
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Unpack

from stanbf.engine.data import DataLike
from stanbf.engine.draws import Draws, from_cmdstanpy, from_datatree
from stanbf.engine.sampling import sample
from stanbf.engine.source import read_source
from stanbf.engine.stan_csv import read_stan_csv
from stanbf.errors import InputError
from stanbf.files import digest
from stanbf.inference.checked import Checked, improper_error, inspect, prior_problems
from stanbf.inference.integral import FitDiagnostics, Integral, integrate
from stanbf.inference.model import ForeignModel, Model
from stanbf.language.program import Program
from stanbf.priors.integral.constant import Prior
from stanbf.priors.reading import Reading
from stanbf.priors.scored.observations import Observations
from stanbf.result import Omitted, Problem, Result, Unsaved, agree, package_versions
from stanbf.settings import Options, Settings, require_choice


@dataclass(frozen=True)
class Run:
    """What an estimate was made from. It is not saved with the result."""

    model: Model | ForeignModel
    integral: Integral


@dataclass(frozen=True, kw_only=True)
class Evidence(Result):
    """log_ml = log_integral - prior.log_constant. With an improper prior, it holds only up to a constant."""

    model: str
    log_ml: float
    mcse: float
    log_integral: float
    log_integral_mcse: float
    up_to_constant: bool
    prior: Prior
    diagnostics: FitDiagnostics | None
    observations: Observations | None
    #: Absent for a model without its source, and in results saved by 0.1.0.
    reading: Omitted[Reading] = None
    run: Unsaved[Any] = field(default=None, repr=False, compare=False)

    @cached_property
    def fit(self) -> Any:
        """The posterior draws as an ArviZ DataTree. None with no parameters, and for a loaded result."""
        draws = self.run and self.run.integral.draws
        return draws.to_datatree() if draws else None


def evidence(
    model: Any,
    data: DataLike = None,
    *,
    draws: Any = None,
    priors: str = "check",
    observed: Collection[str] = (),
    **options: Unpack[Options],
) -> Evidence:
    """The log marginal likelihood of a `.stan` file, or of a `bridgestan.StanModel` with its draws.

    `data` is a Stan JSON file or a mapping. `draws` are CmdStan CSV files, a CmdStanMCMC or an ArviZ DataTree;
    without them, the program is sampled. With `priors="check"`, the prior is normalised. `observed` names
    the observations where the program leaves that unclear, and all other data are then settings.
    """
    settings = Settings.of(options)
    require_choice("--priors", priors, "check", "as-written")
    given = None if draws is None else _read_draws(draws)
    if isinstance(model, str | os.PathLike):
        program = Program.of(read_source(model))
        if given and "lp__" not in given.columns and program.draws_random_data():
            raise InputError("the transformed data are random, and the draws have no `lp__` to check them by.")
        seed = settings.seed if given is None or given.seed is None else given.seed
        checked = inspect(Model.of(program, data, seed), priors, observed)
    elif not hasattr(model, "lib_path"):
        raise InputError(f"the model must be a .stan file or a bridgestan.StanModel, not a {type(model).__name__}.")
    elif data is not None:
        raise InputError("a bridgestan.StanModel already holds its data.")
    else:
        checked = Checked(ForeignModel.of(model), Prior("unknown" if priors == "check" else "as-written"))
    if checked.prior.improper:
        raise improper_error(checked.prior.improper, ", so this model has no marginal likelihood")
    return estimate(checked, settings, draws=given)


def estimate(checked: Checked, settings: Settings, *, draws: Draws | None = None, dense: bool = False) -> Evidence:
    model, prior = checked.model, checked.prior
    hashes, versions = model.hashes, dict(package_versions())
    if isinstance(model, Model):
        versions["cmdstan"] = model.built.toolchain.version
    source = draws or (isinstance(model, Model) and partial(sample, model.built, model.data, dense=dense))
    # The prior's constant has an error of its own, which takes its share of a requested precision.
    wanted = settings.mcse and math.sqrt(max(settings.mcse**2 - prior.mcse**2, settings.mcse**2 / 4))
    # Each model gets its own stream, so that the errors of two estimates are independent.
    seed = int(digest(str(settings.seed), *hashes.values())[:8], 16)
    with model.density() as density:
        integral = integrate(density, source or _no_sampler, replace(settings, mcse=wanted), seed)
    mcse, problems = math.hypot(integral.mcse, prior.mcse), [*integral.problems, *prior_problems(prior)]
    problems += _impossible_value(checked, integral.log_value - prior.log_constant, mcse)
    if settings.mcse and mcse > settings.mcse and all(problem.code != "precision_limit" for problem in problems):
        message = f"the error is {mcse:.2g}, not the {settings.mcse:.2g} asked for, because of the prior's constant."
        problems.append(Problem("precision_limit", message))
    return Evidence(
        model=model.name,
        log_ml=integral.log_value - prior.log_constant,
        mcse=mcse,
        log_integral=integral.log_value,
        log_integral_mcse=integral.mcse,
        up_to_constant=bool(prior.improper),
        prior=prior,
        diagnostics=integral.diagnostics,
        observations=checked.observations,
        reading=checked.reading,
        run=Run(model, integral),
        problems=tuple(problems),
        settings=settings,
        hashes=hashes,
        versions=versions,
    )


def _impossible_value(checked: Checked, log_ml: float, mcse: float) -> list[Problem]:
    """A second check on every constant: the probability of discrete data cannot be above 1."""
    scored = checked.observations and checked.observations.scored
    is_probability = scored and scored.densities == 0 and checked.prior.status in ("normalised", "corrected")
    if not is_probability or log_ml <= 0 or agree(log_ml, mcse):
        return []
    message = (
        f"the observations are discrete, yet their log probability comes out as {log_ml:.3g}, above 0. The likelihood "
        "has a wrong constant, or a term has the wrong role: see `stanbf explain`."
    )
    return [Problem("impossible_value", message)]


def _no_sampler(_: Settings) -> Draws:
    raise InputError("a bridgestan.StanModel has no sampler. Give its posterior draws with `draws`.")


def _read_draws(draws: Any) -> Draws:
    files = [draws] if isinstance(draws, str | os.PathLike) else from_cmdstanpy(draws) or draws
    if isinstance(files, Sequence):
        return read_stan_csv(files)
    if not hasattr(draws, "groups"):
        raise InputError(f"draws must be CSV files, a CmdStanMCMC or a DataTree, not a {type(draws).__name__}.")
    return from_datatree(draws)
