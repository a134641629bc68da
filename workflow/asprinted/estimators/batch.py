"""Many specifications fitted together. A single model is a grid of one."""

import importlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.sample import Sample, absorbing, complete, eligible
from asprinted.model.shared_qr import SharedQR
from asprinted.model.spec import Spec


def estimate(problem: Problem) -> Fit:
    module = problem.spec.estimator.module
    fit: Fit = importlib.import_module(f"asprinted.estimators.{module}").estimate(problem)
    return fit


def fit_one(data: Dataset, spec: Spec, within: Sample | None = None) -> Fit:
    ((_, fit),) = fit_all(data, [spec], within)
    if isinstance(fit, UserError):
        raise fit
    return fit


def fit_all(
    data: Dataset, specs: Sequence[Spec], within: Sample | None = None
) -> Iterator[tuple[int, Fit | UserError]]:
    """Each specification's place in `specs` and its fit, or the reason that it has none.

    They come sample by sample, so that only one factor need be in memory. `within` limits them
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


def _fit_pool(rows: Sample, pool: dict[int, Spec]) -> Iterator[tuple[int, Fit | UserError]]:
    """Specifications share a sample when the same expressions cost them rows."""
    alike: dict[Hashable, dict[int, Spec]] = {}
    for index, spec in pool.items():
        try:
            key = (
                frozenset(filter(rows.has_gaps, spec.needs)),
                spec.formula.effects,
                spec.rules.drops_singletons,
            )
            alike.setdefault(key, {})[index] = spec
        except UserError as error:
            yield index, error
    for specs in alike.values():
        try:
            first = next(iter(specs.values()))
            sample = absorbing(complete(rows, first.needs), first)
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
