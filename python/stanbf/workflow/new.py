"""A small project to edit, copied from a built-in test or from the mixed-model starter."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field

from stanbf.commands import BUILT_IN_TESTS, built_in_test
from stanbf.core import progress
from stanbf.core.errors import InputError
from stanbf.core.files import read_text, shipped, write_tree
from stanbf.core.options.base import Options, Words
from stanbf.core.result import Result
from stanbf.core.wording import Option
from stanbf.describe.writer import Writer
from stanbf.language.includes import included_in
from stanbf.workflow.origin import installed_from
from stanbf.workflow.templates import template

_MIXED = "mixed"
_WORKFLOW = ".github/workflows/stanbf.yml"
_STARTERS = (*BUILT_IN_TESTS, _MIXED)


@dataclass(frozen=True, kw_only=True)
class Project(Result):
    """The `files` that were written, relative to their `folder`."""

    folder: str
    files: tuple[str, ...]

    @classmethod
    def writer(cls) -> Writer:
        """See `Result.writer`."""
        from stanbf.workflow.words import NEW_WRITER

        return NEW_WRITER


class NewInput(Options):
    """Where to write a project, and what to start it from."""

    in_order: ClassVar[tuple[str, ...]] = ("folder", "from_")

    folder: Annotated[Any, Words("DIR", positional=True)] = Field(description="The folder to write in")
    from_: Annotated[str, Words("|".join(_STARTERS))] = Field(description="The built-in test to copy, or a mixed model")


def new(given: NewInput) -> Project:
    """Write a small project to edit.

    It has two programs, their data, a check, an R script and a GitHub Actions workflow. If any of these files
    exists, nothing is written.

    Examples:
        >>> import stanbf
        >>> stanbf.new("loaded", "dice").files[:3]
        ('dice.stan', 'dice_null.stan', 'data.json')
    """
    if given.from_ not in _STARTERS:
        raise InputError(f"{Option('from_')} must be one of {', '.join(_STARTERS)}, not {given.from_!r}.")
    files = _mixed_model() if given.from_ == _MIXED else _copy_of_a_test(given.from_)
    files[_WORKFLOW] = template("workflow.yml", source=(source := installed_from()) or "")
    write_tree(given.folder, files)
    if not source:
        progress.say(f"stanbf was not installed from a URL. For CI, put one as STANBF_SOURCE in {_WORKFLOW}.")
    return Project(folder=str(given.folder), files=tuple(files))


def _mixed_model() -> dict[str, str]:
    h1, h0 = "mixed", "mixed_null"
    return {
        **{f"{name}.stan": read_text(shipped("stan") / _MIXED / f"{name}.stan") for name in (h1, h0)},
        "table.csv": read_text(shipped("data") / "scores.csv"),
        "stanbf.toml": template("mixed.toml"),
        "bayes_factor.R": template(
            "bayes_factor.R", log_ml=template("log_ml.R"), h1=h1, h0=h0, r_data=template("mixed_data.R").rstrip()
        ),
    }


def _copy_of_a_test(test: str) -> dict[str, str]:
    pair = built_in_test(test).example()
    files: dict[str, str] = {}
    for program in pair.programs:
        # The shared functions move from a folder above the program to one beside it.
        text = read_text(path := shipped("stan") / program)
        files[path.name] = text.replace("../", "")
    for included in included_in("".join(files.values())):
        files[included] = read_text(shipped("stan") / included)
    entries = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in pair.data.items())
    files["data.json"] = "{\n" + ",\n".join(entries) + "\n}\n"
    h1, h0 = (Path(program).stem for program in pair.programs)
    files["stanbf.toml"] = template("stanbf.toml", test=test, h1=h1, h0=h0)
    files["bayes_factor.R"] = template(
        "bayes_factor.R", log_ml=template("log_ml.R"), h1=h1, h0=h0, r_data='data <- "data.json"'
    )
    return files
