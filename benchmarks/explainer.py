"""How often the explainer names a planted cause, and how often it excuses random errors.

    python benchmarks/explainer.py [TABLES]

Each table has one to three columns of estimates, errors and N, printed to two to four significant
digits. A table in which every figure still matches has nothing to explain, and is drawn again.
"""

import collections
import itertools
import re
import sys

import numpy as np
import pandas as pd
import yaml
from harness import table

from asprinted.analyses.coefficients import model_result
from asprinted.data.dataset import Dataset
from asprinted.estimators.batch import fit_one
from asprinted.model.spec import Spec
from asprinted.numbers import addressed
from asprinted.records import DataFacts
from asprinted.study.load import load_study
from asprinted.verdicts.explain.search import explain
from asprinted.verdicts.judge import judge
from asprinted.verdicts.read.printed import Entry, parse_printed
from asprinted.wording import decimals_for

BY_FIRM = {"type": "cluster", "by": "firm"}
PANEL = {"panel": {"unit": "firm", "time": "year"}}
ABSORBED, BINARY = {"effects": " | firm", "se": BY_FIRM}, {"outcome": "hit", "estimator": "logit"}
# What the study declares, what the paper did instead, and the words that name it.
CAUSES = {
    "Classical for robust": ({}, {"se": "iid"}, "iid"),
    "Robust for classical": ({"se": "iid"}, {"se": "hc1"}, "HC1"),
    "HC0": ({}, {"se": "hc0"}, "HC0"),
    "HC3": ({}, {"se": "hc3"}, "HC3"),
    "Clustering on a column never named": (
        {},
        {"se": {"type": "cluster", "by": "state"}},
        "by state",
    ),
    "Robust for clustered": ({"se": BY_FIRM}, {"se": "hc1"}, "HC1"),
    "Two-way clustering": (
        {"se": BY_FIRM},
        {"se": {"type": "cluster", "by": ["firm", "year"]}},
        "firm and year",
    ),
    "Newey-West lags": (PANEL, {"se": {"type": "hac", "lags": 3}}, "Newey-West errors with 3 lags"),
    "No small-sample factor": (
        {"se": BY_FIRM},
        {"se": {**BY_FIRM, "small": False}},
        "no small-sample",
    ),
    "Another convention": (ABSORBED, {"convention": "areg"}, "areg"),
    "Singletons kept": (ABSORBED, {"singletons": "keep"}, "keeping singletons"),
    "Another kind of weight": (
        {"weights": {"inverse_variance": "size"}},
        {"weights": {"frequency": "size"}},
        "frequency",
    ),
    "No weights": ({"weights": {"inverse_variance": "size"}}, {"weights": None}, "no weights"),
    "Probit for logit": (BINARY, {"estimator": "probit"}, "probit"),
    "The common sample": ({"long": True}, {"subset": "!missing(gappy)"}, "common sample"),
    "A pair: no weights, clustered": (
        {"weights": {"sampling": "size"}},
        {"weights": None, "se": BY_FIRM},
        "no weights with clustering by firm",
    ),
}


def panel(rng):
    firms, years = rng.integers(20, 80), rng.integers(5, 12)
    firm, year = np.divmod(np.arange(firms * years), years)
    n, state = len(firm), firm // 4
    frame = pd.DataFrame(
        {"firm": firm, "year": year, "state": state, "size": rng.integers(1, 9, n)}
    )
    for name in ("a", "b", "c", "d", "gappy", "e"):
        shared = rng.normal(size=firms)[firm] + 0.7 * rng.normal(size=firms)[state]
        frame[name] = shared * rng.uniform(0.3, 1) + rng.normal(size=n)
    for index in range(6):
        frame[f"decoy{index}"] = rng.integers(0, rng.integers(3, 40), n)
    frame["y"] = frame[list("abcd")] @ rng.normal(size=4) / 2 + frame.pop("e") * (
        1 + abs(frame.a) / 2
    )
    frame["hit"] = frame.y + rng.normal(size=n) > 0
    frame.loc[rng.random(n) < 0.15, "gappy"] = np.nan
    return Dataset(
        frame[(firm % 7 > 0) | (year == 0)].astype(float).reset_index(drop=True), DataFacts()
    )


def make_study(columns, keys):
    keys = dict(keys)
    outcome, effects, long = (
        keys.pop("outcome", "y"),
        keys.pop("effects", ""),
        keys.pop("long", False),
    )
    terms = [*columns, *(["a + gappy"] if long else [])]
    models = {
        f"m{index}": {"formula": f"{outcome} ~ {rhs}{effects}", **keys}
        for index, rhs in enumerate(terms)
    }
    return load_study(yaml.dump({"data": {"d": {"file": "d.csv"}}, "models": models}), "study.yaml")


def numbers_of(study, data):
    numbers = {}
    for name in study.models:
        result = model_result(fit_one(data, Spec.in_study(study, name)))
        for label, terms in result.coefficients.items():
            numbers.update(addressed(name, "coef", label, terms))
        numbers.update(addressed(name, "fit", "", {"": result.statistics}))
    return numbers


def verdicts(rng, declared, actual, spoil=None, by_a_digit=False):
    data, digits = panel(rng), rng.integers(2, 5)
    columns = ["a + b", "a + b + c", "a + b + c + d"][: rng.integers(1, 4)]
    study = make_study(columns, declared)
    ours = numbers_of(study, data)
    theirs = {
        at._replace(se=""): value
        for at, value in numbers_of(make_study(columns, declared | actual), data).items()
    }
    entries = []
    for model in study.models:
        cells = [
            at
            for at in ours
            if at.model == model and at.statistic in ("estimate", "std_error", "nobs")
        ]
        spoilt = spoil(rng, [at for at in cells if at.term]) if spoil else []
        for at in cells:
            value, side = theirs[at._replace(se="")], rng.choice([-1, 1])
            share = rng.uniform(0.03, 0.3)
            if at in spoilt and not by_a_digit:
                value *= 1 + side * share
            decimals = decimals_for(value, digits) if at.term else 0
            if at in spoilt and by_a_digit:
                value += side * 10.0**-decimals
            entries.append(Entry(at, parse_printed(f"{value:.{decimals}f}")))
    return judge(
        study,
        entries,
        ours,
        {},
        lambda wrong, right: explain(study, lambda name: data, wrong, right, ours),
    )


def mismatched(rng, *arguments):
    draws = (
        [v for v in verdicts(rng, *arguments) if v.verdict != "match"] for _ in itertools.count()
    )
    return next(filter(None, draws))


def planted(rng, name, count):
    """Named: most of the table's mismatches are explained, with the true cause in their reason."""
    declared, actual, words = CAUSES[name]
    tables = [mismatched(rng, declared, actual) for _ in range(count)]
    named = sum(2 * sum(words in v.reason for v in wrong) > len(wrong) for wrong in tables)
    first = sum(
        2 * sum(bool(re.search(f"Using [^.]*{words}[^.]* gives", v.reason)) for v in wrong)
        > len(wrong)
        for wrong in tables
    )
    return count, named, first


SPOILERS = {
    "Every figure": lambda rng, cells: cells,
    "Every standard error": lambda rng, cells: [at for at in cells if at.statistic == "std_error"],
    "One figure": lambda rng, cells: [cells[rng.integers(len(cells))]],
}


def excused(rng, name, count, by_a_digit):
    """A column counts as explained if any one of its wrong figures is."""
    columns = []
    for declared, _, _ in itertools.islice(itertools.cycle(CAUSES.values()), count):
        by_model = collections.defaultdict(list)
        for verdict in mismatched(rng, declared, {}, SPOILERS[name], by_a_digit):
            by_model[verdict.address.model].append(verdict.verdict == "explained")
        columns += map(any, by_model.values())
    return len(columns), sum(columns)


def shares(results):
    rows = [*results.items(), ("**All**", np.sum(list(results.values()), axis=0))]
    return [
        [name, str(total), *(f"{part / total:.1%}" for part in parts)]
        for name, (total, *parts) in rows
    ]


def main(tables=480, seed=1):
    rng = np.random.default_rng(seed)
    found = {name: planted(rng, name, tables // len(CAUSES)) for name in CAUSES}
    table(["Planted cause", "Tables", "Named", "Named first"], shares(found))
    for heading, by_a_digit in (("by 3 to 30% at random", False), ("by one last digit", True)):
        found = {name: excused(rng, name, tables // len(SPOILERS), by_a_digit) for name in SPOILERS}
        table([f"Moved {heading}", "Columns", "Called explained"], shares(found))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
