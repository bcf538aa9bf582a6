"""The experiments of the two papers, their claims, and the stored results."""

from pathlib import Path

import pandas as pd

from ..storage.study_table import read_study

RESULTS_DIRECTORY = Path(__file__).with_name("results")


def load_results(study_name: str) -> pd.DataFrame:
    """Load the stored results of one of the book's studies.

    Parameters
    ----------
    study_name : str
        The name of a file in ``RESULTS_DIRECTORY``, without ".csv".

    Returns
    -------
    DataFrame
    """
    return read_study(RESULTS_DIRECTORY / f"{study_name}.csv")
