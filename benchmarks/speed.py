"""Time each computation against a baseline and against a lower bound, on one thread.

The lower bound is the time of the computation's linear algebra alone.
"""

from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from unittest.mock import patch

import numpy as np
from fastcan import FastCan
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize
from scipy.optimize import least_squares

from rbfbook import NicheGARegressor, PEFSFARegressor, RBFRegressor
from rbfbook.core.dataset import Dataset
from rbfbook.core.derivatives import compute_jacobian
from rbfbook.core.levenberg_marquardt import minimize_levenberg_marquardt
from rbfbook.core.objective import Prior, solve_output_weights
from rbfbook.core.subset_selection import select_by_ols
from rbfbook.core.threads import limit_threads
from rbfbook.core.units import Units
from rbfbook.datasets import mackey_glass_task, make_planted_inputs
from rbfbook.pefsfa import island
from rbfbook.pefsfa.fitness import compute_cv_errors
from rbfbook.replication.peers import PEERS

from . import literal
from .suite import load_r_concrete
from .timing import measure_median_times, measure_min_time

GENERATION_COUNT = 2000  # as in Whitehead's paper
EVALUATION_COUNT = 60_000  # as in that of Guillén et al.
RADIUS = 0.3
MAX_SEARCH_STEPS = 60
SCIPY_METHODS = ("lm", "trf")


def make_record(name, baseline_name, seconds, baseline_seconds, lower_bound):
    """Return the record of one comparison, from three times in seconds."""
    return {
        "work": name,
        "against": baseline_name,
        "speed_up": baseline_seconds / seconds,
        "over_floor": seconds / lower_bound,
        "seconds": seconds,
    }


def time_niche_ga():
    """Yield the records of the niche GA against a full SVD in each generation."""
    X, _, y, _ = mackey_glass_task(0)
    A = literal.compute_activations(X, X[:100], RADIUS)

    def run_baseline():
        """Compute the activations and their SVD once per generation."""
        for _ in range(GENERATION_COUNT):
            np.linalg.svd(literal.compute_activations(X, X[:100], RADIUS), full_matrices=False)

    def run_linear_algebra():
        """Compute the Gram matrix and its eigenvectors once per generation."""
        for _ in range(GENERATION_COUNT):
            np.linalg.eigh(A.T @ A)

    default_seconds, literal_seconds, baseline_seconds, lower_bound = measure_median_times(
        lambda: NicheGARegressor(100, random_state=0).fit(X, y),
        lambda: NicheGARegressor(100, literal=True, random_state=0).fit(X, y),
        run_baseline,
        run_linear_algebra,
    )
    baseline_name = "2,000 × (activations + SVD)"
    for name, seconds in [
        ("GA run, 100 units", default_seconds),
        ("The same, as written", literal_seconds),
    ]:
        yield make_record(name, baseline_name, seconds, baseline_seconds, lower_bound)


class ReplayProblem(ElementwiseProblem):
    """A pymoo problem with genes for a mask and 20 neurons, which evaluates given individuals."""

    def __init__(self, individuals, X, y):
        """Store the individuals to replay, and their dataset."""
        super().__init__(n_var=11 + 20 * 11, n_obj=2, xl=0, xu=1)
        self.individuals = individuals
        self.X = X
        self.y = y
        self.evaluation_count = 0

    def _evaluate(self, genes, out):
        """Ignore ``genes``, and store the objectives of the next individual in ``out``."""
        individual = self.individuals[self.evaluation_count % len(self.individuals)]
        self.evaluation_count += 1
        out["F"] = [len(individual), literal.compute_cv_error(individual, self.X, self.y)]


def time_pefsfa():
    """Yield the records of pEFSFA's fitness and of a whole run, against naive code and pymoo."""
    planted = make_planted_inputs(random_state=0)
    model = PEFSFARegressor(random_state=0)
    with patch.object(island, "compute_cv_errors", wraps=compute_cv_errors) as spy:
        model.fit(planted.X, planted.y)
    batches = [call.args for call in spy.call_args_list]
    _, dataset = batches[0]
    individuals = [individual for batch, _ in batches for individual in batch]
    repeated_individuals = list(islice(cycle(individuals), EVALUATION_COUNT))
    pymoo_problem = ReplayProblem(individuals, dataset.X, dataset.y)
    termination = ("n_eval", len(individuals))
    # 20 networks, 3 folds, up to 20 neurons and a bias, and the samples of a fold
    exponents = np.random.default_rng(0).random((20, 3, 21, 134))

    def evaluate_naively(population):
        """Compute each fitness separately, with the naive implementation."""
        return [literal.compute_cv_error(member, dataset.X, dataset.y) for member in population]

    def run_linear_algebra():
        """Compute the exponentials, Gram matrices and solutions for networks of the same sizes."""
        for size, count in enumerate(np.bincount([len(member) for member in individuals])):
            for _ in range(count // len(exponents)):
                A = np.exp(exponents[:, :, : size + 1])
                np.linalg.solve(A @ A.swapaxes(2, 3), A[..., :1])

    fitness, naive_fitness, lower_bound, run, naive_run, pymoo_run = measure_median_times(
        lambda: [compute_cv_errors(*arguments) for arguments in batches],
        lambda: evaluate_naively(individuals),
        run_linear_algebra,
        lambda: model.fit(planted.X, planted.y),
        lambda: evaluate_naively(repeated_individuals),
        lambda: minimize(pymoo_problem, NSGA2(200), termination, seed=0, copy_algorithm=False),
        n_rounds=3,
    )
    yield make_record("pEFSFA fitness", "three lstsq calls", fitness, naive_fitness, lower_bound)
    yield make_record("pEFSFA run", "60,000 literal evaluations", run, naive_run, lower_bound)
    pymoo_name = "pymoo's NSGA-II, on the same networks"
    yield make_record("pEFSFA run", pymoo_name, run, pymoo_run, lower_bound)


def minimize_with_scipy(initial, method, target_error):
    """Run ``least_squares`` on our residuals until ``target_error``, and return the lowest RMSE."""
    solution = initial
    min_error = np.inf

    def compute_residuals(parameters):
        """Fit the weights and return the residuals. Raise StopIteration at the target error."""
        nonlocal solution, min_error
        genes = parameters.reshape(len(initial.units.centres), -1)
        radii = np.exp(genes[:, -1:].clip(-5, 7))
        solution = initial.with_units(Units(initial.units.features, genes[:, :-1].copy(), radii))
        min_error = min(min_error, solution.residual.std())
        if solution.residual.std() <= target_error:
            raise StopIteration
        return solution.residual

    def compute_projected_jacobian(parameters):
        """Compute the Jacobian of the latest residuals under variable projection."""
        weights = solution.units.output_weights[:, None, None]
        J = (compute_jacobian(solution) * weights).reshape(len(parameters), -1)
        basis = solution.inverse_cholesky @ solution.A
        return (J @ basis.T @ basis - J).T

    x0 = np.hstack([initial.units.centres, np.log(initial.units.radii)]).ravel()
    with suppress(StopIteration):
        least_squares(
            compute_residuals,
            x0,
            compute_projected_jacobian,
            method=method,
            max_nfev=MAX_SEARCH_STEPS,
        )
    return min_error


def measure_search_times(seed):
    """Time our search, scipy's two and the lower bound, to within 5% of the worst final error."""
    X, _, y, _ = mackey_glass_task(seed)
    centres = X[select_by_ols(literal.compute_activations(X, X, RADIUS).T, y, 25)]

    def solve_initial_network():
        """Fit the weights of the 25 units that OLS selected."""
        units = Units(range(4), centres, np.full((25, 1), RADIUS))
        return solve_output_weights(Dataset.from_arrays(X, y), units, Prior())

    def run_our_search(n_steps):
        """Return the solution after ``n_steps`` steps of our Levenberg-Marquardt."""
        return minimize_levenberg_marquardt(solve_initial_network(), n_steps)

    def run_scipy_search(method, target_error):
        """Return the lowest RMSE that a method of scipy reaches."""
        return minimize_with_scipy(solve_initial_network(), method, target_error)

    scipy_errors = [run_scipy_search(method, 0) for method in SCIPY_METHODS]
    target_error = 1.05 * max(*scipy_errors, run_our_search(MAX_SEARCH_STEPS).residual.std())
    n_steps = next(
        count
        for count in range(MAX_SEARCH_STEPS + 1)
        if run_our_search(count).residual.std() <= target_error
    )
    searches = [
        partial(run_our_search, n_steps),
        *(partial(run_scipy_search, method, target_error) for method in SCIPY_METHODS),
    ]
    times = [measure_min_time(search) for search in searches]
    J = np.random.default_rng(0).random((125, 500))
    lower_bound = n_steps * measure_min_time(lambda: np.linalg.cholesky(J @ J.T), 20)
    return [*times, lower_bound]


def time_levenberg_marquardt():
    """Yield the record of our Levenberg-Marquardt against scipy's faster method, on five seeds."""
    totals = np.sum([measure_search_times(seed) for seed in range(5)], axis=0)
    seconds, *scipy_seconds, lower_bound = totals
    baseline_name = "scipy's least_squares"
    yield make_record(
        "Levenberg-Marquardt", baseline_name, seconds, min(scipy_seconds), lower_bound
    )


def time_ols():
    """Yield the record of our orthogonal least squares against fastcan's."""
    X, _, y, _ = mackey_glass_task(0)
    A = literal.compute_activations(X, X, RADIUS)
    seconds = measure_min_time(lambda: select_by_ols(A.T, y, 100))
    lower_bound = 100 * measure_min_time(lambda: y @ A, 50)
    fastcan_seconds = measure_min_time(lambda: FastCan(100, verbose=0).fit(A, y))
    yield make_record("OLS, 100 of 500", "fastcan", seconds, fastcan_seconds, lower_bound)


def time_prediction():
    """Yield the records of RBFRegressor's prediction against those of two peers."""
    X, y = load_r_concrete()
    X_large = X[np.arange(100_000) % len(X)]
    model = RBFRegressor(random_state=0).fit(X, y)
    seconds = measure_min_time(lambda: model.predict(X_large), 9)
    # The quadratic expansion of 8 features has 17 terms.
    coefficients = np.full((model.network_.n_units, 17), -0.1)
    expanded_block = np.ones((17, 1000))
    lower_bound = 100 * measure_min_time(lambda: np.exp(coefficients @ expanded_block), 50)
    for name in ("Gaussian process", "boosting"):
        peer = PEERS[name]().fit(X, y)
        peer_seconds = measure_min_time(partial(peer.predict, X_large), 2)
        yield make_record("predict, 100,000 rows", name, seconds, peer_seconds, lower_bound)


@limit_threads()
def run_benchmark(options):
    """Return one record for each comparison."""
    benchmarks = time_niche_ga, time_pefsfa, time_levenberg_marquardt, time_ols, time_prediction
    return [record for benchmark in benchmarks for record in benchmark()]
