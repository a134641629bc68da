"""Sharp and fuzzy regression discontinuities, through rdrobust."""

import contextlib
import io
import threading
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.custom_fit import bare_fit
from asprinted.formula.expression_parser import parse_expression
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Detail, Fit, OwnVariance
from asprinted.model.problem import Problem
from asprinted.study.estimators.causal import Discontinuity
from asprinted.study.standard_errors import StandardError
from asprinted.wording import named

ROWS = ["Conventional", "Robust"]
# rdrobust speaks through the process's own output and warnings.
ONE_AT_A_TIME = threading.Lock()
# An error below this share of its usual size is rounding noise.
VANISHING = 1e-7


@dataclass(frozen=True, eq=False)
class Jump(Detail):
    """What rdrobust finds: the conventional and the bias-corrected estimate, and the bandwidths and
    rows on the left and the right.
    """

    coef: Array
    std_errors: Array
    h: Array
    b: Array
    rows: Array
    variance: str
    clusters: tuple[int, ...]
    remarks: tuple[str, ...]

    @property
    def bandwidths(self) -> dict[str, Any]:
        """The arguments that make another run of rdrobust keep these bandwidths."""
        return {"h": self.h.tolist(), "b": self.b.tolist(), "rho": None}


def jump(problem: Problem, se: StandardError, rows: Array | None = None, **changes: Any) -> Jump:
    """Run rdrobust on the rows chosen, with `changes` to its arguments.

    An error is NaN where the variance is zero. So it is with one cluster on each side, where
    rdrobust fails or returns noise; the estimate is then the one without clusters.
    """
    arguments = _arguments(problem, se, rows) | changes
    try:
        found = _rdrobust(arguments)
    except UserError:
        if "cluster" not in arguments:
            raise
        found = _rdrobust(arguments | {"cluster": None, "vce": "hc1"})
        if not _has_lone_clusters(arguments, found):
            raise
        found = replace(found, variance=arguments["vce"].upper())
    if "cluster" in arguments and _has_lone_clusters(arguments, found):
        return replace(found, std_errors=np.full(len(ROWS), np.nan))
    is_noise = found.std_errors <= VANISHING * _usual_error(arguments, found)
    return replace(found, std_errors=np.where(is_noise, np.nan, found.std_errors))


def _has_lone_clusters(arguments: dict[str, Any], found: Jump) -> bool:
    """Whether the rows within the bandwidth are in one cluster on each side of the cutoff."""
    distance = arguments["x"] - arguments["c"]
    left, right = (
        (distance > -found.h[0]) & (distance < 0),
        (distance >= 0) & (distance < found.h[1]),
    )
    return all(len(np.unique(arguments["cluster"][side])) < 2 for side in (left, right))


def _usual_error(arguments: dict[str, Any], found: Jump) -> float:
    """The size that the error would have if the running variable explained nothing."""
    size = arguments["y"].std() / found.rows.sum() ** 0.5 or np.inf
    if arguments.get("fuzzy") is not None:
        return float(size / arguments["fuzzy"].std())
    return float(
        size * abs(arguments.get("scalepar", 1)) / found.h.max() ** arguments.get("deriv", 0)
    )


def _rdrobust(arguments: dict[str, Any]) -> Jump:
    try:
        from rdrobust import rdrobust
    except ImportError:
        advice = "Install it with: pip install rdrobust"
        raise UserError("rd needs the optional package rdrobust", advice, about="rd") from None
    printed = io.StringIO()
    with ONE_AT_A_TIME, contextlib.redirect_stdout(printed):  # noqa: SIM117
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                found = rdrobust(**arguments)
            except Exception as error:  # It raises nothing more particular.
                advice = "Check `cutoff`, and that there are enough rows near it on each side."
                raise UserError(
                    f"rdrobust stops: {error}".rstrip("."), advice, about="rd"
                ) from None
    coef, std_errors = (table.loc[ROWS].to_numpy(float)[:, 0] for table in (found.coef, found.se))
    if not np.isfinite([coef, std_errors]).all():
        advice = "Widen `h`, and check that the outcome and any `fuzzy` vary near the cutoff."
        raise UserError("rdrobust gives no finite estimate", advice, about="rd")
    said = printed.getvalue().splitlines()
    said += [str(one.message) for one in caught if one.category is UserWarning]
    h, b = found.bws.to_numpy(float)
    clusters = (int(found.n_clust),) if found.n_clust else ()
    remarks = tuple(f"rdrobust says: {line.strip()}" for line in said if line.strip())
    return Jump(coef, std_errors, h, b, np.array(found.N_h), str(found.vce), clusters, remarks)


def _arguments(problem: Problem, se: StandardError, rows: Array | None) -> dict[str, Any]:
    options, sample, qr = problem.spec.estimator_as(Discontinuity), problem.sample, problem.qr
    options.check_error(se.type)
    by = se.dependence.clusters
    if len(by) > 1:
        raise UserError("rd clusters on one column only", "Keep one in `by`.", about="by")
    columns = {"y": problem.values(problem.outcome)}
    for key, text in {"x": options.running, "fuzzy": options.fuzzy}.items():
        columns |= {key: sample.numbers(parse_expression(text))} if text else {}
    if covariates := qr.span(list(dict.fromkeys([INTERCEPT, *problem.exogenous]))).columns[1:]:
        # rdrobust tells collinear covariates by a tolerance that depends on their units.
        values = np.column_stack([problem.values(column) for column in covariates])
        columns["covs"] = values / values.std(axis=0)
    if by:
        columns["cluster"] = sample.groups(*by[0]).codes
    if sample.weights is not None and sample.freq_weights is None:
        columns["weights"] = sample.weights
    taken = np.arange(len(sample)) if rows is None else np.flatnonzero(rows)
    if sample.freq_weights is not None:
        taken = np.repeat(taken, sample.freq_weights[taken].astype(np.intp))
    given = options.model_dump(exclude=options.own, exclude_none=True)
    given |= {key: list(np.resize(given[key], 2)) for key in ("h", "b") if key in given}
    given["vce"] = {"robust": options.vce, "cluster": "cr1"}.get(se.type, se.type)
    return {key: values[taken] for key, values in columns.items()} | given | {"c": options.cutoff}


def estimate(problem: Problem) -> Fit:
    """Estimate the jump at the cutoff by rdrobust. The first standard error chooses the bandwidths,
    and the others keep them.
    """
    options, headline = problem.spec.estimator_as(Discontinuity), problem.spec.se[0]
    found = jump(problem, headline)

    def variance(se: StandardError) -> OwnVariance:
        own = found if se == headline else jump(problem, se, **found.bandwidths)
        kind = "nearest-neighbour" if own.variance == "NN" else own.variance
        kind += "".join(f", clustered by {named(name)}" for name in se.columns)
        words = f"rdrobust's ({kind}; normal tests)"
        return OwnVariance(words, np.diag(np.nan_to_num(own.std_errors)), own.clusters, apart=True)

    sides = {"h": found.h, "b": found.b, "nobs": found.rows}
    statistics = {
        f"{name}_{side}": float(value)
        for name, pair in sides.items()
        for side, value in zip(("left", "right"), pair, strict=True)
    }
    statistics["effective_nobs"] = float(found.rows.sum())
    note = f"{'Fuzzy' if options.fuzzy else 'Sharp'} discontinuity, with a {options.kernel} kernel."
    fit = bare_fit(problem, options.parameters, found.coef)
    return replace(
        fit,
        statistics=fit.statistics | statistics,
        notes=(note, *found.remarks),
        own_variance=variance,
        detail=found,
    )
