"""The priors of a result's programs, as `explain` reads them, with the values of their settings."""

import re
from collections.abc import Iterator

from stanbf.core.result import Result
from stanbf.describe.document import Section, without_empty_columns
from stanbf.describe.numbers import with_error
from stanbf.fit.evidence import Evidence, models_of
from stanbf.priors.reading import ParameterPrior

_MOST_NUMBERS = 6


def prior_sections(result: Result) -> Iterator[Section]:
    """A table for each program whose prior was read."""
    for model in () if result.writer().states_its_priors else models_of(result):
        if model.reading and model.reading.priors:
            rows = [
                [
                    model.in_shown_names(", ".join(each.parameters)),
                    each.confined or "",
                    written(each, model),
                    _constant(each, model),
                ]
                for each in model.reading.priors
            ]
            table = without_empty_columns([["Parameter", "Declared", "Prior", "Integral"], *rows])
            yield Section(
                f"Priors of {model.name}",
                model.reading.notes,
                table=table,
                kind="priors",
                model=model.name,
                part="prior",
            )


def written(prior: ParameterPrior, model: Evidence) -> str:
    """A prior's statements, followed by the short data that they use, where those are at hand."""
    data = model.made_from.model.data.values if model.made_from else {}
    used = [name for name in dict.fromkeys(re.findall(r"[A-Za-z]\w*", prior.prior)) if name in data]
    settings = [f"{name} = {data[name]}" for name in used if str(data[name]).count(",") < _MOST_NUMBERS]
    return model.in_shown_names(prior.prior.rstrip(";")) + (f", with {' and '.join(settings)}" if settings else "")


def _constant(prior: ParameterPrior, model: Evidence) -> str:
    if prior.log_constant is None:
        return prior.method
    error = model.prior.mcse if prior.method == "sampling" else 0
    return f"normalised by stanbf: its log was {with_error(prior.log_constant, error)}" if prior.log_constant else "1"
