"""The result of `formula`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from stanbf.core.arrays import Array
from stanbf.core.errors import InputError
from stanbf.core.result import Result, Unbounded, Unsaved
from stanbf.fit.evidence import Evidence
from stanbf.marglik.problems import Problem
from stanbf.posterior.estimates import ParameterEstimate

if TYPE_CHECKING:
    from stanbf.describe.writer import Writer


@dataclass(frozen=True)
class AtAWidth:
    """A term's Bayes factor if its prior were `factor` times as wide."""

    factor: float
    log_bf10: float
    mcse: float


@dataclass(frozen=True, kw_only=True)
class TermTest:
    """`log_bf10` is for the model against the same without the `term`.

    Attributes:
        subject: What is tested, such as "an average effect of dose".
        conditions: Where that holds, if the term is part of an interaction.
        limits: The range to which a stated prior confines it, such as "above 0".
        kept: The groups by which the term still varies in the model without it.
        method: "one fit" takes the ratio of posterior to prior density at zero. "two fits" fits both models.
        program: The name of the program without the term.
        widths: The factor under other widths of the term's prior, as far as the draws can tell.
    """

    term: str
    log_bf10: Unbounded
    mcse: Unbounded
    subject: str
    conditions: tuple[str, ...]
    limits: str
    kept: tuple[str, ...]
    method: Literal["one fit", "two fits"]
    program: str
    widths: tuple[AtAWidth, ...] = ()
    reliable: bool
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class PriorInForce:
    """`source` is that of a default, or else "stated"."""

    parameter: str
    prior: str
    meaning: str
    source: str


@dataclass(frozen=True)
class Predictive:
    """What the priors imply for a `quantity`, such as the outcome.

    Attributes:
        quantiles: Its 5%, 50% and 95% points, over simulated data sets.
        observed: The same in the data. For a chance, all three are the share of successes.
        curves: The data's values at even steps of their distribution, and then those of some simulated data sets.
    """

    quantity: str
    quantiles: tuple[Unbounded, Unbounded, Unbounded]
    observed: tuple[float, float, float]
    curves: Unsaved[Array | None] = field(default=None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Formula(Result):
    """The `tests` of a formula's terms, in the order given.

    Attributes:
        rows: How many were used. `dropped` lacked a value.
        groups: The number of levels of each.
        outcome_labels: Those of a binary or an ordinal outcome, from the lowest.
        not_tested: Why each of some terms was not tested by default.
        parameters: The estimates, under the table's own names and in its units.
        programs: The text of each Stan program, by the name that `write` gives its file.
        models: The fit of the whole model. `null_models` has those of any smaller ones that were needed.
    """

    formula: str
    family: str
    link: str
    rows: int
    dropped: int
    groups: dict[str, int]
    outcome_labels: tuple[str, ...]
    tests: tuple[TermTest, ...]
    not_tested: dict[str, str]
    priors: tuple[PriorInForce, ...]
    predictive: Predictive
    parameters: tuple[ParameterEstimate, ...]
    programs: dict[str, str] = field(repr=False)
    models: tuple[Evidence, ...]
    null_models: tuple[Evidence, ...]

    def without(self, term: str) -> str:
        """The Stan program without a term that was tested. `compare` and `sensitivity` take it beside this result."""
        if not (found := [each.program for each in self.tests if each.term == term]):
            raise InputError(
                f"`{term}` was not tested. The tests are of {', '.join(each.term for each in self.tests)}."
            )
        return self.programs[found[0]]

    @classmethod
    def writer(cls) -> "Writer":
        """See `Result.writer`."""
        from stanbf.formulas.words import WRITER

        return WRITER
