"""Constants that follow from a declaration and a built-in distribution, with nothing to integrate."""

import math
import re

import numpy as np
from scipy.special import betaln, gammaln

from stanbf.arrays import Array
from stanbf.exact.line import Axis
from stanbf.priors.dataflow import Call
from stanbf.priors.geometry import SIMPLEXES, Parameter, elements
from stanbf.priors.pool import Pool
from stanbf.priors.syntax import Node, base_name, is_zero, names_in, ungrouped
from stanbf.priors.terms import Term

_SUPPORTS = {
    Axis(): "normal std_normal student_t cauchy double_exponential logistic gumbel skew_normal exp_mod_normal "
    "skew_double_exponential",
    Axis(0.0): "lognormal chi_square inv_chi_square scaled_inv_chi_square exponential gamma inv_gamma weibull "
    "frechet rayleigh loglogistic",
    Axis(0.0, 1.0): "beta beta_proportion",
}
_UNIVARIATE = {name: axis for axis, names in _SUPPORTS.items() for name in names.split()}
# The declared kind that each distribution is normalised over, and the rank of one variate.
_MULTIVARIATE = {
    **dict.fromkeys(("multi_normal", "multi_normal_cholesky", "multi_normal_prec"), ("elementwise", 1)),
    **dict.fromkeys(("multi_student_t", "multi_student_t_cholesky"), ("elementwise", 1)),
    **dict.fromkeys(("wishart", "inv_wishart"), ("cov_matrix", 2)),
    **dict.fromkeys(("wishart_cholesky", "inv_wishart_cholesky"), ("cholesky_factor_cov", 2)),
    "dirichlet": ("simplex", 1),
    "lkj_corr": ("corr_matrix", 2),
    "lkj_corr_cholesky": ("cholesky_factor_corr", 2),
}
# Symmetric distributions, and the place of their location after the variate.
_LOCATIONS = {"normal": 1, "cauchy": 1, "double_exponential": 1, "logistic": 1, "student_t": 2}
_ORDERED = {"ordered": Axis(), "positive_ordered": Axis(0.0)}


def read_off(parameter: Parameter, pool: Pool) -> float | None:
    """The log integral of the parameter's terms over it, if that is plain and depends on nothing else."""
    terms = pool.terms_on([parameter])
    if pool.is_irregular(parameter) or len(terms) > 1:
        return None
    shape = _shape(parameter, pool)
    if not terms:
        return _volume(parameter, shape)
    constants = [_of_call(parameter, terms[0], call, pool, shape) for call in _components(parameter, terms[0], pool)]
    return constants[0] if len(set(constants)) == 1 else None


def _components(parameter: Parameter, term: Term, pool: Pool) -> list[Call]:
    """The built-in density that a term consists of, or the two that it mixes."""
    reach, part = pool.program.trace.reaches[term.number], ungrouped(term.parts[0])
    written = [part]
    if part.data == "call" and part.children[0] == "log_mix" and len(part.children[1].children) == 3:
        weight, *written = part.children[1].children
        plain = weight.data == "literal" or base_name(weight) in pool.program.inputs_and_parameters()
        if not plain or parameter.name in names_in(weight):
            return []
    calls = list(reach.value.calls)
    direct = all(node.data == "tilde" or (node.data == "call" and node.children[0].endswith("pdf")) for node in written)
    own = any(pool.program.defines(f"{call.distribution}_lp") for call in calls)
    whole = term.signs == (1,) and not reach.control.parameters and len(calls) == len(written)
    return calls if direct and whole and not own else []


def _of_call(parameter: Parameter, term: Term, call: Call, pool: Pool, shape: list[int]) -> float | None:
    if (rank := _rank_if_covered(parameter, term, call, pool, shape)) is None:
        return None
    distribution, arguments = call.distribution, call.nodes[1:]
    ranks = [pool.program.ranks(argument) for argument in arguments]
    if distribution in _UNIVARIATE:
        support, identical = _UNIVARIATE[distribution], set(ranks) <= {0}
        # A scalar variate with a container among its arguments would be counted once for each element.
        if not rank and not identical:
            return None
        if term.statement.data == "tilde" and (truncation := term.statement.children[3]):
            return 0.0 if _is_truncated_at_its_bounds(parameter, truncation) else None
        if identical and rank == 1 and _ORDERED.get(parameter.kind) == support:
            return -len(parameter.free) / shape[-1] * float(gammaln(shape[-1] + 1))
        if _is_centred(call) and _lies_on(parameter, pool, Axis(0.0)):
            return -len(parameter.free) * math.log(2)
        return 0.0 if _lies_on(parameter, pool, support) else None
    kind, least = _MULTIVARIATE.get(distribution, ("", 0))
    if kind != parameter.kind or (kind == "elementwise" and not _lies_on(parameter, pool, Axis())):
        return None
    location = arguments[distribution.startswith("multi_student_t")]
    if rank == least == 1 and _may_be_array(location, pool):
        return None
    if distribution.startswith("lkj") and pool.may_mix([term]):
        return None
    return _lkj_excess(parameter, term, pool, shape) if distribution.startswith("lkj") else 0.0


def _rank_if_covered(parameter: Parameter, term: Term, call: Call, pool: Pool, shape: list[int]) -> int | None:
    """The variate's rank, if over the whole program it covers each of the parameter's values exactly once."""
    if parameter.kind == "tuple" or parameter.name in call.given.parameters:
        return None
    reach = pool.program.trace.reaches[term.number]
    variate, flattened = ungrouped(call.nodes[0]), False
    if variate.data == "call" and variate.children[0] in ("to_vector", "to_array_1d"):
        variate, flattened = variate.children[1].children[0], parameter.kind == "elementwise"
        if not flattened or call.distribution not in _UNIVARIATE:
            return None
    base, *indices = variate.children if variate.data == "indexed" else [variate]
    loops = [index.children[0] if index.data == "name" else "" for index in indices]
    if base.data != "name" or {base_name(base)} != call.variate.parameters or base_name(base) != parameter.name:
        return None
    once = len(set(loops)) == len(loops) == len(reach.loops) and set(loops) == set(reach.loops)
    if not once or pool.visits[term.number] != math.prod(shape[: len(loops)]):
        return None
    return len(shape) - len(loops)


def _is_truncated_at_its_bounds(parameter: Parameter, truncation: Node) -> bool:
    bounds = dict(bound.children for bound in parameter.declared.find_data("bound"))
    return parameter.kind == "elementwise" and truncation.children[1:] == (bounds.get("lower"), bounds.get("upper"))


def _is_centred(call: Call) -> bool:
    """Whether the distribution is symmetric about a literal zero."""
    place = _LOCATIONS.get(call.distribution)
    return call.distribution == "std_normal" or (place is not None and is_zero(call.nodes[place]))


def _may_be_array(node: Node, pool: Pool) -> bool:
    """Whether a vector argument could be an array of vectors. Arithmetic never is."""
    if node.data == "call":
        return not re.fullmatch(r"\w*_vector|exp|log|softmax", node.children[0])
    return node.data not in ("sum", "product", "transposed") and pool.program.ranks(node) != 1


def _lies_on(parameter: Parameter, pool: Pool, support: Axis) -> bool:
    if parameter.kind != "elementwise":
        return False
    points = pool.probes[: 3 if parameter.shaped_by else 1]
    return all(element.axis == support for point in points for element in elements(parameter, pool.density, point))


def _shape(parameter: Parameter, pool: Pool) -> list[int]:
    return [int(size) for size in re.findall(r"\.(\d+)", pool.density.names[parameter.stored.max()])]


def _volume(parameter: Parameter, shape: list[int]) -> float | None:
    if parameter.kind in SIMPLEXES:
        count = len(parameter.stored) - len(parameter.free)
        return -count * float(gammaln(len(parameter.stored) / count))
    if parameter.kind == "corr_matrix":
        return math.prod(shape[:-2]) * _log_lkj_mass(shape[-1], 1.0)
    if parameter.kind == "cholesky_factor_corr":
        balls = np.arange(1, shape[-1]) / 2  # each row's free values fill a unit ball
        return math.prod(shape[:-2]) * float(np.sum(balls * math.log(math.pi) - gammaln(balls + 1)))
    return None


def _lkj_excess(parameter: Parameter, term: Term, pool: Pool, shape: list[int]) -> float | None:
    """Stan's LKJ constant has been wrong before, so it is measured, at the identity, against the formula."""
    size, count = shape[-1], math.prod(shape[:-2])
    rows: Array = np.tile(pool.probes[0], (1 + count, 1))
    rows[:, parameter.free] = 0
    # The last free value of each matrix is a partial correlation whose log density is (eta - 1) log(1 - r^2).
    rows[np.arange(1, count + 1), parameter.free.reshape(count, -1)[:, -1]] = 1
    values = pool.values([term], rows)
    etas = 1 - (values[1:] - values[0]) / (2 * math.log(math.cosh(1)))
    excess = float(values[0]) + sum(_log_lkj_mass(size, eta) for eta in etas)
    return excess if math.isfinite(excess) else None


def _log_lkj_mass(size: int, eta: float) -> float:
    """The log integral of det(R)^(eta - 1): Lewandowski, Kurowicka and Joe (2009)."""
    later = np.arange(1, size)
    return float(np.sum(later * betaln(0.5, eta + (later - 1) / 2)))
