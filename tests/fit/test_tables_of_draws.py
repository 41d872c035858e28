"""Draws as a plain table, and the programs and draws of an export."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import stanbf
from stanbf import InputError
from stanbf.engine.rounding import relative_rounding
from stanbf.inputs.given_draws import read_draws
from support import COIN, TOSSES, assert_evidence, log_integral, write

VALUES = np.random.default_rng(1).normal(size=(2, 5, 2))
TABLE = pd.DataFrame(VALUES.reshape(10, 2), columns=["z_1[1,2]", "b"]).assign(
    **{".chain": np.repeat([1, 2], 5), ".iteration": np.tile(range(1, 6), 2)}
)


@given(st.permutations(range(10)), st.sampled_from([{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}]), st.booleans())
def test_a_table_is_read_in_any_order_and_as_r_writes_it(order, marks, has_row_names):
    TABLE.assign(note="text", odds=[np.inf, 0.5] * 5).iloc[order].to_csv("draws.csv", index=has_row_names, **marks)
    found = read_draws("draws.csv")
    assert found.columns == ("z_1.1.2", "b", "odds")
    assert found.values[..., :2] == pytest.approx(VALUES, rel=1e-12)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop(columns=".chain"), "`.chain` column"),
        (TABLE[1:], "from 4 to 5 draws"),
        (pd.concat([TABLE, TABLE]), "Give each draw once"),
        (TABLE.assign(b="text"), "only numbers"),
        (TABLE.assign(**{".log_weight": 0}), "weighted"),
    ],
)
def test_a_table_that_is_no_set_of_chains_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        read_draws(table)


@pytest.mark.compiles
def test_a_table_gives_the_marginal_likelihood(cli):
    draws = np.random.default_rng(1).beta(3, 9, 4000)
    pd.DataFrame({"p": draws, ".chain": np.repeat(range(4), 1000)}).to_csv("draws.csv", index=False)
    found = stanbf.evidence(write("coin.stan", COIN), TOSSES, draws="draws.csv", seed=1)
    assert_evidence(found, -math.log(11))
    assert found.parameters[0].mean == pytest.approx(draws.mean())


@pytest.mark.compiles
def test_an_exported_program_has_the_marginal_likelihood_as_its_integral():
    program = """
        data { array[3] int y; }
        parameters { real<lower=0> rate; }
        model {
          target += normal_lupdf(rate | 0, 2);  // ~ a half-normal
          for (n in 1:3) if (n < 3) y[n] ~ poisson(rate) T[1, ]; else y[n] ~ poisson(2 * rate);
        }
    """
    truth = log_integral(
        lambda r: stats.halfnorm.pdf(r, 0, 2) * stats.poisson.pmf([1, 3, 0], [r, r, 2 * r]).prod() / np.expm1(-r) ** 2,
        0,
        30,
    )
    stanbf.export(stanbf.evidence(write("counts.stan", program), {"y": [1, 3, 0]}, seed=1), "out")
    for priors in ("check", "as-written"):
        draws = sorted(Path("out").glob("*.csv"))
        assert_evidence(
            stanbf.evidence("out/counts.stan", "out/counts.json", draws=draws, priors=priors, seed=1), truth
        )


@given(st.integers(4, 12), st.integers(0, 1000))
def test_rounding_is_seen_through_a_parser_that_misses_by_a_unit(digits, seed):
    rng = np.random.default_rng(seed)
    written = np.array([float(f"{value:.{digits}g}") for value in rng.normal(size=100)])
    parsed = np.nextafter(written, written + rng.integers(-1, 2, 100))
    assert relative_rounding(parsed) == pytest.approx(5 * 10.0**-digits, rel=1e-6, abs=0)


@pytest.mark.compiles
def test_draws_from_a_table_are_exported_as_one():
    table = pd.DataFrame({"p": np.random.default_rng(1).beta(3, 9, 4000), ".chain": np.repeat([1, 2, 3, 4], 1000)})
    stanbf.export(stanbf.evidence(write("coin.stan", COIN), TOSSES, draws=table, seed=1), "out")
    assert read_draws("out/coin-draws.csv").column("p") == pytest.approx(table.p.to_numpy().reshape(4, -1), rel=1e-12)
