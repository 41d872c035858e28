"""Bayes factors and posterior probabilities among two or more models."""

import math
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from scipy.special import softmax

from stanbf.engine.data import Data, DataLike, read_data
from stanbf.engine.source import read_source
from stanbf.engine.workers import side_by_side
from stanbf.errors import InputError
from stanbf.files import digest
from stanbf.inference.checked import Checked, as_names, inspect
from stanbf.inference.comparable import require_comparable
from stanbf.inference.evidence import Evidence, estimate
from stanbf.inference.model import Model
from stanbf.inference.outdated import brought_up_to_date
from stanbf.language.program import Program
from stanbf.language.source import Source
from stanbf.result import Result, read_result
from stanbf.settings import Options, Settings, require_choice, require_positive


@dataclass(frozen=True, kw_only=True)
class Contender(Evidence):
    """A model in a comparison. `log_bf` is against the most likely model."""

    prior_probability: float
    posterior_probability: float
    posterior_probability_mcse: float
    log_bf: float
    log_bf_mcse: float


@dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """`log_bf10` is for the first model against the second."""

    log_bf10: float
    mcse: float
    models: tuple[Contender, ...]


def compare(
    *models: Any,
    data: DataLike | Sequence[DataLike] = None,
    prior_probabilities: Sequence[float] | None = None,
    priors: str = "check",
    observed: Collection[str] = (),
    same_observations: bool = False,
    **options: Unpack[Options],
) -> Comparison:
    """Compare `.stan` files, results of `evidence`, and such results saved as `.json`, in any mixture.

    `data` is one file or mapping for all the programs, or a list with one for each. `prior_probabilities` may
    be weights. `same_observations` vouches for observations that look different. See `evidence` for the rest.
    """
    settings = Settings.of(options)
    require_choice("--priors", priors, "check", "as-written")
    given = [item for model in models for item in (model if isinstance(model, list | tuple) else [model])]
    files = list(data) if isinstance(data, Sequence) and not isinstance(data, str) else [data]
    named = as_names(observed)
    entries = [entry for item in given for entry in _entries(item, files, named)]
    weights = _weights(prior_probabilities, len(entries))

    programs = {place: Program.of(entry) for place, entry in enumerate(entries) if isinstance(entry, Source)}
    datasets = dict(zip(programs, _datasets(files, list(programs.values()), len(entries)), strict=True))
    known = {name for program in programs.values() for name in program.inputs_and_parameters()}
    if programs and (unknown := sorted(named - known)):
        raise InputError(f"--observed {unknown[0]}: no program's data block has such a variable.")

    def prepare(place: int) -> Checked | Evidence:
        if isinstance(entry := entries[place], Evidence):
            return entry
        model = Model.of(programs[place], datasets[place], settings.seed)
        return inspect(model, priors, named & model.program.inputs_and_parameters())

    prepared = side_by_side(prepare, range(len(entries)))
    for first, second in combinations(prepared, 2):
        require_comparable(first, second, same_observations)
    each = replace(settings, mcse=settings.mcse and settings.mcse / math.sqrt(2))
    results = side_by_side(lambda item: item if isinstance(item, Evidence) else estimate(item, each), prepared)
    return _tabulate(results, weights, settings if programs else None)


def _entries(item: Any, datasets: list[DataLike], observed: set[str]) -> Sequence[Source | Evidence]:
    folder = Path()
    if isinstance(item, str | os.PathLike):
        folder = Path(item).parent
        if Path(item).suffix.lower() == ".json":
            item = read_result(item, Comparison, Evidence, expected="a saved result of `evidence` or `compare`")
        else:
            item = read_source(item)
    if not isinstance(item, Source | Evidence | Comparison):
        raise InputError(f"a model must be a .stan file or a result of `evidence`, not a {type(item).__name__}.")
    if isinstance(item, Source):
        return [item]
    results = item.models if isinstance(item, Comparison) else [item]
    return [brought_up_to_date(result, folder, datasets, observed) for result in results]


def _weights(probabilities: Sequence[float] | None, count: int) -> list[float]:
    if count < 2:
        raise InputError("a comparison needs two or more models.")
    weights = [1.0] * count if probabilities is None else list(probabilities)
    if len(weights) != count:
        raise InputError(f"--prior-probabilities needs one value for each of the {count} models.")
    for weight in weights:
        require_positive("each of --prior-probabilities", weight)
    return [weight / sum(weights) for weight in weights]


def _datasets(given: list[DataLike], programs: list[Program], models: int) -> list[Data]:
    if len(given) not in (1, len(programs)) and (programs or len(given) != models):
        raise InputError(f"--data needs one file, or one for each of the {len(programs)} programs, not {len(given)}.")
    return [read_data(given[place % len(given)], program.source.inputs) for place, program in enumerate(programs)]


def _tabulate(results: list[Evidence], weights: list[float], settings: Settings | None) -> Comparison:
    log_ml, errors = np.array([[result.log_ml, result.mcse] for result in results]).T
    probabilities, best = softmax(log_ml + np.log(weights)), int(np.argmax(log_ml))
    # The delta method: d p_i / d log_ml_j = p_i ([i = j] - p_j).
    slopes = probabilities[:, None] * (np.eye(len(results)) - probabilities)
    contenders = tuple(
        Contender(
            **{part.name: getattr(result, part.name) for part in fields(Evidence)},
            prior_probability=weights[place],
            posterior_probability=float(probabilities[place]),
            posterior_probability_mcse=float(np.linalg.norm(slopes[place] * errors)),
            log_bf=float(log_ml[place] - log_ml[best]),
            log_bf_mcse=0.0 if place == best else math.hypot(errors[place], errors[best]),
        )
        for place, result in enumerate(results)
    )
    return Comparison(
        log_bf10=float(log_ml[0] - log_ml[1]),
        mcse=math.hypot(errors[0], errors[1]),
        models=contenders,
        **combined(results, settings),
    )


def combined(results: Sequence[Evidence], settings: Settings | None) -> dict[str, Any]:
    """The fields of `Result` for something that is made from several estimates."""
    return {
        "reliable": all(result.reliable for result in results),
        "problems": tuple(problem.of(result.model) for result in results for problem in result.problems),
        "settings": settings,
        "hashes": {key: digest(*(result.hashes.get(key, "") for result in results)) for key in ("program", "data")},
        "versions": {name: version for result in results for name, version in result.versions.items()},
    }
