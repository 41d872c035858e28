"""The sentence and the sections of `evidence`, and what every result says of the fits that it rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stanbf.core.result import Result
from stanbf.core.wording import Option, abridged, worded
from stanbf.describe.descriptives import observation_sections
from stanbf.describe.document import Section
from stanbf.describe.estimates import estimate_sections
from stanbf.describe.methods import of_programs
from stanbf.describe.numbers import mark, with_error
from stanbf.describe.reading import describe_scored, note_sections, prior_facts, prior_in_brief
from stanbf.describe.sampler import describe_chains
from stanbf.describe.table_reading import table_facts, table_sections
from stanbf.describe.verdict import joined
from stanbf.describe.writer import Writer
from stanbf.fit.bridge_sampling import BridgeEstimate
from stanbf.fit.evidence import Evidence
from stanbf.posterior.diagnostics import Attempt, BridgeDiagnostics, FitDiagnostics


def evidence_sentence(result: Evidence) -> str:
    """One model alone has no verdict but its marginal likelihood."""
    value = with_error(result.log_ml, result.mcse)
    error = " (Monte Carlo standard error)" if "±" in value else ""
    constant = ", up to the constant of its improper prior" if result.up_to_constant else ""
    return f"The log marginal likelihood of {result.name} was {value}{error}{constant}."


def evidence_summary(result: Evidence) -> Iterator[Section]:
    """What bears on trust, and the estimates."""
    if not result.reliable:
        yield Section(facts=[("log ML", with_error(result.log_ml, result.mcse) + mark(result))])
    yield from trust_sections([result], result.seed)
    yield from main_estimates(result)


def evidence_sections(result: Evidence) -> Iterator[Section]:
    """The marginal likelihood, how it was found, and the estimates."""
    rows = [["Model", "log ML"], [result.name, with_error(result.log_ml, result.mcse)]]
    yield Section(f"Log marginal likelihood{mark(result)}", table=rows)
    yield from fit_sections([result])


def main_estimates(model: Evidence) -> Iterator[Section]:
    """For the short form. Those that the user named are all shown."""
    is_chosen = model.selection and model.selection.chosen
    yield from (each.cut_to(None if is_chosen else 0) for each in estimate_sections(model) if each.table)


def trust_sections(models: Sequence[Evidence], seed: int | None) -> Iterator[Section]:
    """For the short form: all that a reader should know of how some fits were made. What they share is said once."""
    said: dict[tuple[str, str], list[str]] = {}
    for model in models:
        facts = [*table_facts(model.table), ("Prior", prior_in_brief(model.prior))]
        if model.observations:
            facts.append(("Scored", describe_scored(model.observations)))
        facts += [("Read", " ".join(note.split())) for section in note_sections(model) for note in section.paragraphs]
        facts += [("Note", note) for note in model.notes or ()]
        for fact in facts:
            said.setdefault(fact, []).append(model.name)
    labels = list(dict.fromkeys(label for label, _ in said))
    facts = [
        (label, text if len(names) == len(models) else f"{joined(names)}: {text}")
        for (label, text), names in sorted(said.items(), key=lambda item: labels.index(item[0][0]))
    ]
    chains = describe_chains(models) or "none, since there are no parameters"
    yield Section(facts=[*facts, ("Draws", chains if seed is None else f"{chains}; seed {seed}")])


def fit_sections(models: Sequence[Evidence]) -> Iterator[Section]:
    """The estimates and the checks of each model, and then how each table of data was read."""
    for model in models:
        yield from estimate_sections(model)
        yield from (replace(each, title=f"How {model.name} was read", part="prior") for each in note_sections(model))
        facts = [("Model", model.model), *_model_facts(model), ("Seed", str(model.seed))]
        yield Section(f"The fit of {model.name}", facts=facts, part="diagnostics")
    for table in dict.fromkeys(model.table for model in models):
        yield from table_sections(table)


def _model_facts(result: Evidence) -> Iterator[tuple[str, str]]:
    yield from prior_facts(result.prior)
    yield from (("Note", note) for note in result.notes or ())
    if result.prior.corrections:
        yield "As written", f"log integral {with_error(result.log_integral, result.log_integral_mcse)}"
    if result.observations:
        yield "Scored", describe_scored(result.observations)
    if result.diagnostics:
        yield from _fit_facts(result.diagnostics, describe_chains([result]))
    else:
        yield "Draws", "none: there are no parameters"
    if len(result.attempts) > 1:
        for number, attempt in enumerate(result.attempts, 1):
            yield f"Attempt {number}", _attempt(attempt)
    if result.settings and (target := result.settings.mcse) and result.diagnostics:
        yield "Precision", f"{target:.2g} was asked for, and {'reached' if result.mcse <= target else 'not reached'}"


def _attempt(attempt: Attempt) -> str:
    changes = ", ".join(f"{name} {value}" for name, value in (attempt.sampler or {}).items())
    verdict = ", ".join(dict.fromkeys(problem.code for problem in attempt.problems)) or f"error {attempt.mcse:.2g}"
    return f"{attempt.method} sampling ({changes}): {verdict}" if changes else f"{attempt.method} sampling: {verdict}"


def _fit_facts(found: BridgeDiagnostics, chains: str) -> Iterator[tuple[str, str]]:
    """The checks of one estimate, as labelled lines."""
    yield "Draws", f"{found.draws:,}; {chains}"
    if isinstance(found, FitDiagnostics) and found.on_bound:
        yield "On a bound", f"{found.on_bound:,} of the draws"
    if isinstance(found, FitDiagnostics) and found.labellings:
        yield "Labels", f"summed over {found.labellings:,} orders of the components"
    if hyperparameters := found.few:
        listed = abridged(hyperparameters, 8, f" and {len(hyperparameters) - 8} more")
        yield "Hierarchy", f"{found.dimension - len(hyperparameters):,} parameters given {listed}"
    yield "Proposals", f"{found.proposals:,}; overlap {found.overlap:.2f}, {found.rejected:,} rejected"
    if found.missed_mass:
        yield "Missed mass", f"{found.missed_mass:.2g}, which is allowed for in the error"
    if isinstance(found, FitDiagnostics) and found.solver_error:
        yield "Solver", f"its tolerance adds {found.solver_error:.2g} to the error"


def bridge_sections(result: BridgeEstimate) -> Iterator[Section]:
    """The result of `bridge_sampling`."""
    title = f"log integral = {with_error(result.log_integral, result.mcse)}{mark(result)}"
    found = result.diagnostics
    chains = f"R-hat {found.rhat or float('nan'):.3f}, effective sample size {found.ess:,.0f}"
    if found.method == "importance":
        chains += " (the estimate does not rest on them)"
    yield Section(title, facts=list(_fit_facts(found, chains)))


def advice_on_priors(result: Result) -> Iterator[Section]:
    """For the report of a Bayes factor: the observations, and how to see what the priors matter."""
    yield from observation_sections(result)
    advice = f"The Bayes factors depend on these priors. `stanbf sensitivity` with {Option('widen')} shows how much."
    yield Section(paragraphs=[worded(advice)], part="prior")


WRITER = Writer(
    title="Marginal likelihood",
    sections=evidence_sections,
    sentence=evidence_sentence,
    summary=evidence_summary,
    methods=lambda result: of_programs([result]),
    for_a_report=observation_sections,
    of_draws=("estimates", "traces"),
)
BRIDGE_WRITER = Writer(title="Bridge sampling", sections=bridge_sections)
