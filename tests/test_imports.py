"""The package is layered: imports point one way, from the book down to ``core``."""

import ast
import graphlib
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
METHODS = {"baselines", "niche", "pefsfa", "distillation", "regressor"}
NETWORK_LAYER = {"network", "export", "least_squares", "datasets", "storage", "core"}
BASE_LAYER = {"base", *NETWORK_LAYER}
ALLOWED_IMPORTS = {
    "_version": set(),
    "core": set(),
    "storage": {"core"},
    "export": {"core"},
    "least_squares": {"core"},
    "network": {"export", "storage", "core"},
    "datasets": {"network", "core"},
    "base": NETWORK_LAYER,
    "islands": {"storage", "core", "_version"},
    "baselines": BASE_LAYER,
    "niche": BASE_LAYER,
    "pefsfa": {"islands", *BASE_LAYER},
    "distillation": BASE_LAYER,
    "regressor": {"distillation", *BASE_LAYER},  # with distillation, it is one method
    "studies": {"islands", "storage", "core", "_version"},
    "plots": BASE_LAYER,
    "replication": {"studies", *METHODS, *BASE_LAYER},
    "notebook": {"plots", "replication", "studies", *METHODS, *BASE_LAYER},
}
ALLOWED_IMPORTERS = {
    "matplotlib": {"plots", "notebook"},
    "IPython": {"islands", "notebook"},
    "ipyparallel": {"islands"},
    "mpi4py": {"islands"},
}


def iter_imports(source, package=None):
    """Yield the full dotted name of everything that the source imports, even in functions."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def read_imports(directory):
    """Return the imports of each module under ``directory``, by its dotted name."""
    imports = {}
    for path in (ROOT / directory).rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        module = ".".join(parts).removesuffix(".__init__")
        imports[module] = set(iter_imports(path.read_text("utf-8"), ".".join(parts[:-1])))
    return imports


def test_each_subpackage_imports_only_lower_layers():
    violations = []
    for module, names in read_imports("rbfbook").items():
        if module == "rbfbook":
            continue
        layer = module.split(".")[1]
        for name in names:
            library, *path = name.split(".")
            is_upward = library == "rbfbook" and path[0] not in ALLOWED_IMPORTS[layer] | {layer}
            if is_upward or layer not in ALLOWED_IMPORTERS.get(library, {layer}):
                violations.append((module, name))
    assert not violations


def test_modules_have_no_import_cycle():
    imports = read_imports("rbfbook")
    graph = {
        module: {name if name in imports else name.rpartition(".")[0] for name in names}
        for module, names in imports.items()
    }
    assert "rbfbook.export" in graph["rbfbook.network"]
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError


def test_nothing_imports_benchmarks_or_files_beside_the_chapters():
    names = set().union(*read_imports("rbfbook").values(), *read_imports("tests").values())
    for path in (ROOT / "book").glob("*.ipynb"):
        for cell in nbformat.read(path, 4).cells:
            if cell.cell_type == "code":
                names.update(iter_imports(cell.source))
    packages = {name.partition(".")[0] for name in names}
    assert "rbfbook" in packages
    assert not packages & {"benchmarks", "tests", *(path.stem for path in ROOT.glob("book/*.py"))}


def test_importing_the_package_loads_no_optional_module():
    optional = ["rbfbook.notebook", "rbfbook.replication", "matplotlib", "ipyparallel", "mpi4py"]
    code = f"import sys, rbfbook; print([name for name in {optional} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
