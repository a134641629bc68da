"""The event-study plot, and the joint test that nothing moves before the event."""

import math

import numpy as np

from asprinted.analyses.charts import ZERO_ACROSS, short
from asprinted.analyses.did.two_way import rising_in_time
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import TEST
from asprinted.formula.terms import Term
from asprinted.formula.tree import level_name
from asprinted.model.design_matrix import levels
from asprinted.records import Chart, Finding, Layer, NumberTable
from asprinted.wording import counted, named, p_is, percent

PRE_TRENDS = "pre_trends"
STAGGERED = (
    "Where units adopt at different times and their effects differ, a coefficient mixes in the"
    " effects of other periods, those before the event too."
)


def event_study(model: FittedModel) -> Finding | None:
    if not model.spec.formula.effects or not model.fit.columns or model.fit.own_variance:
        return None
    term = next((t for t in model.spec.formula.terms if _is_relative_time(model, t)), None)
    if term is None:
        return None
    fit = model.fit
    own = {c.name: float(c.factors[0][1] or 0) for c in fit.problem.regressors if c.term == term}
    estimated = {name: period for name, period in own.items() if name in fit.terms}
    if not estimated:
        return None
    present = map(float, levels(term.parts[0].node, model.sample))
    held = [period for period in present if period not in estimated.values()]
    early = [name for name, period in estimated.items() if period < 0]
    test = model.inference.jointly_zero(early) if early else {}
    p_value, subject = test.get("p_value", math.nan), counted(len(early), "coefficient")
    sentence = f"The model's errors cannot support a joint test of the {subject} before the event."
    if not early:
        sentence = "No period before the event has a coefficient, so pre-trends are not tested."
    elif not math.isnan(p_value):
        verb = "can" if p_value < model.alpha else "cannot"
        sentence = f"Together, the {subject} before the event {verb} be told from zero"
        sentence += f" ({p_is(p_value)})."
    table = NumberTable(rows={PRE_TRENDS: "Every period before the event is zero"}, columns=TEST)
    return Finding(
        title="Event study",
        sentence=sentence,
        numbers={PRE_TRENDS: test} if early else {},
        needs_look=p_value < model.alpha,
        tables=(table,) if early else (),
        charts=(_plot(model, term, estimated, held),),
        notes=(STAGGERED,),
        section="effects",
    )


def _is_relative_time(model: FittedModel, term: Term) -> bool:
    """A category of numbers on both sides of zero, which rise with time within each unit."""
    part = term.parts[0]
    if len(term.parts) > 1 or not part.categorical:
        return False
    values = model.sample.values(part.node)
    if not isinstance(values, np.ndarray) or not values.min() < 0 <= values.max():
        return False
    return bool(rising_in_time(model, values))


def _plot(model: FittedModel, term: Term, estimated: dict[str, float], held: list[float]) -> Chart:
    rows = {period: model.row(name) for name, period in estimated.items()}
    # A far-off level, such as -1000 for the never treated, is a code and no period.
    near = [period for period in held if min(rows) - 2 <= period <= max(rows) + 2]
    periods = sorted([*rows, *near])
    y, low, high = (
        short(rows[period][name] if period in rows else 0.0 for period in periods)
        for name in ("estimate", "conf_low", "conf_high")
    )
    x, zeros = short(periods), ", ".join(map(level_name, held)).replace("-", "−")
    layers = [
        Layer(kind="line", x=(at, at), y=(a, b)) for at, a, b in zip(x, low, high, strict=True)
    ]
    layers += [Layer(kind="marks", x=x, y=y), ZERO_ACROSS, Layer(kind="upright", x=(-0.5,))]
    return Chart(
        name="periods",
        caption=f"The coefficient of each period, with its {percent(model.spec.level)} interval."
        f" The upright rule marks the event. Held at zero: {zeros}",
        x_label=named(term.name),
        y_label=f"Coefficient, for {named(model.fit.problem.outcome.name)}",
        layers=tuple(layers),
        wide=True,
    )
