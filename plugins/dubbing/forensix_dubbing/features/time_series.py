"""Time series on one grid of the file's timeline. Axis 0 of every array is the time step."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from forensix.utils.arrays import Array, FloatArray

type BoolArray = NDArray[np.bool_]
type IndexArray = NDArray[np.intp]

STEP_RATE_HZ = 50
"""Step n lies at n / STEP_RATE_HZ seconds."""
_HIGH_PASS_SIGMA_STEPS = 10  # changes slower than syllables describe the speaker, not the speech
_POWER_FLOOR = 0.2  # relative to the mean power, so that a pause is not amplified


def smooth_series(series: Array, sigma_steps: float) -> FloatArray:
    """Apply a Gaussian filter along time."""
    flat = np.asarray(series, np.float32).reshape(len(series), -1)
    blurred = cv2.GaussianBlur(flat, (1, 2 * round(3 * sigma_steps) + 1), 0, sigmaY=sigma_steps)
    return np.asarray(blurred, np.float32).reshape(series.shape)


def interpolate_series(new_times: Array, times: Array, series: FloatArray) -> FloatArray:
    """Interpolate a (times, columns) series linearly. It is constant beyond its ends."""
    positions = np.interp(new_times, times, np.arange(len(times)))
    before = positions.astype(int)
    result: FloatArray = series[np.minimum(before + 1, len(times) - 1)] - series[before]
    result *= (positions - before)[:, None]
    result += series[before]
    return result


def normalize_blocks(blocks: Iterable[FloatArray], sigma_steps: float) -> FloatArray:
    """High-pass each (steps, columns) block, scale it to unit variance, and concatenate them."""
    filtered = (block - smooth_series(block, _HIGH_PASS_SIGMA_STEPS) for block in blocks)
    scaled = np.hstack([block / (block.std() + 1e-9) for block in filtered])
    return normalize_power(scaled, sigma_steps)


def normalize_power(series: FloatArray, sigma_steps: float) -> FloatArray:
    """Apply automatic gain control to a (steps, columns) series of about unit mean power."""
    power = smooth_series((series**2).mean(axis=1, keepdims=True), sigma_steps)
    return np.asarray(series / np.sqrt(power + _POWER_FLOOR))


def slice_padded(series: Array, start: int, stop: int) -> Array:
    """Return `series[start:stop]`, with zeros at indices outside the series."""
    result = np.zeros((stop - start, *series.shape[1:]), series.dtype)
    first, last = max(start, 0), min(stop, len(series))
    if first < last:
        result[first - start : last - start] = series[first:last]
    return result


def stack_lags(series: FloatArray, lags: Sequence[int]) -> FloatArray:
    """Concatenate shifted copies of a (steps, columns) series: (steps, len(lags) * columns)."""
    shifted = [slice_padded(series, lag, lag + len(series)) for lag in lags]
    return np.hstack(shifted, dtype=np.float32)


def project_lags(series: FloatArray, lags: Sequence[int], axes: FloatArray) -> FloatArray:
    """Return `stack_lags(series, lags) @ axes` without the stacked copies."""
    parts = zip(lags, np.split(axes, len(lags)), strict=True)
    shifted = (slice_padded(series @ part, lag, lag + len(series)) for lag, part in parts)
    return np.asarray(sum(shifted), np.float32)


def split_at_changes(labels: Array) -> list[slice]:
    """Return the maximal slices over which a 1-D array is constant."""
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    return [slice(start, stop) for start, stop in pairwise(edges) if start < stop]
