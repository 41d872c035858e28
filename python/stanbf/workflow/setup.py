"""Getting the toolchain ready ahead of time."""

from dataclasses import dataclass

from stanbf.engine.build import build_runtime
from stanbf.engine.cache import cache_dir
from stanbf.engine.toolchain import find_toolchain
from stanbf.result import Result, package_versions


@dataclass(frozen=True, kw_only=True)
class Setup(Result):
    """`managed` is true if stanbf installed this CmdStan into its cache."""

    cmdstan: str
    compiler: str
    managed: bool
    cache: str


def setup() -> Setup:
    """Get the toolchain ready, and say what is in use.

    It installs CmdStan if there is none, and precompiles what all programs share. The rest then works offline.

    Example:
        >>> import stanbf
        >>> stanbf.setup().reliable
        True
    """
    toolchain = find_toolchain()
    build_runtime(toolchain)
    return Setup(
        cmdstan=str(toolchain.cmdstan),
        compiler=toolchain.compiler,
        managed=toolchain.managed,
        cache=str(cache_dir()),
        versions={**package_versions(), "cmdstan": toolchain.version},
    )
