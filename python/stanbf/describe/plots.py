"""What all plots share. Matplotlib is slow to import, so only a figure that is being drawn does that."""

import math
import textwrap
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from stanbf.core import progress
from stanbf.describe.verdict import grade

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:
    Axes = Any

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
# The line that the rest of a panel is read against, such as the null value.
GUIDE: dict[str, Any] = {"color": "black", "linewidth": 1, "linestyle": ":"}
_LONGEST_LINE = 28
# Where each grade of evidence begins, in powers of ten.
_GRADES = np.log10([1, 3, 10, 30, 100])
# A grade is named only if its band has this share of the height.
_ROOM_FOR_A_NAME = 0.04
_DEFAULT_FONT = "DejaVu Sans"


def name_rows(axes: Axes, names: list[str]) -> None:
    """Label the rows from the top, with a user's own words."""
    wrapped = [textwrap.fill(name, _LONGEST_LINE, max_lines=3, placeholder="...") for name in names]
    axes.set_yticks(range(len(names)), wrapped, **literally("".join(names)))
    axes.set_ylim(len(names) - 0.5, -0.5)


def model_probabilities(axes: Axes, models: Any, title: str) -> None:
    """Each model's probability before and after the data."""
    places = range(len(models))
    axes.barh(places, [each.posterior_probability for each in models], 0.5, color=BLUE, label="Posterior")
    axes.plot([each.prior_probability for each in models], places, "D", color=ORANGE, label="Prior", clip_on=False)
    name_rows(axes, [each.name for each in models])
    axes.set(xlim=(0, None), xlabel="Probability", title=title)


@cache
def literally(text: str) -> dict[str, Any]:
    """Text properties under which `text` appears as it is, dollar signs included, in any font that covers it."""
    from matplotlib import font_manager

    def lacking(path: str, characters: set[str]) -> set[str]:
        font = font_manager.get_font(path)
        return {character for character in characters if not font.get_char_index(ord(character))}

    families, missing = [_DEFAULT_FONT], lacking(font_manager.findfont(_DEFAULT_FONT), set(text) - {"\n"})
    # Matplotlib's own list is cached, and misses a font that was installed later.
    for path in sorted(font_manager.findSystemFonts()) if missing else ():
        with suppress(OSError, RuntimeError):  # a font that FreeType cannot scale
            if (left := lacking(path, missing)) < missing:
                font_manager.fontManager.addfont(path)
                families, missing = [*families, font_manager.get_font(path).family_name], left
    if missing:
        progress.say(f"No installed font has the characters of {text!r}. Install one, such as Noto Sans CJK.")
    return {"fontfamily": families, "parse_math": False}


def evidence_scale(axes: Axes, above: str, below: str) -> None:
    """Label an axis that is in powers of ten, and shade and name each grade of evidence that is in view.

    `above` and `below` say what is favoured on each side of 1.
    """
    low, high = axes.get_ylim()
    low, high = min(low - 0.05 * (high - low), -0.6), max(high, 0.6)
    axes.axhline(0, **GUIDE)
    for depth, ends in enumerate(pairwise([*_GRADES, math.inf])):
        name = grade(ends[0] * math.log(10) + 0.01)
        for sign, side in ((1, above), (-1, below)):
            bottom, top = np.clip(sorted(sign * end for end in ends), low, high)
            axes.axhspan(bottom, top, color=GREY, alpha=0.045 * depth, linewidth=0, zorder=0)
            if top - bottom > _ROOM_FOR_A_NAME * (high - low):
                place: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center"}
                axes.text(1.01, (bottom + top) / 2, f"{name}, {side}", color=GREY, fontsize=8, **place)
    axes.set(ylim=(low, high))
    if high - low < 5:
        ticks = {math.log10(n): f"{n}" for n in (1, 3, 10, 30, 100, 1000, 10_000)}
        ticks |= {-place: f"1/{text}" for place, text in ticks.items() if place}
        shown = {place: text for place, text in ticks.items() if low <= place <= high}
        axes.set_yticks(list(shown), list(shown.values()))
    else:
        axes.locator_params("y", nbins=7, integer=True)
        axes.yaxis.set_major_formatter(lambda power, _: f"$10^{{{power:.0f}}}$" if power else "1")
