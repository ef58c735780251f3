"""Sequences of frames that occur twice, found by hashing their motion."""

from typing import TypedDict

import numpy as np

from forensix.dsp.hashing import find_collisions
from forensix.dsp.runs import grow_run
from forensix.utils.arrays import Array, FloatArray
from forensix_splice.analyzers.video_frames.series import FrameSeries

_MIN_SECONDS, _MIN_FRAMES = 0.4, 6
_HASH_TABLES = 16
_EXTRA_KEY_BITS = 5  # beyond log2 of the frame count, so that chance collisions stay rare
_STEP_FRAMES = 2  # motion is the difference over this many frames
_MIN_COSINE = 0.6
_BASE_VERIFICATIONS, _FRAMES_PER_VERIFICATION = 30, 50
_PROBE_OFFSETS = (-4, -2, 2, 4)
_MAX_RADIUS_FRAMES = 900
_CONTROL_FRAMES = 3  # lags this far from the true one must match worse
_SEAM_FRAMES = 4
_NOISE_LEVELS = 0.02


class Loop(TypedDict):
    numbers: list[int]
    """The first frame of the earlier occurrence, and of the later."""
    times: list[float]
    duration: float
    cosine: float
    """Mean similarity of the two occurrences' motion."""
    sharpness: float
    """The difference of the occurrences when they are misaligned, over that when aligned."""
    seam_ratio: float
    """The greatest jump ratio where an occurrence begins or ends."""
    flatness: float


def find_loops(series: FrameSeries) -> list[Loop]:
    min_length = max(round(_MIN_SECONDS / series.interval), _MIN_FRAMES)
    directions = _compute_directions(series.tiles)
    verified: dict[int, list[range]] = {}  # by lag
    loops = []
    for earlier, later in _propose_pairs(directions, min_length).tolist():
        lag = later - earlier
        if any(later in span for span in verified.get(lag, ())):
            continue
        first, last = (
            max(later - _MAX_RADIUS_FRAMES, lag),
            min(later + _MAX_RADIUS_FRAMES, len(series)),
        )
        cosines = (directions[first:last] * directions[first - lag : last - lag]).sum(axis=1)
        start, stop = grow_run(cosines - _MIN_COSINE, later - first)
        verified.setdefault(lag, []).append(range(first + start, first + stop))
        if stop - start >= min_length:
            cosine = float(cosines[start:stop].mean())
            loops.append(
                _measure_loop(series, first + start - _STEP_FRAMES, first + stop, lag, cosine)
            )
        if (
            sum(map(len, verified.values()))
            > _BASE_VERIFICATIONS + len(series) / _FRAMES_PER_VERIFICATION
        ):
            break
    return loops


def _compute_directions(tiles: FloatArray) -> FloatArray:
    """Return each frame's change as a vector of length 1, or shorter if it is only noise."""
    change = np.zeros_like(tiles)
    change[_STEP_FRAMES:] = tiles[_STEP_FRAMES:] - tiles[:-_STEP_FRAMES]
    change -= change.mean(axis=1, keepdims=True)
    floor = _NOISE_LEVELS**2 * tiles.shape[1]
    return np.asarray(change / np.sqrt((change**2).sum(axis=1, keepdims=True) + floor))


def _propose_pairs(directions: FloatArray, min_lag: int) -> Array:
    """Return pairs of frames with similar motion around them, most similar first."""
    bits = len(directions).bit_length() + _EXTRA_KEY_BITS
    # Steady motion is alike at every lag, so the key describes how the motion changes.
    changes = directions - np.roll(directions, _STEP_FRAMES, axis=0)
    planes = np.random.default_rng(0).normal(size=(_HASH_TABLES, directions.shape[1], bits))
    keys = ((changes @ each.astype(np.float32) > 0) @ (1 << np.arange(bits)) for each in planes)
    pairs = np.unique(np.concatenate([find_collisions(each, min_lag) for each in keys]), axis=0)
    similarity = np.zeros(len(pairs))
    for offset in _PROBE_OFFSETS:
        earlier, later = (pairs.T + offset).clip(0, len(directions) - 1)
        similarity += np.einsum("ij,ij->i", changes[earlier], changes[later])
    return np.asarray(pairs[np.argsort(-similarity, kind="stable")])


def _measure_loop(series: FrameSeries, start: int, stop: int, lag: int, cosine: float) -> Loop:
    start = max(start, lag)
    frames = np.arange(start, stop)
    aligned, *misaligned = (
        np.median(abs(series.tiles[frames] - series.tiles[(frames - each).clip(0)]).mean(axis=1))
        for each in (lag, lag - _CONTROL_FRAMES, lag + _CONTROL_FRAMES)
    )
    seams = np.add.outer(
        [start, stop, start - lag, stop - lag], range(-_SEAM_FRAMES, _SEAM_FRAMES + 1)
    )
    return Loop(
        numbers=series.numbers[[start - lag, start]].tolist(),
        times=series.times[[start - lag, start]].tolist(),
        duration=float(series.times[stop - 1] - series.times[start]),
        cosine=cosine,
        sharpness=float(min(misaligned) / (aligned + _NOISE_LEVELS)),
        seam_ratio=float(series.suddenness.take(seams, mode="clip").max()),
        flatness=series.measure_flatness(start, stop),
    )
