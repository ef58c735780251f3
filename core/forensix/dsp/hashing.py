"""Locality-sensitive hashes, and the candidate pairs that their collisions give."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from forensix.utils.arrays import Array, FloatArray

type FindBandPeaks = Callable[[FloatArray, int, int, int], Array]

BAND_BINS, ENVELOPE_BINS = 16, 9
MIN_MAGNITUDE = 1e-20
_MAX_NEIGHBOURS = 4  # per position; this bound keeps the number of pairs linear


def find_band_peaks(samples: FloatArray, frame_size: int, hop: int, band_count: int) -> Array:
    """Return the position of the highest bin in each band, with shape (frames, `band_count`).

    Each spectrum is divided by its envelope and each bin by its mean, which removes steady tones.
    """
    frames = sliding_window_view(samples, frame_size)[::hop]
    window, bins = np.hanning(frame_size).astype(np.float32), np.arange(band_count * BAND_BINS)
    smoothing = (abs(bins[:, None] - bins) <= ENVELOPE_BINS // 2).astype(np.float32)
    smoothing /= smoothing.sum(axis=0)
    magnitude = abs(np.fft.rfft(frames * window, norm="ortho")[:, : len(bins)])
    detail = magnitude / (magnitude @ smoothing + MIN_MAGNITUDE)
    detail /= detail.mean(axis=0) + MIN_MAGNITUDE
    return np.asarray(detail.reshape(len(frames), band_count, BAND_BINS).argmax(axis=2))


def find_collisions(keys: Array, min_distance: int) -> NDArray[np.intp]:
    """Return pairs of positions with equal keys, shape (pairs, 2), the earlier position first.

    A run of equal keys counts as its first position. Each position is paired with the next few
    of its key, if they are at least `min_distance` positions away.
    """
    positions = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]][: len(keys)])
    positions = positions[np.argsort(keys[positions], kind="stable")]
    sorted_keys, pairs = keys[positions], []
    for step in range(1, _MAX_NEIGHBOURS + 1):
        earlier, later = positions[:-step], positions[step:]
        collides = (sorted_keys[:-step] == sorted_keys[step:]) & (later - earlier >= min_distance)
        pairs.append(np.c_[earlier[collides], later[collides]])
    return np.concatenate(pairs)
