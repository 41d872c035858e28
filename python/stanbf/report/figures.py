"""Which figures a result has, and drawing them."""

import io
import math
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stanbf.analyses.binomial import Binomial
from stanbf.analyses.correlation import Correlation, CorrelationTable
from stanbf.analyses.dice import Dice
from stanbf.analyses.outcome import Curve
from stanbf.engine.draws import Draws, display_name
from stanbf.errors import InputError
from stanbf.exact.updating import Update
from stanbf.files import PathLike, write_file
from stanbf.inference.compare import Comparison
from stanbf.inference.evidence import Evidence
from stanbf.report import panels
from stanbf.workflow.calibrate import Calibration

_MOST_TRACES = 6


def plot(result: Any, kind: str | None = None) -> Figure:
    """A matplotlib figure of a result. By default, all its panels.

    `kind` picks one of "posterior", "data", "robustness", "sequential" and "traces".
    """
    if not (kinds := kinds_of(result)) or (kind and kind not in kinds):
        others = f"It has {', '.join(kinds)}." if kinds else "Traces need draws, and `data` and `sequential` a file."
        raise InputError(f"this result has no {f'`{kind}` ' if kind else ''}figure. {others}")
    if (kind or kinds[0]) == "traces":
        return _traces(_draws(result))
    chosen = [draw for name, draw in _panels(result).items() if kind in (name, "overview", None)]
    columns = 2 if len(chosen) == 4 else len(chosen)
    figure = Figure((5.4 * columns, 4 * len(chosen) / columns), layout="constrained")
    for draw, axes in zip(chosen, figure.subplots(len(chosen) // columns, columns, squeeze=False).flat, strict=True):
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes)
    return figure


def kinds_of(result: Any) -> list[str]:
    names = list(_panels(result))
    return [*["overview"] * bool(names), *names, *["traces"] * bool(_draws(result))]


def save_figure(figure: Figure, path: PathLike, *, overwrite: bool = False) -> None:
    write_file(path, rendered(figure, Path(path).suffix[1:].lower()), overwrite=overwrite)


def rendered(figure: Figure, form: str, dpi: int = 200) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # already reported once
        figure.savefig(content, format=form, dpi=dpi)
    return content.getvalue()


def _panels(result: Any) -> dict[str, Callable[[Axes], None]]:
    single: dict[type, tuple[str, Callable[[Any, Axes], None]]] = {
        Update: ("posterior", panels.updating),
        CorrelationTable: ("posterior", panels.pairs),
        Comparison: ("posterior", panels.models),
        Calibration: ("reliability", panels.reliability),
        Correlation: ("posterior", panels.prior_and_posterior),
        Binomial: ("posterior", panels.prior_and_posterior),
        Dice: ("posterior", panels.faces),
    }
    found = {name: partial(draw, result) for kind, (name, draw) in single.items() if isinstance(result, kind)}
    if not isinstance(result, Correlation | Binomial | Dice):
        return dict(found)
    drawn: dict[str, Callable[[Axes], None]] = dict(found) if result.posterior else {}
    if isinstance(result, Correlation) and result.observed is not None:
        drawn["data"] = partial(panels.scatter, result)
    if math.isfinite(result.log_bf10):
        drawn["robustness"] = partial(_curve, result.robustness, True)
        if result.observed is not None:
            drawn["sequential"] = partial(_curve, result.sequence, False)
    return drawn


def _curve(compute: Callable[[], Curve], of_prior: bool, axes: Axes) -> None:
    panels.bayes_factors(compute(), axes, of_prior=of_prior)


def _draws(result: Any) -> Draws | None:
    """Those of the first model that has some."""
    fits = [result] if isinstance(result, Evidence) else getattr(result, "models", ())
    return next((fit.run.integral.draws for fit in fits if fit.run and fit.run.integral.draws), None)


def _traces(draws: Any) -> Figure:
    from arviz_base import from_dict
    from arviz_plots import plot_trace
    from matplotlib import pyplot

    moving = [
        name
        for name in draws.columns
        if not name.endswith("__") and draws.column(name).std() > 1e-12 * abs(draws.column(name)).max()
    ]
    names = sorted(moving, key=lambda name: name != "rho")[:_MOST_TRACES]
    tree = from_dict({"posterior": {display_name(name): draws.column(name) for name in names}})
    size = (10.8, 0.6 + 1.6 * math.ceil(len(names) / 2))
    layout = {"figsize": size, "layout": "constrained"}
    drawn = plot_trace(
        tree, backend="matplotlib", col_wrap=2, figure_kwargs=layout, visuals={"trace": {"linewidth": 0.4}}
    )
    figure: Figure = drawn.viz["figure"].item()
    pyplot.close(figure)
    return figure
