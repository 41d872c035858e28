"""Writing an analysis out in the forms that R and CmdStan read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stanbf.engine.stan_csv import as_stan_csv
from stanbf.errors import InputError
from stanbf.files import PathLike, write_tree
from stanbf.inference.evidence import Evidence, Run
from stanbf.inference.model import Model
from stanbf.result import Result


def export(result: Result, folder: PathLike) -> list[Path]:
    """Write NAME.stan, NAME.json and NAME-1.csv, ... for each program. No file is ever overwritten."""
    files: dict[str, str] = {}
    runs = runs_of(result)
    for (model, run), name in zip(runs, export_names([model.program.source.name for model, _ in runs]), strict=True):
        files[f"{name}.stan"] = model.program.source.self_contained()
        files[f"{name}.json"] = json.dumps(model.data.values, indent=1) + "\n"
        chains = as_stan_csv(run.integral.draws) if run.integral.draws else ()
        files |= {f"{name}-{chain}.csv": text for chain, text in enumerate(chains, 1)}
    if not files:
        raise InputError("there is nothing to export: no Stan program was run for this result.")
    return write_tree(folder, files)


def export_names(programs: Sequence[PathLike]) -> list[str]:
    """Each program's name without its ending. A name that has been used is numbered."""
    names: list[str] = []
    for program in programs:
        stem = name = Path(program).stem
        for copy in range(2, len(names) + 2):
            name = f"{stem}_{copy}" if name in names else name
        names.append(name)
    return names


def runs_of(result: Any) -> list[tuple[Model, Run]]:
    """Each Stan program that was run for a result."""
    if isinstance(result, Evidence):
        return [(result.run.model, result.run)] if result.run and isinstance(result.run.model, Model) else []
    return [found for model in getattr(result, "models", ()) for found in runs_of(model)]
