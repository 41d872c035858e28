"""How stanbf reads a program, without sampling it."""

from collections.abc import Collection
from dataclasses import dataclass

from stanbf.engine.data import DataLike
from stanbf.engine.source import read_source
from stanbf.files import PathLike
from stanbf.inference.checked import as_names, inspect, prior_problems
from stanbf.inference.model import Model
from stanbf.language.program import Program
from stanbf.priors.integral.constant import Prior
from stanbf.priors.reading import Reading, describe_roles, question
from stanbf.priors.roles.assign import assign_roles
from stanbf.priors.running.bounds import assign_bounds
from stanbf.priors.scored.observations import Observations
from stanbf.result import Problem, Result

# It drives random transformed data, and the sampling of a constant that needs it.
_SEED = 1


@dataclass(frozen=True, kw_only=True)
class Explanation(Result):
    """`prior` is None for a program that was read without its data, or that leaves something in doubt."""

    model: str
    reading: Reading
    prior: Prior | None = None
    observations: Observations | None = None


def explain(model: PathLike, data: DataLike = None, *, observed: Collection[str] = ()) -> Explanation:
    """The role of each line of a `.stan` file with its reason, each parameter's prior, and what is scored.

    Args:
        data: A Stan JSON file or a mapping. Without it, nothing is compiled, and only the roles are given.
        observed: The observations, where the program leaves that unclear. All other data are then settings.
    """
    program = Program.of(read_source(model))
    if data is None and program.source.inputs:
        found = assign_roles(program, as_names(observed))
        reading = describe_roles(found, assign_bounds(found, None))
        # With the data, many of these doubts settle themselves.
        return Explanation(model=str(model), reading=reading, hashes={"program": program.source.hash})
    built = Model.of(program, data, _SEED)
    checked = inspect(built, "check", observed, may_doubt=True)
    assert checked.reading
    is_in_doubt = bool(checked.reading.doubts)
    return Explanation(
        model=str(model),
        reading=checked.reading,
        prior=None if is_in_doubt else checked.prior,
        observations=checked.observations,
        problems=(Problem("in_doubt", question(checked.reading)),) if is_in_doubt else prior_problems(checked.prior),
        hashes=built.hashes,
    )
