"""How stanbf reads a program, without sampling it."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import Field

from stanbf.core.diagnostics import IN_DOUBT
from stanbf.core.options.base import Options, Words
from stanbf.core.options.groups import Observed
from stanbf.core.options.table import TableOptions
from stanbf.core.result import Result
from stanbf.describe.writer import Writer
from stanbf.engine.data import TableReading
from stanbf.engine.model import Model
from stanbf.fit.checked import inspect, prior_problems
from stanbf.fit.earlier import data_of, result_in
from stanbf.inputs.programs import data_for, source_of
from stanbf.language.program import Program
from stanbf.priors.integral.constant import Prior
from stanbf.priors.reading import Reading, describe_roles, question
from stanbf.priors.roles.assign import assign_roles
from stanbf.priors.running.bounds import assign_bounds
from stanbf.priors.scored.observations import Observations

# It drives random transformed data, and the sampling of a constant that needs it.
_SEED = 1


@dataclass(frozen=True, kw_only=True)
class Explanation(Result):
    """`prior` is None for a program that was read without its data, or that leaves something in doubt."""

    model: str
    reading: Reading
    prior: Prior | None = None
    observations: Observations | None = None
    table: TableReading | None = None

    @classmethod
    def writer(cls) -> Writer:
        """See `Result.writer`."""
        from stanbf.explanation.words import WRITER

        return WRITER


class ExplainInput(Options):
    """A program, and perhaps its data."""

    in_order: ClassVar[tuple[str, ...]] = ("model", "data")

    model: Annotated[Any, Words("MODEL.stan", positional=True)] = Field(description="A Stan program")
    data: Annotated[Any, Words("DATA")] = Field(
        default=None,
        description="Its data, as JSON or a table. Without them, nothing is compiled, and only the roles are shown",
    )


def explain(given: ExplainInput, options: Observed, table: TableOptions) -> Explanation:
    """Show how a Stan program is read, without sampling it.

    The result has the role of each line with its reason, each parameter's prior, and what is scored.

    Examples:
        >>> import stanbf
        >>> project = stanbf.new("die", "dice")
        >>> [line.role for line in stanbf.explain("die/dice.stan").reading.lines]
        ['prior', 'likelihood']
    """
    program, observed = Program.of(source_of(given.model)), options.observed
    data = data_of(result_in(given.model), given.data)
    if data is None and not table.set and program.source.inputs:
        found = assign_roles(program, observed)
        reading = describe_roles(found, assign_bounds(found, None))
        # With the data, many of these doubts settle themselves.
        return Explanation(model=program.source.path, reading=reading, hashes={"program": program.source.hash})
    built = Model.of(program, data_for([program], [data], table)[0], _SEED)
    checked = inspect(built, "check", observed, may_doubt=True)
    assert checked.reading
    is_in_doubt = bool(checked.reading.doubts)
    problems = (IN_DOUBT.found(question=question(checked.reading)),) if is_in_doubt else prior_problems(checked.prior)
    return Explanation(
        model=program.source.path,
        reading=checked.reading,
        prior=None if is_in_doubt else checked.prior,
        observations=checked.observations,
        table=built.data.table,
        problems=problems,
        hashes=built.hashes,
    )
