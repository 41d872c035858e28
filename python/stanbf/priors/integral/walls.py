"""Where a model is undefined, as it is for a negative scale. The prior is confined to the rest.

A value that merely gives the observations no density is another matter. It keeps its prior mass.
"""

from functools import partial

import numpy as np

from stanbf.arrays import Array
from stanbf.language.flow import Flow, joined
from stanbf.language.terms import Call, Term
from stanbf.priors.integral.remainder import Factor
from stanbf.priors.roles.findings import Findings
from stanbf.priors.running import rejections
from stanbf.priors.running.evaluator import Evaluator, valid_points, varied
from stanbf.priors.running.geometry import Parameter

# Unconstrained values to try. The first few are too near zero for rounding to spoil a matrix.
_NEAR, _FAR = np.array([-0.3, 0.3, -1.0, 1.0, -2.0, 2.0]), np.array([-5.0, 5.0, -15.0, 15.0])


def find_walls(found: Findings, evaluator: Evaluator, parameters: list[Parameter]) -> list[Factor]:
    """Factors that confine the prior to the values for which the program is defined.

    For each term, one parameter at a time is moved away from a valid point, to see whether the term fails.
    """
    terms = [term for term in found.forms.terms if not term.is_constraint]
    solved = joined(term.flow for term in terms if rejections.passes_through_a_solver(term.flow.operations)).parameters
    suspects = [parameter for parameter in parameters if parameter.name not in solved]
    walls = []
    # None stands for the code that runs whichever terms are on. What fails there would fail in every term.
    for term in (None, *terms):
        on = [term] if term else []
        holding = [parameter for parameter in suspects if term is None or _is_an_argument(parameter, term, found)]
        start = valid_points(evaluator, on) if holding else np.empty(0)
        culprits = [
            parameter for parameter in holding if len(start) and _fails(parameter, on, start[0], found, evaluator)
        ]
        if not culprits:
            continue
        names = joined(_arguments_with(parameter.name, term) for parameter in culprits).parameters
        places = np.concatenate([parameter.free for parameter in parameters if parameter.name in names])
        walls.append(Factor(names, function=partial(_where_defined, evaluator, on, places, start[0]), is_wall=True))
        suspects = [parameter for parameter in suspects if term or parameter not in culprits]
    return walls


def _is_an_argument(parameter: Parameter, term: Term, found: Findings) -> bool:
    """An argument that is made from the observations, as `mu + b * y[t - 1]` is, rules out data and not parameters."""
    uses_observations = _arguments_with(parameter.name, term).unsummarised & found.observed
    return parameter.name in term.flow.parameters and not uses_observations


def _moved(start: Array, parameter: Parameter, values: Array) -> Array:
    """Each value for all the parameter's elements, and then with random signs."""
    shape = (len(values), len(parameter.free))
    rng = np.random.default_rng(0)
    spread = values[:, None] * rng.uniform(0.7, 1, shape)
    return varied(start, parameter.free, np.vstack([spread, *(spread * rng.choice([-1, 1], shape) for _ in range(2))]))


def _fails(parameter: Parameter, on: list[Term], start: Array, found: Findings, evaluator: Evaluator) -> bool:
    """Whether some value of the parameter makes the program undefined, with these terms on."""
    flow = joined(term.flow for term in on or found.forms.terms if parameter.name in term.flow.parameters)
    # Where observations take part, a failed log may only mean that they lie outside a density's support.
    under_a_root = parameter.name in flow.under_a_root and not (
        parameter.variable.limits and flow.data & found.observed
    )
    # A Gaussian process's covariance fails by rounding alone, at quite ordinary values.
    is_delicate = any(operation == "exp" or operation.startswith("gp_") for operation in flow.operations)

    evaluator.values(on, _moved(start, parameter, _FAR))
    reasons = list(filter(rejections.is_out_of_range, evaluator.density.rejections))
    values = evaluator.values(on, _moved(start, parameter, _NEAR))
    for reason in evaluator.density.rejections:
        is_invalid = rejections.is_out_of_range(reason) or (rejections.is_misshapen(reason) and not is_delicate)
        if is_invalid or (under_a_root and "nan" in reason) or _is_a_guard(reason, found):
            reasons.append(reason)
    if under_a_root and np.isnan(values).any():
        return True
    of_arguments = (reason for reason in reasons if not rejections.is_about_the_variate(reason))
    return any(under_a_root or not rejections.is_from_arithmetic(reason) for reason in of_arguments)


def _is_a_guard(reason: str, found: Findings) -> bool:
    """Whether the message is from a function's own `reject`, for a cause that the observations have no part in."""
    program = found.program
    cited = program.source.tokens_cited(reason)
    guards = (term for term in program.terms if term.is_constraint and term.statement.first in cited)
    return any(term.switch.in_function and not term.flow.inputs & found.echoes for term in guards)


def _arguments_with(name: str, term: Term | None) -> Flow:
    """What the arguments that hold a parameter are made of, since all of that decides whether they are valid."""
    arguments = (flow for call in (term.calls if term else ()) for flow in call.flows[1:] if name in flow.parameters)
    return joined(arguments) | Flow(frozenset([name]))


def _where_defined(evaluator: Evaluator, on: list[Term], places: Array, start: Array, points: Array) -> Array:
    """At each point, 0 if the terms are defined for its values at `places`, and otherwise minus infinity.

    The other parameters stay at a valid point, where they cannot make the term overflow.
    """
    rows = varied(start, places, points[:, places])
    values = evaluator.values(on, rows)
    # A density of zero still has a gradient. A point that Stan refuses has none.
    zero = np.flatnonzero(np.isneginf(values))
    refused = zero[np.isnan(evaluator.slopes(on, rows[zero])).any(axis=1)] if len(zero) else zero
    if any(_can_refuse_its_variate(call) for term in on for call in term.calls):
        refused = np.array([row for row in refused if not _is_outside_the_support(evaluator, on, rows[row])], dtype=int)
    values[refused] = np.nan
    return np.where(np.isnan(values), -np.inf, 0.0)


def _can_refuse_its_variate(call: Call) -> bool:
    has_a_moving_support = call.distribution in ("wiener", "pareto_type_2")
    return bool(call.variate.data) and (has_a_moving_support or bool(call.variate.parameters))


def _is_outside_the_support(evaluator: Evaluator, on: list[Term], point: Array) -> bool:
    evaluator.values(on, point[None])
    return all(map(rejections.is_about_the_variate, evaluator.density.rejections))
