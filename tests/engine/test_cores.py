"""The budget of cores, on a machine that is given eight."""

import threading
import time

import pytest

from stanbf.engine.cores import SpareCores
from stanbf.engine.workers import side_by_side
from support import wait_until


@pytest.fixture
def spare(monkeypatch):
    monkeypatch.setattr("stanbf.engine.workers.SPARE", spare := SpareCores(7))
    return spare


def test_work_within_work_never_runs_more_tasks_than_cores(spare):
    running, counts, lock = set(), [], threading.Lock()

    def task(item):
        with lock:
            running.add(item)
            counts.append(len(running))
        time.sleep(0.02)
        with lock:
            running.remove(item)
        return item

    found = side_by_side(lambda outer: side_by_side(task, [(outer, inner) for inner in range(8)]), range(8))
    assert found == [[(outer, inner) for inner in range(8)] for outer in range(8)]
    assert 1 < max(counts) <= 8
    assert spare.take(99) == 7


def test_a_finished_task_frees_its_core_for_one_that_still_runs(spare):
    spare.take(6)
    assert side_by_side(lambda waits: waits and wait_until(lambda: spare.take(1), 10), [True, False]) == [1, False]


def test_a_failure_gives_every_core_back(spare):
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda divisor: 1 / divisor, range(20))
    assert spare.take(99) == 7
