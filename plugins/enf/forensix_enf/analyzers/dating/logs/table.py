"""Finds the table in a log file, and reads its columns."""

import csv
import operator
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from forensix.errors import ForensixError, format_error
from forensix_enf.analyzers.dating.logs import patterns

MAX_LINE_LENGTH = 4096
HEAD_LINES = 2000  # the layout is inferred from these
SAMPLE_LINES = 2000  # evenly spaced through the file
HEADER_ROWS = 2  # names and units
WHITESPACE = " "
SEPARATORS = "\t;,|" + WHITESPACE
_LONE_DECIMAL_COMMA = re.compile(r"(49|50|59|60),\d+")
_NUMERIC_CELL = re.compile(r"\W?\d|\w+\.? +\d+,? \d")
_ACCOUNTING_MINUS = r"^(?:\((.+)\)|(.+)-)$"
_UNIT_SUFFIX = r"(?i)\s*m?hz$"
_LINE_SEPARATOR = "\x1f"  # absent from text, so that a whole line is one field


class Column(NamedTuple):
    number: int
    name: str
    head: list[str]
    """The non-empty cells of the first rows."""
    sample: list[str]
    """Non-empty cells from throughout the file."""

    @property
    def label(self) -> str:
        return repr(self.name) if self.name else str(self.number + 1)

    @property
    def cells(self) -> pl.Expr:
        return pl.col(str(self.number))

    @property
    def numbers(self) -> pl.Expr:
        """The cells that are plain numbers. `parse_numbers` also reads the others."""
        return self.cells.cast(pl.Float64, strict=False)

    def matches_pattern(self, pattern: str) -> bool:
        """Return whether most cells of `head` match `pattern`."""
        return 2 * sum(map(bool, map(re.compile(pattern).fullmatch, self.head))) > len(self.head)


class Layout(NamedTuple):
    path: Path
    separator: str
    line_end: str
    preamble: list[str]
    """The lines above the first data row: titles, names and units."""
    columns: list[Column]

    def read_batches(self, columns: list[Column], *derived: pl.Expr) -> Iterator[list[pl.Series]]:
        """Yield `derived` and then `columns` as text, in batches: a year's text takes gigabytes."""
        is_delimited = self.separator != WHITESPACE
        names = [str(column.number) for column in self.columns] if is_delimited else ["line"]
        try:
            table = pl.scan_csv(
                self.path.absolute(),
                glob=False,
                has_header=False,
                separator=self.separator if is_delimited else _LINE_SEPARATOR,
                quote_char='"' if is_delimited else None,
                eol_char=self.line_end,
                skip_lines=len(self.preamble),
                schema=dict.fromkeys(names, pl.String),
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
            )
            if not is_delimited:
                fields = pl.col("line").str.strip_prefix("\ufeff").str.extract_all(patterns.FIELD)
                table = table.select(fields).select(
                    pl.col("line").list.get(c.number, null_on_oob=True).alias(str(c.number))
                    for c in columns
                )
            named = (expression.alias(f"derived {n}") for n, expression in enumerate(derived))
            selected = table.select(*named, *(column.cells for column in columns))
            for batch in selected.collect_batches():
                yield batch.get_columns()
        except pl.exceptions.PolarsError as error:
            cause = format_error(error)[:200]
            raise ForensixError(f"it cannot be read as a table: {cause}") from error


def find_layout(path: Path) -> Layout:
    """Infer the separator, the header and the columns of the log at `path`."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = iter(lambda: file.readline(MAX_LINE_LENGTH + 1), "")
        lines = [line.rstrip("\n") for line in islice(head, HEAD_LINES)]
        line_ends = file.newlines
    if any(len(line) > MAX_LINE_LENGTH for line in lines):
        raise ForensixError(f"it has lines longer than the limit of {MAX_LINE_LENGTH} characters")
    if any("\0" in line for line in lines):
        raise ForensixError("not UTF-8 text; save it again as CSV in UTF-8")
    if isinstance(line_ends, tuple) and "\r" in line_ends:
        raise ForensixError("its lines end in more than one way; save it again as CSV")
    separator = _detect_separator([line.strip() for line in lines if re.search(r"\d", line)])
    rows = [_split_line(line, separator) for line in lines]
    first = _find_first_data_row(rows)
    sample = rows[first:]
    if len(lines) == HEAD_LINES:
        sample = [_split_line(line, separator) for line in _sample_lines(path)]
    # Above a table of several columns, a row with only a first cell is a title.
    first_name = min(1, len(rows[first]) - 1)
    header = [row for row in rows[:first] if any(row[first_name:])][-HEADER_ROWS:]
    if separator == WHITESPACE:  # names with spaces do not line up with the columns
        header = [row for row in header if len(row) == len(rows[first])]
    columns = [
        Column(
            number,
            " ".join(_get_cells(header, number)),
            _get_cells(rows[first:], number),
            _get_cells(sample, number),
        )
        for number in range(len(rows[first]))
    ]
    return Layout(path, separator, "\r" if line_ends == "\r" else "\n", lines[:first], columns)


def parse_numbers(cells: pl.Series) -> pl.Series:
    """Convert `cells` to floats, with null where one is not a number."""

    def normalize_number(text: pl.Series) -> pl.Series:
        text = text.str.normalize("NFKC").str.strip_chars(' \t"').str.replace(_UNIT_SUFFIX, "")
        text = text.str.replace(_ACCOUNTING_MINUS, "-$1$2")
        return text.str.replace_many([",", "\N{MINUS SIGN}"], [".", "-"])

    return parse_cells(cells, lambda text: text.cast(pl.Float64, strict=False), normalize_number)


def list_numbers(cells: list[str]) -> list[float]:
    """Return the finite numbers among `cells`, or nothing unless most cells are numbers."""
    values = parse_numbers(pl.Series(cells, dtype=pl.String)).drop_nulls()
    return values.filter(values.is_finite()).to_list() if 2 * len(values) > len(cells) else []


def parse_cells(
    cells: pl.Series,
    parse: Callable[[pl.Series], pl.Series],
    normalize: Callable[[pl.Series], pl.Series],
) -> pl.Series:
    """Apply `parse`. `normalize` is slow, so only the cells that fail without it get it."""
    values = parse(cells)
    failed = values.is_null().arg_true()
    return values.scatter(failed, parse(normalize(cells.gather(failed)))) if len(failed) else values


def _sample_lines(path: Path) -> Iterator[str]:
    size = path.stat().st_size
    with path.open("rb") as file:
        for position in range(0, size, size // SAMPLE_LINES + 1):
            file.seek(position)
            # The first line is usually partial.
            for line in file.read(2 * MAX_LINE_LENGTH).splitlines()[:-1][1:2]:
                yield line.decode(errors="replace")


def _detect_separator(lines: list[str]) -> str:
    def is_common(predicate: Callable[[str], object]) -> bool:
        return 2 * sum(map(bool, map(predicate, lines))) > len(lines)

    if is_common(_LONE_DECIMAL_COMMA.fullmatch):
        return ";"
    return next((s for s in SEPARATORS if is_common(re.compile(re.escape(s)).search)), ";")


def _split_line(line: str, separator: str) -> list[str]:
    try:
        if separator == WHITESPACE:
            cells = re.findall(patterns.FIELD, line)
        else:
            cells = next(csv.reader([line], delimiter=separator), [])
    except csv.Error as error:
        raise ForensixError(f"it cannot be read as a table: {error}") from error
    return [cell.strip(' \t"') for cell in cells]


def _find_first_data_row(rows: list[list[str]]) -> int:
    """Return the index of the first row that has digits in the same cells as most rows."""
    masks = [tuple(map(bool, map(_NUMERIC_CELL.match, row))) for row in rows]
    numeric = [mask for mask in masks if any(mask)]
    if not numeric:
        raise ForensixError("it holds no rows of numbers")
    modal_mask = max(dict.fromkeys(numeric), key=numeric.count)
    first = masks.index(modal_mask)
    while first and _lacks_one_value(masks[first - 1], modal_mask):
        first -= 1
    return first


def _lacks_one_value(mask: tuple[bool, ...], expected: tuple[bool, ...]) -> bool:
    if len(mask) != len(expected) or not any(mask):
        return False
    return sum(expected) - sum(mask) == sum(map(operator.ne, mask, expected, strict=True)) == 1


def _get_cells(rows: list[list[str]], number: int) -> list[str]:
    return [row[number] for row in rows if number < len(row) and row[number]]
