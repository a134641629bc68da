"""The search for what does give the printed digits: causes alone, and then in pairs."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.formula.tree import variables
from asprinted.model.spec import Spec
from asprinted.numbers import Numbers
from asprinted.study.models import Model
from asprinted.study.study import Study
from asprinted.verdicts.explain import causes
from asprinted.verdicts.explain.causes import Cause
from asprinted.verdicts.explain.evidence import LEFT_OVER, Evidence, chance_of
from asprinted.verdicts.explain.trials import Lookup, Trials
from asprinted.verdicts.read.printed import Entry
from asprinted.verdicts.verdict import Explanation
from asprinted.wording import in_words

# A cause is named when chance would fit the digits less often than this many times its prior.
CREDIT = 4.0
UNLIKELY = 0.002
MOST_NAMED = 8
# Rows times causes tried, for one column.
MOST_WORK = 3e8
FREE_OF_VARIANCE = {
    "estimate",
    "nobs",
    "r2",
    "adj_r2",
    "within_r2",
    "pseudo_r2",
    "sigma",
    "rmse",
    "loglik",
    "aic",
    "bic",
    "outcome_mean",
    "outcome_sd",
}


@dataclass(frozen=True, eq=False)
class PrintedColumn:
    """The printed cells of one model under one of its errors. `wrong` are its mismatches, and
    `right` are all the model's cells that match.
    """

    model: str
    label: str
    wrong: tuple[Entry, ...]
    right: tuple[Entry, ...]


Fits = dict[PrintedColumn, dict[str, tuple[Cause, Evidence]]]


def explain(
    study: Study,
    data: Callable[[str], Dataset],
    wrong: Sequence[Entry],
    right: Sequence[Entry],
    numbers: Numbers,
) -> dict[Entry, Explanation]:
    """Find, table by table, the causes that give the `wrong` numbers and keep the `right` ones."""
    found: dict[Entry, Explanation] = {}
    for models in _tables(study):
        columns = list(_columns(study, models, [e for e in wrong if e not in found], right))
        search = Search(study, data, models, numbers)
        fits: Fits = {column: search.fitting(column, paired=False) for column in columns}
        for column in [column for column in columns if not _settled(column, fits)]:
            fits[column] |= search.fitting(column, paired=True)
        for column in columns:
            found |= _explanations(column, fits)
    return found


def _tables(study: Study) -> list[Sequence[str]]:
    """Models that are in no table are taken together."""
    tables = [table.models for table in study.tables.values()]
    return [*tables, [name for name in study.models if not any(name in table for table in tables)]]


def _columns(
    study: Study, models: Sequence[str], wrong: Sequence[Entry], right: Sequence[Entry]
) -> Iterator[PrintedColumn]:
    for model in dict.fromkeys(models):
        errors = study.models[model].se
        matching = tuple(entry for entry in right if entry.address.model == model)
        for se in errors:
            labels = (se.label, "") if se is errors[0] else (se.label,)
            if own := tuple(
                e for e in wrong if e.address.model == model and e.address.se in labels
            ):
                yield PrintedColumn(model, se.label, own, matching)


@dataclass(frozen=True)
class Search:
    """The search for causes among the `models` of one table."""

    study: Study
    data: Callable[[str], Dataset]
    models: Sequence[str]
    numbers: Numbers

    def spec(self, model: str) -> Spec:
        """Make a model's specification as the study declares it."""
        return Spec.in_study(self.study, model)

    def fitting(self, column: PrintedColumn, paired: bool) -> dict[str, tuple[Cause, Evidence]]:
        """Find the causes that fit a column and break none of its model's matches, by
        their words.
        """
        keys = self.study.models[column.model]
        trials = Trials(self.data(keys.data), self.spec(column.model), keys.analyses)
        found = {}
        for cause in itertools.islice(
            self._causes(column, trials, paired),
            max(60, int(MOST_WORK / len(trials.declared.sample))),
        ):
            try:
                evidence = self._evidence(column, trials.under(cause, column.label))
            except UserError:
                continue  # The cause does not apply to this model.
            if evidence:
                found[cause.words] = cause, evidence
        return found

    def _causes(self, column: PrintedColumn, trials: Trials, paired: bool) -> Iterator[Cause]:
        spec, keys = trials.spec, self.study.models[column.model]
        alike = [model for model in self.study.models.values() if model.data == keys.data]
        neighbours = {
            name: self.spec(name)
            for name in self.models
            if name != column.model
            and self.study.models[name].data == keys.data
            and self.study.models[name].subset == keys.subset
        }
        weights = list(dict.fromkeys(model.weights.column for model in alike if model.weights))
        refits = list(causes.other_fits(spec, neighbours, weights))
        declared = next(se for se in spec.se if se.label == column.label)
        named = _grouping_columns(alike)
        errors = causes.other_errors(trials.declared, declared, named)
        if not paired:
            yield from errors if self._could_fit(column, trials, Cause("", (), 1)) else ()
            yield from refits
            return
        for refit in refits:
            if self._could_fit(column, trials, refit):
                yield from (refit & other for other in errors)
        yield from (
            a & b for a, b in itertools.combinations(refits, 2) if not a.keys.keys() & b.keys.keys()
        )
        if self._could_fit(column, trials, Cause("", (), 1)):
            yield from causes.two_way(trials.declared, named)
            kinds = (c for c in errors if c.se and c.se.small is None and c.prior > UNLIKELY)
            yield from (other for cause in kinds for other in causes.small_sample(cause))

    def _could_fit(self, column: PrintedColumn, trials: Trials, cause: Cause) -> bool:
        """Whether the cells that no variance can mend come out right on the cause's fit."""

        def misses(entries: Iterable[Entry]) -> int:
            fixed = (
                e
                for e in entries
                if e.address.statistic in FREE_OF_VARIANCE and e.address.analysis in ("coef", "fit")
            )
            return sum(
                not e.printed.matches(value)
                for e in fixed
                if (value := lookup(e.address)) is not None
            )

        try:
            lookup = trials.under(cause, column.label)
        except UserError:
            return False
        return not misses(column.right) and misses(column.wrong) <= LEFT_OVER * len(column.wrong)

    def _evidence(self, column: PrintedColumn, lookup: Lookup) -> Evidence | None:
        gives, missed, kept = [], 0, 0
        cells = [(entry, False) for entry in column.wrong] + [
            (entry, True) for entry in column.right
        ]
        # The cheap cells come first, since most causes fail at once.
        for entry, matched in sorted(cells, key=lambda cell: _cost(cell[0])):
            ours, value = self.numbers[entry.address], lookup(entry.address)
            moved = value is not None and not math.isclose(value, ours, rel_tol=1e-10)
            fits = entry.printed.matches(value) if value is not None and moved else matched
            if not fits and (matched or (missed := missed + 1) > LEFT_OVER * len(column.wrong)):
                return None
            if fits and not matched:
                gives.append(entry)
            elif matched and moved:
                kept += 1
        return Evidence(
            tuple(gives),
            len(gives) + missed + kept,
            kept,
            chance_of(gives, missed, kept, self.numbers),
        )


def _cost(entry: Entry) -> tuple[bool, bool]:
    at = entry.address
    return at.analysis not in ("coef", "fit"), at.statistic not in FREE_OF_VARIANCE


def _grouping_columns(models: Iterable[Model]) -> list[str]:
    names: list[str | None] = []
    for model in models:
        names += [
            model.panel.unit,
            model.panel.time,
            *(name for se in model.se for name in se.columns),
        ]
        names += variables(
            *(node for effect in model.parsed.fixed_effects for node in effect.groups)
        )
    return list(dict.fromkeys(filter(None, names)))


def _support(words: str, fits: Fits) -> list[Evidence]:
    return [found[words][1] for found in fits.values() if words in found]


def _is_credible(column: PrintedColumn, words: str, fits: Fits) -> bool:
    """On the column's own digits, or on those of all the table's columns that the cause fits."""
    cause, own = fits[column][words]
    support = _support(words, fits)
    together = sum(one.chance for one in support) + math.log(math.comb(len(fits), len(support)))
    return min(own.chance, together) <= math.log(CREDIT * cause.prior)


def _settled(column: PrintedColumn, fits: Fits) -> bool:
    return any(
        len(evidence.gives) == len(column.wrong) and _is_credible(column, words, fits)
        for words, (_, evidence) in fits[column].items()
    )


def _explanations(column: PrintedColumn, fits: Fits) -> dict[Entry, Explanation]:
    def merit(words: str) -> tuple[int, int, float]:
        cause, own = fits[column][words]
        return len(own.gives), sum(len(one.gives) for one in _support(words, fits)), cause.prior

    ranked = sorted(fits[column], key=merit, reverse=True)
    best = next((words for words in ranked if _is_credible(column, words, fits)), None)
    if best is None:
        return {}
    (cause, own), support = fits[column][best], _support(best, fits)
    moved, before = sum(one.moved for one in support), sum(one.matched_before for one in support)
    gives = sum(len(one.gives) for one in support)
    scope = f"{len(support)} columns" if len(support) > 1 else "this column"
    lines = " and ".join(f"`{line}`" for line in cause.yaml)
    reason = (
        f"Using {best} gives {gives + before} of {moved} figures that it moves in {scope};"
        f" as declared, {before} of {moved}. To adopt it, write {lines}."
    )
    rivals = [
        words
        for words in ranked
        if words != best and set(fits[column][words][1].gives) >= set(own.gives)
    ]
    if rivals:
        if len(rivals) > MOST_NAMED:
            rivals[MOST_NAMED:] = [f"{len(rivals) - MOST_NAMED} more"]
        reason += f" This column's digits cannot tell it from {in_words(rivals, 'or')}."
    return dict.fromkeys(own.gives, Explanation(reason=reason, cells=gives))
