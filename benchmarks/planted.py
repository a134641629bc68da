"""Simulated papers for the explainer: what a study declares, and what its paper did instead."""

import json
from functools import partial

import numpy as np
import pandas as pd

from asprinted.analyses.coefficients import coefficients
from asprinted.analyses.descriptives.tables import describe
from asprinted.analyses.fit_statistics import fit_statistics
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.grids.family import run_family
from asprinted.data.build import Builder
from asprinted.data.dataset import Dataset
from asprinted.estimators.batch import fit_one
from asprinted.model.spec import Spec
from asprinted.numbers import addressed
from asprinted.records import DataFacts
from asprinted.study.load import load_study
from asprinted.variance.registry import infer
from asprinted.verdicts.explain.search import explain
from asprinted.verdicts.judge import judge
from asprinted.verdicts.read.printed import Entry, parse_printed
from asprinted.wording import decimals_for


def by(*columns, **more):
    return {"se": {"type": "cluster", "by": list(columns), **more}}


def after(*steps):
    return {"steps": list(steps)}


# Beside a model's or a descriptive table's own keys, a design may have these.
USUAL = {
    "outcome": "y",
    "terms": "",
    "long": False,
    "described": False,
    "steps": [],
    "data": {},
    "printed": ("estimate", "std_error", "nobs"),
    "instead": {},
    "digits": (2, 3, 4),
    "scale_errors": False,
}
PANEL = {"panel": {"unit": "firm", "time": "year"}}
ABSORBED, BINARY = {"terms": " | firm", **by("firm")}, {"outcome": "hit", "estimator": "logit"}
WEIGHTED = {"weights": {"inverse_variance": "size"}}
WITH_R2 = {"printed": ("estimate", "std_error", "nobs", "r2")}
WITH_P = {"printed": ("estimate", "std_error", "nobs", "p_value")}
TABLE = {"described": True, "printed": ("mean", "sd", "nobs", "p_value")}
# What the study declares, what the paper did instead, and the words that name it.
CAUSES = {
    "Classical for robust": ({}, {"se": "iid"}, "iid"),
    "Robust for classical": ({"se": "iid"}, {"se": "hc1"}, "HC1"),
    "HC0": ({}, {"se": "hc0"}, "HC0"),
    "HC3": ({}, {"se": "hc3"}, "HC3"),
    "Clustering on a column never named": ({}, by("state"), "by state"),
    "Robust for clustered": (by("firm"), {"se": "hc1"}, "HC1"),
    "Two-way clustering": (by("firm"), by("firm", "year"), "firm and year"),
    "Newey-West lags": (PANEL, {"se": {"type": "hac", "lags": 3}}, "Newey-West errors with 3 lags"),
    "No small-sample factor": (by("firm"), by("firm", small=False), "no small-sample"),
    "Another convention": (ABSORBED, {"convention": "areg"}, "areg"),
    "Singletons kept": (ABSORBED, {"singletons": "keep"}, "keeping singletons"),
    "Another kind of weight": (WEIGHTED, {"weights": {"frequency": "size"}}, "frequency"),
    "No weights": (WEIGHTED, {"weights": None}, "no weights"),
    "Probit for logit": (BINARY, {"estimator": "probit"}, "probit"),
    "The common sample": ({"long": True}, {"subset": "!missing(gappy)"}, "common sample"),
    "A pair: no weights, clustered": (
        {"weights": {"sampling": "size"}},
        {"weights": None, **by("firm")},
        "no weights with clustering by firm",
    ),
    "An older reghdfe": (
        {"terms": " | firm + year", **by("firm")},
        {"convention": "reghdfe5"},
        "reghdfe 5",
    ),
    "Single precision, at eight digits": (
        {**after({"derive": {"z": "100 + y / 3"}}), "outcome": "z", "digits": (8,)},
        {"data": {"precision": "single"}},
        "single precision",
    ),
    "Missing values as large": (
        {**after({"derive": {"high": "gappy > 0"}}), "terms": " + high"},
        {"data": {"compare_missing": "large"}},
        "missing value is larger",
    ),
    "Stata's percentile as a cap": (
        after({"derive": {"y": "where(y > quantile(y, 0.99), quantile(y, 0.99), y)"}}),
        after({"derive": {"y": "where(y > percentile(y, 99), percentile(y, 99), y)"}}),
        "rule for percentiles",
    ),
    "Normal for t": (by("state") | WITH_P, by("state", distribution="normal"), "normal and"),
    "Within R²": (ABSORBED | WITH_R2, {"instead": {"r2": "within_r2"}}, "within R²"),
    "Adjusted R²": (WITH_R2, {"instead": {"r2": "adj_r2"}}, "adjusted R²"),
    "Odds ratios": (
        BINARY,
        {"instead": {"estimate": "ratio", "std_error": "ratio_std_error"}},
        "exp(b)",
    ),
    "Bonferroni for Holm": (
        {"printed": ("estimate", "holm"), "outcome": "decoy0"},
        {"instead": {"holm": "bonferroni"}},
        "Bonferroni",
    ),
    "Descriptive: Welch for pooled": (TABLE, {"test": "welch"}, "Welch"),
    "Descriptive: robust for Welch": (TABLE | {"test": "welch"}, {"test": "robust"}, "robust"),
    "Descriptive: no weights": (TABLE | WEIGHTED, {"weights": None}, "no weights"),
    "Descriptive: another kind of weight": (
        TABLE | WEIGHTED,
        {"weights": {"frequency": "size"}},
        "frequency",
    ),
    "Descriptive: errors for SDs": (TABLE, {"instead": {"sd": "std_error"}}, "standard error of"),
    "Descriptive: R's quartiles": (
        TABLE | {"printed": ("mean", "p25", "p75")},
        {"percentiles": "interpolated"},
        "interpolated",
    ),
}
DECLARED = [declared for declared, _, _ in CAUSES.values() if "digits" not in declared]
DESCRIBED = [keys for keys in DECLARED if "described" in keys and "p_value" in keys["printed"]]
MODELLED = [keys for keys in DECLARED if "std_error" in (USUAL | keys)["printed"]]
MODELLED = [keys for keys in MODELLED if "described" not in keys]
PLAIN = [keys for keys in MODELLED if not keys.keys() & {"steps", "terms", "outcome"}]
FEW_ROWS = after({"filter": "lot > 0.01"})
# Real differences that the search does not know.
UNKNOWN = {
    "A control left out": (PLAIN, {"terms": " + spare"}),
    "1% of the rows dropped": (PLAIN, FEW_ROWS),
    "The same, where no N is printed": (
        [keys | {"printed": ("estimate", "std_error")} for keys in PLAIN],
        FEW_ROWS,
    ),
    "Another definition of the outcome": (PLAIN, after({"derive": {"y": "y + spare / 20"}})),
    "The outcome winsorised at 1%": (PLAIN, after({"derive": {"y": "winsorize(y, 0.01)"}})),
    "Every error scaled by one factor, of 1 to 10%": (PLAIN, {"scale_errors": True}),
    "Descriptive: 1% of the rows dropped": (DESCRIBED, FEW_ROWS),
    "Descriptive: a variable winsorised": (
        DESCRIBED,
        after({"derive": {"y": "winsorize(y, 0.01)"}}),
    ),
}


def panel(rng):
    firms, years = rng.integers(20, 80), rng.integers(5, 12)
    firm, year = np.divmod(np.arange(firms * years), years)
    n, state = len(firm), firm // 4
    frame = pd.DataFrame({"firm": firm, "year": year, "state": state})
    frame = frame.assign(size=rng.integers(1, 9, n), lot=rng.random(n), arm=rng.random(n) < 0.35)
    for name in ("a", "b", "c", "d", "gappy", "spare", "e"):
        shared = rng.normal(size=firms)[firm] + 0.7 * rng.normal(size=firms)[state]
        frame[name] = shared * rng.uniform(0.3, 1) + rng.normal(size=n)
    for index in range(6):
        frame[f"decoy{index}"] = rng.integers(0, rng.integers(3, 40), n)
    noise = frame.pop("e") * (1 + abs(frame.a) / 2)
    frame["y"] = frame[list("abcd")] @ rng.normal(size=4) / 2 + noise
    frame["hit"] = frame.y + rng.normal(size=n) > 0
    frame.loc[rng.random(n) < 0.15, "gappy"] = np.nan
    return frame[(firm % 7 > 0) | (year == 0)].astype(float).reset_index(drop=True)


def make_study(columns, design):
    keys = {key: value for key, value in design.items() if key not in USUAL}
    keys["data"], made = "d", {"from": "raw", "steps": design["steps"], **design["data"]}
    study = {"data": {"raw": {"file": "raw.csv"}, "d": made}}
    if design["described"]:
        study["descriptives"] = {"t": {"of": ["y", *"abcd"], "by": "arm", **keys}}
    else:
        sides = [*columns, *(["a + gappy"] if design["long"] else [])]
        formulas = (f"{design['outcome']} ~ {side}{design['terms']}" for side in sides)
        study["models"] = {f"m{i}": {"formula": text, **keys} for i, text in enumerate(formulas)}
    if "holm" in design["printed"]:
        study["models"] |= {y: {"formula": f"{y} ~ a", **keys} for y in ("b", "c", "d", "spare")}
        study["families"] = {"f": {"models": list(study["models"]), "term": "a"}}
    return load_study(json.dumps(study), "study.yaml")


def numbers_of(study, data):
    numbers, fits = {}, {name: fit_one(data, Spec.in_study(study, name)) for name in study.models}
    for name, fit in fits.items():
        inference = infer(fit, se := fit.spec.se[0])
        numbers.update(addressed(name, "coef", se.label, coefficients(inference, se)))
        numbers.update(addressed(name, "fit", "", {"": fit_statistics(inference)}))
    for name, keys in study.descriptives.items():
        numbers.update(addressed(name, "summary", "", describe(data, keys).numbers))
    for name, keys in study.families.items():
        members = ((model, FittedModel(fit)) for model, fit in fits.items())
        numbers.update(addressed(name, "family", "", run_family(members, keys, False).numbers))
    return numbers


def printed_column(rng, cells, theirs, digits, spoil, by_a_digit):
    spoilt = spoil(rng, [at for at in cells if at.statistic != "nobs"]) if spoil else []
    for at in cells:
        value, side = theirs[at], rng.choice([-1, 1])
        if at in spoilt and not by_a_digit:
            value *= 1 + side * rng.uniform(0.03, 0.3)
        decimals = 0 if at.statistic == "nobs" else decimals_for(value, digits)
        # Papers print p-values to a fixed number of decimals.
        decimals = digits if at.statistic in ("p_value", "holm") else decimals
        if at in spoilt and by_a_digit:
            value += (1 if abs(value) < 10.0**-decimals else side) * 10.0**-decimals
        yield Entry(at, parse_printed(f"{value:.{decimals}f}"))


def builder(frame, study):
    """Make the study's data sets from a frame, which stands for its file."""
    data = Builder(None, study)
    data.built["raw"] = Dataset(frame, DataFacts())
    return data


def verdicts(rng, declared, actual, spoil, by_a_digit):
    build, ours, paper = partial(builder, panel(rng)), USUAL | declared, USUAL | declared | actual
    columns = ["a + b", "a + b + c", "a + b + c + d"][: rng.integers(1, 4)]
    study, other = make_study(columns, ours), make_study(columns, paper)
    numbers = numbers_of(study, build(study)("d"))
    found = numbers if other == study else numbers_of(other, build(other)("d"))
    found = {at._replace(se=""): value for at, value in found.items()}
    scale = 1 + rng.choice([-1, 1]) * rng.uniform(0.01, 0.1) if paper["scale_errors"] else 1
    theirs = {}
    for at in numbers:
        own = at._replace(se="", statistic=paper["instead"].get(at.statistic, at.statistic))
        is_constant = at.term == "Intercept" and "|" in ours["terms"]
        if at.statistic in ours["printed"] and own in found and not is_constant:
            theirs[at] = found[own] * (scale if at.statistic == "std_error" else 1)
    entries, digits = [], int(rng.choice(ours["digits"]))
    for name in dict.fromkeys(at.model for at in theirs):
        cells = [at for at in theirs if at.model == name]
        entries += printed_column(rng, cells, theirs, digits, spoil, by_a_digit)
    return judge(study, entries, numbers, {}, partial(explain, study, build, numbers=numbers))


def mismatches(rng, declared, actual, spoil=None, by_a_digit=False):
    """Give the verdicts that are not matches, of the first simulated table that has any."""
    while True:
        judged = verdicts(rng, declared, actual, spoil, by_a_digit)
        if wrong := [verdict for verdict in judged if verdict.verdict != "match"]:
            return wrong
