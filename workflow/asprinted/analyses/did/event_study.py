"""The event-study plot, and the joint test that nothing moves before the event."""

from asprinted.analyses.charts import ZERO_ACROSS, short
from asprinted.analyses.did.pre_trends import leads_test
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import TEST
from asprinted.analyses.margins.averages import aliases
from asprinted.errors import UserError
from asprinted.formula.terms import Term
from asprinted.formula.tree import level_name
from asprinted.model.design_matrix import Column, levels
from asprinted.model.two_way import event_times
from asprinted.records import Chart, Finding, Layer, NumberTable
from asprinted.wording import counted, named, p_is, percent

PRE_TRENDS = "pre_trends"
TITLE = "Event study"
UNIDENTIFIED = (
    "The periods' coefficients are not identified: {} is collinear with the model's other terms"
    " and effects, as it is when every unit is treated. They rest on which term was omitted, so"
    " there is no plot and no test of pre-trends. Add never-treated units, or bin the far periods."
)
STAGGERED = (
    "Where units adopt at different times and their effects differ, a coefficient mixes in the"
    " effects of other periods, those before the event too."
)


def event_study(model: FittedModel) -> Finding | None:
    """Plot the coefficients of relative time, and test that those before the event are zero."""
    fit = model.fit
    if not fit.columns or fit.own_variance or len(fit.equations) > 1:
        return None
    term, _ = next(event_times(model.source, model.spec), (None, None))
    if term is None:
        return None
    own = [column for column in fit.problem.regressors if column.term == term]
    kept = [column for column in own if column in fit.columns]
    if not kept or _rest_on_an_omission(model, kept):
        sentence = UNIDENTIFIED.format(named(term.name))
        return Finding(
            title=TITLE, sentence=sentence, numbers={}, needs_look=True, section="effects"
        )
    estimated = {column.name: float(column.factors[0][1] or 0) for column in kept}
    present = map(float, levels(term.parts[0].node, model.source))
    held = [period for period in present if period not in estimated.values()]
    leads = [name for name, period in estimated.items() if period < 0]
    found = _pre_trends(model, leads)
    return found.model_copy(update={"charts": (_plot(model, term, estimated, held),)})


def _rest_on_an_omission(model: FittedModel, kept: list[Column]) -> bool:
    """Whether an omitted column is made of these, so that another omission would change them."""
    if any(column.name in model.fit.omitted for column in kept):
        return True
    return any(column in parts for parts in aliases(model.fit).values() for column in kept)


def _pre_trends(model: FittedModel, leads: list[str]) -> Finding:
    def untested(sentence: str) -> Finding:
        return Finding(
            title=TITLE, sentence=sentence, numbers={}, notes=(STAGGERED,), section="effects"
        )

    if not leads:
        return untested(
            "No period before the event has a coefficient, so pre-trends are not tested."
        )
    subject = f"{counted(len(leads), 'coefficient')} before the event"
    try:
        numbers, method = leads_test(model, leads)
    except UserError as error:
        return untested(f"There is no joint test of the {subject}: {error.cause}.")
    rejects = numbers["p_value"] < model.alpha
    rows = {PRE_TRENDS: "Every period before the event is zero"}
    return Finding(
        title=TITLE,
        sentence=f"Together, the {subject} {'can' if rejects else 'cannot'} be told from zero"
        f" ({p_is(numbers['p_value'])}).",
        numbers={PRE_TRENDS: numbers},
        needs_look=rejects,
        tables=(NumberTable(rows=rows, columns=TEST, note=method),),
        notes=(STAGGERED,),
        section="effects",
    )


def _plot(model: FittedModel, term: Term, estimated: dict[str, float], held: list[float]) -> Chart:
    every = model.inference.coefficients()
    rows = {period: every[name] for name, period in estimated.items()}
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
