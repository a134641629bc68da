"""Terms as people type them."""

from asprinted.model.fit import Fit


def loosely(term: str) -> str:
    """A term's name without what people type in different ways."""
    return ":".join(sorted("".join(term.split()).replace("**", "^").split(":")))


def term_called(fit: Fit, typed: str) -> str | None:
    every = fit.terms + fit.omitted
    alike = (term for term in every if loosely(term) == loosely(typed))
    return typed if typed in every else next(alike, None)
