"""A formula's model as a Stan program and its data. A user's own words reach the program only within comments."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from stanbf.formulas.distributions import as_number, rounded_to
from stanbf.formulas.regression import Column, FixedTerm, GroupTerm, Parameter, Regression
from stanbf.formulas.syntax import name_of
from stanbf.language.aliases import as_comment, naming, naming_lines

_WIDTH = 100
# A parameter that is within this factor of 1 needs no offset or multiplier.
_NEAR_ONE = 10


def program_of(model: Regression, lacking: str = "") -> str:
    """Its text. `lacking` names what has been left out of the formula."""
    family = model.outcome.family
    title = [
        f"{model.formula}{f', without {lacking}' if lacking else ''}",
        f"The family is {family.name}, with the {family.link.name} link. Parameters are in the data's own units.",
    ]
    blocks = {
        "data": _data(model),
        "transformed data": _design_matrix(model),
        "parameters": _parameters(model),
        "model": [*_predictor(model), *_priors(model), "", _likelihood(model)],
        "generated quantities": _quantities(model),
    }
    bodies = {name: "".join(map(_laid_out, lines)).strip("\n") for name, lines in blocks.items()}
    text = "".join(f"{name} {{\n{body}\n}}\n" for name, body in bodies.items() if body)
    return "".join(f"// {as_comment(line)}\n" for line in title) + text


def data_of(model: Regression) -> dict[str, Any]:
    """All that its program reads, and so all that the program of any smaller model does."""
    data: dict[str, Any] = {"N": len(model.observed.values)}
    for column in filter(None, [model.observed, model.trials]):
        data[column.identifier] = column.values if model.outcome.family.is_continuous else column.values.astype(int)
    data |= {column.identifier: column.values for column in _predictors(model)}
    data |= {term.derived[1]: term.block.effects for term in model.fixed if term.derived}
    for group in model.groups:
        data |= {group.count: len(group.labels.labels), group.index: group.labels.codes + 1}
    return data


def _laid_out(line: str) -> str:
    """Indented. Code that is too long is wrapped, and a comment that does not fit beside it is left to run on."""
    code, mark, comment = line.partition("//")
    lines = textwrap.wrap(code, _WIDTH, initial_indent="  ", subsequent_indent=" " * 6, break_long_words=False)
    return "\n".join(lines) + (f"{' ' if lines else '  '}//{comment}" if mark else "") + "\n"


def _line(code: str, comment: str, names: Sequence[str] = ()) -> str:
    return f"{code}; // {naming(names)}{as_comment(comment)}"


def _predictors(model: Regression) -> list[Column]:
    varying = [each.column for term in model.group_terms for each in term.varying]
    columns = filter(None, [*(term.column for term in model.fixed), *varying, model.offset])
    return list({column.identifier: column for column in columns}.values())


def _data(model: Regression) -> Iterator[str]:
    kind = {
        "real": "vector[N]",
        "positive": "vector<lower=0>[N]",
        "proportion": "vector<lower=0, upper=1>[N]",
        "binary": "array[N] int<lower=0, upper=1>",
        "ordinal": f"array[N] int<lower=1, upper={len(model.outcome.labels)}>",
    }.get(model.outcome.family.support, "array[N] int<lower=0>")
    yield _line("int<lower=1> N", "rows")
    yield from (_line(f"{kind} {each.identifier}", each.text) for each in (model.observed, model.trials) if each)
    for column in _predictors(model):
        shape = "vector[N]" if column.values.ndim == 1 else f"matrix[N, {column.values.shape[1]}]"
        yield _line(f"{shape} {column.identifier}", column.text)
    for term in model.fixed:
        if term.derived:
            shape = "matrix[{}, {}]".format(*term.block.effects.shape)
            yield _line(f"{shape} {term.derived[1]}", f"from the contrasts of {name_of(term.term)} to its effects")
    for group in model.groups:
        yield _line(f"int<lower=1> {group.count}", f"levels of {group.labels.name}")
        yield _line(f"array[N] int<lower=1, upper={group.count}> {group.index}", f"the {group.labels.name} of each row")


def _width(model: Regression) -> int:
    return sum(term.block.width for term in model.fixed)


def _appended(function: str, parts: Iterable[str]) -> str:
    return reduce(lambda first, second: f"{function}({first}, {second})", parts)


def _design_matrix(model: Regression) -> Iterator[str]:
    if not model.fixed:
        return
    names = [term.column.identifier for term in model.fixed]
    are_vectors = _width(model) == len(names)
    joined = "[" + ", ".join(f"{name}'" for name in names) + "]'" if are_vectors else _appended("append_col", names)
    yield f"matrix[N, {_width(model)}] X = {joined};"


def _coefficients(model: Regression) -> str:
    """One vector, in the order of the columns of X."""
    runs: list[list[str] | str] = []
    for each in (term.coefficient for term in model.fixed):
        if not each.size and runs and isinstance(runs[-1], list):
            runs[-1].append(each.identifier)
        else:
            runs.append(each.identifier if each.size else [each.identifier])
    return _appended("append_row", (run if isinstance(run, str) else f"[{', '.join(run)}]'" for run in runs))


def _weighted_sum(terms: Iterable[tuple[FixedTerm, Any]]) -> str:
    """Each term's coefficients times some numbers, as what follows a first summand."""
    parts = []
    for term, weights in terms:
        name = term.coefficient.identifier
        if term.coefficient.size and weights.any():
            parts.append(f" + [{', '.join(map(as_number, weights))}] * {name}")
        elif weights.any():
            parts.append(f" {'+' if weights[0] > 0 else '-'} {as_number(abs(weights[0]))} * {name}")
    return "".join(parts)


def _declaration(parameter: Parameter, names: Sequence[str] = (), shift: str = "") -> str:
    """An offset and a multiplier change no prior. They let the sampler work with numbers near 0 and 1."""
    (low, high), (place, size) = parameter.prior.limits, parameter.typical
    limits = {"lower": low, "upper": high}
    bounds = [f"{name}={as_number(value)}" for name, value in limits.items() if math.isfinite(value)]
    if not bounds and (shift or abs(place) > size * _NEAR_ONE / 2):
        bounds.append(f"offset={as_number(rounded_to(place, 10 * size))}{shift}")
    if not np.isfinite([low, high]).any() and not 1 / _NEAR_ONE < size < _NEAR_ONE:
        bounds.append(f"multiplier={as_number(float(f'{size:.0e}'))}")
    confined = f"<{', '.join(bounds)}>" if bounds else ""
    kind = f"vector{confined}[{parameter.size}]" if parameter.size else f"real{confined}"
    own = [parameter.name, *names]
    return _line(f"{kind} {parameter.identifier}", parameter.meaning, () if set(own) == {parameter.identifier} else own)


def _parameters(model: Regression) -> Iterator[str]:
    for fixed in model.fixed:
        names = () if fixed.derived or fixed.block.names == (fixed.coefficient.name,) else fixed.block.names
        yield _declaration(fixed.coefficient, names)
    if (intercept := model.intercept) and intercept.size:
        yield _line(f"ordered[{intercept.size}] {intercept.identifier}", intercept.meaning)
    elif intercept:
        yield _declaration(intercept, shift=_weighted_sum((term, -term.at_centre) for term in model.fixed))
    yield from map(_declaration, model.others)
    for term in model.group_terms:
        count, size = term.group.count, len(term.varying)
        yield from (_declaration(each.spread) for each in term.varying)
        standardised = f"each {term.group.labels.name}'s effects, standardised"
        if term.correlation:
            yield _line(f"cholesky_factor_corr[{size}] {term.correlation.identifier}", "their correlations")
            yield _line(f"matrix[{size}, {count}] {term.scores}", standardised)
        else:
            yield from (_line(f"vector[{count}] {each.scores}", standardised) for each in term.varying)


def _group_effects(term: GroupTerm) -> Iterator[str]:
    for place, each in enumerate(term.varying, 1):
        if term.correlation:
            effect = f"{term.effects}[{term.group.index}, {place}]"
        else:
            effect = f"({each.spread.identifier} * {each.scores})[{term.group.index}]"
        yield f"{effect} .* {each.column.identifier}" if each.column else effect


def _uses_a_glm(model: Regression) -> bool:
    return bool(model.fixed and model.outcome.family.glm)


def _summands(model: Regression) -> tuple[list[str], list[str]]:
    """Those of the linear predictor that are one number, and those that are vectors. A GLM function adds X * b."""
    scalars = [model.intercept.identifier] if model.intercept and not model.intercept.size else []
    vectors = [effect for term in model.group_terms for effect in _group_effects(term)]
    vectors += [model.offset.identifier] if model.offset else []
    return scalars, ["X * b", *vectors] if model.fixed and not _uses_a_glm(model) else vectors


def _predictor(model: Regression) -> Iterator[str]:
    if model.fixed:
        yield f"vector[{_width(model)}] b = {_coefficients(model)};"
    for term in model.group_terms:
        if term.correlation:
            spreads = ", ".join(each.spread.identifier for each in term.varying)
            product = f"(diag_pre_multiply([{spreads}], {term.correlation.identifier}) * {term.scores})'"
            yield f"matrix[{term.group.count}, {len(term.varying)}] {term.effects} = {product};"
    scalars, vectors = _summands(model)
    if vectors:
        comment = "the linear predictor, but for X * b" if _uses_a_glm(model) else "the linear predictor"
        yield _line(f"vector[N] eta = {' + '.join([*scalars, *vectors])}", comment)


def _priors(model: Regression) -> Iterator[str]:
    yield from ("", "// target += keeps every constant, so R's bridgesampling gets the same answer.")
    for each in model.parameters:
        density = each.prior.as_stan(each.identifier, each.size if each.is_spherical else 0)
        if each is model.intercept and each.size > 1:
            yield _line(f"target += {density} + lgamma({each.size + 1})", f"they have one of {each.size}! orders")
        else:
            yield f"target += {density};"
    for term in model.group_terms:
        scores = [f"to_vector({term.scores})"] if term.correlation else [each.scores for each in term.varying]
        yield from (f"target += std_normal_lpdf({each});" for each in scores)


def _likelihood(model: Regression) -> str:
    family, (scalars, vectors) = model.outcome.family, _summands(model)
    eta = "eta" if vectors else scalars[0] if scalars else "zeros_vector(N)" if family.support == "ordinal" else "0"
    names = {"y": model.observed.identifier, "trials": model.trials and model.trials.identifier, "eta": eta}
    return f"target += {(family.glm if _uses_a_glm(model) else family.likelihood).format_map(names)};"


def _quantities(model: Regression) -> Iterator[str]:
    if model.intercept and model.intercept.name == "centred_Intercept":
        at_zero = _weighted_sum((term, term.at_zero) for term in model.fixed)
        yield _line(f"real Intercept = {model.intercept.identifier}{at_zero}", "where each predictor is 0")
    for term in model.fixed:
        if term.derived:
            effects, contrasts = term.derived
            code = f"vector[{len(term.block.names)}] {effects} = {contrasts} * {term.coefficient.identifier}"
            yield _line(code, "they add up to 0", [effects, *term.block.names])
    for each in model.group_terms:
        if each.correlation:
            size, product = len(each.varying), f"tcrossprod({each.correlation.identifier})"
            yield f"matrix[{size}, {size}] {each.correlations} = {product};"
            yield from naming_lines({at: [name] for at, name in each.names_of_correlations.items()}).splitlines()
