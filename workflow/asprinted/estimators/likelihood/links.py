"""The logistic and normal distributions, each with two derivatives."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.model.response import Derivatives

Triple: TypeAlias = tuple[Array, Array, Array]
LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Link(NamedTuple):
    """A distribution: its function and the log of that, each with two derivatives, and
    its inverse.
    """

    cdf: Callable[[Array], Triple]
    log_cdf: Callable[[Array], Triple]
    quantile: Callable[[Array], Array]


def _logistic(at: Array) -> Triple:
    tail = np.exp(-abs(at))
    larger = 1 / (1 + tail)
    below, density = np.where(at > 0, larger, tail * larger), tail * larger * larger
    return below, density, density * (1 - 2 * below)


def _log_logistic(at: Array) -> Triple:
    tail = np.exp(-abs(at))
    larger = 1 / (1 + tail)
    smaller = tail * larger
    return np.minimum(at, 0) + np.log(larger), np.where(at > 0, smaller, larger), -smaller * larger


def _normal(at: Array) -> Triple:
    density = np.exp(-at * at / 2 - LOG_ROOT_TWO_PI)
    return special.ndtr(at), density, -at * density


def _log_normal(at: Array) -> Triple:
    logarithm = special.log_ndtr(at)
    mills = np.exp(-at * at / 2 - LOG_ROOT_TWO_PI - logarithm)
    return logarithm, mills, -mills * (mills + at)


LOGIT = Link(_logistic, _log_logistic, special.logit)
PROBIT = Link(_normal, _log_normal, special.ndtri)


def of_ratio(outer: Triple, ratio: Array, rate: Array) -> Derivatives:
    """Differentiate F(u) by a and g, where u = ±(a − c)/exp(g). `outer` is F with its derivatives
    at `ratio` u, and `rate` is du/da.
    """
    value, first, second = outer
    both = second * ratio + first
    cross = -rate * both
    return Derivatives(
        value,
        [first * rate, -first * ratio],
        [[second * rate * rate, cross], [cross, ratio * both]],
    )
