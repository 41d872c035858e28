"""A record of each answer, and the tables that sum them up."""

import shlex
import textwrap
from collections import defaultdict
from dataclasses import dataclass

from measure import print_table
from random_programs.answers import Answer
from random_programs.cases import Case, Question

UNANSWERED = ("unreliable", "refused", "timed out")
#: A truth whose error is at most this share of stanbf's widens the limits of 2 errors by only 5%.
PRECISE_SHARE = 1 / 3
SLOWEST = 8


@dataclass(frozen=True)
class Record:
    """`seconds` are those of the whole question."""

    structure: str
    case: int
    command: str
    answer: str
    verdict: str
    truth: float
    truth_error: float
    estimate: float | None
    mcse: float | None
    z: float | None
    seconds: float
    problems: tuple[str, ...]
    message: str
    command_line: str


def records_of(case: Case, question: Question, reply: list[Answer] | Answer, seconds: float) -> list[Record]:
    answers = reply if isinstance(reply, list) else [reply] * len(case.truths)
    return [
        Record(
            structure=case.structure,
            case=case.number,
            command=case.command,
            answer=label,
            verdict=answer.verdict(truth),
            truth=truth.value,
            truth_error=truth.error,
            estimate=answer.estimate,
            mcse=answer.mcse,
            z=answer.z(truth),
            seconds=round(seconds, 2),
            problems=answer.problems,
            message=answer.message,
            command_line=shlex.join(question.words),
        )
        for (label, truth), answer in zip(case.truths.items(), answers, strict=True)
    ]


def describe(record: Record) -> str:
    found = "" if record.z is None else f", got {record.estimate:.6f} ± {record.mcse:.2g} (z = {record.z:.1f})"
    heading = f"{record.verdict.upper()} {record.structure} {record.case}, {record.answer}"
    details = [record.command_line, ", ".join(record.problems), record.message]
    body = textwrap.indent("\n".join(filter(None, details)), "    ")
    return f"{heading}: truth {record.truth:.6f} ± {record.truth_error:.1g}{found}\n{body}"


def print_summary(records: list[Record]) -> None:
    wrong, unanswered, crashed, within = _measures(records)
    rows = [
        ["Exit 0, yet over 5 errors off", wrong, "0"],
        ["Refused, unreliable or out of time", unanswered, "At most 2%"],
        ["Crashed", crashed, "0"],
        ["Within 2 errors, where the truth is precise enough to tell", within, "93 to 98%"],
    ]
    print()
    print_table(["Measure", "Found", "Target"], rows)
    by_command = sorted(_grouped(records, "command").items())
    print_table(
        ["Command", "Wrong", "Unanswered", "Crashed", "Within 2 errors", "Mean seconds"],
        ([command, *_measures(group), f"{_mean_seconds(group):.1f}"] for command, group in by_command),
    )
    slowest = sorted(_grouped(records, "structure").items(), key=lambda item: -_mean_seconds(item[1]))[:SLOWEST]
    print_table(
        ["Slowest structures", "Mean seconds", "Longest"],
        ([name, f"{_mean_seconds(group):.1f}", f"{max(r.seconds for r in group):.1f}"] for name, group in slowest),
    )


def _measures(records: list[Record]) -> list[str]:
    verdicts = [record.verdict for record in records]
    reliable = [record for record in records if record.verdict in ("right", "wrong") and record.z is not None]
    judged = [record for record in reliable if record.truth_error <= PRECISE_SHARE * record.mcse]
    return [
        _share(verdicts.count("wrong"), len(records)),
        _share(sum(verdict in UNANSWERED for verdict in verdicts), len(records)),
        _share(verdicts.count("crashed"), len(records)),
        _share(sum(abs(record.z) <= 2 for record in judged), len(judged)),
    ]


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})" if count else f"0 of {total}"


def _grouped(records: list[Record], field: str) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[getattr(record, field)].append(record)
    return groups


def _mean_seconds(records: list[Record]) -> float:
    by_question = {(record.structure, record.case): record.seconds for record in records}
    return sum(by_question.values()) / len(by_question)
