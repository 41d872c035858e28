"""Running a program at a few points, to see which of its terms and constraints matter under these data."""

import numpy as np

from stanbf.engine.density import Density
from stanbf.engine.draws import variable_of
from stanbf.language.program import Program
from stanbf.language.terms import Term
from stanbf.priors.roles.forms import Run
from stanbf.priors.running.evaluator import Evaluator, starting_points, valid_points
from stanbf.priors.running.rejections import is_out_of_range, passes_through_a_solver

_SCALES = (1.0, 3.0, 10.0, 100.0, 1e4)


def observe_run(program: Program, density: Density) -> tuple[Run, Evaluator]:
    """Find the terms that never run, the constraints that never bind, and the parameters of size zero.

    Returns:
        Those findings, and an evaluator that leaves on each `reject` that only guards a function.
    """
    evaluator = Evaluator(program, density)
    constraints = [term for term in program.terms if term.switch.kind == "constraint"]
    slack = [term for term in constraints if not _binds(term, evaluator)]
    empty = program.parameters.keys() - set(map(variable_of, density.free_names))
    run = Run(_silent(evaluator), frozenset(term.number for term in slack), frozenset(empty), density.data.values)
    guards = frozenset(term.number for term in slack if term.switch.in_function)
    return run, Evaluator(program, density, guards)


def _silent(evaluator: Evaluator) -> frozenset[int]:
    """The switches that the program does not reach, unless a parameter decides that."""
    program = evaluator.program
    candidates = [term.number for term in program.terms if not (term.control | term.repeats).parameters]
    if len(points := valid_points(evaluator, program.terms)):
        calls = program.trace.calls.values()
        undecided = {call.number for call in calls if call.control.parameters or call.number < 0}
        candidates += {call.number for call in calls} - undecided
        visits = evaluator.record(program.terms, points[:1], {}, ()).visits
    else:
        # With every term off, the program runs to its end even where its density is zero.
        visits = evaluator.record([], starting_points(evaluator.density.dimension), {}, ()).visits
    return frozenset(number for number in candidates if not visits[number])


def _binds(constraint: Term, evaluator: Evaluator) -> bool:
    """Whether it rejects some point, near or far. Most constraints only state what is true anyway."""
    if not constraint.value.parameters or passes_through_a_solver(constraint.value.operations):
        return False
    rng, source = np.random.default_rng(0), evaluator.program.source
    statement = constraint.statement
    for scale in _SCALES:
        points = scale * rng.normal(size=(64, evaluator.density.dimension))
        for batch in (points, points * (rng.random(points.shape) < 0.2)):
            evaluator.values([constraint], batch)
            for reason in evaluator.density.rejections:
                is_cited = any(statement.first <= token <= statement.last for token in source.tokens_cited(reason))
                if is_cited and (statement.kind == "effect" or is_out_of_range(reason)):
                    return True
    return False
