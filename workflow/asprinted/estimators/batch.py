"""Many specifications fitted together. A single model is a grid of one."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name

import numpy as np

from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.sample import Sample, absorbing, complete, eligible
from asprinted.model.shared_qr import SharedQR
from asprinted.model.spec import Spec
from asprinted.model.two_way import never_treated
from asprinted.records import Count


def estimate(problem: Problem) -> Fit:
    """Fit a problem by its specification's estimator."""
    return _imported(problem.spec.estimator.traits.function)(problem)


@cache
def _imported(function: str) -> Callable[[Problem], Fit]:
    found: Callable[[Problem], Fit] = resolve_name(f"asprinted.estimators.{function}")
    return found


def fit_one(data: Dataset, spec: Spec, within: Sample | None = None) -> Fit:
    """Fit one specification, or raise the reason that it cannot be fitted."""
    ((_, fit),) = fit_all(data, [spec], within)
    if isinstance(fit, UserError):
        raise fit
    return fit


def fit_all(
    data: Dataset, specs: Sequence[Spec], within: Sample | None = None
) -> Iterator[tuple[int, Fit | UserError]]:
    """Fit many specifications, yielding each one's place in `specs` with its fit or the reason that
    it has none.

    They come sample by sample, so that only one QR need be in memory. `within` limits them
    to the rows of another sample.
    """
    pools: dict[Hashable, dict[int, Spec]] = {}
    for index, spec in enumerate(specs):
        among = tuple(name for name, _ in spec.among)
        pools.setdefault((spec.subset, spec.weights, spec.panel, among), {})[index] = spec
    for pool in pools.values():
        try:
            first = next(iter(pool.values()))
            rows = eligible(data, first, within)
            rows = _among_others(rows, first) if within is None else rows
        except UserError as error:
            yield from ((index, error) for index in pool)
        else:
            yield from _fit_pool(rows, pool)


def _among_others(rows: Sample, spec: Spec) -> Sample:
    for name, other in spec.among:
        theirs = fit_one(rows.data, replace(other, among=())).sample
        inside = np.isin(rows.rows, (theirs.origin or theirs).rows, kind="table")
        rows = rows.keep(inside, f"Keep the sample of the model {name}")
    return rows


def _with_never_treated(rows: Sample, spec: Spec) -> Sample:
    """Keep an event study's never-treated units, whose relative time is missing."""
    if (found := never_treated(rows, spec)) is None:
        return rows
    node, values, words = found

    def filled() -> Sample:
        whole = np.full(len(rows.data.frame), np.nan)
        whole[rows.rows] = values
        return replace(rows, filled={node: whole}, account=(*rows.account, Count(words, len(rows))))

    return rows.memo(("never treated", node, words), filled)


def _fit_pool(rows: Sample, pool: dict[int, Spec]) -> Iterator[tuple[int, Fit | UserError]]:
    """Specifications share a sample when the same expressions cost them rows."""
    alike: dict[tuple[Sample, Hashable], dict[int, Spec]] = {}
    for index, spec in pool.items():
        try:
            spec.check()
            start = _with_never_treated(rows, spec)
            key = (
                frozenset(filter(start.has_gaps, spec.needs)),
                spec.formula.fixed_effects,
                spec.rules.drops_singletons,
            )
            alike.setdefault((start, key), {})[index] = spec
        except UserError as error:
            yield index, error
    for (start, _), specs in alike.items():
        try:
            first = next(iter(specs.values()))
            sample = absorbing(complete(start, first.needs), first)
        except UserError as error:
            yield from ((index, error) for index in specs)
        else:
            yield from _fit_sample(sample, specs)


def _fit_sample(sample: Sample, specs: dict[int, Spec]) -> Iterator[tuple[int, Fit | UserError]]:
    problems: dict[int, Problem] = {}
    for index, spec in specs.items():
        try:
            problems[index] = Problem.of(spec, sample)
        except UserError as error:
            yield index, error
    columns = list(dict.fromkeys(column for one in problems.values() for column in one.columns))
    shared = cache(lambda: SharedQR(sample, columns, len(problems)))
    for index, problem in problems.items():
        try:
            yield index, estimate(replace(problem, shared=shared))
        except UserError as error:
            yield index, error
