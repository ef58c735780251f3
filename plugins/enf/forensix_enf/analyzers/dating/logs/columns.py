"""Assigns a role to each column of a log. A column that may change the time is never ignored."""

import re
from statistics import median
from typing import NamedTuple

import numpy as np

from forensix.errors import ForensixError
from forensix_enf.analyzers.dating.logs import patterns
from forensix_enf.analyzers.dating.logs.table import Column, Layout, list_numbers
from forensix_enf.features.hum_detection import NOMINAL_FREQUENCIES

MAX_MEDIAN_DEVIATION_MHZ = 200
MAX_MEDIAN_DEVIATION_HZ = 0.5  # a larger deviation is in mHz
MIN_MONOTONIC_FRACTION = 0.95
MAX_FLAG_VALUES = 2  # a column with so few distinct values may be an offset or a summer time flag
_FREQUENCY_NAME = re.compile(r"fre[qkc]|fr.q|hz|^f\b|deviation", re.IGNORECASE)
_CLOCK_NAME = re.compile(
    r"zone|tz|offset|dst|s[uo]mmer|daylight|utc|gmt|am.?pm|year|month|day|hour|date", re.IGNORECASE
)
_ZONE_CELL = rf"(?:UTC|GMT)(?: ?{patterns.OFFSET})?|Z|[A-Z]{{1,3}}T|MES?Z|MSK|[+-]\d\d:?\d\d"
_INERT_CELL = rf"FREQ|(?i:m?hz)|{patterns.WEEKDAY}"  # Elexon's record type, a unit or a weekday
_TIME_ADVICE = "write times like 2024-08-19 14:30:00"


class Unit(NamedTuple):
    """The deviation from nominal, in Hz, is `value * scale - (nominal or 0)`."""

    nominal: int | None
    scale: float


class ColumnRoles(NamedTuple):
    frequency: Column
    unit: Unit
    time: list[Column]
    """The parts of the time in order, such as date, time of day, AM or PM, and zone."""
    region: Column | None
    """A column of zone names, such as Europe/Berlin."""
    unused: list[Column]


def assign_roles(layout: Layout) -> ColumnRoles:
    """Find the frequency and time columns, and check that the others can be left out."""
    frequency, unit = _find_frequency_column(layout)
    others = [column for column in layout.columns if column is not frequency and column.head]
    time = _find_time_columns(others)
    region = next(iter(_select_first(others, patterns.REGION)), None)
    unused = [
        c for c in others if c not in time and c != region and not c.matches_pattern(_INERT_CELL)
    ]
    for column in unused:
        if not _can_ignore(column):
            raise ForensixError(
                f"column {column.label} holds {column.head[0]!r}, which may be part of the time "
                f"but cannot be interpreted; name the column or remove it, and {_TIME_ADVICE}+02:00"
            )
    return ColumnRoles(frequency, unit, time, region, unused)


def _can_ignore(column: Column) -> bool:
    if column.matches_pattern(patterns.TIMESTAMP):
        return True
    is_flag = len({*column.head, *column.sample}) <= MAX_FLAG_VALUES
    if column.name:
        return not (is_flag and _CLOCK_NAME.search(column.name))
    return not is_flag and bool(list_numbers(column.head))


def _find_frequency_column(layout: Layout) -> tuple[Column, Unit]:
    """Prefer absolute frequencies to deviations, and a column named as a frequency to another."""
    preamble = " ".join(layout.preamble)
    units = [(c, unit) for c in layout.columns if (unit := _infer_unit(c, c.name or preamble))]
    candidates = [(column, unit) for column, unit in units if unit.nominal] or units
    candidates = [
        (c, unit) for c, unit in candidates if _FREQUENCY_NAME.search(c.name)
    ] or candidates
    if not candidates:
        raise ForensixError(
            "no column holds a grid's frequency: expected values such as 49.987 or 60.012, "
            "or deviations in mHz"
        )
    if len(candidates) > 1:
        labels = ", ".join(column.label for column, _ in candidates)
        raise ForensixError(f"several columns could be the frequency ({labels}); keep only one")
    return candidates[0]


def _infer_unit(column: Column, heading: str) -> Unit | None:
    """Return the unit of `column` if it can hold a frequency. Zeros may be missing values."""
    values = [value for value in list_numbers(column.sample) if value]
    is_named = _FREQUENCY_NAME.search(column.name)
    if not values or (not is_named and (len(set(values)) < 2 or _is_monotonic(values))):
        return None
    is_millihertz = bool(re.search(r"mhz|millihertz", heading, re.IGNORECASE))
    center = median(values)
    for nominal in NOMINAL_FREQUENCIES:
        if abs(center - nominal) < 1 and not (is_millihertz and column.name):
            if all(value.is_integer() for value in values) and len(set(values)) <= 3:
                raise ForensixError(
                    f"column {column.label} holds whole Hz only; save the log with its "
                    "decimals, and with semicolons if it has decimal commas"
                )
            if median(abs(value - center) for value in values) < 1:
                return Unit(nominal, 1.0)
        if abs(center / 1000 - nominal) < 1:
            return Unit(nominal, 0.001)
    if abs(center) > MAX_MEDIAN_DEVIATION_MHZ:
        return None
    is_millihertz |= median(map(abs, values)) > MAX_MEDIAN_DEVIATION_HZ
    return Unit(None, 0.001 if is_millihertz else 1.0)


def _find_time_columns(columns: list[Column]) -> list[Column]:
    # Of several timestamps, one in UTC is unambiguous.
    columns = sorted(columns, key=lambda c: not re.search("utc|gmt", c.name, re.IGNORECASE))
    time = _select_first(columns, patterns.TIMESTAMP)
    time = time or _select_first(columns, patterns.COMPACT_TIMESTAMP)
    if not time and (time := _select_first(columns, patterns.TIME)):
        time = _select_first(columns, patterns.DATE) + time
    if time:
        return time + _select_first(columns, patterns.HALF_DAY) + _select_first(columns, _ZONE_CELL)
    for column in _select_first(columns, rf".*\d:\d\d.*|{patterns.ROUNDED_NUMBER}"):
        raise ForensixError(f"the time {column.head[0]!r} cannot be read; {_TIME_ADVICE}")
    counters = [column for column in columns if _is_monotonic(list_numbers(column.head))]
    # Unix times and day numbers are larger than row numbers.
    return sorted(counters, key=lambda column: -list_numbers(column.head)[0])[:1]


def _select_first(columns: list[Column], pattern: str) -> list[Column]:
    return [column for column in columns if column.matches_pattern(pattern)][:1]


def _is_monotonic(values: list[float]) -> bool:
    signs = np.sign(np.diff(values))
    return bool(abs(signs.sum()) > (2 * MIN_MONOTONIC_FRACTION - 1) * np.abs(signs).sum())
