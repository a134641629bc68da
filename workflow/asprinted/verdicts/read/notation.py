"""The figures in a cell, in the notations that papers use."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
ALIKE = str.maketrans(
    dict.fromkeys("−–—‒‐‑﹣－", "-") | dict.fromkeys("∗⁎✱⋆", "*") | dict.fromkeys("∙⋅", "·")
)
MARKS = (
    r"(?:\s?\^?\s?(?:[*†‡§¶#+]++(?![0-9.])|[ᵃᵇᶜᵈᵉᶠ]++|n\.?s\.?(?!\w))"
    r"|\^[a-z](?:,[a-z])*|[a-d](?:,[a-d])*(?![\w=])|\^){0,8}"
)
TAGS = (
    r"(?i:n(?: left| right)?|obs|eff\. n|clusters|p(?:[- ]value)?|s\.?[ed]\.?|df|r²|[bfhqtz]"
    r"|(?:\d\d ?% )?ci)"
)
BLANK = re.compile(
    r"[-.…_]+|\([.-]?\)|\[\.?\]|\((?:omitted|dropped|base|empty|ref\.?)\)|omitted"
    r"|(?:n ?= ?)?n[/.]?a\.?",
    re.I,
)
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
SPACED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3}(?!\d))+")
SHOWS_COMMA = re.compile(r"(?<![\d.,])(?:0,\d+|\d+,(?:\d\d?|\d{4,}))(?![\d.,])")
SHOWS_POINT = re.compile(r"(?<![\d.,])(?:0?[.·]\d+|[\d,]+[.·](?:\d\d?|\d{4,}))(?![\d.])")


class PrintedFigure(NamedTuple):
    """One figure of a cell.

    numbers  its number, or an interval's two, with a decimal point
    bracket  the bracket that opens it, or ± if that does
    tag      the words that say what it is, as in N = 371
    """

    numbers: tuple[str, ...]
    bracket: str = ""
    tag: str = ""
    is_starred: bool = False
    line: int = 0

    @property
    def is_bare(self) -> bool:
        """Whether it is one number with no bracket and no tag, as an estimate is."""
        return len(self.numbers) == 1 and not self.bracket and not self.tag

    def __str__(self) -> str:
        text = f"{self.tag} {', '.join(self.numbers)}".strip()
        return f"{self.bracket}{text}{CLOSERS.get(self.bracket, '')}"


def tidy(cell: str) -> str:
    """Give a cell one kind of dash, star and space, and write its powers of ten with an e."""
    cell = re.sub(r"\u2212\s+(?=[\d.])", "-", cell).translate(ALIKE).replace("+/-", "±")
    # Programs that are told to write LaTeX do so in their plain files too.
    cell = re.sub(r"\$(\^?)\{?([-a-z*,]+)\}?\$", r"\1\2", cell)
    cell = re.sub(r"(?<=\d)[\u2009\u202f](?=\d{3}(?!\d))", "", cell)
    cell = re.sub(
        r"(?<=\d)\s*[×x·]\s*10(?:\^([-+]?\d+)|([⁻⁺]?[⁰¹²³⁴-⁹]+))",
        lambda found: f"e{found[1] or found[2].translate(SUPERSCRIPTS)}",
        cell,
    )
    # The Lancet closes an interval's bracket after its p-value.
    cell = re.sub(r"(?<=\d)[;,] ?([pP] ?[=<>] ?[\d.,·]+)([)\]])", r"\2 \1", cell)
    return " ".join(cell.split())


@dataclass(frozen=True)
class Notation:
    """How one file writes its numbers: with a decimal point, or with a decimal comma."""

    has_decimal_comma: bool = False

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Notation":
        """Take the decimal mark that most cells show. 1,234 and 1.234 show none."""
        text = "\n".join(cells)
        return cls(len(SHOWS_COMMA.findall(text)) > len(SHOWS_POINT.findall(text)))

    @cached_property
    def _number(self) -> str:
        group, point = (r"\.", ",") if self.has_decimal_comma else (",", "[.·]")
        whole = rf"(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+)"
        digits = rf"(?:{whole}(?:{point}\d+)?|(?<!\d){point}\d+)(?:[eE][-+]?\d+)?(?!\d|[.·]\d)"
        return rf"(?:[<>≤≥]\s?)?(?:[-+]\s?)?[$€£]?(?:{digits}(?:\s?%)?|∞)"

    @cached_property
    def figure(self) -> re.Pattern[str]:
        """The pattern of one figure, with its brackets, tag and stars."""
        number, is_ = self._number, r"\s?[=:]\s?|\s?(?=[<>≤≥])|(?<=CI),?\s"
        bracketed = (
            r"(?P<bracket>[(\[{]|<(?=<?[^<>]*\d[^<>]*>))\s?"
            rf"(?:(?P<inner>{TAGS})(?:{is_}|\s))?(?P<first>{number}){MARKS}"
            rf"(?:(?:\s?(?:to|[,;:])\s?|\s-\s|-|\s(?!-))(?P<second>{number}))??\s?[)\]}}>]"
        )
        unbracketed = (
            rf"(?P<spread>±\s?)?(?P<one>{number})"
            rf"(?:(?:\sto\s|[,;]\s|-|/)(?P<two>{number}))?"
        )
        # The last dot is fixest's mark for p < 0.1.
        return re.compile(
            rf"(?:(?P<tag>{TAGS})(?:{is_}))?(?:{bracketed}|{unbracketed})"
            rf"(?:\.(?=\s|$))?{MARKS}[,;]?\s?",
            re.ASCII,
        )

    def figures(self, cell: str, line: int = 0) -> list[PrintedFigure] | None:
        """List the figures of a tidy cell that holds nothing else, or give None for words."""
        if BLANK.fullmatch(cell) or not cell.strip("*^"):
            return []
        cell = SPACED_THOUSANDS.sub(lambda found: found[0].replace(" ", ""), cell)
        found, at = [], 0
        while at < len(cell):
            if not (match := self.figure.match(cell, at)):
                return None
            numbers = filter(None, match.group("first", "second", "one", "two"))
            bracket = match["bracket"] or ("±" if match["spread"] else "")
            tag = match["tag"] or match["inner"] or ""
            plain = tuple(map(self._plain, numbers))
            found.append(PrintedFigure(plain, bracket, tag, "*" in match[0], line))
            at = match.end()
        # Two bare numbers in a cell are not an estimate and its error, but one number misread.
        return None if sum(figure.is_bare for figure in found) > 1 else found

    def cells_of_line(self, line: str, dash_is_minus: bool) -> list[str]:
        """Cut a tidy line of text into its label and the cells that end it.

        A dash that stands apart is an empty cell, unless it is a minus before a number.
        """
        apart = r"(?! ?[\d.])" if dash_is_minus else ""
        word = re.compile(rf"(?:{BLANK.pattern}|Yes|No)(?= |$){apart} ?|(?:Yes|No|\(\.\)) ", re.I)
        dead_ends: set[int] = set()
        for start in (found.end() for found in re.finditer("^| ", line)):
            cells, at = [], start
            while at not in dead_ends and (
                match := word.match(line, at) or self.figure.match(line, at)
            ):
                dead_ends.add(at)
                cells.append(match[0].strip())
                at = match.end()
                if at < len(line) and line[at - 1] != " " and line[at] not in "([{":
                    break
            if at == len(line):
                return [line[:start].strip(), *cells]
        return [line]

    def _plain(self, number: str) -> str:
        if self.has_decimal_comma:
            number = number.replace(".", "").replace(",", ".")
        return re.sub(r"[\s$€£]", "", number).replace("·", ".")
