"""What each printed column holds: which of the table's models, which term, and which statistic."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from asprinted.study.tables import Stack, Table
from asprinted.table_statistics import OF_MODEL
from asprinted.verdicts.read.outline import TablePart, words_of
from asprinted.verdicts.read.spellings import normal
from asprinted.verdicts.read.vocabulary import ADJUSTMENTS, OF_AN_EFFECT, Named, named_in

ESTIMATES = ("estimate", "ratio")


class ColumnRole(NamedTuple):
    """What a printed column holds.

    place       its place in the file
    position    the place of its model in a row of `Table.arrangement`
    statistics  what its heading says that it stacks, if it says
    term        the words of its heading that name a term
    error       the words that may name a standard error
    is_of_ratio whether it holds an odds or rate ratio, or the error or interval of one
    """

    place: int
    position: int = 0
    statistics: tuple[str, ...] = ()
    term: str = ""
    error: str = ""
    is_of_ratio: bool = False

    @property
    def top(self) -> str:
        """The statistic at the top of its cells."""
        return self.statistics[0] if self.statistics else "estimate"


def read_headings(
    part: TablePart,
    places: Sequence[int],
    is_term: Callable[[str], bool],
    leads: Sequence[str] = (),
) -> list[ColumnRole]:
    """Find the term and the statistics that each column's heading names.

    A heading may begin with words of a wider one: one of `leads`, or those that a neighbour begins
    with. After other words a name is not trusted, since Equality (p) is no p-value of an effect.
    """
    texts = [words_of(part.heading(place)) for place in range(len(part.headings))]
    wider = {"", *map(normal, leads)}

    def is_wider(words: str, place: int) -> bool:
        others = (t for index, t in enumerate(texts) if index != place and t)
        return normal(words) in wider or any(f"{t} ".startswith(f"{words} ") for t in others)

    def term_in(text: str, place: int) -> str:
        starts = (found.end() for found in re.finditer("^| ", text))
        ends = (text[at:] for at in starts if is_wider(text[:at].strip(), place))
        return next(filter(is_term, ends), "")

    def role(place: int) -> ColumnRole:
        text = texts[place] if place < len(texts) else ""
        ends = [found.end() for found in re.finditer(" |$", text)]
        text = text[max((end for end in ends if normal(text[:end]) in wider), default=0) :]
        if term := term_in(text, place):
            return ColumnRole(place, term=term)
        before, statistics, aside = named_in(text)
        term = term_in(before, place)
        is_plain = set(statistics[:1]) & {*ESTIMATES, "se", "interval"}
        if not (term or is_plain or is_wider(before, place)):
            before, statistics, aside = Named(text)
        return ColumnRole(place, 0, statistics, term, aside, "ratio" in statistics)

    return list(map(role, places))


def by_heading(part: TablePart, roles: Sequence[ColumnRole], keys: Table) -> list[ColumnRole]:
    """Give each column to the one of the table's `columns` with which its heading begins."""
    names = [normal(words_of(heading)) for heading in keys.columns]
    if not names or len(set(names)) < len(names):
        return []
    found = []
    for role in roles:
        own = normal(words_of(part.heading(role.place)))
        fitting = [index for index, name in enumerate(names) if name and own.startswith(name)]
        if not fitting:
            return []
        position = max(fitting, key=lambda index: len(names[index]))
        found.append(role._replace(position=position))
    return _with_terms(found)


def in_order(roles: Sequence[ColumnRole], shows: Sequence[Stack]) -> list[ColumnRole]:
    """Give columns to models from the left. The next model begins where a heading comes again.

    `shows` has, by position, the stack of a column that stands alone.
    """

    def show(position: int) -> Stack:
        return shows[position] if position < len(shows) else ()

    found: list[ColumnRole] = []
    position, term, seen = 0, "", set[tuple[str, str, str]]()
    for role in roles:
        term = role.term or (term if _is_of_effect(role) else "")
        key = (term, "estimate" if role.top in ESTIMATES else role.top, role.error)
        opens_next = show(position + 1) and _is_alike(role.top, show(position + 1)[0])
        if seen and (key in seen or show(position) or (opens_next and role.statistics)):
            position, seen = position + 1, set()
        seen.add(key)
        found.append(role._replace(position=position))
    return _with_terms(found)


def _with_terms(roles: Sequence[ColumnRole]) -> list[ColumnRole]:
    """An error's column is of the estimate to its left."""
    found: list[ColumnRole] = []
    for role in roles:
        follows = found and _is_of_effect(role) and found[-1].position == role.position
        if follows:
            role = role._replace(
                term=role.term or found[-1].term, is_of_ratio=found[-1].is_of_ratio
            )
        found.append(role)
    return found


def as_declared(keys: Table, width: int, terms: Sequence[str]) -> list[ColumnRole]:
    """List the columns that the study's keys give to `width` models, each showing `terms`."""

    def under(position: int) -> Iterator[tuple[str, str]]:
        heading = list(keys.columns)[position] if keys.columns else None
        tops = [stack[0] for stack in keys.stacks(heading)]
        if keys.layout == "columns":
            yield from ((top, "") for top in tops)
            return
        of_effect = [top for top in tops if top not in OF_MODEL]
        start = tops.index(of_effect[0]) if of_effect else len(tops)
        yield from ((top, "") for top in tops[:start])
        yield from ((top, term) for term in terms for top in of_effect)
        yield from ((top, "") for top in tops[start:] if top in OF_MODEL)
        if not (heading and keys.columns[heading].show):
            yield from ((name, "") for name in keys.statistics or ())

    pairs = ((position, *column) for position in range(width) for column in under(position))
    return [ColumnRole(i, at, (top,), term) for i, (at, top, term) in enumerate(pairs)]


def with_declared(roles: Sequence[ColumnRole], declared: Sequence[ColumnRole]) -> list[ColumnRole]:
    """Give columns the roles that the study declares, if they are as many and no
    heading objects.
    """
    if len(roles) != len(declared):
        return []
    pairs = list(zip(roles, declared, strict=True))
    if any(_is_of_effect(own) and not _is_alike(own.top, said.top) for own, said in pairs):
        return []
    return [said._replace(place=own.place, term=own.term or said.term) for own, said in pairs]


def _is_of_effect(role: ColumnRole) -> bool:
    return role.top in (*OF_AN_EFFECT, *ADJUSTMENTS)


def _is_alike(printed: str, declared: str) -> bool:
    """A paper's Mean may be the study's control_mean, and its p any adjusted one."""
    is_adjusted = printed in ("p", "adjusted") and declared in ADJUSTMENTS
    return printed == declared or declared.endswith(f"_{printed}") or is_adjusted
