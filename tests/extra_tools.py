"""Programs that only tests and benchmarks need. They come from conda-forge, into stanbf's cache."""

import asyncio
import os
import shutil

import rattler
from filelock import FileLock

from stanbf.core.files import cache_dir, digest

R_PACKAGES = ("r-base", "r-bridgesampling", "r-brms", "r-cmdstanr", "r-jsonlite", "cmdstan 2.39.*")
#: What the benchmarks need besides: headers for rstan, one more peer, and lme4's data.
PEER_PACKAGES = ("r-bh", "r-bayestestr", "r-lme4")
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
