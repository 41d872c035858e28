"""Bayes factors that can be trusted, from Stan programs that can be edited.

Names are imported on first use, so that `stanbf --help` and the worker processes start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stanbf.display import RENDERERS
from stanbf.errors import InputError, ModelError, StanbfError, ToolchainError
from stanbf.version import __version__

if TYPE_CHECKING:
    from stanbf import exact, testing
    from stanbf.analyses.binomial import binomial
    from stanbf.analyses.correlation import correlation
    from stanbf.analyses.dice import dice
    from stanbf.estimators.bridge import bridge_sampling
    from stanbf.inference.compare import compare
    from stanbf.inference.evidence import evidence
    from stanbf.inference.explain import explain
    from stanbf.inference.export import export
    from stanbf.report.figures import plot
    from stanbf.report.html import write_report
    from stanbf.workflow.calibrate import calibrate
    from stanbf.workflow.check import check
    from stanbf.workflow.demo import demo
    from stanbf.workflow.new import new
    from stanbf.workflow.saved import load
    from stanbf.workflow.setup import setup

_HOMES = {
    "binomial": "analyses.binomial",
    "bridge_sampling": "estimators.bridge",
    "calibrate": "workflow.calibrate",
    "check": "workflow.check",
    "compare": "inference.compare",
    "correlation": "analyses.correlation",
    "demo": "workflow.demo",
    "dice": "analyses.dice",
    "evidence": "inference.evidence",
    "explain": "inference.explain",
    "export": "inference.export",
    "load": "workflow.saved",
    "new": "workflow.new",
    "plot": "report.figures",
    "setup": "workflow.setup",
    "write_report": "report.html",
}
__all__ = [
    "InputError",
    "ModelError",
    "StanbfError",
    "ToolchainError",
    "__version__",
    "binomial",
    "bridge_sampling",
    "calibrate",
    "check",
    "compare",
    "correlation",
    "demo",
    "dice",
    "evidence",
    "exact",
    "explain",
    "export",
    "load",
    "new",
    "plot",
    "setup",
    "testing",
    "write_report",
]


def _as_text(result: Any) -> str:
    from stanbf.report.text import as_text

    return as_text(result)


def _as_html(result: Any) -> str:
    from stanbf.report.html import as_fragment

    return as_fragment(result)


RENDERERS.update({"text": _as_text, "html": _as_html})


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'stanbf' has no attribute {name!r}")
    return getattr(import_module(f"stanbf.{_HOMES[name]}"), name) if name in _HOMES else import_module(f"stanbf.{name}")


def __dir__() -> list[str]:
    return __all__
