"""glmnet's objective and its cross-validation, solved in the coordinates of the shared QR."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.errors import UserError, unknown
from asprinted.estimators.penalised.plugin import PlugIn, plug_in
from asprinted.formula.formula_parser import parse_terms
from asprinted.formula.tree import plain
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.fit import Detail
from asprinted.model.problem import Problem
from asprinted.model.sample import MOST_LISTED_COPIES
from asprinted.model.shared_qr import grouped_products
from asprinted.study.estimators.penalised import Penalised
from asprinted.study.standard_errors import Way
from asprinted.wording import counted, format_number, named

STEPS, MOST_SWEEPS = 100, 100_000
EXACT, ROUGH = 1e-12, 1e-6


def penalised_columns(problem: Problem) -> tuple[list[Column], tuple[str, ...]]:
    """The columns to choose among, and the names of the treatment's that get no estimate.

    No penalty can tell a treatment from controls that determine it. With as many terms as rows
    every term is determined so, and the treatment stays: sparsity is what identifies it.
    """
    parameters = len(problem.regressors) + problem.absorbed_parameters
    if problem.spec.treatment is None or parameters >= len(problem.sample):
        return list(problem.exogenous), ()
    span, lost = problem.identified
    columns = [c for c in problem.exogenous if c not in lost or c in span.columns]
    return columns, tuple(column.name for column in lost)


@dataclass(frozen=True, eq=False)
class Shrinkage(Detail):
    """The penalised regression of `outcome` on `columns`, none of which is constant."""

    problem: Problem
    options: Penalised
    outcome: Column
    columns: tuple[Column, ...]

    @classmethod
    def of(cls, problem: Problem, outcome: Column, columns: Sequence[Column]) -> "Shrinkage":
        """Set up the regression of `outcome` on those `columns` that vary."""
        options = problem.spec.estimator_as(Penalised)
        qr, formula = problem.qr, problem.spec.formula
        if not (formula.intercept or formula.fixed_effects):
            raise UserError(f"{options.type} needs an intercept", "Remove `0 +`.", about="formula")
        known = [term.name for term in formula.terms]
        for term in parse_terms(*options.keep):
            if term not in formula.terms and term.name not in known:
                raise unknown("term to keep", term.name, known)

        def varies(column: Column) -> bool:
            place = qr.place[column]
            left = np.linalg.norm(qr.coordinates[1:, place])
            return column != INTERCEPT and bool(left > qr.floors[place])

        if not varies(outcome):
            raise UserError(f"{outcome.name} does not vary in this sample", "Check the subset.")
        return cls(problem, options, outcome, tuple(filter(varies, columns)))

    @cached_property
    def free(self) -> Array:
        """A mask of the columns that are not penalised."""
        kept = parse_terms(*self.options.keep)
        names = {term.name for term in kept}
        return np.array([c.term in kept or c.term.name in names for c in self.columns], bool)

    @cached_property
    def coordinates(self) -> Array:
        """The coordinates (p, 1 + k + 1) of the constant, the centred columns and the centred
        outcome.
        """
        found = self.problem.qr.of([self.outcome, *self.columns, self.outcome])
        found[0], found[:, 0] = 0, 0
        found[0, 0] = self.problem.sample.nobs**0.5
        return found

    @cached_property
    def penalties(self) -> Array:
        """The penalties that glmnet tries: from the least that removes every term, down evenly in
        logs.
        """
        x, y, _, scale = _standardised(self.coordinates)
        x, y = (_without(x[:, self.free], values) for values in (x[:, ~self.free], y))
        top = (
            abs(x.T @ y / self._loadings).max(initial=1e-12)
            * scale
            / max(self.options.share_of_lasso, 1e-3)
        )
        least = 1e-2 if self.problem.sample.nobs <= len(self.columns) else 1e-4
        least *= 1 if self.options.share_of_lasso else 1e-2
        return np.asarray(top / self._factor * np.geomspace(1, least, STEPS))

    @property
    def _factor(self) -> float:
        return len(self.columns) / max(1, int((~self.free).sum()))

    @cached_property
    def _plug_in(self) -> PlugIn:
        """The plug-in penalty, in glmnet's units, for the columns net of those that are free."""
        x, y, _, scale = _standardised(self.coordinates)
        x, y = (_without(x[:, self.free], values) for values in (x[:, ~self.free], y))
        clusters = self.problem.sample.groups(*self._cluster) if self._cluster else None

        def lasso(x: Array, y: Array, penalty: float) -> Array:
            return _elastic_net(x, y, np.array([penalty]), 1.0, EXACT)[:, 0]

        found = plug_in(self.problem.qr, x, y, clusters, lasso)
        return found._replace(penalty=found.penalty * scale / self._factor)

    @property
    def _is_plug_in(self) -> bool:
        return self.options.penalty == "plugin" and not self.free.all()

    @property
    def _loadings(self) -> Array:
        """Each penalised column's multiple of the penalty."""
        return self._plug_in.loadings if self._is_plug_in else np.ones((~self.free).sum())

    def path(self, penalties: Array, rows: Array | None = None, precision: float = ROUGH) -> Array:
        """Give the slopes (k, penalties) on the original scale. `rows` may stand in for
        `coordinates`.
        """
        x, y, spreads, scale = _standardised(self.coordinates if rows is None else rows)
        free, slopes = self.free, np.zeros((len(self.columns), len(penalties)))
        if not free.all():
            slopes[~free] = _elastic_net(
                _without(x[:, free], x[:, ~free]) / self._loadings,
                _without(x[:, free], y),
                penalties * self._factor / scale,
                self.options.share_of_lasso,
                precision,
            )
            slopes[~free] /= self._loadings[:, None]
        slopes[free] = np.linalg.lstsq(x[:, free], y[:, None] - x @ slopes)[0]
        return np.asarray(slopes * scale / spreads[:, None])

    @cached_property
    def cv_mse(self) -> Array:
        """The mean squared error of prediction in the held-out folds, for each of `penalties`."""
        total, both = np.zeros(STEPS), self.coordinates
        for held in self._held_out():
            sizes, directions = np.linalg.eigh(np.eye(len(held)) - held)
            rows = np.sqrt(np.where(sizes > 1e-12, sizes, 0))[:, None] * (directions.T @ both)
            slopes = self.path(self.penalties, rows)
            weights = np.vstack([np.zeros(STEPS), -slopes, np.ones(STEPS)])
            weights[0] = -(rows[:, 0] @ rows @ weights) / (rows[:, 0] @ rows[:, 0])
            gaps = both @ weights
            total += (gaps * (held @ gaps)).sum(axis=0)
        return total / self.problem.sample.nobs

    @cached_property
    def _cluster(self) -> Way | None:
        """The way of clustering that folds keep whole: the coarsest that has enough clusters."""
        sample, ways = self.problem.sample, self.problem.spec.se[0].dependence.clusters
        ordered = sorted(ways, key=lambda way: (sample.groups(*way).count, str(way)))
        enough = (way for way in ordered if sample.groups(*way).count >= self.options.folds)
        return next(enough, ordered[-1]) if ordered else None

    def _held_out(self) -> Array:
        """The cross-products q'q of each fold, (folds, p, p).

        Folds are seeded. Rows are dealt in an order that their values set, and not that of the
        file, and under frequency weights each copy of a row is dealt by itself.
        """
        sample, count, q = self.problem.sample, self.options.folds, self.problem.qr.q
        random = np.random.default_rng(self.problem.spec.seed)
        if self._cluster:
            clusters = sample.groups(*self._cluster)
            codes = self._dealt(random, clusters.count, "cluster")[clusters.codes]
            return grouped_products(q, Groups(codes, count))
        centred = self.coordinates[:, 1:]
        blend = centred / np.linalg.norm(centred, axis=0) @ random.normal(size=centred.shape[1])
        order = np.argsort(q @ blend / sample.root_weights)
        if sample.freq_weights is None:
            codes = self._dealt(random, len(order), "row")[np.argsort(order)]
            return grouped_products(q, Groups(codes, count))
        freq_weights = sample.freq_weights.astype(np.int64)
        if sample.nobs > MOST_LISTED_COPIES:
            counts = random.multinomial(freq_weights[order], [1 / count] * count)[
                np.argsort(order)
            ].T
        else:
            cells = self._dealt(random, freq_weights.sum(), "row") * len(q) + order.repeat(
                freq_weights[order]
            )
            counts = np.bincount(cells, minlength=count * len(q)).reshape(count, -1)
        return np.array([q.T @ (q * shares[:, None]) for shares in counts / freq_weights])

    def _dealt(self, random: np.random.Generator, units: int, noun: str) -> Array:
        """The fold of each of so many units."""
        count = self.options.folds
        if units < count:
            cause = f"{self.options.type} cannot make {count} folds of {counted(units, noun)}"
            raise UserError(cause, "Give fewer `folds`, or a `penalty`.", about=self.options.type)
        return np.asarray(random.permutation(units) % count)

    @cached_property
    def penalty(self) -> float:
        """The penalty that was given, the plug-in rule's, or the best by cross-validation."""
        if self.options.penalty == "plugin":
            return self._plug_in.penalty if self._is_plug_in else float(self.penalties[0])
        return self.options.penalty or float(self.penalties[np.argmin(self.cv_mse)])

    @cached_property
    def slopes(self) -> Array:
        """The slopes at the chosen penalty."""
        if not self.columns:
            return np.zeros(0)
        approach = self.penalties[self.penalties > self.penalty][::10]
        return self.path(np.append(approach, self.penalty), precision=EXACT)[:, -1]

    @property
    def selected(self) -> set[Column]:
        """The columns that are not penalised, or whose slope is not zero."""
        chosen = self.free | (self.slopes != 0)
        return {column for column, yes in zip(self.columns, chosen, strict=True) if yes}

    @property
    def how(self) -> str:
        """The words that say what the penalty is, and how it was chosen."""
        whole = f" by {named(plain(self._cluster[-1]))}" if self._cluster else ""
        if self.options.penalty == "plugin":
            errors = f"errors clustered{whole}" if whole else "robust errors"
            return f"the plug-in penalty of {format_number(self.penalty)}, from {errors}"
        if self.options.penalty:
            return f"a penalty of {format_number(self.penalty)}"
        folds = f"{self.options.folds}-fold cross-validation{whole}"
        return f"a penalty of {format_number(self.penalty)}, from {folds}"


def _without(columns: Array, values: Array) -> Array:
    return np.asarray(values - columns @ np.linalg.lstsq(columns, values)[0])


def _standardised(rows: Array) -> tuple[Array, Array, Array, float]:
    """The columns and the outcome, centred and of length one, and their SDs on n."""
    centred = _without(rows[:, :1], rows[:, 1:])
    norms = np.linalg.norm(centred, axis=0)
    # A column that is constant in a fold is set to zero, and so is its slope.
    varies = norms > 1e-7 * np.linalg.norm(rows[:, 1:], axis=0)
    norms = np.where(varies, norms, 1.0)
    unit, spreads = centred * varies / norms, norms / np.linalg.norm(rows[:, 0])
    return unit[:, :-1], unit[:, -1], spreads[:-1], float(spreads[-1])


def _elastic_net(x: Array, y: Array, penalties: Array, mix: float, precision: float) -> Array:
    """The minimum of |y − xb|²/2 + penalty·Σ(mix·|b| + (1 − mix)·b²/2), for each penalty."""
    if not mix:
        left, sizes, right = np.linalg.svd(x, full_matrices=False)
        shrunk = (sizes * (left.T @ y))[:, None] / (sizes[:, None] ** 2 + penalties)
        return np.asarray(right.T @ shrunk)
    from sklearn.linear_model import enet_path

    sweeps = MOST_SWEEPS if precision == EXACT else MOST_SWEEPS // 100
    with warnings.catch_warnings(action="ignore"):
        _, slopes, gaps = enet_path(
            x, y, l1_ratio=mix, alphas=penalties / len(y), tol=precision, max_iter=sweeps
        )
    if precision == EXACT and gaps[-1] * len(y) > 1e-8:
        cause = "the penalised fit does not converge, since its terms are nearly collinear"
        raise UserError(cause, "Give a larger `penalty`, or centre the terms.", about="estimator")
    return np.where(abs(slopes) > 1e-12, slopes, 0.0)
