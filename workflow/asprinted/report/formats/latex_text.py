"""Any text as LaTeX that prints it, under pdflatex and xelatex alike."""

import re
import unicodedata

GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma"
    " sigma tau upsilon varphi chi psi omega"
)
CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P _ Sigma T Upsilon Phi X Psi Omega"
MATHS = {
    **{
        chr(start + place): f"\\{name}" if len(name) > 1 else f"\\mathrm{{{name}}}"
        for start, names in ((0x3B1, GREEK), (0x391, CAPITALS))
        for place, name in enumerate(names.split())
        if name != "_"
    },
    **{mark: f"^{{{digit}}}" for digit, mark in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{mark: f"_{{{digit}}}" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{"−": "-", "×": r"\times", "±": r"\pm", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq"},
    **{"≈": r"\approx", "∞": r"\infty", "√": r"\surd", "·": r"\cdot", "′": "'", "µ": r"\mu"},
    **{"→": r"\rightarrow", "←": r"\leftarrow", "∆": r"\Delta", "∑": r"\Sigma", "∂": r"\partial"},
    **{"ϕ": r"\phi", "ϵ": r"\epsilon", "∈": r"\in", "<": "<", ">": ">", "|": "|"},
}
ACCENTS = {"\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0308": "ddot"}
TEXT = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # After a row's end, LaTeX would take these for its options.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"`": r"\textasciigrave{}", '"': "''", "\u00a0": "~", "\u2003": r"\quad{}"},
}
KNOWN_TO_PDFLATEX = re.compile(r"(?![ĦħĸĿŀŉŦŧſ])[ -~¡-ſȘ-ț–—‘’“”„…€†‡‰•]")


def escaped(text: str) -> str:
    """Write text as LaTeX that prints it and runs none of it."""
    letters = re.findall("(?s).[\u0300-\u036f]*", unicodedata.normalize("NFC", text))
    return re.sub("-(?=-)", "-{}", "".join(map(_letter, letters)))


def _letter(letter: str) -> str:
    """One character, with any accents on it."""
    if letter in TEXT:
        return TEXT[letter]
    if letter in MATHS:
        return f"\\ensuremath{{{MATHS[letter]}}}"
    if KNOWN_TO_PDFLATEX.fullmatch(letter):
        return letter
    if not letter.isprintable():
        return " "
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if accents and (base in MATHS or (base.isascii() and base.isalpha())):
        maths = MATHS.get(base, f"\\mathrm{{{base}}}")
        if set(accents) <= set(ACCENTS):
            for accent in accents:
                maths = f"\\{ACCENTS[accent]}{{{maths}}}"
            return f"\\ensuremath{{{maths}}}"
    # pdflatex has no font for other scripts: it prints the code, where xelatex sets the letter.
    codes = " ".join(f"U+{ord(mark):04X}" for mark in letter)
    own = "".join(TEXT.get(mark, mark) for mark in letter)
    return f"\\ifdefined\\Umathcode {own}\\else{{[{codes}]}}\\fi{{}}"
