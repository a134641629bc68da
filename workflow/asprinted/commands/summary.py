"""`asprinted summary`: the verdicts as Markdown, for the summary of a CI job."""

from asprinted.commands.finding import find_study, project_here
from asprinted.pipeline.gather import gather_verdicts
from asprinted.pipeline.jobs import study_jobs
from asprinted.pipeline.markdown import escaped, table
from asprinted.pipeline.planning import is_stale
from asprinted.pipeline.tasks import Work
from asprinted.wording import format_number

MOST_ROWS = 200


def main() -> int:
    print("\n\n".join(_section(find_study(name)) for name in project_here().study_files()))
    return 0


def _section(work: Work) -> str:
    heading = f"## {escaped(work.study.title or work.name)}"
    compare = next(job for job in study_jobs(work) if job.stage == "compare")
    if is_stale(work.project.root, compare, {work.name: work}):
        return f"{heading}\n\nNo verdict: no run has finished on the study as it stands."
    verdicts = gather_verdicts(work)
    grade = f"**Replication: {verdicts.replication}.** " if verdicts.replication else ""
    others = sorted(
        (v for v in verdicts.items if v.verdict != "match"), key=lambda v: not v.is_open
    )
    rows = [
        (str(v.address), v.printed, format_number(v.value, 5), v.verdict, v.account)
        for v in others[:MOST_ROWS]
    ]
    parts = [heading, f"{grade}{verdicts.in_brief().capitalize()}."]
    parts += [table(("Number", "Printed", "Ours", "Verdict", "Reason"), rows)] * bool(rows)
    parts += [f"The report has {len(others) - len(rows):,} more."] * (len(others) > len(rows))
    return "\n\n".join(parts)
