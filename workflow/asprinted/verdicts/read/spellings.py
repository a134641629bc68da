"""The names that Stata's and R's table writers give to terms, turned into ours."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from asprinted.collation import collated
from asprinted.errors import listing, nearest
from asprinted.term_names import find_term

INTERCEPT = ("constant", "intercept", "cons", "const")
PARTS = re.compile(r"(?<!:):(?!:)|\s*[#×]\s*|\s[x*]\s")
FOOTNOTE = re.compile(r"(\^[a-z](,[a-z])*|[ᵃᵇᶜᵈᵉᶠ,]{0,9}[ᵃᵇᶜᵈᵉᶠ])\s*$")
OPERATORS = {"L": "lag", "F": "lead", "D": "diff", "S": "diff"}
FORMS = {
    r"(?:as\.)?factor\(([\w.]+)\)(.+)": r"\1[\2]",
    r"([\w.]+)::(.+)": r"\1[\2]",
    r"([0-9]+)b?n?\.([^\W\d]\w*)": r"\2[\1]",
    r"_I(\w+)_([0-9]+)": r"\1[\2]",
    r"(?:c\.|fit_)([\w.]+)": r"\1",
    r"([\w.]+)TRUE": r"\1",
    r"I\((I\(.*\))\)": r"\1",
}


class Spellings:
    """The ways in which a table may write each of a model's `terms`, given their labels."""

    def __init__(self, terms: Sequence[str], label: Callable[[str], str]) -> None:
        def source(term: str) -> str:
            inner = re.findall(r"\(([^\W\d][\w.]*)\)$", term)
            return label(inner[0]) if inner else ""

        def level(term: str) -> str:
            return label(term).rpartition(": ")[2] if term.endswith("]") else ""

        def arithmetic(term: str) -> str:
            return term[1:] if term.startswith("I(") else ""

        def in_equation(term: str) -> str:
            equation, _, own = term.partition("/")
            return f"{equation}: {label(own)}" if own else ""

        def after_equation(term: str) -> str:
            return term.replace("/", ": ", 1)

        def constant(term: str) -> str:
            return term.replace("/Intercept", "/cons")

        cuts = [term for term in terms if term.startswith("cut[")]

        def numbered_cut(term: str) -> str:
            return f"cut{cuts.index(term) + 1}" if term in cuts else ""

        names = dict.fromkeys(INTERCEPT if "Intercept" in terms else (), "Intercept")
        # The later ways win, and one that fits several terms names none.
        of_equations = (in_equation, after_equation, constant, numbered_cut)
        for spelling in (source, level, arithmetic, *of_equations, str, label):
            spelt = collated((normal(spelling(term)), term) for term in terms)
            names |= {name: own[0] for name, own in spelt.items() if name and len(own) == 1}
        self.exact = {label(term): term for term in terms} | {term: term for term in terms}
        self._terms, self._names = terms, names
        self.term_called = cache(self._term_called)

    def _term_called(self, label: str) -> str | None:
        keys = [normal(label), *map(normal, respelt(label))]
        reordered = (find_term(key, self._names) or "" for key in keys if ":" in key)
        found = map(self._names.get, itertools.chain(keys, reordered))
        return self.exact.get(label) or next(filter(None, found), abbreviated(label, self._terms))


@cache
def normal(label: str) -> str:
    """Strip a label of case, spaces and punctuation, but for the sign of a level such
    as rel[-2].
    """
    text = FOOTNOTE.sub("", label.lower())
    text = re.sub(r"\b((?:lag|lead|diff)\(\w+), ?1\)", r"\1)", text)
    text = text.replace("²", "2").replace("×", ":").replace("#", ":")
    text = re.sub(r"(?<=[=\[:])\s*[-\u2212]\s*(?=[0-9])", "minus", text)
    return re.sub(r"[^\w:]|_", "", re.sub(r"\s[x*]\s", ":", text)).strip(":")


def likely_names(label: str, known: Iterable[str]) -> str:
    """Say which of the `known` names are most like a label, or else what some of them are."""
    names = list(known)
    close = nearest(label, names, 3)
    if not close:
        return f"the study has {listing(names, 5)}"
    return f"the nearest {'are' if close[1:] else 'is'} {listing(close)}"


def respelt(label: str) -> list[str]:
    """List what another package's term may be called here. Stata's 1.x is a level of x, or a 0/1
    variable itself.
    """
    parts = [_part(part.strip()) for part in PARTS.split(label)]
    if len(parts) > 1 and len(set(parts)) == 1:
        return [f"I({parts[0]}^{len(parts)})"]
    return [":".join(parts), ":".join(part.removesuffix("[1]") for part in parts)]


def abbreviated(label: str, names: Iterable[str]) -> str | None:
    """Find the one name that Stata may have cut to `label`, as it cuts education to educa~n."""
    start, tilde, end = label.partition("~")
    fitting = {name for name in names if tilde and name.startswith(start) and name.endswith(end)}
    # Of cause1 and cause11, cau~1 is the one that no longer ending would tell apart.
    own = {name for name in fitting if not name.removesuffix(end)[-1:].isdecimal()}
    fitting = own if len(fitting) > 1 else fitting
    return fitting.pop() if len(fitting) == 1 else None


def _part(part: str) -> str:
    if shifted := re.fullmatch(r"c?([LFS]|D(?=1?\.))([0-9]*)\.(\w+)", part):
        periods = f", {shifted[2]}" if shifted[2] not in ("", "1") else ""
        return f"{OPERATORS[shifted[1]]}({shifted[3]}{periods})"
    for form, ours in FORMS.items():
        if found := re.fullmatch(form, part):
            return found.expand(ours)
    return part
