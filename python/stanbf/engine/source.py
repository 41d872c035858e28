"""Reading a program from its file or its text. stanc checks it, and gives the type of each expression."""

import json
import re
import subprocess
from pathlib import Path

from stanbf.core.errors import InputError, ModelError
from stanbf.core.files import PathLike, digest, read_bytes
from stanbf.engine.toolchain import find_toolchain
from stanbf.language.source import Source

MAX_PROGRAM_BYTES = 2_000_000


def read_source(path: PathLike) -> Source:
    """Read a `.stan` file, and have stanc check it. Includes are looked up from the program's folder."""
    program = Path(path)
    if program.is_file() and program.stat().st_size > MAX_PROGRAM_BYTES:
        raise InputError(f"{path} is too large to be a Stan program (over {MAX_PROGRAM_BYTES:,} bytes).")
    return _checked(_read(program), path)


def unchecked_source(path: Path) -> Source:
    """The tokens of a program that is known to be valid. They give its hash, and stanc is not run."""
    return Source.of(str(path), lambda name: _read(path.parent / name), (), "")


def read_code(text: str, name: str = "") -> Source:
    """A program that is given as text. By default its name follows from that. Includes are in the current folder."""
    encoded = text.removeprefix("\ufeff").encode(errors="replace")
    if len(encoded) > MAX_PROGRAM_BYTES:
        raise InputError(f"the text is too long to be a Stan program (over {MAX_PROGRAM_BYTES:,} bytes).")
    return _checked(encoded.decode(), name or f"program_{digest(encoded)[:8]}.stan")


def _checked(text: str, path: PathLike) -> Source:
    program, toolchain = Path(path), find_toolchain()
    options = ["--debug-decorated-ast", "--info", "--include-paths=.", f"--filename-in-msg={program.name}"]
    checked = subprocess.run(
        [toolchain.stanc, *options, "-"],
        input=text,
        cwd=program.parent,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if checked.returncode:
        raise ModelError(f"{path} is not a valid Stan program.\n{checked.stderr.strip()}")
    # The tree comes first, and the JSON of --info follows it.
    tree, opening, rest = re.split(r'(\{\s*"inputs":)', checked.stdout, maxsplit=1)
    inputs = tuple(json.loads(opening + rest)["inputs"])

    def read(name: str) -> str:
        return text if name == program.name else _read(program.parent / name)

    return Source.of(str(path), read, inputs, tree, includes_functions_once=toolchain.includes_functions_once)


def _read(path: Path) -> str:
    # Stan's own syntax is ASCII, so an undecodable byte can only be in a comment or a string.
    return read_bytes(path).decode("utf-8-sig", errors="replace")
