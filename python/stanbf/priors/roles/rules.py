"""Each rule that can give a term its role, with the reason that is printed for it."""

from enum import Enum
from typing import Literal, TypeAlias

Role: TypeAlias = Literal["prior", "likelihood", "in doubt", "unused"]


class Rule(Enum):
    """A ground for calling a term or a bound prior, likelihood, in doubt or unused. JSON has its name in lower case."""

    MARKED_PRIOR = "prior", "a comment says so"
    DENSITY_OF_PARAMETERS = "prior", "it is a density of parameters"
    SETTING = "prior", "its data are not named as observations, so they are settings"
    TRUNCATES_PRIOR = "prior", "it renormalises a truncated prior"
    BESIDE_PRIOR = "prior", "it completes the prior density in its statement"
    JACOBIAN_OF_PRIOR = "prior", "it is the Jacobian of a transformed parameter"
    ONLY_PRIOR = "prior", "its parameters have no other prior, and other terms score the observations"
    SMOOTHS = "prior", "it penalises squared differences among parameters"
    NORMALISES_PRIOR = "prior", "its parameters appear only in the priors of other parameters"
    CONFINES = "prior", "it confines the parameters, whatever is observed"
    PRIOR_BOUND = "prior", "this bound does not come from the observations"
    COMPLETES_PRIOR = "prior", "it is a constant that the prior lacks"
    COHERENT_PRIOR = "prior", "every reading with a proper prior and a likelihood gives this answer"

    MARKED_LIKELIHOOD = "likelihood", "a comment says so"
    SCORES_DATA = "likelihood", "it is a density of data"
    SCORES_A_NUMBER = "likelihood", "it scores numbers that are written in the program"
    SCORES_RESIDUALS = "likelihood", "it sets many values of the data against the parameters"
    USES_OBSERVATIONS = "likelihood", "it depends on the observations"
    COUNTS_OBSERVATIONS = "likelihood", "it grows with the number of observations, or uses their summary"
    CENSORED = "likelihood", "it is the tail probability of a censored value"
    UNSEEN_VALUE = "likelihood", "it scores a censored, rounded or missing value, or a latent sign"
    TRUNCATES_LIKELIHOOD = "likelihood", "it renormalises a truncated likelihood"
    BESIDE_LIKELIHOOD = "likelihood", "it completes the likelihood in its statement"
    JACOBIAN_OF_LIKELIHOOD = "likelihood", "it is the Jacobian of transformed observations"
    ONLY_LIKELIHOOD = "likelihood", "no other term could score the observations"
    LIKELIHOOD_BOUND = "likelihood", "the likelihood is zero beyond this bound, so the prior is not cut there"
    SUPPORT_BOUND = (
        "likelihood",
        "this bound is the support of the written-out likelihood, so the prior is not cut there",
    )
    COMPLETES_LIKELIHOOD = "likelihood", "it is a constant that the prior does not need, and the likelihood may"
    COHERENT_LIKELIHOOD = "likelihood", "every reading with a proper prior and a likelihood gives this answer"

    # The constants of both readings may settle these.
    UNCLAIMED = "in doubt", "could be either prior or likelihood"
    LOOSE_CONSTANT = "in doubt", "is a constant that could belong to either the prior or the likelihood"
    BOUND_FROM_OBSERVATIONS = "in doubt", "takes a bound from the data, which may or may not cut the prior"
    # Only the user can settle these.
    BOTH = "in doubt", "adds prior and likelihood densities in one expression, so they cannot be told apart"
    DISCOUNTED = "in doubt", "discounts some data, as a power prior does, but could be a weighted likelihood"
    MAY_BE_UNSEEN = "in doubt", "could be the prior of a bounded parameter, or score a censored or rounded value"
    USES_THE_SAMPLE = "in doubt", "could be a prior, but is built like a part of the likelihood"
    UNNAMED = "in doubt", "looks like part of the likelihood, but its data are not named as observations"

    NOT_RUN = "unused", "it does not run under these data"
    GUARDS = "unused", "it checks a function's arguments, and so counts with the term that calls it"
    NEVER_BINDS = "unused", "no value of the parameters can break it"

    def __init__(self, role: Role, reason: str) -> None:
        """`explain` prints the `reason` beside the role. For a doubt, the question is made from it."""
        self.role, self.reason = role, reason

    @property
    def needs_the_user(self) -> bool:
        """Whether it is a doubt that integrating the prior under each reading cannot settle."""
        settled_by_constants = (Rule.UNCLAIMED, Rule.LOOSE_CONSTANT, Rule.BOUND_FROM_OBSERVATIONS)
        return self.role == "in doubt" and self not in settled_by_constants


#: The rule for each role that a `// stanbf:` comment can give.
MARKED = {"prior": Rule.MARKED_PRIOR, "likelihood": Rule.MARKED_LIKELIHOOD}
