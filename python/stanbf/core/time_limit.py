"""The limit on a command's time, and the record of where that time went.

Whatever waits for a worker process stops at the limit itself. Work that can end early with something to show takes a
`share` of the time that is left, and looks at the clock between its steps.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from stanbf.core.errors import TimeLimitError
from stanbf.core.wording import Option
from stanbf.marglik.progress import duration

#: The share for a list of questions. The rest of the time is for showing those that were answered.
FOR_QUESTIONS = 0.95
_STEPS_NAMED, _SHARE_WORTH_NAMING = 3, 0.05


@dataclass
class _Step:
    description: str
    start: float
    end: float | None = None


@dataclass(frozen=True)
class _Limit:
    """`end` is that of the command, and `end_of_share` that of the work in hand. Both are on the monotonic clock.

    `kept` names the steps that this run has added to its folder of fits.
    """

    minutes: float
    end: float
    end_of_share: float
    keeps_fits: bool
    steps: list[_Step] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)


_current: ContextVar[_Limit | None] = ContextVar("time limit", default=None)


@contextmanager
def _under(limit: _Limit | None) -> Iterator[None]:
    token = _current.set(limit)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def limited_to(minutes: float | None, *, keeps_fits: bool = False) -> Iterator[None]:
    """Within this block the limit holds, if there is one."""
    end = time.monotonic() + 60 * (minutes or 0)
    with _under(_Limit(minutes, end, end, keeps_fits) if minutes else None):
        yield


@contextmanager
def share(fraction: float) -> Iterator[None]:
    """Within this block, `check` allows that fraction of the time that is left."""
    limit, now = _current.get(), time.monotonic()
    with _under(limit and replace(limit, end_of_share=now + fraction * (limit.end_of_share - now))):
        yield


def seconds_left(*, of_the_share: bool = False) -> float | None:
    """None if there is no limit."""
    limit = _current.get()
    return max((limit.end_of_share if of_the_share else limit.end) - time.monotonic(), 0) if limit else None


def has_time_left() -> bool:
    """Whether the work in hand is still within its share. If so, nothing in it has been cut short."""
    return seconds_left(of_the_share=True) != 0


def check() -> None:
    """Raise TimeLimitError if the work in hand has used its share."""
    if not has_time_left():
        raise TimeLimitError(account())


@contextmanager
def timed(description: str) -> Iterator[None]:
    """Record the time of a step."""
    step = _Step(description, time.monotonic())
    if limit := _current.get():
        limit.steps.append(step)
    try:
        yield
    finally:
        step.end = time.monotonic()


def note_as_kept(name: str) -> None:
    """Record that the next run will be spared a step."""
    if limit := _current.get():
        limit.kept.append(name)


def account() -> str:
    """That the limit was too short, what took the time, and how to go on."""
    limit, spent = _current.get(), dict[str, float]()
    assert limit
    for step in tuple(limit.steps):
        spent[step.description] = spent.get(step.description, 0) + (step.end or time.monotonic()) - step.start
    longest = sorted(spent, key=spent.__getitem__, reverse=True)[:_STEPS_NAMED]
    named = [each for each in longest if spent[each] > _SHARE_WORTH_NAMING * 60 * limit.minutes]
    listed = ", ".join(f"{each[0].lower()}{each[1:]} ({duration(spent[each])})" for each in named)
    if limit.kept:
        remedy = "Run it again to go on from the last step that was finished, or allow more."
    elif limit.keeps_fits:
        remedy = "No further step was finished, so allow more."
    else:
        remedy = f"Allow more, or add {Option('fits')}, so that the next run goes on from where one ends."
    took = f" The time went on {listed}." if listed else ""
    return f"{Option('max_minutes', limit.minutes)} was not enough.{took} {remedy}"
