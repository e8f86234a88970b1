"""The dual program in floating point, by scikit-learn's LIBSVM. Importing it takes most of a second."""

import warnings
from dataclasses import dataclass

import numpy as np
from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.threshold.data import Dataset
from uhatsmt.threshold.kernels import Kernel

_HARD_COST = 1e10  # LIBSVM has soft margins only


@dataclass(frozen=True)
class Estimate:
    alphas: dict[int, float]
    bias: float
    margins: list[float]  # y·f(x) for each row
    converged: bool


def estimate(data: Dataset, kernel: Kernel, cost: mpq | None, rounds: int) -> Estimate:
    """It stops after `rounds` iterations for each row."""
    from sklearn.svm import SVC

    try:
        with warnings.catch_warnings(action="ignore"):  # `converged` reports the one that matters
            points = np.array(data.points, dtype=float)
            iterations = min(rounds * len(points), 1 << 30)
            model = SVC(C=_HARD_COST if cost is None else float(cost), tol=1e-4, max_iter=iterations, **kernel.libsvm())
            model.fit(points, data.signs)
            margins = model.decision_function(points) * data.signs
    except (ValueError, OverflowError):
        raise UndecidedError("these numbers are out of the range of floating point; rescale the data") from None
    alphas = dict(zip(model.support_.tolist(), np.abs(model.dual_coef_[0]).tolist(), strict=True))
    converged = not model.fit_status_ and (cost is not None or max(alphas.values()) < _HARD_COST)
    return Estimate(dict(sorted(alphas.items())), float(model.intercept_[0]), margins.tolist(), converged)
