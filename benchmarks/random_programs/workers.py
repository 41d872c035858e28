"""Long-lived processes that answer questions, each on one core and within a time limit."""

import contextlib
import io
import multiprocessing
import os
import signal
import time
from multiprocessing.connection import Connection

import psutil
from threadpoolctl import threadpool_limits

from random_programs.answers import Answer, ask, compile_programs
from random_programs.cases import Question

#: Enough to fetch the toolchain and precompile its headers on a busy machine.
COMPILE_SECONDS = 1200


class Worker:
    """It is started when it is first needed, and again after it was stopped or has died."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.process: multiprocessing.process.BaseProcess | None = None
        self.deadline = self.started = 0.0

    def submit(self, question: Question, seconds: float) -> None:
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.connection, theirs = context.Pipe()
            self.process = context.Process(target=_serve, args=(theirs, self.index))
            self.process.start()
            theirs.close()
        self.connection.send(question)
        self.seconds, self.started = seconds, time.monotonic()
        self.deadline = self.started + COMPILE_SECONDS

    def collect(self) -> tuple[list[Answer] | Answer, float] | None:
        """The reply and the seconds that it took, or None while the worker is busy."""
        while self.connection.poll():
            try:
                message = self.connection.recv()
            except (EOFError, ConnectionError):
                self.process.join()
                return self._failed(Answer("crashed", message=f"the process ended with {self.process.exitcode}"))
            if message != "compiled":
                return message
            self.started = time.monotonic()
            self.deadline = self.started + self.seconds
        return self._failed(Answer("timed out")) if time.monotonic() > self.deadline else None

    def stop(self) -> None:
        if self.process is None:
            return
        if self.process.is_alive():
            for descendant in psutil.Process(self.process.pid).children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    descendant.kill()
            self.process.kill()
        self.process.join()
        self.connection.close()
        self.process = None

    def _failed(self, answer: Answer) -> tuple[Answer, float]:
        self.stop()
        return answer, time.monotonic() - self.started


def _serve(connection: Connection, index: int) -> None:
    # Ctrl-C reaches the whole process group, and the runner then stops its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {cores[index % len(cores)]})
    threadpool_limits(1)
    compiled: set[str] = set()
    # stanbf's messages of progress would bury the findings.
    with contextlib.suppress(EOFError, ConnectionError), contextlib.redirect_stderr(io.StringIO()):
        while True:
            question = connection.recv()
            texts = {program.read_text() for program in question.programs}
            if not texts <= compiled:
                compile_programs(question)
                compiled |= texts
            connection.send("compiled")
            start = time.monotonic()
            connection.send((ask(question), time.monotonic() - start))
