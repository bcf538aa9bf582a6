"""The claims of Guillén et al. (2007), with the metric and the baseline that test each."""

from collections.abc import Sequence
from functools import cache, partial

import pandas as pd

from . import load_results
from .pefsfa import (
    HYPERPARAMETER_PROBLEMS,
    MAIN_PROBLEMS,
    MAX_ERROR,
    MIN_ERROR,
    OVERFITTING_PROBLEMS,
)
from .verdicts import (
    Claim,
    Finding,
    aggregate_by_seed,
    mark_untestable,
    run_binomial_test,
    run_paired_test,
)

# Of test error to training error. It is generous, since only the training samples have noise.
OVERFITTING_RATIO = 1.5

_load_cached_results = cache(load_results)


def compare_with_ablation(
    ablation: str, reading: str, problems: Sequence[str] = MAIN_PROBLEMS, metric: str = "front"
) -> Finding:
    """Test whether pEFSFA has a lower metric than one of its ablations, in the stored study.

    Parameters
    ----------
    ablation : str
        A key of :data:`.ablations.ABLATIONS`.
    reading : {"literal", "ours"}
    problems : sequence of str
        The metric is averaged over these.
    metric : str
        A column of the study.

    Returns
    -------
    Finding
    """
    return _compare_variants("none", ablation, reading, problems, metric)


def _compare_variants(
    variant: str,
    baseline: str,
    reading: str,
    problems: Sequence[str] = HYPERPARAMETER_PROBLEMS,
    metric: str = "front",
) -> Finding:
    """Test whether the ablation ``variant`` has a lower metric than the ablation ``baseline``."""
    return run_paired_test(
        _get_seed_means(reading, variant, problems, metric),
        _get_seed_means(reading, baseline, problems, metric),
    )


def _get_seed_means(reading: str, ablation: str, problems: Sequence[str], metric: str) -> pd.Series:
    """Return each seed's geometric mean of a stored metric over the problems."""
    runs = _select_runs(reading, ablation, problems)
    return aggregate_by_seed(runs.assign(test=runs["test"].clip(MIN_ERROR, MAX_ERROR)), metric)


def _select_runs(reading: str, ablation: str, problems: Sequence[str]) -> pd.DataFrame:
    """Return the matching rows of the stored study of ablations."""
    study = _load_cached_results("pefsfa")
    is_selected = (study["reading"] == reading) & (study["control"] == ablation)
    return study[is_selected & study["problem"].isin(problems)]


def _evaluate_planted_recovery(reading: str) -> Finding:
    """Test whether most runs of the paper's experiment select exactly the true features."""
    runs = _load_cached_results("section3").query("problem == 'planted' and reading == @reading")
    return run_binomial_test(runs["true_inputs"])


def _evaluate_planted_accuracy(reading: str) -> Finding:
    """Test whether most runs of the paper's experiment have a test error below ``MIN_ERROR``."""
    runs = _load_cached_results("section3").query("reading == @reading")
    return run_binomial_test(runs["test"] < MIN_ERROR)


def _evaluate_feature_recovery(problem: str, reading: str) -> Finding:
    """Test whether most runs on ``problem`` select exactly the true features."""
    return run_binomial_test(_select_runs(reading, "none", [problem])["true_inputs"])


def _evaluate_generalization(reading: str) -> Finding:
    """Test whether most runs on a small dataset stay below ``OVERFITTING_RATIO``."""
    runs = _select_runs(reading, "none", OVERFITTING_PROBLEMS)
    return run_binomial_test(runs["test"] < OVERFITTING_RATIO * runs["train"])


def _evaluate_parallel_speedup(reading: str) -> Finding:
    """Test whether a fit takes less time on engines than in one process."""
    runs = _load_cached_results("engines").query("reading == @reading").set_index("seed")
    return run_paired_test(runs["on_engines"], runs["in_one_process"])


_compare_hyperparameter = partial(compare_with_ablation, problems=HYPERPARAMETER_PROBLEMS)
_compare_overfitting = partial(compare_with_ablation, problems=OVERFITTING_PROBLEMS, metric="test")

PAGE = "08-pefsfa-claims.ipynb"
COMPARISONS_LINK = f"{PAGE}#the-papers-two-comparisons"
INITIALISATION_LINK = f"{PAGE}#the-start"
ISLANDS_LINK = f"{PAGE}#the-islands"
LOCAL_SEARCH_LINK = f"{PAGE}#local-search-and-the-expert-mutations"
HYPERPARAMETERS_LINK = f"{PAGE}#the-papers-settings"
OVERFITTING_LINK = f"{PAGE}#overtraining"
TWO_PROBLEMS_NOTE = "On Friedman's function and the lags only."
EXTENSION_NOTE = (
    f"{TWO_PROBLEMS_NOTE} This is our extension: the paper only reports choosing its value."
)
CLIPPING_NOTE = "An error above that of predicting the mean counts as equal to it."
CLAIMS = [
    Claim(
        "finds inputs",
        "pEFSFA finds the two true inputs among ten, in the paper's experiment.",
        "Whether most runs choose exactly those, with the paper's settings.",
        "07-islands.ipynb#twenty-runs",
        _evaluate_planted_recovery,
    ),
    Claim(
        "accurate",
        "Its networks are very accurate there.",
        "Whether most runs miss by less than 1% of the target's spread, on new points.",
        "07-islands.ipynb#twenty-runs",
        _evaluate_planted_accuracy,
    ),
    Claim(
        "finds Friedman's inputs",
        "It also finds the true inputs of a harder problem: five among twenty.",
        "Whether most runs choose exactly those of Friedman's function. This is our extension: the "
        "paper tried no such problem.",
        f"{PAGE}#four-problems",
        partial(_evaluate_feature_recovery, "Friedman"),
    ),
    Claim(
        "local search",
        "Local search, which fine-tunes a network's units, improves the result.",
        "The front's error over that with no local search at all.",
        COMPARISONS_LINK,
        partial(compare_with_ablation, "no local search"),
    ),
    Claim(
        "beats many starts",
        "Evolution does better than local search from 500 clusterings.",
        "The front's error over theirs.",
        COMPARISONS_LINK,
        partial(compare_with_ablation, "many starts"),
    ),
    Claim(
        "informed masks",
        "It helps to choose the first inputs by their mutual information with the target.",
        "The front's error over that with as many inputs chosen at random.",
        INITIALISATION_LINK,
        partial(compare_with_ablation, "uninformed masks"),
    ),
    Claim(
        "clustered start",
        "It helps to place the first units by clustering.",
        "The front's error over that with random units.",
        INITIALISATION_LINK,
        partial(compare_with_ablation, "no clustering"),
    ),
    Claim(
        "specialised islands",
        "It helps to give each island its own operators.",
        "The front's error over that with all the operators on every island.",
        ISLANDS_LINK,
        partial(compare_with_ablation, "identical islands"),
    ),
    Claim(
        "migration",
        "It helps to send the best networks from island to island.",
        "The front's error over that of islands which meet only at the end.",
        ISLANDS_LINK,
        partial(compare_with_ablation, "no migration"),
    ),
    Claim(
        "islands keep diversity",
        "The islands keep the population diverse.",
        "The number of different sets of inputs in one population of 200, over that in four "
        f"identical islands of 50. {TWO_PROBLEMS_NOTE}",
        ISLANDS_LINK,
        partial(_compare_variants, "one population", "identical islands", metric="masks"),
    ),
    Claim(
        "specialising adds diversity",
        "Giving each island its own operators adds to that diversity.",
        f"That number for identical islands, over that for specialised ones. {TWO_PROBLEMS_NOTE}",
        ISLANDS_LINK,
        partial(_compare_variants, "identical islands", "none", metric="masks"),
    ),
    Claim(
        "islands beat one population",
        "Four islands find better networks than one large population.",
        "The front's error with four identical islands, over that with one of 200. "
        f"{TWO_PROBLEMS_NOTE}",
        ISLANDS_LINK,
        partial(_compare_variants, "identical islands", "one population"),
    ),
    Claim(
        "engines save time",
        "Running the islands in parallel saves time.",
        "The time in four processes on two cores, over that in one process.",
        "07-islands.ipynb#do-the-engines-save-time",
        _evaluate_parallel_speedup,
    ),
    Claim(
        "search at the start",
        "Local search on the first population helps.",
        "The front's error over that without this stage.",
        LOCAL_SEARCH_LINK,
        partial(compare_with_ablation, "no initial search"),
    ),
    Claim(
        "search as a mutation",
        "Local search as a mutation helps.",
        "The front's error over that without this stage.",
        LOCAL_SEARCH_LINK,
        partial(compare_with_ablation, "no search as mutation"),
    ),
    Claim(
        "search at the end",
        "Local search on the final front helps.",
        "The front's error over that without this stage.",
        LOCAL_SEARCH_LINK,
        partial(compare_with_ablation, "no final search"),
    ),
    Claim(
        "expert mutations",
        "The two mutations that use the errors to place a new unit help.",
        "The front's error over that with blind additions in their place.",
        LOCAL_SEARCH_LINK,
        partial(compare_with_ablation, "no expert mutations"),
    ),
    Claim(
        "short search is better",
        "Longer local search would make the population converge too early.",
        "The front's error with 5 steps a mutation, over that with 25 at no charge. "
        f"{TWO_PROBLEMS_NOTE}",
        LOCAL_SEARCH_LINK,
        partial(_compare_hyperparameter, "longer search"),
    ),
    Claim(
        "folds curb overtraining",
        "Fitting the weights on some rows and scoring them on others reduces overtraining.",
        "On a table of 100 noisy rows, the chosen network's error over that when networks are "
        f"scored on their training rows. {CLIPPING_NOTE}",
        OVERFITTING_LINK,
        partial(_compare_overfitting, "no folds"),
    ),
    Claim(
        "size curbs overtraining",
        "Favouring small networks reduces overtraining.",
        "On that table, the chosen network's error over that when size is ignored. "
        f"{CLIPPING_NOTE}",
        OVERFITTING_LINK,
        partial(_compare_overfitting, "error only"),
    ),
    Claim(
        "no overtraining",
        "Together, those two avoid overtraining.",
        "Whether in most runs on that table the chosen network's error on new rows is less than "
        "1.5 times its error on the training rows.",
        OVERFITTING_LINK,
        _evaluate_generalization,
    ),
    Claim(
        "population 50, not 30",
        "Islands of 50 do better than smaller ones.",
        f"The front's error over that with 30. {EXTENSION_NOTE}",
        HYPERPARAMETERS_LINK,
        partial(_compare_hyperparameter, "population of 30"),
    ),
    Claim(
        "population 50, not 70",
        "Islands of 50 do better than larger ones.",
        f"The front's error over that with 70. {EXTENSION_NOTE}",
        HYPERPARAMETERS_LINK,
        partial(_compare_hyperparameter, "population of 70"),
    ),
    Claim(
        "interval 20, not 5",
        "Migrating every 20 generations is better than more often.",
        f"The front's error over that with an interval of 5. {EXTENSION_NOTE}",
        HYPERPARAMETERS_LINK,
        partial(_compare_hyperparameter, "interval of 5"),
    ),
    Claim(
        "interval 20, not 60",
        "Migrating every 20 generations is better than less often.",
        f"The front's error over that with an interval of 60. {EXTENSION_NOTE}",
        HYPERPARAMETERS_LINK,
        partial(_compare_hyperparameter, "interval of 60"),
    ),
    Claim(
        "accuracy",
        "Its networks have a mean test error of 0.110.",
        "Our copy of the paper lacks the target function, and the test set is not described.",
        "07-islands.ipynb#twenty-runs",
        mark_untestable("the target is unknown"),
    ),
]
