"""The marginal likelihood of one Stan program."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, ClassVar

from pydantic import Field

from stanbf.core import progress
from stanbf.core.diagnostics import IMPOSSIBLE_VALUE, PRECISION_LIMIT
from stanbf.core.errors import InputError
from stanbf.core.files import digest
from stanbf.core.memory import remembered
from stanbf.core.options.base import Options, Words
from stanbf.core.options.estimates import USUAL_ESTIMATES, EstimateOptions
from stanbf.core.options.groups import PriorOptions, Settings
from stanbf.core.options.table import TableOptions
from stanbf.core.result import Result, package_versions
from stanbf.engine.draws import Draws
from stanbf.engine.model import ForeignModel, Model, point_out_unused_inits
from stanbf.engine.outputs import sizes_of_outputs
from stanbf.fit.checked import Checked, improper_error, prior_problems
from stanbf.fit.earlier import data_of, inspect_again, result_in, serves
from stanbf.fit.evidence import Evidence, fits_of
from stanbf.fit.nuts import fit_model
from stanbf.inputs.given_draws import read_draws, seed_for
from stanbf.inputs.programs import data_for, source_of
from stanbf.language.program import Program
from stanbf.language.source import Source
from stanbf.marglik.precision import error_left
from stanbf.marglik.problems import Problem, agree
from stanbf.posterior.correlations import correlations_of
from stanbf.posterior.estimates import estimates_of, meanings_in, point_out_unmatched, relabelled, require_known
from stanbf.posterior.fit import Fit
from stanbf.posterior.kept import kept_fit, name_of_fit
from stanbf.posterior.meaning import variables_of
from stanbf.priors.integral.constant import Prior


class EvidenceInput(Options):
    """A program, its data, and perhaps its draws."""

    in_order: ClassVar[tuple[str, ...]] = ("model", "data")

    model: Annotated[Any, Words("MODEL.stan", positional=True)] = Field(
        description="A Stan program. In Python, it may also be its text, a result that holds its fit, or a "
        "`bridgestan.StanModel`"
    )
    data: Annotated[Any, Words("DATA")] = Field(
        default=None, description="Stan's JSON, or a table. In Python, it may also be a mapping or a data frame"
    )
    draws: Annotated[Any, Words("CSV", many=True)] = Field(
        default=None,
        description="Those of an earlier fit, instead of sampling: CmdStan's files, or one table with a `.chain` "
        "column. In Python, they may also be a data frame, a `CmdStanMCMC` or an ArviZ DataTree",
    )


def evidence(
    given: EvidenceInput,
    reading: PriorOptions,
    table: TableOptions,
    settings: Settings,
    estimates: EstimateOptions = USUAL_ESTIMATES,
) -> Evidence:
    """Estimate a Stan program's marginal likelihood.

    Examples:
        With a uniform prior, each number of successes in 9 trials has a probability of 1/10.

        >>> import math, stanbf
        >>> project = stanbf.new("coin", "binomial")
        >>> uniform = {"prior_successes": 1, "prior_failures": 1, "p_min": 0, "p_max": 1}
        >>> result = stanbf.evidence("coin/binomial.stan", {"trials": 9, "successes": 2, **uniform}, seed=1)
        >>> round(math.exp(result.log_ml), 3)
        0.1
    """
    checked, draws = prepare(given, reading, table, settings)
    if checked.prior.improper:
        raise improper_error(checked.prior.improper, ", so this model has no marginal likelihood")
    if isinstance(checked.model, Model):
        require_known(estimates.parameters, variables_of(checked.model.program))
    result = estimate(checked, settings, draws=draws, estimates=estimates)
    point_out_unmatched(estimates.parameters, result.parameters)
    return result


def prepare(
    given: EvidenceInput, reading: PriorOptions, table: TableOptions, settings: Settings
) -> tuple[Checked, Draws | None]:
    """The model with its prior checked, and the user's own draws if there are any."""
    draws = None if given.draws is None else read_draws(given.draws)
    if hasattr(given.model, "lib_path"):
        if given.data is not None:
            raise InputError("a bridgestan.StanModel already holds its data.")
        prior = Prior("unknown" if reading.priors == "check" else "as-written")
        return Checked(ForeignModel.of(given.model), prior), draws
    if not isinstance(given.model, str | os.PathLike | Source | Result):
        kind = type(given.model).__name__
        raise InputError(f"the model must be a .stan file, a result or a bridgestan.StanModel, not `{kind}`.")
    program, earlier = Program.of(source_of(given.model)), result_in(given.model)
    point_out_unused_inits(settings, [program.source])
    seed = seed_for(program, draws, settings.seed)
    (data,) = data_for([program], [data_of(earlier, given.data)], table)
    return inspect_again(Model.of(program, data, seed), reading, reading.observed, earlier), draws


def estimate(
    checked: Checked,
    settings: Settings,
    *,
    draws: Draws | None = None,
    dense: bool = False,
    estimates: EstimateOptions = USUAL_ESTIMATES,
) -> Evidence:
    """Sample a model whose prior has been checked, bridge, and take off the prior's constant.

    Args:
        draws: Posterior draws to use instead of sampling.
        dense: Have the sampler adapt a full metric.
        estimates: Which parameters to summarise.
    """
    model, prior = checked.model, checked.prior
    hashes, versions = model.hashes, dict(package_versions())
    if isinstance(model, Model):
        versions["cmdstan"] = model.built.toolchain.version
        if model.program.draws_random_data():
            progress.say(
                f"{model.name} draws random transformed data. The answer is for those of seed {model.seed} alone."
            )
    # The prior's constant has an error of its own, which takes its share of a requested precision.
    wanted = settings.mcse and error_left(settings.mcse, prior.mcse)
    # Each model gets its own streams, for its chains too, so that the errors of two estimates are independent.
    seed = int(digest(str(settings.seed), *hashes.values())[:8], 16)
    own = settings.changed({"mcse": wanted})
    name = name_of_fit(model, settings, draws, dense, sorted(checked.observed), prior.status == "as-written")
    earlier = checked.earlier if checked.earlier and not draws and serves(checked.earlier, model, own) else None
    with model.density() as density:
        make = partial(fit_model, checked, density, own, draws, seed=seed, dense=dense, name=name)
        fit = (
            fits_of(earlier)[0]
            if earlier
            else remembered(partial(kept_fit, model.name, name, wanted, make), lambda: (name, wanted))
        )
        can_switch = fit.diagnostics and fit.diagnostics.labellings
        in_order, key = relabelled(density, fit.points) if can_switch else (None, None)
        fit = replace(fit, model=model, sizes=sizes_of_outputs(density), observed=checked.observed, relabelled=in_order)
    parameters, selection, fit = estimates_of(fit, estimates, ordered_by=key)
    return Evidence(
        model=model.name,
        name=checked.earlier.name if checked.earlier else "",
        log_ml=fit.log_integral - prior.log_constant,
        mcse=math.hypot(fit.mcse, prior.mcse),
        log_integral=fit.log_integral,
        log_integral_mcse=fit.mcse,
        up_to_constant=bool(prior.improper),
        prior=prior,
        diagnostics=fit.diagnostics,
        observations=checked.observations,
        reading=checked.reading,
        attempts=fit.attempts,
        given_draws=earlier.given_draws if earlier else draws is not None,
        table=model.data.table,
        parameters=parameters,
        correlations=correlations_of(fit, parameters),
        selection=selection,
        variables=meanings_in(fit, parameters),
        made_from=fit,
        problems=(*fit.problems, *prior_problems(prior), *_problems_of_the_sum(checked, fit, settings.mcse)),
        settings=earlier.settings if earlier else settings,
        hashes=hashes,
        versions=versions,
    )


def _problems_of_the_sum(checked: Checked, fit: Fit, wanted: float | None) -> Iterator[Problem]:
    """Those that show only once the prior's constant is taken off the integral."""
    log_ml, mcse = fit.log_integral - checked.prior.log_constant, math.hypot(fit.mcse, checked.prior.mcse)
    # This is a second check on every constant, since the probability of discrete data cannot be above 1.
    scored = checked.observations and checked.observations.scored
    is_probability = scored and scored.densities == 0 and checked.prior.status in ("normalised", "corrected")
    if is_probability and log_ml > IMPOSSIBLE_VALUE.limit and not agree(log_ml, mcse):
        yield IMPOSSIBLE_VALUE.found(log_ml=log_ml)
    if wanted and mcse > wanted and all(problem.code != PRECISION_LIMIT.code for problem in fit.problems):
        yield PRECISION_LIMIT.found(mcse=mcse, wanted=wanted, reason="because of the prior's constant")
