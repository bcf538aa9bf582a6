"""RBFRegressor, the recommended estimator."""

import warnings
from collections.abc import Collection
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from .base.estimator import FitContext
from .base.front import FrontRegressor, make_front_frame
from .base.limits import SizeLimits
from .base.scaling import fit_scaling
from .core.parameters import check_boolean, check_integer
from .core.threads import limit_threads
from .core.types import Array, FilePath
from .distillation.cross_validation import DEFAULT_FOLD_COUNT
from .distillation.intervals import Intervals, fit_intervals
from .distillation.preprocessing import prepare_data
from .distillation.result import Result
from .distillation.student import fit_students
from .distillation.teacher import fit_teacher
from .distillation.transfer_set import sample_transfer_set
from .distillation.uncertainty import evaluate_students
from .network import RBFNetwork
from .storage.checkpoint import RunState, compute_digest
from .storage.encoding import encode_value, from_stored_fields
from .storage.legacy.checkpoints import read_old_result

MAX_LISTED_OUTLIERS = 10  # in the warning


class RBFRegressor(FrontRegressor):
    """A small network on the relevant features, with a cross-validated error for each size.

    A large *teacher* model is fitted and cross-validated, and then distilled into a *student*
    network of each size. ``network_`` is the smallest network of ``front_`` whose ``nrmse`` is
    within half a percent of the lowest.

    Parameters
    ----------
    max_units : int
        The front ends earlier if more units would not lower the error.
    cv : int, splitter or list of (train, test) indices, optional
        The splits that choose the teacher and estimate the error; at most 1,000. By default four
        folds that respect ``groups``. They are contiguous if consecutive samples are dependent.
        Otherwise they are random, and a large dataset uses only as many as hold 800 test samples.
        Replicates, which have equal features, are held out together.
    n_generations : int
        The maximum number of refinement rounds for the most accurate student.
    keep : list of str or int, optional
        The names or indices of the features that the network must use.
    remove_outliers : bool
        Exclude gross errors, such as a target of -999. False keeps every sample.
    n_jobs : int, optional
        The number of processes that fit the folds, or -1 for all cores. It does not change the
        result.
    random_state : int, optional
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    network_ : RBFNetwork
        Its linear part saturates one range beyond each end of a feature's training range.
    front_ : DataFrame
        One row per size: ``n_units``, the estimated test ``nrmse``, its 95% confidence interval
        from ``nrmse_low`` to ``nrmse_high``, ``features`` and ``network``.
    outliers_ : array of int
        The indices of the samples that were excluded. The errors describe the other samples.
    history_ : DataFrame
        One row per ``generation``, with the minimum ``nrmse`` and the ``front``.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 3))
    >>> model = RBFRegressor(random_state=0).fit(X, np.sin(6 * X[:, 1]))
    >>> model.support_, model.predict([[0.5, 0.25, 0.5]]).round(2)
    (array([False,  True, False]), array([1.]))
    """

    _intervals: Intervals | None

    # Feature selection takes quadratic time. The students train on a subsample.
    _size_limits = SizeLimits(units=1000, samples=10_000_000, features=2000, activations=np.inf)
    _checkpoint_classes = (Result,)

    def __init__(
        self,
        max_units: int = 60,
        cv: Any = None,
        n_generations: int = 4,
        *,
        keep: Any = None,
        remove_outliers: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.max_units = max_units
        self.cv = cv
        self.n_generations = n_generations
        self.keep = keep
        self.remove_outliers = remove_outliers
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @limit_threads()
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        checkpoint: FilePath | None = None,
    ) -> Self:
        """Fit a network of each size, and estimate their errors.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,), optional
            A weight of 2 is equivalent to passing the sample twice.
        groups : array of shape (n_samples,), optional
            Samples with the same label are held out together.
        checkpoint : path, optional
            Save the result to this file, or load it from there. An interrupted fit starts again,
            with the same seed and splits.

        Returns
        -------
        self
        """
        cv = DEFAULT_FOLD_COUNT if self.cv is None else self.cv
        context = self._prepare_fit(
            X, y, sample_weight=sample_weight, cv=cv, groups=groups, checkpoint_path=checkpoint
        )
        run = self._run_stages if checkpoint is None else self._run_with_checkpoint
        result = run(context, groups)
        _warn_about_outliers(result.outliers, context.raw_dataset.y)
        if result.has_contiguous_folds:
            warnings.warn(
                "Consecutive samples are dependent, as in a time series, so the folds are "
                "contiguous. Pass cv to choose other splits and to silence this warning: "
                "KFold(4) for these, TimeSeriesSplit(4) for forecasts, or cv=4 for random folds.",
                stacklevel=3,  # skips the decorator
            )

        # The data match those of a checkpoint, but their column names may have been corrected.
        names = {"feature_names": context.feature_names and list(context.feature_names)}
        networks = [RBFNetwork._from_fields(fields | names) for fields in result.networks]
        intervals = None
        if result.calibration_rows.size:
            intervals = fit_intervals(result, networks, context.raw_dataset, context.seed)
        return self._set_fitted_attributes(
            X,
            network_=networks[result.chosen_index],
            front_=make_front_frame(networks, **result.errors),
            outliers_=result.outliers,
            history_=pd.DataFrame(result.history),
            _intervals=intervals,
        )

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Array:
        """Compute a conformal prediction interval for the target of each sample, noise included.

        The interval is wider where the out-of-fold residuals were larger, and far from the training
        samples. It is infinite if too few samples were held out to calibrate this coverage.

        Parameters
        ----------
        X : array or data frame of shape (n_samples, n_features)
        coverage : float
            The fraction of new samples that should fall inside, if they resemble the training data.

        Returns
        -------
        array of shape (n_samples, 2)
            The lower and the upper bounds.
        """
        if not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
            raise ValueError(f"coverage must be between 0 and 1, got {coverage!r}.")
        predicted = self.predict(X)
        if self._intervals is None:
            raise ValueError(
                "This model was loaded from a checkpoint of format 1, which has no intervals. "
                "Fit it again with a new checkpoint path."
            )
        network = self.network_
        X = network.align(X)
        half_widths = self._intervals.compute_half_widths(X, network.n_units, coverage)
        return np.column_stack([predicted - half_widths, predicted + half_widths])

    def _run_stages(self, context: FitContext, groups: Any) -> Result:
        """Run the five stages of the fit."""
        keep, rng = self._resolve_keep(context), context.rng
        with tqdm(total=5, disable=not self.verbose) as progress_bar:
            data = prepare_data(context, keep, groups, self.remove_outliers, self.cv is None)
            progress_bar.update()
            teacher, out_of_fold = fit_teacher(data, context.seed, self.n_jobs)
            progress_bar.update()
            transfer_set = sample_transfer_set(teacher, out_of_fold, data, rng)
            progress_bar.update()
            max_units = int(min(self.max_units, len(data.dataset), self._size_limits.units))
            students, history = fit_students(transfer_set, max_units, self.n_generations, rng)
            progress_bar.update()
            result = evaluate_students(students, history, transfer_set, out_of_fold, data, rng)
            progress_bar.update()
        return result

    def _run_with_checkpoint(self, context: FitContext, groups: Any) -> Result:
        """Return the result that the checkpoint holds, or else compute it and store it there."""
        checkpoint = context.checkpoint
        assert checkpoint is not None
        fit_format_1_scaling = partial(
            fit_scaling,
            feature_names=context.feature_names,
            standardize=True,
            keep_near_constant=True,
        )
        if checkpoint.version <= 3:
            dataset = context.raw_dataset
            fields = read_old_result(checkpoint, dataset, self.n_generations, fit_format_1_scaling)
            if fields:
                return from_stored_fields(Result, **fields)
        elif (state := checkpoint.load_state()) and state.islands:
            return state.islands[0]
        with checkpoint.acquire_lock():
            checkpoint.save_state(RunState(0, [], []))  # keeps the seed, and checks the path
            result = self._run_stages(context, groups)
            checkpoint.save_state(RunState(1, [result], []))
        return result

    def _resolve_keep(self, context: FitContext) -> list[int]:
        """Convert the labels and indices in ``keep`` to column indices."""
        n_features = context.raw_dataset.X.shape[1]
        names = context.feature_names or tuple(f"x{j}" for j in range(n_features))
        indices: list[int] = []
        for entry in [] if self.keep is None else self.keep:
            matches = {names.index(str(entry))} if str(entry) in names else set()
            if isinstance(entry, Integral) and not isinstance(entry, bool):
                matches |= {int(entry)} & set(range(n_features))
            if not matches:
                raise ValueError(
                    f"keep contains {entry!r}, which is neither one of the features {list(names)} "
                    f"nor an index from 0 to {n_features - 1}."
                )
            if len(matches) > 1:
                raise ValueError(
                    f"keep contains {entry!r}, which is ambiguous: it is the label of one column "
                    f"and the index of another. Pass {str(entry)!r} or {names[entry]!r}."
                )
            indices += matches
        return indices

    def _resolve_parameters(self, context: FitContext) -> dict[str, Any]:
        """Return the column indices in ``keep``, and the splits that ``cv`` and ``groups`` gave."""
        cv: Any = context.splits
        if not isinstance(cv, int):
            cv = f"{len(cv)} splits, hash {compute_digest(encode_value(cv))[:16]}"
        elif self.cv is None:  # unlike cv=4, this skips folds of a large dataset
            cv = None
        return {"keep": sorted(set(self._resolve_keep(context))), "cv": cv}

    def _check_parameters(self) -> None:
        """Raise ValueError if a constructor parameter is invalid."""
        check_integer("max_units", self.max_units)
        check_integer("n_generations", self.n_generations, minimum=0)
        check_boolean("remove_outliers", self.remove_outliers)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ValueError(f"n_jobs must be None or a nonzero integer, got {self.n_jobs!r}.")
        keep = self.keep
        if keep is not None and (isinstance(keep, str) or not isinstance(keep, Collection)):
            raise ValueError(f"keep must be a list of features, got {keep!r}. Pass [{keep!r}].")


def _warn_about_outliers(outliers: Array, y: Array) -> None:
    """Issue a warning that lists the excluded samples, if there are any."""
    if outliers.size:
        listed = ", ".join(f"row {row} (y = {y[row]:g})" for row in outliers[:MAX_LISTED_OUTLIERS])
        suffix = " and others" if len(outliers) > MAX_LISTED_OUTLIERS else ""
        warnings.warn(
            f"Excluded {len(outliers)} sample(s) as outliers: {listed}{suffix}. Rows count from 0, "
            "and outliers_ lists them all. Set remove_outliers=False to keep them.",
            stacklevel=4,  # skips fit and its decorator
        )
