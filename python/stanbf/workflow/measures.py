"""What a [[check]] measures: one value or several, each with its error."""

from collections.abc import Sequence
from dataclasses import dataclass

from stanbf.comparison.command import CompareInput, compare
from stanbf.comparison.options import ManyModelOptions
from stanbf.comparison.result import Comparison
from stanbf.core.errors import InputError
from stanbf.core.options.groups import Settings
from stanbf.fit.command import EvidenceInput, evidence
from stanbf.fit.evidence import Evidence
from stanbf.formulas.command import FormulaInput, formula
from stanbf.formulas.result import Formula
from stanbf.hypotheses.command import Hypotheses, HypothesisInput, hypothesis
from stanbf.posterior.estimates import ParameterEstimate
from stanbf.prior_sensitivity.command import Sensitivity, sensitivity
from stanbf.prior_sensitivity.options import SensitivityInput
from stanbf.workflow.config import Spec

Measured = Evidence | Comparison | Hypotheses | Sensitivity | Formula


@dataclass(frozen=True)
class Measure:
    """`label` tells it from the check's other values. It is empty for the one value of a plain check."""

    label: str
    value: float
    mcse: float


def measure(spec: Spec, settings: Settings) -> tuple[Measured, list[Measure]]:
    """Run the command that the check stands for."""
    if spec.formula:
        found = formula(FormulaInput.of(dict(spec) | {"data": spec.data[0]}), spec, settings)
        return found, [Measure(each.term, each.log_bf10, each.mcse) for each in found.tests]
    one = {"model": spec.models[0], "data": next(iter(spec.data), None)}
    several = dict(spec) | {"data": spec.data or None}
    if spec.test:
        tested = hypothesis(HypothesisInput.of(one | {"test": spec.test}), spec, spec, settings)
        return tested, [Measure(each.hypothesis, each.log_bf, each.mcse) for each in tested.hypotheses]
    if spec.vary or spec.widen:
        curve = sensitivity(SensitivityInput.of(several), spec, spec, settings)
        return curve, [Measure(f"{curve.name} at {each.value:g}", each.log_value, each.mcse) for each in curve.curve]
    report = ManyModelOptions.of(
        {"names": spec.names, "terms": spec.terms, "parameters": None if spec.terms else spec.mean}
    )
    if len(spec.models) == 1:
        fitted = evidence(EvidenceInput.of(one), spec, spec, settings, report)
        return fitted, _means(spec.mean, fitted.parameters) or [Measure("", fitted.log_ml, fitted.mcse)]
    compared = compare(CompareInput.of(several), spec, spec, settings, report)
    terms = {each.term: Measure(f"inclusion of {each.term}", each.log_bf, each.mcse) for each in compared.inclusion}
    chosen = _picked(spec.inclusion, terms, "term") or _means(spec.mean, compared.averaged)
    return compared, chosen or [Measure("", compared.log_bf10, compared.mcse)]


def _means(names: Sequence[str], estimates: Sequence[ParameterEstimate]) -> list[Measure]:
    finite = {
        each.name: Measure(f"mean of {each.name}", each.mean, each.mcse or 0)
        for each in estimates
        if each.mean is not None
    }
    return _picked([name.replace(" ", "") for name in names], finite, "single value")


def _picked(names: Sequence[str], measures: dict[str, Measure], noun: str) -> list[Measure]:
    if missing := [name for name in names if name not in measures]:
        known = ", ".join(list(measures)[:20]) or "none"
        raise InputError(f"`{missing[0]}` is no {noun} of this result. It has {known}.")
    return [measures[name] for name in names]
