"""When clustered errors rest on few clusters, the methods made for that case beside them."""

from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import ESTIMATES
from asprinted.columns.values import Groups
from asprinted.errors import UserError
from asprinted.model.design_matrix import Column
from asprinted.records import INFERENCE, Finding, NumberTable
from asprinted.study.standard_errors import FewClusters, StandardError, Wild
from asprinted.variance.registry import infer
from asprinted.wording import counted, in_words, named, percent

FEW = 50
FEW_TREATED = 10
DOMINANT = 0.25
DRAWS = 1999
# Unasked work is bounded: beyond this many values, a method is named and not run.
MOST_WORK = 3e7
METHODS = {"cr2": "CR2", "cr3": "CR3, the jackknife", "wild": "Wild bootstrap"}


def few_clusters(model: FittedModel) -> Finding | None:
    """Follows the treatment, or else the first regressor."""
    fit, se = model.fit, model.spec.se[0]
    slopes = sorted(
        (c for c in fit.columns if c.factors and c.name in fit.terms),
        key=lambda c: (c.term != model.spec.treatment, c not in fit.problem.endogenous),
    )
    ways = model.clusters if se.type in ("cluster", "bootstrap", "robust") else ()
    if not ways or not slopes or model.spec.estimator.type in ("between", "fama_macbeth"):
        return None
    by = min(ways, key=lambda name: model.sample.groups(name).count)
    groups, term = model.sample.groups(by), slopes[0].name
    reasons = _reasons(model, groups, slopes[0])
    if not reasons:
        return None
    numbers, rows, notes = (
        {"declared": model.row(term)},
        {"declared": f"As declared ({se.label})"},
        [],
    )
    for other in _alternatives(by, groups):
        try:
            _check_cost(model, groups, other)
            found = infer(fit, other, only=term).coefficients()[term]
        except UserError as error:
            notes.append(f"{METHODS[other.type]} is left out: {error.cause}.")
        else:
            numbers[other.type], rows[other.type] = (
                {s: found[s] for s in INFERENCE},
                METHODS[other.type],
            )
    verdicts = {row["p_value"] < model.alpha for row in numbers.values() if row["p_value"] >= 0}
    sentence = f"Errors clustered by {named(by)} may be too small, since {in_words(reasons)}."
    if len(numbers) > 1:
        sentence += f" For {named(term)}, the methods made for this case"
        sentence += (
            " do not all agree with the declared test."
            if len(verdicts) > 1
            else " agree with the declared test."
        )
    return Finding(
        title="Few clusters",
        sentence=sentence,
        numbers=numbers,
        needs_look=len(verdicts) > 1 or len(numbers) == 1,
        tables=(NumberTable(rows=rows, columns=ESTIMATES),),
        notes=tuple(notes),
    )


def _reasons(model: FittedModel, groups: Groups, column: Column) -> list[str]:
    reasons = [f"there are only {groups.count} clusters"] * (groups.count < FEW)
    values, weights = model.fit.problem.values(column), model.sample.weights
    if column.term == model.spec.treatment and ((values == 0) | (values == 1)).all():
        for name, arm in (("treated", values), ("untreated", 1 - values)):
            if (count := int((groups.sum(arm) > 0).sum())) < min(FEW_TREATED, groups.count):
                reasons.append(f"only {counted(count, 'cluster has', 'clusters have')} {name} rows")
    mass = groups.sizes if weights is None else groups.sum(weights)
    if (share := mass.max() / mass.sum()) > max(DOMINANT, 2 / groups.count):
        reasons.append(f"one cluster holds {percent(share)} of the sample")
    return reasons


def _alternatives(by: str, groups: Groups) -> list[StandardError]:
    wild = Wild(
        type="wild", by=(by,), reps=DRAWS, draws="webb" if groups.count < 12 else "rademacher"
    )
    return [FewClusters(type="cr2", by=(by,)), FewClusters(type="cr3", by=(by,)), wild]


def _check_cost(model: FittedModel, groups: Groups, se: StandardError) -> None:
    absorbed = model.sample.absorbed
    crossing = zip(absorbed.effects, absorbed.nested(groups), strict=True) if absorbed else ()
    width = model.fit.rank + sum(effect.size for effect, nested in crossing if not nested)
    work = len(model.sample) * width * (1 + width / 50)
    if se.type == "cr3" and model.fit.family != "ols":
        work *= 10 * groups.count
    if work > MOST_WORK:
        raise UserError("it would take long on this model, and is run only when listed under `se`")
