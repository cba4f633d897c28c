"""Logistic regression with weights that cannot be negative."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import expit, logit

from evohull.arrays import AnyArray, Floats

_NEWTON_STEPS = 12


def fit_non_negative(
    x: AnyArray, chances: Floats, weights: Floats, penalty: Floats
) -> tuple[float, Floats]:
    """The intercept and the weights w that minimise the log loss plus `w @ penalty @ w / 2`."""
    prior = (weights @ chances + 1e-9) / (weights.sum() + 2e-9)
    intercept, coefficients = float(logit(prior)), np.zeros(x.shape[1])

    def loss(intercept: float, coefficients: Floats) -> float:
        z = intercept + x @ coefficients
        return float(
            weights @ (np.logaddexp(0, z) - chances * z) + coefficients @ penalty @ coefficients / 2
        )

    least = loss(intercept, coefficients)
    for _ in range(_NEWTON_STEPS if x.shape[1] else 0):
        target = _newton_step(x, chances, weights, penalty, intercept + x @ coefficients)
        for stride in (1, 0.5, 0.25, 0.1, 0.02):
            trial = (
                intercept + stride * (target[0] - intercept),
                coefficients + stride * (target[1] - coefficients),
            )
            if (gain := least - loss(*trial)) > 0:
                (intercept, coefficients), least = trial, least - gain
                break
        if gain < 1e-4 * least:
            break
    return intercept, coefficients


def _newton_step(
    x: AnyArray, chances: Floats, weights: Floats, penalty: Floats, log_odds: Floats
) -> tuple[float, Floats]:
    """A weighted least-squares problem, centred so that the intercept drops out of it."""
    fitted = expit(log_odds)
    curvature = weights * np.maximum(fitted * (1 - fitted), 1e-9)
    pull = curvature * log_odds + weights * (chances - fitted)
    centre = curvature @ x / curvature.sum()
    scaled = x - centre
    scaled *= np.sqrt(curvature)[:, None]
    upper = cholesky(scaled.T @ scaled + penalty)
    wanted = solve_triangular(upper, pull @ x - pull.sum() * centre, trans="T")
    coefficients, _ = nnls(upper, wanted, maxiter=50 * len(wanted))
    return float(pull.sum() / curvature.sum() - centre @ coefficients), coefficients
