"""A column of a file as numbers or text. What could be read in two ways is never guessed."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asprinted.arrays import Array
from asprinted.columns.values import Values, finite, recoded, take
from asprinted.data.read import numerals
from asprinted.data.read.dates import readings
from asprinted.data.read.numerals import ASSUMED_POINT, MISSING_WORDS
from asprinted.data.read.table import Table
from asprinted.errors import UserError, quoted
from asprinted.study.datasets import DataSet
from asprinted.wording import counted

EXACT = 2**53
# As spreadsheets in several languages save them.
TRUTHS = {
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1.0),
    **dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], 0.0),
}
FULL_WIDTH = {0xFEE0 + ord(sign): sign for sign in "0123456789.,+-"}
# So many different amounts with one unit are measurements, not categories.
MANY_AMOUNTS = 10


class Encoded(NamedTuple):
    """The distinct cells, and each row's place among them; -1 for none."""

    places: Array
    words: pd.Series


@dataclass(frozen=True)
class Cells:
    """One column of a table. Text is judged by its distinct cells, `words`."""

    name: str
    cells: pa.ChunkedArray
    keys: DataSet
    table: Table

    def values(self) -> Values:
        kind = self.cells.type
        if self.name in self.keys.text:
            return self.as_text()
        if pa.types.is_temporal(kind) and not pa.types.is_duration(kind):
            return self._stored_dates()
        if not _is_text(kind):
            return self._stored_numbers()
        if self.table.line_of is None and not self._is_meant_as_numbers():
            return self.as_text()
        for reading in (self._plain_numbers, self._truths, self._dates, self._numbers):
            if (found := reading()) is not None:
                return found
        return self.as_text()

    def as_text(self) -> Values:
        return self._spread_text(self.words)

    @cached_property
    def _encoded(self) -> Encoded:
        encoded = self.cells.cast(pa.large_string()).combine_chunks().dictionary_encode()
        words = pd.Series(encoded.dictionary, dtype="str")
        return Encoded(encoded.indices.fill_null(-1).to_numpy(), words)

    @cached_property
    def words(self) -> pd.Series:
        """Without the empty one and the codes for missing; indexed as in `_encoded`."""
        words = self._encoded.words
        if self.table.line_of is not None:
            words = words.str.strip()
            if not words.str.isascii().all():
                words = words.str.normalize("NFC").str.replace("\u00a0", " ")
        return words[~words.isin(["", *self.keys.missing_codes(self.name)])]

    @cached_property
    def _present(self) -> pd.Series:
        return self.words[~self.words.isin(MISSING_WORDS)]

    def _spread(self, values: pd.Series) -> Array:
        """From a number for each word to one for each row."""
        return take(values.reindex(self._encoded.words.index).to_numpy(float), self._encoded.places)

    def _spread_text(self, words: pd.Series) -> Values:
        return recoded(self._encoded.places, words.reindex(self._encoded.words.index))

    def _without_codes(self, values: Array) -> Array:
        codes = pd.Series(self.keys.missing_codes(self.name), dtype="str").str.replace(",", ".")
        numbers = numerals.parsed(codes[numerals.fits(codes, ".")], ".")
        if self.cells.type == pa.float32():
            numbers = numbers.astype(np.float32)
        return finite(
            np.where(np.isin(values, numbers), np.nan, values) if len(numbers) else values
        )

    def _stored_numbers(self) -> Values:
        kind = self.cells.type
        is_whole = pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and not kind.scale)
        # Decimals go through text, which rounds them correctly.
        cells = self.cells.cast(pa.string()) if pa.types.is_decimal(kind) else self.cells
        try:
            values = cells.cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowException:
            cause = f"the column '{self.name}' holds {kind}, which is neither numbers nor text"
            raise UserError(cause, "Convert it before saving the file.") from None
        if is_whole and (abs(values) >= EXACT).any() and self.name not in self.keys.numbers:
            return self.as_text()
        return self._without_codes(values)

    def _stored_dates(self) -> Values:
        dates = self._dates()
        return self.as_text() if dates is None else dates

    def _is_meant_as_numbers(self) -> bool:
        """In a file with types, text stays text, unless it is plainly fractions saved as text."""
        if self.name in self.keys.numbers:
            return True
        is_factor = pa.types.is_dictionary(self.cells.type)
        return not is_factor and self._present.str.fullmatch(r"-?\d+[.,]\d+").mean() > 0.5

    def _plain_numbers(self) -> Values | None:
        """The quick way, for digits that can mean only one thing."""
        if not pa.types.is_string(self.cells.type):
            return None
        cells = self.cells
        with suppress(pa.ArrowInvalid):
            _blanked(cells[:100]).cast(pa.float64())  # Text fails here, at no cost.
            cells = _blanked(cells)
            has_point = (self.keys.decimal or self.table.mark) in (".", ASSUMED_POINT)
            padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
            doubtful = pc.or_(padded, pc.greater(pc.binary_length(cells), 15))
            is_fractional = pc.any(pc.match_substring(cells, ".")).as_py()
            if has_point if is_fractional else not pc.any(doubtful).as_py():
                return self._without_codes(cells.cast(pa.float64()).to_numpy())
        return None

    def _truths(self) -> Values | None:
        lowered = self._present.str.lower()
        known = {"t": 1.0, "f": 0.0} if set(lowered[:5]) == {"t", "f"} else TRUTHS
        fitting = np.asarray(lowered.isin(known))
        if fitting.all():
            return self._spread(lowered.map(known))
        if known is TRUTHS:
            self._refuse_strays(fitting, "true or false")
        return None

    def _dates(self) -> Values | None:
        found, short_years = readings(self._present, self.keys.dates)
        if not found:
            return None
        best = max(found, key=pd.Series.count)
        if best.hasnans:
            self._refuse_strays(np.asarray(best.notna()), "a date")
            return None
        rivals = [other for other in found if not other.hasnans and not other.equals(best)]
        if rivals or (short_years and not self.keys.dates):
            doubtful = best != rivals[0] if rivals else best.notna()
            advice = (
                "Set dates: dmy, mdy or ymd beside `file`, for the order of day, month and year."
            )
            raise self._fault(best.index[doubtful], "can be read as more than one date", advice)
        return self._spread_text(best)

    def _numbers(self) -> Values | None:
        forced, words = self.name in self.keys.numbers, self._present
        if not words.str.isascii().all():
            words = words.str.translate(FULL_WIDTH)
        if not forced and numerals.would_lose_identity(words):
            return self._spread_text(words)
        words = numerals.tidied(words)
        if unit := numerals.common_unit(words):
            if forced:
                words = words.str.removesuffix(unit).str.strip()
            elif len(words) > MANY_AMOUNTS or words.str.contains(r"\d[.,]\d").any():
                advice = f"Beside `file`, set numbers: [{self.name}] to drop the unit, or list it"
                raise self._fault(words.index, "is a number with a unit", f"{advice} under `text`.")
        marks = [self.keys.decimal] if self.keys.decimal else [".", ","]
        fitting = {mark: numerals.fits(words, mark) for mark in marks}
        values = {m: numerals.parsed(words, m) for m in marks if fitting[m].all()}
        if not values:
            if self.keys.decimal and any(numerals.fits(words, m).all() for m in ".,"):
                advice = f'Check decimal: "{marks[0]}", or list the column under `text`.'
                raise self._fault(
                    words.index[~fitting[marks[0]]], "has another decimal mark", advice
                )
            self._refuse_strays(max(fitting.values(), key=np.sum), "a number", forced)
            return None
        chosen = self._settled(words, values)
        return self._without_codes(self._spread(pd.Series(chosen, words.index)))

    def _settled(self, words: pd.Series, values: dict[str, Array]) -> Array:
        """Of the readings under each decimal mark, the one that the rest of the file bears out."""
        first, *others = values.values()
        if not others or (first == others[0]).all():
            return first
        if self.table.mark in values:
            return values[self.table.mark]
        if self.table.mark == ASSUMED_POINT and not words.str.contains(",").any():
            return values["."]
        advice = 'Set decimal: "." or decimal: "," beside `file`.'
        raise self._fault(words.index[first != others[0]], "may be a fraction or thousands", advice)

    def _refuse_strays(self, fitting: Array, kind: str, forced: bool = False) -> None:
        """A column that is mostly of one kind is not text because a few cells are not."""
        rows = np.bincount(self._encoded.places + 1, minlength=len(self._encoded.words) + 1)[1:]
        rows = rows[self._present.index]
        if forced or 2 * rows[fitting].sum() >= rows.sum() or 2 * fitting.sum() > len(fitting):
            advice = (
                "Mend the cell. Or, beside `file`, list it under `missing` if it stands for no "
                f"value, or set text: [{self.name}] if the column is text."
            )
            count = counted(rows[~fitting].sum(), "such cell")
            raise self._fault(self._present.index[~fitting], f"is not {kind} ({count})", advice)

    def _fault(self, places: Iterable[int], problem: str, advice: str) -> UserError:
        place = next(iter(places))
        row = int(np.argmax(self._encoded.places == place))
        cause = f"{quoted(self.words[place])} in the column '{self.name}' {problem}"
        return CellError(cause, advice, row)


class CellError(UserError):
    """Its line is looked up only if it is raised to the user, since that reads the file again."""

    def __init__(self, cause: str, advice: str, row: int) -> None:
        super().__init__(cause, advice)
        self.row = row


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _blanked(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    absent = pc.is_in(cells, pa.array(MISSING_WORDS))
    return pc.if_else(absent, None, cells) if pc.any(absent).as_py() else cells
