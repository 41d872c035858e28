"""A program's text with every constant written out, for tools that take Stan's density as the sampler has it."""

import re

from stanbf.language.program import Program
from stanbf.language.source import spans_in

_PRIORS_CONSTANT = """  // Under the exported data, the prior as written above has the integral exp({constant:.10g}).
  target += {correction:.10g}; // stanbf: prior
"""


def with_every_constant(program: Program, log_constant: float = 0) -> str:
    """In its author's layout, with its includes expanded, and with its prior divided by its integral.

    Stan drops the constants of `~` statements and of `_lupdf` functions.
    """
    text = program.source.self_contained()
    spans, forms = spans_in(text), {call.node: call.form for term in program.terms for call in term.calls}
    edits = []

    def between(first: int, last: int) -> str:
        return text[spans[first][0] : spans[last][1]]

    for tilde in (each for each in program.tree.find("tilde") if each in forms):
        variate, *arguments = (part for part in tilde.parts if part.kind != "truncation")
        given = f" | {between(arguments[0].first, arguments[-1].last)}" if arguments else ""
        inside, form = between(variate.first, variate.last) + given, forms[tilde]
        whole, dropped = (f"{tilde.word}_{each}({inside})" for each in (form, form.replace("lp", "lup")))
        new = f"target += {whole};"
        if tilde.find("truncation"):
            # A truncation's own terms are kept, so only the difference is added.
            new = f"{{ {between(tilde.first, tilde.last)} target += {whole} - {dropped}; }}"
        edits.append((spans[tilde.first][0], spans[tilde.last][1], new))
    for call in program.tree.find("call"):
        if call.word.endswith(("_lupdf", "_lupmf")) and not any(s <= spans[call.first][0] < e for s, e, _ in edits):
            edits.append((*spans[call.first], re.sub(r"_lup(?=[dm]f$)", "_lp", call.word)))
    if log_constant:
        edits.append(_added_to_the_model(program, spans, len(text), log_constant))
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _added_to_the_model(
    program: Program, spans: list[tuple[int, int]], length: int, log_constant: float
) -> tuple[int, int, str]:
    lines = _PRIORS_CONSTANT.format(constant=log_constant, correction=-log_constant)
    blocks = {" ".join(block.word.split()): block for block in program.tree.parts}
    if "model" in blocks:
        return (end := spans[blocks["model"].last][0]), end, f"\n{lines}"
    place = spans[blocks["generated quantities"].first][0] if "generated quantities" in blocks else length
    return place, place, f"\nmodel {{\n{lines}}}\n"
