"""The R package's function for each command, with its help, from the same records as the flags."""

import inspect
import re
import textwrap
from collections.abc import Iterator

from pydantic.fields import FieldInfo

from stanbf.commands import COMMANDS, command
from stanbf.core.options.keywords import choices_of, explanation, groups_of
from stanbf.core.wording import in_r

_WIDTH = 120
_FOR_A_SHELL = ("demo", "new", "check", "calibrate", "setup")
_IN_ORDER = {"hypothesis": ("model", "test")}
_OF_A_TABLE = "A data frame, or the name of a CSV, TSV, xlsx, sav or dta file."
_OF_A_MODEL = "A fit from brms, cmdstanr or rstan, or a Stan program. See [stanbf_models]."
_OF_A_PROGRAM = "A named list, a data frame, or the name of a file. A brms fit and a result have their own."
# What R takes for these is not what a shell does.
_IN_R = {
    "model": _OF_A_MODEL,
    "models": "Fits from brms, cmdstanr or rstan, or Stan programs, which may be named. See [stanbf_models].",
    "draws": "For a program, those of an earlier fit: CmdStan's files, or a data frame with a `.chain` column.",
    "formula": "In the notation of lme4, such as `y ~ a * b + (1 + a | subject) + (1 | item)`.",
    "seed": "Makes the result repeatable. By default, one is drawn with R's generator, and is recorded.",
    "vary": "A variable of the data, alone or with its values, as in `list(scale = c(0.5, 1, 2))`.",
    "widen": 'A parameter, such as `"x"`, or that with factors for its prior\'s scale, as in `list(x = c(0.5, 2))`.',
    "levels": 'The labels of some columns in order, from the lowest, as in `list(rating = c("poor", "good"))`.',
    "only": 'Use only the rows that have one of these values, as in `list(arm = c("drug", "placebo"))`.',
    "prior_probabilities": "One probability or weight for each model, in order or by name. By default they are equal.",
    "terms": "Each model's terms, for inclusion Bayes factors and averaged coefficients, in order or by name, as in "
    '`list(full = c("age", "dose"), null = NULL)`.',
    "set": 'Further data, or the columns for a variable, as in `list(scale = 2, y = "time")`.',
}


def wrappers() -> str:
    """The text of r/R/commands.R."""
    functions = ("\n".join(_wrapper(name)) for name in COMMANDS if name not in _FOR_A_SHELL)
    return "\n\n".join(["# `make generated` writes this file from the options of each command.", *functions]) + "\n"


def _wrapper(name: str) -> Iterator[str]:
    groups = groups_of(function := command(name))
    fields = {option: field for group in groups for option, field in group.model_fields.items()}
    in_order = [option.lstrip("*") for option in _IN_ORDER.get(name, groups[0].in_order)]
    fields = {option: fields[option] for option in in_order} | fields
    takes_models = bool({"model", "models"} & fields.keys())
    yield from (f"#' {(inspect.getdoc(function) or '').splitlines()[0].rstrip('.')}", "#'")
    for option, field in fields.items():
        line = f"@param {'...' if option == 'models' else option} {_help(option, field, takes_models)}"
        yield from textwrap.wrap(line, _WIDTH, initial_indent="#' ", subsequent_indent="#'   ", break_on_hyphens=False)
    yield from ("#' @return A [stanbf_result].", "#' @export", f"bf_{name} <- function(")
    arguments = ", ".join(_argument(option, field).replace(" ", "\0") for option, field in fields.items())
    yield from (f"  {line}".replace("\0", " ") for line in textwrap.wrap(arguments, _WIDTH - 2, break_on_hyphens=False))
    yield from (") {", f'  run_command("{name}", environment(), sys.call())', "}")


def _argument(option: str, field: FieldInfo) -> str:
    if field.is_required():
        return "..." if option == "models" else option
    return f"{option} = {in_r(None if field.default_factory else field.default)}"


def _help(option: str, field: FieldInfo, takes_models: bool) -> str:
    if option == "data" and takes_models:
        return f"{_OF_A_PROGRAM} For several models, it may be an unnamed list with one set for each."
    if option in _IN_R or "standard input" in str(field.description):
        return _IN_R.get(option, _OF_A_TABLE)
    text = re.sub(r" \(default .*\)\.$", ".", explanation(field)).partition(" In Python")[0]
    # Outside code, roxygen would take `b[2]` for a link.
    text = re.sub(r"(`[^`]*`)|([][])", lambda found: found[1] or f"\\{found[2]}", text)
    choices = ", ".join(f'`"{choice}"`' for choice in choices_of(field.annotation))
    return f"{text} One of {choices}." if choices else text
