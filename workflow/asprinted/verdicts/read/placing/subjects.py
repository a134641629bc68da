"""What each cell of a pasted table of models is about, from the labels of its row and column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from asprinted.study.standard_errors import ByClusters
from asprinted.study.tables import ExtraRow, Table
from asprinted.table_statistics import Spot
from asprinted.verdicts.read.outline import RowGroup, words_of
from asprinted.verdicts.read.placing.columns import ESTIMATES, ColumnRole
from asprinted.verdicts.read.placing.panels import MatchedPart
from asprinted.verdicts.read.placing.readings import top_of
from asprinted.verdicts.read.placing.terms import CellSubject, Terms
from asprinted.verdicts.read.spellings import likely_names, normal
from asprinted.verdicts.read.vocabulary import ADJUSTMENTS, OF_AN_EFFECT, named_in, statistic_called

# What a cell is about and what its column holds, or why that is not known.
Target = tuple[CellSubject, ColumnRole] | str
# A panel's place in the table, and a row's in the panel.
RowPlace = tuple[int, int]
ROW_NUMBER = re.compile(r"\((\d+)\) ")


@dataclass
class Subjects:
    """This finds the subjects of a table's rows, which it is given in order.

    In the `rows` layout, `taken` are the study's rows that those under these `headings` have named.
    """

    keys: Table
    terms: Terms
    headings: Sequence[str] = ()
    taken: list[RowPlace] = field(default_factory=list)

    def of_row(self, own: MatchedPart, group: RowGroup) -> list[Target]:
        """Give a target for each of the part's columns."""
        labels = set(map(normal, group.labels))
        for row in self.keys.rows:
            if row.combination and normal(row.label) in labels:
                return [self._combination(own, row, role) for role in own.roles]
        if self.keys.layout == "columns":
            return [self._in_column(own, group, role) for role in own.roles]
        if (place := self._row_called(own, group)) is None:
            return [self._of_whole_column(own, group, role) for role in own.roles]
        models = self._rows[place]
        return [self._in_row(own, models[role.position], role) for role in own.roles]

    def _combination(self, own: MatchedPart, row: ExtraRow, role: ColumnRole) -> Target:
        spots = self.terms.statistics.combinations(row)
        panel = self.taken[-1][0] if own.panel is None and self.taken else own.panel or 0
        name = spots.get(Spot(panel, role.position)) or spots.get(Spot(None, role.position), "")
        effects = self.terms.directory.below(name, "combination", "")
        arms = filter(None, (self.terms.find(model, [role.term]) for model in self.keys.models))
        fitting = {arm.term for arm in arms} & set(effects) or set(effects)
        if len(fitting) != 1:
            return f"The row '{row.label}' has no one combined effect in this column."
        return CellSubject(name, fitting.pop(), "combination"), role

    def _statistic(self, model: str, labels: Sequence[str], role: ColumnRole) -> Target | None:
        """Find the statistic of the model as a whole that a label names."""
        for label in labels:
            lead, _, term = label.partition(": ")
            stage = self.terms.find(model, [term])
            if stage and statistic_called(lead) == "first_stage_f":
                return stage, role._replace(statistics=("first_stage_f",))
            before, names, aside = named_in(label)
            if self.terms.directory.has(model, "fit", "", "", label):
                return CellSubject(model), role._replace(statistics=(label,))
            if names and not (before or aside) and names[0] not in (*OF_AN_EFFECT, *ESTIMATES):
                return CellSubject(model), role._replace(statistics=names)
            if own := self._count_called(model, label):
                return CellSubject(model), role._replace(statistics=(own,))
        return None

    def _count_called(self, model: str, label: str) -> str | None:
        """Find a count named after its variable: Number of firm, Number of clusters (firm)."""
        keys = self.terms.statistics.study.models[model]
        before, names, aside = named_in(label)
        ways = keys.se[0].by if isinstance(keys.se[0], ByClusters) else ()
        if names == ("clusters",) and not before and aside in ways:
            return f"clusters_{ways.index(aside) + 1}" if ways[1:] else "clusters"
        first_effect = re.findall(r"\|\s*(\w+)", keys.formula)[:1]
        counts = [f"Number of {name}" for name in (keys.panel.unit, *first_effect)]
        return "units" if label in counts else None

    def _in_column(self, own: MatchedPart, group: RowGroup, role: ColumnRole) -> Target:
        model, label = own.models[role.position], group.labels[0]
        statistic = self._statistic(model, group.labels, role)
        under_title = [f"{group.title}/{label}", f"{group.title}: {label}"] if group.title else []
        under_title += [f"{role.term}: {label}"] if role.term else []  # A column of one equation.
        subject = self.terms.find(model, [*under_title, *group.labels])
        # N is not a variable called n, unless errors stand beneath it.
        if subject and (not statistic or self.terms.is_exact(model, label) or group.rows[1:]):
            return subject, role
        if statistic:
            return statistic
        if any(self.terms.find(other, group.labels) for other in own.models):
            return f"The model '{model}' has no term '{label}'. Check the order of the models."
        if not label:
            return "Its row has no label. If a copy from a PDF broke the row, join its lines again."
        outcomes = (name for other in self.keys.models for name in self.terms.model_names(other))
        if normal(label) in map(normal, outcomes):
            return f"'{label}' is an outcome. Write `layout: rows`, or give the table `columns`."
        return (
            f"No term or statistic is called '{label}';"
            f" {self.terms.nearest(own.models, label)}. Give a term that label under `labels`, or"
            " take the row from an analysis under `rows`."
        )

    @cached_property
    def _rows(self) -> dict[RowPlace, Sequence[str | None]]:
        panels = enumerate(self.keys.arrangement)
        return {(i, place): row for i, panel in panels for place, row in enumerate(panel.rows)}

    @cached_property
    def _row_names(self) -> dict[RowPlace, list[str]]:
        """For each row of the study's table, its whole name and then its partial ones."""
        found = {}
        for index, panel in enumerate(self.keys.arrangement):
            for place, headers in enumerate(self.keys.row_names(index)):
                names = [self.terms.model_names(model) for model in panel.rows[place] if model]
                outcomes = " / ".join(dict.fromkeys(own[0] for own in names))
                header = ", ".join(filter(None, headers))
                parts = [header or outcomes, outcomes, *(name for own in names for name in own)]
                found[index, place] = [f"{outcomes}, {header}", *parts]
        return found

    def _row_called(self, own: MatchedPart, group: RowGroup) -> RowPlace | None:
        """Of rows with one name, as in several panels, take the first that is still free."""
        if own.part.headings != self.headings:  # A table that is split names its rows again.
            self.headings, self.taken = own.part.headings, []
        rows = {at: names for at, names in self._row_names.items() if own.panel in (None, at[0])}
        for label in group.labels:
            number = ROW_NUMBER.match(label)
            keys = {normal(label), normal(label[number.end() if number else 0 :])}
            whole = [at for at, names in rows.items() if normal(names[0]) in keys]
            fitting = whole or [at for at, names in rows.items() if keys & set(map(normal, names))]
            fitting = [at for at in fitting if number and at[1] + 1 == int(number[1])] or fitting
            if fitting and label:
                self.taken.append(next((at for at in fitting if at not in self.taken), fitting[-1]))
                return self.taken[-1]
        return None

    def _in_row(self, own: MatchedPart, model: str | None, role: ColumnRole) -> Target:
        if model is None:
            return "The table has no model for this outcome in this column."
        if role.term:
            subject = self.terms.find(model, [role.term])
            return (subject, role) if subject else f"The model '{model}' has no term '{role.term}'."
        heading, top = words_of(own.part.heading(role.place)), top_of(role, self.keys)
        if not role.statistics and (statistic := self._statistic(model, [heading], role)):
            return statistic
        alike = (other for other in own.roles if other._replace(place=role.place, term="") == role)
        is_alone, terms = len(list(alike)) == 1, self.terms.of_interest(model)
        if not role.statistics:  # Another column may be headed as the estimate.
            others = (other for other in own.roles if other.position == role.position)
            is_alone &= not any(other.statistics and other.top in ESTIMATES for other in others)
        if top in (*ESTIMATES, *OF_AN_EFFECT, *ADJUSTMENTS) and is_alone and len(terms) == 1:
            return CellSubject(model, terms[0]), role
        if top not in (*ESTIMATES, *OF_AN_EFFECT) and (is_alone or top not in ADJUSTMENTS):
            return CellSubject(model), role
        return (
            f"The heading '{heading}' names no term or statistic;"
            f" {self.terms.nearest([model], heading)}. Give a term that label under `labels`, or"
            " name the one that is shown under `keep`."
        )

    def _of_whole_column(self, own: MatchedPart, group: RowGroup, role: ColumnRole) -> Target:
        """A row such as Observations at the foot is of every model in its column."""
        label, statistics = group.labels[0], self.terms.statistics
        places = [at for at in self._row_names if own.panel in (None, at[0])]
        models = [model for at in places if (model := self._rows[at][role.position])]
        found = self._statistic(models[-1], group.labels, role) if models else None
        if not isinstance(found, tuple):
            known = dict.fromkeys(self._row_names[at][1] for at in places)
            return (
                f"No outcome of the table is called '{label}';"
                f" {likely_names(label, known)}. Give the outcome that label"
                " under `labels`, or name the rows under `headers`."
            )
        addresses = (at for model in models for at in statistics.addresses(found[1].top, model)[:1])
        if len({statistics.numbers[at] for at in addresses}) > 1:
            return f"The models of this column differ in '{label}', and the row names none of them."
        return found
