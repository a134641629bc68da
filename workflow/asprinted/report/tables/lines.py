"""The lines of a table of models. Each has, for every model, a stack of cells."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from asprinted.errors import UserError, unknown
from asprinted.formula.tree import plain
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
from asprinted.report.tables.terms import Chosen, choose, stem
from asprinted.study.tables import ExtraRow, Table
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
    label: str
    stacks: list[list[Cell]]


class Slot(NamedTuple):
    """A row beneath each estimate: what it shows, under which error, between which brackets."""

    kind: str
    error: int
    brackets: str


@dataclass(frozen=True)
class Lines:
    results: Results
    keys: Table

    @cached_property
    def chosen(self) -> Chosen:
        return choose(self.results, self.keys)

    def errors(self, model: str) -> list[str]:
        """The first gives the stars."""
        own, asked = list(self.results.models[model].errors), list(self.keys.errors)
        if asked == ["all"]:
            return own
        for name in asked:
            if name not in own:
                raise unknown(f"standard error of '{model}' called", name, own)
        return asked or own[:1]

    @cached_property
    def slots(self) -> list[Slot]:
        depth = max(len(self.errors(model)) for model in self.keys.models)
        pairs = [(k, e) for e in range(depth) for k in self.keys.beneath if k != "none"]
        if len(pairs) > len(BRACKETS):
            cause = f"{len(pairs)} rows would stand beneath each estimate; {len(BRACKETS)} can"
            raise UserError(cause, "Name fewer `errors`, or fewer kinds `beneath`.", about="errors")
        square = next((pair for pair in pairs if pair[0] == "interval"), None)
        free = iter(brackets for brackets in BRACKETS if not square or brackets != "[]")
        return [Slot(*pair, "[]" if pair == square else next(free)) for pair in pairs]

    def _coefficient(self, model: str, term: str) -> list[Address]:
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
                self._value(self._coefficient(model, term)[0], "estimate")
                for term in self.chosen.shown
                if term != "Intercept" or len(self.chosen.shown) == 1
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
        bracketed = text and text.join(slot.brackets)
        return Cell(bracketed, numeric, mark=verdict, stands_for=BENEATH[slot.kind])

    def estimates(self, models: Sequence[str]) -> Iterator[Line]:
        """The terms, and then the rows of effects."""
        for term in self.chosen.shown:
            stacks = [self._estimate(self._coefficient(model, term)) for model in models]
            if any(stack[0].text for stack in stacks):
                yield Line(self._label(models, term), stacks)
        yield from (self._found(row, models) for row in self.keys.rows if self._is_effect(row))

    def _label(self, models: Sequence[str], term: str) -> str:
        """In a model of several equations, a term may be `equation/term`."""
        results = self.results
        owners = (model for model in models if term in results.models[model].terms)
        kinds = {results.study.models[model].estimator.type for model in owners}
        several = "multinomial" in kinds or term.startswith("ln(sigma)/")
        if several and term not in results.study.labels:
            equation, _, own = term.partition("/")
            return f"{equation}: {results.label(own)}"
        return results.label(term)

    def addresses(self, row: ExtraRow) -> dict[str, Address]:
        """By model, for those that have the row's number. One at least must."""
        findings = {model: self.results.findings[model].found for model in self.keys.models}
        having = {m: f[row.analysis].numbers for m, f in findings.items() if row.analysis in f}
        if not having:
            known = dict.fromkeys(name for found in findings.values() for name in found)
            raise unknown("analysis", str(row.analysis), known)
        found = {}
        for model, terms in having.items():
            if row.term is None and len(terms) > 1:
                cause = f"the analysis '{row.analysis}' of '{model}' has several terms"
                raise UserError(
                    cause, f"Give `term`, such as {next(iter(terms))}.", about=row.label
                )
            term = next(iter(terms), "") if row.term is None else row.term
            own = terms.get(term, {})
            statistic = row.statistic or ("estimate" if "estimate" in own else "p_value")
            if statistic in own:
                found[model] = Address(model, str(row.analysis), "", term, statistic)
        if not found:
            terms = {term: own for numbers in having.values() for term, own in numbers.items()}
            if row.term is not None and row.term not in terms:
                raise unknown("term", row.term, terms)
            known = dict.fromkeys(name for own in terms.values() for name in own)
            raise unknown("statistic", row.statistic or "estimate", known)
        return found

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
        cell = replace(number_cell(self.results, address), numeric=False)
        if address.statistic not in ("outcome_mean", "outcome_sd"):
            return cell
        value, digits = self.results.number(*address), self.keys.digits
        usual = decimals_beside(value, 0, min(3, decimals_for(value, 4)))
        return replace(cell, text=rounded(value, usual if digits is None else digits))

    def foot(self, models: Sequence[str], start: int) -> Iterator[Line]:
        """`start` is the place of the first of `models` in the whole table."""
        yield from self._indicators(models)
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

    def _indicators(self, models: Sequence[str]) -> Iterator[Line]:
        results = self.results
        for label, stems in self.chosen.indicated.items():
            shared = (stems & set(map(stem, results.models[model].terms)) for model in models)
            words = ("Yes" if some == stems else "Some" if some else "No" for some in shared)
            yield Line(label, [[Cell(word)] for word in words])
        absorbed = {model: self._effects(model) for model in self.keys.models}
        for key, label in {k: v for own in absorbed.values() for k, v in own.items()}.items():
            yield Line(label, [[Cell("Yes" if key in absorbed[m] else "No")] for m in models])

    def _effects(self, model: str) -> dict[tuple[frozenset[str], ...], str]:
        found: dict[tuple[frozenset[str], ...], str] = {}
        for effect in self.results.study.models[model].parsed.effects:
            groups, trends = (list(map(plain, nodes)) for nodes in (effect.groups, effect.trends))
            label = " × ".join(map(self.results.label, groups)) + " fixed effects"
            label += f" and slopes on {in_words(map(self.results.label, trends))}" * bool(trends)
            found[frozenset(groups), frozenset(trends)] = label
        return found

    def _fit(self, name: str, models: Sequence[str]) -> Iterator[Line]:
        label = FOOT[name]
        if name != "first_stage_f":
            yield Line(label, [[self._statistic(Address(m, "fit", "", "", name))] for m in models])
            return
        stages = {model: self._first_stage(model) for model in models}
        terms = dict.fromkeys(term for found in stages.values() for term in found)
        for term in terms:
            cells = (self._statistic(Address(m, "first_stage", "", term, "f")) for m in models)
            own = f"{label}: {self.results.label(term)}" if len(terms) > 1 else label
            yield Line(own, [[cell] for cell in cells])

    def _first_stage(self, model: str) -> list[str]:
        found = self.results.findings[model].found.get("first_stage")
        instrumented = self.results.study.models[model].parsed.endogenous
        if not found and instrumented and self.keys.statistics is not None:
            cause = f"the first stage of '{model}' has not been computed"
            raise UserError(cause, "Add first_stage to its `analyses`.", about="first_stage_f")
        return list(found.numbers) if found else []
