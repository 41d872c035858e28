"""Which figures a result has, and drawing them."""

import io
import math
import warnings
from typing import Any

from matplotlib.figure import Figure

from stanbf.core.errors import InputError
from stanbf.describe.writer import Panel, Writer
from stanbf.report import draws

#: The figures that have a grid of panels for each model.
OF_DRAWS = {"estimates": draws.priors_and_posteriors, "traces": draws.traces}


def plot(result: Any, kind: str | None = None) -> Figure:
    """A matplotlib figure of a result. If that is unreliable, each panel says so.

    Args:
        result: That of a command, or of `exact.update`.
        kind: One of "posterior", "data", "robustness", "predictive", "sequential", "models", "forest", "estimates"
            (each parameter's prior and posterior) and "traces". By default, all but the last two or, if there are none,
            the estimates.

    Examples:
        >>> import stanbf
        >>> stanbf.plot(stanbf.binomial(5, 5, exact_only=True), "robustness").savefig("robustness.png")
    """
    if not hasattr(result, "writer"):
        raise InputError(f"this result has no figure: `{type(result).__name__}` is not a kind that can be plotted.")
    if not (kinds := kinds_of(result)) or (kind and kind not in kinds):
        others = f" It has {', '.join(kinds)}." if kinds else ""
        raise InputError(f"this result has no {f'`{kind}` ' if kind else ''}figure{_why_not(result, kind)}.{others}")
    if not kind or (kind == "posterior" and kinds[0] == "estimates"):
        kind = kinds[0]
    if kind in OF_DRAWS:
        return finished(OF_DRAWS[kind](result, draws.with_draws(result)), result)
    chosen = [panel for name, panel in panels_of(result).items() if kind in (name, "overview")]
    columns = len(chosen) if len(chosen) < 4 else 2
    rows = math.ceil(len(chosen) / columns)
    figure = Figure((chosen[0].width * columns, 4 * rows), layout="constrained")
    for place, panel in enumerate(chosen, 1):
        panel.draw(result, axes := figure.add_subplot(rows, columns, place))
        if axes.get_legend_handles_labels()[0] and not axes.get_legend():
            axes.legend(frameon=False)
    return finished(figure, result)


def finished(figure: Figure, result: object) -> Figure:
    """In one style and, if the result is unreliable, with a mark on each panel, since a panel may be cut out."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        if not getattr(result, "reliable", True):
            place: dict[str, Any] = {"transform": axes.transAxes, "ha": "center", "va": "center", "zorder": 10}
            axes.text(0.5, 0.5, "UNRELIABLE", color="#c0392b", alpha=0.6, size=20, weight="bold", rotation=15, **place)
    return figure


def kinds_of(result: Any) -> list[str]:
    """The kinds of figure that `plot` can draw of a result."""
    names = list(panels_of(result))
    return [*(["overview"] if names else []), *names, *(of_draws(result.writer()) if draws.with_draws(result) else ())]


def panels_of(result: Any) -> dict[str, Panel]:
    """Those that a result can fill, by name."""
    return {name: panel for name, panel in result.writer().panels.items() if not panel.obstacle(result)}


def of_draws(writer: Writer) -> list[str]:
    """The figures that need draws. Where there is no other, "posterior" is another name for the estimates."""
    is_alone = "estimates" in writer.of_draws and not writer.panels
    return [*writer.of_draws, "posterior"] if is_alone else list(writer.of_draws)


def rendered(figure: Figure, form: str, dpi: int = 200) -> bytes:
    """A figure as the bytes of a file of that format, such as `png`."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # already reported once
        figure.savefig(content, format=form, dpi=dpi)
    return content.getvalue()


def _why_not(result: Any, kind: str | None) -> str:
    """The end of a sentence that says why a result lacks a figure."""
    writer = result.writer()
    if panel := writer.panels.get(kind or next(iter(writer.panels), "")):
        return f", since {panel.obstacle(result)}"
    if not (writer.panels or writer.of_draws):
        return f": `{type(result).__name__}` is not a kind that can be plotted"
    return ", since it holds no draws" if kind in (None, *of_draws(writer)) else ""
