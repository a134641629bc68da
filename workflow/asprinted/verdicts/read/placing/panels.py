"""The parts of a pasted table, each matched with a panel of the study's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from asprinted.study.tables import Table
from asprinted.verdicts.read.outline import TablePart
from asprinted.verdicts.read.placing.columns import ColumnRole
from asprinted.verdicts.read.scanned import PANEL
from asprinted.verdicts.read.spellings import normal


@dataclass(frozen=True)
class MatchedPart:
    """A part of the file, and what it is in the study's table.

    panel     the place of its panel, if that is known
    roles     what its columns hold
    models    the models of the `columns` layout, by position
    is_loose  whether the roles are those that the study declares, of which the file shows fewer
    problem   why none of its figures can be placed
    """

    part: TablePart
    panel: int | None = None
    roles: Sequence[ColumnRole] = ()
    models: Sequence[str] = ()
    is_loose: bool = False
    problem: str = ""


def with_panels(parts: Sequence[TablePart], keys: Table) -> list[MatchedPart]:
    """Cut the parts at each title that names a panel. Where the titles are not the study's, and
    the parts are as many as its panels, they are the panels in order.
    """
    found: list[MatchedPart] = []
    for part in parts:
        panel = _panel_called(part.title, keys)
        for index, group in enumerate(part.groups):
            titled = _panel_called(group.title, keys)
            panel = panel if titled is None else titled
            if not index or panel != found[-1].panel:
                sizes = None if index else part.sizes
                found.append(MatchedPart(replace(part, groups=[], sizes=sizes), panel))
            found[-1].part.groups.append(group)
    is_in_order = all(own.panel in (None, index) for index, own in enumerate(found))
    if len(found) == len(keys.panels) and is_in_order:
        return [replace(own, panel=index) for index, own in enumerate(found)]
    return found


def _panel_called(title: str, keys: Table) -> int | None:
    known = list(map(_title_key, keys.panels))
    key = _title_key(title)
    return known.index(key) if title and known.count(key) == 1 else None


def _title_key(title: str) -> str:
    """Panel B. Women is known by its words, and Panel B alone by its letter."""
    lead = PANEL.match(title)
    return normal(title[lead.end() if lead else 0 :]) or normal(title)
