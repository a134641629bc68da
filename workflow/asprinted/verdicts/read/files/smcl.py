"""Stata's Markup and Control Language, as the text that its Results window shows."""

import re

DIRECTIVE = re.compile(r'\{([\w.*-]+)((?:"[^"]*"|[^{}:"])*)(?::([^{}]*))?\}')
CHARACTERS = {"|": "|", "-": "-", "-(": "(", ")-": ")", "S|": "$", "'g": "`"}


def smcl_to_text(text: str) -> str:
    """Carry out the directives that place text, and drop those that colour it. Lines keep their
    numbers.
    """
    return "\n".join(map(_line, text.split("\n")))


def _line(line: str) -> str:
    start = 0
    # The innermost directive comes first, since one may stand in the text of another.
    while found := DIRECTIVE.search(line, start):
        name, argument, text = found[1], found[2].strip(), found[3] or ""
        size = min(int(argument), 255) if argument.isdecimal() else 0
        if name in ("c", "char"):
            text = CHARACTERS.get(argument, "+")
        elif name in ("space", "col"):
            text = " " * (size if name == "space" else size - 1 - found.start())
        elif name in ("hline", ".-"):
            text = "-" * (size or 78)
        elif name in ("ralign", "lalign"):
            text = text.rjust(size) if name == "ralign" else text.ljust(size)
        line = line[: found.start()] + text + line[found.end() :]
        outer = line.rfind("{", 0, found.start())
        start = found.start() if outer < 0 else outer
    return line
