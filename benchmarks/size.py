"""How often the tests of the audit and the event study reject at 5%, on simulated data.

python benchmarks/size.py [SAMPLES]
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

from asprinted.analyses.did.event_study import event_study
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.run import analyse
from asprinted.data.dataset import Dataset
from asprinted.estimators.batch import fit_one
from asprinted.model.spec import Spec
from asprinted.records import DataFacts
from asprinted.study.models import Model

BY_UNIT = {"type": "cluster", "by": "unit"}
SMALL = {6: 1, 7: 13, 8: 4, 9: 2, 10: 1, None: 29}


def fitted(frame, seed, **keys):
    model = Model.model_validate({"data": "d", **keys})
    fit = fit_one(Dataset(frame.astype(float), DataFacts()), Spec.of(model, seed=seed))
    return FittedModel(fit), model.analyses


def autoregressive(rng, shape, rho):
    values = rng.normal(size=shape)
    for period in range(1, shape[-1]):
        values[..., period] = (
            rho * values[..., period - 1] + (1 - rho**2) ** 0.5 * values[..., period]
        )
    return values


def pre_trends(cohorts, seed, rho=0.0, spread=1.0, slope=0.0, se=BY_UNIT, estimator="ols"):
    """`cohorts` counts units by first treated period. Treated units' errors have SD `spread`."""
    rng, periods = np.random.default_rng(seed), 11
    start = np.repeat(np.array(list(cohorts), float), list(cohorts.values()))[:, None]
    rel, treated = np.arange(periods) - start, ~np.isnan(start)
    y = autoregressive(rng, rel.shape, rho) * np.where(treated, spread, 1)
    y += slope * np.nan_to_num(rel)
    if estimator == "poisson":
        y = rng.poisson(5 * np.exp(0.3 * y))
    unit, year = np.indices(rel.shape).reshape(2, -1)
    frame = pd.DataFrame({"unit": unit, "year": year, "y": y.ravel()})
    frame["rel"] = np.nan_to_num(rel, nan=-1).ravel()
    formula = "y ~ C(rel, ref=-1) | unit + year"
    model, _ = fitted(frame, seed, formula=formula, se=se, estimator=estimator)
    leads = [term for term in model.fit.terms if "[-" in term]
    shown = event_study(model).numbers.get("pre_trends", {}).get("p_value", np.nan)
    return shown, model.inference.jointly_zero(leads)["p_value"]


def under_blocks(formula, analysis, address, seed):
    """Twenty units share each period's shocks, over 200 periods. No null is false."""
    rng, shape = np.random.default_rng(seed), (20, 200)
    d, x, z, z2, e = (
        (autoregressive(rng, shape[1:], 0.3) + rng.normal(size=shape)).ravel() for _ in range(5)
    )
    unit, year = np.indices(shape).reshape(2, -1)
    columns = {"unit": unit, "year": year, "d": d + z + z2, "x": x, "z": z, "z2": z2}
    frame = pd.DataFrame(columns).assign(y=lambda rows: rows.d + e, m=x + d + z + z2)
    keys = {"se": {"type": "bootstrap", "block": 4, "reps": 199}, "analyses": [analysis]}
    keys |= {"panel": {"unit": "unit", "time": "year"}, "treatment": "d"}
    model, (options,) = fitted(frame, seed, formula=formula, **keys)
    return analyse(model, options).numbers[address]["p_value"], np.nan


SETTINGS = {
    "Pre-trends: cohorts of 1, 13, 4, 2 and 1, and 29 never treated": partial(pre_trends, SMALL),
    "The same, with AR(1) errors of 0.8": partial(pre_trends, SMALL, rho=0.8),
    "The same, with treated units twice as noisy": partial(pre_trends, SMALL, spread=2),
    "The same, under `robust`": partial(pre_trends, SMALL, se="robust"),
    "The same, under `poisson`": partial(pre_trends, SMALL, estimator="poisson"),
    "Pre-trends: 5 treated of 50": partial(pre_trends, {6: 5, None: 45}),
    "Pre-trends: 6 treated of 12": partial(pre_trends, {6: 6, None: 6}),
    "Pre-trends: three cohorts of 15, and 15 never": partial(
        pre_trends, {4: 15, 6: 15, 8: 15, None: 15}, rho=0.5
    ),
    "Pre-trends: 250 treated of 500": partial(pre_trends, {5: 250, None: 250}, rho=0.5),
    "Power: the small cohorts, with a trend of 0.2 SD a period": partial(
        pre_trends, SMALL, slope=0.2
    ),
    "Block bootstrap: `stability`": partial(under_blocks, "y ~ d + m", "stability", "d"),
    "Block bootstrap: `mediation`": partial(
        under_blocks, "y ~ d", {"type": "mediation", "mediator": "m"}, "indirect"
    ),
    "Block bootstrap: `balance`": partial(under_blocks, "y ~ d + x", "balance", "joint"),
    "Block bootstrap: `residuals`": partial(under_blocks, "y ~ d + x", "residuals", "robust_reset"),
    "Block bootstrap: `hausman`": partial(under_blocks, "y ~ 1 | d ~ z + z2", "hausman", ""),
    "Block bootstrap: `overidentification`": partial(
        under_blocks, "y ~ 1 | d ~ z + z2", "overidentification", ""
    ),
}


def share(p_values):
    known = p_values[~np.isnan(p_values)]
    return f"{np.mean(known < 0.05):.1%}" if len(known) else ""


def main(samples=500):
    print("| Test and setting | Rejects | The usual Wald test |\n| --- | --- | --- |")
    for name, test in SETTINGS.items():
        shown, usual = np.array([test(seed) for seed in range(samples)]).T
        print(f"| {name} | {share(shown)} | {share(usual)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
