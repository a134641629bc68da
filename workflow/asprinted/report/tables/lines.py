"""The lines of a table of models. Each has, for every model, a stack of cells."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from asprinted.errors import UserError, unknown
from asprinted.numbers import Address
from asprinted.report.blocks import Cell
from asprinted.report.results import Results
from asprinted.report.tables.cells import (
    decimals_beside,
    mark,
    number_cell,
    rounded,
    usual_decimals,
)
from asprinted.report.tables.extra_rows import row_addresses
from asprinted.report.tables.indicators import Contents
from asprinted.report.tables.terms import Chosen, Coefficient, choose
from asprinted.study.tables import ExtraRow, Table
from asprinted.term_names import term_key
from asprinted.wording import decimals_for, in_words, p_is, probability

STARS = {
    "economics": ((0.01, "***"), (0.05, "**"), (0.1, "*")),
    "strict": ((0.001, "***"), (0.01, "**"), (0.05, "*")),
    "none": (),
}
BRACKETS = {"()": "parentheses", "[]": "brackets", "{}": "braces", "<>": "angle brackets"}
BENEATH = {"se": "standard error", "t": "t or z", "p": "p-value", "interval": "interval"}
FOOT = {
    "nobs": "Observations",
    "clusters": "Clusters",
    "outcome_mean": "Mean of the outcome",
    "outcome_sd": "SD of the outcome",
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "within_r2": "Within R²",
    "pseudo_r2": "Pseudo-R²",
    "loglik": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "sigma": "Residual SD",
    "rmse": "RMSE",
    "f": "F",
    "first_stage_f": "First-stage F",
}
USUAL = ("nobs", "clusters", "r2", "within_r2", "pseudo_r2", "first_stage_f")
AS_RATIO = {
    "estimate": "ratio",
    "std_error": "ratio_std_error",
    "conf_low": "ratio_low",
    "conf_high": "ratio_high",
}


class Line(NamedTuple):
    """A label and, for each model, the cells that stand one above another beside it."""

    label: str
    stacks: list[list[Cell]]


class Slot(NamedTuple):
    """A row beneath each estimate: what it shows, under which error, between which brackets."""

    kind: str
    error: int
    brackets: str


@dataclass(frozen=True)
class Lines:
    """The lines of one table, which `keys` describes, before they are laid out."""

    results: Results
    keys: Table
    is_asked: bool

    @cached_property
    def chosen(self) -> Chosen:
        """The terms that the table shows, and those that it only indicates."""
        return choose(self.results, self.keys, self.is_asked)

    @cached_property
    def contents(self) -> dict[str, Contents]:
        """What each model holds, for the rows of Yes and No."""
        return {model: Contents(self.results, model) for model in self.keys.models}

    @cached_property
    def references(self) -> dict[str, dict[str, str]]:
        """For each category that is shown, its reference level in each model that has it."""
        label, found = self.results.label, dict[str, dict[str, dict[str, str]]]()
        for model, spelt in self.chosen.spelt.items():
            for row in filter(None, map(spelt.get, self.chosen.shown)):
                for part in filter(row.stem.categories.__contains__, row.term.parts):
                    places = found.setdefault(part, {}).setdefault(model, {})
                    if (level := row.term.references.get(part)) is not None:
                        place = self._in_equation(row.equation, ":".join(row.term.parts))
                        places.setdefault(label.level(part, level), place)

        def words(places: dict[str, str]) -> str:
            if len(places) > 1:
                return in_words(f"{level} (for {place})" for level, place in places.items())
            return next(iter(places), "none")

        return {
            label(part): {model: words(places) for model, places in own.items()}
            for part, own in found.items()
            if any(own.values())
        }

    def errors(self, model: str) -> list[str]:
        """List the standard errors that are shown for a model. The first gives the stars."""
        own, asked = list(self.results.models[model].errors), list(self.keys.errors)
        if asked == ["all"]:
            return own
        for name in asked:
            if name not in own:
                raise unknown(f"standard error of '{model}' called", name, own)
        return asked or own[:1]

    @cached_property
    def slots(self) -> list[Slot]:
        """The rows beneath each estimate, from the top."""
        depth = max(len(self.errors(model)) for model in self.keys.models)
        pairs = [(k, e) for e in range(depth) for k in self.keys.beneath if k != "none"]
        if len(pairs) > len(BRACKETS):
            cause = f"{len(pairs)} rows would stand beneath each estimate; {len(BRACKETS)} can"
            raise UserError(cause, "Name fewer `errors`, or fewer kinds `beneath`.", about="errors")
        square = next((pair for pair in pairs if pair[0] == "interval"), None)
        free = iter(brackets for brackets in BRACKETS if not square or brackets != "[]")
        return [Slot(*pair, "[]" if pair == square else next(free)) for pair in pairs]

    def _coefficient(self, model: str, row: Coefficient) -> list[Address]:
        own = self.chosen.spelt[model].get(row)
        term = own.name if own else ""
        return [Address(model, "coef", se, term, "estimate") for se in self.errors(model)]

    def _at(self, address: Address, statistic: str) -> Address:
        ratio = self.keys.ratios and address._replace(statistic="ratio") in self.results.numbers
        return address._replace(
            statistic=AS_RATIO.get(statistic, statistic) if ratio else statistic
        )

    def _value(self, address: Address, statistic: str) -> float:
        return self.results.number(*self._at(address, statistic))

    @cached_property
    def _usual(self) -> dict[str, int]:
        return {
            model: usual_decimals(
                self._value(self._coefficient(model, row)[0], "estimate")
                for row in self.chosen.shown
                if row.name != "Intercept" or len(self.chosen.shown) == 1
            )
            for model in self.keys.models
        }

    def _estimate(self, under: Sequence[Address]) -> list[Cell]:
        """An estimate and what stands beneath it, given its address under each error."""
        at = under[0]
        estimate, error, p = (self._value(at, s) for s in ("estimate", "std_error", "p_value"))
        if math.isnan(estimate):
            omitted = at.analysis == "coef" and at.term in self.results.models[at.model].omitted
            return [Cell("omitted" if omitted else "")]
        decimals = self.keys.digits
        if decimals is None:
            decimals = decimals_beside(estimate, error, self._usual[at.model])
        stars = next((stars for level, stars in STARS[self.keys.stars] if p < level), "")
        verdict = mark(self.results, self._at(at, "estimate"))
        return [Cell(rounded(estimate, decimals), True, stars, verdict)] + [
            self._beneath(under[slot.error], slot, decimals) if slot.error < len(under) else Cell()
            for slot in self.slots
        ]

    def _beneath(self, at: Address, slot: Slot, decimals: int) -> Cell:
        names = {"se": ["std_error"], "t": ["statistic"], "p": ["p_value"]}
        statistics = names.get(slot.kind, ["conf_low", "conf_high"])
        values, p = [self._value(at, name) for name in statistics], self._value(at, "p_value")
        numeric = slot.kind != "interval"
        if any(map(math.isnan, values)):
            # Some methods give a test and no standard error.
            text, numeric = "" if math.isnan(p) else p_is(p), False
        elif slot.kind == "p":
            text = probability(p)
        else:
            text = ", ".join(rounded(v, 2 if slot.kind == "t" else decimals) for v in values)
        verdict = mark(self.results, *(self._at(at, name) for name in statistics))
        # Without its brackets, as in CSV, a row must say which of several errors it is under.
        stacked = at.se and any(other.error for other in self.slots)
        kind = f"{BENEATH[slot.kind]} ({at.se})" if stacked else BENEATH[slot.kind]
        shown = text and text.join(slot.brackets)
        return Cell(shown, numeric, mark=verdict, stands_for=kind, bracketed=True)

    def estimates(self, models: Sequence[str]) -> Iterator[Line]:
        """Yield the lines of the coefficients, and then those of the analyses' effects."""
        for row in self.chosen.shown:
            stacks = [self._estimate(self._coefficient(model, row)) for model in models]
            if any(stack[0].text for stack in stacks):
                yield Line(self.label(row), stacks)
        yield from (self._found(row, models) for row in self.keys.rows if self._is_effect(row))

    def label(self, row: Coefficient) -> str:
        """Give a coefficient's label, which begins with its equation's name if it has one."""
        given = self.results.label.given(row.name)
        return given or self._in_equation(row.equation, row.name.removeprefix(f"{row.equation}/"))

    def _in_equation(self, equation: str, term: str) -> str:
        label = self.results.label(term)
        return f"{equation}: {label}" if equation else label

    def addresses(self, row: ExtraRow) -> dict[str, Address]:
        """Find an extra row's number in each of the table's models that has it."""
        return row_addresses(self.results, self.keys.models, row)

    def _is_effect(self, row: ExtraRow) -> bool:
        return not row.text and any(a.statistic == "estimate" for a in self.addresses(row).values())

    def _found(self, row: ExtraRow, models: Sequence[str]) -> Line:
        addresses = self.addresses(row)

        def stack(at: Address | None) -> list[Cell]:
            if at is None:
                return [Cell()]
            return self._estimate([at]) if at.statistic == "estimate" else [self._statistic(at)]

        return Line(row.label, [stack(addresses.get(model)) for model in models])

    def _statistic(self, address: Address) -> Cell:
        cell = replace(number_cell(self.results, address), centred=True)
        if address.statistic not in ("outcome_mean", "outcome_sd"):
            return cell
        value, digits = self.results.number(*address), self.keys.digits
        usual = decimals_beside(value, 0, min(3, decimals_for(value, 4)))
        return replace(cell, text=rounded(value, usual if digits is None else digits))

    def foot(self, models: Sequence[str], start: int) -> Iterator[Line]:
        """Yield the lines below the estimates. `start` is the first model's place in the table."""
        for category, levels in self.references.items():
            if len(set(levels.values())) > 1:
                cells = [[Cell(levels.get(model, ""))] for model in models]
                yield Line(f"Reference level of {category}", cells)
        for label, stems in self.chosen.indicated.items():
            yield Line(label, [[Cell(self.contents[model].indicator(stems))] for model in models])
        for row in self.keys.rows:
            if row.text:
                texts = (row.text[(start + i) % len(row.text)] for i in range(len(models)))
                yield Line(row.label, [[Cell(text or "")] for text in texts])
            elif not self._is_effect(row):
                yield self._found(row, models)
        asked = self.keys.statistics
        likelihood = any("pseudo_r2" in self.results.models[m].statistics for m in models)
        for name in FOOT if asked is None else asked:
            for line in self._fit(name, models):
                usual = asked is not None or name in USUAL or (name == "loglik" and likelihood)
                if any(stack[0].text if usual else stack[0].mark for stack in line.stacks):
                    yield line

    def _fit(self, name: str, models: Sequence[str]) -> Iterator[Line]:
        label = FOOT[name]
        if name != "first_stage_f":
            yield Line(label, [[self._statistic(Address(m, "fit", "", "", name))] for m in models])
            return
        stages: dict[str, dict[str, Address]] = {}
        for model in models:
            found = self.results.findings[model].found.get("first_stage")
            for term in found.numbers if found else ():
                at = Address(model, "first_stage", "", term, "f")
                stages.setdefault(term_key(term), {})[model] = at
        for stage in stages.values():
            cells = [[self._statistic(stage[m]) if m in stage else Cell()] for m in models]
            term = self.results.label(next(iter(stage.values())).term)
            yield Line(f"{label}: {term}" if len(stages) > 1 else label, cells)
