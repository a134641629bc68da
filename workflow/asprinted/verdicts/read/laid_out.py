"""The figures of a pasted table, each placed at the address of ours."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from asprinted.errors import UserError, listing, nearest
from asprinted.numbers import Address
from asprinted.term_names import find_term
from asprinted.verdicts.read.directory import Directory
from asprinted.verdicts.read.pasted import Row, figures_in, rows_of
from asprinted.verdicts.read.printed import Printed, parse_printed
from asprinted.verdicts.read.spellings import normal, respelt

OUTCOME = r"(of)?(the)?(dep(endent)?var(iable)?|outcome|dv|y)"
FOOT = {
    "nobs": r"n|(total|num(ber)?(of)?|no(of)?|nof)?obs(ervations)?|samplesize",
    "r2": r"r2|rsq(uared?)?",
    "adj_r2": r"adj(usted)?r(2|sq(uared?)?)|r2adj(usted)?",
    "within_r2": r"withinr(2|sq(uared?)?)|r(2|sq(uared?)?)within",
    "pseudo_r2": r"(pseudo|mcfaddens?)r(2|sq(uared?)?)",
    "f": r"f(stat(istic)?|test)?",
    "clusters": r"(num(ber)?(of)?|no(of)?|n)?clusters",
    "outcome_mean": rf"mean{OUTCOME}|{OUTCOME}mean",
    "outcome_sd": rf"(sd|stddev|standarddeviation){OUTCOME}|{OUTCOME}(sd|stddev)",
    "sigma": r"rootmse|rmse|residual(std|standard)error|ser|sigma",
    "loglik": r"loglik(elihood)?",
    "aic": r"aic|akaikeinfcrit",
    "bic": r"bic",
}
FIRST_STAGE = r"(firststage|kleibergenpaap|kp)\w*f|fstat\w*firststage"
INTERCEPT = ("constant", "intercept", "cons", "const")
PASSED_OVER = re.compile(r"\W*(table|panel)\b", re.I)
NOTE = re.compile(r"^\W*(notes?|sources?)\b|parenthes|bracket|signif|\bp\s*<\s*0?\.", re.I)
BENEATH = {"statistic": r"\b[tz][- ]?(stat|value|ratio)", "p_value": r"\bp[- ]?val"}


@dataclass
class Reader:
    """Places the rows of a pasted table in order. `above` is where the last row of
    estimates went.
    """

    models: Sequence[str]
    directory: Directory
    label: Callable[[str], str]
    rmse: Mapping[str, str]
    brackets: dict[str, str]
    panels: int
    panel: int = 0
    above: dict[int, Address] = field(default_factory=dict)
    stacked: dict[tuple[int, str], int] = field(default_factory=dict)
    begun: bool = False
    last_line: int = 0

    @property
    def columns(self) -> Sequence[str]:
        """The models of the panel that is being read."""
        width = len(self.models) // self.panels
        return self.models[max(self.panel - 1, 0) * width :][:width]

    def awaits_errors(self, before: Row) -> bool:
        """Tell whether `before` is a row of coefficients that was placed and had no brackets."""
        coefficients = any(at.analysis == "coef" for at in self.above.values())
        return self.begun and before.line == self.last_line and coefficients and not self.stacked

    def names(self, model: str) -> dict[str, str]:
        """Map each way of writing one of the model's terms to the term. An exact name or label
        wins.
        """
        terms = self.directory.terms(model)
        sources = {term: re.findall(r"\(([^\W\d][\w.]*)\)$", term) for term in terms}
        found = {normal(self.label(only[0])): term for term, only in sources.items() if only}
        found |= {normal(term[1:]): term for term in terms if term.startswith("I(")}
        found |= dict.fromkeys(INTERCEPT if "Intercept" in terms else (), "Intercept")
        for spelling in (str, self.label):
            spelt = [normal(spelling(term)) for term in terms]
            found |= {
                name: term
                for name, term in zip(spelt, terms, strict=True)
                if spelt.count(name) == 1
            }
        return found | {self.label(term): term for term in terms} | {term: term for term in terms}

    def addresses(self, label: str) -> dict[int, Address]:
        """Find, for each column, the address at which a row with that label belongs."""
        found, key = {}, normal(label)
        statistic = next((name for name, form in FOOT.items() if re.fullmatch(form, key)), None)
        keys = [key, *map(normal, respelt(label))]
        for column, model in enumerate(self.columns):
            names = self.names(model)
            reordered = (find_term(key, names) or "" for key in keys if ":" in key)
            term = next(filter(None, map(names.get, [label, *keys, *reordered])), None)
            if term and not (statistic == "nobs" and label != term):
                found[column] = self.directory.find(
                    {"model": model, "term": term, "statistic": "estimate"}
                )
            elif statistic and self.directory.has(model, "fit", "", "", statistic):
                own = self.rmse[model] if key == "rmse" else statistic
                found[column] = Address(model, "fit", "", "", own)
            elif re.match(FIRST_STAGE, key) and self.directory.has(model, "first_stage"):
                typed = {"model": model, "analysis": "first_stage", "statistic": "f"}
                found[column] = self.directory.find(typed)
        return found

    def place(self, row: Row, labels: Sequence[str]) -> Iterator[tuple[int, Address, str]]:
        """Yield each figure of a row with its column and address. `labels` are the ways in which
        the row's label may be read.
        """
        if garbled := _garbled(row):
            raise UserError(f"'{garbled}' is not a printed number")
        cells = [figures_in(cell) or [] for cell in row.cells[1:]]
        figures = [figure for cell in cells for figure in cell]
        if not all(figure[0] in "([{" for figure in figures):
            self.above, self.stacked = {}, {}
            self.above, cells = self._labelled(row, labels, cells)
        if not self.above:
            raise UserError("these figures in brackets have no estimates above them")
        for column, cell in self._by_column(row, cells).items():
            if column not in self.above:
                raise UserError(f"the model '{self.columns[column]}' has no '{row.cells[0]}'")
            for figure in cell:
                yield from ((column, *pair) for pair in self._addressed(column, figure))
        self.begun, self.last_line = True, row.line

    def _labelled(
        self, row: Row, labels: Sequence[str], cells: list[list[str]]
    ) -> tuple[dict[int, Address], list[list[str]]]:
        # In a PDF's text, a label may itself end in a number.
        for taken in range(1 if row.aligned else len(cells)):
            for label in labels:
                if found := self.addresses(" ".join([label, *row.cells[1 : 1 + taken]])):
                    return found, cells[taken:]
        known = {self.label(term) for model in self.columns for term in self.directory.terms(model)}
        close = nearest(labels[0], known | {"Observations", "R-squared"}, 3) or sorted(known)
        raise UserError(f"no term is called '{labels[0]}'; the nearest are {listing(close, 5)}")

    def _by_column(self, row: Row, cells: list[list[str]]) -> dict[int, list[str]]:
        """Where the layout does not say, figures go to the models that have the term."""
        width = len(self.columns)
        if row.aligned and len(cells) >= width and not any(cells[width:]):
            return {column: cell for column, cell in enumerate(cells) if cell}
        groups: list[list[str]] = []
        estimates = any(figure[0] not in "([{" for cell in cells for figure in cell)
        for cell in cells:
            if groups and cell and estimates and cell[0][0] in "([{":
                groups[-1] += cell
            elif cell or not row.aligned:
                groups.append(list(cell))
        if len(groups) == width:
            return {column: cell for column, cell in enumerate(groups) if cell}
        if len(filled := [cell for cell in groups if cell]) != len(self.above):
            cause = f"{len(filled)} figures stand where {len(self.above)} models have this row"
            raise UserError(f"{cause}; mark empty cells with a dash")
        return dict(zip(self.above, filled, strict=True))

    def _addressed(self, column: int, figure: str) -> Iterator[tuple[Address, str]]:
        """Further rows in brackets are the model's further standard errors."""
        at = self.above[column]
        if figure[0] not in "([{":
            yield at, figure
            return
        if at.analysis != "coef":
            raise UserError(f"{figure} stands under {at.statistic}, which has no error")
        ends = re.split(r";|,\s|,(?![0-9]{3}(?![0-9.]))", figure.rstrip("*†‡ ")[1:-1])
        kind = "interval" if len(ends) == 2 else self.brackets.get(figure[0], "std_error")
        turn = self.stacked[column, kind] = self.stacked.get((column, kind), -1) + 1
        errors = self.directory.errors(at.model)
        if turn >= len(errors):
            raise UserError(
                f"{figure} is a further error, and '{at.model}' has only {listing(errors)}"
            )
        names = ("conf_low", "conf_high") if kind == "interval" else (kind,)
        for statistic, text in zip(names, ends, strict=True):
            yield at._replace(se=errors[turn], statistic=statistic), text


def read_table(
    text: str,
    file: str,
    models: Sequence[str],
    directory: Directory,
    label: Callable[[str], str],
    rmse: Mapping[str, str],
) -> list[tuple[str, Address, Printed]]:
    """Read each figure of a pasted table, with its column's name and our address for it. A row of
    figures that cannot be placed is an error.

    `rmse` is, by model, the statistic that its package prints under that name.
    """
    rows = [row for row in rows_of(text, file) if any(row.cells)]
    panels = sum(_opens_panel(rows, index) for index in range(len(rows)))
    reader = Reader(
        models,
        directory,
        label,
        rmse,
        _brackets(text),
        panels if panels and len(models) % panels == 0 else 1,
    )
    found, failures = [], list[tuple[int, str]]()
    for index, row in enumerate(rows):
        if reader.panels > 1 and _opens_panel(rows, index):
            reader.panel, reader.begun = reader.panel + 1, False
        if _holds_no_result(rows, index, reader):
            continue
        try:
            placed = reader.place(row, _labels(rows, index))
            found += [
                (f"column {column + 1}", at, parse_printed(text)) for column, at, text in placed
            ]
        except UserError as error:
            if row.cells[0] or not failures or failures[-1][0] != rows[index - 1].line:
                failures.append((row.line, error.cause))
    if failures or not found:
        line, cause = failures[0] if failures else (None, "the table holds no figure")
        others = [f"Also, line {number}: {why}" for number, why in failures[1:10]]
        advice = "Give the term that label under `labels`, or take the row out of the file."
        raise UserError(cause, "\n  ".join([*others, advice]), file=file, line=line)
    return found


def _labels(rows: Sequence[Row], index: int) -> list[str]:
    """A long label runs on beside the standard errors, or begins on a line of its own."""
    own = rows[index].cells[0]
    found = [own]
    for after in rows[index + 1 : index + 2]:
        if own and all(cell[0] in "([{" for cell in after.cells[1:] if cell):
            found.append(f"{own} {after.cells[0]}")
    if index and not any(rows[index - 1].cells[1:]):
        found.append(f"{rows[index - 1].cells[0]} {own}".strip())
    return found


def _holds_no_result(rows: Sequence[Row], index: int, reader: Reader) -> bool:
    """Titles, headings, column numbers, Yes and No, and notes."""
    row = rows[index]
    label, *cells = row.cells
    if not any(map(figures_in, cells)) and not _garbled(row):
        return True
    if reader.addresses(label) or reader.addresses(" ".join(row.cells[:2])):
        return False
    if _looks_estimated(rows, index) or (not label and reader.awaits_errors(rows[index - 1])):
        return False
    if _numbers_columns(row) or PASSED_OVER.match(label) or NOTE.search(" ".join(row.cells)):
        return True
    if reader.begun:  # In a PDF's text, a note runs on over several lines.
        since = (" ".join(other.cells) for other in rows[:index] if other.line > reader.last_line)
        return not row.aligned and any(map(NOTE.search, since))
    heading = not any("." in cell for cell in cells) and not _garbled(row)
    return heading and not any(map(reader.addresses, _labels(rows, index)[1:]))


def _looks_estimated(rows: Sequence[Row], index: int) -> bool:
    """Stars, or errors beside or beneath: a result, though its label be 'Income bracket 2'."""
    own, after = (
        [figure for row in some for cell in row.cells[1:] for figure in figures_in(cell) or []]
        for some in (rows[index : index + 1], rows[index + 1 : index + 2])
    )
    legend = "*" in rows[index].cells[0].replace(" * ", " ")
    if legend or not any(figure[0] not in "([{<>" for figure in own):
        return False
    beneath = after if all(figure[0] in "([{" for figure in after) else []
    starred = any(figure[-1] in "*∗" and figure[0] not in "<>" for figure in own)
    return starred or any(figure[0] in "([{" and "." in figure for figure in own + beneath)


def _opens_panel(rows: Sequence[Row], index: int) -> bool:
    named = re.match(r"\W*panel\b", " ".join(rows[index].cells), re.I)
    return bool(named) and not _looks_estimated(rows, index)


def _garbled(row: Row) -> str:
    """A cell that has the look of an estimate, and cannot be read as one."""
    cells = row.cells[1:] if row.aligned or row.cells[1:] else row.cells
    return next((c for c in cells if figures_in(c) is None and re.search(r"\.[0-9]{2}", c)), "")


def _numbers_columns(row: Row) -> bool:
    numbers = [re.fullmatch(r"[(\[]([0-9]+)[)\]]", cell) for cell in row.cells[1:] if cell]
    values = [int(number[1]) for number in numbers if number]
    return len(values) == len(numbers) > 1 and values == list(
        range(values[0], values[0] + len(values))
    )


def _brackets(text: str) -> dict[str, str]:
    """What the table's note says stands in each kind of bracket."""
    found = {}
    for clause, kind in re.findall(r"([^.;\n]{0,80}?)(parenthes|bracket)", text, re.I):
        plain = re.sub(r"\\[a-z]+|[${}\\]", "", clause)
        for statistic, form in BENEATH.items():
            if re.search(form, plain, re.I) and not re.search(
                r"(standard|std\.?) err", plain, re.I
            ):
                found["(" if kind.lower() == "parenthes" else "["] = statistic
    return found | (
        {"(": found["["]} if "[" in found and not re.search(r"\[\s*[-\u2212]?[0-9.]", text) else {}
    )
