"""The cache of toolchain and builds. An entry is either absent or complete."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_dir

from stanbf.errors import ToolchainError


def cache_dir() -> Path:
    """The folder that holds the toolchain and compiled programs: `STANBF_CACHE`, or else the user's cache."""
    return Path(os.environ.get("STANBF_CACHE") or user_cache_dir("stanbf")).expanduser().resolve()


def cached(entry: Path, create: Callable[[Path], None]) -> Path:
    """Return the folder `entry`, first having `create` fill it if no process has yet.

    `create` fills a staging folder, under a lock. A rename then publishes it.
    """
    if entry.is_dir():
        return entry
    staging = entry.with_name(entry.name + ".partial")
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_name(entry.name + ".lock")):
            if not entry.is_dir():
                shutil.rmtree(staging, ignore_errors=True)
                staging.mkdir()
                try:
                    create(staging)
                    staging.rename(entry)
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise ToolchainError(
            f"cannot write to the cache at {cache_dir()}: {error.strerror}. Set STANBF_CACHE to move it."
        ) from None
    return entry


def scratch_dir() -> Path:
    """A new temporary folder whose path is safe in a make command. The caller removes it."""
    usual = str(Path(tempfile.gettempdir()).resolve())
    safe = usual if re.fullmatch(r"[\w./-]+", usual, re.ASCII) else "/tmp"
    return Path(tempfile.mkdtemp(prefix="stanbf-", dir=safe))
