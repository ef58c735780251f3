"""Mel spectrograms and MFCCs."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.time_series import STEP_RATE_HZ

SAMPLE_RATE_HZ = 16000
SAMPLES_PER_STEP = SAMPLE_RATE_HZ // STEP_RATE_HZ
HOP_SAMPLES = 160
_MFCC_COUNT, _MFCC_BAND_COUNT = 13, 26
_MFCC_WINDOW_SAMPLES, _MFCC_FFT_SIZE = 320, 512
# Slaney's mel scale is linear below the break frequency and logarithmic above it.
_BREAK_HZ, _BREAK_MEL, _LOG_STEP_PER_MEL = 1000, 15, np.log(6.4) / 27


def compute_mel_power(
    samples: FloatArray, window_samples: int, fft_size: int, band_count: int
) -> FloatArray:
    """Return a (frames, band_count) spectrogram. Frame n is centred on sample n * HOP_SAMPLES."""
    padded = np.pad(samples, window_samples // 2)
    frames = sliding_window_view(padded, window_samples)[: len(samples) : HOP_SAMPLES]
    window = np.hanning(window_samples + 1)[:-1].astype(np.float32)
    spectra = np.fft.rfft(frames * window, fft_size, norm="ortho")  # the default is slow in float32
    power = fft_size * (spectra.real**2 + spectra.imag**2)
    return np.asarray(power @ _build_mel_filters(fft_size, band_count))


def compute_mfcc(samples: FloatArray) -> FloatArray:
    """Return (frames, 40) values every 10 ms: 13 MFCCs, deltas, double deltas and log energy."""
    power = compute_mel_power(samples, _MFCC_WINDOW_SAMPLES, _MFCC_FFT_SIZE, _MFCC_BAND_COUNT)
    power += 1e-8
    orders, bands = np.arange(1, _MFCC_COUNT + 1), np.arange(_MFCC_BAND_COUNT) + 0.5
    cepstra = np.log(power) @ np.cos(np.pi / _MFCC_BAND_COUNT * np.outer(bands, orders))
    deltas = _compute_deltas(cepstra)
    energy = np.log(power.sum(axis=1, keepdims=True))
    return np.hstack([cepstra, deltas, _compute_deltas(deltas), energy], dtype=np.float32)


def _compute_deltas(frames: FloatArray) -> FloatArray:
    """Return the least-squares slope over five frames."""
    padded = np.pad(frames, ((2, 2), (0, 0)), mode="edge")
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)


@cache
def _build_mel_filters(fft_size: int, band_count: int) -> FloatArray:
    """Return (bins, band_count) triangular filters of equal area."""
    max_mel = _BREAK_MEL + np.log(SAMPLE_RATE_HZ / 2 / _BREAK_HZ) / _LOG_STEP_PER_MEL
    mels = np.linspace(0, max_mel, band_count + 2)
    edges_hz = _BREAK_HZ * np.where(
        mels < _BREAK_MEL, mels / _BREAK_MEL, np.exp((mels - _BREAK_MEL) * _LOG_STEP_PER_MEL)
    )
    bins_hz = np.fft.rfftfreq(fft_size, 1 / SAMPLE_RATE_HZ)
    filters = [
        np.interp(bins_hz, corners_hz, [0, 2 / np.ptp(corners_hz), 0])
        for corners_hz in sliding_window_view(edges_hz, 3)
    ]
    return np.array(filters, np.float32).T
