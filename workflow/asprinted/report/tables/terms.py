"""Which terms a table shows, in what order, and which it only says are there."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from asprinted.errors import UserError, unknown
from asprinted.formula.formula_parser import parse_terms
from asprinted.report.results import Results
from asprinted.study.tables import Table

MOST_LEVELS = 12
MOST_TERMS = 60


@dataclass(frozen=True)
class Chosen:
    """`indicated` gives, by label, the formula terms that a row of Yes and No stands for."""

    shown: list[str]
    indicated: dict[str, set[str]]
    hidden: int


def stem(term: str) -> str:
    """`x:g` of `x:g[level]`."""
    return re.sub(r"\[.*?\](?=:|$)", "", term)


def picked(patterns: Iterable[str], terms: Sequence[str]) -> list[str]:
    """In the order of the patterns."""
    return list(dict.fromkeys(term for text in patterns for term in _matches(text, terms)))


def _matches(pattern: str, terms: Sequence[str]) -> list[str]:
    """A name is exact, a category stands for its levels, and only * is wild."""
    if pattern in terms:
        return [pattern]
    names = {pattern}
    with suppress(UserError):
        names |= {term.name for term in parse_terms(pattern)}
    wanted = {frozenset(name.split(":")) for name in names}
    found = [term for term in terms if frozenset(stem(term).split(":")) in wanted]
    wild = re.compile(".*?".join(map(re.escape, re.split(r"\*+", pattern, maxsplit=4))))
    if not (found := found or list(filter(wild.fullmatch, terms))):
        raise unknown("term", pattern, terms)
    return found


def choose(results: Results, keys: Table) -> Chosen:
    models = [results.models[name] for name in keys.models]
    terms = list(dict.fromkeys(term for model in models for term in model.terms))
    terms.sort(key=lambda term: (term.startswith(("cut[", "ln(")), term == "Intercept"))
    treatments = list(dict.fromkeys(term for model in models for term in model.treatment))
    groups = {label: picked(patterns, terms) for label, patterns in keys.indicate.items()}
    kept = picked(keys.keep, terms) or (treatments if keys.layout == "rows" else [])
    first, dropped = picked(keys.order, terms), set(picked(keys.drop, terms))
    if not kept:
        dropped.update(*groups.values())
        sizes = Counter(stem(term) for term in terms if term not in dropped)
        spared = set(map(stem, treatments + first))
        for name, size in sizes.items():
            if size > MOST_LEVELS and name not in spared:
                levels = [term for term in terms if stem(term) == name]
                groups[f"{results.label(name)} indicators"] = levels
                dropped.update(levels)
    listed = [term for term in kept or terms if term not in dropped]
    listed.sort(key=lambda term: first.index(term) if term in first else len(first))
    early = {*listed[:MOST_TERMS], *treatments[:MOST_TERMS]}
    shown = listed if keys.keep else [term for term in listed if term in early]
    said = set(shown).union(*groups.values())
    return Chosen(
        shown=shown,
        indicated={label: set(map(stem, members)) for label, members in groups.items()},
        hidden=sum(term not in said and term != "Intercept" for term in terms),
    )
