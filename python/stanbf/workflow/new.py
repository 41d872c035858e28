"""A small project to edit, copied from a built-in test."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from string import Template

from stanbf.files import PathLike, read_text, shipped, write_tree
from stanbf.result import Result
from stanbf.settings import require_choice
from stanbf.workflow.built_in import BUILT_IN

_TEMPLATES = {
    "stanbf.toml": "stanbf.toml",
    "bayes_factor.R": "bayes_factor.R",
    ".github/workflows/stanbf.yml": "workflow.yml",
}


@dataclass(frozen=True, kw_only=True)
class Project(Result):
    folder: str
    files: tuple[str, ...]


def new(folder: PathLike, from_: str) -> Project:
    """Write the programs of the test `from_`, with data, a check, an R script and a GitHub Actions workflow.

    If any of these files exists, nothing is written.
    """
    require_choice("--from", from_, *BUILT_IN)
    pair = BUILT_IN[from_].example()
    files = {f"{name}.stan": read_text(shipped("stan") / f"{name}.stan") for name in pair.programs}
    for included in re.findall(r"#include (\S+)", "".join(files.values())):
        files[included] = read_text(shipped("stan") / included)
    entries = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in pair.data.items())
    files["data.json"] = "{\n" + ",\n".join(entries) + "\n}\n"
    for name, template in _TEMPLATES.items():
        text = Template(read_text(Path(__file__).with_name("templates") / template))
        files[name] = text.substitute(test=from_, h1=pair.programs[0], h0=pair.programs[1])
    write_tree(folder, files)
    return Project(folder=str(folder), files=tuple(files))
