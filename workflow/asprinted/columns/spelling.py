"""Text in a study that is not in its column, but nearly is."""

from collections.abc import Iterable

import pandas as pd

from asprinted.errors import UserError, quoted

# Letters and marks that Unicode does not take apart, each with what people type for it.
PLAINER = str.maketrans("łøđıʼ‘’‐‑–—−", "lodi'''-----")
# What a wrong encoding garbles: all but ASCII, or the mark left where a letter was lost.
FOREIGN = r"[^\x00-\x3e\x40-\x7f]+"


def check_spelling(words: Iterable[str], levels: pd.Index, as_part: bool = False) -> None:
    """Refuse a word that is absent from `levels` while one of them differs from it only slightly.

    Slightly means in capitals, accents or spacing, or in the letters that a wrong encoding
    garbles. With `as_part`, the word is sought inside the levels.
    """
    levels = levels.astype("str")

    def found(word: str, among: pd.Index) -> pd.Index:
        return levels[among.str.contains(word, regex=False) if as_part else among == word]

    for word in words:
        if len(found(word, levels)):
            continue
        own = pd.Index([word], dtype="str")
        near = list(found(folded(own)[0], folded(levels))) if word.strip() else []
        if not near and not word.isascii():
            alike = found(_skeleton(own)[0], _skeleton(levels))
            near = [level for level in alike if _may_be_misread(level, word, as_part)]
        if near:
            advice = "Write it as the data do, or even them out with lower() and trim()."
            if not (word + near[0]).isascii():
                advice += " If the data's letters are wrong, set `encoding` beside `file`."
            raise UserError(
                f"the text {quoted(word)} is not in the column, but nearly is",
                advice,
                about=word,
                cells=f"The data have {quoted(near[0])}.",
            )


def folded(text: pd.Index) -> pd.Index:
    """Take the capitals, accents and spacing out of each text."""
    plain = text.str.casefold().str.normalize("NFKD").str.translate(PLAINER)
    return plain.str.replace("[\\s_\u0300-\u036f\u200b\ufeff]", "", regex=True)


def _skeleton(text: pd.Index) -> pd.Index:
    return text.str.replace(FOREIGN, "?", regex=True).str.lower().str.replace(" ", "")


def _may_be_misread(level: str, word: str, as_part: bool) -> bool:
    """Text read in the wrong encoding is Western letters, and no shorter than what was written."""
    is_western = all(c == "\ufffd" or c < "\xa0" or c.encode("cp1252", "ignore") for c in level)
    return is_western and len(level) >= len(word) and not (as_part and len(word) < 3)
