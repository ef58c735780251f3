"""Array helpers. Unless stated otherwise they work along the last axis."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import Array

LOG_FLOOR = -60.0  # nats; `exp` of anything lower is negligible, and slow where it underflows
CHUNK_LENGTH = 2**16  # temporary arrays of this length stay in the CPU's cache


def log_sum_exp(values: Array, axis: int = -1) -> Array:
    peak = values.max(axis, keepdims=True)
    total: Array = np.log(np.exp(np.maximum(values - peak, LOG_FLOOR)).sum(axis))
    return np.asarray(total + peak.squeeze(axis))


def log_add_exp(first: Array, second: Array | float) -> Array:
    """Return `np.logaddexp(first, second)`, several times faster on large arrays."""
    total: Array = np.maximum(first, second)
    total += np.log(1 + np.exp(-np.minimum(np.abs(first - second), -LOG_FLOOR)))
    return total


def compute_percentile(values: Array, percentile: float = 50) -> Array:
    """Return `np.percentile(values, percentile, -1)`. Sorting is several times faster than it."""
    ordered, position = np.sort(values), (values.shape[-1] - 1) * percentile / 100
    lower, upper = ordered[..., math.floor(position)], ordered[..., math.ceil(position)]
    return np.asarray(lower + (upper - lower) * (position % 1))


def compress_range(value: float) -> float:
    """Return the signed `log1p` of `value`, which brings a log Bayes factor to a small range."""
    return float(np.sign(value) * np.log1p(abs(value)))


def compute_phasors(cycles: Array) -> Array:
    """Return `exp(2j * pi * cycles)` in single precision, which is several times faster."""
    angles = (2 * np.pi * cycles).astype(np.float32)
    phasors = np.empty(angles.shape, np.complex64)
    phasors.real, phasors.imag = np.cos(angles), np.sin(angles)
    return phasors


def compute_prefix_sums(values: Array) -> Array:
    """Return `sums` such that `sums[b] - sums[a]` is the sum of `values[a:b]`."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1), values.dtype)
    np.cumsum(values, axis=-1, out=sums[..., 1:])
    return sums


def compute_moving_mean(values: Array, radius: int) -> Array:
    """Return the mean over `radius` samples on either side, truncated at the ends."""
    length, sums = values.shape[-1], compute_prefix_sums(values)
    first, last = (np.repeat(end, radius, -1) for end in (sums[..., :1], sums[..., -1:]))
    sums, index = np.concatenate([first, sums, last], -1), np.arange(length)
    counts = np.minimum(index + radius + 1, length) - np.maximum(index - radius, 0)
    mean: Array = (sums[..., 2 * radius + 1 :] - sums[..., :length]) / counts
    return mean


def compute_moving_median(values: Array, radius: int) -> Array:
    """Return the median of a 1-D series over `radius` samples, keeping a trend at the ends."""
    padded = np.pad(values, radius, mode="reflect", reflect_type="odd")
    return compute_percentile(sliding_window_view(padded, 2 * radius + 1))


def get_neighbourhoods(values: Array, radius: int) -> Array:
    """Return shape (len(values), 2 * radius + 1) for a 1-D series, mirrored at the ends."""
    return sliding_window_view(np.pad(values, radius, mode="symmetric"), 2 * radius + 1)


def sum_groups(values: Array, size: int) -> Array:
    """Sum consecutive groups of `size`; the last group may be shorter."""
    return np.add.reduceat(values, np.arange(0, values.shape[-1], size), axis=-1)


def find_large_steps(values: Array, min_step: float) -> Array:
    """Return each index i of a long 1-D series with `abs(values[i + 1] - values[i]) > min_step`."""
    return np.concatenate(
        [
            start
            + np.flatnonzero(np.abs(np.diff(values[start : start + CHUNK_LENGTH + 1])) > min_step)
            for start in range(0, len(values) or 1, CHUNK_LENGTH)
        ]
    )
