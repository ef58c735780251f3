"""Measures of the echo, reverberation and noise that can keep a voice from matching."""

import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ, compute_mel_power
from forensix_dubbing.features.time_series import BoolArray, smooth_series

_MIN_ECHO_SECONDS, _MAX_ECHO_SECONDS = 0.06, 2.0
_ECHO_BAND_HZ = (200, 3400)
_WINDOW_SAMPLES, _FFT_SIZE, _BAND_COUNT = 400, 512, 8
_SYLLABLE_BAND_SIGMA_FRAMES = (2, 12)


def measure_echo_strength(samples: FloatArray) -> float:
    """Return the largest cepstral peak at echo delays: about the echo's relative amplitude."""
    size = 1 << int(len(samples) + _MAX_ECHO_SECONDS * SAMPLE_RATE_HZ).bit_length()
    magnitude = np.abs(np.fft.rfft(samples, size))
    low, high = (hz * size // SAMPLE_RATE_HZ for hz in _ECHO_BAND_HZ)
    log_magnitude = np.log(magnitude[low:high] + 1e-6)
    # The complex transform of one band gives an envelope, which tolerates a fractional delay.
    cepstrum = np.abs(np.fft.fft(log_magnitude - log_magnitude.mean(), size // 2))
    first, last = (round(s * SAMPLE_RATE_HZ / 2) for s in (_MIN_ECHO_SECONDS, _MAX_ECHO_SECONDS))
    return float(2 * cepstrum[first:last].max() / len(log_magnitude))


def measure_modulation_db(samples: FloatArray, is_speech: BoolArray) -> float:
    """Return the RMS variation of band levels at the syllable rate during speech.

    Reverberation, music and noise fill the gaps between syllables, and so reduce it.
    """
    power = compute_mel_power(samples, _WINDOW_SAMPLES, _FFT_SIZE, _BAND_COUNT)
    level_db = 10 * np.log10(power + 1e-10)
    narrow, wide = (smooth_series(level_db, sigma) for sigma in _SYLLABLE_BAND_SIGMA_FRAMES)
    variation = (narrow - wide)[: 2 * len(is_speech) : 2][is_speech]
    return float(np.sqrt(np.mean(variation**2, axis=0)).max())
