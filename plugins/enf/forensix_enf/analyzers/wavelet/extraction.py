"""From audio to the paper's 14 autoregressive coefficients."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self, TypedDict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.errors import NotApplicableError
from forensix.media import AudioBlock
from forensix.media.audio import Resampler
from forensix.utils.arrays import Array
from forensix_enf.features.track import estimate_track

STFT_RATE = 500  # Hz
FRAME_LENGTH = STFT_RATE  # one second
HOP_LENGTH = FRAME_LENGTH // 10  # an overlap of 0.9
FFT_SIZE = 4096
HALF_BANDWIDTH_HZ = 0.5
WAVELET = "db4"  # the paper names neither the wavelet nor the depth; this uses one level
AR_ORDER = 14
MIN_DURATION_S = 4  # gives twice as many values as there are coefficients
ROUGHNESS_QUANTILE = 0.2  # low, so that an edit does not raise it


class WaveletFeatures(TypedDict):
    nominal: int
    seconds: float
    signal: Array
    """The ENF in Hz, one value for each hop."""
    roughness: float
    """A low quantile of the wavelet detail's magnitude, in Hz."""
    coefficients: Array


class CentroidTracker:
    """The paper's ENF signal: the spectral centroid of the nominal band in each STFT frame."""

    def __init__(self, nominal: int) -> None:
        bins = np.fft.rfftfreq(FFT_SIZE, 1 / STFT_RATE)
        self._frequencies = bins[np.abs(bins - nominal) <= HALF_BANDWIDTH_HZ]
        # Only the band's bins of the zero-padded FFT are used, so only they are computed.
        cycles = np.outer(np.arange(FRAME_LENGTH), self._frequencies) / STFT_RATE
        self._basis = np.hamming(FRAME_LENGTH)[:, None] * np.exp(-2j * np.pi * cycles)
        self._buffer: list[Array] = []
        self._centroids: list[Array] = []
        self._band_magnitude: Array | float = 0.0

    def push_samples(self, samples: Array) -> Self:
        """Append `samples` of shape (channels, time), at `STFT_RATE`."""
        samples = np.concatenate([*self._buffer, samples], axis=1)
        if samples.shape[1] >= FRAME_LENGTH:
            frames = sliding_window_view(samples, FRAME_LENGTH, axis=1)[:, ::HOP_LENGTH]
            magnitude = np.abs(frames @ self._basis) + np.finfo(float).tiny
            self._centroids.append(magnitude @ self._frequencies / magnitude.sum(axis=-1))
            self._band_magnitude += magnitude.sum(axis=(1, 2))
            samples = samples[:, frames.shape[1] * HOP_LENGTH :]
        self._buffer = [samples]
        return self

    @property
    def signal(self) -> Array:
        """Hz for each hop, from the channel with the largest magnitude in the band."""
        if not self._centroids:
            return np.empty(0)
        return np.asarray(np.concatenate(self._centroids, axis=1)[np.argmax(self._band_magnitude)])


def compute_wavelet_detail(signal: Array) -> Array:
    """Reconstruct the first detail level of `signal` at its full length."""
    import pywt

    _, detail = pywt.dwt(signal, WAVELET)
    return np.asarray(pywt.idwt(None, detail, WAVELET)[: len(signal)])


def fit_autoregression(detail: Array) -> Array:
    """Return `AR_ORDER` coefficients by the Yule-Walker equations."""
    lags = np.arange(AR_ORDER + 1)
    covariance = np.array([detail[lag:] @ detail[: len(detail) - lag] for lag in lags])
    toeplitz = covariance[np.abs(lags[1:, None] - lags[1:])]
    return np.asarray(np.linalg.lstsq(toeplitz, covariance[1:])[0])


def extract_features(
    blocks: Iterable[AudioBlock], nominals: Sequence[int], joins: Sequence[float] = ()
) -> WaveletFeatures:
    """Compute the features of one file. The shared hum detection selects among `nominals`."""
    trackers = {nominal: CentroidTracker(nominal) for nominal in nominals}
    resampler, segment_count = Resampler(STFT_RATE), 0

    def update_trackers(resampled: Iterable[AudioBlock]) -> None:
        nonlocal segment_count
        for block in resampled:
            segment_count += not block.continues
            for tracker in trackers.values() if segment_count == 1 else ():
                tracker.push_samples(block.samples)

    def tee_blocks() -> Iterator[AudioBlock]:
        for block in blocks:
            update_trackers(resampler.push(block))
            yield block
        update_trackers(resampler.flush())

    nominal = estimate_track(tee_blocks(), nominals).nominal
    if nominal is None:
        raise NotApplicableError("No mains hum was found.", nominal_hz=None)
    signal = trackers[nominal].signal
    seconds = (FRAME_LENGTH + (len(signal) - 1) * HOP_LENGTH) / STFT_RATE
    if joins or segment_count > 1 or seconds < MIN_DURATION_S:
        reason = (
            f"The paper's method needs {MIN_DURATION_S} s or more of audio, without gaps or joins."
        )
        raise NotApplicableError(reason, nominal_hz=nominal)
    detail = compute_wavelet_detail(signal)
    return WaveletFeatures(
        nominal=nominal,
        seconds=seconds,
        signal=signal,
        roughness=float(np.quantile(np.abs(detail), ROUGHNESS_QUANTILE)),
        coefficients=fit_autoregression(detail),
    )
