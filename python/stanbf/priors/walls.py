"""Rejections that no switch controls: constraints on transformed parameters, and `reject` in functions."""

import re

from stanbf.arrays import Generator
from stanbf.engine.density import Density
from stanbf.priors.dataflow import Flow
from stanbf.priors.program import Program
from stanbf.priors.roles import bounds_of
from stanbf.priors.syntax import Node

_SCALES = (1.0, 3.0, 10.0, 100.0, 1e4)


def find_walls(program: Program, density: Density, rng: Generator) -> list[tuple[Node, Flow]]:
    """Those that do reject some points, each with what decides it."""
    suspects = [(node, flow, True) for node, flow in program.trace.rejections]
    for name, declared in program.declared("transformed parameters").items():
        flow = program.trace.variables[name] | bounds_of(program, declared)
        suspects.append((declared, flow, any(declared.find_data("bound"))))
    found = {}
    for scale in _SCALES if suspects else ():
        points = scale * rng.normal(size=(64, density.dimension))
        for batch in (points, points * (rng.random(points.shape) < 0.2)):
            density(batch, off=range(len(program.terms)))
            reasons = [reason for reason in density.rejections if not re.search(r"\b(nan|inf)\b", reason)]
            cited = [token for reason in reasons for token in program.source.tokens_cited(reason)]
            for node, flow, exact in suspects:
                first, last = node.span
                # Far out, a simplex or a covariance matrix fails by rounding alone.
                if (exact or scale == 1) and any(first <= token <= last for token in cited):
                    found[id(node), flow] = node, flow
    return [(node, flow) for node, flow in found.values() if flow.parameters]
