"""The sections of `evidence` and `compare`."""

from collections.abc import Iterator

from stanbf.analyses.outcome import evidence_label
from stanbf.estimators.estimate import BridgeEstimate, Diagnostics
from stanbf.inference.compare import Comparison
from stanbf.inference.evidence import Evidence
from stanbf.inference.integral import FitDiagnostics
from stanbf.inference.integrate import Attempt
from stanbf.report.document import Section
from stanbf.report.estimates import estimate_sections
from stanbf.report.many_models import average_sections, inclusion_sections, loo_sections, pair_sections
from stanbf.report.numbers import factor, mark, probability, with_error
from stanbf.report.reading import describe_scored, note_sections, prior_facts
from stanbf.report.table_reading import table_sections


def evidence_sections(result: Evidence) -> Iterator[Section]:
    """The marginal likelihood, how it was found, and the estimates."""
    yield Section(
        f"log marginal likelihood = {with_error(result.log_ml, result.mcse)}{mark(result)}",
        facts=[("Model", result.model), *_model_facts(result), ("Seed", str(result.seed))],
    )
    yield from note_sections(result)
    yield from estimate_sections(result)
    yield from table_sections(result.table)


def comparison_sections(result: Comparison) -> Iterator[Section]:
    """The Bayes factors, what follows from them, and then each model."""
    first, second = result.models[:2]
    label = evidence_label(result.log_bf10, first.name, second.name)
    lead = [
        f"log BF10 = {with_error(result.log_bf10, result.mcse)} for {first.name} against {second.name}",
        f"BF01 = {factor(-result.log_bf10, result.mcse)} for {second.name} against {first.name}",
    ]
    title = f"BF10 = {factor(result.log_bf10, result.mcse)}: {label}{mark(result)}"
    if len(result.models) > 2:
        best = max(result.models, key=lambda model: model.posterior_probability)
        lead.insert(0, f"Of the first two, {title.removesuffix(mark(result))}")
        title = f"{best.name} is the most probable of {len(result.models)} models{mark(result)}"
    yield Section(title, lead, table=models_table(result))
    if first.up_to_constant:
        yield Section(paragraphs=["* Defined only up to a constant, which cancels in the Bayes factor."])
    for sections in (pair_sections, inclusion_sections, average_sections, loo_sections):
        yield from sections(result)
    for model in result.models:
        yield from fit_sections(model)
    for table in dict.fromkeys(model.table for model in result.models):
        yield from table_sections(table)


def fit_sections(model: Evidence) -> Iterator[Section]:
    """The checks and estimates of a model on which some other result rests."""
    program = [("Model", model.model)] if model.model != model.name else []
    yield Section(model.name, facts=[*program, *_model_facts(model), ("Seed", str(model.seed))])
    yield from note_sections(model)
    yield from estimate_sections(model, f"Estimates under {model.name}")


def models_table(result: Comparison) -> list[list[str]]:
    """Each model's factor against the reference, and its probability. The first row is the header."""
    against = result.reference or "best"
    rows = [["Model", "log ML", f"log BF to {against}", f"BF to {against}", "Prior", "Posterior"]]
    for model in result.models:
        rows.append(
            [
                model.name + mark(model),
                with_error(model.log_ml, model.mcse) + " *" * model.up_to_constant,
                with_error(model.log_bf, model.log_bf_mcse) if model.log_bf else "0",
                factor(model.log_bf, model.log_bf_mcse) if model.log_bf else "1",
                f"{model.prior_probability:.3g}",
                probability(model.posterior_probability, model.posterior_probability_mcse),
            ]
        )
    return rows


def _model_facts(result: Evidence) -> Iterator[tuple[str, str]]:
    yield from prior_facts(result.prior)
    if result.prior.corrections:
        yield "As written", f"log integral {with_error(result.log_integral, result.log_integral_mcse)}"
    if result.observations:
        yield "Scored", describe_scored(result.observations)
    yield from (fit_facts(result.diagnostics) if result.diagnostics else [("Draws", "none: there are no parameters")])
    for number, attempt in enumerate(result.attempts if len(result.attempts) > 1 else (), 1):
        yield f"Attempt {number}", _attempt(attempt)
    if result.settings and (target := result.settings.mcse) and result.diagnostics:
        yield ("Precision", f"{target:.2g} was asked for, and {'reached' if result.mcse <= target else 'not reached'}")


def _attempt(attempt: Attempt) -> str:
    changes = ", ".join(f"{name} {value}" for name, value in (attempt.sampler or {}).items())
    verdict = ", ".join(dict.fromkeys(problem.code for problem in attempt.problems)) or f"error {attempt.mcse:.2g}"
    return f"{attempt.method} sampling{f' ({changes})' * bool(changes)}: {verdict}"


def fit_facts(found: Diagnostics) -> Iterator[tuple[str, str]]:
    """The checks of one estimate, as labelled lines."""
    draws = f"{found.draws:,}; R-hat {found.rhat or float('nan'):.3f}, effective sample size {found.ess:.0f}"
    if isinstance(found, FitDiagnostics):
        draws += "" if found.divergences is None else f", {found.divergences} divergences"
        draws += f" (about {found.divergences_at_walls} at the program's own walls)" * bool(found.divergences_at_walls)
        draws += f", {found.on_bound} on a bound" if found.on_bound else ""
    yield "Draws", draws + ". The estimate does not rest on them" * (found.method == "importance")
    if isinstance(found, FitDiagnostics) and found.labellings:
        yield "Labels", f"summed over {found.labellings:,} orders of the components"
    if found.few:
        listed = ", ".join(found.few[:8]) + f" and {len(found.few) - 8} more" * (len(found.few) > 8)
        yield "Hierarchy", f"{found.dimension - len(found.few):,} parameters given {listed}"
    yield "Proposals", f"{found.proposals:,}; overlap {found.overlap:.2f}, {found.rejected:,} rejected"
    if found.missed_mass:
        yield "Missed mass", f"{found.missed_mass:.2g}, which is allowed for in the error"
    if isinstance(found, FitDiagnostics) and found.solver_error:
        yield "Solver", f"its tolerance adds {found.solver_error:.2g} to the error"


def bridge_sections(result: BridgeEstimate) -> Iterator[Section]:
    """The result of `bridge_sampling`."""
    title = f"log integral = {with_error(result.log_integral, result.mcse)}{mark(result)}"
    yield Section(title, facts=list(fit_facts(result.diagnostics)))
