"""The parts of a report, described once and apart from any format. All their text is plain."""

from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

from markdown_it.token import Token

from asprinted.numbers import Address
from asprinted.records import Chart, Record


@dataclass(frozen=True)
class Cell:
    """One cell of a table, with its text as the reader sees it.

    numeric     whether it holds one number, which is aligned on its point unless it is `centred`
    bracketed   whether its first and last characters are brackets around that number
    mark        the verdict on it, where the paper prints it too
    stands_for  what its row holds; an empty first cell says so for formats without brackets
    heading     whether it names a panel
    addresses   where the numbers that it shows stand, in their order
    """

    text: str = ""
    numeric: bool = False
    stars: str = ""
    mark: str = ""
    span: int = 1
    stands_for: str = ""
    heading: bool = False
    bracketed: bool = False
    centred: bool = False
    addresses: tuple[Address, ...] = field(default=(), compare=False)

    @property
    def is_aligned(self) -> bool:
        """Whether the cell is set on its decimal point."""
        return self.numeric and not self.centred


Row: TypeAlias = list[Cell]


@dataclass(frozen=True)
class TypesetTable:
    """A table as rows of cells, ready for any format. A rule sets off each group of `body`.

    Beneath the note come `remarks` on printed numbers, and `cautions`, which exports keep too.
    """

    kind: ClassVar[str] = "table"
    head: list[Row]
    body: list[list[Row]]
    title: str = ""
    note: str = ""
    remarks: tuple[str, ...] = ()
    name: str = ""
    prose: bool = False
    cautions: tuple[str, ...] = ()


class SpecificationCurve(Record):
    """A specification curve: estimates in rising order, and which choices each one made."""

    name: str
    caption: str
    y_label: str
    estimates: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    choices: dict[str, dict[str, tuple[int, ...]]]
    declared: float
    wide: bool = True


@dataclass(frozen=True)
class Figures:
    """A row of charts that stand side by side, as far as their widths allow."""

    kind: ClassVar[str] = "figures"
    charts: tuple[Chart | SpecificationCurve, ...]


@dataclass(frozen=True)
class Paragraph:
    """A paragraph that opens with `lead` in bold. A `flagged` one is marked as worth a look."""

    kind: ClassVar[str] = "paragraph"
    text: str
    lead: str = ""
    anchor: str = ""
    flagged: bool = False


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    kind: ClassVar[str] = "heading"
    text: str


@dataclass(frozen=True)
class Notes:
    """A list of notes in small type."""

    kind: ClassVar[str] = "notes"
    items: tuple[str, ...]


@dataclass(frozen=True)
class Listing:
    """Text that is shown as it was typed, such as the study file."""

    kind: ClassVar[str] = "listing"
    text: str


@dataclass(frozen=True)
class Prose:
    """The user's Markdown, parsed, with its numbers filled in."""

    kind: ClassVar[str] = "prose"
    tokens: list[Token]


Block: TypeAlias = Prose | TypesetTable | Figures | Paragraph | Heading | Notes | Listing


@dataclass(frozen=True)
class Section:
    """One of the report's top-level sections."""

    title: str
    blocks: list[Block]
