"""The parts of a pasted table, each matched with a panel of the study's table and its columns."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from asprinted.errors import listing
from asprinted.formula.tree import plain
from asprinted.study.study import Study
from asprinted.study.tables import Table
from asprinted.verdicts.read.outline import Part
from asprinted.verdicts.read.placing import columns
from asprinted.verdicts.read.placing.columns import ESTIMATES, ColumnRole
from asprinted.verdicts.read.placing.ledger import Ledger
from asprinted.verdicts.read.placing.terms import Terms
from asprinted.verdicts.read.scanned import PANEL, Cells
from asprinted.verdicts.read.spellings import abbreviated, normal
from asprinted.verdicts.read.vocabulary import named_in
from asprinted.wording import counted


@dataclass
class Section:
    """A part of the file, with the study's `panel` that it is, if that is known.

    `roles` says what its columns hold. Where `is_loose`, they are the columns that the study
    declares, of which the file has fewer. `models` are those of the columns layout, by position.
    `problem` says why no figure can be placed.
    """

    part: Part
    panel: int | None = None
    roles: list[ColumnRole] = field(default_factory=list)
    models: Sequence[str] = ()
    is_loose: bool = False
    problem: str = ""


@dataclass(frozen=True)
class Matcher:
    """This matches the parts of a file with the table that has these `keys`."""

    study: Study
    keys: Table
    terms: Terms
    ledger: Ledger

    def sections(self, parts: Sequence[Part]) -> list[Section]:
        """Find each part's panel, and what each of its columns holds."""
        sections = self._with_panels(parts)
        if self.keys.layout == "rows":
            return list(map(self._with_outcomes_in_rows, sections))
        panels = self.keys.arrangement
        for panel in dict.fromkeys(section.panel for section in sections):
            models = self.keys.models if panel is None else panels[panel].models
            self._share_out([own for own in sections if own.panel == panel], models)
        return sections

    def names(self, model: str) -> list[str]:
        """List what a model's row or column may be called: by its outcome, or by its own name."""
        outcome = plain(self.study.models[model].parsed.outcome)
        return [self.terms.label(outcome), outcome, model]

    def _panel_called(self, title: str) -> int | None:
        def key(text: str) -> str:
            return normal(PANEL.sub("", text, count=1) if PANEL.match(text) else text) or normal(
                text
            )

        known = [key(name) for name in self.keys.panels]
        if title and known.count(key(title)) == 1:
            return known.index(key(title))
        return None

    def _with_panels(self, parts: Sequence[Part]) -> list[Section]:
        """A title is known by its words. Failing those, the parts are the panels in order."""
        sections: list[Section] = []
        for part in parts:
            panel = self._panel_called(part.title)
            for group in part.groups:
                titled = self._panel_called(group.title)
                panel = panel if titled is None else titled
                if group is part.groups[0] or panel != sections[-1].panel:
                    sizes = part.sizes if group is part.groups[0] else None
                    sections.append(Section(replace(part, groups=[], sizes=sizes), panel))
                sections[-1].part.groups.append(group)
        known = [section.panel for section in sections]
        is_in_order = all(panel in (None, index) for index, panel in enumerate(known))
        if len(sections) == len(self.keys.panels) and is_in_order:
            return [replace(own, panel=index) for index, own in enumerate(sections)]
        return sections

    def _readings(self, part: Part, is_term: Callable[[str], bool]) -> list[list[ColumnRole]]:
        """List the ways to count a part's columns: those with figures, less any that the study
        accepts as not placed, and with those that are only headed.
        """
        used = part.columns or list(range(_widest(part, self.keys)))
        kept = [
            place
            for place in used
            if not self.ledger.acceptance(
                part.heading(place), columns.words_of(part.heading(place))
            )
        ]
        headed = [p for p in range(len(part.headings)) if columns.column_number(part.heading(p))]
        ways = dict.fromkeys(tuple(way) for way in (used, kept, sorted({*used, *headed})) if way)
        leads = list(self.keys.columns)
        return [columns.read_headings(part, way, is_term, leads) for way in ways] or [[]]

    def _with_outcomes_in_rows(self, section: Section) -> Section:
        keys, part = self.keys, section.part
        width = len(keys.columns) or 1
        declared = columns.as_declared(keys, width, self.terms.of_interest(keys.models[0]))
        shows = [column.show for column in keys.columns.values()]

        def is_term(text: str) -> bool:
            exact = any(self.terms.is_exact(model, text) for model in keys.models)
            loose = not named_in(text).statistics or named_in(text).before
            return exact or bool(loose and any(self.terms.find(m, [text]) for m in keys.models))

        readings = self._readings(part, is_term)
        for roles in readings:
            walked = columns.in_order(roles, shows)
            is_headed = any(part.heading(role.place) for role in roles)
            if not keys.columns and is_headed:
                walked = [role._replace(position=0) for role in walked]
            fits = bool(walked) and walked[-1].position + 1 == width
            found = columns.by_heading(part, roles, keys) or (walked if fits else None)
            if found := found or columns.with_declared(roles, declared):
                return replace(section, roles=found)
        return self._unmatched(section, readings[0], declared, counted(width, "column"))

    def _share_out(self, sections: Sequence[Section], models: Sequence[str]) -> None:
        """Give models to the columns of parts that have them all, or that have them in turn."""
        names = {name for model in models for name in self.names(model)}
        names |= {name for row in self.keys.headers for name in row if name}
        declared = columns.as_declared(self.keys, len(models), ())
        readings = [self._readings(own.part, names.__contains__) for own in sections]
        walks = [[self._by_model(roles) for roles in ways] for ways in readings]
        widths = [_width(ways[0]) for ways in walks]
        numbers = [
            [columns.column_number(own.part.heading(role.place)) for role in ways[0]]
            for own, ways in zip(sections, readings, strict=True)
        ]
        is_split = len(sections) > 1 and set(itertools.chain(*numbers)) == set(
            range(1, len(models) + 1)
        )
        starts = [0, *itertools.accumulate(widths)]
        for index, own in enumerate(sections):
            whole = (walk for walk in walks[index] if _width(walk) == len(models))
            said = (columns.with_declared(roles, declared) for roles in readings[index])
            own.models = models
            if is_split:
                own.roles = [
                    r._replace(position=n - 1, term="")
                    for r, n in zip(readings[index][0], numbers[index], strict=True)
                    if n
                ]
            elif starts[-1] == len(models) and all(widths):
                own.roles, own.models = walks[index][0], models[starts[index] :][: widths[index]]
            elif roles := next(filter(None, itertools.chain(whole, said)), None):
                own.roles = roles
            elif named := self._by_name(own, walks[index][0], sections, models):
                own.roles, own.models = walks[index][0], named
            else:
                vars(own).update(
                    vars(
                        self._unmatched(
                            own, readings[index][0], declared, counted(len(models), "model")
                        )
                    )
                )

    def _by_model(self, roles: Sequence[ColumnRole]) -> list[ColumnRole]:
        """Part a table's columns among models, unless some model would be left with no estimate."""
        tops = [stack[0] for stack in self.keys.stacks()]
        if not any(role.statistics for role in roles) and len(roles) % len(tops) == 0:
            declared = columns.as_declared(self.keys, len(roles) // len(tops), ())
            return columns.with_declared([r._replace(term="") for r in roles], declared) or []
        walked = columns.in_order([role._replace(term="") for role in roles], ())
        estimated = {role.position for role in walked if role.top in ESTIMATES}
        return walked if len(estimated) == _width(walked) else []

    def _by_name(
        self,
        section: Section,
        roles: Sequence[ColumnRole],
        sections: Sequence[Section],
        models: Sequence[str],
    ) -> list[str]:
        """Find the models that a part's headings name, if each names one and no other part does."""
        headings = [
            columns.words_of(section.part.heading(r.place)) for r in roles if r.top in ESTIMATES
        ]
        every = [columns.words_of(text) for own in sections for text in own.part.headings]
        found = []
        for heading in headings:
            fitting = [
                m for m in models if heading in self.names(m) or abbreviated(heading, self.names(m))
            ]
            if len(fitting) != 1 or every.count(heading) > 1:
                return []
            found += fitting
        return found

    def _unmatched(
        self, section: Section, roles: Sequence[ColumnRole], declared: list[ColumnRole], wanted: str
    ) -> Section:
        part = section.part
        is_text = not part.columns
        if is_text or (
            len(roles) < len(declared)
            and self.keys.layout == "columns"
            and not any(r.statistics for r in roles)
        ):
            return replace(section, roles=declared, is_loose=True)
        headings = listing(filter(None, (part.heading(role.place) for role in roles)), 8)
        headings = headings and f" ({headings})"
        problem = (
            f"The file has {counted(len(roles), 'column')} of figures here{headings},"
            f" which do not fit the table's {wanted}. List a model for each column, say under"
            " `beside` what has a column of its own, or name a column's heading under `accept`."
        )
        return replace(section, problem=problem)


def _width(roles: Sequence[ColumnRole]) -> int:
    return roles[-1].position + 1 if roles else 0


def _widest(part: Part, keys: Table) -> int:
    """Count the columns of a part that was copied as text, by its fullest row."""
    return max(
        len(regrouped(group.rows[0], keys)) - _counts_in_label(group.rows[0])
        for group in part.groups
    )


def _counts_in_label(cells: Cells) -> int:
    """Count the whole numbers that open a row of decimals, which may be the end of its label."""
    whole = [bool(cell) and cell[0].numbers[0].isdecimal() for cell in cells]
    return 0 if all(whole) else whole.index(False)


def regrouped(cells: Cells, keys: Table) -> Cells:
    """Join each estimate in a line of text with the brackets beside it, unless they are columns."""
    found: Cells = []
    for cell in cells:
        if (
            found
            and cell
            and not cell[0].is_bare
            and found[-1]
            and found[-1][0].is_bare
            and not keys.beside
        ):
            found[-1] = found[-1] + cell
        else:
            found.append(cell)
    return found
