"""Concurrent studies lose nothing, and the size of the file stays in proportion."""

import errno
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rbfbook import run_study
from rbfbook.studies import study_file

CONCURRENT_STUDY = """
import sys, rbfbook
path, name = sys.argv[1:]
print(flush=True)
input()
def run_trial(study, seed):
    return {f"{study}{seed // 5}": seed}
rbfbook.run_study(run_trial, path, study=[name], seed=range(200))
"""


def test_two_processes_with_different_columns_lose_no_row(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = [sys.executable, "-c", CONCURRENT_STUDY, path]
    processes = [subprocess.Popen([*command, name], **pipes) for name in "ab"]
    for process in processes:  # both have finished importing before either starts
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    rows = pd.read_csv(path).to_dict("records")
    stored = sorted((row["study"], row[f"{row['study']}{row['seed'] // 5}"]) for row in rows)
    assert stored == [(name, seed) for name in "ab" for seed in range(200)]


def test_rows_are_restored_if_the_file_is_deleted_during_the_study(path):
    def run_trial(seed):
        if seed == 2:
            path.unlink()
        return {"value": seed}

    run_study(run_trial, path, seed=range(4))
    assert pd.read_csv(path)["value"].tolist() == [0, 1, 2, 3]


def test_file_is_not_read_again_for_each_row(path, monkeypatch):
    paths_read = []

    def record_read(path, read_table=study_file.read_table):
        paths_read.append(path)
        return read_table(path)

    monkeypatch.setattr(study_file, "read_table", record_read)
    run_study(lambda seed: {"value": seed}, path, seed=range(100))
    assert len(paths_read) <= 3


def test_large_parameter_is_stored_by_name_and_hash(path, executed, rng):
    def run_trial(data, seed):
        return {"total": data.sum()}

    data = rng.random(10_000)
    for values in (data, data.copy()):
        run_study(run_trial, path, data=[values], seed=range(20))
    assert len(executed) == 20
    assert path.stat().st_size < 20_000
    assert pd.read_csv(path)["data"].str.fullmatch(r"ndarray h\w+").all()
    data[5000] += 1
    assert run_study(run_trial, path, data=[data], seed=[0])["total"][0] == data.sum()


def test_dicts_that_differ_in_the_type_of_a_key_are_different_parameters(path):
    for key in (1, "1"):
        results = run_study(lambda mapping: {"keys": [*mapping]}, path, mapping=[{key: 2}])
        assert results["keys"][0] == [key]


@pytest.mark.parametrize("value", [{1: 2}, [{None: 2}], np.datetime64(5, "ns"), np.longdouble(1)])
def test_result_that_json_would_change_is_refused(path, value):
    with pytest.raises(TypeError, match="string-keyed dict"):
        run_study(lambda seed: {"value": value}, path, seed=[0])


def test_a_new_column_from_every_trial_stops_the_study_early(path):
    with pytest.raises(ValueError, match="More than 50 trials have each added a column"):
        run_study(lambda seed: {f"value {seed}": 1}, path, seed=range(1000))
    assert len(pd.read_csv(path)) == 51


def test_failed_append_names_the_path(path, monkeypatch):
    def fail_for_lack_of_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def run_trial(seed):
        if seed == 1:
            monkeypatch.setattr(os, "fsync", fail_for_lack_of_space)
        return {"value": seed}

    with pytest.raises(OSError, match=f"No space.*{path}"):
        run_study(run_trial, path, seed=range(2))


def test_parameters_with_equal_cells_but_other_types_get_their_own_rows(path):
    for value in ([1, 2], (1, 2), np.array([1, 2]), np.array([1, 2], np.int8)):
        results = run_study(lambda x: {"doubled": repr(2 * x)}, path, x=[value])
        assert results["doubled"][0] == repr(2 * value)


def test_numpy_scalars_find_the_rows_of_python_scalars(path, executed):
    for convert in (list, np.array):
        run_study(lambda rule, seed: {}, path, rule=convert(["a", "b"]), seed=convert([0, 1]))
    assert len(executed) == 4
