"""Reading and writing files with errors that name the cause, and finding those that ship with stanbf."""

import hashlib
import os
from pathlib import Path
from typing import TypeAlias

from stanbf.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def shipped(folder: str) -> Path:
    """Locate `stan` or `data`: inside the package in a wheel, at the top level in a checkout."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None


def read_text(path: PathLike) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def require_writable(path: PathLike, *, overwrite: bool = False) -> None:
    """Refuse an output path before the work that would fill it."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if target.exists() and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or pass --overwrite.")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {target.parent}.")


def write_file(path: PathLike, content: str | bytes, *, overwrite: bool = False) -> None:
    require_writable(path, overwrite=overwrite)
    try:
        with Path(path).open("wb" if overwrite else "xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None


def write_tree(folder: PathLike, files: dict[str, str]) -> list[Path]:
    """Write all the files, or none if any of them exists."""
    paths = [Path(folder, name) for name in files]
    if taken := [str(path) for path in paths if os.path.lexists(path)]:
        raise InputError(f"{', '.join(taken)} would be overwritten. Choose another folder.")
    for path, content in zip(paths, files.values(), strict=True):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot create {path.parent}: {error.strerror}.") from None
        write_file(path, content)
    return paths


def digest(*parts: str | bytes) -> str:
    """SHA-256 of a sequence, in which the boundaries between parts count."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hashed.hexdigest()
