"""Draws that were made elsewhere, and which of several programs they belong to."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from stanbf.core import progress
from stanbf.core.errors import InputError
from stanbf.core.files import PathLike
from stanbf.core.options.table import FileOptions
from stanbf.core.wording import Option
from stanbf.engine.draws import Draws, from_cmdstanpy, from_datatree
from stanbf.engine.draws_table import CHAIN, from_table
from stanbf.engine.model import Model
from stanbf.engine.stan_csv import read_config, read_stan_csv
from stanbf.engine.unconstrain import unconstrain
from stanbf.inputs.names import Label, place_of, said_of
from stanbf.language.program import Program

_HOW_TO_LABEL = f"Say whose files are whose, as in {Option('draws', 'NAME=fit-*.csv')}."


def read_draws(draws: Any) -> Draws:
    """Those of one fit: CmdStan's files, a table, a CmdStanMCMC or a DataTree."""
    if isinstance(draws, Draws):
        return draws
    if hasattr(draws, "groupby") and hasattr(draws, "columns"):
        return from_table(draws, "the data frame of draws")
    files = [draws] if isinstance(draws, str | os.PathLike) else from_cmdstanpy(draws) or draws
    if isinstance(files, Sequence):
        return _read_table(files[0]) if len(files) == 1 and not read_config(files[0]) else read_stan_csv(files)
    if not hasattr(draws, "groups"):
        raise InputError(
            f"draws must be CSV files, a table, a CmdStanMCMC or a DataTree, not `{type(draws).__name__}`."
        )
    return from_datatree(draws)


def _read_table(path: PathLike) -> Draws:
    """A column of text can be no parameter, and is left out."""
    import pandas as pd

    from stanbf.tables.read import read_table

    table = read_table(path, (CHAIN,), FileOptions())
    # A generated quantity may be infinite, which `numbers` would refuse.
    columns = {
        table.names[place]: own.to_numpy()
        if (own := table.frame.iloc[:, place]).dtype == float
        else table.numbers(place)
        for place in table.numeric_places()
    }
    return from_table(pd.DataFrame(columns), str(path))


def seed_for(program: Program, draws: Draws | None, seed: int) -> int:
    """The seed of the program's transformed data, which must be the one that any draws were made under."""
    if draws and "lp__" not in draws.columns and program.draws_random_data():
        raise InputError("the transformed data are random, and the draws have no `lp__` to check them by.")
    return seed if draws is None or draws.seed is None else draws.seed


def labelled_files(words: Iterable[PathLike]) -> list[tuple[str | None, str]]:
    """Each file, with the name of its model if it was given as NAME=PATTERN. A shell leaves such a pattern alone."""
    files: list[tuple[str | None, str]] = []
    for word in map(str, words):
        name, equals, pattern = word.partition("=")
        if not equals or Path(word).exists():
            name, pattern = "", word
        pattern = os.path.expanduser(pattern)  # noqa: PTH111
        matches = [] if Path(pattern).exists() else sorted(glob.glob(pattern))  # noqa: PTH207
        files += [(name or None, path) for path in matches or [pattern]]
    return files


def draws_for_each(given: Any, models: Mapping[int, Model], names: list[str], labels: list[Label]) -> dict[int, Draws]:
    """The draws of each program that has parameters, by its place in the comparison. None asks for sampling."""
    if not models:
        raise InputError(f"{Option('draws')} are for programs, and these models are all finished results.")
    columns = {}
    for place, model in models.items():
        with said_of(names[place]), model.density() as density:
            columns[place] = set(density.names) if density.dimension else set()
    with_parameters = [place for place in models if columns[place]]
    items = list(given) if isinstance(given, list | tuple) else [given]
    if isinstance(given, Mapping) and not hasattr(given, "groups"):
        fits = {place_of(str(name), names, labels, "draws"): fit for name, fit in given.items()}
    elif all(isinstance(item, str | os.PathLike) for item in items):
        fits = defaultdict(list)
        for name, path in labelled_files(items):
            owner = place_of(name, names, labels, "draws") if name else _owner(path, models, columns, names)
            fits[owner].append(path)
    else:
        readings = (range(len(names)), list(models), with_parameters)
        places = next((each for each in readings if len(each) == len(items)), None)
        if places is None:
            raise InputError(
                f"{Option('draws')} needs one fit for each of the {len(models)} programs, not {len(items)}."
            )
        fits = dict(zip(places, items, strict=True))
    if finished := [place for place, fit in fits.items() if place not in models and fit is not None]:
        raise InputError(f"{names[finished[0]]} is a finished result, so it takes no draws.")
    if missing := [place for place in with_parameters if place not in fits]:
        raise InputError(
            f"none of the draws are from {names[missing[0]]}. Give its files too, or use its saved result."
        )
    found = {}
    for place in (place for place in with_parameters if fits[place] is not None):
        with said_of(names[place]):
            fit = fits[place]
            found[place] = read_draws([path for _, path in labelled_files([fit])] if isinstance(fit, str) else fit)
    return found


def _owner(path: str, models: Mapping[int, Model], columns: dict[int, set[str]], names: list[str]) -> int:
    """The program whose parameters a file has and whose density its `lp__` follows. The header settles a tie."""
    config = read_config(path)
    same_name = [place for place, model in models.items() if _name_in_cmdstan(model) == config.get("model")]
    without_parameters = [place for place in models if not columns[place]]
    if without_parameters and config.get("algorithm") == "fixed_param":
        return without_parameters[0]
    with progress.step(f"Matching {Path(path).name}"):
        chain = read_draws(path)
        candidates = [place for place in models if columns[place] and columns[place] <= set(chain.columns)]
        faults = {place: mismatch(chain, models[place]) for place in candidates}
    fitting = [place for place in candidates if not faults[place]]
    fitting = fitting or [place for place in same_name if place in without_parameters][:1]
    if len(fitting) > 1:
        fitting = [place for place in fitting if place in same_name] or fitting
    if len(fitting) > 1:
        raise InputError(f"{path} fits both {names[fitting[0]]} and {names[fitting[1]]}. {_HOW_TO_LABEL}")
    if not fitting:
        nearest = max(candidates, key=lambda place: (place in same_name, len(columns[place])), default=None)
        why = "It lacks a parameter of each." if nearest is None else f"For {names[nearest]}, {faults[nearest]}"
        raise InputError(f"{path} is from none of these programs under their data.\n{why}")
    return fitting[0]


def mismatch(chain: Draws, model: Model) -> str:
    """Why the draws are not this model's. Empty if they are."""
    with replace(model, seed=seed_for(model.program, chain, model.seed)).density() as density:
        try:
            unconstrain(chain, density, np.random.default_rng(0))
        except InputError as error:
            return error.unworded
    return ""


def _name_in_cmdstan(model: Model) -> str:
    return re.sub(r"\W", "_", Path(model.name).stem) + "_model"
