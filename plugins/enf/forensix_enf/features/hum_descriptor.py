"""The measurements by which a network tells mains hum from other harmonic series."""

import numpy as np

from forensix.utils.arrays import Array
from forensix_enf.features.baseband import (
    ABSOLUTE_POWER_FLOOR,
    MAX_HARMONIC_HZ,
    NOISE_PERCENTILE,
    Spectrum,
)
from forensix_enf.features.hum_candidates import OFFSET_STEP_HZ, Hum
from forensix_enf.features.networks import Descriptor
from forensix_enf.features.numeric import compress_range, compute_percentile, sum_groups

MIN_TONE_HZ = 21
HARMONIC_CLEARANCE_HZ = 1.5  # a bin further from every harmonic belongs to something else
MIN_TONE_PROMINENCE = 10.0
MIN_PRESENT_FRAME_SNR = 3.0
FOREGROUND_PERCENTILE = 90
ORDER_GROUPS = ((1,), (2,), (3,), (4,), (6,), (8,), (5, 7, 9))
MAX_ORDER = max(map(max, ORDER_GROUPS))


def describe_hum(hum: Hum, spectrum: Spectrum) -> Descriptor:
    """Describe a candidate independently of the recording's gain and polarity."""
    return _describe_lines(hum) | _describe_envelope(hum) | _describe_context(hum, spectrum)


def measure_dynamic_range(spectrum: Spectrum) -> float:
    """Return the foreground level over the background level, in dB."""
    background, foreground = (
        _measure_level(spectrum, percentile)
        for percentile in (NOISE_PERCENTILE, FOREGROUND_PERCENTILE)
    )
    return float(10 * np.log10(foreground / background))


def mask_other_bins(frequencies: Array, mains_hz: float) -> Array:
    """Mask the `frequencies` in the analysed band that are no harmonic of `mains_hz`."""
    distance = np.abs((frequencies + mains_hz / 2) % mains_hz - mains_hz / 2)
    in_band = (frequencies > MIN_TONE_HZ) & (frequencies < MAX_HARMONIC_HZ)
    return np.asarray(in_band & (distance > HARMONIC_CLEARANCE_HZ))


def _measure_level(spectrum: Spectrum, percentile: float) -> float:
    return float(compute_percentile(spectrum.frame_power, percentile)) + ABSOLUTE_POWER_FLOOR


def _describe_lines(hum: Hum) -> Descriptor:
    orders, snr = hum.baseband.orders, hum.snr
    snr_by_order = np.bincount(orders, snr, MAX_ORDER + 1)
    log_odds = np.r_[np.sort(hum.line_log_odds)[::-1], 0, 0]
    offset = abs(float(compute_percentile(hum.offset)))
    return {
        **{f"snr_order_{g[0]}": np.log1p(snr_by_order[list(g)].sum()) for g in ORDER_GROUPS},
        **{f"log_odds_rank_{rank}": np.log1p(log_odds[rank]) for rank in range(3)},
        "net_log_odds": compress_range(log_odds.sum() - hum.path_cost),
        "line_count": len(orders),
        "strongest_order": orders[snr.argmax()],
        "offset": np.log(offset + OFFSET_STEP_HZ),
        "offset_spread": np.log(hum.offset.std() + OFFSET_STEP_HZ / 2),
        "path_cost": np.log1p(hum.path_cost),
        "duration": np.log(hum.baseband.duration),
        # Speech codecs and noise suppressors work in frames of 10 or 20 ms.
        "is_at_frame_rate": hum.nominal == 50 and offset < OFFSET_STEP_HZ / 2,
    }


def _describe_envelope(hum: Hum) -> Descriptor:
    """Describe the strongest line over time. Mains hum is constant, in pauses too."""
    line = int(hum.snr.argmax())
    baseband = hum.baseband.select_lines([line]).remove_offset(hum.offset)
    signal, weight = baseband.signal[0], baseband.weight[0]
    seconds = baseband.reduce_rate(1)
    amplitudes = np.abs(seconds.signal[0]) / seconds.weight[0] / np.sqrt(hum.power[line])
    low, middle, high = (np.log(compute_percentile(amplitudes, p) + 1e-3) for p in (15, 50, 85))
    unweighted = np.abs(sum_groups(signal / weight, baseband.rate)) / baseband.rate
    short_snr = np.mean(np.abs(seconds.signal[0]) ** 2 / seconds.weight[0]) - 1
    return {
        "present_fraction": np.mean(hum.frame_snr[line] > MIN_PRESENT_FRAME_SNR),
        "amplitude_low": low,
        "amplitude_median": middle,
        "amplitude_high": high,
        "unweighted_amplitude": np.log(unweighted.mean() / np.sqrt(hum.power[line]) + 1e-3),
        "line_width": np.log((max(short_snr, 0) + 1) / (hum.snr[line] + 1)),
        "unmasked_fraction": weight.mean() / weight.max(),
    }


def _describe_context(hum: Hum, spectrum: Spectrum) -> Descriptor:
    """Describe the other content. Engines and music have lines between the harmonics too."""
    periodogram = spectrum.periodogram
    frequencies, prominence = periodogram.frequencies, periodogram.prominence
    mains_hz = hum.nominal + float(compute_percentile(hum.offset))
    is_other = mask_other_bins(frequencies, mains_hz)
    line = hum.snr.argmax()
    line_bin = np.abs(frequencies - mains_hz * hum.baseband.orders[line]).argmin()
    half_orders = np.interp(mains_hz * np.arange(0.5, 8), frequencies, prominence)
    background = _measure_level(spectrum, NOISE_PERCENTILE)
    line_power = periodogram.power[line_bin] + 1e-30
    return {
        "line_prominence": np.log1p(prominence[line_bin]),
        "other_prominence": np.log1p(prominence[is_other].max()),
        "other_tone_bins": np.log1p(np.sum(prominence[is_other] > MIN_TONE_PROMINENCE)),
        "other_peak_power": np.log1p(periodogram.power[is_other].max() / line_power),
        "half_order_prominence": np.log1p(half_orders).mean(),
        "power_over_background": np.log(hum.power.sum() / background),
        "power_over_peak": np.log(hum.power.sum() / (spectrum.frame_power.max() + background)),
        "dynamic_range": np.log1p(measure_dynamic_range(spectrum)),
    }
