"""Compute the stored results in rbfbook/replication/results."""

import argparse
import os
from importlib import import_module
from pathlib import Path

import pandas as pd

from rbfbook import mpi_islands
from rbfbook.replication import RESULTS_DIRECTORY
from rbfbook.studies.provenance import get_provenance

from . import suite

PAPER_STUDIES = ["tuning", "whitehead", "departures", "section3", "pefsfa"]
REGRESSOR_STUDIES = ["accuracy", "ablation"]
# Timings are ratios within one run, so they are never resumed. Each lists the further packages
# whose versions it records.
TIMING_STUDIES = {
    "speed": ["pymoo", "fastcan"],
    "regressor": ["catboost"],
    "scaling": ["matplotlib"],
    "threads": [],
    "islands": ["ipyparallel", "mpi4py"],
    "engines": ["ipyparallel", "mpi4py"],
}
STUDIES = [*PAPER_STUDIES, *REGRESSOR_STUDIES, *TIMING_STUDIES]
UCI_STUDIES = {"accuracy", "regressor"}  # those that read --data-directory


def parse_arguments():
    """Parse the command line, and exit if a study is unknown or a required dataset is missing."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("studies", nargs="*", default=STUDIES, help=f"any of {', '.join(STUDIES)}")
    parser.add_argument("--overwrite", action="store_true", help="delete the stored results first")
    parser.add_argument(
        "--data-directory",
        type=Path,
        default=Path(),
        metavar="DIRECTORY",
        help="the directory of the UCI datasets that benchmarks/suite.py lists",
    )
    parser.add_argument(
        "--engines", type=int, default=os.cpu_count(), help="the engine count for untimed studies"
    )
    options = parser.parse_args()
    unknown = sorted(set(options.studies) - set(STUDIES))
    if unknown:
        parser.error(f"unknown study: {', '.join(unknown)}. Choose from {', '.join(STUDIES)}.")
    if UCI_STUDIES.intersection(options.studies):
        paths = [options.data_directory / f"{name}.csv" for name in suite.UCI_DATASETS]
        missing = [path.name for path in paths if not path.exists()]
        if missing:
            parser.error(
                f"--data-directory '{options.data_directory}' lacks {', '.join(missing)}. "
                "Download the datasets that benchmarks/suite.py lists."
            )
    return options


def compute_results(study_name, options):
    """Run one study, and store its results in ``RESULTS_DIRECTORY``."""
    path = RESULTS_DIRECTORY / f"{study_name}.csv"
    if options.overwrite:
        path.unlink(missing_ok=True)
    if study_name in PAPER_STUDIES:
        with mpi_islands(options.engines):
            import_module(f"rbfbook.replication.{study_name}").run_experiment(path)
    elif study_name in REGRESSOR_STUDIES:
        import_module(f"benchmarks.{study_name}").run_experiment(path, options)
    else:
        records = import_module(f"benchmarks.{study_name}").run_benchmark(options)
        provenance = get_provenance(*TIMING_STUDIES[study_name])
        results = pd.DataFrame(records).assign(**provenance, cores=os.cpu_count())
        results.to_csv(path, index=False, float_format="%.5g")


def main():
    """Run the studies named on the command line."""
    options = parse_arguments()
    for study_name in options.studies:
        print(study_name, flush=True)
        compute_results(study_name, options)


if __name__ == "__main__":
    main()
