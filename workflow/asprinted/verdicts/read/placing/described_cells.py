"""Which statistic each figure of a descriptive table's cell is."""

from collections.abc import Sequence

from asprinted.study.descriptives import Descriptive
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.vocabulary import Note, statistic_called

ENDS = {"iqr": ("p25", "p75"), "range": ("min", "max")}
MAY_BE_MEDIAN = "It may be a median. Say which it is in the row's label, as in Age, median (IQR)."


def cell_statistics(
    said: Sequence[tuple[str, ...]],
    figures: Sequence[PrintedFigure],
    is_level: bool,
    keys: Descriptive,
    note: Note,
) -> tuple[list[str], str]:
    """Name each figure of a cell, and give any doubt of that. `said` has what its column, row and
    titles say. Under Mean (SD), a level's row still has No. (%).
    """
    if is_level:
        said = sorted(said, key=lambda names: "percent" not in names)
    named, doubt = next(filter(None, said), ()), ""
    first = figures[0].numbers[0]
    if keys.is_matrix:
        usual: tuple[str, ...] = (keys.type,)
    elif is_level and figures[1:] and not first.replace(",", "").isdecimal():
        named = usual = ("percent", "nobs") if figures[1].numbers[0].isdecimal() else ("mean", "sd")
    elif keys.type == "crosstab" or (is_level and (figures[1:] or first.isdecimal())):
        usual = ("nobs", "percent")
    elif named[:1] == ("estimate",):
        usual = ("estimate", _beneath(figures[-1], note, ("se", "t", "p")))
    else:
        usual, is_sure = _of_a_variable(figures[-1], named[:1], note)
        doubt = "" if is_sure or named else MAY_BE_MEDIAN
    names = iter((*named, *usual[len(named) :]) if named[:1] in ((), usual[:1]) else named)
    return [statistic_called(figure.tag) or next(names, "") for figure in figures], doubt


def _of_a_variable(
    last: PrintedFigure, named: tuple[str, ...], note: Note
) -> tuple[tuple[str, ...], bool]:
    """Take a cell's form from the note, by what its `last` figure is, and tell if that is sure."""
    forms = [form for form in note.forms if named in ((), form[:1])]
    is_pair = len(last.numbers) == 2
    fitting = [form for form in forms if (form[1] in (*ENDS, "interval")) == is_pair] or forms
    if fitting:
        return fitting[0], len(fitting) == 1
    return ("mean", _beneath(last, note, ("sd", "se"))), not is_pair and "median" not in note.text


def _beneath(figure: PrintedFigure, note: Note, names: Sequence[str]) -> str:
    """Choose the first of `names` that the note gives to the figure's bracket, or else
    the first.
    """
    in_note = note.brackets.get(figure.bracket, ())
    return next((name for name in names if name in in_note), names[0])
