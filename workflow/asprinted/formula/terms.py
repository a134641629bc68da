"""The parsed form of a formula: `y ~ terms | effects | endogenous ~ instruments`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from asprinted.formula.tree import Node, plain, rewrite, variables


@dataclass(frozen=True)
class Part:
    """A part is one expression in a term. Text is categorical even without `C()`."""

    node: Node
    categorical: bool = False
    reference: str | None = None

    @cached_property
    def name(self) -> str:
        """Name the part as the outputs do, without `C()` or backticks."""
        return plain(self.node)

    def __str__(self) -> str:
        reference = "" if self.reference is None else f', ref="{self.reference}"'
        return f"C({self.node}{reference})" if self.categorical else str(self.node)


@dataclass(frozen=True, eq=False)
class Term:
    """A term is a product of parts, in any order: `a:b` and `b:a` are equal."""

    parts: tuple[Part, ...]

    @cached_property
    def name(self) -> str:
        """Name the term as the outputs do: `g`, where the study wrote `C(g)`."""
        return ":".join(part.name for part in self.parts)

    @cached_property
    def key(self) -> frozenset[str]:
        """Give the parts as a set, by which terms are compared."""
        return frozenset(map(str, self.parts))

    @cached_property
    def variables(self) -> list[str]:
        """List the columns that the term uses."""
        return variables(*(part.node for part in self.parts))

    @cached_property
    def text(self) -> str:
        """Write the term as it stands in a formula, with any `C()`."""
        return ":".join(map(str, self.parts))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Effect:
    """An absorbed effect has a level for each combination of `groups`, and a slope per trend."""

    groups: tuple[Node, ...]
    trends: tuple[Node, ...] = ()

    def __str__(self) -> str:
        trends = f"[{', '.join(map(str, self.trends))}]" if self.trends else ""
        return "^".join(map(str, self.groups)) + trends


@dataclass(frozen=True)
class Formula:
    """This is a parsed formula. With a `curve`, `terms` are the parts of it made of data alone."""

    outcome: Node
    terms: tuple[Term, ...]
    intercept: bool = True
    fixed_effects: tuple[Effect, ...] = ()
    endogenous: tuple[Term, ...] = ()
    instruments: tuple[Term, ...] = ()
    curve: Node | None = None

    @property
    def regressors(self) -> tuple[Term, ...]:
        """List the endogenous terms and then the exogenous ones."""
        return self.endogenous + self.terms

    @property
    def nodes(self) -> list[Node]:
        """List every expression that a row must have a value for."""
        parts = [part.node for term in self.regressors + self.instruments for part in term.parts]
        absorbed = [node for effect in self.fixed_effects for node in effect.groups + effect.trends]
        return [self.outcome, *parts, *absorbed]

    def term_of(self, treatment: str) -> Term | None:
        """Find the term of that name, or else the first that is made of that variable alone."""
        wanted = treatment.replace(" ", "")
        for term in self.regressors:
            if wanted in (term.name.replace(" ", ""), term.text.replace(" ", "")):
                return term
        return next((term for term in self.regressors if term.variables == [treatment]), None)

    def tied_to(self, treatment: Term) -> list[Term]:
        """List the treatment with its powers and interactions."""
        source = set(treatment.variables)
        return [term for term in self.regressors if source.issubset(term.variables)]

    def controls(self, treatment: Term) -> tuple[Term, ...]:
        """List the terms that can leave without changing what the treatment's coefficient means.

        Its powers and interactions cannot, nor their lower terms.
        """
        tied = self.tied_to(treatment)
        return tuple(
            term for term in self.terms if not any(term.key <= other.key for other in tied)
        )

    def with_controls(self, treatment: Term, controls: Iterable[Term]) -> "Formula":
        """Replace the treatment's controls with others, and keep the terms that are tied to it."""
        old = set(self.controls(treatment))
        kept = [term for term in self.terms if term not in old]
        return replace(self, terms=by_degree([*kept, *controls]))

    def with_treatment(self, old: Term, new: Term) -> "Formula":
        """Put `new` wherever `old` stood, in powers and interactions too."""
        before, after = old.parts[0], new.parts[0]
        simple = len(old.parts) == len(new.parts) == 1

        def swap_part(part: Part) -> Part:
            if part == before:
                return after
            return replace(part, node=rewrite(part.node, {before.node: after.node}.get))

        def swap(term: Term) -> Term:
            if term == old:
                return new
            return Term(tuple(map(swap_part, term.parts))) if simple else term

        terms, endogenous = map(swap, self.terms), map(swap, self.endogenous)
        return replace(self, terms=by_degree(terms), endogenous=by_degree(endogenous))

    def __str__(self) -> str:
        if self.curve is not None:
            return f"{self.outcome} ~ {self.curve}"
        terms = ([] if self.intercept else ["0"]) + [str(term) for term in self.terms]
        text = f"{self.outcome} ~ {joined(terms) or 1}"
        if self.fixed_effects:
            text += f" | {joined(self.fixed_effects)}"
        if self.endogenous:
            text += f" | {joined(self.endogenous)} ~ {joined(self.instruments)}"
        return text


def by_degree(terms: Iterable[Term]) -> tuple[Term, ...]:
    """Drop repeated terms, and put main effects before interactions, as R does."""
    return tuple(sorted(dict.fromkeys(terms), key=lambda term: len(term.parts)))


def joined(items: Iterable[object]) -> str:
    """Write terms or effects as a sum."""
    return " + ".join(map(str, items))
