"""Files that stanbf fills in and writes for a user."""

from pathlib import Path
from string import Template

from stanbf.core.files import read_text


def template(name: str, **values: str) -> str:
    """The text of one in this folder, with a value for each `$name`."""
    return Template(read_text(Path(__file__).with_name(name))).substitute(values)
