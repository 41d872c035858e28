"""Compiling, beside version 0.2.0, whose source comes from this repository's history."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

import stanbf
from editing import ROOT, edit_the_code, row
from stanbf.core.files import cache_dir
from timing import ENVIRONMENT, Rows, stanbf_words

_RELEASE = "81f52c5"


def _cpu_seconds(source: Path, cache: Path, *words: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = ENVIRONMENT | {"PYTHONPATH": str(source / "python"), "STANBF_CACHE": str(cache)}
    subprocess.run(stanbf_words(*words), env=environment, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _demo_and_edit(source: Path) -> tuple[float, float]:
    """The cache starts with the download alone. The edit's time is the median of three."""
    subprocess.run([sys.executable, "-m", "compileall", "-q", source / "python"], check=True)
    (cache := Path(f"cache-{source.name}").resolve()).mkdir()
    for toolchain in filter(Path.is_dir, cache_dir().glob("toolchain-*")):
        (cache / toolchain.name).symlink_to(toolchain)
    demo = _cpu_seconds(source, cache, "demo", "--seed", 1)
    folder = Path(stanbf.new(f"project-{source.name}", "correlation").folder)
    edited, null = (folder / f"correlation_{name}.stan" for name in ("beta", "null"))
    words = ["compare", edited, null, "--data", folder / "data.json", "--mcse", 0.01]
    _cpu_seconds(source, cache, *words)
    return demo, np.median([edit_the_code(edited) or _cpu_seconds(source, cache, *words) for _ in range(3)])


def beside_the_last_release() -> Rows:
    (release := Path("release").resolve()).mkdir()
    archive = subprocess.check_output(["git", "archive", _RELEASE, "python", "stan", "data"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
    names = "`stanbf demo` from nothing, less the download", "From an edit of a statement to the answer"
    for name, now, then in zip(names, _demo_and_edit(ROOT), _demo_and_edit(release), strict=True):
        yield row(name, f"{now:.1f} CPU s against {then:.1f} in 0.2.0: {now / then:.2f} times", now / then, 0.5, "Half")
