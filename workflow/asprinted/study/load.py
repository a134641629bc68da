"""From the text of a study file to a checked `Study`."""

import fnmatch
from graphlib import CycleError, TopologicalSorter

from asprinted.errors import UserError, listing, unknown
from asprinted.study import limits
from asprinted.study.expand import expand
from asprinted.study.source import Source, Tree, read_yaml
from asprinted.study.study import Study
from asprinted.study.validation import validated


def load_study(text: str, file: str) -> Study:
    try:
        typed = read_yaml(text)
        if not isinstance(typed, dict):
            raise UserError("this is not a study", "It needs the keys `data` and `models`.")
        for key, most in (("data", limits.MOST_DATA_SETS), ("grids", limits.MOST_GRIDS)):
            count = len(typed.get(key) or ()) if isinstance(typed.get(key), dict) else 0
            limits.check(count, most, f"entries under `{key}`", "Split the study.")
        source = Source(file, text, _with_defaults(expand(typed)))
    except UserError as error:
        raise Source(file, text, None).blame(error) from None
    study = validated(Study, source)
    study._origin = source
    _check_references(study)
    return study


def _with_defaults(tree: Tree) -> Tree:
    """Each model with what the study settles for it, so that it can be read alone."""
    datasets = list(tree["data"]) if isinstance(tree.get("data"), dict) else []
    for name, model in tree["models"].items():
        if model.get("data") is None and len(datasets) > 1:
            advice = f"Add data: with one of {listing(datasets)}."
            raise UserError(f"the model '{name}' names no data set", advice, line=name.line)
        model["data"] = model.get("data") or next(iter(datasets), None)
        model["convention"] = model.get("convention") or tree.get("convention")
    tables = tree.get("tables")
    for keys in [*tree["models"].values(), *(tables.values() if isinstance(tables, dict) else ())]:
        for key in ("models", "sample") if isinstance(keys, dict) else ():
            if keys.get(key):
                keys[key] = matching(keys[key], tree["models"])
    return tree


def matching(names: Tree, models: Tree) -> Tree:
    """A pattern such as t2_* stands for the models that it fits, in the study's order."""
    found = []
    for name in names if isinstance(names, list) else [names]:
        fits = fnmatch.filter(models, name) if isinstance(name, str) and name not in models else []
        found += fits or [name]
    return found


def _check_references(study: Study) -> None:
    def need(kind: str, name: str, known: dict[str, Tree], *path: str) -> None:
        if name not in known:
            raise study.origin.blame(unknown(kind, name, known), *path)

    for name, dataset in study.data.items():
        for needed in dataset.needs:
            need("data set", needed, study.data, "data", name)
    try:
        needs = {name: data.needs for name, data in study.data.items()}
        ordered = list(TopologicalSorter(needs).static_order())
    except CycleError as cycle:
        names = cycle.args[1]
        error = UserError(f"the data set '{names[0]}' is made from itself", " needs ".join(names))
        raise study.origin.blame(error, "data", names[0]) from None
    depth: dict[str, int] = {}
    for name in ordered:
        depth[name] = 1 + max((depth[needed] for needed in needs[name]), default=0)
        if depth[name] > limits.MOST_ANCESTORS:
            cause = f"more than {limits.MOST_ANCESTORS} data sets are made one from another"
            raise study.origin.blame(UserError(cause, "Put their steps in one."), "data", name)
    for name, model in study.models.items():
        need("data set", model.data, study.data, "models", name, "data")
        for other in model.sample:
            need("model", other, study.models, "models", name, "sample")
            if study.models[other].data != model.data:
                error = UserError(
                    f"'{other}' is fitted on another data set", "Use `subset` instead."
                )
                raise study.origin.blame(error, "models", name, "sample")
    for name, grid in study.grids.items():
        need("model", grid.like, study.models, "grids", name, "like")
        if not study.models[grid.like].treatment:
            cause = f"the grid '{name}' follows the treatment of '{grid.like}', which has none"
            error = UserError(cause, "Give that model a `treatment`.")
            raise study.origin.blame(error, "grids", name, "like")
    for name, table in study.tables.items():
        for member in table.models:
            need("model", member, study.models, "tables", name, "models")
