"""Text as a stream of tokens, with the spellings of Stata, R and Python made one."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from asprinted.errors import UserError
from asprinted.formula.tree import PLAIN_NAME

DEEPEST = 60
LONGEST = 200_000
TOKEN = re.compile(
    rf"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(?![\w.])
    | (?P<word>{PLAIN_NAME})
    | `(?P<name>[^`]+)`
    | (?P<text>"[^"]*"|'[^']*')
    | (?P<symbol>%in%|\*\*|%%|&&|\|\||[=!<>~]=|[-+*/%^!&|<>()\[\],~:=\u2212])
    | (?P<stray>\S))""",
    re.VERBOSE,
)
SPELLINGS = {
    **{"**": "^", "%%": "%", "&&": "&", "||": "|", "~=": "!=", "\u2212": "-"},
    **{"and": "&", "or": "|", "not": "not", "in": "in", "%in%": "in"},
}
STRAY_ADVICE = {
    ".": "Test for missing values with missing(x), and write one as NA.",
    "#": "Write an interaction as a:b, or a*b with its lower terms.",
    **dict.fromkeys("\"'`", "This quote is never closed."),
    **dict.fromkeys("\u201c\u201d\u2018\u2019", "Use straight quotes."),
}


class Token(NamedTuple):
    """A token has its kind, its text, and its position in the source."""

    kind: str
    text: str
    position: int


class Tokens:
    """This is a cursor over the tokens of `source`, which the parsers share."""

    def __init__(self, source: str) -> None:
        self.source = source.strip()
        if len(self.source) > LONGEST:
            cause = f"the expression is longer than {LONGEST:,} characters"
            raise UserError(cause, "Derive it in steps.")
        self.items = [self._token(found) for found in TOKEN.finditer(self.source)]
        self.items.append(Token("end", "", len(self.source)))
        self.index = 0
        self.depth = 0
        self.terms_made = 0

    def _token(self, found: re.Match[str]) -> Token:
        kind = str(found.lastgroup)
        token = Token(kind, found[kind], found.start(kind))
        if kind == "stray":
            advice = "Put a column's unusual name in `backticks`, and text in quotes."
            raise self.error(f"'{token.text}'", STRAY_ADVICE.get(token.text, advice), token)
        if kind in ("word", "symbol") and token.text in SPELLINGS:
            return Token("symbol", SPELLINGS[token.text], token.position)
        return token

    @property
    def next(self) -> Token:
        """Give the token at the cursor, without moving on."""
        return self.items[self.index]

    def symbol(self, ahead: int = 0) -> str:
        """Give the symbol so many tokens ahead, or nothing if that token is no symbol."""
        token = self.items[min(self.index + ahead, len(self.items) - 1)]
        return token.text if token.kind == "symbol" else ""

    def pop(self) -> Token:
        """Give the token at the cursor, and move past it."""
        token = self.next
        self.index += token.kind != "end"
        return token

    def take(self, symbol: str) -> bool:
        """Move past the next token if it is this symbol, and tell whether it was."""
        found = self.symbol() == symbol
        self.index += found
        return found

    def expect(self, symbol: str) -> None:
        """Move past this symbol, which must come next."""
        if not self.take(symbol):
            raise self.unexpected(f"A '{symbol}' belongs there.")

    def finish(self) -> None:
        """Refuse any text that is left over."""
        if self.next.kind != "end":
            raise self.unexpected("Is an operator missing? A name with spaces needs `backticks`.")

    def unexpected(self, advice: str) -> UserError:
        """Make the error for a next token that does not belong there."""
        if self.symbol() == "=":
            advice = "Compare with ==. Arguments of functions are given in order, without names."
        return self.error(f"'{self.next.text}'" if self.next.kind != "end" else "end", advice)

    def error(self, what: str, advice: str, token: Token | None = None) -> UserError:
        """Make an error that shows the source, with a pointer under the token."""
        position = (token or self.next).position
        start = max(0, position - 50)
        shown = re.sub(r"\s", " ", self.source[start : position + 30])
        pointer = " " * (position - start) + "^"
        return UserError(f"unexpected {what} in", f"  {shown}\n    {pointer}\n  {advice}")

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Count one more level of nesting while the block runs, and refuse too many."""
        self.depth += 1
        if self.depth > DEEPEST:
            raise UserError(
                f"the expression is nested more than {DEEPEST} deep", "Derive it in steps."
            )
        yield
        self.depth -= 1
