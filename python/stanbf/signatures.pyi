# `make generated` writes this file from the groups of options that each command takes.
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from stanbf import exact as exact, testing as testing
from stanbf.builtin.anova.command import Anova
from stanbf.builtin.binomial.command import Binomial
from stanbf.builtin.contingency.command import Contingency
from stanbf.builtin.correlation.command import CorrelationTable
from stanbf.builtin.correlation.kendall import RankCorrelation
from stanbf.builtin.correlation.partial import PartialCorrelation
from stanbf.builtin.correlation.pearson import Correlation
from stanbf.builtin.demo import Demo
from stanbf.builtin.dice.command import Dice
from stanbf.builtin.meta.command import Meta
from stanbf.builtin.regression.command import Regression
from stanbf.builtin.ttest.command import TTest
from stanbf.comparison.result import Comparison
from stanbf.explanation.command import Explanation
from stanbf.fit.bridge_sampling import bridge_sampling as bridge_sampling
from stanbf.fit.evidence import Evidence
from stanbf.formulas.result import Formula
from stanbf.hypotheses.command import Hypotheses
from stanbf.prior_sensitivity.command import Sensitivity
from stanbf.report.figures import plot as plot
from stanbf.report.html import write_report as write_report
from stanbf.report.tables import write_tables as write_tables
from stanbf.workflow.calibrate import Calibration
from stanbf.workflow.check import CheckReport
from stanbf.workflow.export import export as export
from stanbf.workflow.new import Project
from stanbf.workflow.saved import load as load
from stanbf.workflow.setup import Setup

def anova(
    data: Any,
    outcome: str | Iterable[Any],
    factors: str | Iterable[Any] = (),
    *,
    within: Any = None,
    covariates: str | Iterable[Any] = (),
    subject: str | None = None,
    slopes: Literal['auto', 'all', 'none'] = 'auto',
    order: int | None = None,
    post_hoc: str | Iterable[Any] = (),
    scale: float | str = 0.5,
    random_scale: float | str = 1.0,
    covariate_scale: float | str = 0.3535533905932738,
    top: int | None = None,
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Anova:
    """Test the factors of an ANOVA and their interactions, between or within subjects, and with any covariates.

    Args:
        data: CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, it may also be a table.
        outcome: The column to explain or, with a row for each subject, a column for each condition.
        factors: The columns of labels to test.
        within: The factors and levels that several outcomes stand for, the last changing fastest.
        covariates: Columns of numbers that stay in every model, the null included.
        subject: For repeated measures, the column that says whose row it is.
        slopes: The subjects' own slopes. auto and all have each one that can be told from error
            (default auto). One of "auto", "all", "none".
        order: The most factors in an interaction. By default, all.
        post_hoc: The factors whose levels to compare in pairs.
        scale: That of the Cauchy prior on standardised fixed effects (default 0.5).
        random_scale: The same for the subjects' intercepts and slopes (default 1).
        covariate_scale: The same for the covariates' standardised slopes (default 0.353553).
        top: List this many of the best. By default 20 are printed and 200 saved.
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> table = {"arm": list("aaabbbccc"), "y": [1.1, 0.8, 1.3, 2.1, 2.4, 1.9, 3.2, 2.9, 3.0]}
        >>> stanbf.anova(table, "y", "arm", exact_only=True).label
        'decisive evidence for H1'

    It is defined in `stanbf.builtin.anova.command`.
    """

def binomial(
    successes: int | None = None,
    trials: int | None = None,
    *,
    data: Any = None,
    column: str | None = None,
    success: Any = None,
    p0: float | str = 0.5,
    prior: Iterable[float | str] = (1.0, 1.0),
    alternative: Literal['two-sided', 'greater', 'less'] | Iterable[float | str] = 'two-sided',
    interval: Iterable[float | str] | None = None,
    probability: Iterable[float | str] | None = None,
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Binomial:
    """Test the chance of a success against a known one.

    Args:
        data: A table with one trial in each row, instead of totals.
        successes: The number of successes.
        trials: The number of trials.
        column: The table's column of outcomes.
        success: The outcome that counts. By default it is 1, +, true or yes.
        p0: The chance under H0 (default 0.5).
        prior: The shapes of the beta prior under H1 (default 1 1).
        alternative: The side of the null that H1 allows (default two-sided). One of "two-sided",
            "greater", "less".
        interval: H1 confines the parameter to this range.
        probability: Report the probability of this range under H1, before and after the data.
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        Five heads have a probability of 1/6 under a uniform prior, and of 1/32 from a fair coin.

        >>> import math, stanbf
        >>> round(math.exp(stanbf.binomial(5, 5, exact_only=True).log_bf10), 4)
        5.3333

    It is defined in `stanbf.builtin.binomial.command`.
    """

def contingency(
    data: Any,
    columns: str | Iterable[Any] = (),
    *,
    counts: str | Iterable[Any] = (),
    totals: str | None = None,
    fixed: Literal['total', 'rows', 'columns', 'none', 'both'] = 'rows',
    concentration: float | str = 1.0,
    alternative: Literal['two-sided', 'greater', 'less'] = 'two-sided',
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Contingency:
    """Test two categorical variables for independence.

    A 2 x 2 table also gives its log odds ratio, log(n11 n22 / (n12 n21)) in the population.

    Args:
        data: CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, also a table or a matrix
            of counts.
        columns: The two columns whose labels make the table's rows and its columns.
        counts: The column of counts, or none. For a cross-table, each of its columns of counts.
        totals: A cross-table's column of totals, such as trials beside successes.
        fixed: The totals that the design fixed (default rows). One of "total", "rows", "columns",
            "none", "both".
        concentration: The prior's shape for each cell. Higher is narrower (default 1).
        alternative: In a 2 x 2 table, greater makes the first column likelier in the first row (default
            two-sided). One of "two-sided", "greater", "less".
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> stanbf.contingency([[9, 9], [2, 14]], fixed="rows", exact_only=True).label
        'substantial evidence for H1'

    It is defined in `stanbf.builtin.contingency.command`.
    """

def correlation(
    data: Any = None,
    columns: str | Iterable[Any] = (),
    *,
    given: str | Iterable[Any] = (),
    r: float | str | None = None,
    n: int | None = None,
    controls: int | None = None,
    kind: Literal['pearson', 'kendall'] = 'pearson',
    ties: Literal['tau-b', 'corrected'] = 'corrected',
    kappa: float | str = 1.0,
    nuisance: Literal['reference', 'standardized'] = 'reference',
    prior: Literal['beta', 'lkj'] = 'beta',
    alternative: Literal['two-sided', 'greater', 'less'] | Iterable[float | str] = 'two-sided',
    interval: Iterable[float | str] | None = None,
    probability: Iterable[float | str] | None = None,
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Correlation | PartialCorrelation | RankCorrelation | CorrelationTable:
    """Test a correlation against zero.

    It may be Pearson's, a partial one, or Kendall's tau. More than two columns give a test of each pair and, for plain
    Pearson correlations, one of all together.

    Args:
        data: CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, it may also be a table.
        columns: The columns to correlate. By default, all the numeric ones.
        given: The columns to hold constant, for a partial correlation.
        r: A sample correlation, instead of a table.
        n: Its number of pairs.
        controls: If it is a partial correlation, the number of variables held constant.
        kind: kendall tests the rank correlation tau (default pearson). One of "pearson", "kendall".
        ties: For Kendall's tau. tau-b, as in JASP, ignores how ties widen the statistic (default
            corrected). One of "tau-b", "corrected".
        kappa: The width of the prior on rho, which is uniform at 1 (default 1).
        nuisance: The priors on the means and scales (default reference). One of "reference",
            "standardized".
        prior: Which Stan program runs (default beta). One of "beta", "lkj".
        alternative: The side of the null that H1 allows (default two-sided). One of "two-sided",
            "greater", "less".
        interval: H1 confines the parameter to this range.
        probability: Report the probability of this range under H1, before and after the data.
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> stanbf.correlation(r=0.8, n=20, exact_only=True).label
        'decisive evidence for H1'
        >>> stanbf.correlation(r=0.3, n=50, kind="kendall", exact_only=True).label
        'strong evidence for H1'

    It is defined in `stanbf.builtin.correlation.command`.
    """

def dice(
    counts: Any = None,
    *,
    rolls: Any = None,
    column: str | None = None,
    faces: int | None = None,
    categories: Iterable[Any] = (),
    alpha: Any = 1.0,
    chances: Any = None,
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Dice:
    """Test a whole die against fair or given chances.

    Args:
        rolls: A table with one roll or category in each row, or with a column headed `count`.
        counts: One count for each face, instead of a table. With a table, its column of counts, or
            none.
        column: The table's column of rolls.
        faces: The number of faces. By default it is 6, or as many as are named.
        categories: The names of the faces, in the order of the other lists.
        alpha: The Dirichlet shape under H1, or one for each face (default 1).
        chances: The chances under H0, expected counts, or their column. By default they are equal.
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> peas = {"round": 5474, "wrinkled": 1850}
        >>> stanbf.dice(peas, chances={"round": 3, "wrinkled": 1}, exact_only=True).chances
        (0.75, 0.25)

    It is defined in `stanbf.builtin.dice.command`.
    """

def meta(
    data: Any,
    effect: str = 'effect',
    se: str = 'se',
    *,
    label: str | None = None,
    scale: float | str = 0.7071067811865476,
    location: float | str = 0.0,
    prior: Literal['cauchy', 't', 'normal'] = 'cauchy',
    prior_df: float | str | None = None,
    tau_shape: float | str = 1.0,
    tau_scale: float | str = 0.15,
    tau_prior: Literal['inverse-gamma', 'half-cauchy', 'half-normal'] = 'inverse-gamma',
    alternative: Literal['two-sided', 'greater', 'less'] | Iterable[float | str] = 'two-sided',
    interval: Iterable[float | str] | None = None,
    probability: Iterable[float | str] | None = None,
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Meta:
    """Test the mean effect in a meta-analysis, and whether the studies' true effects differ.

    The sentence gives the Bayes factor averaged over fixed and random effects. `log_bf10` and `label` are for random
    effects under both H1 and H0.

    Args:
        data: CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, it may also be a table.
        effect: The studies' estimates (default effect).
        se: Their standard errors (default se).
        label: Their names. By default, a column such as `study`, if there is one.
        scale: The scale of the prior on the mean effect (default 0.707107).
        location: The centre of that prior (default 0).
        prior: Its family (default cauchy). One of "cauchy", "t", "normal".
        prior_df: Its degrees of freedom, which make it a Student t.
        tau_shape: The shape of the inverse gamma prior on tau (default 1).
        tau_scale: The scale of the prior on tau (default 0.15).
        tau_prior: The family of the prior on tau (default inverse-gamma). One of "inverse-gamma",
            "half-cauchy", "half-normal".
        alternative: The side of the null that H1 allows (default two-sided). One of "two-sided",
            "greater", "less".
        interval: H1 confines the parameter to this range.
        probability: Report the probability of this range under H1, before and after the data.
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> table = {"effect": [0.42, 0.55, 0.31, 0.48], "se": [0.12, 0.2, 0.15, 0.1]}
        >>> stanbf.meta(table, exact_only=True).label
        'very strong evidence for H1'

    It is defined in `stanbf.builtin.meta.command`.
    """

def regression(
    data: Any,
    outcome: str,
    predictors: str | Iterable[Any],
    *,
    covariates: str | Iterable[Any] = (),
    scale: float | str = 0.3535533905932738,
    model_prior: Literal['uniform', 'beta-binomial'] = 'beta-binomial',
    top: int | None = None,
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Regression:
    """Test the predictors of a linear regression, together and in every subset.

    Args:
        data: CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, it may also be a table.
        outcome: The column to explain.
        predictors: The columns to test, of numbers or of labels, and interactions such as a:b.
        covariates: Columns that stay in every model, the null included.
        scale: That of the Cauchy prior on standardised slopes (default 0.353553).
        model_prior: Equal chances for each model, or for each number of predictors (default beta-
            binomial). One of "uniform", "beta-binomial".
        top: List this many of the best. By default 20 are printed and 200 saved.
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> table = {"x": [1, 2, 3, 4, 5, 6], "z": [3, 1, 1, 4, 5, 2], "y": [1.1, 2.3, 2.8, 4.2, 4.9, 6.1]}
        >>> stanbf.regression(table, "y", ["x", "z"], exact_only=True).ranking[0].terms
        ('x',)

    It is defined in `stanbf.builtin.regression.command`.
    """

def ttest(
    data: Any = None,
    columns: str | Iterable[Any] = (),
    *,
    paired: bool = False,
    group: str | None = None,
    mu: float | str = 0.0,
    t: float | str | None = None,
    n: Any = (),
    scale: float | str = 0.7071067811865476,
    location: float | str = 0.0,
    prior: Literal['cauchy', 't', 'normal'] = 'cauchy',
    prior_df: float | str | None = None,
    null_interval: Iterable[float | str] | None = None,
    alternative: Literal['two-sided', 'greater', 'less'] | Iterable[float | str] = 'two-sided',
    interval: Iterable[float | str] | None = None,
    probability: Iterable[float | str] | None = None,
    exact_only: bool = False,
    method: Literal['bridge', 'smc', 'savage-dickey', 'all'] = 'bridge',
    prior_odds: float | str = 1.0,
    hdi: float | str = 0.94,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> TTest:
    """Test a mean, or the difference between two: one sample, paired, or two samples.

    The second column or group is subtracted from the first. Two samples are taken to have the same variance.

    Args:
        data: CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, it may also be a table.
        columns: One column, or two, of which the second is subtracted from the first.
        paired: The two columns are pairs, and not independent samples.
        group: A column with two labels. The second, as sorted or in a factor's order, is subtracted.
        mu: The mean, or the difference, at which the effect size is 0 (default 0).
        t: Student's t, instead of a table.
        n: Its number of values or of pairs, or the sizes of its two groups.
        scale: The scale of the prior on the effect size (default 0.707107).
        location: The centre of that prior (default 0).
        prior: Its family (default cauchy). One of "cauchy", "t", "normal".
        prior_df: Its degrees of freedom, which make it a Student t.
        null_interval: H0 is that the effect size lies in this range, and H1 that it lies outside.
        alternative: The side of the null that H1 allows (default two-sided). One of "two-sided",
            "greater", "less".
        interval: H1 confines the parameter to this range.
        probability: Report the probability of this range under H1, before and after the data.
        exact_only: Skip Stan, and so need no toolchain.
        method: A cross-check to run beside the bridge (default bridge). One of "bridge", "smc",
            "savage-dickey", "all".
        prior_odds: The odds of H1 against H0 before the data (default 1).
        hdi: The mass of the highest-density interval (default 0.94).
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> stanbf.ttest(t=3.1, n=(20, 22), exact_only=True).label
        'strong evidence for H1'

    It is defined in `stanbf.builtin.ttest.command`.
    """

def formula(
    formula: str,
    data: Any,
    *,
    family: str = 'normal',
    link: Literal['logit', 'probit', 'log', 'identity'] | None = None,
    test: str | Iterable[Any] = (),
    prior: str | Iterable[Any] = (),
    hdi: float | str = 0.94,
    write: Any = None,
    overwrite: bool = False,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
    fits: Any = None,
    max_minutes: float | str | None = None,
) -> Formula:
    """Test the terms of a regression or a mixed model that a formula gives.

    Each Bayes factor is for the model against the same without one term.

    Args:
        formula: In the notation of lme4, such as "y ~ a * b + (1 + a | subject) + (1 | item)".
        data: CSV, TSV, xlsx, sav or dta, or - for standard input. In Python, it may also be a data
            frame.
        family: The outcome's distribution: normal, student, lognormal, gamma, bernoulli, binomial,
            poisson, negative-binomial, beta, ordinal (default normal).
        link: For a Bernoulli, binomial or ordinal outcome, probit in place of logit. One of "logit",
            "probit", "log", "identity".
        test: Such as a, a:b, "(1 | item)" or "(0 + a | subject)". By default, every fixed term.
        prior: For a term, Intercept, sd, cor, sigma or another parameter, in the data's units on the
            scale of the link, such as "a ~ normal(0, 0.5)".
        hdi: The mass of the highest-density interval (default 0.94).
        write: Write the Stan programs, their data and a stanbf.toml in this folder.
        overwrite: Replace files that exist.
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).
        fits: Keep each fit in this folder, and use those that are there instead of sampling.
        max_minutes: Stop after this long, with the best estimate so far.

    Examples:
        >>> import stanbf
        >>> trial = {"cured": [0, 0, 0, 0, 1, 1, 1, 1], "dose": [1, 2, 3, 4, 5, 6, 7, 8]}
        >>> result = stanbf.formula("cured ~ dose", trial, family="bernoulli", seed=1)
        >>> result.tests[0].term, round(result.tests[0].log_bf10, 1)
        ('dose', 1.7)

    It is defined in `stanbf.formulas.command`.
    """

def evidence(
    model: Any,
    data: Any = None,
    *,
    draws: Any = None,
    observed: str | Iterable[Any] = (),
    priors: Literal['check', 'as-written'] = 'check',
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    set: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
    hdi: float | str = 0.94,
    parameters: str | Iterable[Any] = (),
    fits: Any = None,
    max_minutes: float | str | None = None,
) -> Evidence:
    """Estimate a Stan program's marginal likelihood.

    Args:
        model: A Stan program. In Python, it may also be its text, a result that holds its fit, or a
            `bridgestan.StanModel`.
        data: Stan's JSON, or a table. In Python, it may also be a mapping or a data frame.
        draws: Those of an earlier fit, instead of sampling: CmdStan's files, or one table with a
            `.chain` column. In Python, they may also be a data frame, a `CmdStanMCMC` or an ArviZ
            DataTree.
        observed: The observations, where the program leaves that unclear. Other data are then settings.
        priors: as-written skips normalising the prior (default check). One of "check", "as-written".
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        set: Further data: a number, a JSON array, or the columns for a variable, as in y=time or
            X=age,dose.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).
        hdi: The mass of the highest-density interval (default 0.94).
        parameters: Estimate just these, such as sigma, z or b[2], and print each of their values.
        fits: Keep each fit in this folder, and use those that are there instead of sampling.
        max_minutes: Stop after this long, with the best estimate so far.

    Examples:
        With a uniform prior, each number of successes in 9 trials has a probability of 1/10.

        >>> import math, stanbf
        >>> project = stanbf.new("coin", "binomial")
        >>> uniform = {"prior_successes": 1, "prior_failures": 1, "p_min": 0, "p_max": 1}
        >>> result = stanbf.evidence("coin/binomial.stan", {"trials": 9, "successes": 2, **uniform}, seed=1)
        >>> round(math.exp(result.log_ml), 3)
        0.1

    It is defined in `stanbf.fit.command`.
    """

def compare(
    *models: Any,
    data: Any = None,
    prior_probabilities: Iterable[float | str] | None = None,
    draws: Any = None,
    observed: str | Iterable[Any] = (),
    priors: Literal['check', 'as-written'] = 'check',
    same_observations: bool = False,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    set: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
    hdi: float | str = 0.94,
    parameters: str | Iterable[Any] = (),
    names: str | Iterable[Any] = (),
    reference: str | None = None,
    terms: Any = (),
    loo: bool = False,
    fits: Any = None,
    max_minutes: float | str | None = None,
) -> Comparison:
    """Compare Stan programs by their Bayes factors.

    Args:
        models: Stan programs and saved results, in any mixture. In Python, they may also be results of
            `evidence`.
        data: Stan's JSON or a table: one for all the programs, or one for each.
        prior_probabilities: One probability or weight for each model. By default they are equal.
        draws: CmdStan's files or tables of draws from earlier fits, in any order, instead of sampling.
            `NAME=PATTERN` says whose they are. In Python, they may also be one `CmdStanMCMC` or
            DataTree for each program, in a list or by name.
        observed: The observations, where the program leaves that unclear. Other data are then settings.
        priors: as-written skips normalising the prior (default check). One of "check", "as-written".
        same_observations: Vouch for observations that look different.
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        set: Further data: a number, a JSON array, or the columns for a variable, as in y=time or
            X=age,dose.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).
        hdi: The mass of the highest-density interval (default 0.94).
        parameters: Estimate just these, such as sigma, z or b[2], and print each of their values.
        names: One for each model. By default, a model has the name of its file.
        reference: The model that each is set against. By default, it is the most likely one.
        terms: Each model's terms, for inclusion Bayes factors: `age,dose`, or `-` for none.
            `age=b[1],dose=b[2]` also averages their coefficients. In Python, they may also be lists or
            dicts.
        loo: Add leave-one-out cross-validation, from each program's `log_lik`.
        fits: Keep each fit in this folder, and use those that are there instead of sampling.
        max_minutes: Stop after this long, with the best estimate so far.

    Examples:
        >>> import math, stanbf
        >>> project = stanbf.new("die", "binomial")
        >>> result = stanbf.compare("die/binomial.stan", "die/binomial_null.stan", data="die/data.json", seed=1)
        >>> round(math.exp(result.log_bf10), 1)
        10.7

    It is defined in `stanbf.comparison.command`.
    """

def hypothesis(
    model: Any,
    data: Any = None,
    *,
    draws: Any = None,
    test: str | Iterable[Any],
    observed: str | Iterable[Any] = (),
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    set: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
    hdi: float | str = 0.94,
    parameters: str | Iterable[Any] = (),
    fits: Any = None,
    max_minutes: float | str | None = None,
) -> Hypotheses:
    """Test points, directions, intervals and orders on one Stan program.

    Each Bayes factor is for the hypothesis against the program as it stands.

    Args:
        model: A Stan program. In Python, it may also be its text, a result that holds its fit, or a
            `bridgestan.StanModel`.
        data: Stan's JSON, or a table. In Python, it may also be a mapping or a data frame.
        draws: Those of an earlier fit, instead of sampling: CmdStan's files, or one table with a
            `.chain` column. In Python, they may also be a data frame, a `CmdStanMCMC` or an ArviZ
            DataTree.
        test: Such as "b[2] = 0", "b[1] > 0", "abs(b[3]) < 0.1" or "m[1] < m[2] < m[3]".
        observed: The observations, where the program leaves that unclear. Other data are then settings.
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        set: Further data: a number, a JSON array, or the columns for a variable, as in y=time or
            X=age,dose.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).
        hdi: The mass of the highest-density interval (default 0.94).
        parameters: Estimate just these, such as sigma, z or b[2], and print each of their values.
        fits: Keep each fit in this folder, and use those that are there instead of sampling.
        max_minutes: Stop after this long, with the best estimate so far.

    Examples:
        With a uniform prior, 2 successes in 9 trials are 360/512 times as likely if the chance is a half.

        >>> import math, stanbf
        >>> project = stanbf.new("coin", "binomial")
        >>> uniform = {"prior_successes": 1, "prior_failures": 1, "p_min": 0, "p_max": 1}
        >>> data = {"trials": 9, "successes": 2, **uniform}
        >>> result = stanbf.hypothesis("coin/binomial.stan", data, test=["p = 0.5", "p < 0.5"], seed=1)
        >>> [round(math.exp(each.log_bf), 2) for each in result.hypotheses]
        [0.7, 1.89]

    It is defined in `stanbf.hypotheses.command`.
    """

def sensitivity(
    *models: Any,
    data: Any = None,
    draws: Any = None,
    vary: Any = None,
    widen: Any = None,
    observed: str | Iterable[Any] = (),
    priors: Literal['check', 'as-written'] = 'check',
    same_observations: bool = False,
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    set: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
    hdi: float | str = 0.94,
    parameters: str | Iterable[Any] = (),
    fits: Any = None,
    max_minutes: float | str | None = None,
) -> Sensitivity:
    """Follow a Bayes factor or a marginal likelihood as the prior varies.

    Args:
        models: One Stan program, for its marginal likelihood, or two, for their Bayes factor. In
            Python, they may also be results that hold their fits.
        data: Stan's JSON or a table: one for both programs, or one for each.
        draws: Those of earlier fits of the programs as they stand, as for `compare`.
        vary: A variable of the data, and then its values. By default, they run from a thirtieth to
            thirty times its own. In Python, `{"scale": [0.5, 1]}` or `("scale", 0.5, 1)`.
        widen: A parameter, or an element such as b[2], and then factors for the scale of its prior. By
            default, they run from 1/30 to 30.
        observed: The observations, where the program leaves that unclear. Other data are then settings.
        priors: as-written skips normalising the prior (default check). One of "check", "as-written".
        same_observations: Vouch for observations that look different.
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        set: Further data: a number, a JSON array, or the columns for a variable, as in y=time or
            X=age,dose.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).
        hdi: The mass of the highest-density interval (default 0.94).
        parameters: Estimate just these, such as sigma, z or b[2], and print each of their values.
        fits: Keep each fit in this folder, and use those that are there instead of sampling.
        max_minutes: Stop after this long, with the best estimate so far.

    Examples:
        With a beta(1, b) prior, no successes in 9 trials has a probability of b / (b + 9).

        >>> import math, stanbf
        >>> project = stanbf.new("coin", "binomial")
        >>> data = {"trials": 9, "successes": 0, "prior_successes": 1, "prior_failures": 1, "p_min": 0, "p_max": 1}
        >>> result = stanbf.sensitivity("coin/binomial.stan", data=data, vary={"prior_failures": [1, 9]}, seed=1)
        >>> [round(math.exp(point.log_ml), 2) for point in result.curve]
        [0.1, 0.5]

    It is defined in `stanbf.prior_sensitivity.command`.
    """

def explain(
    model: Any,
    data: Any = None,
    *,
    observed: str | Iterable[Any] = (),
    only: Any = None,
    missing: Any = None,
    skip_rows: Any = (),
    keep: Any = (),
    numbers: str | Iterable[Any] = (),
    header: int | None = None,
    encoding: str = 'UTF-8',
    sheet: str | None = None,
    decimal: Literal['.', ','] | None = None,
    levels: Any = None,
    set: Any = None,
) -> Explanation:
    """Show how a Stan program is read, without sampling it.

    The result has the role of each line with its reason, each parameter's prior, and what is scored.

    Args:
        model: A Stan program.
        data: Its data, as JSON or a table. Without them, nothing is compiled, and only the roles are
            shown.
        observed: The observations, where the program leaves that unclear. Other data are then settings.
        only: Use only the rows that have one of these values.
        missing: Codes for a missing value, as in -99,999 or, for one column, age=0.
        skip_rows: Leave out these rows, counted from 1 at the top of the file.
        keep: Values that are data, though they look like missing values, headings or totals.
        numbers: Columns to read as plain numbers, without their units or value labels.
        header: The row that names the columns, or 0 for none, where that is ambiguous.
        encoding: That of a text file, such as cp932 for Shift-JIS (default UTF-8).
        sheet: The sheet of a workbook.
        decimal: The decimal mark, where that is ambiguous. One of ".", ",".
        levels: A column's labels in order, from the first or lowest.
        set: Further data: a number, a JSON array, or the columns for a variable, as in y=time or
            X=age,dose.

    Examples:
        >>> import stanbf
        >>> project = stanbf.new("die", "dice")
        >>> [line.role for line in stanbf.explain("die/dice.stan").reading.lines]
        ['prior', 'likelihood']

    It is defined in `stanbf.explanation.command`.
    """

def demo(
    *,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Demo:
    """Run both worked examples.

    Each Stan estimate is checked against its exact answer.

    Args:
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> stanbf.demo(seed=1).die.agrees
        True

    It is defined in `stanbf.builtin.demo`.
    """

def new(
    folder: Any,
    from_: str,
) -> Project:
    """Write a small project to edit.

    It has two programs, their data, a check, an R script and a GitHub Actions workflow. If any of these files
    exists, nothing is written.

    Args:
        folder: The folder to write in.
        from_: The built-in test to copy, or a mixed model.

    Examples:
        >>> import stanbf
        >>> stanbf.new("loaded", "dice").files[:3]
        ('dice.stan', 'dice_null.stan', 'data.json')

    It is defined in `stanbf.workflow.new`.
    """

def check(
    config: Any = 'stanbf.toml',
    *,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
    fits: Any = None,
    max_minutes: float | str | None = None,
) -> CheckReport:
    """Compile, fit and check all that stanbf.toml lists.

    Sampling options that are given here replace those in the file.

    Args:
        config: The list of checks, or a folder that has a stanbf.toml (default stanbf.toml).
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).
        fits: Keep each fit in this folder, and use those that are there instead of sampling.
        max_minutes: Stop after this long, with the best estimate so far.

    Examples:
        >>> import stanbf
        >>> project = stanbf.new("die", "binomial")
        >>> stanbf.check("die/stanbf.toml", seed=1).reliable
        True

    It is defined in `stanbf.workflow.check`.
    """

def calibrate(
    *models: Any,
    simulator: Any = None,
    runs: int = 200,
    threshold: float | str = 10.0,
    scheduler: str | None = None,
    journal: Any = None,
    observed: str | Iterable[Any] = (),
    priors: Literal['check', 'as-written'] = 'check',
    n: Any = None,
    scale: Any = None,
    random_scale: Any = None,
    covariate_scale: Any = None,
    n_levels: Any = None,
    varies: Any = None,
    p0: Any = None,
    prior: Any = None,
    fixed: Any = None,
    concentration: Any = None,
    shape: Any = None,
    kappa: Any = None,
    nuisance: Any = None,
    faces: Any = None,
    alpha: Any = None,
    tau_shape: Any = None,
    tau_scale: Any = None,
    study_se: Any = None,
    controls: Any = None,
    n_predictors: Any = None,
    n2: Any = None,
    seed: int | None = None,
    chains: int = 4,
    samples: int = 1000,
    warmup: int = 1000,
    adapt_delta: float | str | None = None,
    max_treedepth: int | None = None,
    inits: Any = None,
    mcse: float | str | None = None,
    attempts: int = 4,
) -> Calibration:
    """Test by simulation whether Bayes factors are calibrated.

    Each run draws a model, simulates data from its prior, and estimates the Bayes factor. The seed is 1 unless it is
    given, so the same call resumes. An option that does not apply is refused.

    Args:
        models: One of anova, binomial, contingency, correlation, dice, kendall, meta, partial,
            regression, ttest; or two Stan programs.
        simulator: For two programs: the function `simulate(model, rng)`, or a file that defines it.
        runs: The number of simulated studies (default 200).
        threshold: The Bayes factor that is compelling (default 10).
        scheduler: Run on this Dask cluster.
        journal: Where finished runs are kept. By default, in the cache.
        observed: The observations, where the program leaves that unclear. Other data are then settings.
        priors: as-written skips normalising the prior (default check). One of "check", "as-written".
        n: The planned sample size.
        scale: For anova: That of the Cauchy prior on standardised fixed effects (default 0.5). For
            meta: The scale of the prior on the mean effect (default 0.707107). For regression: That of
            the Cauchy prior on standardised slopes (default 0.353553). For ttest: The scale of the
            prior on the effect size (default 0.707107).
        random_scale: For anova: The same for the subjects' intercepts and slopes (default 1).
        covariate_scale: For anova: The same for the covariates' standardised slopes (default 0.353553).
        n_levels: For anova: The number of levels of the one factor (default 3).
        varies: For anova: Between subjects, or within them (default between).
        p0: For binomial: The chance under H0 (default 0.5).
        prior: For binomial: The shapes of the beta prior under H1 (default 1 1).
        fixed: For contingency: The totals that the design fixed (default rows).
        concentration: For contingency: The prior's shape for each cell. Higher is narrower (default 1).
        shape: For contingency: The numbers of rows and columns (default 2 2).
        kappa: For correlation: The width of the prior on rho, which is uniform at 1 (default 1). For
            kendall: The width of the prior on rho, which is uniform at 1 (default 1). For partial: The
            width of the prior on rho, which is uniform at 1 (default 1).
        nuisance: For correlation: The priors on the means and scales (default reference).
        faces: For dice: The number of faces (default 6).
        alpha: For dice: The Dirichlet shape under H1 (default 1).
        tau_shape: For meta: The shape of the inverse gamma prior on tau (default 1).
        tau_scale: For meta: The scale of the prior on tau (default 0.15).
        study_se: For meta: The standard error of each study (default 0.2).
        controls: For partial: The number of variables held constant (default 1).
        n_predictors: For regression: The number of independent normal predictors (default 2).
        n2: For ttest: The size of a second group.
        seed: Makes the result repeatable. By default, one is drawn and recorded.
        chains: Markov chains (default 4).
        samples: Draws in each chain. If this is not given, a costly model takes as many as its checks
            need (default 1000).
        warmup: Warm-up iterations in each chain. If this is not given, a costly model stops once it has
            adapted (default 1000).
        adapt_delta: The acceptance rate that the sampler aims for.
        max_treedepth: The limit on a trajectory's doublings.
        inits: Starting values as Stan JSON, or a radius around 0 to draw them within.
        mcse: Draw more until the Monte Carlo error is this small.
        attempts: The most estimates to try for one model, when the draws fail their checks (default 4).

    Examples:
        >>> import stanbf
        >>> len(stanbf.calibrate("binomial", n=10, runs=2, journal="runs").runs)
        2

    It is defined in `stanbf.workflow.calibrate`.
    """

def setup(
    *,
    clear: bool = False,
) -> Setup:
    """Get the toolchain ready, and say what is in use and how large the cache is.

    It installs CmdStan if there is none, mends it if it is damaged, and precompiles what all programs share. The rest
    then works offline.

    Args:
        clear: Instead, remove the compiled programs and headers that no run is using.

    Examples:
        >>> import stanbf
        >>> stanbf.setup().reliable
        True

    It is defined in `stanbf.workflow.setup`.
    """
