"""The six candidate distributions of Chan, Xie and Meng's section 4.1, and their maximum-likelihood fits.

Parameters are those of scipy.stats with the location at zero: the shape, where there is one, then the scale.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints


class Fitted(NamedTuple):
    parameters: list[float]
    log_likelihood: float


def _half_normal(x: Floats, scale: float) -> Floats:
    return math.log(math.sqrt(2 / math.pi) / scale) - (x / scale) ** 2 / 2


def _exponential(x: Floats, scale: float) -> Floats:
    return -math.log(scale) - x / scale


def _pareto(x: Floats, shape: float, scale: float) -> Floats:
    inside = shape * x / scale > -1
    return np.where(inside, -math.log(scale) - (1 + 1 / shape) * np.log1p(inside * shape * x / scale), -np.inf)


def _gamma(x: Floats, shape: float, scale: float) -> Floats:
    return (shape - 1) * np.log(x / scale) - x / scale - math.log(scale) - math.lgamma(shape)


def _weibull(x: Floats, shape: float, scale: float) -> Floats:
    """Equation 8, with k the shape and lambda the scale."""
    return math.log(shape / scale) + (shape - 1) * np.log(x / scale) - (x / scale) ** shape


def _log_normal(x: Floats, shape: float, scale: float) -> Floats:
    """Equation 7, with sigma the shape and mu the logarithm of the scale."""
    return -((np.log(x / scale) / shape) ** 2) / 2 - np.log(x * shape * math.sqrt(2 * math.pi))


LOG_DENSITIES: dict[str, Callable[..., Floats]] = {
    "half-normal": _half_normal,
    "exponential": _exponential,
    "pareto": _pareto,
    "gamma": _gamma,
    "weibull": _weibull,
    "log-normal": _log_normal,
}


def density(name: str, parameters: Sequence[float], x: Floats) -> Floats:
    return np.exp(LOG_DENSITIES[name](x, *parameters))


def fit_distribution(name: str, values: Floats, counts: Ints) -> Fitted:
    """The best fit to `values`, each seen `counts` times."""
    values, weights = values[counts > 0], counts[counts > 0] / counts.sum()
    mean, log_mean = weights @ values, weights @ np.log(values)
    if name == "half-normal":
        parameters = [math.sqrt(weights @ values**2)]
    elif name == "exponential":
        parameters = [float(mean)]
    elif name == "log-normal":
        parameters = [max(0.01, math.sqrt(weights @ (np.log(values) - log_mean) ** 2)), math.exp(log_mean)]
    else:
        from scipy.optimize import minimize

        shapes = (-0.99, 20) if name == "pareto" else (0.02, 50)
        shape, log_scale = minimize(
            lambda point: -weights @ LOG_DENSITIES[name](values, point[0] or 1e-9, math.exp(point[1])),
            [0.5, math.log(mean)],
            method="Nelder-Mead",
            bounds=[shapes, (-10, 20)],
            options={"xatol": 1e-5, "fatol": 1e-10},
        ).x
        parameters = [shape or 1e-9, math.exp(log_scale)]
    likelihood = counts.sum() * weights @ LOG_DENSITIES[name](values, *parameters)
    return Fitted([float(f"{parameter:.6g}") for parameter in parameters], round(float(likelihood), 1))
