"""Writing an analysis out in the forms that R and CmdStan read."""

import json
from collections.abc import Sequence
from pathlib import Path

from stanbf.core.errors import InputError
from stanbf.core.files import PathLike, write_tree
from stanbf.core.result import Result
from stanbf.engine.draws_table import as_table
from stanbf.engine.model import Model
from stanbf.engine.stan_csv import as_stan_csv
from stanbf.fit.evidence import Evidence, fits_of, models_of
from stanbf.language.constants import with_every_constant
from stanbf.workflow.templates import template

SCRIPT = "bridgesampling.R"


def export(result: Result, folder: PathLike) -> list[Path]:
    """Write NAME.stan, NAME.json and NAME-1.csv, ... for each program that was run. No file is ever overwritten.

    The programs keep every constant and have their priors normalised. A script gives them to R's bridgesampling.
    Draws that did not come from CmdStan's files go into one table, NAME-draws.csv.

    Args:
        result: That of `evidence`, `compare` or a built-in test.
        folder: It is made if it does not exist.

    Examples:
        >>> import stanbf
        >>> [path.name for path in stanbf.export(stanbf.binomial(5, 5, chains=1), "for-r")][:4]
        ['binomial.stan', 'binomial.json', 'binomial-1.csv', 'binomial_null.stan']
    """
    files: dict[str, str] = {}
    fitted = [
        (each, fit, fit.model) for each in models_of(result) for fit in fits_of(each) if isinstance(fit.model, Model)
    ]
    if not fitted:
        raise InputError(f"there is nothing to export: {_why_nothing(result)}.")
    names = export_names([model.program.source.name for *_, model in fitted])
    for (evidence, fit, model), name in zip(fitted, names, strict=True):
        files[f"{name}.stan"] = with_every_constant(model.program, evidence.prior.log_constant)
        files[f"{name}.json"] = json.dumps(model.data.values, indent=1) + "\n"
        if fit.chains and fit.chains.comments:
            chains = as_stan_csv(fit.completed(fit.chains))
            files |= {f"{name}-{chain}.csv": text for chain, text in enumerate(chains, 1)}
        elif fit.chains:
            files[f"{name}-draws.csv"] = as_table(fit.completed(fit.chains))
    files[SCRIPT] = template(
        SCRIPT,
        log_ml=template("log_ml.R"),
        names=", ".join(json.dumps(name, ensure_ascii=False) for name in names),
        values=", ".join(f"{each.log_ml:.10g}" for each, *_ in fitted),
        allowed=f"{5 * max(each.mcse for each, *_ in fitted) + 1e-6:.2g}",
    )
    return write_tree(folder, files)


def _why_nothing(result: Result) -> str:
    models = [result] if isinstance(result, Evidence) else getattr(result, "models", None)
    if models is None:
        return f"it takes a result of `evidence`, `compare` or a built-in test, not `{type(result).__name__}`"
    if fits_of(result):
        return "a bridgestan.StanModel does not hold its program"
    if models:
        return "a saved result keeps no programs, data or draws. Run the analysis again, and export that"
    return "no Stan program was run for this result"


def export_names(programs: Sequence[PathLike]) -> list[str]:
    """Each program's name without its ending. A name that has been used is numbered."""
    names: list[str] = []
    for program in programs:
        stem = name = Path(program).stem
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem}_{copy}"
        names.append(name)
    return names
