"""Reads a grid log as one value for each second."""

import math
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from typing import NamedTuple

import numpy as np

from forensix.errors import ForensixError
from forensix.utils.arrays import Array
from forensix_enf.analyzers.dating.clock import (
    DAY_SECONDS,
    Clock,
    close_gaps,
    convert_reading,
    unfold_repeated_hours,
)
from forensix_enf.analyzers.dating.logs.columns import ColumnRoles, assign_roles
from forensix_enf.analyzers.dating.logs.resampling import estimate_step, resample_series
from forensix_enf.analyzers.dating.logs.table import Layout, find_layout, parse_numbers
from forensix_enf.analyzers.dating.logs.timestamps import TimeKind, create_time_reader
from forensix_enf.analyzers.dating.logs.zones import LogZone, find_log_zone
from forensix_enf.analyzers.dating.reference import MAX_STEP_SECONDS, Reference
from forensix_enf.settings import ClockOptions

MAX_DEVIATION_HZ = 5  # no working grid deviates further
MAX_UNTIMED_FRACTION = 0.01  # more rows without a readable time mean a misread layout
MAX_FOOTER_ROWS = 3
MAX_TIME_SECONDS = 1e10  # three centuries either side of 1970
_ROW_TYPES = (np.float64, np.float32, np.int8, np.bool)  # seconds, deviation, marker, is usable
_ABSOLUTE_ZONES = {
    "utc": LogZone(UTC, "The log states its zone or UTC offset in every row."),
    "unix": LogZone(UTC, "The log's times are Unix times, which are in UTC."),
    "elapsed": LogZone(None, ""),
}


class _Rows(NamedTuple):
    """The rows that have both a time and a frequency."""

    kind: TimeKind
    seconds: Array
    deviations_hz: Array
    hour_markers: Array
    first_time: float
    """Of all rows, in seconds."""
    unusable_count: int
    """The other rows that have something in the frequency column."""


def read_log(path: Path, options: ClockOptions) -> Reference:
    """Read the log at `path`. Raises `UsageError` if it is ambiguous without an option."""
    layout = find_layout(path)
    roles = assign_roles(layout)
    rows = _read_rows(layout, roles, options)
    if rows.kind == "local":
        span = convert_reading(rows.seconds.min()), convert_reading(rows.seconds.max())
        log_zone = find_log_zone(layout.preamble, roles, options, span)
    else:
        log_zone = _ABSOLUTE_ZONES[rows.kind]
    positions, deviations, clock, timeline = _sort_rows(rows, log_zone)
    step = estimate_step(positions)
    series = (
        resample_series(positions, deviations, step) if step <= MAX_STEP_SECONDS else deviations[:0]
    )
    clock = replace(clock, output_zone=options.zone, description=log_zone.description)
    return Reference(
        path,
        series,
        roles.unit.nominal,
        max(step, 1),
        None if rows.kind == "elapsed" else clock,
        _list_notes(roles, rows),
        timeline=timeline,
    )


def _list_notes(roles: ColumnRoles, rows: _Rows) -> tuple[str, ...]:
    notes = []
    if roles.unit.nominal is None:
        notes.append(f"values taken as {'Hz' if roles.unit.scale == 1 else 'mHz'} from nominal")
    if not roles.time:
        notes.append("rows taken as one second apart")
    if roles.unused:
        notes.append(f"columns not used: {', '.join(column.label for column in roles.unused)}")
    if rows.unusable_count:
        notes.append(f"rows without a usable value: {rows.unusable_count}")
    return tuple(notes)


def _read_rows(layout: Layout, roles: ColumnRoles, options: ClockOptions) -> _Rows:
    reader = create_time_reader(roles.time, options) if roles.time else None
    buffers = [bytearray() for _ in _ROW_TYPES]  # they grow without being copied
    row_count, filled_count, untimed_count, first_untimed = 0, 0, 0, ""
    columns = [roles.frequency, *roles.time]
    derived = (roles.frequency.numbers, reader.ticks if reader else roles.frequency.cells)
    for numbers, ticks, cells, *time_cells in layout.read_batches(columns, *derived):
        if numbers.has_nulls():
            irregular = numbers.is_null().arg_true()
            numbers.scatter(irregular, parse_numbers(cells.gather(irregular)))
        deviations = numbers.to_numpy() * roles.unit.scale - (roles.unit.nominal or 0)
        if reader:
            seconds, markers = reader.read_times(ticks, time_cells)
        else:
            seconds, markers = row_count + np.arange(len(cells), dtype=float), np.zeros(len(cells))
        has_value = np.abs(deviations) < MAX_DEVIATION_HZ
        has_time = np.abs(seconds) < MAX_TIME_SECONDS
        untimed = np.flatnonzero(has_value & ~has_time).tolist()
        if untimed and not untimed_count:
            line = len(layout.preamble) + row_count + untimed[0] + 1
            text = " ".join(column[untimed[0]] or "" for column in time_cells)
            first_untimed = f"line {line}: the time {text!r}"
        row_count += len(cells)
        filled_count += cells.count()
        untimed_count += len(untimed)
        fields = (seconds, np.where(has_value, deviations, 0), markers, has_value & has_time)
        for buffer, field, dtype in zip(buffers, fields, _ROW_TYPES, strict=True):
            buffer += np.asarray(field, dtype).data
    if not row_count:
        raise ForensixError("it cannot be read as a table; look for a stray quotation mark")
    if untimed_count > MAX_UNTIMED_FRACTION * row_count + MAX_FOOTER_ROWS:
        raise ForensixError(
            f"{first_untimed} cannot be read as the others are, nor can {untimed_count - 1} more; "
            "write all times in one format"
        )
    arrays: list[Array] = list(map(np.frombuffer, buffers, _ROW_TYPES, strict=True))
    seconds, deviations, markers, usable = arrays
    if np.count_nonzero(usable) < 2:
        raise ForensixError("it holds fewer than two rows with a frequency")
    kind = reader.kind if reader else "elapsed"
    if kind == "time of day":
        known = np.isfinite(seconds)
        kind, seconds[known] = "elapsed", np.unwrap(seconds[known], period=DAY_SECONDS)
    first_time = float(np.nanmin(seconds))
    if not usable.all():
        seconds, deviations, markers = seconds[usable], deviations[usable], markers[usable]
    return _Rows(kind, seconds, deviations, markers, first_time, filled_count - len(seconds))


def _sort_rows(rows: _Rows, log_zone: LogZone) -> tuple[Array, Array, Clock, Clock]:
    """Return increasing positions, their values, the log's clock, and its elapsed-time clock."""
    seconds, values, markers = rows.seconds, rows.deviations_hz, rows.hour_markers
    if np.count_nonzero(seconds[1:] < seconds[:-1]) > np.count_nonzero(seconds[1:] > seconds[:-1]):
        seconds, values, markers = seconds[::-1], values[::-1], markers[::-1]
    repeated_hours: list[float] = []
    if rows.kind == "local":
        seconds, repeated_hours = unfold_repeated_hours(seconds, markers)
    if not (seconds[1:] > seconds[:-1]).all():
        seconds, values = _merge_rows(seconds, values)
    origin = math.floor(rows.first_time if rows.kind == "elapsed" else seconds[0])
    clock, starts = close_gaps(positions := seconds, repeated_hours, log_zone.zone)
    return positions, values, clock, Clock(clock.positions, [start - origin for start in starts])


def _merge_rows(seconds: Array, values: Array) -> tuple[Array, Array]:
    """Sort the rows, and average those that share a time."""
    distinct, groups, counts = np.unique(seconds, return_inverse=True, return_counts=True)
    if np.median(counts) > 2 and not (distinct % 60).any():
        raise ForensixError(
            "its times have lost their seconds, as when a spreadsheet saves them; "
            "save it again with a time format that shows seconds"
        )
    return distinct, (np.bincount(groups, values) / counts).astype(np.float32)
