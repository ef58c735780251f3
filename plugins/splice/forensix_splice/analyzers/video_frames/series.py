"""A run of video frames, reduced to a few hundred bytes each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import Array, FloatArray

LUMA_WIDTH, LUMA_HEIGHT = 64, 36
BLACK_LEVEL = 8
_TILE = 4  # luma pixels
_MEDIAN_STEP = 7  # every 7th pixel estimates the change of exposure
_NEIGHBOURS = 3  # frames on each side
_NOISE_LEVELS = 0.05  # grey levels of change that rounding alone can cause
_MIN_INTERVAL_SECONDS = 1e-3


@dataclass(frozen=True)
class FrameSeries:
    """Consecutive frames. Changes are in grey levels, and refer to the frame before."""

    numbers: Array
    times: FloatArray
    tiles: FloatArray
    """Mean luma, shape (frames, tiles)."""
    motion: FloatArray
    """Mean absolute change of the reduced luma, less the change of exposure."""
    flatness: FloatArray
    """The fraction of the picture, without black bars, in runs of four pixels of one level."""

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def interval(self) -> float:
        """The typical time from one frame to the next, in seconds."""
        return max(float(np.median(np.diff(self.times))), _MIN_INTERVAL_SECONDS)

    @cached_property
    def suddenness(self) -> FloatArray:
        """Each frame's motion over the greatest of its neighbours; 0 at the ends of the run."""
        padded = np.pad(self.motion[1:], (_NEIGHBOURS + 1, _NEIGHBOURS), constant_values=np.inf)
        windows = np.delete(sliding_window_view(padded, 2 * _NEIGHBOURS + 1), _NEIGHBOURS, axis=1)
        return np.asarray(self.motion / (windows.max(axis=1) + _NOISE_LEVELS))

    def measure_flatness(self, start: int, stop: int) -> float:
        return float(np.median(self.flatness[start:stop]))


def reduce_frames(luma: Array) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the `tiles`, `motion` and `flatness` of `luma` (frames, height, width)."""
    planes = luma.astype(np.float32)
    rows = planes.reshape(len(luma), LUMA_HEIGHT // _TILE, _TILE, LUMA_WIDTH).sum(axis=2)
    tiles = rows.reshape(len(luma), -1, _TILE) @ np.full(_TILE, _TILE**-2, np.float32)
    changes = np.diff(planes, axis=0, prepend=planes[:1]).reshape(len(luma), -1)
    changes -= np.median(changes[:, ::_MEDIAN_STEP], axis=1, keepdims=True)
    return tiles, abs(changes).mean(axis=1), _measure_flatness(luma)


def _measure_flatness(luma: Array) -> FloatArray:
    pixels, is_equal = luma[:, :, 3:], luma[:, :, 1:] == luma[:, :, :-1]
    is_flat = is_equal[:, :, 2:] & is_equal[:, :, 1:-1] & is_equal[:, :, :-2]
    rows, columns = (pixels.max(axis=axis, keepdims=True) > BLACK_LEVEL for axis in (2, 1))
    area = rows.sum(axis=(1, 2)) * columns.sum(axis=(1, 2))
    # A sky or a wall has such runs too, but at many levels.
    counts = [
        np.bincount(frame[mask], minlength=1).max()
        for frame, mask in zip(pixels, is_flat & rows & columns, strict=True)
    ]
    return np.asarray((np.array(counts) + 1) / (area + 1))
