"""A formula's model and program, with nothing compiled, and a table to try them on."""

import numpy as np
import pandas as pd

from stanbf.core.options.table import LabelOptions
from stanbf.formulas.command import FormulaInput, model_and_rows
from stanbf.formulas.questions import questions_of


def model_of(formula, table, *, levels=None, **options):
    return model_and_rows(FormulaInput(formula=formula, data=table, **options), LabelOptions(levels=levels or {}))[0]


def questions(formula, table, *tests, **options):
    return questions_of(*model_and_rows(FormulaInput(formula=formula, data=table, **options), LabelOptions()), tests)


def trials(seed=0):
    """Eight subjects, who each have six items."""
    rng, (subject, item) = np.random.default_rng(seed), np.divmod(np.arange(48), 6)
    dose, arm = rng.normal(50, 10, 48), rng.permutation(np.arange(48) % 5 < 2)
    score = 100 + 0.4 * dose + 3 * arm + rng.normal(0, 4, 8)[subject] + rng.normal(0, 5, 48)
    columns = {"score": score, "dose": dose, "age": rng.normal(30, 5, 48), "arm": np.where(arm, "drug", "placebo")}
    columns |= {"site": rng.permutation(np.resize(["north", "south", "east", "east"], 48))}
    columns |= {"subject": [f"S{each}" for each in subject], "item": item + 1, "cured": (score > 121) * 1}
    return pd.DataFrame(columns | {"visits": rng.poisson(3, 48), "rating": np.resize(["bad", "fair", "good"], 48)})
