"""Which models have which terms, and which of their values are the same quantity."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from stanbf.core.errors import InputError
from stanbf.core.wording import Option
from stanbf.fit.evidence import Evidence
from stanbf.posterior.estimates import ParameterEstimate
from stanbf.posterior.meaning import Meaning

#: For each model, its terms. Each has the name of its coefficient, or "".
Terms: TypeAlias = list[dict[str, str]]
# A comma within brackets belongs to an index.
_BETWEEN_TERMS = re.compile(r"[,+](?![^\[(]*[\])])")


@dataclass(frozen=True)
class Quantity:
    """One thing that can be averaged, with its estimate under each model that has it, by that model's place."""

    name: str
    estimates: dict[int, ParameterEstimate]
    may_be_zero: bool


@dataclass(frozen=True)
class Pooling:
    """What the models have in common.

    Attributes:
        members: For each term that some models have and others lack, whether each model has it.
        quantities: Those that can be averaged.
        not_pooled: For each name that cannot be, the reason.
    """

    members: dict[str, tuple[bool, ...]]
    quantities: list[Quantity]
    not_pooled: dict[str, str]


def read_terms(texts: Sequence[str], names: Sequence[str]) -> Terms | None:
    """The terms that the user gave for each of the named models.

    >>> read_terms(["age=b[1], dose", "-"], ["full", "null"])
    [{'age': 'b[1]', 'dose': ''}, {}]
    """
    if not texts:
        return None
    if len(texts) != len(names):
        raise InputError(
            f"{Option('terms')} needs one list for each of the {len(names)} models, not {len(texts)}. "
            "Put commas between a model's terms, and write - for a model with none."
        )
    terms = []
    for text, name in zip(texts, names, strict=True):
        terms.append(dict(pairs := pairs_in(text)))
        if len(terms[-1]) < len(pairs) or "" in terms[-1]:
            raise InputError(f"{Option('terms')}: each term of {name} needs a name of its own, in `{text}`.")
    if all(own.keys() == terms[0].keys() for own in terms):
        raise InputError(f"{Option('terms')} gives every model the same terms, so none can be tested.")
    return terms


def pairs_in(text: str) -> list[tuple[str, str]]:
    """Each term in one model's list, with its coefficient if one is given."""
    parts = [part.partition("=") for part in _BETWEEN_TERMS.split(text) if part.strip() not in ("", "-", "1")]
    return [(term.strip(), coefficient.replace(" ", "")) for term, _, coefficient in parts]


def pooling_of(models: Sequence[Evidence], terms: Terms | None) -> Pooling:
    """Without `terms`, a term is a parameter that some models lack. Those that always go together count as one."""
    estimates = [{each.name: each for each in model.parameters} for model in models]
    shared, not_pooled = _shared_variables(models)
    quantities = _of_terms(terms or [], estimates, not_pooled)
    taken = {quantity.name for quantity in quantities}
    for each in {each.name: each for own in estimates for each in own.values()}.values():
        owners = shared.get(each.variable, {})
        is_a_term = each.name in taken or each.variable in taken
        if owners and not is_a_term and all(each.name in estimates[place] for place in owners):
            by_model = {place: estimates[place][each.name] for place in owners}
            may_be_zero = all(meaning.may_be_zero for meaning in owners.values())
            quantities.append(Quantity(each.name, by_model, may_be_zero))
    if terms:
        members = {term: tuple(term in own for own in terms) for own in terms for term in own}
    else:
        together = defaultdict(list)
        for name, owners in shared.items():
            if any(meaning.is_parameter for meaning in owners.values()):
                together[tuple(place in owners for place in range(len(models)))].append(name)
        members = {", ".join(names): has_it for has_it, names in together.items()}
    return Pooling({term: has_it for term, has_it in members.items() if not all(has_it)}, quantities, not_pooled)


def _shared_variables(models: Sequence[Evidence]) -> tuple[dict[str, dict[int, Meaning]], dict[str, str]]:
    """The variables that mean the same wherever they occur, by model, and why each of the others does not."""
    if unknown := [model.name for model in models if model.variables is None and model.diagnostics]:
        return {}, {"all parameters": f"those of {unknown[0]} are not recorded"}
    found: dict[str, dict[int, Meaning]] = defaultdict(dict)
    for place, model in enumerate(models):
        for name, meaning in (model.variables or {}).items():
            if not meaning.is_zero:
                found[name][place] = meaning
    reasons = {}
    for name, owners in found.items():
        if len({meaning.size for meaning in owners.values()}) > 1:
            reasons[name] = "its size differs between models"
        elif len({meaning.design for meaning in owners.values()}) > 1:
            reasons[name] = "it goes with different data in different models"
    return {name: owners for name, owners in found.items() if name not in reasons}, reasons


def _of_terms(
    terms: Terms, estimates: list[dict[str, ParameterEstimate]], not_pooled: dict[str, str]
) -> list[Quantity]:
    """The coefficients that the user matched with terms. Adds to `not_pooled` those that some model does not give."""
    quantities = []
    for term in dict.fromkeys(term for own in terms for term, coefficient in own.items() if coefficient):
        columns = {place: own[term] or term for place, own in enumerate(terms) if term in own}
        if lacking := [place for place, column in columns.items() if column not in estimates[place]]:
            not_pooled[term] = f"model {lacking[0] + 1} has no single value `{columns[lacking[0]]}`"
        else:
            quantities.append(Quantity(term, {place: estimates[place][name] for place, name in columns.items()}, True))
    return quantities
