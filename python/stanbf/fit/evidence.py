"""The result of `evidence`, on which those of the other commands rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from stanbf.core.files import digest
from stanbf.core.options.groups import Settings
from stanbf.core.result import Omitted, Result, Unsaved
from stanbf.engine.data import TableReading
from stanbf.inputs.names import default_name
from stanbf.language.aliases import in_shown_names
from stanbf.posterior.diagnostics import Attempt, FitDiagnostics
from stanbf.posterior.estimates import ParameterEstimate, Selection
from stanbf.posterior.fit import Fit
from stanbf.posterior.meaning import Meaning
from stanbf.priors.integral.constant import Prior
from stanbf.priors.reading import Reading
from stanbf.priors.scored.observations import Observations

if TYPE_CHECKING:
    from stanbf.describe.writer import Writer

_R = TypeVar("_R", bound=Result)


@dataclass(frozen=True, kw_only=True)
class Evidence(Result):
    """log_ml = log_integral - prior.log_constant. With an improper prior, it holds only up to a constant.

    `model` is the program's path, and `name` is what tables and messages call it.
    """

    model: str
    name: str = ""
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
    attempts: tuple[Attempt, ...] = ()
    #: Whether the draws came from elsewhere, so that `settings` do not describe them.
    given_draws: bool = False
    table: Omitted[TableReading] = None
    parameters: tuple[ParameterEstimate, ...] = field(default=(), repr=False)
    #: What each Cholesky factor among the `parameters` stands for, under names such as `cor(L)[1,2]`.
    correlations: tuple[ParameterEstimate, ...] = field(default=(), repr=False)
    selection: Omitted[Selection] = None
    #: Absent for a model without its source, and in results saved by 0.1.0.
    variables: Omitted[dict[str, Meaning]] = field(default=None, repr=False)
    #: What the R package has to say of how the model reached stanbf.
    notes: Omitted[tuple[str, ...]] = None
    #: The formula and the family from which brms wrote the program.
    from_brms: Omitted[str] = None
    made_from: Unsaved[Fit | None] = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "name", self.name or default_name(self.model))

    def in_shown_names(self, text: str) -> str:
        """Some text about the program, with its elements as the estimates call them."""
        return in_shown_names(text, {each.name: each.label for each in self.parameters})

    @cached_property
    def fit(self) -> Any:
        """The posterior draws of every variable, as an ArviZ DataTree. None with no parameters, or once loaded."""
        fit = self.made_from
        return fit.completed(fit.draws).to_datatree() if fit and fit.draws else None

    @classmethod
    def writer(cls) -> "Writer":
        """See `Result.writer`."""
        from stanbf.describe.models import WRITER

        return WRITER


def evaluations_after(fitted: Evidence, usual: int) -> int:
    """What a further integral of a fitted density may spend. One that needed a hierarchy must afford another."""
    needs_a_hierarchy = fitted.made_from and fitted.diagnostics and fitted.diagnostics.few
    return max(usual, fitted.made_from.gradients if fitted.made_from and needs_a_hierarchy else 0)


def models_of(result: object) -> Sequence[Evidence]:
    """The estimates of marginal likelihoods that a result is, or rests on."""
    return [result] if isinstance(result, Evidence) else getattr(result, "models", ())


def fits_of(result: object) -> list[Fit]:
    """The fit of each model behind a result. One that was loaded from a file has none."""
    return [model.made_from for model in models_of(result) if model.made_from]


def resting_on(result: _R, models: Sequence[Evidence], settings: Settings | None) -> _R:
    """A result that is made from several estimates, with their problems, hashes and versions as its own."""
    return replace(
        result,
        reliable=all(model.reliable for model in models),
        problems=tuple(problem.of(model.name) for model in models for problem in model.problems),
        settings=settings,
        hashes={key: digest(*(model.hashes.get(key, "") for model in models)) for key in ("program", "data")},
        versions={name: version for model in models for name, version in model.versions.items()},
    )
