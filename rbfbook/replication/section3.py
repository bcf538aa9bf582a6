"""The experiment of Guillén et al., section 3: pEFSFA with the paper's own hyperparameters."""

from typing import Any

from ..core.types import FilePath
from ..pefsfa.estimator import PEFSFARegressor
from ..studies.runner import run_study
from .pefsfa import READINGS, SEEDS, score_model
from .problems import PROBLEMS


def run_trial(problem: str, reading: str, seed: int) -> dict[str, Any]:
    """Fit pEFSFA once with the paper's hyperparameters, and score it.

    Parameters
    ----------
    problem : str
        A key of :data:`.problems.PROBLEMS`.
    reading : {"literal", "ours"}
    seed : int
        For both the dataset and the search.

    Returns
    -------
    dict
        As for :func:`.pefsfa.score_model`.
    """
    task = PROBLEMS[problem](seed)
    model = PEFSFARegressor(literal=reading == "literal", random_state=seed)
    return score_model(model.fit(task.X, task.y), task)


def run_experiment(path: FilePath) -> None:
    """Run both readings on the paper's problem, for every seed.

    Parameters
    ----------
    path : path
        The study's CSV file, which is resumed if it exists.
    """
    run_study(run_trial, path, seed=SEEDS, problem=["planted"], reading=READINGS)
