"""A meta-analysis's forest plot, and how far its studies disagree."""

import numpy as np

from asprinted.analyses.charts import intervals
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import TEST
from asprinted.estimators.linear.meta import Studies
from asprinted.formula.tree import Name, level_name
from asprinted.records import Finding, NumberTable
from asprinted.study.estimators.linear import Meta
from asprinted.variance.inference import tested
from asprinted.wording import counted, named, p_is, percent

MOST_STUDIES = 30


def heterogeneity(model: FittedModel) -> Finding | None:
    found, options, sample = model.fit.detail, model.spec.estimator, model.sample
    if not isinstance(found, Studies) or not isinstance(options, Meta):
        return None
    shown = np.argsort(found.std_errors, kind="stable")[:MOST_STUDIES]
    if is_named := bool(options.label or sample.data.facts.is_shared):
        shown = np.sort(shown)
    labels = np.asarray(sample.values(Name(options.label))[shown]) if options.label else None
    rows = {}
    for turn, place in enumerate(shown):
        number = sample.rows[place] + 1
        name = f"Row {number}" if labels is None else f"{number}. {level_name(labels[turn])}"
        name = name if is_named else f"#{turn + 1} by precision"
        rows[name] = tested(
            found.estimates[place], found.std_errors[place], np.inf, model.spec.level
        )
    pooled = model.fit.terms == ("Intercept",)
    if pooled:
        rows["Pooled"] = model.row("Intercept")
    which = "Each study" if len(shown) == len(sample) else f"The {len(shown)} most precise studies"
    caption = f"{which}, with {percent(model.spec.level)} intervals"
    if pooled:
        how = "random effects" if options.effects == "random" else "a fixed effect"
        caption += f", and all of them pooled under {how}"
    spread = found.heterogeneity
    columns = TEST | {"statistic": "Cochran's Q", "i2": "I²"}
    columns |= {"tau2": "τ²"} if "tau2" in spread else {}
    return Finding(
        title="The studies",
        sentence=f"Of the variation among {counted(len(sample), 'study', 'studies')}"
        f"{'' if pooled else ' that the terms leave'}, {percent(spread['i2'])} is more than their"
        f" errors explain (by Cochran's Q, {p_is(spread['p_value'])}).",
        numbers={"": spread},
        needs_look=options.effects == "fixed" and spread["p_value"] < model.alpha,
        tables=(NumberTable(rows={"": "Heterogeneity"}, columns=columns, shares=("i2",)),),
        charts=(intervals("forest", caption, named(model.fit.problem.outcome.name), rows),),
        section="effects",
    )
