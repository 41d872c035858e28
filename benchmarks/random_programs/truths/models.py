"""Marginal likelihoods, and the Bayes factors of hypotheses against the model that holds them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from random_programs.truths.densities import normal, normal_between
from random_programs.truths.quadrature import Axis, Truth, log_integral

#: A point, or an interval (low, high).
Event = float | tuple[float, float]
Box = dict[str, Event]


class Model:
    """A prior and a likelihood over the few variables that have no closed form.

    Each takes a column for each axis, in order. It returns log terms, (point, term), or a tuple of such arrays, and
    all are added up. The prior is normalised as a whole, so it needs no constants.
    """

    def __init__(self, prior: Callable, likelihood: Callable, **axes: Axis) -> None:
        self.prior, self.likelihood, self.axes = prior, likelihood, axes

    @cached_property
    def log_ml(self) -> Truth:
        return self.log_ml_within({})

    def log_ml_within(self, *boxes: Box, before: Callable = lambda *_: 0, after: Callable = lambda *_: 0) -> Truth:
        """With the prior conditioned on some disjoint boxes, and on an event among the variables integrated out.

        `before` and `after` give that event's log probability or density, given the axes, without and with the data.
        """
        joint = _log_sum([self._over(box, self.prior, self.likelihood, after) for box in boxes])
        return joint - _log_sum([self._over(box, self.prior, before) for box in boxes])

    def _over(self, box: Box, *factors: Callable) -> Truth:
        ranges = {name: box.get(name, (-np.inf, np.inf)) for name in self.axes | box}
        free = {name: self.axes[name].within(*ends) for name, ends in ranges.items() if isinstance(ends, tuple)}

        def log_density(*columns):
            given = ranges | dict(zip(free, columns, strict=True))
            values = np.broadcast_arrays(*(np.atleast_2d(given[name]).astype(float) for name in self.axes))
            return sum(_added(factor(*values)) for factor in factors)

        return log_integral(log_density, list(free.values()))


@dataclass(frozen=True)
class ClosedForm:
    value: float
    error: float = 1e-9

    @property
    def log_ml(self) -> Truth:
        return Truth(float(np.squeeze(self.value)), self.error)


#: Gives a hypothesis's log Bayes factor against the model.
Claim = Callable[[Model], Truth]


def flat(*_: np.ndarray) -> float:
    return 0.0


def where(**box: Event) -> Claim:
    return either(box)


def either(*disjoint: Box) -> Claim:
    return lambda model: model.log_ml_within(*disjoint) - model.log_ml


def conditionally(before: Callable, after: Callable, **box: Event) -> Claim:
    return lambda model: model.log_ml_within(box, before=before, after=after) - model.log_ml


def of_normal(moments: Callable, event: Event, **box: Event) -> Claim:
    """An event for a quantity that is normal given the axes. `moments` gives its (mean, sd) before and after."""

    def log_chance(mean, sd):
        return normal_between(*event, mean, sd) if isinstance(event, tuple) else normal(event, mean, sd)

    return conditionally(lambda *x: log_chance(*moments(*x)[0]), lambda *x: log_chance(*moments(*x)[1]), **box)


def in_margin(margin: Model, claim: Claim) -> Claim:
    """A claim that is settled in a smaller model, or in other coordinates."""
    return lambda _: claim(margin)


def known(log_before: float, log_after: float) -> Claim:
    """From the hypothesis's log probability or density, without and with the data."""
    return lambda _: Truth(float(np.squeeze(log_after - log_before)))


def _added(terms) -> np.ndarray:
    if isinstance(terms, tuple):
        return sum(map(_added, terms))
    return np.atleast_2d(terms).sum(axis=1)


def _log_sum(parts: list[Truth]) -> Truth:
    total = float(special.logsumexp([part.value for part in parts]))
    return Truth(total, float(sum(part.error * np.exp(part.value - total) for part in parts)))
