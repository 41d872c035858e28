"""The programs and the fits that R hands over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from stanbf.cli.r.values import draws_from_r, option_from_r, stan_data_from_r
from stanbf.comparison.result import Comparison
from stanbf.comparison.terms import pairs_in
from stanbf.core import progress
from stanbf.core.errors import InputError
from stanbf.core.options.base import as_tuple
from stanbf.core.options.table import TableOptions
from stanbf.core.result import Result
from stanbf.core.wording import Option
from stanbf.engine.draws import Draws, variable_of
from stanbf.engine.model import Model
from stanbf.engine.source import read_code, read_source
from stanbf.engine.workers import side_by_side
from stanbf.fit.evidence import Evidence, fits_of, models_of
from stanbf.inputs.given_draws import mismatch, read_draws
from stanbf.inputs.programs import data_for
from stanbf.language.aliases import aliases_in, naming_lines
from stanbf.language.program import Program
from stanbf.posterior.estimates import variable_in

_OF_THE_SAMPLER = ("chains", "samples", "warmup", "adapt_delta", "max_treedepth", "inits")


@dataclass
class GivenModel:
    """A program, with whatever else R has of it.

    Attributes:
        notes: To be shown with its result.
        shown: If there are any, these values are its estimates, in this order.
        from_brms: The formula and the family of a brms fit. Such a fit holds its data, so they cannot be the wrong ones.
    """

    program: Program
    data: Any
    draws: Draws | None
    notes: list[str]
    shown: list[str]
    from_brms: str | None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "GivenModel":
        """It has a `path`, or else a `name` and `code`, and perhaps `names` for its values."""
        names, draws = given.get("names") or {}, given.get("draws")
        if "path" in given:
            source = read_source(given["path"])
        else:
            source = read_code(f"{given['code']}\n{naming_lines(names)}", given["name"])
        program, data = Program.of(source), option_from_r(given.get("data"))
        data = stan_data_from_r(data, program) if isinstance(data, dict) else data
        draws = read_draws(draws_from_r(draws) if isinstance(draws, dict) else draws) if draws else None
        notes, shown = list(given.get("notes", ())), list(given.get("shown", ()))
        return cls(program, data, draws, notes, shown, given.get("from_brms"))

    def drop_unusable_draws(self, options: dict[str, Any]) -> None:
        """Have the model sampled again if its fit cannot serve, or if the options say how to sample."""
        if not self.draws:
            return
        source = self.program.source
        if self.data is None and source.inputs:
            raise InputError(f"the fit `{source.name}` does not hold its data. Give them with {Option('data')}.")
        (data,) = data_for([self.program], [self.data], TableOptions())
        model, kept = Model.of(self.program, data, 1), set(self.draws.columns)
        with model.density() as density:
            lacking = ", ".join(dict.fromkeys(variable_of(name) for name in density.names if name not in kept))
        if lacking:
            fault = f"kept no draws of {lacking}"
        elif chosen := [name for name in _OF_THE_SAMPLER if name in options]:
            fault = f"was made before `{chosen[0]}` was given"
        elif self.from_brms and mismatch(self.draws, model):
            fault = "has an lp__ that its program does not give, as when a chain sticks where Stan loses its precision"
        else:
            return
        progress.say(f"{source.name} {fault}, so stanbf uses draws of its own.")
        self.notes.append(f"The fit {fault}, so the model was sampled again.")
        self.draws = None


def as_options(models: Sequence[GivenModel | Result], options: dict[str, Any], command: str) -> dict[str, Any]:
    """The options that stand for these models. A program with no data takes those of the first model that has some."""
    programs = [each for each in models if isinstance(each, GivenModel)]
    data = [each.data if isinstance(each, GivenModel) else _data_of(each) for each in models]
    for each in programs:
        if each.data is None and not each.draws:
            each.data = next((own for own in data if own is not None), None)
    side_by_side(lambda each: each.drop_unusable_draws(options), programs)
    items = [each.program.source if isinstance(each, GivenModel) else each for each in models]
    # A comparison takes a result as finished, and so wants no data for it.
    needing = programs if command == "compare" else models
    data = [each.data if isinstance(each, GivenModel) else _data_of(each) for each in needing]
    draws = [each.draws if isinstance(each, GivenModel) else None for each in needing]
    found: dict[str, Any] = {"model": items[0], "models": items}
    is_for_one = command not in ("compare", "sensitivity")
    if programs:
        found["data"] = data[0] if is_for_one else data
    if any(draws):
        found["draws"] = draws[0] if is_for_one else draws
    if options.get("parameters") and programs:
        aliases = [pair for each in programs for pair in aliases_in(each.program.source).items()]
        # `r_subject` stands for all of `r_subject[1,Intercept]` and the rest.
        own = (
            [value for alias, value in aliases if name in (alias, alias.partition("[")[0])] or [name]
            for name in as_tuple(options["parameters"])
        )
        found["parameters"] = list(dict.fromkeys(name for names in own for name in names))
    if options.get("terms") and len(terms := as_tuple(options["terms"])) == len(models):
        found["terms"] = list(map(_with_coefficients, terms, models))
    return found


def _with_coefficients(text: str, model: GivenModel | Result) -> str:
    """A model's terms, each with the value that has its name in brms."""
    aliases = aliases_in(model.program.source) if isinstance(model, GivenModel) else {}
    pairs = ((term, aliases.get(value or term, value)) for term, value in pairs_in(str(text)))
    return ", ".join(f"{term}={value}" for term, value in pairs) or "-"


def _data_of(result: Result) -> Any:
    return next((fit.model.data for fit in fits_of(result)), None)


def described(result: Result, known: Sequence[GivenModel]) -> Result:
    """With R's notes, and without the estimates of values that are internal to brms."""
    if not known or not models_of(result):
        return result
    models = tuple(_described(each, known) for each in models_of(result))
    if isinstance(result, Comparison) and all(each.shown for each in known):
        result = replace(result, averaged=tuple(each for each in result.averaged if _is_shown(each.sources, known)))
    return models[0] if isinstance(result, Evidence) else replace(result, models=models)  # type: ignore[call-arg]


def _is_shown(sources: Sequence[str | None], known: Sequence[GivenModel]) -> bool:
    return any(source in each.shown for source in sources for each in known)


def _described(fitted: Evidence, known: Sequence[GivenModel]) -> Evidence:
    sources = [fit.model.program.source for fit in fits_of(fitted) if isinstance(fit.model, Model)]
    given = next((each for each in known if each.program.source in sources), None)
    if given and given.shown and fitted.selection and not fitted.selection.chosen:
        found, variables = {each.name: each for each in fitted.parameters}, set(map(variable_in, given.shown))
        left_out = {name: size for name, size in fitted.selection.left_out.items() if name in variables}
        fitted = replace(
            fitted,
            parameters=tuple(found[name] for name in given.shown if name in found),
            correlations=(),
            selection=replace(fitted.selection, left_out=left_out),
        )
    return replace(fitted, notes=tuple(given.notes) or None, from_brms=given.from_brms) if given else fitted
