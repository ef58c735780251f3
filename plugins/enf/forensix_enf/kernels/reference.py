"""NumPy kernels: demodulation of all harmonics, and sliding a track along a reference."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import Array

DemodulateKernel = Callable[[Array, Array, int], Array]
SlidingSumsKernel = Callable[[Array, Array, Array], Array]

_MIN_FFT_SIZE = 2**11


def demodulate(bins: Array, centres: Array, size: int) -> Array:
    """Return shape (centres, size): the inverse FFT of the tapered `bins` around each centre."""
    offsets = np.fft.fftfreq(size, 1 / size).round().astype(int)
    taper = np.sin(np.pi / 2 * np.minimum(4 - 8 * np.abs(offsets) / size, 1))
    return np.fft.ifft(bins[centres[:, None] + offsets] * taper)


def compute_sliding_sums(weights: Array, track: Array, reference: Array) -> Array:
    """At each position, the weighted sums of 1, `track - reference` and its square.

    NaN in the reference is a hole, and adds nothing. It works by overlap-save correlation.
    """
    size = max(_MIN_FFT_SIZE, 1 << (4 * len(track)).bit_length())
    hop, position_count = size - len(track) + 1, len(reference) - len(track) + 1

    # NumPy computes an unscaled transform in double precision, which is several times slower.
    def transform_frames(values: Array) -> Array:
        padded = np.zeros(len(values) + -position_count % hop, np.float32)
        padded[: len(values)] = values
        return np.fft.rfft(sliding_window_view(padded, size)[::hop], norm="ortho")

    def invert_frames(spectra: Array) -> Array:
        return np.fft.irfft(spectra, norm="ortho")[:, :hop].reshape(-1)[:position_count]

    powers = (weights * track ** np.arange(3)[:, None]).astype(np.float32)
    power_spectra = np.fft.rfft(powers, size).conj()
    is_known = np.isfinite(reference)
    is_complete = is_known.all()
    values = reference if is_complete else np.where(is_known, reference, 0)
    linear, quadratic = transform_frames(values), transform_frames(values**2)
    total = linear * -power_spectra[0]
    squares = quadratic * power_spectra[0] + linear * (-2 * power_spectra[1])
    sums = np.empty((3, position_count), np.float32)
    if is_complete:  # the track's own sums are then the same at every position
        sums[:] = powers.sum(1, keepdims=True)
        sums[1] += invert_frames(total)
        sums[2] += invert_frames(squares)
    else:
        known = transform_frames(is_known)
        for row, terms in enumerate((0, total, squares)):
            sums[row] = invert_frames(known * power_spectra[row] + terms)
    return sums
