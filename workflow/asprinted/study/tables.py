"""The keys of a table."""

from asprinted.study.fields import Keys, Some


class Table(Keys):
    models: Some[str]
    title: str | None = None
