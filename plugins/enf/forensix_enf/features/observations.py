"""Detect and track the hum in each window, on the channel where it is strongest."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from forensix_enf.features.baseband import Spectrum
from forensix_enf.features.hum_candidates import NARROW_RANGE_HZ, Hum
from forensix_enf.features.hum_detection import detect_hum, follow_hum
from forensix_enf.features.numeric import compute_percentile
from forensix_enf.features.phase_tracking import PhaseTrack, track_phase
from forensix_enf.features.windows import SILENCE_LEVEL, Window
from forensix_enf.kernels.reference import DemodulateKernel, demodulate

# A line that wanders faster than grids do is taken for a fan, unless its SNR is high.
MAX_GRID_WANDER_HZ, MIN_FAST_GRID_SNR = 0.015, 15.0
# A single line that is measurably steadier than any grid comes from an oscillator.
OSCILLATOR_SPREAD_HZ, OSCILLATOR_MIN_S, OSCILLATOR_MAX_ERROR_HZ = 0.0001, 8, 0.0005
MAX_DEVIATING_OSCILLATOR_WANDER_HZ = 0.001


class HumObservation(NamedTuple):
    window: Window
    channel: int
    spectrum: Spectrum
    hum: Hum
    mains_log_odds: float
    phase_track: PhaseTrack


class _WindowDetection(NamedTuple):
    window: Window
    channel: int
    spectrum: Spectrum
    hum: Hum
    mains_log_odds: float


def observe_hum(
    windows: Iterable[Window], nominals: Sequence[int], kernel: DemodulateKernel = demodulate
) -> Iterator[HumObservation]:
    """Yield the windows that have hum. Hum that continues is followed without a new search.

    A thread follows the hum into the next window while this window's phase is tracked.
    """
    continuation: Future[_WindowDetection | None] | None = None
    with ThreadPoolExecutor(1) as executor:
        for window, next_window in pairwise(chain(windows, [None])):
            assert window
            followed, continuation = continuation.result() if continuation else None, None
            for detection in _generate_detections(followed, window, nominals, kernel):
                future = next_window and executor.submit(
                    _follow_hum, next_window, detection, kernel
                )
                if observation := _track_detection(detection):
                    continuation = future
                    yield observation
                    break


def _generate_detections(
    followed: _WindowDetection | None,
    window: Window,
    nominals: Sequence[int],
    kernel: DemodulateKernel,
) -> Iterator[_WindowDetection]:
    """Yield the hum that was followed into `window`, and then the result of a new search."""
    if followed:
        yield followed
    if found := _search_channels(window, nominals, kernel):
        yield found


def _follow_hum(
    window: Window, previous: _WindowDetection, kernel: DemodulateKernel
) -> _WindowDetection | None:
    is_adjacent = window.start <= previous.window.owned_end
    if not is_adjacent or len(window.samples) != len(previous.window.samples):
        return None
    spectrum = Spectrum(window.samples[previous.channel], kernel)
    detection = follow_hum(spectrum, previous.hum)
    return _WindowDetection(window, previous.channel, spectrum, *detection) if detection else None


def _search_channels(
    window: Window, nominals: Sequence[int], kernel: DemodulateKernel
) -> _WindowDetection | None:
    found = []
    for channel, samples in enumerate(window.samples):
        is_duplicate = any(np.array_equal(samples, other) for other in window.samples[:channel])
        if not is_duplicate and samples.std() > SILENCE_LEVEL / 10:
            spectrum = Spectrum(samples, kernel)
            if detection := detect_hum(spectrum, nominals):
                found.append(_WindowDetection(window, channel, spectrum, *detection))
    return max(found, key=lambda each: each.hum.ranking_snr, default=None)


def _track_detection(detection: _WindowDetection) -> HumObservation | None:
    """Track the phase, and reject a frequency that varies more or less than a grid's can."""
    hum = detection.hum
    track = track_phase(hum)
    is_fan = track.wander_hz >= MAX_GRID_WANDER_HZ and hum.ranking_snr <= MIN_FAST_GRID_SNR
    return None if is_fan or _is_oscillator(hum, track) else HumObservation(*detection, track)


def _is_oscillator(hum: Hum, track: PhaseTrack) -> bool:
    if len(hum.power) > 1 or hum.baseband.duration < OSCILLATOR_MIN_S:
        return False
    offset = compute_percentile(track.offset)
    if abs(offset) > NARROW_RANGE_HZ:  # a grid that deviates this far also wanders
        return bool(track.wander_hz <= MAX_DEVIATING_OSCILLATOR_WANDER_HZ)
    spread = compute_percentile(np.abs(track.offset - offset))
    return bool(
        spread < OSCILLATOR_SPREAD_HZ and compute_percentile(track.error) < OSCILLATOR_MAX_ERROR_HZ
    )
