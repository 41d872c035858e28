"""Random settings, rounded as a person would write them."""

import math

import numpy as np


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return rounded(rng.uniform(low, high))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return rounded(math.exp(rng.uniform(math.log(low), math.log(high))))


def size(rng: np.random.Generator, low: int, high: int) -> int:
    return int(rng.integers(low, high + 1))


def sign(rng: np.random.Generator) -> int:
    return int(rng.choice([-1, 1]))


def draw_unit(rng: np.random.Generator) -> float:
    """The scale of a measurement: 1 in a quarter of the draws, and otherwise from 1e-4 to 1e6."""
    return 1.0 if rng.random() < 0.25 else log_uniform(rng, 1e-4, 1e6)


def draw_origin_and_unit(rng: np.random.Generator) -> tuple[float, float]:
    """Half the origins are 0. The rest are up to 1000 units away, and at most 1e6 unless that is under 3 units."""
    unit = draw_unit(rng)
    if rng.random() < 0.5:
        return 0.0, unit
    return rounded(sign(rng) * unit * log_uniform(rng, 1, np.clip(1e6 / unit, 3, 1000))), unit


def near(rng: np.random.Generator, centre: float, width: float) -> float:
    """A number within `width` of `centre`, for a hypothesis, with two or three digits on the scale of `width`."""
    return round(float(centre + width * rng.uniform(-1, 1)), 2 - math.floor(math.log10(width)))
