"""A formula's programs, their data and a `stanbf.toml`, as files to edit."""

import json
from collections.abc import Mapping
from typing import Any

from stanbf.core.errors import InputError
from stanbf.core.files import PathLike, as_path, read_bytes, require_writable, write_file, write_tree
from stanbf.core.wording import Option

MODEL, DATA, CONFIG = "model.stan", "data.json", "stanbf.toml"


def write_project(
    folder: PathLike, programs: Mapping[str, str], data: Mapping[str, Any], tests: Mapping[str, str], *, overwrite: bool
) -> None:
    """A file that is already as it would be written is left alone. `tests` has each term's program without it."""
    entries = ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in data.items())
    checks = [
        f'[[check]]\nname = {_as_toml(term)}\nmodels = ["{MODEL}", "{null}"]\ndata = "{DATA}"\nmcse = 0.01\n'
        for term, null in tests.items()
    ]
    heading = "# Each check is the log Bayes factor of the model against the same without one term.\n"
    files = {**programs, DATA: f"{{\n{entries}\n}}\n", CONFIG: "\n".join([heading, *checks])}
    paths = {name: as_path(folder) / name for name in files if (as_path(folder) / name).is_file()}
    changed = {name: path for name, path in paths.items() if read_bytes(path) != files[name].encode()}
    if changed and not overwrite:
        raise InputError(
            f"{', '.join(map(str, changed.values()))} would be overwritten. Choose another folder, or give "
            f"{Option('overwrite', True)}."
        )
    for path in changed.values():
        require_writable(path, overwrite=True)
    write_tree(folder, {name: text for name, text in files.items() if name not in paths})
    for name, path in changed.items():
        write_file(path, files[name], overwrite=True)


def _as_toml(text: str) -> str:
    """TOML's escapes are JSON's, but it has no surrogate pairs, and allows no delete character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
