"""The kernels in NumPy."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import Array, FloatArray

type SumPhaseHarmonics = Callable[[FloatArray, FloatArray, int, int], Array]

HARMONIC_COUNT = 4
BLOCK_FRAMES = 16
NOISE_POWER = 0.5  # squared 16-bit steps; weaker coefficients have no usable phase
_BATCH_BLOCKS = 4  # keeps the intermediate arrays in the processor's cache


def transform_frames(frames: FloatArray, window: FloatArray) -> Array:
    """Return the odd-frequency DFT of windowed `frames`, from shape (..., 2 N) to (..., N).

    Bin j has the frequency (2 j + 1/2) pi / N. The upper half of the bins are the mirror images of
    the MDCT's odd bins, so the N bins cover each MDCT frequency once.
    """
    size = len(window) // 2
    folded = np.empty((*frames.shape[:-1], size), np.complex64)
    np.multiply(frames[..., :size], window[:size], out=folded.real)
    np.multiply(frames[..., size:], -window[size:], out=folded.imag)
    folded *= size * compute_twiddles(size)
    return np.fft.fft(folded, norm="forward", out=folded)  # the default norm is 9 times slower


@cache
def compute_twiddles(size: int) -> Array:
    """Return the factors that shift a DFT of `size` points by a quarter of a bin."""
    return np.asarray(np.exp(-0.5j * np.pi * np.arange(size) / size), np.complex64)


def sum_phase_harmonics(
    samples: FloatArray, window: FloatArray, hop: int, block_count: int
) -> Array:
    """Sum the even powers of each bin's unit phasor over blocks of `BLOCK_FRAMES` frames.

    Frames are 2 N = `len(window)` samples long and `hop` apart. Returns the shape
    (`block_count`, `HARMONIC_COUNT`, N); harmonic m holds the power 2 (m + 1).
    """
    frames = sliding_window_view(samples, len(window))[::hop][: block_count * BLOCK_FRAMES]
    blocks = frames.reshape(block_count, BLOCK_FRAMES, -1)
    sums = np.empty((block_count, HARMONIC_COUNT, len(window) // 2), np.complex64)
    for start in range(0, block_count, _BATCH_BLOCKS):
        batch = slice(start, start + _BATCH_BLOCKS)
        phasors = transform_frames(blocks[batch], window)
        phasors *= phasors
        phasors *= 1 / (abs(phasors) + NOISE_POWER)
        power = phasors
        for harmonic in range(HARMONIC_COUNT):
            power = power * phasors if harmonic else power
            power.sum(axis=1, out=sums[batch, harmonic])
    return sums
