"""The outline of a Stata log: a part for each estimation, whose one column is its model."""

import re
from dataclasses import dataclass, field

from asprinted.verdicts.read.notation import Notation, PrintedFigure
from asprinted.verdicts.read.outline import Outline, Part, RowGroup

COMMAND = re.compile(r"(?:\s*\d*\.|>)(?: (.*)|$)")
HEADER = re.compile(
    r"\s*(?P<outcome>\S*) *\|\s*(?:(?P<ratio>Odds ratio|IRR|RRR|exp\(b\))|Coef(?:\.|ficient))"
    r"\s+Std\. err\.\s+[tz]\s+P>\|[tz]\|",
    re.I,
)
NUMBER = r"-?(?:\d[\d,]*\.?\d*|\.\d+)(?:e[-+]\d+)?"
NAMED_NUMBER = re.compile(rf"([A-Za-z](?:[^=|\s]| (?! ))*)\s*=\s*({NUMBER})(?=\s|$)")
CLUSTERS = re.compile(r"adjusted for ([\d,]+) clusters")
AFTER_ESTIMATION = ("lincom", "nlcom", "margins", "contrast", "pwcompare")
CHATTER = re.compile(r"\s*(Iteration|note:|Note:|\(.*\)\s*$|\w+ on:|log( type)?:|name:)")
OPERATOR = re.compile(r"((?:[LFDS]\d*)+|--)\.")
POINT = Notation()


def is_stata_log(text: str) -> bool:
    """Tell whether a text holds the output of one of Stata's estimation commands."""
    return any(map(HEADER.match, text.split("\n")))


def log_outline(text: str) -> Outline:
    """Read each estimation of a log, with the statistics above and below its table.

    The figures in any other output are strays. Commands and messages hold no figure.
    """
    reader = _LogReader()
    for number, line in enumerate(text.split("\n"), 1):
        reader.take(number, line.rstrip())
    reader.end_output()
    return Outline(reader.parts, strays=reader.strays)


@dataclass
class _LogReader:
    """`waiting` has the statistics that belong to the next table, if one comes. `part` is the table
    being read, and `stem` its last row without figures, which names a category or a lagged
    variable.
    """

    parts: list[Part] = field(default_factory=list)
    strays: list[RowGroup] = field(default_factory=list)
    waiting: list[RowGroup] = field(default_factory=list)
    part: Part | None = None
    command: str = ""
    in_first_stage: bool = False
    top: str = ""
    stem: str = ""
    equation: str = ""

    def end_output(self) -> None:
        self.strays += self.waiting
        self.waiting, self.part = [], None

    def take(self, number: int, line: str) -> None:
        if command := COMMAND.match(line):
            self.end_output()
            self.command, self.in_first_stage = command[1] or "", False
        elif not line:
            self.part = None
        elif header := HEADER.match(line):
            self._begin_table(header)
        elif self.part and "|" in line:
            self._take_coefficient(number, *line.split("|", 1))
        elif re.match(
            r"\s*(First-stage reg|Instrumental[ -]variables|IV \(|\S+ [Ee]stimation$)", line
        ):
            self.end_output()
            self.in_first_stage = "First" in line
            self._take_statistics(number, line)
        else:
            self._take_statistics(number, line)

    def _begin_table(self, header: re.Match[str]) -> None:
        if self.in_first_stage or self.command.strip().startswith(AFTER_ESTIMATION):
            self.end_output()
            return
        self.part = Part("", [header["outcome"]], groups=self.waiting)
        self.parts.append(self.part)
        self.waiting, self.stem, self.equation = [], "", ""
        self.top = "Odds ratio" if header["ratio"] else "Coefficient"

    def _take_coefficient(self, number: int, stub: str, rest: str) -> None:
        assert self.part
        name, cells = stub.strip(), rest.split("(")[0].split()
        if not rest.strip():
            # An equation's name stands at the margin, and a term's at the bar.
            is_equation = bool(name) and not stub.startswith(" ") and stub.endswith("  ")
            self.equation = name if is_equation else self.equation
            self.stem = "" if is_equation else self.stem + name if self.stem.endswith("#") else name
            return
        if "(omitted)" in rest or "(base" in rest or "(empty)" in rest:
            return
        tags = {
            6: [self.top, "SE", "t", "p", "lower", "upper"],
            4: [self.top, "SE", "lower", "upper"],
        }
        pairs = zip(
            tags.get(len(cells), [self.top, "SE"] if len(cells) == 2 else [""] * len(cells)),
            cells,
            strict=True,
        )
        figures = [
            PrintedFigure((cell,), tag=tag, line=number)
            for tag, cell in pairs
            if re.fullmatch(NUMBER, cell)
        ]
        # A level stands a space further from the bar than a variable does.
        is_level = self.stem and (stub.endswith("  ") or OPERATOR.fullmatch(name) or " " in name)
        labels = _composed(self.stem, name) if is_level else [name]
        labels = [f"{self.equation}/{label}" for label in labels if self.equation] + labels
        if figures:
            self.part.groups.append(RowGroup(labels, number, [[figures]]))

    def _take_statistics(self, number: int, line: str) -> None:
        if clusters := CLUSTERS.search(line):
            line = f"Number of clusters = {clusters[1]}"
        elif CHATTER.match(line):
            return
        line = re.sub(r"\(\s*\d+(,\s*\d+)?\)(?=\s*=)", "", line)
        groups = self.part.groups if self.part else self.waiting
        for name, value in NAMED_NUMBER.findall(line):
            figure = PrintedFigure((value,), line=number)
            groups.append(RowGroup([name.split(": ")[-1]], number, [[[figure]]]))
        label, *cells = POINT.cells_of_line(
            " ".join(NAMED_NUMBER.sub("", line).replace("|", " ").split()), False
        )
        figures = [POINT.figures(cell, number) or [] for cell in cells]
        if any(figures) and ("|" in line or any("." in cell for cell in cells)):
            self.strays.append(RowGroup([label], number, [figures]))


def _composed(stem: str, level: str) -> list[str]:
    """Join `x` and `L1.`, or `a#c.x` and `2`, into the names that tables give the coefficient."""
    if operator := OPERATOR.fullmatch(level):
        return [stem if operator[1] == "--" else f"{level}{stem}"]
    factors = [part for part in stem.split("#") if not re.match(r"c\w*\.", part)]
    levels = iter([level] if len(factors) == 1 else re.split(r"#| +", level))
    parts = (f"{p}::{next(levels, '')}" if p in factors else p for p in stem.split("#"))
    return ["#".join(parts)]
