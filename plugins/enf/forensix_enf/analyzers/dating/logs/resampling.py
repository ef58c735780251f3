"""From a log's rows at increasing positions, in seconds, to one value for each second."""

import numpy as np

from forensix.errors import ForensixError
from forensix.utils.arrays import Array
from forensix_enf.features.numeric import CHUNK_LENGTH, compute_percentile, find_large_steps

MIN_SPIKE_HZ = 0.03  # no grid deviates this far for one second and returns
# One missing row, or a few seconds, are interpolated.
MAX_INTERPOLATED_STEPS, MAX_INTERPOLATED_SECONDS = 2.5, 6
MAX_STEP_SAMPLES = 100_000


def estimate_step(positions: Array) -> float:
    """Return the median interval between rows, in seconds."""
    if len(positions) < 2:
        raise ForensixError("all its rows have the same time")
    stride = len(positions) // MAX_STEP_SAMPLES + 1
    return round(float(compute_percentile(positions[1::stride] - positions[:-1:stride])), 3)


def resample_series(positions: Array, deviations: Array, step: float) -> Array:
    """Return one value a second from position 0, without spikes and with NaN in gaps."""
    is_kept = np.ones(len(positions), bool)
    is_kept[_find_spikes(deviations, MIN_SPIKE_HZ * max(step, 1) ** 0.5)] = False
    if step < 1:
        positions, deviations = _average_seconds(positions[is_kept], deviations[is_kept])
        is_kept = np.ones(len(positions), bool)
    series: Array = np.full(round(positions[-1]) + 1, np.nan, np.float32)
    series[0], start = deviations[0], 0
    max_gap = max(MAX_INTERPOLATED_STEPS * step, MAX_INTERPOLATED_SECONDS)
    while start < len(positions) - 1:  # in chunks that share a row, which is not a spike
        last = min(start + CHUNK_LENGTH, len(positions) - 1)
        rows = slice(start, (start := last + int(is_kept[last:].argmax())) + 1)
        mask = is_kept[rows]
        _fill_series(series, positions[rows][mask], deviations[rows][mask], max_gap)
    return series


def _average_seconds(positions: Array, deviations: Array) -> tuple[Array, Array]:
    seconds = positions.astype(int)
    counts, sums = np.bincount(seconds), np.bincount(seconds, deviations)
    filled = np.flatnonzero(counts)
    return filled, sums[filled] / counts[filled]


def _fill_series(series: Array, positions: Array, deviations: Array, max_gap: float) -> None:
    """Write the rows into `series`, and interpolate across gaps of up to `max_gap` seconds."""
    seconds = np.rint(positions).astype(int)
    series[seconds] = deviations
    if len(missing := seconds[0] + np.flatnonzero(np.isnan(series[seconds[0] : seconds[-1]]))):
        series[missing] = np.interp(missing, positions, deviations)
        for row in find_large_steps(seconds, max_gap):
            series[seconds[row] + 1 : seconds[row + 1]] = np.nan


def _find_spikes(values: Array, min_height: float) -> Array:
    """Return the indices of single values that differ from both neighbours by `min_height`."""
    rows = find_large_steps(values[:-1], min_height) + 1
    rises, falls = values[rows] - values[rows - 1], values[rows + 1] - values[rows]
    spikes: Array = rows[falls * np.sign(rises) < -min_height]
    return spikes
