"""A study's verdicts, with the explainer's refits kept until what they rest on changes."""

from collections.abc import Sequence

from asprinted.errors import UserError
from asprinted.labels import Labels
from asprinted.numbers import Numbers
from asprinted.pipeline.files import digest, read, write
from asprinted.pipeline.gather import gather_numbers, stored
from asprinted.pipeline.tasks import Work
from asprinted.records import DataSummary, ModelResult, Record
from asprinted.study.project import decode
from asprinted.verdicts.baseline import moved_since
from asprinted.verdicts.judge import judge
from asprinted.verdicts.read.entries import Entry, entries
from asprinted.verdicts.verdict import Explanation, Moved, Verdicts


class Searched(Record):
    """`found` is by the place of an entry among those that are wrong."""

    key: str
    found: dict[int, Explanation]


def verdicts_of(work: Work) -> Verdicts:
    study, numbers = work.study, gather_numbers(work)
    data = stored(work, "summary", DataSummary)
    printed = entries(work.project, study, numbers, Labels(study.labels, data.values()))
    accounts = {
        name: data[study.models[name].data].facts.account + model.account
        for name, model in stored(work, "fit", ModelResult).items()
    }
    items = judge(study, printed, numbers, accounts, lambda *cells: _search(work, numbers, *cells))
    return Verdicts(items=tuple(items), moved=_moved(work, numbers))


def _search(
    work: Work, numbers: Numbers, wrong: Sequence[Entry], right: Sequence[Entry]
) -> dict[Entry, Explanation]:
    file = work.folder / "searched.json"
    key = digest(
        [(task, work.key(task)) for task in work.tasks("fit") + work.tasks("diagnose")],
        [table.models for table in work.study.tables.values()],
        [[(entry.address, entry.printed.text) for entry in cells] for cells in (wrong, right)],
    )
    searched = Searched.model_validate_json(read(file)) if file.exists() else None
    if searched is None or searched.key != key:
        from asprinted.data.build import Builder
        from asprinted.verdicts.explain.search import explain

        # Every column is read, since a paper may cluster on one that the study never names.
        found = explain(work.study, Builder(work.project, work.study), wrong, right, numbers)
        searched = Searched(key=key, found={i: found[e] for i, e in enumerate(wrong) if e in found})
        write(file, searched.model_dump_json())
    return {wrong[index]: explanation for index, explanation in searched.found.items()}


def _moved(work: Work, numbers: Numbers) -> tuple[Moved, ...]:
    if (file := work.study.baseline) is None:
        return ()
    try:
        return moved_since(decode(work.project.existing(file).read_bytes(), file), file, numbers)
    except UserError as error:
        raise work.study.origin.blame(error, "baseline") from None
