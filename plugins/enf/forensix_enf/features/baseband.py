"""Demodulate spectral lines to 0 Hz, and weight each sample by its inverse noise variance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import Array
from forensix_enf.features.numeric import (
    compute_moving_mean,
    compute_percentile,
    compute_phasors,
    get_neighbourhoods,
    sum_groups,
)
from forensix_enf.kernels.reference import DemodulateKernel, demodulate

SAMPLE_RATE = 1200  # Hz
MAX_HARMONIC_HZ = 480  # room hum has its energy below this; higher harmonics harmed detection
BASEBAND_RATE = 40  # Hz; resolves a syllable, and is narrower than the harmonic spacing
PADDING_STEP_S = 4  # the FFT length is a multiple of this, with at least this much zero padding

ENVELOPE_RADII = (3, 2)  # baseband samples; two moving means smooth the power envelope
NOISE_PERCENTILE = 15  # of the envelope; taken to be the background level
STATIONARY_NOISE_RATIO = 2.0  # stationary noise nearly always stays under this multiple of it
FOREGROUND_PENALTY = 3.0  # a voice's harmonic harms a line more than noise of the same power
EDGE_SAMPLES, EDGE_WEIGHT = 2, 1e-3  # baseband samples that ring with the abrupt start or end

# Terms of the noise floor. A steady tone leaks, and codecs and rounding add spurious lines to it.
MEDIAN_POWER_FLOOR = 1e-3
MEAN_POWER_FLOOR = 1e-6
BACKGROUND_POWER_FLOOR = 1e-3
ABSOLUTE_POWER_FLOOR = 1e-10  # of full scale; no room is quieter in one band

NOISE_FRAME_LENGTH = 2 * BASEBAND_RATE
NOISE_BAND_HZ = (0.75, 4.0)  # the noise under a line is measured this far to either side
WIDE_NOISE_BAND_HZ, MIN_NARROW_BAND_FRAMES = (0.75, 12.0), 12
MIN_SIDE_FRACTION = 0.75  # of the noisier side; at a filter's edge the other side is empty
NOISE_MARGIN_SIGMAS = 1.5
LEVEL_FRAME_LENGTH = SAMPLE_RATE // 10
PERIODOGRAM_FRAME_S = 3
PERIODOGRAM_BACKGROUND_RADIUS_HZ = 4


@dataclass(frozen=True)
class Baseband:
    """Spectral lines shifted to 0 Hz, as arrays of shape (lines, time).

    `weight` is the inverse noise variance of each sample, and `signal` is the sample times its
    weight. Both are additive over time: `|sum(signal)|**2 / sum(weight)` is a signal-to-noise
    ratio with mean 1 in pure noise. `orders` holds each line's harmonic number.
    """

    signal: Array
    weight: Array
    orders: Array
    rate: int = BASEBAND_RATE

    @property
    def times(self) -> Array:
        return (np.arange(self.signal.shape[1]) + 0.5) / self.rate

    @property
    def duration(self) -> float:
        return float(self.signal.shape[1] / self.rate)

    def compute_snr(self, power: Array) -> Array:
        """Return the signal-to-noise ratio in 1 s of lines with squared amplitude `power`."""
        snr: Array = power * self.weight.mean(1) * self.rate
        return snr

    def scale_weights(self, factor: Array) -> Self:
        """Return the lines as if their noise variance were divided by `factor`."""
        return replace(self, signal=self.signal * factor, weight=self.weight * factor)

    def select_lines(self, index: Array | list[int]) -> Self:
        signal, weight, orders = self.signal[index], self.weight[index], self.orders[index]
        return replace(self, signal=signal, weight=weight, orders=orders)

    def slice_time(self, start: int, stop: int) -> Self:
        return replace(self, signal=self.signal[:, start:stop], weight=self.weight[:, start:stop])

    def remove_phase(self, phase: Array) -> Self:
        """Derotate each line by its order times `phase` (radians of the fundamental, by time)."""
        phasors = compute_phasors(-np.outer(self.orders, phase / (2 * np.pi)))
        return replace(self, signal=self.signal * phasors)

    def remove_offset(self, offset_hz: Array) -> Self:
        """Derotate by the integral of `offset_hz` (Hz of the fundamental, by time)."""
        return self.remove_phase(2 * np.pi * np.cumsum(offset_hz) / self.rate)

    def reduce_rate(self, rate: int) -> Self:
        signal, weight = (sum_groups(x, self.rate // rate) for x in (self.signal, self.weight))
        return replace(self, signal=signal, weight=weight, rate=rate)


@dataclass(frozen=True)
class Periodogram:
    """The median power spectrum over the frames of a window."""

    frequencies: Array
    power: Array
    prominence: Array
    """`power` over its median in the surrounding bins."""
    frame_count: int


class Spectrum:
    """The Fourier transform of one channel at `SAMPLE_RATE`, from which lines are demodulated."""

    def __init__(self, samples: Array, kernel: DemodulateKernel = demodulate) -> None:
        self.samples = samples
        self._demodulate = kernel
        self._padded_s = PADDING_STEP_S * (len(samples) // (PADDING_STEP_S * SAMPLE_RATE) + 2)
        self._bins = np.fft.rfft(samples - samples.mean(), self._padded_s * SAMPLE_RATE)
        frames = samples[: len(samples) // LEVEL_FRAME_LENGTH * LEVEL_FRAME_LENGTH]
        self.frame_power = frames.reshape(-1, LEVEL_FRAME_LENGTH).var(axis=1)
        self._noise_floor = self._compute_noise_floor()

    def extract_baseband(self, frequencies: Array, orders: Array) -> Baseband:
        """Demodulate the lines at `frequencies` (Hz)."""
        centres = np.round(frequencies * self._padded_s).astype(int)
        bands = self._demodulate(self._bins, centres, self._padded_s * BASEBAND_RATE)
        length = len(self.samples) * BASEBAND_RATE // SAMPLE_RATE
        samples = bands[:, :length].astype(complex) * (BASEBAND_RATE / SAMPLE_RATE)
        weight = _compute_weights(samples, self._noise_floor)
        weight /= _estimate_noise_ratio(samples * weight, weight)[:, None]
        weight = np.minimum(weight, 1 / self._noise_floor)
        weight[:, :EDGE_SAMPLES] *= EDGE_WEIGHT
        weight[:, -EDGE_SAMPLES:] *= EDGE_WEIGHT
        return Baseband(samples * weight, weight, orders)

    @cached_property
    def periodogram(self) -> Periodogram:
        size = min(PERIODOGRAM_FRAME_S, len(self.samples) // SAMPLE_RATE) * SAMPLE_RATE
        frames = _split_frames(self.samples, size)
        power = compute_percentile(np.abs(np.fft.rfft(frames * np.hanning(size))).T ** 2)
        radius = PERIODOGRAM_BACKGROUND_RADIUS_HZ * size // SAMPLE_RATE
        background = compute_percentile(get_neighbourhoods(power, radius))
        prominence = power / (background + MEDIAN_POWER_FLOOR * compute_percentile(power) + 1e-30)
        return Periodogram(np.fft.rfftfreq(size, 1 / SAMPLE_RATE), power, prominence, len(frames))

    def _compute_noise_floor(self) -> float:
        """Return the minimum noise power of a band. A filter's stopband holds only residue."""
        power = np.abs(self._bins.astype(complex)) ** 2 / len(self.samples)
        floor = (
            MEDIAN_POWER_FLOOR * compute_percentile(power)
            + MEAN_POWER_FLOOR * power.mean()
            + BACKGROUND_POWER_FLOOR * compute_percentile(self.frame_power, NOISE_PERCENTILE)
        )
        return float(floor * BASEBAND_RATE / SAMPLE_RATE) + ABSOLUTE_POWER_FLOOR


def _split_frames(values: Array, size: int) -> Array:
    """Return shape (..., frames, size), with frames overlapping by about half."""
    length = values.shape[-1]
    starts = np.linspace(0, length - size, 2 * length // size).astype(int)
    return sliding_window_view(values, size, -1)[..., starts, :]


def _compute_weights(samples: Array, noise_floor: float) -> Array:
    """Return the inverse power envelope, constant wherever the noise is stationary."""
    envelope = np.abs(samples) ** 2
    for radius in ENVELOPE_RADII:
        envelope = compute_moving_mean(envelope, radius)
    envelope += noise_floor
    background = STATIONARY_NOISE_RATIO * compute_percentile(envelope, NOISE_PERCENTILE)[:, None]
    weight: Array = 1 / (background + FOREGROUND_PENALTY * np.maximum(envelope - background, 0))
    return weight


def _estimate_noise_ratio(signal: Array, weight: Array) -> Array:
    """Return the noise power beside each line, as a multiple of what `weight` assumes.

    A short clip has few frames, so a wider band is used and a standard-error margin is added.
    """
    size = min(NOISE_FRAME_LENGTH, signal.shape[1])
    frames, taper = _split_frames(signal, size), np.hanning(size)
    power = np.abs(np.fft.fft(frames * taper)) ** 2
    power /= (_split_frames(weight, size) @ taper**2)[..., None]
    offsets = np.fft.fftfreq(size, 1 / BASEBAND_RATE)
    near, far = NOISE_BAND_HZ if frames.shape[1] >= MIN_NARROW_BAND_FRAMES else WIDE_NOISE_BAND_HZ
    sides = [power[..., (side > near) & (side <= far)] for side in (-offsets, offsets)]
    below, above = (compute_percentile(side.reshape(len(side), -1)) / np.log(2) for side in sides)
    ratio: Array = np.maximum((below + above) / 2, MIN_SIDE_FRACTION * np.maximum(below, above))
    ratio *= 1 + NOISE_MARGIN_SIGMAS / np.sqrt(sides[0][0].size)
    return ratio + 1e-6
