"""A small project to edit, copied from a built-in test."""

import json
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Annotated, Any, ClassVar

from pydantic import Field

from stanbf.analyses.registry import built_in_test
from stanbf.commands import built_in_names
from stanbf.files import read_text, shipped, write_tree
from stanbf.language.includes import included_in
from stanbf.options.base import Options, Words
from stanbf.result import Result
from stanbf.wording import Option

_TEMPLATES = {
    "stanbf.toml": "stanbf.toml",
    "bayes_factor.R": "bayes_factor.R",
    ".github/workflows/stanbf.yml": "workflow.yml",
}


@dataclass(frozen=True, kw_only=True)
class Project(Result):
    """The `files` that were written, relative to their `folder`."""

    folder: str
    files: tuple[str, ...]


class NewInput(Options):
    """Where to write a project, and what to start it from."""

    in_order: ClassVar[tuple[str, ...]] = ("folder", "from_")

    folder: Annotated[Any, Words("DIR", positional=True)] = Field(description="The folder to write in")
    from_: Annotated[str, Words("|".join(built_in_names()))] = Field(description="The built-in test to copy")


def new(given: NewInput) -> Project:
    """Write a small project to edit.

    It has a built-in test's programs, data, a check, an R script and a GitHub Actions workflow. If any of these files
    exists, nothing is written.

    Example:
        >>> import stanbf
        >>> stanbf.new("loaded", "dice").files[:3]
        ('dice.stan', 'dice_null.stan', 'data.json')
    """
    pair = built_in_test(given.from_, Option("from_")).example()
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
    for name, template in _TEMPLATES.items():
        text = read_text(Path(__file__).with_name("templates") / template)
        files[name] = Template(text).substitute(test=given.from_, h1=h1, h0=h0)
    write_tree(given.folder, files)
    return Project(folder=str(given.folder), files=tuple(files))
