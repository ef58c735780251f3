"""The evidence for one frame grid over time, from the exact transform."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import Array, FloatArray
from forensix_splice.analyzers.codec_frames.transforms import Grid, Transform, weigh_bins
from forensix_splice.kernels.reference import transform_frames

STEP_SAMPLES = 1024
"""The time resolution of a track, for every codec."""

_ROUNDING_POWER = 0.1  # squared 16-bit steps
# The noise around a zero, relative to the bin's power: in PCM, and after another lossy encoding.
_RELATIVE_NOISE_POWERS = (3e-5, 1e-2)
_SIDE_LOBE_STEPS = 48
_SCORE_RANGE = (-3, 4)  # standard scores; no single frame may decide
_BATCH_FRAMES = 64  # keeps the intermediate arrays in the processor's cache
_NOVELTY_BINS, _AUDIBLE_POWER, _MIN_NOVELTY = 128, 0.5, 0.8
_EVIDENCE_FRAMES = 32
_MAX_SELECTION_FRAMES, _SELECTION_SAMPLE_FRAMES = 750, 250
_OTHER_CODEC_WEIGHT = 0.8  # a faint grid does not tell similar windows apart


class Track(NamedTuple):
    codec: str
    scores: FloatArray
    """One standard score for each `STEP_SAMPLES` samples; their mean is 0 off the grid."""


def track_grid(samples: FloatArray, grid: Grid, own_grid: Grid | None) -> Track:
    """Score `grid`, less the side lobes of `own_grid`, that of the file's present encoding."""
    weights = weigh_bins(grid.transform.size, own_grid) ** 2
    codec, scores = _select_track(samples, grid, weights)
    if reflected := grid.reflect_about(own_grid):
        lobe = _select_track(samples, reflected, weights).scores
        size = min(_SIDE_LOBE_STEPS, len(lobe))
        scores = scores - np.convolve(lobe, np.full(size, 1 / size), "same").clip(0)
    return Track(codec, scores)


def _select_track(samples: FloatArray, grid: Grid, weights: FloatArray) -> Track:
    """Return the track of the window shape and noise level that give the most evidence."""
    transform, offset = grid
    frames = sliding_window_view(samples[offset:], 2 * transform.size)[:: transform.size]
    shapes = list(range(len(transform.windows)))
    if len(frames) > _MAX_SELECTION_FRAMES:  # a sample of the frames chooses the shape
        sample = frames[:: len(frames) // _SELECTION_SAMPLE_FRAMES]
        shapes = [_select_variant(sample, transform, shapes, weights)[0]]
    shape, scores = _select_variant(frames, transform, shapes, weights)
    steps = (offset + transform.size * np.arange(1, len(frames) + 1)) // STEP_SAMPLES
    step_count = len(samples) // STEP_SAMPLES + 1
    deviations = np.sqrt(np.maximum(np.bincount(steps, minlength=step_count), 1))
    sums = np.bincount(steps, scores.clip(*_SCORE_RANGE), step_count)
    return Track(transform.window_codecs[shape], sums / deviations)


def _select_variant(
    frames: FloatArray, transform: Transform, shapes: Iterable[int], weights: FloatArray
) -> tuple[int, FloatArray]:
    """Return the best of the window `shapes`, and the frames' scores by its better noise level."""
    batches = np.array_split(frames, -(-len(frames) // _BATCH_FRAMES))
    variants = [
        (shape, scores)
        for shape in shapes
        for scores in np.hstack(
            [_score_frames(each, transform, shape, weights) for each in batches]
        )
    ]

    def weigh_variant(variant: tuple[int, FloatArray]) -> float:
        is_own = transform.window_codecs[variant[0]] == transform.codec
        return _measure_evidence(variant[1]) * (1 if is_own else _OTHER_CODEC_WEIGHT)

    return max(variants, key=weigh_variant)


def _measure_evidence(scores: FloatArray) -> float:
    """Sum the squares of local sums. Outliers are compressed, as clipping would cause ties."""
    compressed = np.arcsinh(scores / _SCORE_RANGE[1])
    return float((np.convolve(compressed, np.ones(_EVIDENCE_FRAMES)).clip(0) ** 2).sum())


def _score_frames(
    frames: FloatArray, transform: Transform, shape: int, weights: FloatArray
) -> FloatArray:
    """Score the excess of zero real parts in the transform of `frames`, per noise level.

    Each bin contributes a Poisson kernel of its phase, whose mean is 1 if the phase is uniform.
    """
    coefficients = transform_frames(frames, transform.windows[shape])
    coefficients *= transform.rotation
    real_power = coefficients.real**2
    power = real_power + coefficients.imag**2
    scores = []
    for relative_noise in _RELATIVE_NOISE_POWERS:
        noise = _ROUNDING_POWER + relative_noise * power
        scale = np.sqrt(noise * (noise + power))
        excess = (scale / (real_power + noise) - 1) @ weights
        variance = ((noise + power / 2) / scale - 1) @ weights**2
        scores.append(excess / np.sqrt(variance.clip(0) + 1))
    return np.array(scores) * _detect_noise_like_frames(power)


def _detect_noise_like_frames(power: FloatArray) -> Array:
    """Return the frames whose fine spectrum is new. The phases of a synthetic tone are not uniform.

    In noise, the change of log power from frame to frame differs by about 2 between adjacent bins.
    """
    if len(power) < 2:
        return np.zeros(len(power), bool)
    power = power[:, :_NOVELTY_BINS] + _ROUNDING_POWER
    novelty = abs(np.diff(np.diff(np.log(power), axis=0), axis=1))
    is_audible = power[1:, 1:] > _AUDIBLE_POWER
    is_new = (novelty * is_audible).sum(axis=1) > _MIN_NOVELTY * is_audible.sum(axis=1)
    return np.asarray(np.r_[is_new[:1], is_new])
