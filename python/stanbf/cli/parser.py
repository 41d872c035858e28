"""The commands and their options. Each option is named as the argument of the function that it goes to.

Defaults live in those functions: an option that is not given is not passed.
"""

import argparse
import re
from collections.abc import Callable
from typing import Any

from stanbf.version import __version__

Add = Callable[..., Any]
_TESTS = ["correlation", "binomial", "dice"]
_NUISANCE = ["reference", "standardized"]


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stanbf",
        description="Bayes factors that can be trusted, from Stan programs that can be edited.",
        epilog="Exit codes: 0 reliable, 1 unreliable or a failed check, 2 bad input, 3 broken toolchain.",
    )
    parser.add_argument("--version", action="version", version=f"stanbf {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, *groups) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, argument_default=argparse.SUPPRESS)
        # So that -1/3 and -1e-3 are values, and not options.
        command._negative_number_matcher = re.compile(r"-\.?\d")
        for title, fill in groups:
            fill(command.add_argument_group(title).add_argument)
        command.add_argument("--json", action="store_true", help="print one JSON object and nothing else")
    return parser


def number(text: str) -> float:
    """A decimal, or a fraction such as 1/6."""
    top, slash, bottom = text.partition("/")
    try:
        return float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 0.25 or 1/4") from None


def _radius_or_file(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _sampling(add: Add) -> None:
    add("--seed", type=int, help="makes the result repeatable (default: drawn, and recorded)")
    add("--chains", type=int, help="(default 4)")
    add("--samples", type=int, help="draws in each chain (default 1000)")
    add("--warmup", type=int, help="warm-up iterations in each chain (default 1000)")
    add("--adapt-delta", type=number, help="target acceptance rate")
    add("--max-treedepth", type=int)
    add("--inits", type=_radius_or_file, help="a JSON file of starting values, or a radius around 0")
    add("--mcse", type=number, metavar="TARGET", help="draw more until the Monte Carlo error is this small")


def _overwrite(add: Add) -> None:
    add("--overwrite", action="store_true", help="replace output files that exist")


def _pictures(add: Add) -> None:
    add("--plot", metavar="FILE", help="save a figure as .png, .pdf or .svg")
    add("--report", metavar="FILE.html", help="write a self-contained page")
    _overwrite(add)


def _output(add: Add) -> None:
    _pictures(add)
    add("--figure", choices=["posterior", "data", "robustness", "sequential", "traces"], help="one figure for --plot")
    add("--save", metavar="FILE.json", help="save the result")
    add("--export", metavar="DIR", help="write the Stan programs, their data and their draws")


def _file(add: Add) -> None:
    add("--encoding", help="such as cp932 for Shift-JIS (default UTF-8)")
    add("--sheet", help="the sheet of a workbook")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or , where that is ambiguous")


def _test(add: Add) -> None:
    add("--exact-only", action="store_true", help="skip Stan; needs no toolchain")
    add("--method", choices=["bridge", "smc", "savage-dickey", "all"], help="a cross-check beside the bridge")
    add("--prior-odds", type=number, help="of H1 against H0 (default 1)")
    add("--hdi", type=number, metavar="MASS", help="of the highest-density interval (default 0.94)")


def _direction(add: Add) -> None:
    limits = {"nargs": 2, "type": number, "metavar": ("LOW", "HIGH")}
    add("--alternative", choices=["two-sided", "greater", "less"], help="(default two-sided)")
    add("--interval", **limits, help="H1 confines the parameter to this range")
    add("--probability", **limits, help="report the probability of this range before and after the data")


def _correlation_prior(add: Add) -> None:
    add("--kappa", type=number, help="width of the prior on rho (default 1, uniform)")
    add("--nuisance", choices=_NUISANCE, help="priors on means and scales (default reference)")


def _correlation(add: Add) -> None:
    add("data", nargs="?", default=None, metavar="FILE", help="CSV, TSV or xlsx; - for standard input")
    add("--columns", nargs="+", metavar="NAME", help="(default: every numeric column)")
    add("--r", type=number, help="a sample correlation, instead of a file")
    add("--n", type=int, help="its number of pairs")
    add("--prior", choices=["beta", "lkj"], help="which Stan program runs (default beta)")
    _correlation_prior(add)
    _direction(add)


def _binomial_prior(add: Add) -> None:
    add("--p0", type=number, help="the chance under H0 (default 1/2)")
    add("--prior", nargs=2, type=number, metavar=("A", "B"), help="beta shapes under H1 (default 1 1)")


def _binomial(add: Add) -> None:
    add("data", nargs="?", default=None, metavar="FILE", help="one trial in each row, instead of totals")
    add("--successes", type=int, metavar="K")
    add("--trials", type=int, metavar="N")
    add("--column", metavar="NAME", help="the file's column of outcomes")
    add("--success", metavar="VALUE", help="the outcome that counts (default 1, +, true or yes)")
    _binomial_prior(add)
    _direction(add)


def _dice(add: Add) -> None:
    add("rolls", nargs="?", default=None, metavar="FILE", help="one roll or category in each row, or a table of counts")
    add("--counts", nargs="+", type=int, metavar="C", help="one count for each face, instead of a file")
    add("--column", metavar="NAME", help="the file's column of rolls")
    add("--faces", type=int, help="of the die in the file (default 6, or as many as are named)")
    add("--categories", nargs="+", metavar="NAME", help="the names of the faces, in the order of --chances")
    add("--alpha", nargs="+", type=number, metavar="A", help="Dirichlet shape under H1, or one each (default 1)")
    add("--chances", nargs="+", type=number, metavar="P", help="under H0, or expected counts (default: equal)")


def _priors(add: Add) -> None:
    add("--priors", choices=["check", "as-written"], help="as-written skips normalising the prior")
    _observed(add)


def _observed(add: Add) -> None:
    add("--observed", nargs="+", action="extend", metavar="NAME", help="the observations; other data are then settings")


def _evidence(add: Add) -> None:
    add("model", metavar="MODEL.stan")
    add("--data", metavar="D.json")
    add("--draws", nargs="+", metavar="CSV", help="CmdStan's files from an earlier fit, instead of sampling")
    _priors(add)


def _explain(add: Add) -> None:
    add("model", metavar="MODEL.stan")
    add("--data", metavar="D.json", help="without it, only the roles are shown")
    _observed(add)


def _compare(add: Add) -> None:
    add("models", nargs="+", metavar="MODEL", help=".stan programs, or saved .json results")
    add("--data", nargs="+", metavar="D.json", help="one file for all the programs, or one each")
    add("--prior-probabilities", nargs="+", type=number, metavar="P", help="one for each model (default: equal)")
    add("--same-observations", action="store_true", help="vouch for observations that look different")
    _priors(add)


def _new(add: Add) -> None:
    add("folder", metavar="DIR")
    add("--from", dest="from_", required=True, choices=_TESTS)


def _check(add: Add) -> None:
    add("config", nargs="?", default=None, metavar="stanbf.toml")
    add("--junit", metavar="FILE", help="write JUnit XML")
    add("--save", metavar="FILE.json", help="save the result")
    _overwrite(add)


def _calibrate(add: Add) -> None:
    add("models", nargs="+", metavar="MODEL", help=f"one of {', '.join(_TESTS)}; or two .stan programs")
    add("--simulator", metavar="FILE.py", help="defines simulate(model, rng), for two programs")
    add("--runs", type=int, help="(default 200)")
    add("--threshold", type=number, help="the Bayes factor that is compelling (default 10)")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    add("--journal", metavar="DIR", help="where finished runs are kept (default: the cache)")
    _priors(add)


def _design(add: Add) -> None:
    add("--n", type=int, help="the planned sample size")
    _correlation_prior(add)
    _binomial_prior(add)
    add("--faces", type=int, help="(default 6)")
    add("--alpha", type=number, help="Dirichlet shape (default 1)")


_SAMPLING, _OUTPUT = ("sampling", _sampling), ("output", _output)
_OF_A_TEST = (("result", _test), ("reading a file", _file), _SAMPLING, _OUTPUT)
_COMMANDS: dict[str, tuple[Any, ...]] = {
    "demo": ("Run both worked examples.", _SAMPLING),
    "correlation": ("Test a correlation against zero.", ("model", _correlation), *_OF_A_TEST),
    "binomial": ("Test the chance of a success against a known one.", ("model", _binomial), *_OF_A_TEST),
    "dice": ("Test a whole die against fair or given chances.", ("model", _dice), *_OF_A_TEST),
    "evidence": ("Estimate a Stan program's marginal likelihood.", ("model", _evidence), _SAMPLING, _OUTPUT),
    "compare": ("Compare Stan programs by their Bayes factors.", ("models", _compare), _SAMPLING, _OUTPUT),
    "explain": ("Show how a Stan program is read, without sampling it.", ("model", _explain)),
    "new": ("Write a small project to edit.", ("project", _new)),
    "check": ("Compile, fit and check all that stanbf.toml lists.", ("checks", _check), _SAMPLING),
    "calibrate": (
        "Test by simulation whether Bayes factors are calibrated.",
        ("models", _calibrate),
        ("for a built-in test", _design),
        _SAMPLING,
        ("output", _pictures),
    ),
    "setup": ("Get the toolchain ready, and say what is in use.",),
}
