"""Rows such as Standard error or p-value, which have a label and yet belong to the row above."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace

from asprinted.verdicts.read.outline import RowGroup, TablePart
from asprinted.verdicts.read.vocabulary import ADJUSTMENTS, OF_AN_EFFECT, named_in, statistic_called


def stacked(
    part: TablePart, in_cells: Collection[str], is_name: Callable[[str], bool]
) -> TablePart:
    """Move each row that is labelled by a statistic of the row above into that row's group.

    `in_cells` are the statistics that the study stacks, and `is_name` knows its terms and outcomes.
    """
    counts = Counter(group.labels[0] for group in part.groups)
    groups: list[RowGroup] = []
    for group in part.groups:
        label = group.labels[0]
        may_follow = groups and groups[-1].title == group.title and not is_name(label)
        is_tested = may_follow and statistic_called(groups[-1].labels[0]) in ("f", "chi2")
        is_second = len(groups) == 1 or bool(is_tested)
        tag = _tag(group, counts[label] > 1, is_second, in_cells) if may_follow else None
        if tag is None:
            groups.append(group)
            continue
        first, *others = group.rows
        first = [[f._replace(tag=tag or f.tag) for f in cell] for cell in first]
        groups[-1] = replace(groups[-1], rows=[*groups[-1].rows, first, *others])
    return replace(part, groups=groups)


def _tag(group: RowGroup, repeats: bool, is_second: bool, in_cells: Collection[str]) -> str | None:
    """Give the label that says what the row holds, or None if it is a row of its own. A lone
    p-value at the foot is of some other test.
    """
    label = group.labels[0]
    several = [named_in(name) for name in re.split(r"(?<!\bt) or (?![^(]*\))", label)]
    if len(several) > 1 and all(one.statistics and not one.before for one in several):
        return ""
    before, statistics, _ = named_in(label)
    if not statistics or statistics[0] in ("estimate", "ratio"):
        return None
    if statistics[0] in ("se", "interval"):
        has_own_errors = any(f.is_bare for f in group.figures) and len(group.rows) > 1
        return None if before and has_own_errors else label
    is_of_effect = statistics[0] in (*OF_AN_EFFECT, *ADJUSTMENTS)
    is_stacked = repeats or statistics[0] in in_cells or (is_of_effect and is_second)
    return label if is_stacked and not before else None
