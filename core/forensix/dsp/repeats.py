"""Audio that occurs twice in one recording, found in time linear in its duration.

Spectral peak positions are hashed to propose lags. Each proposal is then verified on the waveform
by phase-only correlation, which gives the background noise as much weight as the foreground.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from forensix.dsp.hashing import BAND_BINS, FindBandPeaks, find_band_peaks, find_collisions
from forensix.dsp.runs import grow_run
from forensix.utils.arrays import Array, FloatArray

MIN_REPEAT_SECONDS = 0.3

_HOP_SECONDS = 0.016
_CODE_HOPS = 8  # length of the frame behind one code
_BITS_PER_BAND, _MAX_BANDS = 4, 16  # a code is one 64-bit integer
_CODE_BATCH = 2048  # frames; also the span over which steady tones are equalized
_KEY_OFFSETS = (-4, 0, 4)  # hops
_AGREEMENT_OFFSETS = (-10, -6, -2, 2, 6, 10)  # hops
_MIN_AGREEMENT = 0.3  # fraction of bands; chance is 1/16 in noise
_BASE_VERIFICATIONS, _VERIFICATIONS_PER_SECOND = 40, 0.5
# A loop matches at every multiple of its period. These two keep its cost linear too.
_SECONDS_PER_VERIFICATION, _LONG_LOOP_SECONDS = 30, 60
_PROPOSAL_CELL_HOPS = 16

_PROBE_HOPS, _LAG_SEARCH_HOPS = 24, 2
_OVERSAMPLING = 8
_FRAME_HOPS = 4  # length of a verification frame; frames overlap by half
_DYNAMIC_RANGE = 1e-7  # power ratio to the strongest bin, below which phase is leakage
_MIN_PROBE_CORRELATION = 0.3
_CONTEXT_FRAMES = 16
_MIN_PERIOD_SECONDS = 0.004
_MAX_SELF_SIMILARITY = 0.6  # fraction of a repeat's correlation that other lags may reach


@dataclass(frozen=True)
class Repeat:
    """The audio from `start` to `end` also occurs `lag` earlier. Times are in seconds."""

    start: float
    end: float
    lag: float
    correlation: float
    """Phase-only correlation of the two occurrences: 1 for an exact copy, about 0 by chance."""
    is_periodic: bool
    """Whether it is a steady tone or a loop: it matches at other lags, or has more occurrences."""

    @property
    def boundaries(self) -> tuple[float, float, float, float]:
        """The start and end of the later occurrence, then of the earlier."""
        return self.start, self.end, self.start - self.lag, self.end - self.lag


def find_repeats(
    samples: FloatArray, rate: int, find_peaks: FindBandPeaks = find_band_peaks
) -> list[Repeat]:
    """Return the repeats in mono `samples`, best correlation first.

    `rate` is in Hz, from 1000 up. Only frequencies under 2 kHz are hashed, so 4000 is enough.
    """
    hop = round(_HOP_SECONDS * rate)
    if len(samples) < 2 * _PROBE_HOPS * hop:
        return []
    budget = _BASE_VERIFICATIONS + round(_VERIFICATIONS_PER_SECOND * len(samples) / rate)
    repeats: list[Repeat] = []
    for earlier, later in _propose_pairs(*_compute_codes(samples, hop, find_peaks)).tolist():
        center, lag = (later + _CODE_HOPS // 2) * hop, (later - earlier) * hop
        if any(_covers_pair(repeat, center / rate, lag / rate) for repeat in repeats):
            continue
        if repeat := _verify_pair(samples, rate, center, lag):
            repeats.append(repeat)
            budget -= int((repeat.end - repeat.start) / _SECONDS_PER_VERIFICATION)
        if (budget := budget - 1) <= 0:
            break
    return sorted(_mark_loops(repeats), key=lambda repeat: -repeat.correlation)


def _compute_codes(
    samples: FloatArray, hop: int, find_peaks: FindBandPeaks
) -> tuple[NDArray[np.uint64], int]:
    """Return each frame's code, which packs the peak position of each band, and the band count."""
    frame_size = _CODE_HOPS * hop
    band_count = min(frame_size // 2 // BAND_BINS, _MAX_BANDS)
    starts = np.arange(0, len(samples) - frame_size + 1, hop)
    shifts = np.arange(band_count, dtype=np.uint64) * _BITS_PER_BAND
    codes = []
    for batch in np.array_split(starts, -(-len(starts) // _CODE_BATCH)):
        peaks = find_peaks(samples[batch[0] : batch[-1] + frame_size], frame_size, hop, band_count)
        codes.append((peaks.astype(np.uint64) << shifts).sum(axis=1))
    return np.concatenate(codes), band_count


def _propose_pairs(codes: NDArray[np.uint64], band_count: int) -> NDArray[np.intp]:
    """Return pairs of frames whose neighbourhoods have similar codes, most similar first."""
    margin = max(_AGREEMENT_OFFSETS)
    padded = np.pad(codes, margin)
    shifted = {
        offset: padded[margin + offset :][: len(codes)] for offset in range(-margin, margin + 1)
    }
    band_flags = np.uint64(int("1" * band_count, 16))  # the lowest bit of each band
    proposals, agreements = [], []
    for band in range(band_count - 1):  # one hash table for each pair of adjacent bands
        keys = np.zeros(len(codes), np.uint32)
        for offset in _KEY_OFFSETS:
            keys = keys << 8 | (shifted[offset] >> band * _BITS_PER_BAND).astype(np.uint8)
        pairs = find_collisions(keys, round(MIN_REPEAT_SECONDS / _HOP_SECONDS))
        pairs = pairs[keys[pairs[:, 0]] > 0]  # zero is the key of digital silence
        mismatches = np.zeros(len(pairs))
        for offset in _AGREEMENT_OFFSETS:
            bits = shifted[offset][pairs[:, 0]] ^ shifted[offset][pairs[:, 1]]
            silent = shifted[offset][pairs[:, 0]] == 0
            differing = np.bitwise_count((bits | bits >> 1 | bits >> 2 | bits >> 3) & band_flags)
            mismatches += np.where(silent, band_count, differing)
        agreement = 1 - mismatches / (band_count * len(_AGREEMENT_OFFSETS))
        proposals.append(pairs[agreement >= _MIN_AGREEMENT])
        agreements.append(agreement[agreement >= _MIN_AGREEMENT])
    pairs = np.concatenate(proposals)[np.argsort(-np.concatenate(agreements), kind="stable")]
    cells = np.c_[pairs[:, 1] // _PROPOSAL_CELL_HOPS, np.diff(pairs) // _LAG_SEARCH_HOPS]
    return np.asarray(pairs[np.sort(np.unique(cells, axis=0, return_index=True)[1])])


def _covers_pair(repeat: Repeat, time: float, lag: float) -> bool:
    margin = _PROBE_HOPS * _HOP_SECONDS / 2
    same_lag = abs(repeat.lag - lag) <= 2 * _LAG_SEARCH_HOPS * _HOP_SECONDS
    is_long_loop = repeat.end - repeat.start > max(repeat.lag, _LONG_LOOP_SECONDS)
    return (same_lag or is_long_loop) and repeat.start - margin <= time <= repeat.end + margin


def _verify_pair(samples: FloatArray, rate: int, center: int, coarse_lag: int) -> Repeat | None:
    """Refine a lag around the sample index `center`, and measure how far the match extends."""
    hop = round(_HOP_SECONDS * rate)
    size = _PROBE_HOPS * hop
    start = int(np.clip(center - size // 2, coarse_lag, len(samples) - size))
    later = _whiten_frames(samples[start : start + size])
    earlier = _whiten_frames(samples[max(start - coarse_lag, 0) :][:size])
    correlations = np.fft.irfft(later * earlier.conj(), _OVERSAMPLING * size) * _OVERSAMPLING
    reach = _LAG_SEARCH_HOPS * hop * _OVERSAMPLING
    shifts = np.arange(-reach, reach + 1)
    shift = shifts[correlations[shifts].argmax()]
    if correlations[shift] < _MIN_PROBE_CORRELATION:
        return None
    lag = coarse_lag + shift / _OVERSAMPLING
    first, last, correlation, context = _measure_extent(
        samples, start + size // 2, lag, _FRAME_HOPS * hop, correlations[shift] / 2
    )
    if last - first < MIN_REPEAT_SECONDS * rate:
        return None
    other_lags = shifts[abs(shifts - shift) > _MIN_PERIOD_SECONDS * rate * _OVERSAMPLING]
    self_similarity = max(correlations[other_lags].max(), context)
    is_periodic = bool(self_similarity > _MAX_SELF_SIMILARITY * correlation)
    return Repeat(first / rate, last / rate, float(lag / rate), correlation, is_periodic)


def _measure_extent(
    samples: FloatArray, center: int, lag: float, frame_size: int, threshold: float
) -> tuple[int, int, float, float]:
    """Grow the matching segment around `center`.

    Returns its first and last sample index, its correlation, and that of the audio next to it.
    """
    step, whole_lag = frame_size // 2, round(lag)
    delay = np.exp(2j * np.pi * np.fft.rfftfreq(frame_size) * (lag - whole_lag)).astype(
        np.complex64
    )
    radius = 4 * _CONTEXT_FRAMES * step
    while True:
        start, stop = max(center - radius, whole_lag), min(center + radius, len(samples))
        later, earlier = (
            _whiten_frames(sliding_window_view(samples[start - d : stop - d], frame_size)[::step])
            for d in (0, whole_lag)
        )
        similarity = (later * earlier.conj() * delay).real.mean(axis=1)
        index = int(np.clip((center - start) // step - 1, 0, len(similarity) - 1))
        first, last = grow_run(similarity - threshold, index)
        open_start = first < _CONTEXT_FRAMES and start > whole_lag
        if not open_start and (last + _CONTEXT_FRAMES <= len(similarity) or stop == len(samples)):
            break
        radius *= 4
    context = np.r_[similarity[:first][-_CONTEXT_FRAMES:], similarity[last:][:_CONTEXT_FRAMES]]
    return (
        start + first * step + step // 2,
        start + last * step + step // 2,
        float(similarity[first:last].mean()),
        float(context.mean()) if len(context) else 1.0,
    )


def _whiten_frames(frames: FloatArray) -> Array:
    """Return the spectra of `frames` (..., samples) with unit magnitude, except near-empty bins."""
    window = np.hanning(frames.shape[-1]).astype(np.float32)
    spectra = np.fft.rfft(frames * window, norm="ortho")  # the default norm is 4 times slower
    power = abs(spectra) ** 2
    floor = _DYNAMIC_RANGE * power.max(axis=-1, keepdims=True) + 1e-20
    return np.asarray(spectra / np.sqrt(power + floor))


def _mark_loops(repeats: list[Repeat]) -> list[Repeat]:
    """Mark the repeats whose audio has a third occurrence."""
    spans = np.array([repeat.boundaries for repeat in repeats]).reshape(-1, 2)
    correlations = np.repeat([repeat.correlation for repeat in repeats], 2)
    marked = []
    for index, repeat in enumerate(repeats):
        own = spans[2 * index : 2 * index + 2, None]
        overlap = np.minimum(own[..., 1], spans[:, 1]) - np.maximum(own[..., 0], spans[:, 0])
        shared = (overlap > MIN_REPEAT_SECONDS / 2) & (
            correlations > _MAX_SELF_SIMILARITY * repeat.correlation
        )
        # Each of the two occurrences overlaps itself.
        marked.append(replace(repeat, is_periodic=True) if shared.sum() > 2 else repeat)
    return marked
