"""Gaussian process regression, and the tuning of its kernel."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct

from rbfbook.core.dataset import Dataset
from rbfbook.distillation.gaussian_process import Kernel, compute_posterior
from rbfbook.distillation.kernel_selection import fit_quantile_warp, select_kernel
from rbfbook.distillation.marginal_likelihood import (
    compute_gradient,
    compute_information,
    maximize_likelihood,
)

KERNEL = Kernel(np.array([0, 2]), np.array([-1.0, 0.3, -0.5, -1.5]))


def fit_reference_process(dataset):
    """Fit scikit-learn's Gaussian process with the equivalent of KERNEL."""
    kernel = RBF(2**-0.5) + KERNEL.linear * DotProduct(KERNEL.linear**-0.5)
    model = GaussianProcessRegressor(kernel, alpha=KERNEL.noise / dataset.weights, optimizer=None)
    return model.fit(KERNEL.scale_features(dataset.X), dataset.y)


def fit_process(parameters, dataset):
    """Condition a Gaussian process with these kernel parameters on the features of KERNEL."""
    return compute_posterior(Kernel(KERNEL.features, parameters), dataset)


def disable_float32(monkeypatch):
    """Make every later Gaussian process use double precision."""
    monkeypatch.setattr("rbfbook.distillation.gaussian_process.FLOAT32_TOLERANCE", 0)


@pytest.fixture
def dataset(rng):
    """60 random samples with unequal weights."""
    return Dataset(rng.normal(size=(60, 3)), rng.normal(size=60), rng.uniform(0.5, 2, 60))


@pytest.fixture
def process(dataset, monkeypatch):
    """KERNEL conditioned on ``dataset``, with double precision enforced for the whole test."""
    disable_float32(monkeypatch)
    return compute_posterior(KERNEL, dataset)


def test_posterior_mean_and_variance_match_scikit_learn(process, dataset, rng):
    X_test = rng.normal(size=(9, 3))
    mean, std = fit_reference_process(dataset).predict(
        KERNEL.scale_features(X_test), return_std=True
    )
    assert process.predict(X_test) == pytest.approx(mean)
    assert process.predict_variance(X_test) == pytest.approx(process.amplitude * std**2)


def test_leave_one_out_residuals_match_refitting(process, dataset):
    def compute_residual_by_refitting(index):
        train = np.arange(60) != index
        model = fit_reference_process(
            Dataset(dataset.X[train], dataset.y[train], dataset.weights[train])
        )
        return dataset.y[index] - model.predict(KERNEL.scale_features(dataset.X[[index]]))[0]

    expected = [compute_residual_by_refitting(index) for index in range(5)]
    assert process.compute_leave_one_out()[0][:5] == pytest.approx(expected)


def test_likelihood_gradient_matches_finite_differences(process, dataset):
    expected = approx_fprime(KERNEL.parameters, lambda p: fit_process(p, dataset).cost, 1e-6)
    gradient = compute_gradient(process)
    assert gradient == pytest.approx(expected, rel=1e-3)


def test_average_information_matches_formula_with_scale_profiled_out(process, dataset):
    def compute_covariance(parameters):
        L = fit_process(parameters, dataset).cholesky
        return L @ L.T

    K = compute_covariance(KERNEL.parameters)
    V = approx_fprime(KERNEL.parameters, lambda p: compute_covariance(p) @ process.alpha, 1e-6)
    V = np.column_stack([V, dataset.y])  # y = K α is the column for the log of the scale
    joint_information = V.T @ np.linalg.solve(K, V) / (2 * process.amplitude)
    expected = np.linalg.inv(np.linalg.inv(joint_information)[:-1, :-1])
    information = compute_information(process)
    assert information == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_ten_newton_steps_reach_within_one_nat_of_scipy_optimum(rng):
    X = rng.normal(size=(150, 3))
    y = np.sin(2 * X[:, 0]) + 0.3 * X[:, 2] ** 2 + rng.normal(0, 0.1, 150)
    dataset = Dataset.from_arrays(X, y)

    def compute_cost_and_gradient(parameters):
        process = fit_process(parameters, dataset)
        return process.cost, compute_gradient(process)

    bounds = [(-9, 4)] * 4
    optimum = minimize(compute_cost_and_gradient, KERNEL.parameters, jac=True, bounds=bounds)
    assert maximize_likelihood(KERNEL, dataset, 10).cost < optimum.fun + 1


def test_float32_is_used_only_where_it_matches_float64(rng, monkeypatch):
    X, X_test = rng.standard_t(3, (2, 300, 3)).clip(-90, 90)
    dataset = Dataset.from_arrays(X, np.sin(X[:, 0]) + X[:, 2] + rng.normal(0, 0.1, 300))
    parameter_vectors = rng.uniform([-5, -5, -5, -14], [4, 4, 5, 1], (80, 4))
    processes = [fit_process(parameters, dataset) for parameters in parameter_vectors]
    float32_processes = [process for process in processes if process.Z.dtype == np.float32]
    assert 15 < len(float32_processes) < 65

    disable_float32(monkeypatch)
    for single in float32_processes:
        double = compute_posterior(single.kernel, dataset)
        noise_std = double.noise_variance**0.5
        assert single.cost == pytest.approx(double.cost, abs=0.1)
        assert np.std(single.predict(X_test) - double.predict(X_test)) < 0.02 * noise_std
        assert compute_gradient(single) == pytest.approx(
            compute_gradient(double), abs=0.2, rel=0.02
        )


def test_posterior_predicts_mean_of_replicates_with_singular_covariance(dataset):
    X, y = dataset.X, dataset.y
    replicated = Dataset.from_arrays(np.tile(X, (2, 1)), np.append(y + 1, y - 1))
    noise_free_kernel = Kernel(KERNEL.features, np.array([2.0, 2, 0, -60]))
    assert compute_posterior(noise_free_kernel, replicated).predict(X) == pytest.approx(y, abs=0.5)


@pytest.mark.parametrize(
    ("function", "expected_features"),
    [
        (lambda X: X[:, 4] ** 2 + 0.1 * X[:, 9], [4, 9]),
        (lambda X: np.sin(2 * X[:, 2]) * np.cos(2 * X[:, 20]), [2, 20]),
        (lambda X: X[:, 1] * X[:, 11] * X[:, 29], [1, 11, 29]),
        (lambda X: X[:, 0] + np.sin(15 * X[:, 5]), [0, 5]),
    ],
    ids=["additive", "two-way interaction", "three-way interaction", "high frequency"],
)
def test_select_kernel_keeps_relevant_features_and_few_others(rng, function, expected_features):
    X = rng.uniform(-(3**0.5), 3**0.5, (500, 30))
    y = function(X) + rng.normal(0, 0.05, 500)
    process, _ = select_kernel(Dataset.from_arrays(X, (y - y.mean()) / y.std()))
    assert set(process.kernel.features) >= set(expected_features)
    assert len(process.kernel.features) <= 2 * len(expected_features)  # each step halves them


def test_quantile_warp_spreads_geometric_levels_evenly():
    X = np.geomspace(1, 1e4, 5).repeat(2)[:, None]
    steps = np.diff(fit_quantile_warp(X)(X[::2])[:, 0])
    assert steps == pytest.approx(np.full(4, 12**0.5 / 5))
