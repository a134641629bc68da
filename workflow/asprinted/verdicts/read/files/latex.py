"""A table in LaTeX: a whole document, a tabular, or the bare rows that a paper inputs."""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from asprinted.verdicts.read.files.rows import PastedRow, spanned

# The arguments of each macro, in pylatexenc's notation: a star, [optional] and {required}.
UNPRINTED = {
    **dict.fromkeys(("addlinespace", "toprule", "midrule", "bottomrule", "pagebreak"), "["),
    **dict.fromkeys(("documentclass", "usepackage", "cmidrule", "cellcolor", "rowcolor"), "[{"),
    **dict.fromkeys(("cline", "label", "noalign", "phantom", "hphantom", "vphantom"), "{"),
    **dict.fromkeys(("ding", "tnote", "captionsetup", "sisetup", "color", "input"), "{"),
    **dict.fromkeys(("ref", "autoref", "eqref", "footnote", "pagestyle", "newgeometry"), "{"),
    **dict.fromkeys(("setlength", "addtocounter", "setcounter", "fontsize"), "{{"),
    **dict.fromkeys(("newcommand", "renewcommand", "newcolumntype"), "*{[[{"),
    **{"hspace": "*{", "vspace": "*{", "rule": "[{{", "specialrule": "{{{"},
}
LAST_IS_PRINTED = {
    **{"multicolumn": "{{{", "multirow": "[{[{[{", "resizebox": "{{{", "raisebox": "{[[{"},
    **{"parbox": "[{{", "rotatebox": "[{{", "scalebox": "{{", "textcolor": "{{"},
    **dict.fromkeys(("makecell", "shortstack", "thead", "caption", "num"), "[{"),
    "makebox": "[[{",
}
ENVIRONMENTS = {"tabular": "[{", "longtable": "[{", "tabular*": "{[{", "tabularx": "{{"}
ENVIRONMENTS |= {"tabulary": "{{", "minipage": "[{", "table": "[", "tablenotes": "["}
ROW_ENDS = ("\\", "tabularnewline", "cr", "endfirsthead", "endhead")
SYMBOLS = {"textminus": "-", "textless": "<", "textgreater": ">", "ast": "*", "ln": "log"}
SYMBOLS |= {"textsuperscript": "^", ",": "\u2009", "\\": " ", "newline": " ", "pm": "±", "%": "%"}
# Maths changes no digit, and a stray $ would swallow the rows after it. The rest is not in braces.
BEFORE_PARSING = r"(\\[\\$])|\$|\\[()]|(?<=\\cmidrule)\(\w*\)|\\mkern[0-9]+mu|\\def\\sym#1.*"
Node = Any


@cache
def _grammar() -> Any:
    grammar = latexwalker.get_default_latex_context_db()
    grammar.add_context_category(
        "tables",
        prepend=True,
        macros=[MacroSpec(*pair) for pair in (UNPRINTED | LAST_IS_PRINTED).items()],
        environments=[EnvironmentSpec(*pair) for pair in ENVIRONMENTS.items()],
    )
    return grammar


_symbols = cache(latex2text.get_default_latex_context_db)


def latex_rows(text: str) -> list[PastedRow]:
    """Cut LaTeX into rows. Text outside the tabulars, such as a note, is a row of one cell."""
    text = re.sub(BEFORE_PARSING, r"\1", text)
    nodes = latexwalker.LatexWalker(text, _grammar(), tolerant_parsing=True).get_latex_nodes()[0]
    cutter = _Cutter([found.start() for found in re.finditer("\n", text)])
    cutter.cut(nodes)
    # A longtable gives its head twice: for the first page, and for the others.
    return [row for index, row in enumerate(cutter.rows) if index not in cutter.repeated]


@dataclass
class _Cutter:
    line_ends: Sequence[int]
    rows: list[PastedRow] = field(default_factory=list)
    cells: list[list[Node]] = field(default_factory=lambda: [[]])
    repeated: set[int] = field(default_factory=set)
    tables: int = 0

    def cut(self, nodes: Sequence[Node]) -> None:
        head_end = 0
        for node in nodes:
            macro = getattr(node, "macroname", "")
            if _is_ampersand(node):
                self.cells.append([])
            elif macro in ROW_ENDS:
                self._end_row()
                if macro == "endfirsthead":
                    head_end = len(self.rows)
                elif macro == "endhead" and head_end:
                    self.repeated.update(range(head_end, len(self.rows)))
            elif _holds_columns(node):
                self._end_row()
                self.tables += getattr(node, "environmentname", "") in ENVIRONMENTS
                self.cut(_printed_children(node))
            else:
                self.cells[-1].append(node)
        self._end_row()

    def _end_row(self) -> None:
        cells, self.cells = self.cells, [[]]
        first = next((node for cell in cells for node in cell if _text(node).strip()), None)
        if first is not None:
            source = first.latex_verbatim()
            line = 1 + bisect.bisect(self.line_ends, first.pos + len(source) - len(source.lstrip()))
            texts = ((_cell_text(cell), _span(cell)) for cell in cells)
            self.rows.append(PastedRow(line, spanned(texts), table=self.tables))


def _is_ampersand(node: Node) -> bool:
    return getattr(node, "specials_chars", "") == "&"


def _holds_columns(node: Node) -> bool:
    """A tabular with one column only breaks a cell into lines."""
    return any(_is_ampersand(child) or _holds_columns(child) for child in _printed_children(node))


def _printed_children(node: Node) -> Sequence[Node]:
    if not isinstance(node, latexwalker.LatexMacroNode):
        return list(filter(None, getattr(node, "nodelist", ())))
    arguments = list(filter(None, node.nodeargd.argnlist)) if node.nodeargd else []
    if node.macroname in UNPRINTED or node.macroname == "\\":
        return []
    return arguments[-1:] if node.macroname in LAST_IS_PRINTED else arguments


def _span(cell: Sequence[Node]) -> int:
    spans = (re.match(r"\\multicolumn\s*\{(\d+)\}", node.latex_verbatim()) for node in cell)
    return next((int(found[1]) for found in spans if found), 1)


def _cell_text(cell: Sequence[Node]) -> str:
    return "".join(map(_text, cell))


def _text(node: Node) -> str:
    return "".join(_pieces(node))


def _pieces(node: Node) -> Iterator[str]:
    """pylatexenc's own converter drops what an unknown macro holds, and a figure with it."""
    if isinstance(node, latexwalker.LatexCharsNode):
        yield node.chars
    elif isinstance(node, latexwalker.LatexSpecialsNode):
        yield {"~": " ", "--": "-"}.get(node.specials_chars, node.specials_chars)
    elif isinstance(node, latexwalker.LatexMacroNode):
        known = getattr(_symbols().get_macro_spec(node.macroname), "simplify_repl", None)
        # Where the macro takes arguments, its text is a template for them.
        symbol = known if isinstance(known, str) and not re.search("%[(s]", known) else ""
        yield SYMBOLS.get(node.macroname, symbol)
        yield node.macro_post_space if symbol else ""
    yield from map(_text, _printed_children(node))
