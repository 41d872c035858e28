"""Where a model is undefined, as it is for a negative scale. The prior is confined to the rest.

A value that merely gives the observations no density is another matter. It keeps its prior mass.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from stanbf.arrays import Array
from stanbf.language.flow import Flow, joined
from stanbf.language.terms import Term
from stanbf.priors import rejections
from stanbf.priors.evaluator import Evaluator, valid_points
from stanbf.priors.findings import Findings
from stanbf.priors.geometry import Parameter
from stanbf.priors.remainder import Factor

# Unconstrained values to try. The first few are too near zero for rounding to spoil a matrix.
_NEAR, _FAR = np.array([-0.3, 0.3, -1.0, 1.0, -2.0, 2.0]), np.array([-5.0, 5.0, -15.0, 15.0])


def find_walls(found: Findings, evaluator: Evaluator, parameters: list[Parameter]) -> list[Factor]:
    """Moves one parameter at a time away from a valid point, and sees what fails."""
    terms = [term for term in found.forms.terms if not term.is_constraint]
    start = valid_points(evaluator, found.forms.terms)
    culprits: dict[Term | None, set[str]] = defaultdict(set)
    for parameter in parameters if len(start) else ():
        near, far = (_moved(start[0], parameter, values) for values in (_NEAR, _FAR))
        if np.isfinite(evaluator.values(terms, np.vstack([near, far]))).all():
            continue
        holding = [term for term in terms if parameter.name in term.flow.parameters]
        if any(rejections.passes_through_a_solver(term.flow.operations) for term in holding):
            continue
        for term in _failing(parameter, holding, found, evaluator, near, far):
            culprits[term] |= _arguments_with(parameter.name, term).parameters
    return [
        Factor(
            frozenset(names),
            function=partial(_where_defined, evaluator, term, names, parameters, start[0]),
            is_wall=True,
        )
        for term, names in culprits.items()
    ]


def _moved(start: Array, parameter: Parameter, values: Array) -> Array:
    """Each value for all the parameter's elements, and then with random signs."""
    shape = (len(values), len(parameter.free))
    rng = np.random.default_rng(0)
    spread = values[:, None] * rng.uniform(0.7, 1, shape)
    rows = np.tile(start, (3 * len(values), 1))
    rows[:, parameter.free] = np.vstack([spread, *(spread * rng.choice([-1, 1], shape) for _ in range(2))])
    return rows


def _failing(
    parameter: Parameter, terms: list[Term], found: Findings, evaluator: Evaluator, near: Array, far: Array
) -> Iterator[Term | None]:
    """The terms that the parameter can make undefined. None stands for code that runs whichever terms are on."""
    flow = joined(term.flow for term in terms)
    # A Gaussian process's covariance fails by rounding alone, at quite ordinary values.
    is_delicate = any(operation == "exp" or operation.startswith("gp_") for operation in flow.operations)
    for term in (None, *terms):
        on = [term] if term else []
        if term and _arguments_with(parameter.name, term).unsummarised & found.observed and term.calls:
            continue
        evaluator.values(on, far)
        reasons = list(filter(rejections.is_out_of_range, evaluator.density.rejections))
        values = evaluator.values(on, near)
        under_a_root = parameter.name in (term.flow if term else flow).under_a_root
        for reason in evaluator.density.rejections:
            is_invalid = rejections.is_out_of_range(reason) or (rejections.is_misshapen(reason) and not is_delicate)
            if is_invalid or (under_a_root and "nan" in reason) or _is_a_guard(reason, found):
                reasons.append(reason)
        if (under_a_root and np.isnan(values).any()) or not all(map(rejections.is_about_the_variate, reasons)):
            yield term
            if term is None:
                return


def _is_a_guard(reason: str, found: Findings) -> bool:
    """Whether the message is from a function's own `reject`, for a cause that the observations have no part in."""
    program = found.forms.program
    cited = program.source.tokens_cited(reason)
    guards = (term for term in program.terms if term.is_constraint and term.statement.first in cited)
    return any(term.switch.in_function and not term.flow.inputs & found.echoes for term in guards)


def _arguments_with(name: str, term: Term | None) -> Flow:
    """What the arguments that hold a parameter are made of, since all of that decides whether they are valid."""
    arguments = (flow for call in (term.calls if term else ()) for flow in call.flows[1:] if name in flow.parameters)
    return joined(arguments) | Flow(frozenset([name]))


def _where_defined(
    evaluator: Evaluator, term: Term | None, names: set[str], parameters: list[Parameter], start: Array, points: Array
) -> Array:
    """The other parameters stay at a valid point, where they cannot make the term overflow."""
    places = np.concatenate([parameter.free for parameter in parameters if parameter.name in names])
    rows = np.tile(start, (len(points), 1))
    rows[:, places] = points[:, places]
    return np.where(np.isfinite(evaluator.values([term] if term else [], rows)), 0.0, -np.inf)
