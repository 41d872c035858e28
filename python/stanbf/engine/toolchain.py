"""Finding the CmdStan to use: the user's own if it is recent enough, or else one in the cache."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from stanbf import progress
from stanbf.engine.cache import cache_dir, cached
from stanbf.errors import ToolchainError
from stanbf.files import digest

OLDEST_CMDSTAN = (2, 37)
# Clang can instantiate templates into a precompiled header, which GCC must do again for each program.
PACKAGES = ("cmdstan >=2.39,<2.40", "clangxx >=19,<24")
_BUILD_VARIABLES = ("CC", "CXX", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "STANCFLAGS", "MAKE")
# Set by an outer `make`, whose options and variables are not meant for CmdStan's.
_OUTER_MAKE = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES")


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan, and the C++ compiler that it builds with.

    Attributes:
        cmdstan: Its folder.
        version: CmdStan's, such as "2.39.0".
        compiler: The compiler's name and version, as it prints them.
        managed: Whether stanbf installed it in the cache. Otherwise it is the user's own.
        key: A hash that changes with anything that changes what the toolchain builds.
    """

    cmdstan: Path
    version: str
    compiler: str
    managed: bool
    key: str

    @property
    def stanc(self) -> Path:
        """The path of the Stan compiler, which checks a program and turns it into C++."""
        return self.cmdstan / "bin" / "stanc"

    def environment(self) -> dict[str, str]:
        """The environment variables under which CmdStan's `make` finds this compiler."""
        return _environment(self.cmdstan, self.managed)


def find_toolchain() -> Toolchain:
    """The user's CmdStan if it is recent enough, or else the one in the cache, which is installed if need be."""
    settings = tuple(os.environ.get(name, "") for name in _BUILD_VARIABLES)
    prefix = cache_dir() / f"toolchain-{digest(*PACKAGES)[:8]}"
    if (own := _users_cmdstan()) and not own.is_relative_to(prefix):
        return _describe(own, False, settings, _local_settings(own))
    if re.search("[,:$]", str(prefix)):
        raise ToolchainError(f"the compiler cannot run from a path with , : or $ ({prefix}). Set STANBF_CACHE.")
    cmdstan = cached(prefix, _install).resolve() / "bin" / "cmdstan"
    return _describe(cmdstan, True, (), _local_settings(cmdstan))


def _install(prefix: Path) -> None:
    from stanbf.engine.install import install

    install(PACKAGES, prefix)


def _users_cmdstan() -> Path | None:
    """The user's own CmdStan, from where CmdStanPy and cmdstanr look. None if there is none, or it is too old."""
    if named := os.environ.get("CMDSTAN"):
        candidates = [Path(named).expanduser().resolve()]
        if not _version(candidates[0]):
            raise ToolchainError(f"CMDSTAN is {named}, which holds no CmdStan. Correct it, or unset it.")
    else:
        candidates = [path for path in Path.home().glob(".cmdstan/cmdstan-*") if _version(path)]
    newest = max(candidates, key=_version, default=None)
    if newest and _version(newest) < OLDEST_CMDSTAN:
        _say_once(f"Not using the CmdStan in {newest}: stanbf needs 2.37 or later.")
        return None
    return newest


_say_once = cache(progress.say)


def _version(cmdstan: Path) -> tuple[int, ...]:
    makefile = cmdstan / "makefile"
    found = makefile.is_file() and re.search(r"CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", makefile.read_text())
    return tuple(map(int, found.groups())) if found else ()


def _local_settings(cmdstan: Path) -> bytes:
    local = cmdstan / "make" / "local"
    return local.read_bytes() if local.is_file() else b""


def _environment(cmdstan: Path, managed: bool) -> dict[str, str]:
    dropped = _OUTER_MAKE + (_BUILD_VARIABLES if managed else ())
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    environment["CMDSTAN"] = str(cmdstan)
    # A conda environment keeps its compiler beside CmdStan, and need not be activated.
    compilers = [cmdstan.with_name("clang++")] if managed else list(cmdstan.parent.glob("*-conda-linux-gnu-g++"))
    if compilers:
        environment["PATH"] = os.pathsep.join([str(cmdstan.parent), environment.get("PATH", "")])
        environment.setdefault("CXX", compilers[0].name)
    return environment


@cache
def _describe(cmdstan: Path, managed: bool, settings: tuple[str, ...], local: bytes) -> Toolchain:
    environment = _environment(cmdstan, managed)

    def output(*command: str | Path) -> str:
        try:
            return subprocess.run(
                command, cwd=cmdstan, env=environment, capture_output=True, text=True, check=True
            ).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            remedy = f"Delete {cmdstan.parents[1]} to have it installed again" if managed else "Run `make build` there"
            raise ToolchainError(f"the CmdStan in {cmdstan} does not work: {error}. {remedy}.") from None

    cxx = environment["CXX"] if managed else output("make", "-s", "print-CXX").rpartition("CXX = ")[2]
    compiler = output(*shlex.split(cxx), "--version").splitlines()[0].partition(" (http")[0]
    stanc = output(cmdstan / "bin" / "stanc", "--version")
    version = ".".join(map(str, _version(cmdstan)))
    key = digest(str(cmdstan), version, stanc, compiler, local, *settings)
    return Toolchain(cmdstan, version, compiler, managed, key)
