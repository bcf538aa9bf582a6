"""Stage 4: the students, one small network of each size, fitted to the transfer set."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from ..core.levenberg_marquardt import minimize_levenberg_marquardt
from ..core.objective import Prior, RidgeSolution, solve_output_weights
from ..core.types import Array
from ..core.units import Units
from .growth import add_units, initialize_single_unit, prune_units
from .transfer_set import TransferSet

# A teacher with trees is rough, and a student that followed that would be wild between samples.
PRIOR = Prior(log_radius_penalty=3, centre_penalty=0.3, min_radius=1e-3, fit_slopes=True)
RIDGE = 3e-3  # times the teacher's squared error: forbids huge weights that cancel
GROWTH_FACTOR = 1.4  # from one trained size to the next
STEPS_PER_MATRIX = 14  # of Levenberg-Marquardt; a precise teacher's students get two matrices
MIN_FLOAT32_RMSE = 0.02  # a more accurate teacher needs double precision
ERROR_TOLERANCE = 1.005  # errors within this ratio count as equal


@dataclass
class Student:
    """A network, with its residuals against the teacher on the validation set."""

    units: Units
    residuals: Array
    rmse: float  # against the data: the teacher's error and the distillation error together


def fit_students(
    transfer_set: TransferSet, max_units: int, n_generations: int, rng: Generator
) -> tuple[list[Student], list[list[Student]]]:
    """Return a student of each size, and the trained students before and after each generation."""
    trainer = _Trainer(transfer_set, rng)
    trainer.grow_students(max_units)
    history = [trainer.get_students()]
    is_improving = True
    for _ in range(n_generations):
        is_improving = is_improving and trainer.refine_best_student()
        history.append(trainer.get_students())
    trainer.fill_in_sizes()
    return trainer.get_students(), history


class _Trainer:
    """Trains networks on a transfer set, and keeps the best one of each size."""

    def __init__(self, transfer_set: TransferSet, rng: Generator) -> None:
        self.transfer_set = transfer_set
        self.rng = rng
        self.students: dict[int, Student] = {}
        self.teacher_rmse = transfer_set.teacher_rmse
        self.prior = PRIOR._replace(min_ridge=PRIOR.min_ridge + RIDGE * self.teacher_rmse**2)
        self.is_precise = self.teacher_rmse < MIN_FLOAT32_RMSE
        self.dataset = transfer_set.training
        if not self.is_precise:
            self.dataset = self.dataset.to_float32()

    def get_students(self) -> list[Student]:
        """Return the students, smallest first."""
        return [self.students[size] for size in sorted(self.students)]

    def grow_students(self, max_units: int) -> None:
        """Grow one network in steps, until it matches the teacher or has ``max_units``."""
        sizes = [max_units]
        while sizes[0] > 1:
            sizes.insert(0, min(round(sizes[0] / GROWTH_FACTOR), sizes[0] - 1))
        radii = self.transfer_set.length_scales
        solution = initialize_single_unit(self.dataset, self.prior, radii)
        solution = prune_units(self._add_units(solution, 2), 1)  # a better unit may replace it
        for size in sizes:
            solution = self._train_network(self._add_units(solution, size))
            if self._record_student(solution).rmse <= ERROR_TOLERANCE * self.teacher_rmse:
                break

    def refine_best_student(self) -> bool:
        """Escape a local minimum: add units, train, prune and train. Return if rmse fell."""
        best = min(self.students.values(), key=lambda student: student.rmse)
        # A round closes about a fifth of the distance to the teacher's error.
        if (best.rmse / self.teacher_rmse) ** (1 / 5) <= ERROR_TOLERANCE:
            return False
        size = len(best.units)
        larger = self._train_network(
            self._add_units(self._load_solution(size), math.ceil(GROWTH_FACTOR * size))
        )
        pruned = self._train_network(prune_units(larger, size))
        solution = self._train_network(
            min(pruned, self._load_solution(size), key=lambda candidate: candidate.cost)
        )
        return ERROR_TOLERANCE * self._record_student(solution).rmse < best.rmse

    def fill_in_sizes(self) -> None:
        """Add the sizes between the trained ones, by growing the one below or pruning the next."""
        for below, above in pairwise(sorted(self.students)):
            if above > below + 1:
                grown = self._add_units(self._load_solution(below), above - 1)
                pruned = self._load_solution(above)
                for size in range(above - 1, below, -1):
                    pruned = prune_units(pruned, size)
                    prefix = grown.select_units(np.arange(min(size, len(grown.units))))
                    self._record_student(min(pruned, prefix, key=lambda solution: solution.cost))

    def _add_units(self, solution: RidgeSolution, n_units: int) -> RidgeSolution:
        """Grow a network to ``n_units``."""
        return add_units(solution, n_units, self.transfer_set.length_scales, self.rng)

    def _load_solution(self, size: int) -> RidgeSolution:
        """Solve again for the weights of the student of this size."""
        return solve_output_weights(self.dataset, self.students[size].units, self.prior)

    def _train_network(self, solution: RidgeSolution) -> RidgeSolution:
        """Move the centres and radii by Levenberg-Marquardt."""
        # The cost is (n/2) log variance, so this gain lowers the total error by ERROR_TOLERANCE².
        error_ratio = 1 + self.teacher_rmse**2 / solution.variance
        tolerance = 2 * (ERROR_TOLERANCE - 1) * len(self.dataset) * error_ratio
        max_steps = STEPS_PER_MATRIX * (2 if self.is_precise else 1)
        return minimize_levenberg_marquardt(solution, max_steps, STEPS_PER_MATRIX, tolerance)

    def _record_student(self, solution: RidgeSolution) -> Student:
        """Evaluate a network, and keep it if it is the best of its size."""
        validation = self.transfer_set.validation
        residuals = validation.y - solution.units.predict(validation.X)
        # Only the training set is sure to hold the rare samples, so the worse set counts.
        squares = np.mean(validation.weights * residuals**2), np.mean(solution.residual**2)
        distillation_rmse = float(np.sqrt(max(squares))) if solution.cost < np.inf else np.inf
        rmse = math.hypot(self.teacher_rmse, distillation_rmse)
        student = Student(solution.units, residuals, rmse)
        size = len(student.units)
        if size not in self.students or rmse < self.students[size].rmse:
            self.students[size] = student
        return student
