"""A pasted table of models, with its models in columns or its outcomes in rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from asprinted.errors import UserError, listing, nearest
from asprinted.study.tables import ExtraRow, Table
from asprinted.table_statistics import Spot
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.outline import Outline, RowGroup
from asprinted.verdicts.read.placing.columns import ESTIMATES, ColumnRole, words_of
from asprinted.verdicts.read.placing.labelled_rows import stacked
from asprinted.verdicts.read.placing.ledger import CellPlace, Ledger
from asprinted.verdicts.read.placing.sections import Matcher, Section, regrouped
from asprinted.verdicts.read.placing.stack import StackReader
from asprinted.verdicts.read.placing.terms import Subject, Terms
from asprinted.verdicts.read.scanned import Cells
from asprinted.verdicts.read.spellings import normal
from asprinted.verdicts.read.vocabulary import ADJUSTMENTS, OF_AN_EFFECT, named_in, statistic_called

Models = Sequence[str | None]
# What a cell is about and what its column holds, or why that is not known.
Target = tuple[Subject, ColumnRole] | str
TYPED = "The study types this row as text, so there is no number to check it against."


@dataclass
class ModelTable:
    """This places the figures of a file at the numbers of the study's table."""

    outline: Outline
    matcher: Matcher
    stacks: StackReader
    taken: set[tuple[int, int]] = field(default_factory=set)
    last_row: Models = ()

    @property
    def keys(self) -> Table:
        """The table's keys."""
        return self.matcher.keys

    @property
    def terms(self) -> Terms:
        """What finds terms by their labels."""
        return self.matcher.terms

    @property
    def ledger(self) -> Ledger:
        """The account of the file's figures."""
        return self.matcher.ledger

    def place(self) -> None:
        """Enter every figure of the file in the ledger."""
        headings: list[str] = []
        beneath = {
            name
            for heading in [None, *self.keys.columns]
            for _, *below in self.keys.stacks(heading)
            for name in below
        }
        parts = [stacked(part, beneath, self._is_name) for part in self.outline.parts]
        for section in self.matcher.sections(parts):
            part = section.part
            # A table that is split by its columns names its rows again.
            if part.headings != headings:
                self.taken, headings = set(), part.headings
            for group in filter(None, [part.sizes, *part.groups]):
                at = CellPlace.of(part, group)
                if self._is_typed(group.labels[0]):
                    self.ledger.leave(group.figures, at, TYPED, accept="It is text.")
                elif section.problem:
                    self.ledger.leave(group.figures, at, section.problem)
                else:
                    self._place_group(section, group)

    def _is_name(self, label: str) -> bool:
        if self.keys.layout == "rows":
            return any(label in self.matcher.names(model) for model in self.keys.models)
        return any(self.terms.is_exact(model, label) for model in self.keys.models)

    def _is_typed(self, label: str) -> bool:
        typed = (normal(row.label) for row in self.keys.rows if row.text)
        return normal(label) in typed or label.startswith("Reference level of ")

    def _place_group(self, section: Section, group: RowGroup) -> None:
        part, first = section.part, None
        for reading in _readings(group):
            targets = self._targets(section, reading)
            first = first or targets
            if not all(isinstance(target, str) for target in targets):
                break
        else:
            reading, targets = group, first or []
        try:
            stacks = self._stacks(section, reading, targets)
        except UserError as error:
            reasons = [target for target in targets if isinstance(target, str)]
            reason = reasons[0] if reasons and len(reasons) == len(targets) else error.cause
            self.ledger.leave(reading.figures, CellPlace.of(part, reading), reason)
            return
        for index, figures in stacks.items():
            if index < 0:
                at = CellPlace.of(part, reading, -index - 1)
                self.ledger.leave(
                    figures, at._replace(heading=words_of(at.heading)), "Its column is of no model."
                )
                continue
            at, target = CellPlace.of(part, reading, section.roles[index].place), targets[index]
            at = at._replace(heading=words_of(at.heading))
            if self._is_typed(at.heading):
                self.ledger.leave(figures, at, TYPED, accept="It is text.")
            elif isinstance(target, str):
                self.ledger.leave(figures, at, target)
            else:
                self.stacks.place(*target, figures, at)

    def _stacks(
        self, section: Section, group: RowGroup, targets: Sequence[Target]
    ) -> dict[int, list[PrintedFigure]]:
        """Gather each column's figures, by the index of its role. Other columns count from −1."""
        found: dict[int, list[PrintedFigure]] = {}
        by_place = {role.place: index for index, role in enumerate(section.roles)}
        for depth, cells in enumerate(group.rows):
            if group.aligned and not section.is_loose:
                pairs = [
                    (by_place.get(place, -place - 1), cell) for place, cell in enumerate(cells)
                ]
            else:
                cells = [c for c in cells if c] if group.aligned else regrouped(cells, self.keys)
                pairs = self._lined_up(cells, targets, list(found) if depth else None)
            for index, cell in pairs:
                if cell:
                    found.setdefault(index, []).extend(cell)
        return found

    def _lined_up(
        self, cells: Cells, targets: Sequence[Target], above: list[int] | None
    ) -> list[tuple[int, list[PrintedFigure]]]:
        """Text has no empty cells, so its figures go to the columns that have such a number."""
        if len(cells) >= len(targets) and not any(cells[len(targets) :]):
            return list(enumerate(cells))
        known = {i: t for i, t in enumerate(targets) if not isinstance(t, str)}
        having = [i for i, target in known.items() if self.stacks.has_number(*target)]
        estimates = [i for i in above or () if i in known and known[i][1].top in ESTIMATES]
        filled = [cell for cell in cells if cell]
        for candidates in (having,) if above is None else (above, estimates):
            if len(candidates) == len(filled):
                return list(zip(candidates, filled, strict=True))
        raise UserError(
            f"The row has figures in {len(filled)} columns, where the table has {len(having)} with"
            " such a number. Mark its empty cells with a dash, or list a model for each column."
        )

    def _targets(self, section: Section, group: RowGroup) -> list[Target]:
        if combined := self._combined(section, group):
            return combined
        if self.keys.layout == "columns":
            return [self._in_column(section, group, role) for role in section.roles]
        if (models := self._row_called(section, group)) is not None:
            self.last_row = models
            return [self._in_row(section, models[role.position], role) for role in section.roles]
        return [self._beneath_rows(section, group, role) for role in section.roles]

    def _combined(self, section: Section, group: RowGroup) -> list[Target]:
        """A combination's row has a cell in the last column of its models."""
        labels = set(map(normal, group.labels))
        row: ExtraRow | None = next(
            (r for r in self.keys.rows if r.combination and normal(r.label) in labels), None
        )
        if row is None:
            return []
        spots, panel = self.stacks.statistics.combinations(row), section.panel
        if panel is None and self.last_row:
            panel = next(
                i for i, own in enumerate(self.keys.arrangement) if self.last_row in own.rows
            )

        def target(role: ColumnRole) -> Target:
            name = spots.get(Spot(panel or 0, role.position)) or spots.get(
                Spot(None, role.position)
            )
            effects = self.terms.directory.below(name, "combination", "") if name else []
            arms = [self.terms.find(model, [role.term]) for model in self.keys.models]
            own = [term for term in effects if any(arm and term.endswith(arm.term) for arm in arms)]
            if not name or len(own or effects) != 1:
                return f"The row '{row.label}' has no one combined effect in this column."
            return Subject(name, (own or effects)[0], "combination"), role

        return list(map(target, section.roles))

    def _in_column(self, section: Section, group: RowGroup, role: ColumnRole) -> Target:
        model, label = section.models[role.position], group.labels[0]
        named = self._statistic_row(model, group)
        under_titles = (f"{group.title}{between}{label}" for between in ("/", ": ") if group.title)
        subject = self.terms.find(model, [*under_titles, *group.labels])
        # A variable called n is not the number of observations, unless it is spelt just so.
        if subject and (not named or self.terms.is_exact(model, label) or group.rows[1:]):
            return subject, role
        if named:
            return Subject(model, named[1]), role._replace(statistics=named[0])
        if any(self.terms.find(other, group.labels) for other in section.models):
            return (
                f"The model '{model}' has no term '{label}'. Check the order of the table's models."
            )
        if any(normal(label) in map(normal, self.matcher.names(m)) for m in self.keys.models):
            return f"'{label}' is an outcome. Write `layout: rows`, or give the table `columns`."
        return (
            f"No term or statistic is called '{label}'; the nearest are"
            f" {self.terms.nearest(section.models, label)}. Give a term that label under `labels`,"
            " or take the row from an analysis under `rows`."
        )

    def _statistic_row(self, model: str, group: RowGroup) -> tuple[tuple[str, ...], str] | None:
        """Give the statistics that a row's label names, and the first stage that it is of."""
        for label in group.labels:
            lead, _, stage = label.partition(": ")
            if statistic_called(lead) == "first_stage_f" and (
                own := self.terms.find(model, [stage])
            ):
                return ("first_stage_f",), own.term
            before, statistics, aside = named_in(label)
            if (
                statistics
                and not before
                and not aside
                and statistics[0] not in (*OF_AN_EFFECT, *ESTIMATES)
            ):
                return statistics, ""
            if self.terms.directory.has(model, "fit", "", "", label):
                return (label,), ""
        return None

    @cached_property
    def _row_names(self) -> dict[tuple[int, int], list[set[str]]]:
        """For each row of the study's table, its whole names and then its partial ones."""
        found = {}
        for index, panel in enumerate(self.keys.arrangement):
            for place, (row, headers) in enumerate(
                zip(panel.rows, self.keys.row_names(index), strict=True)
            ):
                names = [self.matcher.names(model) for model in row if model]
                outcomes = " / ".join(dict.fromkeys(own[0] for own in names))
                header = ", ".join(filter(None, headers))
                partial = [outcomes, header, *(name for own in names for name in own)]
                found[index, place] = [
                    {normal(f"{outcomes}, {header}")},
                    set(map(normal, partial)) - {""},
                ]
        return found

    def _row_called(self, section: Section, group: RowGroup) -> Models | None:
        """Of rows with one name, as in several panels, take the first that is still free."""
        rows = [spot for spot in self._row_names if section.panel in (None, spot[0])]
        for label in group.labels:
            for key in (normal(re.sub(r"^\(\d+\) ", "", label)), normal(label)):
                for rank in (0, 1):
                    if fitting := [spot for spot in rows if key in self._row_names[spot][rank]]:
                        numbered = re.match(r"\((\d+)\) ", label)
                        own = [
                            spot for spot in fitting if numbered and spot[1] + 1 == int(numbered[1])
                        ]
                        spot = next(
                            (s for s in own or fitting if s not in self.taken), (own or fitting)[-1]
                        )
                        self.taken.add(spot)
                        return self.keys.arrangement[spot[0]].rows[spot[1]]
        return None

    def _in_row(self, section: Section, model: str | None, role: ColumnRole) -> Target:
        if model is None:
            return "The table has no model for this outcome in this column."
        if role.term:
            subject = self.terms.find(model, [role.term])
            return (subject, role) if subject else f"The model '{model}' has no term '{role.term}'."
        heading = words_of(section.part.heading(role.place))
        if stage := self._statistic_row(model, RowGroup([heading], 0, [])):
            return Subject(model, stage[1]), role._replace(statistics=role.statistics or stage[0])
        terms, top = self.terms.of_interest(model), self.stacks.top(role)
        if top not in (*ESTIMATES, *OF_AN_EFFECT, *ADJUSTMENTS):
            return Subject(model), role
        rivals = [
            r
            for r in section.roles
            if r.position == role.position and r.top == role.top and r.error == role.error
        ]
        if len(terms) == 1 and len(rivals) == 1:
            return Subject(model, terms[0]), role
        if top in ADJUSTMENTS and len(rivals) == 1:
            return Subject(model), role
        return (
            f"The heading '{heading}' names no term or statistic; the nearest are"
            f" {self.terms.nearest([model], heading)}. Give a term that label under `labels`, or"
            " name the one that is shown under `keep`."
        )

    def _beneath_rows(self, section: Section, group: RowGroup, role: ColumnRole) -> Target:
        """A row such as Observations at the foot is of every model in its column."""
        label = group.labels[0]
        named = self._statistic_row(self.keys.models[0], group)
        if not named:
            known = {name for model in self.keys.models for name in self.matcher.names(model)[:1]}
            known |= {name for row in self.keys.headers for name in row if name}
            close = listing(nearest(label, known, 3) or sorted(known), 5)
            return (
                f"No outcome of the table is called '{label}'; the nearest are {close}. Give the"
                " outcome that label under `labels`, or name the rows under `headers`."
            )
        role = role._replace(statistics=named[0])
        panels = [own for i, own in enumerate(self.keys.arrangement) if section.panel in (None, i)]
        rows = [row for panel in panels for row in panel.rows]
        models = [row[role.position] for row in rows]
        statistics = self.stacks.statistics
        values = {
            statistics.numbers[at]
            for m in models
            if m
            for at in statistics.addresses(role.top, m)[:1]
        }
        if len(values) > 1 or not any(models):
            return f"The models of this column differ in '{label}', and the row names none of them."
        return Subject(next(filter(None, reversed(models)))), role


def _readings(group: RowGroup) -> Iterator[RowGroup]:
    """In a line of text, a label may itself end in numbers."""
    yield group
    first, *others = group.rows
    for count in range(1, 0 if group.aligned else len(first)):
        words = " ".join(str(figure) for cell in first[:count] for figure in cell)
        own = f"{group.labels[0]} {words}".strip()
        labels = [label.replace(group.labels[0], own, 1) for label in group.labels]
        yield replace(group, labels=labels, rows=[first[count:], *others])
