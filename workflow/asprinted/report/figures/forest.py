"""Forest plots of each treatment's coefficient under every standard error."""

from collections.abc import Iterator

from asprinted.formula.tree import plain
from asprinted.records import Chart, Layer
from asprinted.report.blocks import Block, Figures
from asprinted.report.results import Results
from asprinted.study.models import Model
from asprinted.wording import percent

MOST_ROWS = 30
MOST_PLOTS = 4


def coefficient_is_effect(model: Model) -> bool:
    """Beside its square or an interaction, a treatment's coefficient is not its effect."""
    treatment = model.parsed.term_of(model.treatment or "")
    if treatment is None:
        return False
    source = set(treatment.variables)
    return sum(source <= set(term.variables) for term in model.parsed.regressors) == 1


def forest_blocks(results: Results) -> Iterator[Block]:
    """Models share a plot only where their coefficients are on one scale."""
    plots: dict[tuple[str, str, str], dict[str, tuple[str, str]]] = {}
    for name, model in results.models.items():
        keys = results.study.models[name]
        reading = model.findings.get("effect")
        if not coefficient_is_effect(keys) or (reading and not reading.numbers):
            continue
        for term in set(model.treatment[:1]) - set(model.omitted):
            rows = plots.setdefault((term, plain(keys.parsed.outcome), keys.estimator.type), {})
            rows |= {f"{name}, {se}": (name, se) for se in model.errors}
    compared = [(key, rows) for key, rows in plots.items() if len(rows) > 1] or list(plots.items())[
        :1
    ]
    for index, ((term, outcome, _), rows) in enumerate(compared[:MOST_PLOTS], 1):
        yield Figures((_forest(results, f"forest-{index}", term, outcome, rows),))


def _forest(
    results: Results, name: str, term: str, outcome: str, rows: dict[str, tuple[str, str]]
) -> Chart:
    shown = dict(list(rows.items())[:MOST_ROWS])
    x, low, high = (
        tuple(results.number(model, "coef", se, term, statistic) for model, se in shown.values())
        for statistic in ("estimate", "conf_low", "conf_high")
    )
    marks = Layer(kind="intervals", x=x, low=low, high=high, y=tuple(range(len(shown))))
    cut = f" (the first {MOST_ROWS} of {len(rows)})" if len(rows) > MOST_ROWS else ""
    return Chart(
        name=name,
        caption=f"{results.label(outcome)} on {results.label(term)}, by model and standard error,"
        f" with {percent(results.study.level)} intervals{cut}",
        x_label=f"Coefficient of {results.label(term)}",
        layers=(Layer(kind="upright", x=(0,)), marks),
        rows=tuple(shown),
        wide=True,
    )
