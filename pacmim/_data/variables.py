"""One column of a user's table as float64: numbers as they are, a factor as codes, NaN where missing."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import Message, Term, listing, warn
from .._contract.clock import as_instants
from .dates import HOW_TO_PARSE, as_dates, to_days, zone_of

# A number as a spreadsheet shows it: 1,5 or 1 234.5 or $12 or (3.0) or 12% or <0.1, with any dash for a minus.
_NUMBER = r"['(<>~≤≥+\-\u2212\u2013\s$€£¥]*[.,]?\d[\d.,'\u2019_\s]*(?:[eE][+-]?\d+)?[\s%$€£¥)*\-]*"
_FORMATTED = re.compile(_NUMBER)
_WITH_UNIT = re.compile(_NUMBER + r"([^\W\d]{1,5}|°\w?|\w{1,3}/\w{1,3})")
_AMOUNT = r"[-\u2212$€£¥]?\d[\d.,]*\s*(?:[^\W\d]{0,8}|%)"
_BAND = re.compile(rf"[<>≤≥]=?\s*{_AMOUNT}|{_AMOUNT}\s*(?:\+|(?:[-\u2013]|to)\s*{_AMOUNT})")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|\d{{1,2}}:\d\d|(?:\d{{1,2}}[-. ]+)?{_MONTH}[-, ]+\d", re.IGNORECASE
)
_MISSING_MARKS = {"n/a", "na", "n.a.", "nan", "null", "<na>", "#n/a", "#value!", "#div/0!", "?", ".", "--", "\u2014"}
_DASHES = {"-", "\u2013"}


@dataclass(frozen=True)
class Variable:
    """A column as the fit met it."""

    name: str
    kind: str = "number"  # or "boolean", "date", "factor", or "coded": numbers that a formula's C() makes a factor
    levels: tuple[Any, ...] = ()
    is_ordered: bool = False
    zone: str | None = None  # of a date, which is held as days since 1970 on this zone's clock
    per_day: float = 0  # if R's numbers stand for a date: 1 for its days, or 86,400 for seconds in UTC
    is_pooled: bool = False  # a factor that is one column of codes; see `pooling`

    def days(self, values: np.ndarray) -> np.ndarray:
        """The values on which a `Cycle` acts."""
        if self.per_day <= 1:
            return values
        return to_days(pd.Series(as_instants(values / self.per_day)).dt.tz_localize("UTC"), self.zone)

    def code(self, value: Any) -> float:
        """One value as it is held."""
        return float(read_like(self, pd.Series([value]))[0])

    def decode(self, values: np.ndarray) -> Any:
        """Complete values as a formula's code expects to find them."""
        if self.kind == "factor":
            return pd.Categorical.from_codes(values.astype(int), pd.Index(self.levels), self.is_ordered)
        if self.kind == "date" and not self.per_day:
            return as_instants(values)
        if self.kind == "coded":
            return np.array(self.levels)[values.astype(int)]
        return values.astype(bool) if self.kind == "boolean" else values

    def show(self, value: float) -> Any:
        """The inverse of `code`."""
        if self.kind == "date" and not self.per_day:
            return pd.Timestamp(as_instants(np.array(value))[()])
        return self.levels[int(value)] if self.levels else float(value)


def read_variable(name: str, column: pd.Series, as_factor: bool = False) -> tuple[Variable, np.ndarray]:
    """Decide what a column is. Text that may be something other than a factor is refused."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, levels = read_labels(column)
        return Variable(name, "factor", levels, bool(column.dtype.ordered)), codes
    if not as_factor and (dates := as_dates(name, column)) is not None:
        return Variable(name, "date", zone=zone_of(dates)), to_days(dates)
    _refuse_other_types(name, column)
    if pd.api.types.infer_dtype(column) == "boolean":
        return Variable(name, "boolean"), column.to_numpy(dtype=float, na_value=np.nan)
    numbers = _as_numbers(column)
    if numbers is not None and not as_factor:
        return Variable(name), numbers
    codes, levels = read_labels(column)
    if not any(isinstance(level, str) for level in levels):
        return Variable(name, "coded", levels), codes
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=len(levels))
    text = [str(level) for level in levels]
    if not as_factor:
        _refuse_numbers_and_dates(name, text, counts)
    if doubt := _doubt(name, text):
        raise ValueError(doubt)
    return Variable(name, "factor", levels), codes


def read_numbers(name: str, column: pd.Series) -> np.ndarray:
    """A column that can only be numeric."""
    _refuse_other_types(name, column)
    numbers = _as_numbers(column)
    if numbers is None:
        stray = [value for value in column.dropna().unique() if _as_numbers(pd.Series([value], dtype=object)) is None]
        raise not_numbers(name, stray)
    return numbers


def not_a_number(name: str) -> ValueError:
    return ValueError(f"column {name!r} holds dates or times; turn them into numbers, such as days since a start")


def not_numbers(name: str, stray: Sequence[Any]) -> ValueError:
    return ValueError(f"column {name!r} must hold numbers, but has {listing(map(str, stray))}")


def unknown_levels(name: str, unknown: Sequence[Any], levels: Sequence[Any]) -> ValueError:
    return ValueError(
        f"column {name!r} has the level {listing(unknown)}, which the fit did not meet; it knows {listing(levels, 10)}"
    )


def read_like(variable: Variable, column: pd.Series) -> np.ndarray:
    """New values of a known variable."""
    if variable.kind == "date":
        return _read_dates(variable, column)
    if not variable.levels:
        return read_numbers(variable.name, column)
    codes, levels = read_labels(column)
    known = {plain(level): code for code, level in enumerate(variable.levels)}
    present = np.unique(codes[~np.isnan(codes)]).astype(int)
    if unknown := [levels[code] for code in present if levels[code] not in known]:
        raise unknown_levels(variable.name, unknown, variable.levels)
    lookup = np.array([*(known.get(level, np.nan) for level in levels), np.nan], dtype=float)
    return lookup[np.nan_to_num(codes, nan=-1).astype(int)]


def _read_dates(variable: Variable, column: pd.Series) -> np.ndarray:
    if column.isna().all() or (variable.per_day and column.dtype.kind in "iuf"):
        return np.full(len(column), np.nan) if column.isna().all() else column.to_numpy(dtype=float, na_value=np.nan)
    if (dates := as_dates(variable.name, column)) is None:
        found = listing(map(str, column.dropna().iloc[:1]))
        raise ValueError(f"column {variable.name!r} must hold dates, such as '2024-03-31', but has {found}")
    if variable.per_day > 1:
        dates = dates.dt.tz_localize(variable.zone) if dates.dt.tz is None else dates
        return to_days(dates, "UTC") * variable.per_day
    return to_days(dates, variable.zone)


def read_labels(column: pd.Series) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Codes and levels. Padding is removed, blank text is missing, and a categorical keeps its order."""
    ordered = isinstance(column.dtype, pd.CategoricalDtype)
    codes, found = (column.cat.codes.to_numpy(), column.cat.categories) if ordered else pd.factorize(column)
    labels = [plain(label) for label in found]
    levels = list(dict.fromkeys(label for label in labels if label != ""))
    if not ordered:
        levels.sort(key=lambda level: (isinstance(level, str), level))
    position = {level: code for code, level in enumerate(levels)}
    return np.array([*(position.get(label, np.nan) for label in labels), np.nan], dtype=float)[codes], tuple(levels)


def read_groups(columns: list[pd.Series]) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Codes and labels of the combinations that occur, named as in lme4: "A:a"."""
    codes, levels = zip(*map(read_labels, columns), strict=True)
    table = np.column_stack(codes)
    known = ~np.isnan(table).any(axis=1)
    combined = np.full(len(table), np.nan)
    if len(columns) == 1:
        used, combined[known] = np.unique(table[known, 0].astype(int), return_inverse=True)
        return combined, tuple(levels[0][code] for code in used)
    found, combined[known] = np.unique(table[known].astype(int), axis=0, return_inverse=True)
    labels = tuple(":".join(str(own[code]) for own, code in zip(levels, row, strict=True)) for row in found)
    if len(set(labels)) < len(labels):
        names = listing(column.name for column in columns)
        raise ValueError(f"the labels of {names} hold colons, so that two groups would have one name; change them")
    return combined, labels


def drop_unused_levels(variable: Variable, codes: np.ndarray) -> tuple[Variable, np.ndarray]:
    """For complete codes."""
    used, recoded = np.unique(codes, return_inverse=True)
    return replace(variable, levels=tuple(variable.levels[int(code)] for code in used)), recoded


def plain(label: Any) -> Any:
    """A label in the one form in which levels are held."""
    if isinstance(label, np.number | np.bool_):
        label = label.item()
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return label if isinstance(label, int | float) else unicodedata.normalize("NFC", " ".join(str(label).split()))


def _as_numbers(column: pd.Series) -> np.ndarray | None:
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes, found = pd.factorize(column)
    try:
        numbers = [float(value.strip() or "nan") if isinstance(value, str) else float(value) for value in found]
    except (TypeError, ValueError):
        return None
    if any(isinstance(value, str) and "_" in value for value in found):  # Python reads "1_2" as 12
        return None
    return np.array([*numbers, np.nan])[codes]


def _refuse_other_types(name: str, column: pd.Series) -> None:
    found = pd.api.types.infer_dtype(column)
    if found.startswith(("date", "time", "period")):
        raise not_a_number(name)
    nested = found.startswith("mixed") and not all(map(pd.api.types.is_scalar, column))
    if found == "complex" or nested:
        raise ValueError(f"column {name!r} must hold real numbers or labels, one in each row")


def _refuse_numbers_and_dates(name: str, levels: list[str], counts: np.ndarray) -> None:
    bands = np.array([bool(_BAND.fullmatch(level)) for level in levels])
    if bands.mean() >= 0.5 and not any(_DATE.match(level) for level in np.array(levels)[~bands]):
        return
    remedy = Message("If it is a factor, ", Term("give it the category dtype or write C() around it", "use factor()"))
    half = counts.sum() / 2
    dates = np.array([bool(_DATE.match(level)) for level in levels])
    numbers = np.array([bool(_FORMATTED.fullmatch(level)) for level in levels])
    if counts[dates & ~numbers].sum() >= half:
        example = levels[int(np.argmax(dates))]
        cause = f"column {name!r} holds dates or times, such as {example!r}; parse them with "
        raise ValueError(Message(cause, HOW_TO_PARSE, ". ", remedy))
    with_unit = [_WITH_UNIT.fullmatch(level) for level in levels]
    if len({match[1] for match in with_unit if match}) == 1:  # one unit throughout, unlike "1st" and "2nd"
        numbers |= [bool(match) for match in with_unit]
    if counts[numbers].sum() >= half or numbers.sum() > len(levels) / 2:
        stray = [level for level in levels if _as_numbers(pd.Series([level], dtype=object)) is None]
        cause = f"column {name!r} looks numeric but holds text, such as {listing(stray[:3])}. Correct those cells, or "
        options = Term("pandas' decimal=, thousands= or na_values=", "dec = or na.strings =")
        raise ValueError(Message(cause, "read the file with ", options, ". ", remedy))


def warn_of_doubtful_labels(column: pd.Series) -> None:
    """For groups, whose labels may well be codes in which case matters."""
    is_text = not isinstance(column.dtype, pd.CategoricalDtype) and not pd.api.types.is_numeric_dtype(column.dtype)
    if is_text and (doubt := _doubt(str(column.name), list(map(str, read_labels(column)[1])))):
        warn(doubt)


def _doubt(name: str, levels: list[str]) -> Message | None:
    remedy = Message("To keep the levels as they are, ", Term("give the column the category dtype", "use factor()"))
    marks = _MISSING_MARKS if "+" in levels else _MISSING_MARKS | _DASHES
    folded = {level: unicodedata.normalize("NFKC", level).casefold() for level in levels}
    if doubtful := [level for level in levels if folded[level] in marks]:
        cause = f"column {name!r} has the level {listing(doubtful)}, which may mean a missing value; "
        return Message(cause, "if so, read the file with ", Term("na_values=", "na.strings ="), ". ", remedy)
    spellings: dict[str, str] = {}
    for level in levels:
        if (other := spellings.setdefault(folded[level].rstrip(". \u3002"), level)) != level:
            cause = f"column {name!r} has levels {other!r} and {level!r}, which differ only in case, "
            return Message(cause, "in the width of their letters or by a final period. ", remedy)
    return None
