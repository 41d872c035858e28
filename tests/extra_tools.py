"""Programs that only tests and benchmarks need. They come from conda-forge, into stanbf's cache."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler
from filelock import FileLock

from stanbf.core.files import cache_dir, digest

R_PACKAGES = (
    *("r-base", "r-bh", "r-bridgesampling", "r-brms", "r-cmdstanr", "cmdstan 2.39.*"),
    *("r-jsonlite", "r-png", "r-processx", "r-remotes"),
    *("r-knitr", "r-lintr", "r-rmarkdown", "r-roxygen2", "r-testthat", "qpdf"),
)
#: What the benchmarks need besides: one more peer, and lme4's data.
PEER_PACKAGES = ("r-bayestestr", "r-lme4")
BAYES_FACTOR_PACKAGES = ("r-base", "r-bayesfactor", "r-jsonlite")


def installed(*specs):
    """The prefix of an environment with these packages. It is built in place, since R records its own path."""
    prefix = cache_dir() / "tools" / digest(*specs)[:8]
    prefix.parent.mkdir(parents=True, exist_ok=True)

    async def install():
        gateway = rattler.Gateway(cache_dir=prefix / "downloads" / "index")
        packages = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, gateway, virtual_packages=packages)
        await rattler.install(records, prefix, cache_dir=prefix / "downloads" / "packages", show_progress=False)

    with FileLock(prefix.with_suffix(".lock")):
        if not (prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(install())
            shutil.rmtree(prefix / "downloads")
            (prefix / "complete").touch()
    return prefix


def r_environment(*more):
    """Variables under which `Rscript` runs with cmdstanr, bridgesampling, brms and any `more`, and a stock CmdStan."""
    prefix = installed(*R_PACKAGES, *more)
    compiler = next((prefix / "bin").glob("*-conda-linux-gnu-g++"))
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    return kept | {
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "CMDSTAN": str(prefix / "bin" / "cmdstan"),
        "CONDA_PREFIX": str(prefix),
        "CXX": compiler.name,
    }


def bayes_factor_rscript():
    """The `Rscript` of an environment that has R's BayesFactor."""
    return installed(*BAYES_FACTOR_PACKAGES) / "bin" / "Rscript"


def with_the_r_package(*more):
    """As `r_environment`, with the package in r/ installed. It runs this checkout's stanbf, on stanbf's own CmdStan."""
    environment, package = r_environment(*more), Path(__file__).parents[1] / "r"
    files = sorted(path for part in ("DESCRIPTION", "NAMESPACE", "R/*", "man/*") for path in package.glob(part))
    library = Path(environment["CONDA_PREFIX"], "stanbf", digest(*(path.read_bytes() for path in files))[:8])
    (compiled := library.with_name("compiled")).mkdir(parents=True, exist_ok=True)
    with FileLock(library.with_name("lock")):
        if not (library / "stanbf").exists():
            library.mkdir(exist_ok=True)
            subprocess.run(
                ["R", "CMD", "INSTALL", "-l", library, package], env=environment, check=True, capture_output=True
            )
    stock, command = environment.pop("CMDSTAN"), Path(sys.executable).with_name("stanbf")
    environment |= {"STOCK_CMDSTAN": stock, "COMPILED_IN_R": str(compiled), "LANG": "C.UTF-8"}
    return environment | {"R_LIBS": str(library), "STANBF_COMMAND": str(command)}
