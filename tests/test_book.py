"""The stored notebooks are complete, and the API page documents what it lists."""

import inspect
import pkgutil
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import numpy as np
import pytest

from rbfbook import RBFNetwork

BOOK = Path(__file__).parents[1] / "book"
NOTEBOOKS = sorted(BOOK.glob("*.ipynb"))


@pytest.fixture(params=NOTEBOOKS, ids=lambda path: path.stem)
def notebook_path(request):
    return request.param


@pytest.fixture
def code_cells(notebook_path):
    return [cell for cell in nbformat.read(notebook_path, 4).cells if cell.cell_type == "code"]


def test_notebook_is_under_two_megabytes(notebook_path):
    assert notebook_path.stat().st_size < 2e6


def test_every_code_cell_ran_without_error(code_cells):
    for cell in code_cells:
        assert cell.execution_count
        assert "error" not in [output.output_type for output in cell.outputs]


def test_every_code_cell_is_checked_by_nbval(code_cells):
    for cell in code_cells:
        tags = set(cell.metadata.get("tags", []))
        assert not tags & {"nbval-skip", "skip-execution", "raises-exception"}
        assert "nbval-ignore-output" not in tags or "check_in_range(" in cell.source


def test_no_stored_output_is_a_failed_check(code_cells):
    """nbval would require such a check to go on failing."""
    for cell in code_cells:
        printed = "".join(output.get("text", "") for output in cell.outputs)
        assert not re.search(r"\bFalse\b", printed)


def test_every_figure_has_a_caption(code_cells):
    for cell in code_cells:
        mime_types = {name for output in cell.outputs for name in output.get("data", {})}
        assert "image/png" not in mime_types or cell.metadata.mystnb.figure.caption


def test_prose_has_no_inline_expression(notebook_path):
    """JupyterLab would show it unevaluated."""
    cells = nbformat.read(notebook_path, 4).cells
    assert not [cell for cell in cells if cell.cell_type != "code" and "{eval}" in cell.source]


def iter_documented_callables():
    """Yield each function, class and method on the API page."""
    page = (BOOK / "api.md").read_text("utf-8")
    for name, options in re.findall(r"auto\w+:: ([\w.]+(?:\(\))?)\n((?:   :.*\n)*)", page):
        owner = pkgutil.resolve_name(name.removesuffix("()"))
        if not name.endswith("()") and callable(owner):
            yield owner
        module_prefix = name if inspect.ismodule(owner) else "rbfbook"
        public_names = [key for key in vars(owner) if not key.startswith("_")]
        for listed_names in re.findall(r":members:(.*)", options):
            for member_name in listed_names.replace(",", "").split() or public_names:
                member = getattr(owner, member_name)
                if callable(member) and member.__module__.startswith(module_prefix):
                    yield member


@pytest.fixture(params=list(iter_documented_callables()), ids=lambda item: item.__qualname__)
def documented_callable(request):
    return request.param


def test_api_docstring_lists_every_parameter(documented_callable):
    docstring = inspect.getdoc(documented_callable)
    listed = " ".join(re.findall(r"^\*{0,2}\w[\w, ]*(?= :|$)", docstring, re.M))
    parameters = set(inspect.signature(documented_callable).parameters) - {"self"}
    assert parameters <= set(re.findall(r"\w+", listed))


def test_api_docstring_describes_the_return_value(documented_callable):
    return_type = inspect.signature(documented_callable).return_annotation
    returns_value = return_type is not None and not inspect.isclass(documented_callable)
    has_section = re.search(r"^(Returns|Yields)\n---", inspect.getdoc(documented_callable), re.M)
    assert bool(has_section) == returns_value


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_c_recipe_matches_predict(tmp_path, rng):
    radii = [[0.5, np.inf, 2], [np.inf, np.inf, 0.3]]
    network = RBFNetwork(rng.random((2, 3)), radii, [2, -1], 0.1, slopes=[0.5, 0, 0])
    network.linear_bounds = np.array([[-1, -1, -1], [0.1, 1, 1]])  # clips the first feature below
    cells = nbformat.read(BOOK / "12-your-own-data.ipynb", 4).cells
    namespace = {"network": network}
    exec(next(cell.source for cell in cells if "math.h" in cell.source), namespace)
    main = '#include <stdio.h>\nint main() { printf("%.17g", predict((double[]){0.2, 0.7})); }'
    (tmp_path / "model.c").write_text(namespace["source"] + main)
    subprocess.check_call(["cc", "model.c", "-o", "model", "-lm"], cwd=tmp_path)
    printed = subprocess.check_output([tmp_path / "model"])
    assert float(printed) == pytest.approx(network.predict([[0.2, 9, 0.7]])[0], rel=1e-14)
