"""The steps that rename, choose and combine columns."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from asprinted.columns.values import as_numbers
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError, listing
from asprinted.study.datasets import Components, Drop, Keep, Rename
from asprinted.wording import counted, in_words, percent


def rename(data: Dataset, step: Rename) -> Dataset:
    """Give columns new names, which their labels follow."""
    data.require(step.rename)
    uses = Counter(step.rename.get(name, name) for name in data.names)
    if taken := [name for name, count in uses.items() if count > 1]:
        cause = f"two columns would be called '{taken[0]}'"
        raise UserError(cause, "Drop one of them first, or choose another name.", about=taken[0])
    event = "Rename " + listing(f"{old} to {new}" for old, new in step.rename.items())
    return _renamed(data, event, lambda name: step.rename.get(name, name))


def keep(data: Dataset, step: Keep) -> Dataset:
    """Keep only the named columns."""
    data.require(step.keep)
    event = f"Keep the columns {listing(step.keep)}"
    return _renamed(data, event, lambda name: name if name in step.keep else None)


def drop(data: Dataset, step: Drop) -> Dataset:
    """Drop the named columns."""
    data.require(step.drop)
    event = f"Drop the columns {listing(step.drop)}"
    return _renamed(data, event, lambda name: None if name in step.drop else name)


def _renamed(data: Dataset, event: str, new_name: Callable[[str], str | None]) -> Dataset:
    frame = data.frame[list(filter(new_name, data.frame.columns))].rename(columns=new_name)
    unread = filter(None, map(new_name, data.facts.unread))
    return data.after(event, frame, unread=unread, labels=data.labels_under(new_name))


def components(data: Dataset, step: Components) -> Dataset:
    """Add the first principal component of each list of standardised columns, on complete rows.

    It matches Stata's `pca` and R's `prcomp(scale. = TRUE)`, with the first loading positive.
    """
    from statsmodels.multivariate.pca import PCA

    for name, sources in step.components.items():
        values = np.column_stack(list(map(as_numbers, data.columns(sources), sources)))
        complete = ~np.isnan(values).any(axis=1)
        known = values[complete]
        for source, column in zip(sources, known.T, strict=True):
            if not len(column) or not np.ptp(column):
                cause = f"'{source}' does not vary in the rows that have every column of '{name}'"
                raise UserError(cause, "Leave it out of the component.", about=source)
        scaled = (known - known.mean(axis=0)) / known.std(axis=0, ddof=1)
        found = PCA(scaled, min(2, len(sources)), standardize=False, normalize=False, method="eig")
        variances, axis = found.eigenvals / (len(known) - 1), found.eigenvecs[:, 0]
        if len(variances) > 1 and variances[0] - variances[1] < 1e-10:
            cause = f"'{name}' is not defined: two components explain as much as each other"
            raise UserError(cause, "Use rowmean() of the standardised columns.", about=name)
        loadings = axis * np.sign(axis[np.argmax(abs(axis) > 1e-12)])
        scores = np.full(len(values), np.nan)
        scores[complete] = scaled @ loadings
        gaps = f"; missing in {counted((~complete).sum(), 'row')}" if not complete.all() else ""
        share = percent(variances[0] / len(sources))
        event = (
            f"Make {name}, the first component of {in_words(sources)} ({share} of their variance"
        )
        data = data.with_columns([f"{event}{gaps})"], {name: scores})
    return data
