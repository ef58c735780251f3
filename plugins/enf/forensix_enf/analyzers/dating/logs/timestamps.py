"""Parses a log's time columns into seconds."""

import re
from collections.abc import Callable
from datetime import tzinfo
from functools import partial
from itertools import product
from statistics import median
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from forensix.errors import ForensixError, UsageError
from forensix.utils.arrays import Array
from forensix_enf.analyzers.dating.clock import DAY_SECONDS
from forensix_enf.analyzers.dating.logs import patterns
from forensix_enf.analyzers.dating.logs.table import (
    Column,
    list_numbers,
    parse_cells,
    parse_numbers,
)
from forensix_enf.analyzers.dating.logs.zones import parse_offset_seconds
from forensix_enf.settings import DATE_ORDER_OPTION, ClockOptions, DateOrder

MAX_SERIAL_STEP_DAYS = 0.005  # a count of seconds has larger steps
SERIAL_DAY_OF_EPOCH = 25569  # spreadsheets count days from 1899
UNIX_SECONDS_RANGE = (5e8, 5e9)  # 1985 to 2128
MIN_PARSED_FRACTION = 0.99  # so that one mistyped date does not decide the date order
_TIMESTAMP = re.compile(patterns.TIMESTAMP)
_ZONE_SUFFIX = (
    rf"^(?<clock>.*?:\d\d(?:\.\d+)?(?: ?{patterns.HALF_DAY})?) ?(?<zone>{patterns.ZONE})$"
)
_HOUR_MARKER = r"(\d)([AB]):"
_ADVICE = "write times like 2024-08-19 14:30:00"

type TimeKind = Literal["utc", "unix", "local", "elapsed", "time of day"]
"""Seconds since 1970 by a stated offset, as Unix time or on the log's own clock; or seconds since
an unknown moment or since midnight."""


class TimeReader(NamedTuple):
    kind: TimeKind
    parse: Callable[[list[pl.Series]], Array]
    """Converts the cells of the time columns to seconds, with NaN where that fails."""
    ticks: pl.Expr = pl.lit(None, pl.Float64)
    """The same in ticks, for regular cells only. It runs inside the scan, which is much faster."""
    tick_rate: float = 1

    def read_times(self, ticks: pl.Series, cells: list[pl.Series]) -> tuple[Array, Array]:
        """Return each row's seconds, and 1 in an hour marked A, 2 in one marked B, or else 0."""
        seconds, markers = ticks.to_numpy() / self.tick_rate, np.zeros(len(ticks), np.int8)
        if ticks.has_nulls():
            rows = ticks.is_null().arg_true().to_numpy()
            cells = [column.gather(rows) for column in cells]
            seconds[rows] = self.parse(cells)
            for column, (value, marker) in product(cells, enumerate(("A:", "B:"), 1)):
                markers[rows[column.str.contains(marker, literal=True).arg_true()]] = value
        return seconds, markers


def create_time_reader(columns: list[Column], options: ClockOptions) -> TimeReader:
    """Infer the format of the time columns `columns`."""
    first = columns[0]
    if first.matches_pattern(patterns.COMPACT_TIMESTAMP):
        return _create_timestamp_reader(columns, _expand_compact, options)
    if first.matches_pattern(patterns.TIME):
        reader = _create_timestamp_reader(columns, _add_epoch_date, options)
        return reader._replace(kind="time of day")
    if len(columns) > 1 or first.matches_pattern(patterns.TIMESTAMP):
        return _create_timestamp_reader(columns, _join_cells, options)
    return _create_counter_reader(first)


def _join_cells[CellsT: (pl.Series, pl.Expr)](cells: list[CellsT]) -> CellsT:
    joined = cells[0]
    for column in cells[1:]:
        joined = joined + " " + column
    return joined


def _add_epoch_date[CellsT: (pl.Series, pl.Expr)](cells: list[CellsT]) -> CellsT:
    return "1970-01-01 " + _join_cells(cells)


def _expand_compact[CellsT: (pl.Series, pl.Expr)](cells: list[CellsT]) -> CellsT:
    digits = cells[0].str.replace_all(r"\D", "")
    expanded = digits.str.replace(r"^(\d{8})(\d\d)(\d\d)(\d\d).*", "$1 $2:$3:$4")
    parts: list[CellsT] = [expanded]
    return _join_cells(parts + cells[1:])


def _create_counter_reader(column: Column) -> TimeReader:
    """Read Unix time in seconds or finer, a spreadsheet's day numbers, or elapsed seconds."""

    def parse_counter(cells: list[pl.Series], tick_rate: float = 1) -> Array:
        return np.asarray(parse_numbers(cells[0]).to_numpy() / tick_rate)

    head = list_numbers(column.head)
    center, step = median(head), np.median(np.abs(np.diff(head)))
    for tick_rate in (1, 1e3, 1e6, 1e9):
        if UNIX_SECONDS_RANGE[0] < center / tick_rate < UNIX_SECONDS_RANGE[1]:
            parse = partial(parse_counter, tick_rate=tick_rate)
            return TimeReader("unix", parse, column.numbers, tick_rate)
    if SERIAL_DAY_OF_EPOCH < center < 3 * SERIAL_DAY_OF_EPOCH and step < MAX_SERIAL_STEP_DAYS:
        return TimeReader(
            "local",
            lambda cells: np.round((parse_counter(cells) - SERIAL_DAY_OF_EPOCH) * DAY_SECONDS),
        )
    return TimeReader("elapsed", parse_counter, column.numbers)


def _create_timestamp_reader(
    columns: list[Column], get_text: Callable[[list[Any]], Any], options: ClockOptions
) -> TimeReader:
    row_count = min(len(column.sample) for column in columns)
    cells = [pl.Series(column.sample[:row_count], dtype=pl.String) for column in columns]
    sample = _normalize_timestamps(get_text(cells))
    matches = [match for cell in sample if (match := _TIMESTAMP.fullmatch(cell))]
    if not matches:
        raise ForensixError(f"the time {columns[0].head[0]!r} cannot be read; {_ADVICE}")
    example = max(matches, key=lambda match: len(match[0]))
    parse = partial(_parse_zoned, user_zone=options.zone) if example["zone"] else _parse_naive
    time_format = example["join"] + _build_time_format(example)
    formats = {order: date + time_format for order, date in _list_date_formats(example["date"])}
    readings = {order: parse(sample, pattern) for order, pattern in formats.items()}
    selected = formats[_select_date_order(readings, options.date_order, example[0])]
    kind: TimeKind
    text = get_text([column.cells for column in columns])
    if not (suffix := example["zone"]):
        kind, ticks = "local", _parse_milliseconds(text, selected)
    else:
        suffixes = {match["zone"] for match in matches if len(match["zone"] or "") == len(suffix)}
        offsets = {s: round(1000 * parse_offset_seconds(s.strip(), options.zone)) for s in suffixes}
        shifts = text.str.tail(len(suffix)).replace_strict(offsets, default=None)
        kind, ticks = "utc", _parse_milliseconds(text.str.head(-len(suffix)), selected) - shifts
    return TimeReader(kind, lambda cells: parse(get_text(cells), selected), ticks, 1000)


def _build_time_format(example: re.Match[str]) -> str:
    seconds, half_day = example["seconds"] or "", example["half"] or ""
    return (
        ("%I:%M" if half_day else "%H:%M")
        + (":%S%.f" if len(seconds) > len(":00") else ":%S" if seconds else "")
        + re.sub(r"\w+", "%p", half_day)
    )


def _list_date_formats(date: str) -> list[tuple[str, str]]:
    """Return each order of day, month and year that fits `date`, with its strptime format."""
    if date.isdigit():
        return [("ymd", "%Y%m%d")]
    parts, separators = re.findall(r"\w+", date), [*re.findall(r"\W+", date), ""]
    formats = []
    for order in ("dmy", "mdy", "ymd"):
        codes = list(map(_get_format_code, order, parts, strict=True))
        if all(codes):
            formats.append((order, "".join(map(str.__add__, codes, separators, strict=True))))
            if order == "dmy" and "%B" in codes:
                break  # spreadsheets write 31-Jan-24, day first
    return formats


def _get_format_code(letter: str, part: str) -> str:
    if not part.isdigit():
        return "%B" if letter == "m" else ""
    if letter == "y":
        return {2: "%y", 4: "%Y"}.get(len(part), "")
    return f"%{letter}" if len(part) <= 2 else ""


def _select_date_order(
    readings: dict[str, Array], requested: DateOrder | None, example: str
) -> str:
    """Return the order under which the sample parses. `readings` holds it under each order."""
    counts = {order: np.isfinite(seconds).sum() for order, seconds in readings.items()}
    min_count = max(MIN_PARSED_FRACTION * max(counts.values(), default=0) - 2, 0)
    possible = [order for order, count in counts.items() if count > min_count]
    if not possible:
        raise ForensixError(f"the time {example!r} cannot be read; {_ADVICE}")
    if requested and requested in possible:
        return requested
    if requested and len(readings) > 1:
        raise UsageError(
            f"its dates, such as {example!r}, do not fit {requested} in {DATE_ORDER_OPTION}"
        )
    first = readings[possible[0]]
    if not all(np.array_equal(readings[order], first, equal_nan=True) for order in possible):
        raise UsageError(
            f"{example!r} is an ambiguous date; give {DATE_ORDER_OPTION} as {' or '.join(possible)}"
        )
    return possible[0]


def _normalize_timestamps(cells: pl.Series) -> pl.Series:
    return (
        cells.str.normalize("NFKC")
        .str.replace_all('"', "")
        .str.strip_chars()
        .str.replace(r"(:\d\d),(\d)", "$1.$2")
        .str.replace(_HOUR_MARKER, "$1:")
        .str.replace(r"([AaPp])\.([Mm])\.?", "$1$2")
        .str.replace_all(r"\s+", " ")
    )


def _parse_milliseconds[CellsT: (pl.Series, pl.Expr)](text: CellsT, pattern: str) -> CellsT:
    return text.str.to_datetime(pattern, time_unit="ms", strict=False, cache=False).to_physical()


def _parse_naive(cells: pl.Series, pattern: str) -> Array:
    parse = partial(_parse_milliseconds, pattern=pattern)
    seconds: Array = parse_cells(cells, parse, _normalize_timestamps).to_numpy() / 1000
    return seconds


def _parse_zoned(cells: pl.Series, pattern: str, user_zone: tzinfo | None) -> Array:
    """Parse timestamps that end in an offset or a zone abbreviation, into UTC."""
    parts = cells.str.extract_groups(_ZONE_SUFFIX)
    if parts.struct["zone"].null_count():
        parts = _normalize_timestamps(cells).str.extract_groups(_ZONE_SUFFIX)
    zones = parts.struct["zone"]
    offsets = {name: parse_offset_seconds(name, user_zone) for name in zones.drop_nulls().unique()}
    shifts = zones.replace_strict(offsets, default=None, return_dtype=pl.Float64).to_numpy()
    seconds: Array = _parse_naive(parts.struct["clock"], pattern) - shifts
    return seconds
