"""The figures that stand one above another in a cell, each given its statistic and address."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from asprinted.errors import UserError, listing
from asprinted.numbers import Address
from asprinted.study.tables import Stack
from asprinted.table_statistics import ADJUSTED, BANDWIDTHS, HEADINGS, OF_TEST, TableStatistics
from asprinted.verdicts.read.directory import Directory
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.placing.columns import ESTIMATES, ColumnRole
from asprinted.verdicts.read.placing.ledger import CellPlace, Ledger
from asprinted.verdicts.read.placing.terms import Subject
from asprinted.verdicts.read.printed import parse_printed
from asprinted.verdicts.read.vocabulary import NOT_COMPUTED, Note, named_in

ENDS = {"conf_low": 0, "conf_high": 1}
# A test's p-value stands beneath its statistic.
OF_FIT: dict[tuple[str, str], tuple[str, ...]]
OF_FIT = {("f", "p"): ("f_p_value",), ("chi2", "p"): ("chi2_p_value",)}
OF_FIT |= {("f", "df"): ("df_model", "df_resid"), ("sigma", "df"): ("df_resid",)}


class Reading(NamedTuple):
    """What a figure is taken for: a statistic, under the model's standard error of that name."""

    statistic: str
    error: str = ""


@dataclass(frozen=True)
class StackReader:
    """This places the cells of one pasted table of models."""

    statistics: TableStatistics
    directory: Directory
    note: Note
    ledger: Ledger

    @cached_property
    def _as_ratios(self) -> TableStatistics:
        keys = self.statistics.keys.model_copy(update={"ratios": True})
        return replace(self.statistics, keys=keys)

    def place(
        self, subject: Subject, role: ColumnRole, figures: Sequence[PrintedFigure], at: CellPlace
    ) -> None:
        """Place one cell's figures. The role has the statistics that its heading or label names."""
        readings = self._readings(subject, role, figures)
        top = self.top(role)
        is_ratio = self.note.has_ratios or "ratio" in (top, *(r.statistic for r in readings[:1]))
        statistics = self._as_ratios if is_ratio else self.statistics
        for index, (figure, reading) in enumerate(zip(figures, readings, strict=True)):
            try:
                if subject.statistic and not index:
                    found = [Address(subject.model, subject.analysis, "", *subject[1::2])]
                else:
                    found = self._addresses(statistics, subject, role, figure, reading)
            except UserError as error:
                self.ledger.leave([figure], at, f"{error.cause} {error.advice}".strip())
                continue
            self._enter(figure, found, reading.statistic, at)

    def has_number(self, subject: Subject, role: ColumnRole) -> bool:
        """Tell whether the top of a column's cell would show a number for this subject."""
        figure, reading = PrintedFigure(("0",)), Reading(self.top(role))
        try:
            found = subject.statistic or self._addresses(
                self.statistics, subject, role, figure, reading
            )
        except UserError as error:
            return error.about == "count"
        return bool(found)

    def _enter(self, figure: PrintedFigure, found: list[Address], name: str, at: CellPlace) -> None:
        numbers, own = self.statistics.numbers, self._bias_corrected(figure, found, name)
        is_unsigned = name in BANDWIDTHS or (name == "t" and self.note.has_absolute_t)
        beneath = "" if own == found or self.note.has_robust_intervals else found[0].term
        for number, address in zip(itertools.cycle(figure.numbers), own, strict=False):
            if "∞" not in number or not math.isinf(numbers[address]):
                is_turned = is_unsigned and number.startswith("-") != (numbers[address] < 0)
                self.ledger.place(number, figure.line, at, address, -1 if is_turned else 1, beneath)

    def _bias_corrected(
        self, figure: PrintedFigure, found: list[Address], name: str
    ) -> list[Address]:
        """Beneath a discontinuity's conventional estimate, papers mostly print the robust interval
        or p-value, and often do not say so. It is taken to be the one that it is nearer to.
        """
        numbers, robust = self.statistics.numbers, [at._replace(term="robust") for at in found]
        is_open = name in ("interval", "p", *ENDS) and found[0].term == "conventional"
        if not is_open or robust[0] not in numbers or "∞" in str(figure):
            return found

        def distance(addresses: list[Address]) -> float:
            pairs = zip(
                map(parse_printed, figure.numbers), map(numbers.__getitem__, addresses), strict=True
            )
            return sum(
                0 if printed.matches(ours) else abs(printed.value - ours) for printed, ours in pairs
            )

        is_said = self.note.has_robust_intervals and name != "p"
        return robust if is_said or distance(robust) < distance(found) else found

    def _declared(self, role: ColumnRole) -> list[Stack]:
        keys = self.statistics.keys
        return keys.stacks(list(keys.columns)[role.position] if keys.columns else None)

    def top(self, role: ColumnRole) -> str:
        """A column that stands alone holds what the study says, unless its heading is exact."""
        (first, *others), top = self._declared(role), role.top
        is_alone = bool(self.statistics.keys.columns) and not others and first[0] != "estimate"
        return first[0] if is_alone and top == "estimate" else top

    def _settled(self, name: str, role: ColumnRole, top: str) -> str:
        """Choose the study's own statistic for a name that fits several."""
        keys = self.statistics.keys
        own = [name for stack in self._declared(role) for name in stack]
        for asked in (own, [*keys.in_cells, *(keys.statistics or ())]):
            if name in ("mean", "sd"):
                fitting = {other for other in asked if other.endswith(f"_{name}")}
            elif name == "adjusted" or (name == "p" and "p" not in asked and top in ESTIMATES):
                fitting = {other for other in asked if other in ADJUSTED}
            else:
                break
            if len(fitting) == 1:
                return fitting.pop()
        return name

    def _errors(self, subject: Subject) -> list[str]:
        if subject.analysis != "coef":
            return [""]
        asked = [name for name in self.statistics.keys.errors if name != "all"]
        return asked or self.directory.errors(subject.model)

    def _slots(self, subject: Subject, role: ColumnRole, top: str) -> list[Reading]:
        """List what may stand beneath the top figure: as its heading says, or else the study."""
        declared = {stack[0]: stack[1:] for stack in self._declared(role)}
        names = [*role.statistics[1:], *declared.get("estimate" if top == "ratio" else top, ())]
        if top.endswith("_mean"):
            own_sd = top.replace("_mean", "_sd")
            is_deviation = self.note.mentions_deviations or "se" not in self.note.brackets.get(
                "(", ()
            )
            names = [own_sd if name == "sd" else name for name in names] or [own_sd] * is_deviation
        names = list(dict.fromkeys(self._settled(name, role, "") for name in names))
        first, *others = self._errors(subject)
        tests = [name for name in names if name in OF_TEST]
        end = names.index(tests[-1]) + 1 if tests else 0
        further = (Reading(name, error) for error in others for name in tests)
        if not self.statistics.keys.errors:
            end = len(names)
        return [
            *(Reading(n, first) for n in names[:end]),
            *further,
            *(Reading(n, first) for n in names[end:]),
        ]

    def _said(
        self, subject: Subject, role: ColumnRole, figures: Sequence[PrintedFigure]
    ) -> list[Reading | None]:
        """Read each figure whose tag, form or bracket says what it is."""
        top = self._settled(self.top(role), role, "")
        is_jump = self.statistics.study.models.get(subject.model) and subject.term == "conventional"
        found: list[Reading | None] = []
        for index, figure in enumerate(figures):
            named = named_in(figure.tag)
            name, error = next(iter(named.statistics), ""), named.aside or named.before
            is_sided = figure.bracket == "±" or figure.numbers[-1].startswith("+")
            if name:
                name = "bias_bandwidth" if figure.tag == "b" else self._settled(name, role, "")
            elif is_jump and is_sided and index > 1:
                name = "bandwidth"
            elif not index and (top not in ESTIMATES or figure.is_bare):
                name, error = top, role.error
            elif len(figure.numbers) == 2:
                name = "interval"
            elif top in ESTIMATES and len(role.statistics) < 2:
                name = self._in_note(figure, figures[:index], role, top)
            found.append(Reading(name, error) if name else None)
        return found

    def _in_note(
        self, figure: PrintedFigure, above: Sequence[PrintedFigure], role: ColumnRole, top: str
    ) -> str:
        said = set(self.note.brackets.get(figure.bracket, ())) - {"sd", "interval", "mean"}
        is_again = any(other.bracket == figure.bracket for other in above)
        if len(said) != 1 or (is_again and self.statistics.keys.beneath):
            return ""
        return self._settled(said.pop(), role, top)

    def _readings(
        self, subject: Subject, role: ColumnRole, figures: Sequence[PrintedFigure]
    ) -> list[Reading]:
        """Figures that do not say what they are take the slots that are left, in order."""
        errors, turns = self._errors(subject), Counter[str]()
        said = self._said(subject, role, figures)
        for index, reading in enumerate(said):
            if reading:
                named = [name for name in errors if name in reading.error.split(" or ")]
                turn = turns[reading.statistic] if reading.statistic in OF_TEST else 0
                turns[reading.statistic] += 1
                error = next(iter(named or errors[turn:]), "?")
                said[index] = reading._replace(error=error)
        top = said[0].statistic if said[0] and figures[0].is_bare else self.top(role)
        free = [
            s
            for s in self._slots(subject, role, top)
            if s not in said and s.statistic != "interval"
        ]
        if len(free) > said.count(None):
            free.sort(key=lambda slot: not self._is_known(subject, slot))
        slots = iter(free)
        return [reading or next(slots, Reading("")) for reading in said]

    def _is_known(self, subject: Subject, slot: Reading) -> bool:
        model, term, analysis, _ = subject
        found = self.statistics.addresses(slot.statistic, model, term, slot.error, analysis)
        return bool(found) and not math.isnan(self.statistics.numbers[found[0]])

    def _addresses(
        self,
        statistics: TableStatistics,
        subject: Subject,
        role: ColumnRole,
        figure: PrintedFigure,
        reading: Reading,
    ) -> list[Address]:
        (name, error), (model, term, analysis, _) = reading, subject
        _check_known(name, error, figure, subject, self._errors(subject))
        if name == "rmse" and "rmse" not in (
            *statistics.keys.in_cells,
            *(statistics.keys.statistics or ()),
        ):
            name = statistics.study.models[model].printed_rmse
        if own := OF_FIT.get((role.top, name)) or (
            BANDWIDTHS.get(name) if figure.numbers[1:] else None
        ):
            found = [
                at for s in own if (at := Address(model, "fit", "", "", s)) in statistics.numbers
            ]
        else:
            asked = "interval" if name in ENDS else "estimate" if name == "ratio" else name
            found = list(statistics.addresses(asked, model, term, error, analysis))
            found = found[ENDS[name] :][:1] if name in ENDS else found
        if not found or (name == "ratio" and found[0].statistic != "ratio"):
            what = HEADINGS.get(name, name.replace("_", " "))
            advice = "Put the model in a family of tests." if name in ADJUSTED else ""
            raise UserError(f"The model '{model}' has no such number ({what}).", advice)
        if len(found) != len(figure.numbers) and name not in BANDWIDTHS:
            raise UserError(f"It stands where '{model}' has {len(found)} numbers.", about="count")
        return found


def _check_known(
    name: str, error: str, figure: PrintedFigure, subject: Subject, errors: list[str]
) -> None:
    """Refuse a figure whose statistic is unknown, or is one that we do not compute."""
    if name in NOT_COMPUTED:
        raise UserError(f"The table has {name} here, which are not computed.")
    if name in ("mean", "sd", "adjusted"):
        choices = listing(
            n for n in HEADINGS if n.endswith(f"_{name}") or (name == "adjusted" and n in ADJUSTED)
        )
        advice = f"Name one of {choices} in the table's `beneath`, `beside` or `statistics`."
        raise UserError("The file does not say which statistic this is.", advice)
    if error == "?":
        advice = "Add it to the model's `se`, or say what it is in the table's `beneath`."
        raise UserError(
            f"It is under a further error, and '{subject.model}' has only {listing(errors)}.",
            advice,
        )
    if not name:
        advice = "List what stands beneath each estimate in the table's `beneath`."
        raise UserError("Nothing says what this figure is.", advice)
