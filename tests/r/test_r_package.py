"""The R package as a package: its checks, its help, its installation, and its end when it is interrupted."""

import re
import shutil
import signal
import subprocess
import time
from itertools import islice
from pathlib import Path

import psutil
import pytest
from r_support import SCRIPTS, in_r

import stanbf
from extra_tools import with_the_r_package
from support import ROOT, heed_ctrl_c, write

pytestmark = pytest.mark.r
PACKAGE = ROOT / "r"


def built():
    in_r("R", "CMD", "build", PACKAGE)
    return Path(f"stanbf_{stanbf.__version__}.tar.gz").resolve(strict=True)


@pytest.mark.r_quick
def test_r_cmd_check_is_clean():
    """It runs the package's own tests and examples too."""
    # An empty folder stands for each repository, so that the check needs no network.
    empty, repositories = write("src/contrib/PACKAGES", "").resolve().parents[2], "CRAN BioCsoft BioCann BioCexp"
    addresses = ", ".join(f'{name} = "{empty.as_uri()}"' for name in repositories.split())
    offline = {"R_PROFILE_USER": str(write("profile.R", f"options(repos = c({addresses}))\n").resolve())}
    offline |= {"_R_CHECK_CRAN_INCOMING_REMOTE_": "false", "_R_CHECK_SYSTEM_CLOCK_": "0"}
    # A cache that is still empty must not count as slow examples.
    patient = {"_R_CHECK_EXAMPLE_TIMING_THRESHOLD_": "600"}
    printed = in_r("R", "CMD", "check", "--as-cran", "--no-manual", built(), **offline, **patient)
    assert "Status: OK" in printed, printed


@pytest.mark.r_quick
def test_lintr_finds_nothing():
    found = in_r("Rscript", "-e", "print(as.data.frame(lintr::lint_package(commandArgs(TRUE))))", PACKAGE)
    assert "<0 rows>" in found, found


@pytest.mark.r_quick
def test_the_help_is_up_to_date():
    copy = Path(shutil.copytree(PACKAGE, "r", ignore=shutil.ignore_patterns("inst")))
    in_r("Rscript", "-e", 'roxygen2::roxygenise("r", load_code = "source")')
    for path in [copy / "NAMESPACE", *copy.glob("man/*")]:
        assert path.read_text() == (ROOT / path).read_text(), "run `make r-help`"


@pytest.mark.parametrize("source", [pytest.param("tarball", marks=pytest.mark.r_quick), "git"])
def test_it_installs_itself_and_the_command_line_and_runs_an_example(source, tmp_path):
    if source == "git":
        subprocess.run(["git", "clone", "--quiet", "--bare", ROOT, "stanbf.git"], check=True)
        install = f'remotes::install_git("{tmp_path.as_uri()}/stanbf.git", "r", git = "external", dependencies = FALSE)'
    else:
        install = f'install.packages("{built()}", repos = NULL)'
    (library := tmp_path / "my library").mkdir()
    apart = {"R_LIBS": str(library), "R_USER_DATA_DIR": str(tmp_path / "my data"), "STANBF_COMMAND": ""}
    in_r("Rscript", "-e", install, **apart)
    steps = [
        "library(stanbf)",
        "install_stanbf()",
        "example(bf_compare, run.donttest = TRUE)",
        "stanbf:::find_command()",
    ]
    printed = in_r("Rscript", "-e", "; ".join(steps), **apart, PIP_CONSTRAINT=str(ROOT / "constraints.txt"))
    # That is 6 * B(11, 3) * 2^10.
    assert "for coin over fair (BF10 = 7.16)" in " ".join(printed.split())
    assert str(tmp_path / "my data") in printed


def test_the_vignette_and_the_manual_run():
    first = ["-e", f'source("{SCRIPTS / "setup.R"}"); set.seed(1)']
    in_r("Rscript", *first, "-e", f'knitr::knit("{PACKAGE / "vignettes/stanbf.Rmd"}")', STANBF_RUN_VIGNETTE="yes")
    assert "for full over null (BF10" in Path("stanbf.md").read_text()
    blocks = re.findall(r"```r\n(.*?)```", (ROOT / "docs" / "r.md").read_text(), re.DOTALL)
    Path("page.R").write_text("".join(block for block in blocks if "install_" not in block))
    Path("data").symlink_to(ROOT / "data")
    assert "for full over null (BF10" in in_r("Rscript", *first, "-e", 'source("page.R", print.eval = TRUE)')


@pytest.mark.r_quick
def test_progress_shows_and_an_interrupt_stops_every_process():
    program = "parameters { vector[2000] z; } model { z ~ std_normal(); }"
    call = f'stanbf::bf_evidence("{program}", warmup = 1e6)'
    code = f'tryCatch({call}, interrupt = function(e) message("stopped")); Sys.sleep(60)'
    r = psutil.Popen(["Rscript", "-e", code], env=with_the_r_package(), stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)
    try:
        assert any("% done" in line for line in r.stderr)
        started = r.children(recursive=True)
        assert len(started) > 1
        r.send_signal(signal.SIGINT)
        assert "stopped\n" in islice(r.stderr, 3)
        time.sleep(1)
        assert [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    finally:
        r.kill()
