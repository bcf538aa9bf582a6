import dataclasses
import importlib
import inspect
import pkgutil

import pytest

import rbfbook
from rbfbook import run_study
from rbfbook.replication import problems
from rbfbook.storage.names import STORED_NAMES


def iter_defined_names(module):
    """Yield the names of a module's own functions, classes and dataclass fields."""
    for name, value in vars(module).items():
        is_definition = inspect.isclass(value) or inspect.isfunction(value)
        if is_definition and value.__module__ == module.__name__ and value.__name__ == name:
            yield name
            if dataclasses.is_dataclass(value):
                yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))


def test_every_key_names_existing_definition():
    defined_names = set()
    for module_info in pkgutil.walk_packages(rbfbook.__path__, "rbfbook."):
        defined_names.update(iter_defined_names(importlib.import_module(module_info.name)))
    assert STORED_NAMES.keys() - defined_names == set()


@pytest.mark.parametrize(
    ("function_name", "stored_key"),
    [
        ("make_planted_task", "planted 22c490a156d6"),
        ("make_friedman_task", "friedman 9935b71dded4"),
        ("make_interacting_task", "interacting d016abdcd4d4"),
        ("make_lags_task", "lags c60dab0c09ad"),
    ],
)
def test_task_function_keeps_its_key_in_study_files(tmp_path, function_name, stored_key):
    path = tmp_path / "results.csv"
    path.write_text(f"problem,versions,processor,value\n{stored_key},rbfbook 0.4.0,CPU,7\n")
    with pytest.warns(UserWarning, match="Reusing rows"):
        problem = getattr(problems, function_name)
        results = run_study(lambda problem: {"value": 0}, path, problem=[problem])
    assert results["value"].tolist() == [7]
