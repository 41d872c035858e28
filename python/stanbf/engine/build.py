"""One compile of a program gives both CmdStan's sampler and a BridgeStan library."""

import logging
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from stanbf import progress
from stanbf.engine.cache import cache_dir, cached
from stanbf.engine.toolchain import Toolchain, find_toolchain
from stanbf.engine.workers import Worker
from stanbf.errors import ToolchainError
from stanbf.files import digest
from stanbf.language.program import Program
from stanbf.language.source import Source

_NATIVE = Path(__file__).with_name("native")
# Hidden symbols keep the models that one worker loads from sharing each other's globals.
_SHARED = "-fPIC -fvisibility=hidden"
# By default Clang inlines less of Stan's templates than GCC does, and its samplers run up to a third slower.
# Its loop optimisers take a fifth of the compile, and add nothing to Eigen's own vector code.
_FOR_CLANG = "-mllvm -inline-threshold=800 -fno-unroll-loops -fno-vectorize -fno-slp-vectorize"


@dataclass(frozen=True)
class Build:
    """A compiled program. `folder` is its entry in the cache, and `toolchain` is what compiled it."""

    source: Source
    folder: Path
    toolchain: Toolchain

    @property
    def sampler(self) -> Path:
        """The CmdStan executable, which draws from the posterior."""
        return self.folder / "model"

    @property
    def library(self) -> Path:
        """The BridgeStan shared library, which evaluates the log density."""
        return self.folder / "model.so"


def build(program: Program) -> Build:
    """Compile a program, unless the cache has it."""
    source, text, toolchain = program.source, program.compiled_text, find_toolchain()
    flags = f"{_SHARED} {_FOR_CLANG}" if "clang" in toolchain.compiler else _SHARED

    def create(staging: Path) -> None:
        runtime = build_runtime(toolchain)
        with Worker(toolchain.environment()) as worker, progress.step(f"Compiling {source.name}", long=True):
            worker.call(_compile, text, flags, toolchain.cmdstan, runtime, worker.scratch)
            _link(worker, toolchain)
            for name in ("model", "model.so"):
                shutil.move(worker.scratch / name, staging)

    entry = cache_dir() / "builds" / digest(text, flags, _runtime_key(toolchain))[:32]
    return Build(source, cached(entry, create), toolchain)


def build_runtime(toolchain: Toolchain) -> Path:
    """The cached folder of what all programs share: Stan's precompiled headers, and the compiled C interface."""

    def create(staging: Path) -> None:
        with Worker(toolchain.environment()) as worker, progress.step("Precompiling Stan, once", long=True):
            shutil.copytree(_NATIVE, worker.scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
            worker.call(_make, "stanbf-runtime", toolchain.cmdstan, worker.scratch, worker.scratch)
            for name in ("precompiled.hpp", "precompiled.hpp.gch", "interface.o", "switches.hpp", "stanbf.mk"):
                shutil.move(worker.scratch / name, staging)

    return cached(cache_dir() / f"runtime-{_runtime_key(toolchain)[:16]}", create)


def _link(worker: Worker, toolchain: Toolchain) -> None:
    """A CmdStan built from source has stiff ODE solvers that cannot go into a library. Those are built again."""
    make = partial(worker.call, _make)
    places = toolchain.cmdstan, worker.scratch / "runtime", worker.scratch

    def create(staging: Path) -> None:
        with progress.step("Compiling Stan's ODE solvers, once", long=True):
            make("stanbf-solvers", *places)
        shutil.move(worker.scratch / "solvers.o", staging)

    try:
        make("stanbf-library", *places)
    except ToolchainError:
        shutil.copy(cached(cache_dir() / f"solvers-{toolchain.key[:16]}", create) / "solvers.o", worker.scratch)
        make("stanbf-library", *places)


@cache
def _runtime_key(toolchain: Toolchain) -> str:
    return digest(toolchain.key, _SHARED, *(path.read_bytes() for path in sorted(_NATIVE.iterdir())))


def _compile(text: str, flags: str, cmdstan: Path, runtime: Path, scratch: Path) -> None:
    """Runs in a worker: CmdStanPy changes the working directory and reads the environment."""
    import cmdstanpy

    logging.disable()
    # Make sees only scratch paths, whatever characters the cache's own path has.
    shared = scratch / "runtime"
    shared.symlink_to(runtime)
    (scratch / "model.stan").write_text(text, encoding="utf-8")
    try:
        cmdstanpy.compile_stan_file(
            scratch / "model.stan",
            user_header=shared / "switches.hpp",
            cpp_options={
                "KEEP_OBJECT": "true",
                "PRECOMPILED_HEADERS": "false",
                "CXXFLAGS_PROGRAM": f"{flags} -include {shared}/precompiled.hpp -include {shared}/switches.hpp",
            },
        )
    except ValueError as error:
        raise _failure(str(error)) from None


def _make(target: str, cmdstan: Path, rules: Path, scratch: Path) -> None:
    command = ["make", "-s", "-f", "makefile", "-f", f"{rules}/stanbf.mk", target]
    variables = [f"OUT={scratch}", f"SHARED={_SHARED}", "PRECOMPILED_HEADERS=false"]
    done = subprocess.run(command + variables, cwd=cmdstan, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise _failure(done.stderr)


def _failure(console: str) -> ToolchainError:
    lines = console.strip().splitlines()
    shown = [line for line in lines if "error" in line.lower()][:8] or lines[-8:]
    return ToolchainError("the C++ compiler failed:\n" + "\n".join(line[:300] for line in shown))
