"""The headings of a table that was copied as text, in which nothing parts one from the next."""

from collections.abc import Callable, Sequence

from asprinted.verdicts.read.vocabulary import named_in

MOST_WORDS = 10


def cut_headings(lines: Sequence[str], width: int, is_name: Callable[[str], bool]) -> list[str]:
    """Find a heading for each of `width` columns, or none. `is_name` knows the study's own words.

    The lowest line that has as many is taken. A line above it that has one for each run of
    headings that comes again, as Men Women has over Mean SD Mean SD, is joined to them.
    """
    found: list[str] = []
    for line in reversed(lines):
        own = _cut(line.split(), width, is_name)
        if not found:
            found = own if len(own) == width else []
        elif own and all(map(is_name, own)) and found == found[: width // len(own)] * len(own):
            found = [f"{own[at * len(own) // width]} {text}" for at, text in enumerate(found)]
    return found


def _cut(words: list[str], width: int, is_name: Callable[[str], bool]) -> list[str]:
    """Take known headings from the end of a line, each the longest. What is left heads the labels.

    A name and a statistic are one heading, as in Men, mean (SD), only if a comma joins them.
    """

    def is_heading(text: str) -> bool:
        before, statistics, _ = named_in(text)
        is_joined = f"{before}," in text and is_name(before)
        return is_name(text) or bool(statistics and (not before or is_joined))

    found: list[str] = []
    while words and len(found) <= width:
        starts = range(max(0, len(words) - MOST_WORDS), len(words))
        start = next((at for at in starts if is_heading(" ".join(words[at:]))), None)
        if start is None or words[start:] == ["Statistic"]:  # stargazer's word over the labels.
            break
        found.insert(0, " ".join(words[start:]))
        words = words[:start]
    return found
