# Each target sets up what it needs in .venv, MPI included.
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: book test lab lint outputs test-release results versions FORCE

book: .venv/book
	"$(BIN)/jupyter-book" build . -W --keep-going

# Many tests wait for their own clusters, so three workers keep two cores busy.
PARALLEL_OPTIONS = --numprocesses 3 --dist loadgroup
test: .venv/dev
	"$(BIN)/python" -m compileall -q rbfbook
	"$(BIN)/pytest" $(PARALLEL_OPTIONS) --nbval book tests rbfbook

lab: .venv/book
	"$(BIN)/jupyter" lab book

lint: .venv/dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

# Runs the chapters again and stores what they print. CHAPTERS=book/04-*.ipynb picks some.
CHAPTERS ?= book/*.ipynb
outputs: .venv/book
	"$(BIN)/jupyter" nbconvert --execute --inplace \
		--ExecutePreprocessor.timeout=300 --ExecutePreprocessor.record_timing=False $(CHAPTERS)
	"$(BIN)/jupyter" nbconvert --inplace --coalesce-streams $(CHAPTERS)
	"$(BIN)/jupyter" nbconvert --to markdown --output-dir _build/front book/index.ipynb
	cp _build/front/index_files/*.png book/_static/readme.png

# Needs Chromium, git and the package index.
test-release: book .venv/dev
	"$(BIN)/pytest" tests/release

# Recomputes every stored result, and then the pages that show them. See book/contributing.md.
results: .venv/benchmarks
	"$(BIN)/python" -m benchmarks --overwrite --data-directory "$(DATA_DIRECTORY)"
	$(MAKE) outputs

# Moves versions.txt to the newest releases, for every platform and Python that we support.
versions: | .venv/bin/uv
	"$(BIN)/uv" pip compile --quiet pyproject.toml --all-extras --group build --universal \
		--python-version $$(cat .python-version) --upgrade --no-header --no-annotate --output-file versions.txt

# PYTHON=... selects an interpreter. Otherwise the first supported candidate is used. pyenv's own
# directories come last, because its shims hide every version that .python-version does not name.
VERSION_CHECK = -c "import sys; sys.exit(sys.version_info < (3, 14))" 2> /dev/null
PYENV_PYTHONS = "$$(pyenv root 2> /dev/null)"/versions/*/bin/python3
CANDIDATES = $(if $(PYTHON),"$(PYTHON)",python3 python3.15 python3.14 $(PYENV_PYTHONS))
# A .venv whose interpreter is too old or has been uninstalled is replaced.
VENV_IS_USABLE := $(shell "$(BIN)/python" $(VERSION_CHECK) && echo yes)

.venv/bin/uv: $(if $(VENV_IS_USABLE),,FORCE)
	@for python in $(CANDIDATES); do \
		"$$python" $(VERSION_CHECK) && exec "$$python" -m venv $(if $(VENV_IS_USABLE),,--clear) .venv; \
	done; \
	echo "Found no Python 3.14 or later. Install one, or run make with PYTHON=/path/to/python." >&2; \
	exit 1
	"$(BIN)/python" -m pip install --quiet --constraint versions.txt uv
	touch $@

SETUP = pyproject.toml versions.txt loopback/* rbfbook/islands/loopback.py .venv/bin/uv
.venv/book .venv/dev .venv/benchmarks: $(SETUP)
	"$(BIN)/uv" pip install --quiet --compile-bytecode --python .venv --editable ".[$(@F)]" \
		--constraint versions.txt --build-constraint versions.txt \
		--reinstall-package rbfbook-loopback ./loopback
	touch $@
