"""How often is stanbf wrong without saying so? Ask it random questions whose answers are known."""

import argparse
import itertools
import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from multiprocessing.connection import wait
from pathlib import Path

from random_programs.cases import Case, Question, Structure, draw_case
from random_programs.report import Record, describe, print_summary, records_of
from random_programs.structures import SETS, STRUCTURES
from random_programs.workers import Worker

WORK = Path(os.path.relpath(Path(__file__).parents[1] / "work" / "random"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m random_programs", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the cases, and of stanbf's own seeds (default 1)")
    parser.add_argument("--answers", type=int, default=1000, help="ask for at least this many (default 1000)")
    parser.add_argument("--set", choices=SETS, default="development", help="of structures (default development)")
    parser.add_argument("--structures", nargs="+", choices=STRUCTURES, metavar="NAME", help="these, instead of a set")
    parser.add_argument("--first", type=int, default=0, help="the number of each structure's first case (default 0)")
    parser.add_argument("--jobs", type=int, default=2, help="questions at a time, each on one core (default 2)")
    parser.add_argument("--seconds", type=float, default=120, help="the limit for one question (default 120)")
    arguments = parser.parse_args()
    if min(arguments.answers, arguments.jobs, arguments.seconds) <= 0 or min(arguments.seed, arguments.first) < 0:
        parser.error("--answers, --jobs and --seconds must be positive, and --seed and --first at least 0")
    return arguments


def round_robin(structures: list[Structure], seed: int, first: int, answers: int) -> Iterator[Case]:
    """One case of each structure in turn, so that a run that is cut short is still representative."""
    for number in itertools.count(first):
        for structure in structures:
            if answers <= 0:
                return
            case = draw_case(structure, seed, number)
            answers -= len(case.truths)
            yield case


def run(cases: Iterator[Case], workers: list[Worker], folder: Path, seconds: float) -> Iterator[Record]:
    """The records, as their questions finish."""
    busy: dict[Worker, tuple[Case, Question]] = {}
    while True:
        idle = [worker for worker in workers if worker not in busy]
        for worker, case in zip(idle, cases, strict=False):
            question = case.saved_in(folder / f"{case.structure}-{case.number}")
            worker.submit(question, seconds)
            busy[worker] = case, question
        if not busy:
            return
        wait([worker.connection for worker in busy], min(worker.deadline for worker in busy) - time.monotonic())
        for worker in list(busy):
            if finished := worker.collect():
                yield from records_of(*busy.pop(worker), *finished)


def main() -> int:
    arguments = parse_arguments()
    structures = [STRUCTURES[name] for name in arguments.structures or ()] or SETS[arguments.set]
    cases = round_robin(structures, arguments.seed, arguments.first, arguments.answers)
    folder = WORK / f"seed-{arguments.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / time.strftime("answers-%Y%m%d-%H%M%S.jsonl")
    print(f"{len(structures)} structures. Each answer is added to {log}", flush=True)
    workers, records, was_interrupted = [Worker(index) for index in range(arguments.jobs)], [], False
    try:
        with log.open("a") as lines:
            for record in run(cases, workers, folder, arguments.seconds):
                records.append(record)
                print(json.dumps(asdict(record)), file=lines, flush=True)
                if record.verdict != "right":
                    print(describe(record), flush=True)
    except KeyboardInterrupt:
        was_interrupted = True
    finally:
        for worker in workers:
            worker.stop()
    print_summary(records)
    if any(record.verdict in ("wrong", "crashed") for record in records):
        return 1
    return 130 if was_interrupted else 0


if __name__ == "__main__":
    sys.exit(main())
