import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from rbfbook import RBFNetwork
from rbfbook.core.basis import BASES

STORED_DIRECTORY = Path(__file__).with_name("stored")
SEEDS = st.integers(0, 2**32 - 1)
FEATURE_NAMES = st.lists(st.text(), min_size=3, max_size=3, unique=True)
BASIS_NAMES = st.sampled_from([*BASES])


def make_network_and_samples(seed, feature_names=None, basis="gaussian"):
    """Draw 20 samples and a network of 6 units, in which only the linear part uses feature 1."""
    rng = np.random.default_rng(seed)
    radii = rng.uniform(0.3, 2, (6, 3))
    radii[:, 1] = np.inf
    network = RBFNetwork(
        centres=rng.normal(size=(6, 3)),
        radii=radii,
        weights=rng.normal(size=6),
        bias=0.5,
        feature_names=feature_names,
        basis=basis,
        slopes=[0, 0.3, -2],
        ranges=[[-1] * 3, [1] * 3],
        linear_bounds=[[-1.5] * 3, [1.2] * 3],  # some samples lie beyond these
    )
    return network, rng.normal(size=(20, 3))


@given(SEEDS, st.sampled_from([0.0, 1.7e9]))
def test_predict_matches_formula(seed, offset):
    original, X = make_network_and_samples(seed)
    network = RBFNetwork(original.centres + offset, original.radii, original.weights, original.bias)
    X = X + offset
    s = (((X[:, None] - network.centres) / network.radii) ** 2).sum(axis=2)
    expected = network.bias + np.exp(-s) @ network.weights
    assert network.predict(X) == pytest.approx(expected, abs=1e-11)


def test_predict_is_accurate_for_distant_narrow_units():
    network = RBFNetwork([[0.0], [1e9]], 1.0, [1.0, 2.0])
    assert network.predict([[1.0], [1e9 + 1], [1e300]]) == pytest.approx([1 / np.e, 2 / np.e, 0])


@given(SEEDS)
def test_predict_is_independent_of_unit_order(seed):
    network, X = make_network_and_samples(seed)
    units = network.centres[::-1], network.radii[::-1], network.weights[::-1]
    reordered = RBFNetwork(
        *units, network.bias, slopes=network.slopes, linear_bounds=network.linear_bounds
    )
    assert reordered.predict(X) == pytest.approx(network.predict(X), abs=1e-11)


def test_predict_saturates_far_from_centres():
    network, X = make_network_and_samples(0)
    X = X + np.array([0, 100, -100])
    assert network.predict(X) == pytest.approx(np.full(20, 0.5 + 0.3 * 1.2 + 2 * 1.5))


@pytest.mark.parametrize("bounds", [[0, 1], [[1], [0]], [[0], [np.inf]]])
def test_constructor_rejects_invalid_linear_bounds(bounds):
    with pytest.raises(ValueError, match="linear_bounds must"):
        RBFNetwork([[0.0]], 1.0, [1.0], slopes=[1.0], linear_bounds=bounds)


def test_predict_without_linear_bounds_reduces_to_linear_part_far_from_centres():
    network, X = make_network_and_samples(0)
    network.linear_bounds = None
    X = X + 100
    assert network.predict(X) == pytest.approx(0.5 + 0.3 * X[:, 1] - 2 * X[:, 2])


@pytest.mark.parametrize("basis", BASES)
def test_gradient_matches_finite_differences(basis):
    network, X = make_network_and_samples(0, basis=basis)
    expected = [approx_fprime(x, lambda x: network.predict([x])[0]) for x in X]
    assert network.gradient(X) == pytest.approx(np.array(expected), rel=1e-4, abs=1e-4)


def test_gradient_follows_column_order_of_frame():
    network, X = make_network_and_samples(0, feature_names="abc")
    frame = pd.DataFrame(X, columns=list("abc"))[list("cab")]
    assert (network.gradient(frame) == network.gradient(X)[:, [2, 0, 1]]).all()


def test_features_include_feature_used_only_by_linear_part():
    network, _ = make_network_and_samples(0, feature_names="abc")
    assert network.features == ("a", "b", "c")


def test_to_frame_lists_slopes():
    network, _ = make_network_and_samples(0, feature_names="abc")
    assert network.to_frame().loc["linear", "slope"].to_dict() == {"a": 0, "b": 0.3, "c": -2}


def test_html_escapes_feature_names():
    network, _ = make_network_and_samples(0, feature_names=["<script>", "b", "a&b"])
    html = network._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


@given(SEEDS, FEATURE_NAMES, BASIS_NAMES)
def test_to_python_preserves_predictions_and_names(seed, feature_names, basis):
    network, X = make_network_and_samples(seed, feature_names, basis)
    namespace = {}
    exec(network.to_python(), namespace)
    assert namespace["NAMES"] == tuple(feature_names)
    assert namespace["predict"](X) == pytest.approx(network.predict(X), abs=1e-9)


@given(SEEDS, FEATURE_NAMES, BASIS_NAMES)
def test_save_and_load_preserve_predictions_ranges_and_names(
    tmp_path_factory, seed, feature_names, basis
):
    network, X = make_network_and_samples(seed, feature_names, basis)
    path = tmp_path_factory.mktemp("saved") / "model.json"
    network.save(path)
    loaded = RBFNetwork.load(path)
    assert (loaded.predict(X) == network.predict(X)).all()
    assert (loaded.outside(X) == (np.abs(X) > 1).any(axis=1)).all()
    assert loaded.feature_names == tuple(feature_names)


def test_load_reads_format_1():
    network = RBFNetwork.load(STORED_DIRECTORY / "network-1.json")
    assert network.features == ("flow rate",)
    assert network.predict([[1.0, 9.0]]) == pytest.approx([0.5 + 2 / np.e - np.exp(-0.25)])


def test_outside_rejects_format_1_network_without_ranges():
    network = RBFNetwork.load(STORED_DIRECTORY / "network-1.json")
    with pytest.raises(ValueError, match="needs the training range, but this network has ranges="):
        network.outside([[1.0, 9.0]])


def test_load_reads_format_2():
    network = RBFNetwork.load(STORED_DIRECTORY / "network-2.json")
    assert network.predict([[1.0, 9.0]]) == pytest.approx([0.75 + 2 / np.e - np.exp(-0.25)])
    assert network.outside([[1.0, 99.0], [3.5, 9.0]]).tolist() == [False, True]


@pytest.mark.parametrize(
    ("invalid_fields", "message"),
    [
        ({"version": 4}, "upgrade rbfbook"),
        ({"format": "other"}, "not an rbfbook network"),
        ({"weights": [1.0]}, "shape"),
        ({"radii": [[1.0], [1.0]]}, "same shape"),
        ({"radii": [[-1.0, None], [1.0, None]]}, "positive"),
        ({"slopes": [1.0]}, "slopes must have shape"),
        ({"ranges": [[1, 1], [0, 2]]}, "minima in the first row"),
        ({"bias": "1"}, "numbers"),
        ({"bias": float("nan")}, "finite"),
        ({"basis": "__import__('os')"}, "basis must be"),
        ({"feature_names": ["a", "a"]}, "distinct names"),
    ],
)
def test_load_rejects_invalid_field(tmp_path, invalid_fields, message):
    fields = json.loads((STORED_DIRECTORY / "network-2.json").read_text())
    path = tmp_path / "model.json"
    path.write_text(json.dumps(fields | invalid_fields))
    with pytest.raises(ValueError, match=message):
        RBFNetwork.load(path)


def test_load_rejects_truncated_file(tmp_path):
    path = tmp_path / "model.json"
    path.write_text((STORED_DIRECTORY / "network-1.json").read_text()[:-20])
    with pytest.raises(ValueError, match="is truncated"):
        RBFNetwork.load(path)


def test_failed_save_preserves_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError("No space left on device")

    network, _ = make_network_and_samples(0)
    path = tmp_path / "model.json"
    path.write_text("old")
    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        network.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
