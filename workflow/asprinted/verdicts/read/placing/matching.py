"""The columns of a pasted table, matched with the models of the study's table."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import mode

from asprinted.collation import collated
from asprinted.errors import listing
from asprinted.study.tables import Table
from asprinted.verdicts.read.outline import TablePart, column_number, words_of
from asprinted.verdicts.read.placing import columns
from asprinted.verdicts.read.placing.columns import ESTIMATES, ColumnRole
from asprinted.verdicts.read.placing.head_lines import cut_headings
from asprinted.verdicts.read.placing.ledger import Ledger
from asprinted.verdicts.read.placing.lining_up import text_width
from asprinted.verdicts.read.placing.named_columns import by_equation, by_outcome, in_printed_order
from asprinted.verdicts.read.placing.panels import MatchedPart, with_panels
from asprinted.verdicts.read.placing.terms import Terms
from asprinted.verdicts.read.spellings import normal
from asprinted.verdicts.read.vocabulary import named_in
from asprinted.wording import counted

Roles = list[ColumnRole]


@dataclass(frozen=True)
class Matcher:
    """This finds what the columns of each part hold. Where their count or headings leave that in
    doubt, no figure of the part is placed.
    """

    keys: Table
    terms: Terms
    ledger: Ledger

    def match(self, parts: Sequence[TablePart]) -> list[MatchedPart]:
        """Find each part's panel, and the role of each of its columns."""
        found = with_panels(list(map(self._with_headings, parts)), self.keys)
        if self.keys.layout == "rows":
            return list(map(self._with_outcomes_in_rows, found))
        matched: list[MatchedPart] = []
        for panel, own in collated((one.panel, one) for one in found).items():
            models = self.keys.models if panel is None else self.keys.arrangement[panel].models
            matched += (
                in_printed_order(self.terms, one)
                for one in self._with_models_in_columns(own, models)
            )
        return matched

    def _with_headings(self, part: TablePart) -> TablePart:
        """Cut a text's headings apart. Those on several lines may be broken anywhere, so they yield
        to a study that declares as many columns.
        """
        if part.columns or not part.head_lines:
            return part
        keys, width = self.keys, text_width(part, bool(self.keys.beside))
        is_in_rows = keys.layout == "rows"
        count = len(keys.columns) or 1 if is_in_rows else len(keys.models)
        declared = columns.as_declared(keys, count, self.terms.of_interest(keys.models[0]))
        if part.head_lines[1:] and width == len(declared) and width > count:
            return part
        outcomes = (name for model in keys.models for name in self.terms.model_names(model)[:2])
        names = set(map(normal, keys.columns if is_in_rows else outcomes))

        def is_name(text: str) -> bool:
            return normal(text) in names or (is_in_rows and self._is_term(text))

        headings = cut_headings(part.head_lines, width, is_name)
        # R's summary has a wider row, of its residuals.
        usual = mode(len(group.rows[0]) for group in part.groups)
        if not headings and usual > 3:
            headings = cut_headings(part.head_lines, usual, is_name)
        # One line of a heading that is broken into many names only its own column.
        is_fragment = len(headings) == 1 < count and part.head_lines[1:]
        return part if is_fragment else replace(part, headings=headings)

    def _counts(self, part: TablePart, is_term: Callable[[str], bool]) -> list[Roles]:
        """Read the headings in each way that the columns may be counted: those with figures, less
        any that the study accepts as not placed, and with any that have only a number.
        """
        used = part.columns or range(len(part.headings) or text_width(part, bool(self.keys.beside)))
        kept = [at for at in used if not self.ledger.acceptance(*part.column_names(at))]
        numbered = (at for at, text in enumerate(part.headings) if column_number(text))
        ways = dict.fromkeys(map(tuple, (used, kept or used, sorted({*used, *numbered}))))
        return [columns.read_headings(part, way, is_term, [*self.keys.columns]) for way in ways]

    def _with_outcomes_in_rows(self, own: MatchedPart) -> MatchedPart:
        keys, part, width = self.keys, own.part, len(self.keys.columns) or 1
        declared = columns.as_declared(keys, width, self.terms.of_interest(keys.models[0]))
        counts = self._counts(part, cache(self._is_term))
        for roles in counts:
            walked = columns.in_order(roles, [column.show for column in keys.columns.values()])
            if not keys.columns and any(part.heading(role.place) for role in roles):
                walked = [role._replace(position=0) for role in walked]
            found = columns.by_heading(part, roles, keys) or (
                walked if _width(walked) == width else []
            )
            if found := found or columns.with_declared(roles, declared):
                return replace(own, roles=found)
        wanted = f"`columns` ({listing(keys.columns, 8)})" if keys.columns else "one column"
        return self._unmatched(own, counts[0], declared, wanted)

    def _is_term(self, text: str) -> bool:
        """A heading such as N is a statistic, unless a term is spelt just so."""
        named = named_in(text)
        if named.statistics and not named.before:
            return any(self.terms.is_exact(model, text) for model in self.keys.models)
        return any(self.terms.find(model, [text]) for model in self.keys.models)

    def _with_models_in_columns(
        self, parts: Sequence[MatchedPart], models: Sequence[str]
    ) -> list[MatchedPart]:
        """Several parts may share the models out, by their columns' numbers, in turn or by their
        outcomes. Otherwise each part has them all.
        """
        if len(parts) == 1 and (of_equations := by_equation(self.terms, parts[0].part, models)):
            return [replace(parts[0], roles=of_equations, models=models)]
        names = {name for model in models for name in self.terms.model_names(model)}
        names.update(filter(None, itertools.chain(*self.keys.headers)))
        counts = [self._counts(own.part, names.__contains__) for own in parts]
        parts = [
            replace(own, roles=self._by_model(ways[0]), models=models)
            for own, ways in zip(parts, counts, strict=True)
        ]
        if len(parts) > 1 and (found := _by_number(parts, counts) or _in_turn(parts)):
            return found
        headings = Counter(words_of(text) for own in parts for text in own.part.headings)
        named = [by_outcome(self.terms, own, headings) for own in parts]
        is_shared = any(named)
        declared = columns.as_declared(self.keys, len(models), ())
        found = []
        for own, ways, its_models in zip(parts, counts, named, strict=True):
            whole = (roles for roles in map(self._by_model, ways) if _width(roles) == len(models))
            said = (columns.with_declared(roles, declared) for roles in ways)
            roles = next(filter(None, itertools.chain(whole, said)), None)
            if roles and not (len(parts) > 1 and is_shared):
                found.append(replace(own, roles=roles))
            elif its_models:
                found.append(replace(own, models=its_models))
            elif is_shared:
                found.append(replace(own, problem="Its outcome is of none of the table's models."))
            else:
                found.append(self._unmatched(own, ways[0], declared, counted(len(models), "model")))
        return found

    def _by_model(self, roles: Roles) -> Roles:
        """Part the columns among models, unless some model would be left with no estimate."""
        roles = [role._replace(term="") for role in roles]
        count, spare = divmod(len(roles), len(self.keys.stacks()))
        if not spare and not any(role.statistics for role in roles):
            return columns.with_declared(roles, columns.as_declared(self.keys, count, ()))
        walked = columns.in_order(roles, ())
        estimated = {role.position for role in walked if role.top in ESTIMATES}
        return walked if len(estimated) == _width(walked) else []

    def _unmatched(
        self, own: MatchedPart, roles: Roles, declared: Roles, wanted: str
    ) -> MatchedPart:
        """Text, or a table that leaves out some models, may still be placed row by row."""
        is_narrow = len(roles) < len(declared) and not any(role.statistics for role in roles)
        if not own.part.columns or (is_narrow and self.keys.layout == "columns"):
            return replace(own, roles=declared, is_loose=True)
        headings = listing(filter(None, (own.part.heading(role.place) for role in roles)), 8)
        headings = headings and f" ({headings})"
        problem = (
            f"The file has {counted(len(roles), 'column')} of figures here{headings}, which do not"
            f" fit the table's {wanted}. List a model for each column, say under `beside` what has"
            " a column of its own, or name a column's heading under `accept`."
        )
        return replace(own, problem=problem)


def _by_number(parts: Sequence[MatchedPart], counts: Sequence[list[Roles]]) -> list[MatchedPart]:
    """Give each column the model of its number, if the numbers are just those of the models."""

    def numbered(own: MatchedPart, roles: Roles) -> MatchedPart:
        numbers = (column_number(own.part.heading(role.place)) or 0 for role in roles)
        pairs = zip(roles, numbers, strict=True)
        return replace(own, roles=[role._replace(position=n - 1, term="") for role, n in pairs])

    found = [numbered(own, ways[0]) for own, ways in zip(parts, counts, strict=True)]
    positions = {role.position for own in found for role in own.roles}
    return found if positions == set(range(len(parts[0].models))) else []


def _in_turn(parts: Sequence[MatchedPart]) -> list[MatchedPart]:
    """Give each part the next of the models, if together they have a column for each."""
    widths, models = [_width(own.roles) for own in parts], iter(parts[0].models)
    if sum(widths) != len(parts[0].models) or not all(widths):
        return []
    pairs = zip(parts, widths, strict=True)
    return [replace(own, models=list(itertools.islice(models, width))) for own, width in pairs]


def _width(roles: Sequence[ColumnRole]) -> int:
    return roles[-1].position + 1 if roles else 0
