"""Putting a question to stanbf, and judging what comes back."""

import math
import traceback
from dataclasses import dataclass

import stanbf
from random_programs.cases import Question
from random_programs.truths.quadrature import Truth

#: An answer is wrong beyond this many errors, and a further margin for the digits that a truth may lack.
ERRORS_ALLOWED, MARGIN = 5, 2e-5


@dataclass(frozen=True)
class Answer:
    """`status` is reliable, unreliable, refused, timed out or crashed."""

    status: str
    estimate: float | None = None
    mcse: float | None = None
    problems: tuple[str, ...] = ()
    message: str = ""

    def z(self, truth: Truth) -> float | None:
        if self.estimate is None or self.mcse is None:
            return None
        return (self.estimate - truth.value) / math.hypot(self.mcse, truth.error)

    def verdict(self, truth: Truth) -> str:
        """Right or wrong if it claims to be reliable, and otherwise its status."""
        if self.status != "reliable":
            return self.status
        if self.estimate is None or self.mcse is None:
            return "wrong"
        allowed = ERRORS_ALLOWED * math.hypot(self.mcse, truth.error) + MARGIN
        return "right" if abs(self.estimate - truth.value) <= allowed else "wrong"


def ask(question: Question) -> list[Answer] | Answer:
    """An answer for each hypothesis or point of a curve, or one failure that stands for all of them."""
    try:
        return _answers(question)
    except stanbf.InputError as error:
        return Answer("refused", message=str(error))
    except Exception:
        return Answer("crashed", message=traceback.format_exc())


def compile_programs(question: Question) -> None:
    """`explain` compiles a program and samples nothing. Whatever fails here fails again in `ask`, which reports it."""
    for program, data in zip(question.programs, question.data, strict=False):
        try:
            stanbf.explain(program, data=data)
        except Exception:
            return


def _answers(question: Question) -> list[Answer]:
    data = list(question.data) if len(question.data) > 1 else question.data[0]
    if question.formula:
        options = {name: words[0] if name == "family" else words for name, words in question.options.items()}
        tests = stanbf.formula(*question.formula, data, seed=question.seed, **options).tests
        return [_answer(test, "log_bf10") for test in tests]
    result = getattr(stanbf, question.command)(*question.programs, data=data, seed=question.seed, **question.options)
    field = "log_bf10" if len(question.programs) > 1 else "log_ml"
    if question.command == "hypothesis":
        return [_answer(tested, "log_bf") for tested in result.hypotheses]
    if question.command == "sensitivity":
        _, *values = question.options.get("vary") or question.options["widen"]
        points = {point.value: point for point in result.curve}
        return [_answer(points[value], field) for value in values]
    return [_answer(result, field)]


def _answer(result, field: str) -> Answer:
    return Answer(
        "reliable" if result.reliable else "unreliable",
        getattr(result, field),
        result.mcse,
        tuple(problem.code for problem in result.problems),
        "\n".join(problem.message for problem in result.problems),
    )
