"""A study's Markdown, with numbers, tables and figures placed by address. None of it is run."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from asprinted.errors import UserError, check_known
from asprinted.records import Chart
from asprinted.report.blocks import Block, Figures, Prose, SpecificationCurve, TypesetTable
from asprinted.report.quoted import ADVICE, quote
from asprinted.report.results import Results
from asprinted.study.study import ProseFile
from asprinted.verdicts.read.directory import Directory

Exhibit = TypesetTable | Chart | SpecificationCurve
PLACEHOLDER = re.compile(r"\{\{(?:([^{}]*)\}\})?")
EXHIBIT = re.compile(r"(table|figure):\s*(.+)")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.startswith(("https://", "http://", "mailto:"))


def _placeholder(state: StateInline, silent: bool) -> bool:
    if not (found := PLACEHOLDER.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("placed", "", 0)
        token.markup, token.content = found[0], " ".join((found[1] or "").split())
    state.pos = found.end()
    return True


def _reference(_: Any, tokens: Sequence[Token], index: int, __: Any, links: Any) -> str:
    return str(links["to"](tokens[index].meta["exhibit"]))


@cache
def _markdown() -> MarkdownIt:
    parser = _Markdown("commonmark", {"html": False}).enable("table").disable("image")
    parser.inline.ruler.push("placed", _placeholder)
    parser.add_render_rule("placed", _reference)
    return parser


def prose_html(prose: Prose, link: Callable[[Exhibit], str]) -> str:
    """Write prose as HTML, with `link` giving each reference to a table or figure."""
    parser = _markdown()
    return str(parser.renderer.render(prose.tokens, parser.options, {"to": link}))


@dataclass
class ProseReader:
    """Fills in a study's prose, and notes the exhibits `mentioned` and the `macros` on the way.
    `exhibits` are by kind, and then by name.
    """

    results: Results
    exhibits: Mapping[str, Mapping[str, Exhibit]]
    mentioned: list[Exhibit] = field(default_factory=list)
    macros: dict[str, str] = field(default_factory=dict)

    @cached_property
    def directory(self) -> Directory:
        """The study's numbers, to be found by address as typed."""
        return Directory(self.results.numbers)

    def blocks(self) -> Iterator[Block]:
        """Yield the prose as blocks. An exhibit that is a paragraph by itself is set there, and
        elsewhere it is referred to.
        """
        tokens, start, placed = _markdown().parse(self.results.prose), 0, set[int]()
        for index, token in enumerate(tokens):
            if token.type.startswith("heading_"):
                token.tag = "h3" if token.tag in ("h1", "h2") else "h4"
            children = token.children or []
            for child in (child for child in children if child.type == "placed"):
                try:
                    self._fill(child)
                except UserError as error:
                    raise self._blamed(error, child.markup) from None
            alone = len(children) == 1 and children[0].type == "placed" and token.level == 1
            exhibit = self.mentioned[-1] if alone and tokens[index - 1].tag == "p" else None
            if exhibit is not None and id(exhibit) not in placed:
                placed.add(id(exhibit))
                yield from (Prose(tokens[start : index - 1]), as_block(exhibit))
                start = index + 2
        if tokens[start:]:
            yield Prose(tokens[start:])

    def _fill(self, token: Token) -> None:
        if not token.content:
            raise UserError("{{ has no address and }} after it", rf"{ADVICE} \{{{{ is plain text.")
        if found := EXHIBIT.fullmatch(token.content):
            known = self.exhibits[found[1]]
            check_known(found[1], [found[2]], known)
            token.meta["exhibit"] = known[found[2]]
            self.mentioned.append(known[found[2]])
            return
        text, macro = quote(token.content, self.results, self.directory)
        if self.macros.setdefault(macro, text) != text:
            advice = "End one of them with `as AnotherName`."
            raise UserError(f"two numbers would be the LaTeX macro \\{macro}", advice)
        token.type, token.content = "text", text

    def _blamed(self, error: UserError, typed: str) -> UserError:
        """YAML may fold lines, so the line is found by looking for the words as typed."""
        study = self.results.study
        file, text, first = study.origin.file, study.origin.text, study.origin.line(("prose",)) or 1
        if isinstance(study.prose, ProseFile):
            file, text, first = study.prose.file, self.results.prose, 1
        rest = "\n".join(text.split("\n")[first - 1 :])
        unclosed = r"(?<!\\)\{\{(?![^{}]*\}\})"
        found = re.search(
            unclosed if typed == "{{" else r"\s+".join(map(re.escape, typed.split())), rest
        )
        line = first + (rest.count("\n", 0, found.start()) if found else 0)
        return UserError(f"in the prose, {error.cause}", error.advice, file=file, line=line)


def as_block(exhibit: Exhibit) -> Block:
    """Give a table or a chart as a block of the report."""
    return exhibit if isinstance(exhibit, TypesetTable) else Figures((exhibit,))
