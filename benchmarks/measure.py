"""CPU time and peak memory of this process and its workers, and Markdown tables of the results."""

import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil


def cpu_seconds(*, finished_only: bool = False) -> float:
    """CPU used by this process and its workers or, with `finished_only`, by the chains that they ran."""
    times = [child.cpu_times() for child in psutil.Process().children()]
    if finished_only:
        return sum(t.children_user + t.children_system for t in times)
    return time.process_time() + sum(t.user + t.system for t in times)


def peak_megabytes() -> float:
    processes = [psutil.Process(), *psutil.Process().children()]
    statuses = "".join(Path(f"/proc/{process.pid}/status").read_text() for process in processes)
    return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) / 1024


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header)):
        print(f"| {' | '.join(row)} |")
    for cells in rows:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()
