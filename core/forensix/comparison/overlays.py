"""Regions in which aligned video differs persistently: captions, logos or retouching."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.comparison.alignment import Segment, sample_times
from forensix.comparison.matching import GRID_CELLS, VideoMatcher
from forensix.utils.arrays import Array, FloatArray

_MAX_TIMES = 2000
_RUN_LENGTH = 5  # consecutive sampled times: half a second in a short file
_MIN_RESIDUAL_LEVELS = 10.0  # of high-pass filtered 8-bit luma
_MISREGISTRATION = 0.5  # the residual of a subpixel shift, relative to the local contrast
_MIN_CELLS = 3
_MIN_MASKED_TIME_FRACTION = 0.25
_MAX_MASKED_AREA_FRACTION = 0.6


def find_overlay(matcher: VideoMatcher, segments: Sequence[Segment]) -> tuple[float, float] | None:
    """Return the times in A and B at which the largest region differs; None if none does."""
    times_a, times_b = sample_times(segments, matcher.b.rate, _MAX_TIMES)
    if len(times_b) < _RUN_LENGTH:
        return None
    runs = sliding_window_view(
        _find_differing_cells(matcher, times_a, times_b), _RUN_LENGTH, axis=0
    )
    counts = runs[:, 1:-1, 1:-1].all(axis=-1).sum(axis=(1, 2))  # a crop blurs the outer cells
    index = counts.argmax() + _RUN_LENGTH // 2
    return (times_a[index], times_b[index]) if counts.max() >= _MIN_CELLS else None


def compute_overlay_mask(matcher: VideoMatcher, segments: Sequence[Segment]) -> Array | None:
    """Return the cells, shape (32, 32), that often differ; None if there are none or too many."""
    cells = _find_differing_cells(matcher, *sample_times(segments, matcher.b.rate, _MAX_TIMES))
    mask = _dilate_grid((cells.mean(axis=0) >= _MIN_MASKED_TIME_FRACTION).astype(np.uint8)) > 0
    return mask if 0 < mask.mean() <= _MAX_MASKED_AREA_FRACTION else None


def _find_differing_cells(matcher: VideoMatcher, times_a: FloatArray, times_b: FloatArray) -> Array:
    """Return a boolean array of shape (times, 32, 32)."""
    shape = -1, GRID_CELLS, GRID_CELLS
    a, b = (
        matcher.a.interpolate_values(times_a).reshape(shape),
        matcher.b.interpolate_values(times_b).reshape(shape),
    )
    # The median ratio is the change of contrast; an overlay in either file cannot bias it.
    is_textured = np.abs(a) > np.median(np.abs(a))
    gain = np.median(b[is_textured] / a[is_textured]) if is_textured.any() else 1
    contrast = np.array([_dilate_grid(grid) for grid in np.minimum(np.abs(a), np.abs(b))])
    return np.asarray(np.abs(b - gain * a) > _MIN_RESIDUAL_LEVELS + _MISREGISTRATION * contrast)


def _dilate_grid(grid: Array) -> Array:
    return cv2.dilate(grid, np.ones((3, 3), np.uint8))
