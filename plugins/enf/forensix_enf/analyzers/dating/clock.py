"""Maps a log's times to a monotonic count of seconds, and back."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path

import numpy as np

from forensix.errors import UsageError
from forensix.utils.arrays import Array
from forensix_enf.features.numeric import find_large_steps
from forensix_enf.settings import LOG_TIMEZONE_OPTION, TIMEZONE_OPTION

HOUR_SECONDS = 3600
DAY_SECONDS = 24 * HOUR_SECONDS
MAX_GAP_SECONDS = 6 * HOUR_SECONDS  # longer gaps are shortened to this, to save memory
TRANSITION_TOLERANCE_SECONDS = 120  # rows may be missing around a change of the clocks
EPOCH = datetime(1970, 1, 1)
FIRST_PASS, SECOND_PASS = 1, 2  # the markers of the hours 2A and 2B


@dataclass(frozen=True)
class Clock:
    """A piecewise linear map from positions in a reference (seconds) to times."""

    positions: list[float]
    """Where each piece starts."""
    readings: list[float]
    """The seconds since 1970 that the log shows at each of `positions`."""
    repeated_hours: list[tuple[float, float]] = field(default_factory=list)
    """The reading at which each repeated hour starts, and the position of its second pass."""
    zone: tzinfo | None = None
    """The zone of `readings`, if it is known."""
    output_zone: tzinfo | None = None
    """The zone in which times are reported; by default `zone`."""
    description: str = ""
    """A sentence that says which zone was used, and why."""

    def get_reading(self, position: float) -> float:
        index = max(bisect_right(self.positions, position) - 1, 0)
        return self.readings[index] + position - self.positions[index]

    def get_time(self, position: float) -> datetime:
        time = self._get_log_time(position)
        return time.astimezone(self.output_zone) if self.zone and self.output_zone else time

    def require_unambiguous(self, position: float, path: Path) -> None:
        """Raise `UsageError` if the log's time at `position` stands for two instants."""
        time = self._get_log_time(position)
        is_transition = time.replace(fold=0).utcoffset() != time.replace(fold=1).utcoffset()
        is_repeated = bool(self._list_second_passes(position))
        prefix = f"{path}: the match is at {time:%Y-%m-%d %H:%M:%S}"
        if is_repeated and not is_transition:
            raise UsageError(
                f"{prefix}, a time that the log shows twice; "
                f"give {TIMEZONE_OPTION} as the zone whose clocks went back then"
            )
        if is_transition and not is_repeated:
            raise UsageError(
                f"{prefix}, when the clocks change in {self.zone}; "
                f"give {LOG_TIMEZONE_OPTION} as the log's UTC offset at that time"
            )

    def _get_log_time(self, position: float) -> datetime:
        fold = any(position > start - 1 for start in self._list_second_passes(position))
        time = convert_reading(round(self.get_reading(position)))
        return time.replace(tzinfo=self.zone, fold=int(fold))

    def _list_second_passes(self, position: float) -> list[float]:
        reading = round(self.get_reading(position))
        return [at for hour, at in self.repeated_hours if hour <= reading < hour + HOUR_SECONDS]


def convert_reading(seconds: float) -> datetime:
    """Return the naive time `seconds` after 1970."""
    return EPOCH + timedelta(seconds=seconds)


def unfold_repeated_hours(seconds: Array, markers: Array) -> tuple[Array, list[float]]:
    """Shift local times so that the second pass of each repeated hour follows the first.

    A repeated hour shows in `markers`, or as a step back by an hour. Returns the shifted
    `seconds`, and the reading at which each such hour starts.
    """
    is_second_pass: dict[float, Array] = {}
    for row in np.flatnonzero(seconds[1:] < seconds[:-1]) + 1:
        step_error = abs(seconds[row - 1] - seconds[row] - HOUR_SECONDS)
        if (
            max(step_error, seconds[row] % HOUR_SECONDS) <= TRANSITION_TOLERANCE_SECONDS
            and (seconds[row : row + 3] < seconds[row - 1]).all()
        ):
            hour = float(seconds[row] // HOUR_SECONDS * HOUR_SECONDS)
            is_second_pass[hour] = np.arange(len(seconds)) >= row
    for hour in np.unique(seconds[markers > 0] // HOUR_SECONDS * HOUR_SECONDS).tolist():
        is_second_pass[hour] = markers == SECOND_PASS
    unfolded = seconds
    for hour, mask in is_second_pass.items():
        is_later = (seconds >= hour + HOUR_SECONDS) | (mask & (seconds >= hour))
        unfolded = unfolded + HOUR_SECONDS * is_later
    return unfolded, sorted(is_second_pass)


def close_gaps(
    unfolded: Array, repeated_hours: list[float], zone: tzinfo | None
) -> tuple[Clock, list[float]]:
    """Convert sorted times in place to positions, without long gaps or the hour skipped in spring.

    Returns the clock, and the value that `unfolded` had at the start of each of its pieces.
    """
    second_passes = [hour + HOUR_SECONDS * n for n, hour in enumerate(repeated_hours, 1)]
    repeat_rows = np.searchsorted(unfolded, second_passes).tolist()

    def get_reading(row: int) -> float:
        return float(unfolded[row]) - HOUR_SECONDS * bisect_right(repeat_rows, row)

    def get_utc_offset(row: int) -> float:
        offset = (zone or UTC).utcoffset(convert_reading(get_reading(row)))
        return offset.total_seconds() if offset else 0.0

    gap_rows = (find_large_steps(unfolded, HOUR_SECONDS / 2) + 1).tolist()
    removed = [np.floor(unfolded[0])]
    for row in gap_rows:
        gap = unfolded[row] - unfolded[row - 1]
        skipped = max(get_utc_offset(row) - get_utc_offset(row - 1), 0)
        removed.append(np.floor(max(gap - MAX_GAP_SECONDS, skipped if skipped < gap else 0)))
    rows = sorted({0, *gap_rows, *repeat_rows} - {len(unfolded)})
    readings, starts = list(map(get_reading, rows)), unfolded[rows].tolist()
    positions = unfolded
    for piece, total in zip(np.split(positions, gap_rows), np.cumsum(removed), strict=True):
        piece -= total
    repeats = [
        (hour, float(positions[row]) if row < len(positions) else math.inf)
        for hour, row in zip(repeated_hours, repeat_rows, strict=True)
    ]
    return Clock(positions[rows].tolist(), readings, repeats, zone), starts
