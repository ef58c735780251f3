"""Locate change points in the hum by binary segmentation, and summarise the scan at each."""

from typing import NamedTuple

import numpy as np

from forensix.utils.arrays import Array
from forensix_enf.analyzers.phase.bayes_factors import SCAN_RATE, Scan, ScanInput, scan_changes
from forensix_enf.features.networks import Descriptor
from forensix_enf.features.numeric import LOG_FLOOR, compress_range, log_sum_exp

RADII_S = (1.6, 3.6, 7.0, 14.0)
SUFFICIENT_SIDE_SNR = 300  # a longer side gains nothing, and suffers from the grid's wander
MAX_RADIUS_PER_DURATION = 1.5
# Prior probabilities that an edit shifts the hum, also steps its frequency, or replaces it.
SHORT_CUT_PRIOR, LONG_CUT_PRIOR, SPLICE_PRIOR = 0.65, 0.15, 0.2
# Odds that an appliance changes every line at once, and that it also sweeps them as it starts.
APPLIANCE_RENEWAL_ODDS, APPLIANCE_SWEEP_ODDS = 0.4, 0.1
APPLIANCE_ODDS = 0.1  # against an edit, in the search for a change of either kind
MAX_TONE_LOG_FACTOR = np.log(30.0)  # the tones of one machine all shift together when it stalls
OVERDUB_PROBABILITY = 0.2  # that the tones were added after the edit
SPLIT_THRESHOLD_S = 30.0  # a Bayes factor integrated over time; lower in a short clip
PEAK_THRESHOLD_S = 0.5  # the same, for a peak that is reported without splitting there
MAX_SPLITS = 16
GUARD_INSTANTS = 2  # dropped beside a split, whose time may be slightly off
EDGE_INSTANTS = 3  # at each end of a segment, where one side is too short
INTEGRATION_INSTANTS = 2 * SCAN_RATE  # on either side, whose evidence belongs to a change point
LOCALISATION_KERNEL = np.array([1, 1.1, 1.2, 1.1, 1])  # ±0.5 s; peaked, to break ties
LOCALISATION_PROBABILITY = 2 / 3
DETECTABLE_SHIFT_SIGMAS = 3.5


class ChangePoint(NamedTuple):
    instant: int
    time_error_s: float


class InstantEvidence(NamedTuple):
    descriptor: Descriptor
    log_change_factor: float
    """The Bayes factor for any change of the hum, integrated over time in seconds."""
    is_pure_shift: bool
    """Whether one time shift explains the change better than an appliance does."""
    shift_cycles: float


class _SegmentScan(NamedTuple):
    scans: list[Scan]
    """One for each radius of `RADII_S` that suits the segment."""
    edit: Array
    appliance: Array
    change: Array
    """Log Bayes factors by instant, averaged over the radii. `change` includes the tones."""
    best_radius_s: Array


class ChangePointSearch:
    """The segmentation of one window. Indices are instants at `SCAN_RATE`."""

    def __init__(self, source: ScanInput, tone_factors: Array) -> None:
        self._source = source
        tones = np.minimum(tone_factors.sum(0), MAX_TONE_LOG_FACTOR)
        self._tones = np.logaddexp(
            tones + np.log1p(-OVERDUB_PROBABILITY), np.log(OVERDUB_PROBABILITY)
        )
        self._segments: dict[tuple[int, int], _SegmentScan] = {}
        self._splits: list[int] = []
        self.change_points: list[ChangePoint] = []
        self.phase_error = np.full(len(source), np.pi)
        self._segment_recursively()

    @property
    def detection_probability(self) -> Array:
        """By instant, the probability that a cut of random length would exceed the phase error."""
        return np.asarray(np.clip(1 - DETECTABLE_SHIFT_SIGMAS * self.phase_error / np.pi, 0, 1))

    def get_bounds(self, instant: int) -> tuple[int, int]:
        """Return the segment around `instant` that reaches to the nearest other splits."""
        others = [split for split in self._splits if abs(split - instant) > 2 * GUARD_INSTANTS]
        start = max((split + GUARD_INSTANTS for split in others if split < instant), default=0)
        stops = (split - GUARD_INSTANTS for split in others if split > instant)
        return start, min(stops, default=len(self._source))

    def describe_instant(self, instant: int) -> InstantEvidence:
        """Summarise the Bayes factors at `instant`, between its neighbouring splits."""
        start, stop = self.get_bounds(instant)
        segment, index = self._scan_segment(start, stop), instant - start
        first, local = self._scan_locally(start, stop, instant)
        edit, appliance, shift, renewal = (
            _integrate_factor(local.null_log_likelihood + factor, instant - first)
            for factor in (_mix_edit(local), _mix_appliance(local), local.shift, local.renewal)
        )
        log_factors = {
            "edit": _integrate_factor(segment.edit, index),
            "edit_at_instant": segment.edit[index],
            "change": _integrate_factor(segment.change, index),
            "shortest_shift": segment.scans[0].shift[index],
            "longest_shift": segment.scans[-1].shift[index],
            "local_shift": local.shift[instant - first],
            "frequency_step": local.frequency_step[instant - first],
            "edit_over_appliance": edit - appliance,
            "shift_over_appliance": shift - appliance,
            "shift_over_renewal": shift - renewal,
        }
        descriptor = {name: compress_range(value) for name, value in log_factors.items()} | {
            "phase_error": np.log(
                min(min(scan.phase_error[index] for scan in segment.scans), np.pi)
            ),
            "shorter_side": np.log1p(min(index, stop - instant, RADII_S[-1] * SCAN_RATE)),
            "other_splits": np.log1p(
                sum(abs(s - instant) > 2 * GUARD_INSTANTS for s in self._splits)
            ),
        }
        change = _integrate_factor(_mix_change(segment.edit, segment.appliance), index)
        cycles = float(local.shift_cycles[instant - first])
        return InstantEvidence(descriptor, change, shift > appliance, cycles)

    def _segment_recursively(self) -> None:
        """Split at the clearest change until none is left; keep each segment's remaining peak."""
        threshold = np.log(min(SPLIT_THRESHOLD_S, 2 * self._source.baseband.duration))
        pending = [(0, len(self._source))]
        while pending:
            start, stop = pending.pop(0)
            if stop - start < 2 * EDGE_INSTANTS:
                continue
            segment = self._scan_segment(start, stop)
            errors = np.min([scan.phase_error for scan in segment.scans], 0)
            inner = np.s_[start + EDGE_INSTANTS : stop - EDGE_INSTANTS]
            self.phase_error[inner] = np.minimum(errors[EDGE_INSTANTS:-EDGE_INSTANTS], np.pi)
            peak = int(segment.change.argmax())
            evidence = _integrate_factor(segment.change, peak)
            if evidence > np.log(PEAK_THRESHOLD_S):
                point = self._locate_change(start, stop, start + peak)
                self.change_points.append(point)
                if evidence > threshold and len(self._splits) < MAX_SPLITS:
                    split = point.instant
                    self._splits.append(split)
                    pending += [(start, split - GUARD_INSTANTS), (split + GUARD_INSTANTS, stop)]

    def _scan_segment(self, start: int, stop: int) -> _SegmentScan:
        if (start, stop) in self._segments:
            return self._segments[start, stop]
        source = self._source.slice_time(start, stop)
        max_radius_s = min(
            MAX_RADIUS_PER_DURATION * source.baseband.duration,
            max(SUFFICIENT_SIDE_SNR / source.snr.sum(), RADII_S[1]),
        )
        radii = [radius for radius in RADII_S if radius <= max_radius_s] or [RADII_S[0]]
        scans = [scan_changes(source, radius) for radius in radii]
        factors = np.array([(_mix_edit(scan), _mix_appliance(scan)) for scan in scans])
        edit, appliance = means = log_sum_exp(factors, 0) - np.log(len(scans))
        means[:, :EDGE_INSTANTS] = means[:, 1 - EDGE_INSTANTS :] = LOG_FLOOR
        change = _mix_change(edit + self._tones[start:stop], appliance)
        best_radius_s = np.take(radii, factors.max(1).argmax(0))
        segment = _SegmentScan(scans, edit, appliance, change, best_radius_s)
        return self._segments.setdefault((start, stop), segment)

    def _scan_locally(self, start: int, stop: int, instant: int) -> tuple[int, Scan]:
        """Scan a fixed range around `instant`, so that all instants and causes share their data.

        Returns the range's first instant and the scan.
        """
        radius_s = max(self._scan_segment(start, stop).best_radius_s[instant - start], RADII_S[1])
        radius = round(radius_s * SCAN_RATE)
        start, stop = max(start, instant - radius), min(stop, instant + radius)
        return start, scan_changes(self._source.slice_time(start, stop), 2 * radius_s)

    def _locate_change(self, start: int, stop: int, peak: int) -> ChangePoint:
        """Refine `peak` by the posterior of the change's time."""
        first, scan = self._scan_locally(start, stop, peak)
        edit = _mix_edit(scan) + self._tones[first : first + len(scan.shift)]
        log_posterior = scan.null_log_likelihood + _mix_change(edit, _mix_appliance(scan))
        posterior = np.exp(log_posterior - log_sum_exp(log_posterior))
        best = int(np.convolve(np.pad(posterior, 2), LOCALISATION_KERNEL, "valid").argmax())
        by_distance = np.bincount(np.abs(np.arange(len(posterior)) - best), posterior).cumsum()
        error = (np.searchsorted(by_distance, LOCALISATION_PROBABILITY) + 0.5) / SCAN_RATE
        return ChangePoint(first + best, float(error))


def _mix_edit(scan: Scan) -> Array:
    hypotheses = [
        np.log(SHORT_CUT_PRIOR) + scan.shift,
        np.log(LONG_CUT_PRIOR) + scan.shift + scan.frequency_step,
        np.log(SPLICE_PRIOR) + scan.renewal + scan.frequency_step,
    ]
    return log_sum_exp(np.array(hypotheses), 0)


def _mix_appliance(scan: Scan) -> Array:
    hypotheses = [
        scan.appliance,
        np.log(APPLIANCE_RENEWAL_ODDS) + scan.renewal,
        np.log(APPLIANCE_SWEEP_ODDS) + scan.renewal + scan.frequency_step,
    ]
    return log_sum_exp(np.array(hypotheses), 0)


def _mix_change(edit: Array, appliance: Array) -> Array:
    return np.asarray(np.logaddexp(edit, appliance + np.log(APPLIANCE_ODDS)))


def _integrate_factor(log_factor: Array, index: int) -> float:
    """Return the log of the factor's integral over time, in seconds, around `index`."""
    nearby = log_factor[max(index - INTEGRATION_INSTANTS, 0) : index + INTEGRATION_INSTANTS + 1]
    return float(log_sum_exp(nearby) - np.log(SCAN_RATE))
