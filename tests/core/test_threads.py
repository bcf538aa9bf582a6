from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy.linalg import lapack
from threadpoolctl import threadpool_info, threadpool_limits

from rbfbook.core.threads import limit_threads
from rbfbook.least_squares import fit_weights
from rbfbook.niche.credit import compute_niches


def get_blas_thread_counts():
    """Return the set of thread counts of the loaded BLAS libraries."""
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_limits_restore_thread_count_after_last_exit():
    with threadpool_limits(2):
        original_counts = get_blas_thread_counts()
        first, second = limit_threads(), limit_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert get_blas_thread_counts() == {1}
        second.__exit__(None, None, None)
        assert get_blas_thread_counts() == original_counts


@pytest.mark.parametrize(
    "function",
    [
        fit_weights,
        lambda A, y: compute_niches(A, y).shares,
        lambda A, y: compute_niches(A, y).most_redundant(2),
    ],
    ids=["fit_weights", "shares", "most_redundant"],
)
def test_public_function_calls_lapack_on_one_thread(function, rng, monkeypatch):
    observed_counts = set()

    def make_spy(routine):
        def record_thread_counts(*args, **kwargs):
            observed_counts.update(get_blas_thread_counts())
            return routine(*args, **kwargs)

        return record_thread_counts

    for name in ("dsytrd", "dormqr", "dpotrf"):
        monkeypatch.setattr(lapack, name, make_spy(getattr(lapack, name)))
    with threadpool_limits(2):
        function(rng.random((20, 5)), rng.random(20))
    assert observed_counts == {1}


def observe_limit():
    """Return the BLAS thread counts inside ``limit_threads``, and after it."""
    with limit_threads():
        inside_counts = get_blas_thread_counts()
    return inside_counts, get_blas_thread_counts()


def test_limit_applies_in_a_worker_thread_after_the_main_thread():
    with threadpool_limits(2), ThreadPoolExecutor(1) as executor:
        expected = observe_limit()
        assert expected[0] == {1}
        assert executor.submit(observe_limit).result() == expected
        assert observe_limit() == expected


def test_users_own_limit_works_in_a_worker_thread_after_a_fit():
    def observe_users_limit(thread_count):
        with threadpool_limits(thread_count):
            return get_blas_thread_counts()

    observe_limit()
    with ThreadPoolExecutor(1) as executor:
        assert list(executor.map(observe_users_limit, [1, 2])) == [{1}, {2}]


def test_limit_is_lifted_when_another_thread_exits_last():
    with threadpool_limits(2), ThreadPoolExecutor(1) as executor:
        original_counts = get_blas_thread_counts()
        worker_limit = limit_threads()
        with limit_threads():
            executor.submit(worker_limit.__enter__).result()
        assert executor.submit(get_blas_thread_counts).result() == {1}
        executor.submit(worker_limit.__exit__, None, None, None).result()
        assert get_blas_thread_counts() == original_counts
