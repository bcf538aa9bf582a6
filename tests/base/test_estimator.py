"""Every estimator follows scikit-learn's conventions, feature names and pickling included."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from rbfbook import RBFNetwork
from rbfbook.base.scaling import Scaling

UNPICKLE_SCRIPT = """
import pickle, sys
model, X = pickle.load(sys.stdin.buffer)
print(model.predict(X).tolist())
"""


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_passes_scikit_learn_checks(fast_estimator):
    results = check_estimator(fast_estimator, on_fail=None)
    failures = {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] == "failed"
    }
    assert not failures
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_pipeline_preserves_feature_names(fast_estimator, library, rng):
    a, b = rng.random((2, 120))
    X = library.DataFrame({"a": a, "b": np.append(np.nan, b[1:])})
    y = np.sin(3 * a) + b
    imputer = SimpleImputer().set_output(transform=library.__name__)
    pipeline = make_pipeline(imputer, fast_estimator)
    assert cross_val_score(pipeline, X, y, cv=2).min() > 0.9
    assert pipeline.fit(X, y)[-1].network_.features == ("a", "b")


def test_parallel_grid_search_selects_sufficient_unit_count(fast_estimator, size_parameter, rng):
    X = rng.random((150, 1))
    search = GridSearchCV(fast_estimator, {size_parameter: [1, 8]}, cv=2, n_jobs=2)
    assert search.fit(X, np.sin(12 * X[:, 0])).best_params_ == {size_parameter: 8}


def test_fit_preserves_feature_names_with_special_characters(fast_estimator, frame):
    y = frame.sum(axis=1)
    model = fast_estimator.fit(frame, y)
    assert model.feature_names_in_.tolist() == frame.columns.tolist()
    assert model.network_.features == tuple(frame.columns[model.support_])
    assert model.score(frame, y) > 0.7


def test_exported_source_matches_columns_with_special_characters_by_name(fast_estimator, frame):
    model = fast_estimator.fit(frame, frame.sum(axis=1))
    namespace = {}
    exec(model.network_.to_python(), namespace)
    assert namespace["predict"](frame.iloc[:, ::-1]) == pytest.approx(model.predict(frame))


@pytest.mark.parametrize("label_type", [str, int])
def test_loaded_network_aligns_reordered_columns(fast_estimator, frame, label_type, tmp_path):
    if label_type is int:
        frame.columns = [4, 3, 2, 1, 0]
    model = fast_estimator.fit(frame, frame.iloc[:, 0])
    model.network_.save(tmp_path / "model.json")
    loaded = RBFNetwork.load(tmp_path / "model.json")
    assert (loaded.predict(frame.iloc[:, ::-1]) == model.predict(frame)).all()


def test_predict_rejects_reordered_string_columns(fast_estimator, frame):
    model = fast_estimator.fit(frame, frame.iloc[:, 0])
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])


def test_predict_aligns_reordered_integer_columns(fast_estimator, frame):
    frame.columns = [4, 3, 2, 1, 0]
    model = fast_estimator.fit(frame, frame.iloc[:, 0])
    assert (model.predict(frame.iloc[:, ::-1]) == model.predict(frame)).all()


def test_interrupted_refit_preserves_previous_model(fast_estimator, frame, problem, monkeypatch):
    def raise_interrupt(*args):
        raise KeyboardInterrupt

    model = fast_estimator.fit(frame, frame["lambda"])
    expected = model.predict(frame)
    attributes = dict(vars(model))
    monkeypatch.setattr(Scaling, "to_network", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(problem.X, problem.y)
    assert all(getattr(model, name) is value for name, value in attributes.items())
    assert (model.predict(frame) == expected).all()


def test_pickled_model_predicts_identically_in_new_process(fast_estimator, problem):
    model = fast_estimator.fit(problem.X, problem.y)
    payload = pickle.dumps((model, problem.X_test))
    output = subprocess.check_output([sys.executable, "-c", UNPICKLE_SCRIPT], input=payload)
    assert output.decode().strip() == str(model.predict(problem.X_test).tolist())
