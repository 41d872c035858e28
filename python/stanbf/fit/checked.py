"""A model whose data and prior have been looked at, and what is said when its prior is at fault."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stanbf.core import progress
from stanbf.core.diagnostics import PRIOR_UNKNOWN
from stanbf.core.errors import ImproperPriorError
from stanbf.core.memory import remembered
from stanbf.engine.model import ForeignModel, Model
from stanbf.marglik.problems import Problem
from stanbf.priors.check import PriorCheck, check_prior
from stanbf.priors.integral.constant import Improper, Integrated, Prior
from stanbf.priors.reading import Reading, require_no_doubts
from stanbf.priors.roles.findings import Roles
from stanbf.priors.scored.observations import Observations

if TYPE_CHECKING:
    from stanbf.fit.evidence import Evidence


@dataclass(frozen=True)
class Checked:
    """Nothing has been sampled yet. A model without its source has no `reading`."""

    model: Model | ForeignModel
    prior: Prior
    observations: Observations | None = None
    reading: Reading | None = None
    #: The data that the user called observations.
    observed: tuple[str, ...] = ()
    #: The steps that integrated the prior, unless it is taken as written.
    integrated: Integrated | None = None
    #: The role of each term.
    roles: Roles | None = None
    #: The result that was given in place of the program.
    earlier: "Evidence | None" = None


def inspect(model: Model, priors: str, observed: Collection[str] = (), *, may_doubt: bool = False) -> Checked:
    """Read a program under its data. A doubt that could change the answer is an error, unless `may_doubt`."""
    source = model.program.source

    def check() -> PriorCheck:
        with model.density() as density, progress.step(f"Checking {source.name}"):
            return check_prior(model.program, density, observed, as_written=priors != "check", seed=model.seed)

    # The reading cites files and lines, so it depends on the layout too.
    found = remembered(check, lambda: (*source.files.items(), model.data.hash, model.seed, priors, *sorted(observed)))
    if priors == "check" and not may_doubt:
        require_no_doubts(found.reading)
    return Checked(
        model, found.prior, found.observations, found.reading, tuple(observed), found.integrated, found.roles
    )


def improper_error(impropers: Sequence[Improper], consequence: str) -> ImproperPriorError:
    """Names every parameter, each with a way out. `consequence` follows the first."""
    lines = []
    for place, improper in enumerate(impropers):
        fault = f"{subject_of(improper)} has {'no' if improper.flat else 'an improper'} prior"
        lines.append(f"{fault} either." if place and improper.flat else f"{fault}{' too' if place else consequence}.")
        lines.append("  " + (improper.remedy or "Give it a proper prior."))
    if any("SIZE" in (improper.remedy or "") for improper in impropers):
        lines.append("Choose what is in capitals in the parameter's own units: a Bayes factor depends on it.")
    return ImproperPriorError("\n".join(lines))


def subject_of(improper: Improper) -> str:
    """The parameter and its line, as a message names them."""
    name = next(iter(improper.forms)) if len(improper.forms) == 1 else improper.parameter
    return f"`{name}` ({improper.place})"


def prior_problems(prior: Prior) -> tuple[Problem, ...]:
    """One problem if the prior's constant is unknown, and otherwise none."""
    if prior.status != "unknown":
        return ()
    subject = f"the prior of `{'`, `'.join(prior.unknown)}`" if prior.unknown else "this model's prior"
    return (PRIOR_UNKNOWN.found(subject=subject),)
