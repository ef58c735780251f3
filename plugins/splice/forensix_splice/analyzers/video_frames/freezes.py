"""Segments in which the picture stands still, compared with the rest of the video."""

from typing import TypedDict

import numpy as np

from forensix.dsp.runs import find_runs
from forensix.utils.arrays import FloatArray
from forensix_splice.analyzers.video_frames.series import FrameSeries

_MIN_SECONDS, _MIN_FRAMES = 0.4, 5
_STILL_LEVELS = 0.02 * 2 ** np.arange(5)  # thresholds of change, for each level of coding noise
_NOISE_LEVELS = 0.005
_EDGE_FRAMES, _ENTRY_FRAMES = 6, 2
_CONTEXT_SECONDS = 15
_CALM_QUANTILE = 0.25


class Freeze(TypedDict):
    numbers: list[int]
    """The frame that is held, and the first frame after it."""
    times: list[float]
    level: float
    """The median change within it, in grey levels per frame."""
    edge_contrast: float
    """The change next to it, on the calmer side, over `level`."""
    calm_contrast: float
    """The change of the calmest other frames nearby, over `level`."""
    entry_suddenness: float
    """The greatest change where it begins, over that of the neighbouring frames."""
    flatness: float


def find_freezes(series: FrameSeries) -> list[Freeze]:
    """Return the still segments with changing frames on both sides, in order of time."""
    min_length = max(_MIN_SECONDS / series.interval, _MIN_FRAMES)
    # A key frame or a refinement changes single frames of a frozen picture.
    smoothed = np.median([np.roll(series.motion, step) for step in range(-2, 3)], axis=0)
    runs = {
        (start, stop)
        for threshold in _STILL_LEVELS
        for start, stop in find_runs(smoothed < threshold)
        if stop - start >= min_length and _EDGE_FRAMES < start < stop < len(series) - _EDGE_FRAMES
    }
    measured = [(_measure_freeze(series, *run), run) for run in sorted(runs)]
    freezes, is_taken = [], np.zeros(len(series), bool)
    for freeze, (start, stop) in sorted(measured, key=lambda pair: -pair[0]["edge_contrast"]):
        if not is_taken[start:stop].any():
            is_taken[start:stop] = True
            freezes.append(freeze)
    return sorted(freezes, key=lambda freeze: freeze["times"])


def _measure_freeze(series: FrameSeries, start: int, stop: int) -> Freeze:
    context = round(_CONTEXT_SECONDS / series.interval) + _EDGE_FRAMES
    before, after = series.motion[1:start][-context:], series.motion[stop:][:context]
    level = float(np.median(series.motion[start:stop])) + _NOISE_LEVELS
    edge = min(map(_average_pairs, (before[-_EDGE_FRAMES:], after[:_EDGE_FRAMES])))
    calm = np.quantile(np.r_[_merge_pairs(before), _merge_pairs(after)], _CALM_QUANTILE)
    return Freeze(
        numbers=series.numbers[[start - 1, stop]].tolist(),
        times=series.times[[start - 1, stop]].tolist(),
        level=level,
        edge_contrast=edge / level,
        calm_contrast=float(calm / level),
        entry_suddenness=float(series.suddenness[start - _ENTRY_FRAMES : start + 1].max()),
        flatness=series.measure_flatness(start, stop),
    )


def _merge_pairs(changes: FloatArray) -> FloatArray:
    """Average adjacent changes, as a frame-rate conversion may repeat every other frame."""
    return (changes[1:] + changes[:-1]) / 2


def _average_pairs(changes: FloatArray) -> float:
    return float(np.median(_merge_pairs(changes)))
