"""A table of models, as a journal sets it."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from asprinted.errors import UserError
from asprinted.formula.tree import plain
from asprinted.report.blocks import Cell, Row, TypesetTable
from asprinted.report.results import Results
from asprinted.report.tables.cells import remarks, spanning, weights_in_words
from asprinted.report.tables.extra_rows import why_empty
from asprinted.report.tables.lines import BRACKETS, FOOT, STARS, Line, Lines
from asprinted.study import tables
from asprinted.study.estimators import OLS
from asprinted.wording import counted, in_words, named, percent

BENEATH = {"se": "Standard errors", "t": "t or z statistics", "p": "p-values"}
Places = list[tuple[str, str]]


def regression_table(
    results: Results, name: str, title: str, models: Sequence[str]
) -> TypesetTable:
    """Set the study's table of that name, or else a plain table of `models`."""
    keys = results.study.tables.get(name) or tables.Table(models=tuple(models))
    lines = Lines(results.relabelled(keys.labels), keys, is_asked=name in results.study.tables)
    places = [
        (model, f"{_letter(panel)}({index})" if keys.panels else f"({index})")
        for panel, members in enumerate(keys.blocks.values())
        for index, model in enumerate(members, 1)
    ]
    try:
        head, body = _in_rows(lines) if keys.layout == "rows" else _in_columns(lines)
        note, listed = _note(lines, places), _remarks(lines, places)
    except UserError as error:
        raise results.study.origin.blame(error, "tables", name, subject=f"table '{name}'") from None
    return TypesetTable(head, body, title, note, listed, name, cautions=_cautions(lines, places))


def _letter(panel: int) -> str:
    return chr(ord("A") + panel % 26) * (1 + panel // 26)


def _panel_title(index: int, title: str, width: int) -> list[Row]:
    text = title if title.lower().startswith("panel ") else f"Panel {_letter(index)}. {title}"
    return [[Cell(text, span=width + 1, heading=True)]] if title else []


def _outcome(results: Results, model: str) -> str:
    return results.label(plain(results.study.models[model].parsed.outcome))


def _estimator(results: Results, model: str) -> str:
    keys = results.study.models[model]
    traits = keys.estimator.traits
    return "2SLS" if traits.least_squares and keys.parsed.endogenous else traits.title


def _all_ols(results: Results, models: Sequence[str]) -> bool:
    """Whether a table can go without naming its estimators."""
    every = (results.study.models[model] for model in models)
    return all(keys.estimator == OLS and not keys.parsed.endogenous for keys in every)


def _stacked(label: str, stacks: Sequence[Sequence[Cell]]) -> Iterator[Row]:
    for depth, cells in enumerate(itertools.zip_longest(*stacks, fillvalue=Cell())):
        if not depth:
            yield [Cell(label), *cells]
        elif any(cell.text for cell in cells):
            kinds = dict.fromkeys(cell.stands_for for cell in cells if cell.text)
            yield [Cell(stands_for=" or ".join(kinds)), *cells]


def _rows(lines: Sequence[Line]) -> list[Row]:
    return [row for line in lines for row in _stacked(*line)]


def _in_columns(lines: Lines) -> tuple[list[Row], list[list[Row]]]:
    """What is the same in every panel stands once: in the head, or at the foot."""
    results, keys = lines.results, lines.keys
    panels = list(keys.blocks.values())
    width = len(panels[0])
    head = [spanning(names) for names in keys.headers]
    feet = [list(lines.foot(models, index * width)) for index, models in enumerate(panels)]
    namers = {} if _all_ols(results, keys.models) else {"Estimator": _estimator}
    for label, name_of in (namers | {"Outcome": _outcome}).items():
        names = [[name_of(results, model) for model in models] for models in panels]
        if all(own == names[0] for own in names):
            head.insert(len(keys.headers), spanning(names[0]))
        else:
            for foot, own in zip(feet, names, strict=True):
                foot.insert(0, Line(label, [[Cell(name)] for name in own]))
    common = [line for line in feet[0] if all(line in foot for foot in feet)]
    body = [
        _panel_title(index, title, width)
        + _rows([*lines.estimates(models), *(line for line in feet[index] if line not in common)])
        for index, (title, models) in enumerate(keys.blocks.items())
    ]
    head.append(spanning(f"({index + 1})" for index in range(width)))
    return head, [group for group in (*body, _rows(common)) if group]


def _in_rows(lines: Lines) -> tuple[list[Row], list[list[Row]]]:
    """A row for each model, named by its outcome."""
    results, keys = lines.results, lines.keys
    across = [*lines.estimates(keys.models), *lines.foot(keys.models, 0)]
    if not _all_ols(results, keys.models):
        across.append(Line("Estimator", [[Cell(_estimator(results, m))] for m in keys.models]))
    body = []
    for index, (title, models) in enumerate(keys.blocks.items()):
        rows = _panel_title(index, title, len(across))
        for place, model in enumerate(models):
            names = [_outcome(results, model), *(names[place] for names in keys.headers)]
            stacks = [line.stacks[index * len(models) + place] for line in across]
            rows += _stacked(f"({place + 1}) {', '.join(filter(None, names))}", stacks)
        body.append(rows)
    return [[Cell("Outcome"), *(Cell(line.label) for line in across)]], body


def _remarks(lines: Lines, places: Places) -> tuple[str, ...]:
    """Whether or not the number's row is shown."""
    results, column = lines.results, dict(reversed(places))
    extra = {at for row in lines.keys.rows if not row.text for at in lines.addresses(row).values()}
    in_rows = {at[:4] for at in extra}
    noun = "Row" if lines.keys.layout == "rows" else "Column"
    verdicts = (
        (f"{noun} {column[at.model]}, ", item)
        for item in results.verdicts.items
        if (at := item.address).model in column
        and (at.analysis in ("coef", "fit") or at[:4] in in_rows)
    )
    return remarks(results, verdicts)


def _cautions(lines: Lines, places: Places) -> tuple[str, ...]:
    """The models' notes, and the reasons for empty cells in rows from analyses."""
    results, columns = lines.results, dict[str, list[str]]()
    extra = [(row, lines.addresses(row)) for row in lines.keys.rows if not row.text]
    for model, column in places:
        notes = [*results.models[model].notes, *_hidden_interactions(lines, model)]
        for row, addresses in extra:
            notes += why_empty(results, model, row, addresses.get(model))
        for note in dict.fromkeys(notes):
            columns.setdefault(results.text(note), []).append(column)
    return tuple(f"In {in_words(where)}: {note}" for note, where in columns.items())


def _hidden_interactions(lines: Lines, model: str) -> Iterator[str]:
    """A treatment's coefficient reads as its effect unless the table shows what else holds it."""
    spelt, treatment = lines.chosen.spelt[model], lines.results.models[model].treatment
    own = (spelt[row] for row in lines.chosen.shown if row in spelt)
    shown = next((row.stem for row in own if row.name in treatment), None)
    hidden = (row.stem for row in lines.chosen.hidden if row in spelt)
    if shown and any(set(shown.parts) < set(stem.parts) for stem in hidden):
        yield (
            f"The coefficient of {named(':'.join(shown.parts))} is not its average effect, since"
            " it has interactions that are not shown."
        )


def _under_other_errors(lines: Lines, model: str) -> str:
    """An analysis keeps its own error or the model's first, whichever the table shows."""
    results, shown = lines.results, lines.errors(model)[0]
    headline = results.headline_se(model)
    own = {a.label: a.se.label for a in results.study.models[model].analyses if a.se}
    used = {
        row.label: own.get(str(row.analysis), headline)
        for row in lines.keys.rows
        if not row.text and model in lines.addresses(row)
    }
    foot = [line.label for line in lines.foot([model], 0)]
    for label in (FOOT["f"], FOOT["clusters"]):
        used |= {label: headline} if label in foot else {}
    if any(label.startswith(FOOT["first_stage_f"]) for label in foot):
        used[FOOT["first_stage_f"]] = own.get("first_stage", headline)
    return in_words(f"{label} ({se})" for label, se in used.items() if se != shown)


def _note(lines: Lines, places: Places) -> str:
    results, keys, models = lines.results, lines.keys, lines.results.study.models

    def by_column(text_of: Callable[[str], str]) -> str:
        columns: dict[str, list[str]] = {}
        for model, column in places:
            columns.setdefault(text_of(model), []).append(column)
        alike = len(columns) == 1
        return "; ".join(t if alike else f"in {in_words(c)}, {t}" for t, c in columns.items() if t)

    def errors(place: int) -> str:
        def words(model: str) -> str:
            return "".join(results.models[model].errors[n] for n in lines.errors(model)[place:][:1])

        return results.text(by_column(words))

    def implied(model: str) -> str:
        rows = lines.chosen.indicated.items()
        return in_words(label for label, stems in rows if lines.contents[model].has_unnamed(stems))

    def ratios(model: str) -> str:
        ratio = models[model].estimator.traits.ratio
        rows = results.models[model].coefficients[results.headline_se(model)].values()
        if ratio and any("ratio" not in row for row in rows):
            return f"{ratio}, but cuts and dispersion as coefficients"
        return ratio or "coefficients"

    parts = {}
    if keys.ratios:
        parts["Shown, with tests of a ratio of one"] = by_column(ratios)
    names = BENEATH | {"interval": f"{percent(results.study.level)} intervals"}
    for place, slots in itertools.groupby(lines.slots, lambda slot: slot.error):
        kinds = {slot.kind: f"{names[slot.kind]} in {BRACKETS[slot.brackets]}" for slot in slots}
        lead = in_words(kinds.values()).replace(" Standard", " standard")
        parts[lead if "se" in kinds else f"{lead}, from errors that are"] = errors(place)
    if not lines.slots and keys.stars != "none":
        parts["Standard errors"] = errors(0)
    for category, levels in lines.references.items():
        alike = set(levels.values())
        parts[f"The reference level of {category}"] = (
            alike.pop() if len(alike) == 1 else by_column(defaultdict(str, levels).__getitem__)
        )
    hidden = len(lines.chosen.hidden)
    parts |= {
        "Under other errors": by_column(lambda model: _under_other_errors(lines, model)),
        "Implied by other terms or by the estimator": by_column(implied),
        "Instruments": by_column(
            lambda model: in_words(results.label(t.name) for t in models[model].parsed.instruments)
        ),
        "Weights": by_column(lambda model: weights_in_words(results, models[model].weights)),
        "Sample": by_column(lambda model: models[model].subset or ""),
        "Not shown": counted(hidden, "other term") if hidden else "",
        "Models": in_words(keys.models),
    }
    stars = ", ".join(f"{s}\u00a0p\u00a0<\u00a0{level}" for level, s in reversed(STARS[keys.stars]))
    first = ", under the first error" if any(slot.error for slot in lines.slots) else ""
    sentences = [f"{name}: {text}." for name, text in parts.items() if text]
    return " ".join(filter(None, [keys.note, *sentences, stars and f"{stars}{first}."]))
