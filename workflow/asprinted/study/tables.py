"""The keys of a table."""

from asprinted.study.fields import Keys, Some


class Table(Keys):
    """With `ratios`, models for which exp(b) is an odds or rate ratio show that."""

    models: Some[str]
    title: str | None = None
    ratios: bool = False
    published: str | None = None
