"""A slope or a prediction drawn across the range of a variable."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from asprinted.analyses.charts import ZERO_ACROSS, binned_means, short
from asprinted.analyses.margins.averages import Averages, Estimate
from asprinted.analyses.margins.delta import inferred
from asprinted.analyses.margins.scenario import Scenario
from asprinted.analyses.margins.settings import described
from asprinted.analyses.margins.sources import Source, is_category
from asprinted.arrays import Array
from asprinted.columns.values import is_binary
from asprinted.formula.tree import Node, plain
from asprinted.model.design_matrix import Level, matrix
from asprinted.records import Chart, Layer
from asprinted.variance.draws import generator
from asprinted.variance.inference import Inference
from asprinted.wording import named, percent

POINTS = 33
BINS = 24
MOST_ROWS = 30_000


def is_continuous(averages: Averages, node: Node) -> bool:
    """Tell whether a variable is a number that is neither 0/1 nor coded as a category."""
    return not is_category(averages, node) and not is_binary(averages.sample.values(node))


def slope_chart(
    averages: Averages,
    inference: Inference,
    source: Source,
    across: Node,
    held: Scenario,
    what: str,
    elasticity: bool,
) -> Chart:
    """Plot the source's slope or first contrast, called `what`, over the range of `across`."""
    values, scenario = averages.sample.numbers(across), _thinned(held)
    band, line = _curve(
        inference,
        values,
        lambda at: next(
            iter(
                source.marginal_effects(averages, scenario.given({across: at}), elasticity).values()
            )
        ),
        "",
    )
    name = named(plain(across))
    return Chart(
        name="across",
        caption=f"{what} across {name}, with its {percent(inference.fit.spec.level)} band"
        f"{_conditions(scenario, across)}. The histogram shows where the rows lie",
        x_label=name,
        y_label=what.split()[0],
        layers=(band, line, ZERO_ACROSS, _histogram(values, averages.sample.weights, band)),
        wide=True,
    )


def prediction_chart(
    averages: Averages, inference: Inference, across: Node, held: Scenario
) -> Chart:
    """Plot the prediction over the range of `across`, beside binned means of the outcome."""
    sample, outcome, scenario = averages.sample, averages.fit.problem.outcome, _thinned(held)
    values, name = sample.numbers(across), named(plain(across))
    curve = _curve(
        inference, values, lambda at: averages.prediction(scenario.given({across: at})), "Predicted"
    )
    observed = matrix([outcome], sample)[:, 0]
    means = binned_means(values, observed, sample.weights, "Means of the data, in bins")
    return Chart(
        name="across",
        caption=f"Predicted {named(outcome.name)} across {name}, with its"
        f" {percent(inference.fit.spec.level)} band{_conditions(scenario, across)}."
        " The points hold nothing constant, so they need not follow the line",
        x_label=name,
        y_label=named(outcome.name),
        layers=(*curve, means.model_copy(update={"kind": "points"})),
        wide=True,
    )


def _thinned(scenario: Scenario) -> Scenario:
    """A random part of a large sample, so that a figure's cost does not grow with the rows."""
    if len(scenario) <= MOST_ROWS:
        return scenario
    return replace(scenario, rows=generator(0, 0).choice(len(scenario), MOST_ROWS, replace=False))


def _conditions(scenario: Scenario, across: Node) -> str:
    fixed: Mapping[Node, Level] = {
        node: at for node, at in scenario.fixed.items() if node != across
    }
    parts = {
        f"at {described(fixed)}": bool(fixed),
        "at the means": scenario.at_means,
        f"averaged over {MOST_ROWS:,} random rows": scenario.rows is not None,
    }
    return "".join(f", {part}" for part, holds in parts.items() if holds)


def _curve(
    inference: Inference, values: Array, estimate: Callable[[float], Estimate], series: str
) -> tuple[Layer, Layer]:
    points = np.linspace(values.min(), values.max(), POINTS)
    rows = inferred(inference, {str(place): estimate(at) for place, at in enumerate(points)})
    y, low, high = (
        short(row[statistic] for row in rows.values())
        for statistic in ("estimate", "conf_low", "conf_high")
    )
    x = short(points)
    return (
        Layer(kind="band", x=x, low=low, high=high, series=series),
        Layer(kind="line", x=x, y=y, series=series),
    )


def _histogram(values: Array, weights: Array | None, band: Layer) -> Layer:
    """Beneath the band, in a fifth of its height."""
    bottom, top = np.nanmin([*band.low, 0]), np.nanmax([*band.high, 0])
    # Whole numbers get a bar each, since other bins would hold unequal numbers of them.
    whole = np.ptp(values) < 2 * BINS and not (values % 1).any()
    edges = (
        np.arange(values.min() - 0.5, values.max() + 1)
        if whole
        else np.histogram_bin_edges(values, BINS)
    )
    counts, _ = np.histogram(values, edges, weights=weights)
    floor, heights = bottom - 0.25 * (top - bottom), 0.2 * (top - bottom) * counts / counts.max()
    return Layer(
        kind="band",
        x=short(np.repeat(edges, 2)[1:-1]),
        low=short([floor] * 2 * len(counts)),
        high=short(floor + np.repeat(heights, 2)),
        series="Rows",
    )
