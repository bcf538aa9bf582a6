"""Stage 5: estimate each student's error on new samples, and choose the one to return."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from ..core.objective import MIN_VARIANCE
from ..core.types import Array
from .preprocessing import TrainingData, compute_linear_bounds
from .result import Result
from .student import ERROR_TOLERANCE, Student
from .teacher import OutOfFold
from .transfer_set import MIN_RMSE, TransferSet

RESAMPLE_COUNT = 400  # enough for the ends of the interval to within a few percent


def evaluate_students(
    students: list[Student],
    history: list[list[Student]],
    transfer_set: TransferSet,
    out_of_fold: OutOfFold,
    data: TrainingData,
    rng: Generator,
) -> Result:
    """Return the networks in the data's units, with their errors and calibration residuals."""
    _, clusters = np.unique(data.cv.clusters[out_of_fold.samples], return_inverse=True)
    if not clusters.any():  # a single cluster cannot be resampled, so its samples are
        clusters = np.arange(len(clusters))
    weights = data.dataset.weights[out_of_fold.samples]
    low, high = compute_confidence_interval(out_of_fold, weights, clusters, rng)
    # The teachers of the folds saw fewer samples than the final one. Their error is the estimate,
    # and distillation adds to it as much as it adds to the error of the final teacher.
    increases = np.array([student.rmse for student in students]) - transfer_set.teacher_rmse
    # Should the final teacher have missed what the others found, its training error shows it.
    training = data.dataset.take_first(len(transfer_set.validation))
    X = training.X[:, transfer_set.features]
    squares = [
        np.mean(training.weights * (training.y - student.units.predict(X)) ** 2)
        for student in students
    ]
    shortfall = max(np.sqrt(squares[increases.argmin()]) - out_of_fold.rmse - increases.min(), 0)
    ends = {"nrmse": out_of_fold.rmse, "nrmse_low": low, "nrmse_high": high}
    errors = {name: max(end, MIN_RMSE) + shortfall + increases for name, end in ends.items()}

    networks = []
    for student in students:
        network = data.scaling.to_network(replace(student.units, features=transfer_set.features))
        network.linear_bounds = compute_linear_bounds(data.scaling.ranges)
        networks.append(network._to_fields())
    # A student's residual is the teacher's or, if larger, its own against the teacher: nearby, or
    # on average. A sum would overstate it, as a smooth student evens out the teacher's errors.
    n_calibration = min(len(out_of_fold.samples), len(transfer_set.validation))
    samples = out_of_fold.samples[:n_calibration]
    distillation_residuals = np.abs([student.residuals[:n_calibration] for student in students])
    residuals = np.maximum(np.abs(out_of_fold.residuals[:n_calibration]), distillation_residuals)
    return Result(
        networks=networks,
        errors=errors,
        chosen_index=int(np.argmax(errors["nrmse"] <= ERROR_TOLERANCE * errors["nrmse"].min())),
        history=_describe_generations(history, errors["nrmse"][0] - students[0].rmse),
        outliers=data.outliers,
        calibration_rows=data.source_rows[samples],
        calibration_clusters=clusters[:n_calibration],
        absolute_residuals=np.maximum(residuals, increases[:, None]),
        target_mean=data.scaling.target_mean,
        target_std=data.scaling.target_std,
        has_contiguous_folds=data.cv.is_contiguous,
    )


def compute_confidence_interval(
    out_of_fold: OutOfFold, weights: Array, clusters: Array, rng: Generator
) -> Array:
    """Return the 95% bootstrap-t interval of the teacher's error, resampling whole clusters.

    It reaches far up when a few samples make most of the error (Efron and Tibshirani, 1993).
    """
    squares = np.bincount(clusters, weights * out_of_fold.residuals**2)
    squares *= len(squares) / weights.sum()

    def compute_mean_and_error(values: Array) -> tuple[float, float]:
        """Return the mean and its standard error."""
        return values.mean(), values.std() / len(values) ** 0.5 + MIN_VARIANCE

    mean, error = compute_mean_and_error(squares)
    resamples = (rng.choice(squares, len(squares)) for _ in range(RESAMPLE_COUNT))
    means, errors = np.transpose([compute_mean_and_error(values) for values in resamples])
    t = (means - mean) / np.maximum(errors, error / len(squares))
    t_high, t_low = np.percentile(t, [97.5, 2.5])
    ends = out_of_fold.rmse**2 - error * np.array([max(t_high, 0), min(t_low, 0)])
    return np.sqrt(ends.clip(0))


def _describe_generations(history: list[list[Student]], offset: float) -> list[dict[str, Any]]:
    """Return a record of each generation, whose estimated errors are ``offset`` + student.rmse."""
    fronts = [
        np.array([(len(student.units), offset + student.rmse) for student in row])
        for row in history
    ]
    return [
        {"generation": generation, "nrmse": front[:, 1].min(), "front": front}
        for generation, front in enumerate(fronts)
    ]
