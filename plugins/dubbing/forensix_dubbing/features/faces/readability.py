"""Conditions under which lips can match a voice, but a mismatch is no evidence."""

import math
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.faces.regions import Image
from forensix_dubbing.features.time_series import STEP_RATE_HZ, BoolArray, smooth_series

_MIN_EYE_SPAN_PIXELS = 24
_MAX_YAW_SINE = math.sin(math.radians(45))
_MIN_FRAME_RATE_HZ = 9  # of distinct frames
_FRAME_RATE_SIGMA_STEPS = 25
_MIN_STALL_SECONDS = 0.35
# A repeated frame differs by encoder noise only: little, and far less than the frames around it.
_MIN_CHANGE_GREY_LEVELS, _MIN_RELATIVE_CHANGE = 0.15, 0.15
_CHANGE_SIGMA_FRAMES = 12
# Regions of the mouth patch's gradient image, and by what factor the lips' edges exceed theirs.
_LIPS, _SURROUNDINGS = np.s_[:, 17:29, 16:30], np.s_[:, 10:40, 6:40]
_CHEEKS = np.s_[:, 10:36, np.r_[2:8, 38:44]]
_MIN_SURROUNDINGS_RATIO, _MIN_CHEEKS_RATIO = 1.35, 2.5
_EDGE_FLOOR_GREY_LEVELS = 0.3
_VISIBILITY_SIGMA_STEPS = 15
_SYLLABLE_SECONDS = 0.15
_MOVEMENT_SCALE = 385  # from a difference in eye spans to an amplitude in thousandths of one
_MOVEMENT_SIGMA_STEPS, _CLARITY_SIGMA_STEPS = 15, 50


class Defect(IntEnum):
    NONE = 0
    SMALL_FACE = 1
    TURNED_HEAD = 2
    COVERED_MOUTH = 3
    STALLED_VIDEO = 4
    BLURRED_LIPS = 5
    DEGRADED_AUDIO = 6
    DISPLACED_AUDIO = 7


def measure_lip_visibility(patches: Image) -> FloatArray:
    """Return values above 1 where horizontal edges concentrate at the centre of 48x48 patches.

    The face mesh fits lips to a hand or a mask too. Such a cover has no edges there, or edges
    that continue beyond the mouth.
    """
    luma = patches.astype(np.float32)
    vertical = np.abs(luma[:, 2:, 1:-1] - luma[:, :-2, 1:-1])
    edges = np.maximum(vertical - np.abs(luma[:, 1:-1, 2:] - luma[:, 1:-1, :-2]), 0)
    lips, surroundings, cheeks = (
        edges[region].mean(axis=(1, 2)) + _EDGE_FLOOR_GREY_LEVELS
        for region in (_LIPS, _SURROUNDINGS, _CHEEKS)
    )
    return np.asarray(
        lips / np.maximum(_MIN_SURROUNDINGS_RATIO * surroundings, _MIN_CHEEKS_RATIO * cheeks)
    )


def measure_movement(
    step_times: FloatArray, times: FloatArray, opening: FloatArray, jaw: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return a `FaceTrack`'s `movement` and `clarity` at `step_times`.

    `opening` is the lips' distance in eye spans, and `jaw` the lower lip's accumulated flow, in
    the anchor frames at `times`. Both are differenced over about a syllable.
    """
    later = np.searchsorted(times, times + _SYLLABLE_SECONDS).clip(max=len(times) - 1)
    centres = (times + times[later])[:-1] / 2
    opened, dropped = ((each[later] - each)[:-1] for each in (opening, jaw))
    amplitude, *products = (
        np.interp(step_times, centres, each)
        for each in (np.abs(opened), opened * dropped, opened**2, dropped**2)
    )
    covariance, *powers = (smooth_series(each, _CLARITY_SIGMA_STEPS) for each in products)
    movement = _MOVEMENT_SCALE * smooth_series(amplitude, _MOVEMENT_SIGMA_STEPS)
    return movement, covariance / np.sqrt(powers[0] * powers[1] + 1e-20)


def find_distinct_frames(changes: FloatArray) -> BoolArray:
    """Flag the frames that do not repeat their predecessor, given the mean absolute differences."""
    # The mean weighted by the changes themselves ignores the repeated frames.
    moments = [smooth_series(changes**power, _CHANGE_SIGMA_FRAMES) for power in (1, 2)]
    typical_change = moments[1] / (moments[0] + 1e-6)
    return changes > np.maximum(_MIN_CHANGE_GREY_LEVELS, _MIN_RELATIVE_CHANGE * typical_change)


def classify_defects(
    step_times: FloatArray,
    distinct_frame_times: FloatArray,
    eye_span_pixels: FloatArray,
    yaw_sine: FloatArray,
    visibility: FloatArray,
) -> NDArray[np.int8]:
    """Return a `Defect` for each time step. The last three arrays have one entry per step."""
    frame_counts = np.searchsorted(distinct_frame_times, step_times, side="right")
    frame_rate_hz = STEP_RATE_HZ * np.diff(frame_counts, prepend=0)
    is_slow = smooth_series(frame_rate_hz, _FRAME_RATE_SIGMA_STEPS) < _MIN_FRAME_RATE_HZ
    intervals = np.diff(np.r_[step_times[0], distinct_frame_times, step_times[-1]])[frame_counts]
    conditions = {
        Defect.SMALL_FACE: eye_span_pixels < _MIN_EYE_SPAN_PIXELS,
        Defect.TURNED_HEAD: yaw_sine > _MAX_YAW_SINE,
        Defect.STALLED_VIDEO: is_slow | (intervals >= _MIN_STALL_SECONDS),
        Defect.COVERED_MOUTH: smooth_series(visibility, _VISIBILITY_SIGMA_STEPS) < 1,
    }
    return np.select(list(conditions.values()), list(conditions), Defect.NONE).astype(np.int8)
