import cmath
import math
import os
import statistics
import subprocess
import sys

import pytest
import scipy.stats

from rbfbook.storage.fingerprint import compute_fingerprint

SOURCE = """
import functools, threading
import numpy as np
from sklearn.linear_model import Ridge

STEP = 0.1
ARRAY = np.arange(3)
NAMES = {"a", "b", "c"}
LOCK = threading.Lock()
MODEL = Ridge(alpha=2)
UNUSED = 5

def get_step(x):
    return get_step(x - 1) if x else STEP

@functools.cache
def add_offset(x):
    return x + 11

class Scaler:
    def __init__(self, factor):
        self.factor = factor
        functools.update_wrapper(self, abs)
    def __call__(self, x):
        return self.factor * x * 12

def make_function(power):
    @functools.wraps(np.linalg.cond)
    def compute_values(x, shift=13, *, scaler=Scaler(14)):
        with LOCK:
            powers = [get_step(x) ** power for _ in ARRAY]
            return powers, NAMES, MODEL, add_offset(x), np.sin(x.UNUSED)
    return compute_values

function = functools.partial(make_function(15), shift=16)
"""


def compute_source_fingerprint(source):
    """Execute ``source`` as a script, and return the fingerprint of its global ``function``."""
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return compute_fingerprint(namespace["function"])


@pytest.mark.parametrize(
    ("original", "replacement"),
    [
        ("0.1", "0.2"),
        ("arange(3)", "arange(4)"),
        ('"c"', '"d"'),
        ("alpha=2", "alpha=3"),
        ("x - 1", "x + 1"),
        ("np.sin", "np.cos"),
        *((str(constant), "99") for constant in range(11, 17)),
    ],
)
def test_fingerprint_depends_on_code_and_referenced_values(original, replacement):
    assert compute_source_fingerprint(
        SOURCE.replace(original, replacement)
    ) != compute_source_fingerprint(SOURCE)


@pytest.mark.parametrize(
    ("first", "second"), [(math.sqrt, cmath.sqrt), (statistics.mode, scipy.stats.mode)]
)
def test_fingerprint_distinguishes_library_functions_with_same_name(first, second):
    assert compute_fingerprint(first) != compute_fingerprint(second)


def test_fingerprint_depends_on_user_module_imported_in_function(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = "def function():\n    import constants\n    return constants.STEP"
    fingerprints = set()
    for step in (1, 2):
        (tmp_path / "constants.py").write_text(f"STEP = {step}")
        fingerprints.add(compute_source_fingerprint(source))
    del sys.modules["constants"]
    assert len(fingerprints) == 2


def test_fingerprint_ignores_comments_and_line_numbers():
    assert compute_source_fingerprint("# a comment\n\n" + SOURCE) == compute_source_fingerprint(
        SOURCE
    )


def test_fingerprint_ignores_unreferenced_global():
    assert compute_source_fingerprint(SOURCE + "UNUSED = 6") == compute_source_fingerprint(SOURCE)


def test_fingerprint_is_equal_across_processes():
    script = SOURCE + "from rbfbook.storage.fingerprint import compute_fingerprint\n"
    script += "print(compute_fingerprint(function))"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.strip() == compute_source_fingerprint(SOURCE)
