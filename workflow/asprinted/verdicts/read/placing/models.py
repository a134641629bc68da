"""A pasted table of models, with its models in columns or its outcomes in rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from asprinted.study.tables import Table
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.outline import Outline, RowGroup
from asprinted.verdicts.read.placing.columns import ESTIMATES
from asprinted.verdicts.read.placing.estimations import match_estimations
from asprinted.verdicts.read.placing.labelled_rows import stacked
from asprinted.verdicts.read.placing.ledger import CellPlace, Ledger
from asprinted.verdicts.read.placing.lining_up import (
    UNALIGNED,
    joined,
    label_readings,
    lined_up,
    unbroken,
)
from asprinted.verdicts.read.placing.matching import Matcher
from asprinted.verdicts.read.placing.panels import MatchedPart
from asprinted.verdicts.read.placing.stack import StackPlacer
from asprinted.verdicts.read.placing.subjects import Subjects, Target
from asprinted.verdicts.read.placing.terms import Terms
from asprinted.verdicts.read.spellings import normal
from asprinted.verdicts.read.vocabulary import Note

TYPED = "The study gives this as text, so there is no number to check it against."
OF_AN_ARM = "It may count the rows of one group, and not those of the model."
Stacks = dict[int, list[PrintedFigure]]


@dataclass(frozen=True)
class ModelTable:
    """This places the figures of a file at the numbers of the study's table that has `keys`."""

    keys: Table
    terms: Terms
    note: Note
    ledger: Ledger

    @cached_property
    def _subjects(self) -> Subjects:
        return Subjects(self.keys, self.terms)

    @cached_property
    def _placer(self) -> StackPlacer:
        return StackPlacer(self.terms.statistics, self.note, self.ledger)

    def place(self, outline: Outline) -> None:
        """Enter every figure of the file in the ledger."""
        stacks = (stack for own in [None, *self.keys.columns] for stack in self.keys.stacks(own))
        beneath = {name for stack in stacks for name in stack[1:]}
        is_wide = self.keys.layout == "columns" and len(self.keys.arrangement[0].models) > 1
        parts = list(map(unbroken, outline.parts)) if is_wide else outline.parts
        parts = [stacked(part, beneath, self._is_name) for part in parts]
        is_in_order = len(parts) == len(self.keys.models) or self.keys.layout == "rows"
        if outline.is_log and not is_in_order:
            matched = match_estimations(parts, self.terms)
        else:
            matched = Matcher(self.keys, self.terms, self.ledger).match(parts)
        for own in matched:
            for group in filter(None, [own.part.sizes, *own.part.groups]):
                at = CellPlace.of(own.part, group)
                if self._is_typed(at.label):
                    self.ledger.leave(group.figures, at, TYPED, accept="It is text.")
                elif own.problem:
                    self.ledger.leave(group.figures, at, own.problem)
                else:
                    self._place_group(own, *self._with_targets(own, group))

    def _is_name(self, label: str) -> bool:
        if self.keys.layout == "rows":
            return any(label in self.terms.model_names(model) for model in self.keys.models)
        return any(self.terms.is_exact(model, label) for model in self.keys.models)

    def _is_typed(self, label: str) -> bool:
        typed = (normal(row.label) for row in self.keys.rows if row.text)
        return normal(label) in typed or label.startswith("Reference level of ")

    def _with_targets(self, own: MatchedPart, group: RowGroup) -> tuple[RowGroup, list[Target]]:
        """Take the first reading of the row's label that names something."""
        for reading in label_readings(group):
            targets = self._subjects.of_row(own, reading)
            if not all(isinstance(target, str) for target in targets):
                return reading, targets
            if reading is group:
                unknown = targets
        return group, unknown

    def _place_group(self, own: MatchedPart, group: RowGroup, targets: list[Target]) -> None:
        is_aligned = group.aligned and not own.is_loose
        stacks = group.stacks if is_aligned else self._lined_up(group, targets)
        if stacks is None:
            reasons = [target for target in targets if isinstance(target, str)]
            reason = f"{UNALIGNED}, list a model for each column, or name columns under `beside`."
            reason = reasons[0] if reasons and len(reasons) == len(targets) else reason
            self.ledger.leave(group.figures, CellPlace.of(own.part, group), reason)
            return
        places = [role.place for role in own.roles] if is_aligned else range(len(targets))
        by_place = dict(zip(places, targets, strict=True))
        for place, figures in stacks.items():
            at = CellPlace.of(own.part, group, None if own.is_loose else place)
            target = by_place.get(place, "Its column is of no model of the table.")
            if self._is_typed(at.heading):
                self.ledger.leave(figures, at, TYPED, accept="It is text.")
            elif isinstance(target, str):
                self.ledger.leave(figures, at, target)
            else:
                is_of_arm = group is own.part.sizes and self.keys.layout == "rows"
                self._placer.place(*target, figures, at, OF_AN_ARM if is_of_arm else "")

    def _lined_up(self, group: RowGroup, targets: Sequence[Target]) -> Stacks | None:
        """Give a row's figures to the columns that have such a number, and the figures beneath to
        the columns above them.
        """
        known = {i: target for i, target in enumerate(targets) if not isinstance(target, str)}
        candidates = [[i for i, target in known.items() if self._placer.has_number(*target)]]
        # A statistic of a model that has several columns stands in the first of them.
        firsts = {known[i][0]: i for i in reversed(candidates[0]) if not known[i][0].term}
        candidates.append(sorted(firsts.values()))
        stacks: Stacks = {}
        are_apart = bool(self.keys.beside)
        for row in group.rows:
            cells = [cell for cell in row if cell] if group.aligned else joined(row, are_apart)
            if (spread := lined_up(cells, len(targets), candidates)) is None:
                return None
            for column, cell in enumerate(spread):
                if cell:
                    stacks.setdefault(column, []).extend(cell)
            estimates = [i for i in stacks if i in known and known[i][1].top in ESTIMATES]
            described = [i for i in stacks if i in known and known[i][1].top.endswith("mean")]
            candidates = [list(stacks), estimates, sorted(estimates + described)]
        return stacks
