"""Signs that a likelihood which is written out does not score what one made of distributions would."""

import re

import numpy as np

from stanbf.language.flow import joined
from stanbf.language.terms import Term
from stanbf.priors.roles.findings import Findings, numbers_in
from stanbf.priors.roles.forms import SQUARING

# A normalising constant is made of these functions, or is typed as a number with several decimals.
_OF_A_CONSTANT = re.compile(r"pi|sqrt2|[lt]gamma|lbeta|l?choose|\w*factorial|\d*\.\d{3,}")


def lacks_constant(found: Findings, terms: list[Term]) -> bool:
    """Whether the terms are the kernel of a normal or of a count, in a program that has nothing to complete it."""
    program, flow = found.forms.program, joined(term.value for term in terms)
    has_a_constant_term = any(not term.flow.parameters for term in found.having("likelihood"))
    if has_a_constant_term or any(map(_OF_A_CONSTANT.fullmatch, program.source.tokens)):
        return False
    whole = [name for name in flow.data & found.observed if program.variables[name].kinds == {"int"}]
    # Beside a series of reals, a lone whole number is only its size. A 0 or a 1 has no factorial to leave out.
    whole = [name for name in whole if name in flow.series or not flow.series]
    has_factorials = any(numbers_in(found.forms.run.data[name]).max(initial=0) > 1 for name in whole)
    return bool(flow.residuals and flow.operations & SQUARING) or has_factorials


def indicator_counts(found: Findings, terms: list[Term]) -> tuple[int, ...]:
    """How many values a series of 0s and 1s beside continuous data could mark as censored, either way round."""
    flow = joined(term.value for term in terms)
    series = sorted(flow.series - flow.predictors)
    if found.named or not _has_reals(found, frozenset(series)):
        return ()
    whole = [name for name in series if found.forms.program.variables[name].kinds == {"int"}]
    flags = [values for name in whole if np.isin(values := numbers_in(found.forms.run.data[name]), (0, 1)).all()]
    return tuple(int(np.sum(values == mark)) for values in flags for mark in (0, 1))


def _has_reals(found: Findings, names: frozenset[str]) -> bool:
    return any(found.forms.program.variables[name].kinds != {"int"} for name in names)
