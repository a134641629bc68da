"""What a paper may have done otherwise: the changes that the explainer tries on a model."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from asprinted.columns.values import group_by, is_missing, is_text
from asprinted.conventions import CONVENTIONS, Scale
from asprinted.formula.tree import Name, variables
from asprinted.model.fit import Fit
from asprinted.model.spec import Spec
from asprinted.study.estimators.likelihood import Binary
from asprinted.study.models import Weights
from asprinted.study.standard_errors import Cluster, FewClusters, Hac, Independent, StandardError
from asprinted.wording import counted

MOST_COLUMNS = 150
MOST_CROSSED = 6
LAGS = (*range(1, 13), 15, 18, 20, 24, 36, 48)
# Each kind of independent error, its name, and how often papers turn out to have used it.
INDEPENDENT = {
    "iid": ("classical (iid) errors", 4),
    "hc1": ("HC1 (robust) errors", 4),
    "hc0": ("HC0", 3),
    "hc3": ("HC3", 2),
    "hc2": ("HC2", 1),
}
WEIGHTS = {"frequency": "frequency", "inverse_variance": "inverse-variance", "sampling": "sampling"}


@dataclass(frozen=True)
class Cause:
    """One thing that a paper may have done otherwise, in `words` and as the `yaml` that adopts it.
    `keys` change the specification, and `se` replaces the standard error in question.

    `prior` is how likely it is before any digit is seen. One of many alike is less likely.
    """

    words: str
    yaml: tuple[str, ...]
    prior: float
    keys: Mapping[str, Any] = field(default_factory=dict, compare=False)
    se: StandardError | None = None

    def __and__(self, other: "Cause") -> "Cause":
        words, keys = f"{self.words} with {other.words}", {**self.keys, **other.keys}
        return Cause(
            words, self.yaml + other.yaml, self.prior * other.prior, keys, other.se or self.se
        )


def with_errors(words: str, prior: float, se: StandardError) -> Cause:
    """Make the cause that the paper used the standard error `se`."""
    options = se.model_dump(exclude_defaults=True, exclude={"name"})
    shown = ", ".join(f"{key}: {_in_yaml(value)}" for key, value in options.items())
    return Cause(
        words, (f"se: {{{shown}}}" if len(options) > 1 else f"se: {se.type}",), prior, se=se
    )


def _in_yaml(value: object) -> str:
    if isinstance(value, tuple | list):
        return _in_yaml(value[0]) if len(value) == 1 else f"[{', '.join(map(_in_yaml, value))}]"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return (
        text
        if text.replace("_", "").replace(".", "").isalnum()
        else "'{}'".format(text.replace("'", "''"))
    )


def other_errors(fit: Fit, declared: StandardError, named: Sequence[str]) -> list[Cause]:
    """List the other standard errors that a paper may have used on the same fit. `named` are the
    columns that the study groups by, which are the likelier clusters.
    """
    found = [
        with_errors(words, 0.02 * odds, Independent.model_validate({"type": kind}))
        for kind, (words, odds) in INDEPENDENT.items()
    ]
    if fit.rule.hetero.scale is not Scale.HC1 or fit.rule.robust != "hetero":
        found.append(
            with_errors("the convention's robust errors", 0.08, Independent(type="robust"))
        )
    found += small_sample(Cause("", (), 0.5, se=declared))
    columns = _cluster_columns(fit)
    for name in columns:
        prior = 0.1 / len(named) if name in named else 0.1 / len(columns)
        found.append(
            with_errors(f"clustering by {name}", prior, Cluster(type="cluster", by=(name,)))
        )
    if isinstance(declared, Cluster | FewClusters):
        for kind in ("cr2", "cr3"):
            se = FewClusters.model_validate({"type": kind, "by": declared.by[0]})
            found.append(with_errors(f"{kind.upper()} by {se.by[0]}", 0.01, se))
    return found + list(_serial(fit.spec))


def small_sample(cause: Cause) -> list[Cause]:
    """Vary a cause's standard error by forcing its small-sample factor, and by dropping it."""
    if cause.se is None or cause.se.resamples or cause.se.type in ("hc0", "hc1"):
        return []
    lead = f"{cause.words} and " if cause.words else ""
    return [
        with_errors(lead + words, cause.prior / 10, cause.se.model_copy(update={"small": small}))
        for small, words in ((True, "the small-sample factor"), (False, "no small-sample factor"))
    ]


def two_way(fit: Fit, named: Sequence[str]) -> list[Cause]:
    """List two-way clusterings: a column that the study names with any other, and pairs of those
    with the most clusters.
    """
    columns = sorted(
        _cluster_columns(fit), key=lambda name: (name not in named, -_levels(fit, name))
    )
    pairs = [
        (a, b)
        for (_, a), (place, b) in itertools.combinations(enumerate(columns), 2)
        if a in named or place < MOST_CROSSED
    ]
    return [
        with_errors(
            f"clustering by {a} and {b}", 0.05 / len(pairs), Cluster(type="cluster", by=(a, b))
        )
        for a, b in pairs
    ]


def _levels(fit: Fit, name: str) -> int:
    """Zero for a column that cannot be an id: one with fractions, or with gaps in many rows."""

    def count() -> int:
        values = fit.sample.values(Name(name))
        present = values[~is_missing(values)]
        if len(present) < 0.8 * len(values) or (not is_text(values) and (present[:1000] % 1).any()):
            return 0
        return group_by(present).count

    return fit.sample.memo(("levels", name), count)


def _cluster_columns(fit: Fit) -> list[str]:
    outcome = variables(fit.spec.formula.outcome)
    names = [name for name in fit.sample.data.frame.columns if name not in outcome]
    return [name for name in names if 2 < _levels(fit, name) < len(fit.sample)][:MOST_COLUMNS]


def _serial(spec: Spec) -> Iterator[Cause]:
    """Time is known from `panel`, or from one of the model's errors."""
    declared = next((se for se in spec.se if isinstance(se, Hac)), Hac(type="hac"))
    time, unit = declared.time or spec.panel.time, declared.unit or spec.panel.unit
    if time is None:
        return
    kinds = {"hac": "Newey-West errors"}
    kinds |= {"driscoll_kraay": "Driscoll-Kraay errors"} if unit or declared.type != "hac" else {}
    for (kind, name), lags in itertools.product(kinds.items(), (*LAGS, None)):
        options = {"type": kind, "time": time, "unit": unit, "lags": lags}
        words = f"{name} with {'the automatic lag' if lags is None else counted(lags, 'lag')}"
        yield with_errors(words, 0.03 / (lags or 3), Hac.model_validate(options))
        if kind == "hac":
            flipped = Hac.model_validate({**options, "prewhite": not spec.rules.prewhitens})
            words += ", prewhitened" if flipped.prewhite else ", not prewhitened"
            yield with_errors(words, 0.006 / (lags or 3), flipped)


def other_fits(
    spec: Spec, table: Mapping[str, Spec], weight_columns: Sequence[str]
) -> Iterator[Cause]:
    """Yield the causes that change the convention, weights, estimator or sample. `table` has the
    other models of the same table.
    """
    for name in CONVENTIONS:
        if name != spec.convention and (
            spec.formula.fixed_effects or name not in ("areg", "xtreg")
        ):
            yield Cause(
                f"the {name} convention", (f"convention: {name}",), 0.03, {"convention": name}
            )
    if spec.weights:
        yield Cause("no weights", ("weights: null",), 0.04, {"weights": None})
    for column in [spec.weights.column] if spec.weights else weight_columns:
        for kind, words in WEIGHTS.items():
            if (weights := Weights.model_validate({kind: column})) != spec.weights:
                line = f"weights: {{{kind}: {_in_yaml(column)}}}"
                yield Cause(f"{column} as {words} weights", (line,), 0.03, {"weights": weights})
    if isinstance(spec.estimator, Binary):
        other = Binary(type="logit" if spec.estimator.type == "probit" else "probit")
        yield Cause(f"a {other.type}", (f"estimator: {other.type}",), 0.05, {"estimator": other})
    if spec.formula.fixed_effects:
        choice = "keep" if spec.rules.drops_singletons else "drop"
        yield Cause(
            "keeping singletons" if choice == "keep" else "dropping singletons",
            (f"singletons: {choice}",),
            0.04,
            {"singletons": choice},
        )
    if table:
        line = f"sample: [{', '.join(map(_in_yaml, table))}]"
        yield Cause("the table's common sample", (line,), 0.05, {"among": tuple(table.items())})
