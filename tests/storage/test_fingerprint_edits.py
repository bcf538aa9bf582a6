"""Generated programs: an edit that can change the result changes the fingerprint, and no other."""

import importlib
import sys
import textwrap
import types

import nbclient
import nbformat
import numpy as np
import pytest
import sklearn.base
from hypothesis import given, settings
from hypothesis import strategies as st

from rbfbook.storage.fingerprint import compute_fingerprint

# Each defines NEW(x) by means of OLD(x) and the constant K, with DOC as a docstring.
LAYERS = [
    "def NEW(x):\n DOC\n return OLD(x) + K",
    "NEW = lambda x, k=K: OLD(x) + k",
    "def NEW(x, *, k=K):\n DOC\n return OLD(x) + k",
    "NEW_k = K\ndef NEW(x):\n DOC\n return sum([OLD(x) + NEW_k for _ in 'a'])",
    "def NEW_make(k):\n DOC\n return lambda x: OLD(x) + k\nNEW = NEW_make(K)",
    "NEW = functools.partial(lambda k, x: OLD(x) + k, K)",
    "@functools.cache\ndef NEW(x):\n DOC\n return OLD(x) + K",
    "@functools.wraps(np.mean)\ndef NEW(x):\n return OLD(x) + K",
    "@np.vectorize\ndef NEW(x):\n DOC\n return OLD(int(x)) + K",
    "def NEW(x):\n DOC\n return OLD(x) + NEW.k\nNEW.k = K",
    "NEW_k = {'a': [np.array([K])]}\ndef NEW(x):\n return OLD(x) + int(NEW_k['a'][0][0])",
    "NEW_k = pd.DataFrame({'a': [K]})\ndef NEW(x):\n return OLD(x) + int(NEW_k.a[0])",
    "NEW_k = {'a': K}.values()\ndef NEW(x):\n return OLD(x) + sum(NEW_k)",
    "NEW_k = collections.defaultdict(lambda: K)\ndef NEW(x):\n return OLD(x) + NEW_k[0]",
    "NEW_k = Ridge(alpha=K)\ndef NEW(x):\n return OLD(x) + NEW_k.alpha",
    "NEW_k = scipy.stats.cauchy(K)\ndef NEW(x):\n return OLD(x) + int(NEW_k.median())",
    "class NEW_C:\n DOC\n def __init__(s):\n  DOC\n  s.k = K\nNEW = lambda x: OLD(x) + NEW_C().k",
    "@dataclasses.dataclass\nclass NEW_C:\n DOC\n k: int = 0\n def __post_init__(s): s.k = K\n"
    "NEW = lambda x: OLD(x) + NEW_C().k",
    "@dataclasses.dataclass\nclass NEW_C:\n k: int = K\nNEW = lambda x: OLD(x) + NEW_C().k",
    "class NEW_C(typing.NamedTuple):\n DOC\n k: int = K\nNEW = lambda x: OLD(x) + NEW_C().k",
    "class NEW_C(enum.Enum):\n DOC\n k = K\nNEW = lambda x: OLD(x) + NEW_C.k.value",
    "class NEW_B:\n def __radd__(s, x): return x + K\nclass NEW_C(NEW_B):\n DOC\n pass\n"
    "NEW = lambda x: OLD(x) + NEW_C()",
    "class NEW_C:\n @property\n def k(s):\n  DOC\n  return K\n"
    " def run(s, x): return OLD(x) + s.k\nNEW = NEW_C().run",
    "class NEW_C:\n @functools.cached_property\n def k(s): return K\n"
    " @classmethod\n def run(c, x): return OLD(x) + c().k\nNEW = NEW_C.run",
    "class NEW_C(list):\n def __call__(s, x): return OLD(x) + K\nNEW = NEW_C()",
    "NEW_k = K\ndef NEW(x):\n class C:\n  DOC\n  k = NEW_k\n return OLD(x) + C.k",
    "NEW_m = types.ModuleType('m')\nNEW_m.k = K\nNEW = lambda x: OLD(x) + getattr(NEW_m, 'k')",
    "def NEW_f(): return K\ndef NEW(x):\n DOC\n return OLD(x) + globals()['NEW_f']()",
    "NEW_k = {'a': K}\ndef NEW(x): return OLD(x) + eval('NEW_k')['a']",
    "NEW_k = K\ndef NEW(x): return OLD(x) + int(pd.DataFrame({'a': [0]}).eval('a + @NEW_k')[0])",
    "NEW = np.frompyfunc(lambda x: OLD(x) + K, 1, 1)",
    "NEW_k = (K for _ in 'ab')\nNEW = lambda x: OLD(x) + next(NEW_k)",
    "NEW_k = itertools.count(K)\nNEW = lambda x: OLD(x) + next(NEW_k)",
    "NEW_k = contextvars.ContextVar('k', default=K)\nNEW = lambda x: OLD(x) + NEW_k.get()",
    "NEW_k = {K}\nNEW_r = weakref.ref(NEW_k)\nNEW = lambda x: OLD(x) + max(NEW_r())",
    "class NEW_C:\n __getstate__ = lambda s: {}\nNEW_c = NEW_C()\nNEW_c.k = K\n"
    "NEW = lambda x: OLD(x) + NEW_c.k",
]
PRELUDE = """
import collections, contextvars, dataclasses, enum, functools, itertools, types, typing, weakref
import numpy as np, pandas as pd, scipy.stats
from sklearn.linear_model import Ridge
def f0(x): return x
"""
programs = st.lists(st.tuples(st.sampled_from(LAYERS), st.integers(1, 999)), min_size=1, max_size=5)


def build_function(program, docstring="", separator="\n"):
    """Execute the layers, each calling the one before, and return the last."""
    sources = [PRELUDE]
    for index, (layer, constant) in enumerate(program):
        source = layer.replace("NEW", f"f{index + 1}").replace("OLD", f"f{index}")
        sources.append(source.replace("K", str(constant)).replace("DOC", docstring))
    namespace = {"__name__": "__main__"}
    exec(separator.join(sources), namespace)
    return namespace[f"f{len(program)}"]


@pytest.mark.parametrize("layer", LAYERS)
def test_each_construct_exposes_its_constant(layer):
    first, same, other = (compute_fingerprint(build_function([(layer, k)])) for k in (3, 3, 4))
    assert first == same != other


@settings(max_examples=150)
@given(programs, st.data())
def test_edit_at_any_depth_changes_the_fingerprint(program, data):
    index = data.draw(st.integers(0, len(program) - 1))
    layer, constant = program[index]
    edited = [*program[:index], (layer, constant + 1), *program[index + 1 :]]
    before, after = build_function(program), build_function(edited)
    assert compute_fingerprint(before) != compute_fingerprint(after)
    assert after(0) == before(0) + 1


@settings(max_examples=150)
@given(programs, st.sampled_from(["\n\n\n", "\n# a comment\n"]))
def test_docstrings_comments_and_blank_lines_keep_the_fingerprint(program, separator):
    before = build_function(program, '"One docstring."')
    after = build_function(program, '"Another."', separator)
    assert compute_fingerprint(before) == compute_fingerprint(after)


def hash_source(source):
    """Return the fingerprint of the function ``f`` that ``source`` defines."""
    namespace = {"__name__": "__main__"}
    exec(textwrap.dedent(source), namespace)
    return compute_fingerprint(namespace["f"])


def test_adding_a_docstring_keeps_the_fingerprint():
    assert hash_source("def f():\n 'Text.'\n return 0.5") == hash_source("def f(): return 0.5")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(a, b): return a - b", "def f(b, a): return b - a"),
        ("def f(): return 1", "def f(): return 1.0"),
        ("def f():\n 'a'\n return 'a'", "def f():\n 'b'\n return 'b'"),
        ("def f(*a): return a", "def f(**a): return a"),
        ("from math import sin as g\nf = lambda: g", "from math import cos as g\nf = lambda: g"),
    ],
)
def test_similar_functions_differ(before, after):
    assert hash_source(before) != hash_source(after)


@pytest.mark.parametrize("distribution", ["cauchy", "frozen"])
def test_global_random_state_is_not_hashed(distribution):
    source = f"""
        from scipy.stats import cauchy
        frozen = cauchy(0, 2)
        def f(rng): return {distribution}.rvs(random_state=rng)
    """
    before = hash_source(source)
    np.random.random()  # noqa: NPY002
    assert hash_source(source) == before


def test_library_version_is_not_hashed(monkeypatch):
    source = "from sklearn.linear_model import Ridge\nmodel = Ridge()\ndef f(): return model"
    before = hash_source(source)
    monkeypatch.setattr(sklearn.base, "__version__", "1.10.99")
    assert hash_source(source) == before


def test_shared_references_are_hashed_once():
    """A traversal of every path would take 2**200 steps."""
    first, second = [1], [2]
    for _ in range(200):
        first, second = [first, first], [second, second]
    assert compute_fingerprint(first) != compute_fingerprint(second)


def test_long_chain_needs_no_recursion():
    first, second = 1, 2
    for _ in range(5000):
        first, second = [first], [second]
    assert compute_fingerprint(first) != compute_fingerprint(second)


def test_notebook_history_is_not_hashed(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    definition = """
        import sys
        from rbfbook.storage.fingerprint import compute_fingerprint
        def f(): return get_ipython(), sys.stderr, eval("1")
    """
    sources = [textwrap.dedent(definition), *["print(compute_fingerprint(f))"] * 2]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    _, first, second = nbclient.execute(notebook).cells
    assert first.outputs[0].text == second.outputs[0].text


def test_unassigned_closure_variable_is_allowed():
    def read_value():
        return value

    before = compute_fingerprint(read_value)
    value = 1
    assert compute_fingerprint(read_value) != before


@pytest.fixture
def import_source(tmp_path, monkeypatch):
    """Writes the user's package ``mine``, and executes a script as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def unload_package():
        for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
            del sys.modules[name]

    def execute_script(script, files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        unload_package()
        importlib.invalidate_caches()
        module = types.ModuleType("__main__")
        exec(script, vars(module))
        return module.f

    yield execute_script
    unload_package()


LAZY = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")


@pytest.mark.parametrize("init_files", [{}, {"mine/__init__.py": ""}], ids=["namespace", "regular"])
@pytest.mark.parametrize(
    "script",
    [
        "import mine.ops\ndef f(): return mine.ops.step()",
        "import mine.ops\ndef f(): return getattr(mine.ops, 'step')()",
        "from mine import ops\ndef f(module=ops): return module.step()",
        "def f():\n import mine.ops\n return mine.ops.step()",
        "def f():\n from mine import ops\n return ops.step()",
        "def f():\n from mine.ops import step\n return step()",
        "import importlib\ndef f(): return importlib.import_module('mine.ops').step()",
        pytest.param("lazy import mine.ops\ndef f(): return mine.ops.step()", marks=LAZY),
        pytest.param("lazy from mine.ops import step\ndef f(): return step()", marks=LAZY),
    ],
)
def test_subpackage_counts_before_and_after_the_first_call(import_source, script, init_files):
    fingerprints = set()
    for value in (1, 2):
        files = {
            "mine/ops.py": "def step():\n from .deep.leaf import VALUE\n return VALUE",
            "mine/deep/leaf.py": f"VALUE = {value}",
        }
        function = import_source(script, files | init_files)
        fingerprint = compute_fingerprint(function)
        assert function() == value
        assert compute_fingerprint(function) == fingerprint
        fingerprints.add(fingerprint)
    assert len(fingerprints) == 2


def test_unread_name_in_a_user_module_keeps_the_fingerprint(import_source):
    script = "import mine.ops\ndef f(): return mine.ops.USED"
    first, second = (
        compute_fingerprint(import_source(script, {"mine/ops.py": f"USED = 1\nUNUSED = {value}"}))
        for value in (1, 2)
    )
    assert first == second


@LAZY
def test_lazy_import_equals_an_eager_one():
    source = "import xml.dom.minidom\ndef f(): return xml.dom.minidom.parseString"
    assert hash_source(f"lazy {source}") == hash_source(source)
