"""Prepare the hum for the scan: remove the frequency trend, and down-weight unsteady lines."""

import numpy as np

from forensix.utils.arrays import Array
from forensix_enf.analyzers.phase.bayes_factors import SCAN_RATE, ScanInput
from forensix_enf.features.baseband import Baseband
from forensix_enf.features.hum_candidates import Hum
from forensix_enf.features.numeric import compute_moving_mean, compute_moving_median
from forensix_enf.features.phase_tracking import KNOT_RATE, PhaseTrack

MIN_TREND_S = 15  # a shorter clip cannot separate a trend, or unsteadiness, from a change point
FREQUENCY_ERROR_HZ, SHORT_CLIP_FREQUENCY_ERROR_HZ = 0.02, 0.03
FREQUENCY_ERROR_PER_WANDER = 4
TREND_RADIUS_S, SMOOTHING_RADIUS_S = 10, 2
MAX_SMOOTHING_HZ = 0.005  # so that a frequency step keeps its time
RESIDUAL_WANDER_FRACTION = 0.8  # what remains without the trend
MIN_WANDER_HZ = 0.0012
LEVEL_FRAME_S = 2
ONE_SIGMA_PERCENTILE = 68
SHORT_CLIP_MAX_SNR = 100.0


def detrend_hum(hum: Hum, track: PhaseTrack) -> ScanInput:
    times = hum.baseband.times
    is_short = hum.baseband.duration < MIN_TREND_S
    if is_short:
        trend = np.full(len(times), np.median(track.offset))
    else:  # a moving median keeps ramps, and drops the spike that a small cut leaves
        median = compute_moving_median(track.offset, TREND_RADIUS_S * KNOT_RATE)
        smooth = compute_moving_mean(median, SMOOTHING_RADIUS_S * KNOT_RATE)
        smooth = np.clip(smooth, median - MAX_SMOOTHING_HZ, median + MAX_SMOOTHING_HZ)
        trend = np.interp(times, track.times, smooth)
    baseband = hum.baseband.remove_offset(trend).reduce_rate(SCAN_RATE)
    weights = 1 / (1 + hum.snr / SHORT_CLIP_MAX_SNR) if is_short else _weigh_steadiness(baseband)
    wander_hz = max(MIN_WANDER_HZ, RESIDUAL_WANDER_FRACTION * track.wander_hz)
    min_error_hz = SHORT_CLIP_FREQUENCY_ERROR_HZ if is_short else FREQUENCY_ERROR_HZ
    return ScanInput(
        baseband=baseband.scale_weights(weights[:, None]),
        power=hum.power,
        trend=np.interp(baseband.times, times, trend),
        frequency_error_hz=max(min_error_hz, FREQUENCY_ERROR_PER_WANDER * wander_hz),
        wander_hz=wander_hz,
    )


def _weigh_steadiness(baseband: Baseband) -> Array:
    """Return a weight for each line: under 1 if its level varies more than noise explains."""
    size = LEVEL_FRAME_S * baseband.rate
    weight = compute_moving_mean(baseband.weight, size // 2)
    level = np.abs(compute_moving_mean(baseband.signal, size // 2)) / weight
    later, earlier = np.s_[:, 2 * size :], np.s_[:, : -2 * size]
    variance = (1 / weight[later] + 1 / weight[earlier]) / (2 * size)
    chi_square = (level[later] - level[earlier]) ** 2 / variance
    return np.asarray(1 / np.maximum(np.percentile(chi_square, ONE_SIGMA_PERCENTILE, axis=1), 1))
