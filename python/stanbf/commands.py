"""Every command and built-in test, by name. Each is imported only when it is wanted, for a quick start."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stanbf.builtin.registry import BuiltInTest

#: Each has a folder of that name in `stan/`.
BUILT_IN_TESTS = (
    "anova",
    "binomial",
    "contingency",
    "correlation",
    "dice",
    "kendall",
    "meta",
    "partial",
    "regression",
    "ttest",
)
#: Those that have no command of their own, with the command that runs each.
WITHIN_A_COMMAND = {"kendall": "correlation", "partial": "correlation"}
#: In the order of the help.
COMMANDS = (
    *(name for name in BUILT_IN_TESTS if name not in WITHIN_A_COMMAND),
    "formula",
    *("evidence", "compare", "hypothesis", "sensitivity", "explain", "demo", "new", "check", "calibrate", "setup"),
)
_WITH_RUN_OPTIONS = ("formula", "evidence", "compare", "hypothesis", "sensitivity", "check")


def built_in_test(name: str) -> "BuiltInTest":
    """One of `BUILT_IN_TESTS`."""
    match name:
        case "anova":
            from stanbf.builtin.anova.command import TEST
        case "binomial":
            from stanbf.builtin.binomial.command import TEST
        case "contingency":
            from stanbf.builtin.contingency.command import TEST
        case "correlation":
            from stanbf.builtin.correlation.command import TEST
        case "dice":
            from stanbf.builtin.dice.command import TEST
        case "kendall":
            from stanbf.builtin.correlation.kendall import TEST
        case "meta":
            from stanbf.builtin.meta.command import TEST
        case "partial":
            from stanbf.builtin.correlation.partial import TEST
        case "regression":
            from stanbf.builtin.regression.command import TEST
        case "ttest":
            from stanbf.builtin.ttest.command import TEST
    return TEST


def command(name: str) -> Callable[..., Any]:
    """The function behind one of `COMMANDS`. It takes groups of options."""
    function: Callable[..., Any] | None
    match name:
        case "formula":
            from stanbf.formulas.command import formula as function
        case "evidence":
            from stanbf.fit.command import evidence as function
        case "compare":
            from stanbf.comparison.command import compare as function
        case "hypothesis":
            from stanbf.hypotheses.command import hypothesis as function
        case "sensitivity":
            from stanbf.prior_sensitivity.command import sensitivity as function
        case "explain":
            from stanbf.explanation.command import explain as function
        case "demo":
            from stanbf.builtin.demo import demo as function
        case "new":
            from stanbf.workflow.new import new as function
        case "check":
            from stanbf.workflow.check import check as function
        case "calibrate":
            from stanbf.workflow.calibrate import calibrate as function
        case "setup":
            from stanbf.workflow.setup import setup as function
        case _:
            function = built_in_test(name).command
    assert function
    if name in _WITH_RUN_OPTIONS:
        from stanbf.core.options.run import with_run_options

        return with_run_options(function)
    return function
