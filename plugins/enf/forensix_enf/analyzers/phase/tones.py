"""Evidence from steady tones other than mains, such as fans. A cut of whole cycles shifts them."""

import numpy as np

from forensix.utils.arrays import Array
from forensix_enf.analyzers.phase.bayes_factors import SCAN_RATE, ScanInput, scan_changes
from forensix_enf.features.baseband import PERIODOGRAM_FRAME_S, SAMPLE_RATE, Baseband, Spectrum
from forensix_enf.features.hum_descriptor import mask_other_bins
from forensix_enf.features.numeric import compute_moving_mean, get_neighbourhoods, log_sum_exp
from forensix_enf.features.ridges import compute_frame_spectra, find_viterbi_path

MAX_TONES = 6
MIN_DURATION_S = 10  # in less, a voice or a note resembles a steady tone
MIN_EXCESS, MIN_SINGLE_FRAME_EXCESS = 3.0, 12.0  # over the noise; more frames lower the latter
OFFSETS_HZ = np.linspace(-0.4, 0.4, 41)
DRIFT_HZ = 0.03
SNR_KNEE = 10
TREND_MEDIAN_RADIUS_FRAMES, TREND_MEAN_RADIUS_S = 4, 3
FREQUENCY_ERROR_HZ = 0.04
RADII_S_AND_WANDERS_HZ = ((2.5, 0.01), (6.0, 0.004))
UNSTEADY_PROBABILITY = 0.1  # that a peak is no steady tone, and uninformative


def compute_tone_factors(spectrum: Spectrum, mains_hz: float, instant_count: int) -> Array:
    """Return each tone's log Bayes factor for a shift, as shape (tones, instants).

    Each factor is normalised to a mean of at most 1, so one unsteady tone can only suggest a time.
    """
    is_long = len(spectrum.samples) > MIN_DURATION_S * SAMPLE_RATE
    if not is_long or not len(frequencies := _find_tones(spectrum, mains_hz)):
        return np.zeros((0, instant_count))
    tones = spectrum.extract_baseband(frequencies, np.ones(len(frequencies), int))
    return np.array([_scan_tone(tones.select_lines([index])) for index in range(len(frequencies))])


def _find_tones(spectrum: Spectrum, mains_hz: float) -> Array:
    """Return the frequencies of persistent narrow peaks, most prominent first."""
    periodogram = spectrum.periodogram
    power, prominence = periodogram.power, periodogram.prominence
    min_excess = max(MIN_EXCESS, MIN_SINGLE_FRAME_EXCESS / np.sqrt(periodogram.frame_count))
    peaks = np.flatnonzero(
        (power == get_neighbourhoods(power, PERIODOGRAM_FRAME_S).max(1))  # within 1 Hz
        & (prominence > 1 + min_excess)
        & mask_other_bins(periodogram.frequencies, mains_hz)
    )
    return np.asarray(periodogram.frequencies[peaks[np.argsort(-prominence[peaks])[:MAX_TONES]]])


def _scan_tone(tone: Baseband) -> Array:
    spectra = compute_frame_spectra(tone, OFFSETS_HZ)
    path, _ = find_viterbi_path(
        SNR_KNEE * np.log1p(spectra.snr[0] / SNR_KNEE), OFFSETS_HZ, DRIFT_HZ
    )
    trend = np.median(get_neighbourhoods(OFFSETS_HZ[path], TREND_MEDIAN_RADIUS_FRAMES), 1)
    tone = tone.reduce_rate(SCAN_RATE)
    trend = np.interp(tone.times, spectra.times, trend)
    trend = compute_moving_mean(trend, TREND_MEAN_RADIUS_S * SCAN_RATE)
    tone, power = tone.remove_offset(trend), spectra.estimate_power(path)
    factors = []
    for radius_s, wander_hz in RADII_S_AND_WANDERS_HZ:
        source = ScanInput(tone, power, trend, FREQUENCY_ERROR_HZ, wander_hz)
        factor = scan_changes(source, radius_s).shift
        factors.append(factor - max(0.0, float(log_sum_exp(factor)) - np.log(len(factor))))
    mean = log_sum_exp(np.array(factors), 0) - np.log(len(factors))
    return np.asarray(
        np.logaddexp(mean + np.log1p(-UNSTEADY_PROBABILITY), np.log(UNSTEADY_PROBABILITY))
    )
