"""From a structure, a seed and a number to one question, with its true answers."""

import json
import textwrap
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from random_programs.settings import log_uniform, rounded
from random_programs.truths.models import Claim, ClosedForm, Model
from random_programs.truths.quadrature import Truth

#: A structure's cases go through these in turn, which gives about two answers for a question.
COMMANDS = ("evidence", "hypothesis", "compare", "hypothesis", "evidence", "sensitivity", "hypothesis")


@dataclass(frozen=True)
class Study:
    """One draw of settings and observations, and all that can be asked about it.

    Attributes:
        data: As the Stan program reads them.
        vary: The setting of the prior that `compare` and `sensitivity` change.
        model: The true model, for a value of that setting.
        tests: Hypotheses, by their text.
        widen: A parameter whose prior, if widened by a factor, is as if the setting were multiplied by it.
        span: The setting is multiplied or divided by at most this.
        null: The true model of the structure's second program, which does not read the setting.
    """

    data: dict[str, Any]
    vary: str
    model: Callable[[float], Model | ClosedForm]
    tests: dict[str, Claim]
    widen: str | None = None
    span: float = 8
    null: Model | ClosedForm | None = None


@dataclass(frozen=True)
class Structure:
    """A fixed Stan text, with perhaps a null program to compare it with, and a way to draw its data."""

    name: str
    programs: tuple[str, ...]
    draw: Callable[[np.random.Generator], Study]

    def command(self, seed: int, number: int) -> str:
        return COMMANDS[(_key(self.name) + seed + number) % len(COMMANDS)]


def structure(*programs: str) -> Callable[[Callable[[np.random.Generator], Study]], Structure]:
    texts = tuple(textwrap.dedent(program).lstrip() for program in programs)
    return lambda draw: Structure(draw.__name__, texts, draw)


@dataclass(frozen=True)
class Analysis:
    """A formula, its table, the words that follow each flag, and the true log Bayes factor of some terms."""

    formula: str
    table: dict[str, np.ndarray]
    options: dict[str, tuple]
    truths: dict[str, Truth]


@dataclass(frozen=True)
class Design:
    """A structure that is a formula. `draw` is also given the number of the case."""

    name: str
    draw: Callable[[np.random.Generator, int], Analysis]


@dataclass(frozen=True)
class Question:
    """A call of stanbf. `options` has the words that follow each flag."""

    command: str
    programs: tuple[Path, ...]
    data: tuple[Path, ...]
    seed: int
    options: dict[str, tuple]
    formula: tuple[str, ...] = ()

    @property
    def words(self) -> list[str]:
        flags = {"data": self.data, **self.options, "seed": (self.seed,)}
        options = [word for flag, values in flags.items() for word in (f"--{flag}", *values)]
        return [str(word) for word in ("stanbf", self.command, *self.formula, *self.programs, *options)]


@dataclass(frozen=True)
class Case:
    """`models` has each program's text and data. `truths` has the answers by their labels, in stanbf's order."""

    structure: str
    number: int
    seed: int
    command: str
    models: list[tuple[str, dict[str, Any]]]
    truths: dict[str, Truth]
    options: dict[str, tuple] = field(default_factory=dict)
    analysis: Analysis | None = None

    def saved_in(self, folder: Path) -> Question:
        folder.mkdir(parents=True, exist_ok=True)
        if self.analysis:
            pd.DataFrame(self.analysis.table).to_csv(table := folder / "table.csv", index=False)
            return Question(self.command, (), (table,), self.seed, self.options, (self.analysis.formula,))
        programs = tuple(folder / f"{name}.stan" for name in ("model", "rival")[: len(self.models)])
        for path, (text, data) in zip(programs, self.models, strict=True):
            path.write_text(text)
            path.with_suffix(".json").write_text(json.dumps(data, default=lambda array: array.tolist()))
        data_files = tuple(path.with_suffix(".json") for path in programs)
        return Question(self.command, programs, data_files, self.seed, self.options)


def _key(name: str) -> int:
    """From the name alone, so that adding a structure changes no other's cases."""
    return zlib.crc32(name.encode())


def draw_case(structure: Structure | Design, seed: int, number: int) -> Case:
    rng = np.random.default_rng([seed, _key(structure.name), number])
    if isinstance(structure, Design):
        drawn = structure.draw(rng, number)
        options = drawn.options | {"test": tuple(drawn.truths)}
        return Case(structure.name, number, int(rng.integers(1, 10**6)), "formula", [], drawn.truths, options, drawn)
    study = structure.draw(rng)
    command = structure.command(seed, number)
    ask = {"evidence": _evidence, "compare": _compare, "sensitivity": _sensitivity, "hypothesis": _hypothesis}[command]
    return Case(structure.name, number, int(rng.integers(1, 10**6)), command, *ask(structure.programs, study, rng))


def _evidence(programs: tuple[str, ...], study: Study, _: np.random.Generator) -> tuple:
    return [(programs[0], study.data)], {"log_ml": study.model(study.data[study.vary]).log_ml}


def _compare(programs: tuple[str, ...], study: Study, rng: np.random.Generator) -> tuple:
    base = study.data[study.vary]
    other = rounded(base * log_uniform(rng, 1 / study.span, study.span))
    rival = study.null or study.model(other)
    models = [(programs[0], study.data), (programs[-1], study.data | {study.vary: other})]
    return models, {"log_bf10": study.model(base).log_ml - rival.log_ml}


def _sensitivity(programs: tuple[str, ...], study: Study, rng: np.random.Generator) -> tuple:
    base = study.data[study.vary]
    thirds = study.span ** np.linspace(-1, 1, 4)
    factors = [log_uniform(rng, 1.02 * thirds[i], thirds[i + 1]) for i in range(3)]
    if study.widen and rng.random() < 0.5:
        values, options = [base * factor for factor in factors], {"widen": (study.widen, *factors)}
    else:
        values = [rounded(base * factor) for factor in factors]
        options = {"vary": (study.vary, *values)}
    null = study.null.log_ml if study.null else Truth(0, 0)
    truths = {f"{study.vary} = {value:.4g}": study.model(value).log_ml - null for value in values}
    return [(program, study.data) for program in programs], truths, options


def _hypothesis(programs: tuple[str, ...], study: Study, rng: np.random.Generator) -> tuple:
    model = study.model(study.data[study.vary])
    tests = rng.permutation(list(study.tests))[: rng.integers(2, 4)].tolist()
    return [(programs[0], study.data)], {test: study.tests[test](model) for test in tests}, {"test": tuple(tests)}
