"""A methods paragraph for a paper, and the works that it cites.

It follows steps 1 and 2 of Kruschke's (2021) reporting guidelines: the data, the likelihood and the priors of each
model, and then the computation, with its software and its checks.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from stanbf.core.result import Result
from stanbf.core.wording import counted
from stanbf.describe.priors import written
from stanbf.describe.references import REFERENCES
from stanbf.describe.verdict import joined
from stanbf.engine.data import Removed
from stanbf.fit.evidence import Evidence
from stanbf.priors.reading import ParameterPrior

_MOST_PRIORS = 10
GRADING = "Evidence is graded after Jeffreys (1961)."


def methods(result: Result) -> str:
    """The whole paragraph. It is empty for a result that is no analysis."""
    if not (parts := list(result.writer().methods(result))):
        return ""
    versions = result.versions
    stan = f", CmdStan {versions['cmdstan']} and BridgeStan {versions['bridgestan']}" if "cmdstan" in versions else ""
    parts.append(f"The analysis used stanbf {versions['stanbf']}{stan}.")
    if not result.reliable:
        parts.insert(0, "UNRELIABLE: this analysis failed its checks, and is not fit to report.")
    return " ".join(parts)


def cited_in(text: str) -> list[str]:
    """The full reference of each work that a text cites."""
    return sorted((reference for citation, reference in REFERENCES.items() if citation in text), key=str.casefold)


def of_programs(models: Sequence[Evidence]) -> Iterator[str]:
    """The models, the rows that they were given, and how they were fitted."""
    yield from _programs(models)
    for table in dict.fromkeys(model.table for model in models):
        if table and table.rows:
            yield from of_rows(table.removed, table.rows_left_out)
            for coding in (each for each in table.codings if len(each.labels) <= _MOST_PRIORS):
                order = f"from {coding.first} in the order {', '.join(coding.labels)}"
                yield f"The labels of {joined(coding.columns)} were numbered {order}."
    yield from of_fits(models)


def _programs(models: Sequence[Evidence]) -> Iterator[str]:
    """Each model's likelihood and priors. One that an earlier model has too is referred to by that model's name."""
    earlier: dict[str, list[str]] = {}
    for model in models:
        all_lines, all_priors = (model.reading.lines, model.reading.priors) if model.reading else ((), ())
        lines = [line.text for line in all_lines if line.role == "likelihood"]
        if model.from_brms:
            yield f"The program of {model.name} was written by brms, for {model.from_brms}."
        elif len(lines) > _MOST_PRIORS:
            yield f"The likelihood of {model.name} is given in its program."
        elif lines:
            yield f"In {model.name}, the likelihood was {'; '.join(dict.fromkeys(map(_in_notation, lines)))}."
        priors = [_as_prose(each, model) for each in all_priors]
        if model.prior.status == "as-written":
            yield f"The prior of {model.name} was taken as written in its program."
        elif len(priors) > _MOST_PRIORS:
            yield f"The priors of {model.name} are given in its table of priors."
        elif priors:
            other = max(earlier, key=lambda name: len(set(earlier[name]) & set(priors)), default="")
            is_shared = [each in earlier.get(other, ()) for each in priors]
            names = [name for each in compress(all_priors, is_shared) for name in each.parameters]
            stated = [each for each, shared in zip(priors, is_shared, strict=True) if not shared]
            if stated:
                yield f"In {model.name}, the priors were {'; '.join(stated)}."
            if names:
                yield f"In {model.name}, {joined(names)} had the same prior as in {other}."
            earlier[model.name] = priors
    if any(model.prior.corrections for model in models):
        yield "Priors that are cut off by a bound, or lack a constant, were normalised."


def of_rows(removed: Removed | None, dropped: int) -> Iterator[str]:
    """Those that were left out, and why."""
    if removed:
        text = "; ".join(removed.criteria)
        yield f"{text[:1].upper()}{text[1:]}. That left out {counted(sum(removed.counts.values()), 'row')}."
    if dropped:
        among = ", counting those with a code," if removed and removed.missing else ""
        yield f"For a missing value{among} the analysis left out {counted(dropped, 'observation')}."


def _as_prose(prior: ParameterPrior, model: Evidence) -> str:
    confined = f" ({prior.confined})" if prior.confined else ""
    if prior.prior == "flat":
        return f"flat on {', '.join(prior.parameters)}{confined}"
    return _in_notation(written(prior, model)) + confined


def _in_notation(statement: str) -> str:
    """A statement such as `lprior += normal_lpdf(b | 0, 1)` goes into the notation of a paper."""
    one_line = " ".join(statement.split()).rstrip(";")
    tilde = re.sub(r"\w+ \+= (\w+?)_lu?p[dm]f\(([^|]+?)(?: ?\| ?|(?=\)))", r"\2 ~ \1(", one_line)
    # The bounds say all that a normalising constant does.
    return re.sub(r" - (\d+ \* )?\w+_lc?cdf\([^()]*\)| \+ log\(2\)", "", tilde)


def of_fits(models: Sequence[Evidence]) -> Iterator[str]:
    """The draws, the estimator and its error, for those of the models that were sampled."""
    if not (models := [model for model in models if model.diagnostics]):
        return
    sizes = dict.fromkeys(map(_size, models))
    for_each = " for each model" if len(models) > len(sizes) else ""
    yield (
        "Posterior draws came from Stan (Carpenter et al., 2017), by the No-U-Turn sampler (Hoffman & Gelman, 2014): "
        f"{' and '.join(sizes)}{for_each}. The seed was {models[0].seed}."
    )
    found = [model.diagnostics for model in models if model.diagnostics]
    rhat, ess = max(each.rhat or math.inf for each in found), min(each.ess for each in found)
    divergences = [each.divergences for each in found if each.divergences is not None]
    diverged = f", with {counted(sum(divergences), 'divergent transition')}" if divergences else ""
    yield f"R-hat (Vehtari et al., 2021) was {f'at most {rhat:.3f}' if math.isfinite(rhat) else 'undefined'},"
    yield f"and the effective sample size at least {ess:,.0f}{diverged}."
    yield from _estimator(models)


def _size(model: Evidence) -> str:
    """Draws that were given, or that came from a second run, are known only by their number."""
    assert model.diagnostics and model.settings
    draws, settings = model.diagnostics.draws, model.settings
    warmups = {(attempt.sampler or {}).get("warmup", settings.warmup) for attempt in model.attempts} or {
        settings.warmup
    }
    if model.given_draws or len(warmups) > 1:
        return f"{draws:,} draws"
    length = f"{draws // settings.chains:,} draws after {warmups.pop():,} warm-up iterations"
    return f"{counted(settings.chains, 'chain')} of {length}"


def _estimator(models: Sequence[Evidence]) -> Iterator[str]:
    failed = [model.name for model in models if model.diagnostics and model.diagnostics.method == "importance"]
    if len(failed) < len(models):
        yield (
            "Marginal likelihoods were estimated by bridge sampling (Meng & Wong, 1996), with quasi-Monte Carlo "
            "proposals and log densities from BridgeStan (Roualdes et al., 2023)."
        )
    if failed:
        yield (
            f"The chains of {' and '.join(failed)} failed their checks, so the marginal likelihood and the estimates "
            "came from adaptive importance sampling (Cornuet et al., 2012), which does not rest on them."
        )
    error = at_most([model.mcse for model in models])
    yield f"The Monte Carlo standard error of a log marginal likelihood was {error}."


def at_most(errors: Sequence[float]) -> str:
    """The largest of some errors, to two digits."""
    largest = np.format_float_positional(max(errors), 2, fractional=False, trim="-")
    return f"at most {largest}" if len(errors) > 1 else largest
