"""Hessians from a reduced basis, on a normal model with two crossed factors, whose Hessian has a closed form."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from stanbf.marglik.proposals.hierarchy.laplace import Conditional, LinearPredictor
from stanbf.marglik.proposals.hierarchy.layout import lay_out
from stanbf.marglik.target import Target

SUBJECTS, ITEMS = 60, 24


class Crossed:
    """x = (the logs of two scales, standardised effects). A `ripple` makes the Hessian change in countless ways."""

    def __init__(self, seed, ripple=0.0):
        rng = np.random.default_rng(seed)
        cells = np.argwhere(rng.random((SUBJECTS, ITEMS)) < 0.7)
        self.design = np.hstack([np.eye(SUBJECTS)[cells[:, 0]], np.eye(ITEMS)[cells[:, 1]]])
        self.y, self.waves = rng.normal(size=len(cells)), ripple * rng.normal(size=(2, SUBJECTS + ITEMS))
        self.gradients, self.hyper = 0, 0.3 * rng.normal(size=(300, 2))

    def scales(self, hyper):
        return np.exp(np.repeat(hyper, [SUBJECTS, ITEMS], axis=1) + np.sin(hyper @ self.waves))

    def log_density(self, x):
        residuals = self.y - (self.scales(x[:, :2]) * x[:, 2:]) @ self.design.T
        return -(np.sum(x**2, axis=1) + np.sum(residuals**2, axis=1)) / 2

    def gradient(self, x):
        """That by the hyperparameters is not needed."""
        self.gradients += len(x)
        residuals = self.y - (self.scales(x[:, :2]) * x[:, 2:]) @ self.design.T
        return np.hstack([0 * x[:, :2], self.scales(x[:, :2]) * (residuals @ self.design) - x[:, 2:]])

    def conditional(self):
        design = np.hstack([np.ones((len(self.y), 2)), self.design])
        layout = lay_out(sparse.csr_array(design.T @ design != 0), 2 + np.arange(SUBJECTS + ITEMS))
        start = LinearPredictor.fit(self.hyper, np.zeros((len(self.hyper), SUBJECTS + ITEMS)))
        plain = Conditional(
            Target(self.log_density, self.gradient), np.arange(2), layout, np.ones(SUBJECTS + ITEMS), start, True
        )
        return plain.with_a_basis(self.hyper, np.random.default_rng(1))

    def assert_exact(self, conditional, hyper):
        found, scales = conditional.approximate(hyper), self.scales(hyper)
        precisions = np.eye(SUBJECTS + ITEMS) + scales[:, None] * (self.design.T @ self.design) * scales[..., None]
        means = np.linalg.solve(precisions, (scales * (self.y @ self.design))[..., None])[..., 0]
        assert not found.failed.any()
        assert conditional.join(hyper, found.means)[:, 2:] == pytest.approx(means, abs=1e-5)
        assert 2 * found.factors.log_det == pytest.approx(np.linalg.slogdet(precisions)[1], abs=1e-5)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_a_few_gradients_give_the_exact_hessian_far_beyond_the_points_that_were_spanned(seed):
    model = Crossed(seed)
    conditional, model.gradients = model.conditional(), 0
    model.assert_exact(conditional, np.random.default_rng(seed).uniform(-2, 2, (40, 2)))
    assert model.gradients < 40 * 6 < 40 * conditional.layout.gradients / 4


def test_a_hessian_outside_the_span_is_read_in_full():
    other = Crossed(1, ripple=0.3)
    conditional = replace(Crossed(1).conditional(), target=Target(other.log_density, other.gradient))
    assert conditional.basis
    other.assert_exact(conditional, other.hyper[:20])


def test_hessians_that_no_basis_spans_get_none():
    model = Crossed(1, ripple=50)
    conditional = model.conditional()
    assert conditional.basis is None
    model.assert_exact(conditional, model.hyper[:20])
