"""The search for what does give the printed digits, from the cheapest causes to the dearest."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from asprinted.errors import UserError
from asprinted.formula.row_functions import as_float
from asprinted.numbers import Numbers
from asprinted.study.study import Study
from asprinted.verdicts.explain import causes, data_causes, readings
from asprinted.verdicts.explain.columns import PrintedGroup, PrintedStudy, Subject
from asprinted.verdicts.explain.evidence import Evidence, weigh, weigh_rounding
from asprinted.verdicts.explain.explanation import Cause, Explanation, explanations
from asprinted.verdicts.explain.readings import Reading
from asprinted.verdicts.explain.recomputed import DataSets, Recomputed, members_of
from asprinted.verdicts.explain.refits import Refits
from asprinted.verdicts.read.printed import Entry

THROUGH_A_FLOAT = Cause(
    "our figure in single precision (as in a table kept in Stata's floats)",
    ("`accept: Stored as a float before it was rounded.` beside the printed figure",),
    1,
)


def explain(
    study: Study,
    build: Callable[[Study], DataSets],
    wrong: Sequence[Entry],
    right: Sequence[Entry],
    numbers: Numbers,
) -> dict[Entry, Explanation]:
    """Find the causes that give the `wrong` numbers and keep the `right` ones. `build` makes the
    data sets of the study, or of a variant of it.
    """
    search = _Search(study, build, PrintedStudy(study, wrong, right), numbers)
    search.other_readings()
    search.other_data()
    search.other_descriptions()
    search.other_fits()
    search.other_members()
    return search.found


class _Search:
    """Each stage looks at the mismatches for which those before it found no sure cause."""

    def __init__(
        self,
        study: Study,
        build: Callable[[Study], DataSets],
        printed: PrintedStudy,
        numbers: Numbers,
    ) -> None:
        self.study, self.build, self.printed, self.numbers = study, build, printed, numbers
        self.data = build(study)
        self.found: dict[Entry, Explanation] = {}
        self.settled: set[Entry] = set()
        # The causes that fit each model, which its families may then have had too.
        self.of_models: dict[str, list[Cause]] = {}

    def other_readings(self) -> None:
        """Try each figure as another of our numbers, in its column and then in its table."""
        for models in self.printed.tables():
            fits = {
                column: self._fitting(column, readings.in_brackets(column, self.numbers))
                for column in self._open(self.printed.columns(models))
            }
            self._keep(explanations(fits))
        computed = Recomputed(self.study, self.data)
        for table in self._open(self.printed.exhibits()):
            self._try(table, readings.habits(table, self.numbers, computed))
            stored = THROUGH_A_FLOAT, lambda at: float(as_float(np.array(self.numbers[at])))
            self._try(table.without(self.settled), [stored], is_rounding=True)

    def other_data(self) -> None:
        """Try the whole study with its data made otherwise."""
        whole = self.printed.of("the study", self.printed.subjects)
        for cause, study, is_rounding in data_causes.of_the_data(self.study):
            for figures in self._open([whole]):
                self._try(figures, [(cause, Recomputed(study, self.build(study)))], is_rounding)

    def other_descriptions(self) -> None:
        """Try each descriptive table with other tests, weights and rules."""
        for name, keys in self.study.descriptives.items():
            for table in self._open(
                [self.printed.of("this table", [Subject("descriptive", name)])]
            ):
                self._recompute(table, data_causes.of_a_description(self.study, keys))

    def other_fits(self) -> None:
        """Refit each model that has a mismatch, table by table. No column is searched twice."""
        searched: set[str] = set()
        for models in self.printed.tables():
            columns = self._open(self.printed.columns([m for m in models if m not in searched]))
            fits = Refits(self.study, self.data, models, self.numbers).fits(columns)
            self._keep(explanations(fits))
            for column, own in fits.items():
                self.of_models.setdefault(column.model, []).extend(own)
                if self.settled.issuperset(column.wrong):
                    searched.add(column.model)

    def other_members(self) -> None:
        """Try each family and combination with all its models changed alike: by the commonest
        errors, and by what fits those that are printed. Their own figures count too.
        """
        for subject in self.printed.wrong:
            if subject.kind in ("family", "combination") and self._open(
                [self.printed.of("", [subject])]
            ):
                members = members_of(self.study, subject)
                fitting = (cause for name in members for cause in self.of_models.get(name, ()))
                tried = dict.fromkeys([*causes.commonest_errors(), *fitting])
                subjects = [subject, *(Subject("model", name) for name in members)]
                figures = self.printed.of(f"this {subject.kind} and its models", subjects)
                self._recompute(figures, tried)

    def _open(self, groups: Iterable[PrintedGroup]) -> list[PrintedGroup]:
        return [own for figures in groups if (own := figures.without(self.settled)).wrong]

    def _recompute(self, figures: PrintedGroup, tried: Iterable[Cause]) -> None:
        self._try(figures, ((cause, Recomputed(self.study, self.data, cause)) for cause in tried))

    def _try(
        self, figures: PrintedGroup, tried: Iterable[Reading], is_rounding: bool = False
    ) -> None:
        """Name the best cause, and then the best for the figures that it leaves, and so on."""
        fitting = self._fitting(figures, tried, is_rounding)
        while named := explanations({figures: fitting}):
            self._keep(named)
            fitting = {c: own for c, own in fitting.items() if named.keys().isdisjoint(own.gives)}

    def _fitting(
        self, figures: PrintedGroup, tried: Iterable[Reading], is_rounding: bool = False
    ) -> dict[Cause, Evidence]:
        found = {}
        for cause, lookup in tried:
            with suppress(UserError):  # The cause does not apply.
                if own := (weigh_rounding if is_rounding else weigh)(figures, lookup, self.numbers):
                    found[cause] = own
        return found

    def _keep(self, named: Mapping[Entry, Explanation]) -> None:
        """A sure cause stands. Of two that are only possible, the better does."""
        for entry, new in named.items():
            old = self.found.get(entry)
            if old is None or (not old.is_sure and new.merit > old.merit):
                self.found[entry] = new
            if new.is_sure:
                self.settled.add(entry)
