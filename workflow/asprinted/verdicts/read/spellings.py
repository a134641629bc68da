"""The names that Stata's and R's table writers give to terms, turned into ours."""

import re

PARTS = re.compile(r"(?<!:):(?!:)|\s*[#×]\s*|\s[x*]\s")
FORMS = {
    r"(?:as\.)?factor\(([\w.]+)\)(.+)": r"\1[\2]",
    r"([\w.]+)::(.+)": r"\1[\2]",
    r"([0-9]+)b?n?\.([^\W\d]\w*)": r"\2[\1]",
    r"(?:c\.|fit_)([\w.]+)": r"\1",
    r"([\w.]+)TRUE": r"\1",
    r"I\((I\(.*\))\)": r"\1",
}


def normal(label: str) -> str:
    """Strip a label of case, spaces and punctuation, but for the sign of a level such
    as rel[-2].
    """
    text = label.lower().replace("²", "2").replace("×", ":").replace("#", ":")
    text = re.sub(r"(?<=[=\[:])\s*[-\u2212]\s*(?=[0-9])", "minus", text)
    return re.sub(r"[^\w:]|_", "", re.sub(r"\s[x*]\s", ":", text)).strip(":")


def respelt(label: str) -> list[str]:
    """List what another package's term may be called here. Stata's 1.x is a level of x, or a 0/1
    variable itself.
    """
    parts = [_part(part.strip()) for part in PARTS.split(label)]
    if len(parts) > 1 and len(set(parts)) == 1:
        return [f"I({parts[0]}^{len(parts)})"]
    return [":".join(parts), ":".join(part.removesuffix("[1]") for part in parts)]


def _part(part: str) -> str:
    for form, ours in FORMS.items():
        if found := re.fullmatch(form, part):
            return found.expand(ours)
    return part
