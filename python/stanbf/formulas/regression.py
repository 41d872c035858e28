"""The model that a formula stands for: its columns and its parameters, each with a prior and a name in Stan."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from stanbf.core.arrays import Array
from stanbf.formulas.design import Block
from stanbf.formulas.distributions import Distribution
from stanbf.formulas.outcome import Outcome
from stanbf.formulas.rows import Labels
from stanbf.formulas.syntax import Term, name_of


@dataclass(frozen=True)
class Parameter:
    """`name` is the user's, and `identifier` is Stan's.

    Attributes:
        meaning: What it is, in a few words.
        source: Where a default prior comes from. It is empty if the prior was stated.
        size: The length of a vector, or 0.
        is_spherical: It is a vector of contrasts, whose prior must not depend on their rotation.
        typical: Its place and size by the data, which help the sampler.
    """

    name: str
    identifier: str
    meaning: str
    prior: Distribution
    source: str
    size: int = 0
    is_spherical: bool = False
    typical: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True)
class Column:
    """Data that a program reads, (row,) or (row, column). `text` says what they are."""

    identifier: str
    values: Array
    text: str


@dataclass(frozen=True)
class FixedTerm:
    """One population-level term.

    Attributes:
        column: Its block, shifted so that it is 0 where the intercept holds.
        at_zero: The value of that where every measurement is 0, (column,). `at_centre` is at their centres.
        conditions: Where its coefficient holds, if it is part of an interaction.
        is_at_zero: Among those, some measurement is at 0 and not at its centre.
        within: Those of its factors at each of whose levels it has an effect of its own, as `a` in `a / x`.
        derived: If its coefficients are contrasts, Stan's names for their effects and for the matrix that gives those.
    """

    term: Term
    block: Block
    column: Column
    at_zero: Array
    at_centre: Array
    coefficient: Parameter
    conditions: tuple[str, ...]
    is_at_zero: bool
    within: Term
    derived: tuple[str, str] | None


@dataclass(frozen=True)
class Varying:
    """One effect that varies by a group. The intercept has no `column`. `scores` names its standard normal values."""

    term: Term
    name: str
    column: Column | None
    spread: Parameter
    scores: str


@dataclass(frozen=True)
class Group:
    """A column of labels that effects vary by. `index` and `count` are Stan's names."""

    by: Term
    labels: Labels
    index: str
    count: str


@dataclass(frozen=True)
class GroupTerm:
    """Effects that vary together. If they have a `correlation`, the last three fields name their matrices in Stan."""

    group: Group
    varying: tuple[Varying, ...]
    correlation: Parameter | None
    scores: str
    effects: str
    correlations: str

    @property
    def names_of_correlations(self) -> dict[str, str]:
        """What each element of `correlations` is called."""
        pairs = combinations(enumerate(self.varying, 1), 2) if self.correlation else ()
        return {
            f"{self.correlations}[{j},{i}]": f"cor({first.name}, {second.name} | {self.group.labels.name})"
            for (i, first), (j, second) in pairs
        }

    def without(self, spreads: Collection[Parameter]) -> "GroupTerm":
        """The correlations that are left keep their prior. For that, each lost effect adds a half to its shape."""
        left, correlation = tuple(each for each in self.varying if each.spread not in spreads), self.correlation
        if not correlation or len(left) < 2:
            return replace(self, varying=left, correlation=None)
        shape = correlation.prior.arguments[0] + (len(self.varying) - len(left)) / 2
        return replace(self, varying=left, correlation=replace(correlation, prior=Distribution("lkj", (shape,))))


@dataclass(frozen=True)
class Regression:
    """A generalised linear mixed model.

    Attributes:
        observed: The outcome's values. `trials` and `offset` go with them.
        intercept: Or the cutpoints of an ordinal outcome. It holds where every measurement is 0 if its prior was
            stated, and otherwise at their centres.
        others: The family's further parameters.
        untestable: Why each of some terms cannot be left out alone.
    """

    formula: str
    outcome: Outcome
    observed: Column
    trials: Column | None
    offset: Column | None
    intercept: Parameter | None
    fixed: tuple[FixedTerm, ...]
    group_terms: tuple[GroupTerm, ...]
    others: tuple[Parameter, ...]
    untestable: dict[Term, str]

    @property
    def groups(self) -> list[Group]:
        """Each once."""
        return list({name_of(each.group.by): each.group for each in self.group_terms}.values())

    @property
    def parameters(self) -> Iterator[Parameter]:
        """All but the standardised group-level effects."""
        yield from filter(None, [self.intercept])
        yield from (each.coefficient for each in self.fixed)
        for each in self.group_terms:
            yield from filter(None, [*(varying.spread for varying in each.varying), each.correlation])
        yield from self.others

    def without(self, parameters: Collection[Parameter]) -> "Regression":
        """The same with some coefficients or group-level deviations at zero. All other priors stay as they are."""
        return replace(
            self,
            intercept=None if self.intercept in parameters else self.intercept,
            fixed=tuple(each for each in self.fixed if each.coefficient not in parameters),
            group_terms=tuple(left for each in self.group_terms if (left := each.without(parameters)).varying),
        )
