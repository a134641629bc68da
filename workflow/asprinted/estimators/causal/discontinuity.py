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
from asprinted.estimators.custom_fit import bare_fit, check_model
from asprinted.formula.expression_parser import parse_expression
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit, OwnVariance
from asprinted.model.problem import Problem
from asprinted.study.estimators.designs import Discontinuity
from asprinted.study.standard_errors import StandardError
from asprinted.wording import format_number, named

ROWS = ["Conventional", "Robust"]
# rdrobust speaks through the process's own output and warnings.
ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class Jump:
    """The conventional and the bias-corrected estimate; bandwidths and rows, left and right."""

    coef: Array
    errors: Array
    h: Array
    b: Array
    rows: Array
    variance: str
    clusters: tuple[int, ...]
    remarks: tuple[str, ...]

    @property
    def bandwidths(self) -> dict[str, Any]:
        return {"h": self.h.tolist(), "b": self.b.tolist(), "rho": None}


def jump(problem: Problem, se: StandardError, rows: Array | None = None, **changes: Any) -> Jump:
    """rdrobust on the rows chosen, with `changes` to its arguments."""
    try:
        from rdrobust import rdrobust
    except ImportError:
        advice = "Install it with: pip install rdrobust"
        raise UserError("rd needs the optional package rdrobust", advice, about="rd") from None
    arguments = _arguments(problem, se, rows) | changes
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
    coef, errors = (table.loc[ROWS].to_numpy(float)[:, 0] for table in (found.coef, found.se))
    if not np.isfinite([coef, errors]).all():
        advice = "Widen `h`, and check that the outcome and any `fuzzy` vary near the cutoff."
        raise UserError("rdrobust gives no finite estimate", advice, about="rd")
    said = printed.getvalue().splitlines()
    said += [str(one.message) for one in caught if one.category is UserWarning]
    h, b = found.bws.to_numpy(float)
    clusters = (int(found.n_clust),) if found.n_clust else ()
    remarks = tuple(f"rdrobust says: {line.strip()}" for line in said if line.strip())
    return Jump(coef, errors, h, b, np.array(found.N_h), str(found.vce), clusters, remarks)


def _arguments(problem: Problem, se: StandardError, rows: Array | None) -> dict[str, Any]:
    options, sample, factor = problem.spec.estimator, problem.sample, problem.factor
    assert isinstance(options, Discontinuity)
    options.check_error(se.type)
    by = getattr(se, "by", ())
    if len(by) > 1:
        raise UserError("rd clusters on one column only", "Keep one in `by`.", about="by")
    columns = {"y": problem.values(problem.outcome)}
    for key, text in {"x": options.running, "fuzzy": options.fuzzy}.items():
        columns |= {key: sample.numbers(parse_expression(text))} if text else {}
    if covariates := factor.span(list(dict.fromkeys([INTERCEPT, *problem.exogenous]))).columns[1:]:
        # rdrobust tells collinear covariates by a tolerance that depends on their units.
        values = np.column_stack([problem.values(column) for column in covariates])
        columns["covs"] = values / values.std(axis=0)
    if by:
        columns["cluster"] = sample.groups(by[0]).codes
    if sample.weights is not None and sample.copies is None:
        columns["weights"] = sample.weights
    taken = np.arange(len(sample)) if rows is None else np.flatnonzero(rows)
    if sample.copies is not None:
        taken = np.repeat(taken, sample.copies[taken].astype(np.intp))
    given = options.model_dump(exclude=options.own, exclude_none=True)
    given |= {key: list(np.resize(given[key], 2)) for key in ("h", "b") if key in given}
    given["vce"] = {"robust": options.vce, "cluster": "cr1"}.get(se.type, se.type)
    return {key: values[taken] for key, values in columns.items()} | given | {"c": options.cutoff}


def estimate(problem: Problem) -> Fit:
    """The first standard error chooses the bandwidths, and the others keep them."""
    options, headline = problem.spec.estimator, problem.spec.se[0]
    assert isinstance(options, Discontinuity)
    check_model(problem)
    found = jump(problem, headline)

    def variance(se: StandardError) -> OwnVariance:
        own = found if se == headline else jump(problem, se, **found.bandwidths)
        kind = "nearest-neighbour" if own.variance == "NN" else own.variance
        kind += "".join(f", clustered by {named(name)}" for name in getattr(se, "by", ()))
        words = f"rdrobust's ({kind}; normal tests)"
        return OwnVariance(words, np.diag(own.errors), own.clusters, apart=True)

    sides = {"h": found.h, "b": found.b, "nobs": found.rows}
    statistics = {
        f"{name}_{side}": float(value)
        for name, pair in sides.items()
        for side, value in zip(("left", "right"), pair, strict=True)
    }
    width = " below and ".join(dict.fromkeys(map(format_number, found.h)))
    note = (
        f"{'Fuzzy' if options.fuzzy else 'Sharp'} discontinuity, with a {options.kernel} kernel and"
        f" a bandwidth of {width}{' above' * ('below' in width)}, with {found.rows[0]:,} rows"
        f" below the cutoff and {found.rows[1]:,} above. The term robust is bias-corrected."
    )
    fit = bare_fit(problem, options.parameters, found.coef)
    return replace(
        fit,
        statistics=fit.statistics | statistics,
        notes=(note, *found.remarks),
        own_variance=variance,
        detail=found,
    )
