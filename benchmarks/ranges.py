"""Show how near each range check in the chapters comes to failing.

Another BLAS changes the course of a search, as another seed does. This command runs the chapters
with other seeds, for the searches alone and for the data too, and stores every checked value.
"""

import argparse
import io
import os
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from unittest.mock import MagicMock, patch

import matplotlib.pyplot as plt
import nbformat

import rbfbook
from rbfbook import mpi_islands, notebook, run_study
from rbfbook.base import randomness

BOOK_DIRECTORY = Path(__file__).parents[1] / "book"
PARAMETER_CELL_PREFIX = "# Settings"


def run_trial(chapter, reseeded, seed):
    """Run a chapter with another seed, and return its range checks and its changed output lines."""
    checks = []
    changed_lines = []
    draw_seed = randomness.draw_seed
    with (
        patch.object(randomness, "draw_seed", lambda random_state: draw_seed(random_state) ^ seed),
        patch.object(notebook, "check_in_range", lambda *arguments: checks.append(arguments)),
        patch.object(notebook, "make_animation", lambda *args, **kwargs: None),
        patch.object(rbfbook, "mpi_islands", _make_fake_cluster),  # a trial is on an engine already
    ):
        plt.switch_backend("agg")
        namespace = {}
        for cell in nbformat.read(BOOK_DIRECTORY / f"{chapter}.ipynb", 4).cells:
            if cell.cell_type == "code":
                changed_lines += _run_cell(cell, namespace)
                if reseeded == "data" and cell.source.startswith(PARAMETER_CELL_PREFIX):
                    namespace["seed"] = seed
    return {"checks": checks, "changed_lines": changed_lines if reseeded == "search" else []}


def _make_fake_cluster(n_engines):
    """Return a context manager for a mock cluster whose engines all return the same front."""
    cluster = MagicMock()
    front = [(1, 1.0)]
    cluster.client[:].apply_sync.return_value = [(front, front)] * n_engines
    return nullcontext(cluster)


def _run_cell(cell, namespace):
    """Execute a code cell, and return the printed lines that its stored output lacks."""
    with redirect_stdout(io.StringIO()) as stdout:
        exec(cell.source, namespace)
    plt.close("all")
    expected = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
    return [line for line in stdout.getvalue().splitlines() if line not in expected]


def report_failures(runs):
    """Print each check's observed range and each changed line, and return the failure count."""
    checks = runs.explode("checks").dropna(subset="checks")
    checks[["name", "value", "low", "high"]] = checks["checks"].tolist()
    checks["failed"] = ~checks["value"].between(checks["low"], checks["high"])
    summary = checks.groupby(["chapter", "name"], sort=False).agg(
        low=("low", "median"),
        minimum=("value", "min"),
        maximum=("value", "max"),
        high=("high", "median"),
        failures=("failed", "sum"),
    )
    print(summary.to_string(float_format="{:.3g}".format))
    changes = runs.explode("changed_lines").dropna(subset="changed_lines")
    for change in changes.itertuples():
        print(f"{change.chapter} with seed {change.seed} printed: {change.changed_lines}")
    return summary["failures"].sum() + len(changes)


def main():
    """Run the chapters named on the command line, and exit with status 1 if a check fails."""
    paths = sorted(BOOK_DIRECTORY.glob("*.ipynb"))
    chapters = [path.stem for path in paths if b"check_in_range(" in path.read_bytes()]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ranges", description=__doc__)
    parser.add_argument("file", help="the study's CSV file, which is resumed if it exists")
    parser.add_argument("--chapters", nargs="+", default=chapters, help="without .ipynb")
    parser.add_argument(
        "--seeds", type=int, default=10, help="the seed count for the searches, and for the data"
    )
    options = parser.parse_args()
    with mpi_islands(os.cpu_count()):
        runs = run_study(
            run_trial,
            options.file,
            seed=range(1, options.seeds + 1),
            chapter=options.chapters,
            reseeded=["search", "data"],
        )
    raise SystemExit(int(report_failures(runs) > 0))


if __name__ == "__main__":
    main()
