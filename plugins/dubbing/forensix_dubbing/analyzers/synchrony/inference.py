"""The synchrony verdict: segments, after clock errors and large offsets have been excluded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from forensix_dubbing.analyzers.synchrony.boundaries import locate_dubbing
from forensix_dubbing.analyzers.synchrony.calibration import Calibration
from forensix_dubbing.analyzers.synchrony.matching import CELL_STEPS, Matcher
from forensix_dubbing.analyzers.synchrony.retiming import TimeWarp, WarpSearch
from forensix_dubbing.analyzers.synchrony.score_grid import build_score_grid
from forensix_dubbing.analyzers.synchrony.segmentation import (
    MIN_DOUBT_LOG10_LR,
    Segment,
    SegmentKind,
    segment_speech,
    sum_speech_seconds,
)
from forensix_dubbing.features.faces.readability import Defect
from forensix_dubbing.features.recording import Recording
from forensix_dubbing.features.speech.chunks import list_speech_steps
from forensix_dubbing.features.time_series import STEP_RATE_HZ, IndexArray
from forensix_dubbing.methods import DUBBED, MATCHED

_MIN_MATCHED_SECONDS = 1.0
_MIN_FRACTION_OF_COMPARED, _MIN_FRACTION_OF_SPEECH = 0.7, 0.5  # that must match
_MIN_RETIMING_LOG_ODDS = 5.0
# The log odds of a match at another time or speed: `dubbed` needs evidence against one.
_MIN_DISPLACED_LOG_ODDS, _MAX_DUBBED_LOG_ODDS = 2.0, -0.5
_MAX_UNWARPED_OFFSET_STEPS = STEP_RATE_HZ
_MIN_DRIFT_STEPS = 3  # accumulated from the first speech to the last
_MAX_LOST_FRACTION = 0.1  # of the matched speech, by retiming


@dataclass(frozen=True)
class Synchrony:
    segments: list[Segment]
    warp: TimeWarp
    """What was applied to the audio before segmentation."""
    speech_seconds: float
    max_log10_lr: float

    @property
    def compared_seconds(self) -> float:
        return sum_speech_seconds(self.segments, "matched", "dubbed", "undecided")

    @property
    def matched_seconds(self) -> float:
        return sum_speech_seconds(self.segments, "matched")

    @property
    def longest_match(self) -> Segment | None:
        matched = [segment for segment in self.segments if segment.kind == "matched"]
        return max(matched, key=lambda segment: segment.speech_seconds, default=None)

    @property
    def verdict(self) -> str | None:
        if sum_speech_seconds(self.segments, "dubbed"):
            return DUBBED
        required_seconds = max(
            _MIN_MATCHED_SECONDS,
            _MIN_FRACTION_OF_COMPARED * self.compared_seconds,
            _MIN_FRACTION_OF_SPEECH * self.speech_seconds,
        )
        has_doubt = any(
            segment.log10_lr >= MIN_DOUBT_LOG10_LR or segment.defect == Defect.DISPLACED_AUDIO
            for segment in self.segments
        )
        return MATCHED if self.matched_seconds >= required_seconds and not has_doubt else None

    @property
    def log10_lr(self) -> float | None:
        """For another voice; None if nothing was compared."""
        if not self.compared_seconds:
            return None
        if self.verdict == MATCHED:
            return self.clip_score(sum(s.log10_lr for s in self.segments if s.kind == "matched"))
        # Matched parts do not clear the rest, so they do not count without a verdict.
        rest = [segment for segment in self.segments if segment.kind != "matched"]
        longest = max(rest, key=lambda segment: segment.speech_seconds, default=None)
        positive = [segment.log10_lr for segment in rest if segment.log10_lr > 0]
        return self.clip_score(max(positive, default=longest.log10_lr if longest else 0.0))

    def clip_score(self, log10_lr: float) -> float:
        return round(float(np.clip(log10_lr, -self.max_log10_lr, self.max_log10_lr)), 2) + 0.0

    def get_offset_seconds(self, segment: Segment) -> float | None:
        """Return by how much the stored audio is late at the start of a matched segment."""
        if segment.offset_seconds is None:
            return None
        return segment.offset_seconds + self.warp.get_offset_seconds(segment.spans[0][0])


def analyze_synchrony(
    recording: Recording, matcher: Matcher, calibration: Calibration
) -> Synchrony:
    """Analyze a recording that has a face and speech, with features projected by `matcher`."""
    speech_seconds = len(list_speech_steps(recording["speech"])) / STEP_RATE_HZ
    search, warp = WarpSearch(recording, matcher, calibration), TimeWarp()
    segments = _segment_recording(recording, matcher, calibration)
    if candidate := _estimate_warp(search, segments):
        retimed = Recording(**{**recording, "speech": candidate.retime_speech(recording["speech"])})
        retimed_segments = _segment_recording(retimed, matcher, calibration)
        before = sum_speech_seconds(segments, "matched")
        after = sum_speech_seconds(retimed_segments, "matched") / candidate.speed
        if after > (1 - _MAX_LOST_FRACTION) * before:
            search, warp, segments = replace(search, recording=retimed), candidate, retimed_segments
            speech_seconds *= warp.speed
    segments = list(_excuse_displaced_audio(search, segments, has_drift=warp.speed != 1))
    return Synchrony(segments, warp, speech_seconds, calibration.max_log10_lr)


def _segment_recording(
    recording: Recording, matcher: Matcher, calibration: Calibration
) -> list[Segment]:
    grid = build_score_grid(recording, matcher)
    return locate_dubbing(segment_speech(grid, calibration), grid, calibration)


def _estimate_warp(search: WarpSearch, segments: Sequence[Segment]) -> TimeWarp | None:
    """Return a drift, or a large offset, if one is evident."""
    encoded = [chunk for chunk in search.recording["speech"] if chunk["voice"] is not None]
    speech_cells = np.unique(list_speech_steps(encoded) // CELL_STEPS)
    unmatched_cells = np.setdiff1d(speech_cells, _concatenate_cells(segments, "matched"))
    is_mostly_unmatched = 2 * len(unmatched_cells) > len(speech_cells)
    compared_cells = _concatenate_cells(segments, "matched", "dubbed", "undecided")
    # Displaced speech may lie where no face is; speech without a face may also be narration.
    for cells in [unmatched_cells, compared_cells] if is_mostly_unmatched else [compared_cells]:
        if not len(cells):
            continue
        warp, log_odds = search.find_warp(cells)
        if log_odds >= _MIN_RETIMING_LOG_ODDS:
            warp = search.refine_warp(warp, cells, speech_cells)
            is_far = abs(warp.offset_steps) > _MAX_UNWARPED_OFFSET_STEPS
            drift_steps = abs(warp.speed - 1) * CELL_STEPS * np.ptp(speech_cells)
            has_drift = drift_steps >= _MIN_DRIFT_STEPS
            return warp if has_drift or (is_far and is_mostly_unmatched) else None
    return None


def _excuse_displaced_audio(
    search: WarpSearch, segments: Sequence[Segment], has_drift: bool
) -> Iterator[Segment]:
    """Withdraw the evidence against speech that matches the lips at another time or speed.

    With `has_drift` all evidence is withdrawn: irregular frame loss leaves offsets that wander.
    """
    for _, group in groupby(segments, key=lambda segment: segment.kind == "matched"):
        run = list(group)
        cells = _concatenate_cells(run, "dubbed", "undecided")
        log_odds = -np.inf
        if any(segment.log10_lr > 0 for segment in run):
            log_odds = np.inf if has_drift else search.score_displacement(cells)
        for segment in run:
            if log_odds >= _MIN_DISPLACED_LOG_ODDS and segment.log10_lr > 0:
                yield replace(
                    segment, kind="undecided", log10_lr=0.0, defect=Defect.DISPLACED_AUDIO
                )
            elif log_odds > _MAX_DUBBED_LOG_ODDS and segment.kind == "dubbed":
                yield replace(segment, kind="undecided", log10_lr=MIN_DOUBT_LOG10_LR)
            else:
                yield segment


def _concatenate_cells(segments: Sequence[Segment], *kinds: SegmentKind) -> IndexArray:
    cells = [segment.cells for segment in segments if segment.kind in kinds]
    return np.sort(np.concatenate([np.zeros(0, np.intp), *cells]))
