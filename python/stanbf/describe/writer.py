"""What a kind of result has to say and to show. Each kind gives its `Writer`, from which `report` lays it out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from stanbf.describe.document import UNRELIABLE, Part, Section
from stanbf.describe.plots import Axes


@dataclass(frozen=True)
class Panel:
    """One plot of a result.

    Attributes:
        part: Where it goes in a report, unless it `opens` that. If none does, the first panel opens it.
        obstacle: Why a result cannot fill it, or nothing if it can.
        width: In inches.
    """

    draw: Callable[[Any, Axes], None]
    caption: str
    part: Part
    obstacle: Callable[[Any], str] = lambda _: ""
    opens: bool = False
    width: float = 5.4


@dataclass(frozen=True, kw_only=True)
class Writer:
    """Each function takes the result.

    Attributes:
        title: That of its report.
        sections: All that can be printed of it.
        sentence: Its verdict, if it has one. It then has a `summary` too, which is its short form.
        methods: The sentences of a methods paragraph.
        for_a_report: Further sections, which only a report has.
        panels: Its plots, by the names that users give them.
        of_draws: The figures that it has if it holds draws.
        tested_values: What each parameter is compared with, to mark in those figures.
        states_its_priors: Its sections have them, so a report need not list those of its programs.
        alarm: The heading of its problems, if it has no verdict.
    """

    title: str
    sections: Callable[[Any], Iterable[Section]] = lambda _: ()
    sentence: Callable[[Any], str] | None = None
    summary: Callable[[Any], Iterable[Section]] | None = None
    methods: Callable[[Any], Iterable[str]] = lambda _: ()
    for_a_report: Callable[[Any], Iterable[Section]] = lambda _: ()
    panels: Mapping[str, Panel] = field(default_factory=dict)
    of_draws: tuple[str, ...] = ()
    tested_values: Callable[[Any], dict[str, tuple[float, ...]]] = lambda _: {}
    states_its_priors: bool = False
    alarm: str = UNRELIABLE
