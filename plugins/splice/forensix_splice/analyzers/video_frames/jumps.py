"""Discontinuities of motion: removed or inserted frames, and cuts between shots."""

from typing import TypedDict

import numpy as np

from forensix.utils.arrays import Array, FloatArray
from forensix_splice.analyzers.video_frames.jump_classifier import load_trees
from forensix_splice.analyzers.video_frames.jump_features import (
    CONTEXT_FRAMES,
    compute_jump_features,
)
from forensix_splice.analyzers.video_frames.series import BLACK_LEVEL, FrameSeries

_MIN_RATIO = 1.15
_MIN_CHANGE_LEVELS = 0.5  # RMS
_NEIGHBOURS = 2  # transitions on each side
_BASE_CANDIDATES, _FRAMES_PER_CANDIDATE = 3, 64  # these bound the classifier's cost per frame


class Jump(TypedDict):
    numbers: list[int]
    """The frames before and after it."""
    times: list[float]
    log_odds: float
    """That frames were removed, by the classifier."""
    interval_ratio: float
    """The time between the two frames, over the median of the frames around them."""
    motion: float
    suddenness: float
    """Its motion over that of its neighbours."""
    correlation: float
    """Of the two frames."""
    flatness: float


def select_candidates(luma: Array) -> list[int]:
    """Return the indices of the frames that change more than their neighbours, greatest first.

    `luma` has shape (frames, height, width). Each index has `CONTEXT_FRAMES` on both sides.
    """
    differences = np.subtract(luma[1:], luma[:-1], dtype=np.float32).reshape(len(luma) - 1, -1)
    variances = np.vecdot(differences, differences) / luma[0].size - differences.mean(axis=1) ** 2
    changes = np.sqrt(np.r_[0, variances.clip(0)])
    indices = np.arange(CONTEXT_FRAMES, len(luma) - CONTEXT_FRAMES + 1)
    offsets = np.r_[-_NEIGHBOURS:0, 1 : _NEIGHBOURS + 1]
    neighbours = changes[indices[:, None] + offsets].max(axis=1)
    ratios = changes[indices] / np.maximum(neighbours, _MIN_CHANGE_LEVELS / _MIN_RATIO)
    order = np.argsort(-ratios)[: _BASE_CANDIDATES + len(indices) // _FRAMES_PER_CANDIDATE]
    return list(map(int, indices[order[ratios[order] >= _MIN_RATIO]]))


def classify_transition(luma: Array, index: int) -> float:
    """Return the log odds that frames were removed before frame `index` of `luma`."""
    features = compute_jump_features(luma[index - CONTEXT_FRAMES : index + CONTEXT_FRAMES])
    return load_trees().compute_log_odds(features)


def measure_jump(series: FrameSeries, index: int, log_odds: float) -> Jump:
    """Describe the transition to frame `index`."""
    intervals = np.diff(series.times[index - CONTEXT_FRAMES : index + CONTEXT_FRAMES])
    return Jump(
        numbers=series.numbers[index - 1 : index + 1].tolist(),
        times=series.times[index - 1 : index + 1].tolist(),
        log_odds=log_odds,
        interval_ratio=float(intervals[CONTEXT_FRAMES - 1] / (np.median(intervals) or 1)),
        motion=float(series.motion[index]),
        suddenness=float(series.suddenness[index]),
        correlation=_correlate_tiles(*series.tiles[index - 1 : index + 1]),
        flatness=series.measure_flatness(index - CONTEXT_FRAMES, index + CONTEXT_FRAMES),
    )


def _correlate_tiles(first: FloatArray, second: FloatArray) -> float:
    """Leave out black bars, which all shots of a video share."""
    levels = np.maximum(first, second)
    is_lit = levels >= min(BLACK_LEVEL, levels.max())
    first, second = (tiles[is_lit] - tiles[is_lit].mean() for tiles in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1))
