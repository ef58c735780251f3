"""Dividing the speech into segments that match a face, match none, or run over still lips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Literal

import numpy as np

from forensix.dsp.runs import find_runs
from forensix.utils.arrays import FloatArray
from forensix_dubbing.analyzers.synchrony.calibration import (
    OFFSET_LOG_PRIOR,
    Calibration,
    build_local_prior,
)
from forensix_dubbing.analyzers.synchrony.matching import CELL_SECONDS, OFFSETS_SECONDS
from forensix_dubbing.analyzers.synchrony.score_grid import NO_SPEAKER, ScoreGrid
from forensix_dubbing.analyzers.synchrony.viterbi import decode_speakers
from forensix_dubbing.features.faces.readability import Defect
from forensix_dubbing.features.time_series import IndexArray, split_at_changes

type SegmentKind = Literal["matched", "dubbed", "voice_over", "undecided"]

MIN_SEGMENT_SECONDS = 1.5  # of speech in a dubbed segment or a voice-over
_MIN_INTERRUPTION_SECONDS = 2.0  # of a face that matches elsewhere: less may be an interjection
_MAX_MASKED_SECONDS, _MAX_NOISE_MASKED_SECONDS = 12.0, 4.5  # by another voice, and by music
MIN_DOUBT_LOG10_LR = 0.3  # a segment with this much evidence for dubbing withholds `matched`
_MIN_DUBBED_LOG10_LR, _MAX_MATCHED_LOG10_LR = 1.0, -0.7
_MIN_CHANCE_LOG10_LR = -2.0  # a match up to this strength can arise by chance
_MIN_MOVEMENT = 2.2  # landmarks on still lips jitter by 1 to 2
# Lips that move less than this, or than this fraction of their matched speech, may be listening.
_MIN_TALKING_MOVEMENT, _MIN_TALKING_FRACTION = 4.0, 0.5
_MIN_CLARITY, _MIN_WEIGHTED_CLARITY, _MIN_TALKING_CLARITY = 0.5, 0.42, 0.7
_MIN_READABLE_FRACTION = 0.6  # of a dubbed segment's cells
_MIN_KNOWN_OFFSET_SECONDS = 6.0  # of matched speech, to show that a face keeps one offset
_MAX_PAUSE_CELLS = 12


@dataclass(frozen=True)
class Segment:
    kind: SegmentKind
    cells: IndexArray
    """Sorted positions on the video's timeline."""
    speech_seconds: float
    face_indices: list[int]
    movement: float = 0.0
    log10_lr: float = 0.0
    """For dubbing, not yet clipped."""
    offset_seconds: float | None = None
    """By how much the audio is late, if it matches."""
    level: float = 0.0
    """The mean score above chance at that offset."""
    curve: FloatArray | None = None
    """The mean score at each of OFFSETS_SECONDS."""
    defect: Defect = Defect.NONE
    """Why a mismatch is no evidence here."""
    bounds: tuple[float, float] | None = None
    """The estimated start and end in seconds, which replace those of the cells."""

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The (start, end) times in seconds, without long pauses."""
        parts = np.split(self.cells, np.flatnonzero(np.diff(self.cells) > _MAX_PAUSE_CELLS) + 1)
        edges = np.array([(part[0], part[-1] + 1) for part in parts]) * CELL_SECONDS
        if self.bounds:
            edges = edges.clip(*self.bounds)
            edges[0, 0], edges[-1, 1] = self.bounds
            is_kept = np.diff(edges)[:, 0] > CELL_SECONDS / 2
            edges = edges[is_kept] if is_kept.any() else edges
        return [(start, end) for start, end in edges.clip(min=0).round(2).tolist()]


def segment_speech(grid: ScoreGrid, calibration: Calibration) -> list[Segment]:
    """Return the segments in order of time."""
    is_moving = grid.movement >= _MIN_MOVEMENT
    is_still = np.asarray(~is_moving.any(axis=1))
    rows = np.flatnonzero(~is_still)
    slots, offsets = decode_speakers(grid, rows, is_moving, calibration)
    scorer = _SegmentScorer(grid, calibration, float(grid.speech_seconds[rows].sum()))
    runs = split_at_changes(np.where(slots == NO_SPEAKER, NO_SPEAKER, offsets))
    segments = [scorer.score_path(rows[r], slots[r]) for r in runs if slots[r.start] != NO_SPEAKER]
    matched = [segment for segment in segments if segment.kind == "matched"]
    unmatched_runs = [run for run in runs if slots[run.start] == NO_SPEAKER]
    if segments and scorer.is_chance_match(rows, matched):
        segments, matched, unmatched_runs = [], [], [slice(None)]
    for run in unmatched_runs:
        segment = scorer.classify_unmatched(rows[run], matched)
        if segment.kind == "voice_over":
            is_still[rows[run]] = True
        else:
            segments.append(segment)
    for run in starmap(slice, find_runs(is_still)):
        segment = _build_segment("voice_over", grid, np.r_[run], grid.face_index[run])
        if grid.has_covered_mouth[run].mean() > 0.5:
            segment = replace(segment, kind="undecided", defect=Defect.COVERED_MOUTH)
        if segment.speech_seconds >= MIN_SEGMENT_SECONDS:
            segments.append(segment)
    return sorted(segments, key=lambda segment: int(segment.cells[0]))


def sum_speech_seconds(segments: Sequence[Segment], *kinds: SegmentKind) -> float:
    return sum(segment.speech_seconds for segment in segments if segment.kind in kinds)


@dataclass(frozen=True)
class _SegmentScorer:
    grid: ScoreGrid
    calibration: Calibration
    examined_seconds: float

    def score_path(
        self, rows: IndexArray, slots: IndexArray, log_prior: FloatArray = OFFSET_LOG_PRIOR
    ) -> Segment:
        """Score one slot in each of these grid rows, over all offsets."""
        grid, calibration = self.grid, self.calibration
        segment = _build_segment("undecided", grid, rows, grid.face_index[rows, slots])
        pooled = grid.scores[rows, slots].pool_cells()
        log10_lr = float(calibration.compute_log10_lr(pooled, log_prior))
        # The segment was selected for its score, so correct for the number of candidates.
        correction = np.log10(self.examined_seconds / segment.speech_seconds)
        log10_lr = float(np.sign(log10_lr) * max(abs(log10_lr) - correction, 0))
        if segment.speech_seconds < MIN_SEGMENT_SECONDS:
            log10_lr = min(log10_lr, 0.0)
        mean_scores = pooled.totals / np.maximum(pooled.seconds, segment.speech_seconds / 2)
        segment = replace(
            segment,
            movement=float(np.median(grid.movement[rows, slots])),
            log10_lr=log10_lr,
            curve=mean_scores - calibration.chance_mean,
        )
        if log10_lr > _MAX_MATCHED_LOG10_LR:
            return segment
        offset_index = (calibration.compute_log_odds(pooled) + log_prior).argmax()
        level = pooled.totals[offset_index] / pooled.seconds[offset_index] - calibration.chance_mean
        offset_seconds = float(OFFSETS_SECONDS[offset_index])
        return replace(segment, kind="matched", offset_seconds=offset_seconds, level=float(level))

    def is_chance_match(self, rows: IndexArray, matched: Sequence[Segment]) -> bool:
        """Test whether `matched` is a weak minority of `rows`, which as a whole are dubbed."""
        return (
            sum(segment.log10_lr for segment in matched) > _MIN_CHANCE_LOG10_LR
            and 2 * sum_speech_seconds(matched, "matched") < self.examined_seconds
            and self.classify_unmatched(rows, []).kind == "dubbed"
        )

    def classify_unmatched(self, rows: IndexArray, matched: Sequence[Segment]) -> Segment:
        """Test each face, at the offset that it has in the `matched` segments if it has one."""
        active_slots = self.grid.movement[rows].argmax(axis=1)
        faces = set(self.grid.face_index[rows, active_slots].tolist())
        own = [segment for segment in matched if faces.intersection(segment.face_indices)]
        log_prior = OFFSET_LOG_PRIOR
        is_offset_known = sum_speech_seconds(own, "matched") >= _MIN_KNOWN_OFFSET_SECONDS
        if is_offset_known and faces <= {face for segment in own for face in segment.face_indices}:
            log_prior = build_local_prior([segment.offset_seconds or 0.0 for segment in own])
        active = self.score_path(rows, active_slots, log_prior)
        by_slot = (
            self.score_path(rows, np.full(len(rows), slot), log_prior)
            for slot in np.unique(active_slots)
        )
        best = min([active, *(s for s in by_slot if s.movement)], key=lambda s: s.log10_lr)
        if best.kind == "matched":
            return best
        usual_movement = min((segment.movement for segment in own), default=0.0)
        min_movement = max(_MIN_TALKING_MOVEMENT, _MIN_TALKING_FRACTION * usual_movement)
        clarity = self.grid.clarity[rows, active_slots].mean()
        resembles_speech = self.grid.is_weighted and clarity >= _MIN_TALKING_CLARITY
        if active.movement < min_movement and not resembles_speech:
            return replace(best, kind="voice_over")
        segment = self._weigh_mismatch(best, rows, active_slots, log_prior)
        if not own or segment.kind != "dubbed":
            return segment
        withheld = replace(segment, kind="undecided", log10_lr=MIN_DOUBT_LOG10_LR)
        if self._has_interference(rows, own):
            return replace(withheld, defect=Defect.DEGRADED_AUDIO)
        return withheld if segment.speech_seconds < _MIN_INTERRUPTION_SECONDS else segment

    def _has_interference(self, rows: IndexArray, own: Sequence[Segment]) -> bool:
        """Test for a singer or a second voice, which can mask the speaker for seconds at a time.

        It weakens the face's matches, `own`, or fills the gaps between syllables in `rows`.
        """
        level = np.average([s.level for s in own], weights=[s.speech_seconds for s in own])
        is_weak = level < self.calibration.match_mean - self.calibration.match_deviation
        seconds = self.grid.speech_seconds[rows].sum()
        if self.grid.is_weighted and is_weak:
            return bool(seconds < _MAX_MASKED_SECONDS)
        return bool(self.grid.is_noisy[rows].mean() > 0.5 and seconds < _MAX_NOISE_MASKED_SECONDS)

    def _weigh_mismatch(
        self, segment: Segment, rows: IndexArray, slots: IndexArray, log_prior: FloatArray
    ) -> Segment:
        """Count only cells without defects as evidence for dubbing."""
        defects = self.grid.defects[rows, slots]
        # A covered face may be the speaker, however little it appears to move.
        defects[self.grid.has_covered_mouth[rows]] = Defect.COVERED_MOUTH
        is_readable = defects == Defect.NONE
        rows, slots = rows[is_readable], slots[is_readable]
        min_clarity = _MIN_WEIGHTED_CLARITY if self.grid.is_weighted else _MIN_CLARITY
        if is_readable.mean() < _MIN_READABLE_FRACTION:
            defect = Defect(int(np.bincount(defects[~is_readable]).argmax()))
        elif self.grid.clarity[rows, slots].mean() < min_clarity:
            defect = Defect.BLURRED_LIPS
        else:
            log10_lr = min(segment.log10_lr, self.score_path(rows, slots, log_prior).log10_lr)
            is_dubbed = log10_lr >= _MIN_DUBBED_LOG10_LR
            return replace(segment, kind="dubbed" if is_dubbed else "undecided", log10_lr=log10_lr)
        return replace(segment, log10_lr=min(segment.log10_lr, 0.0), defect=defect)


def _build_segment(
    kind: SegmentKind, grid: ScoreGrid, rows: IndexArray, face_indices: IndexArray
) -> Segment:
    speech_seconds = round(float(grid.speech_seconds[rows].sum()), 2)
    faces = np.setdiff1d(face_indices, [NO_SPEAKER]).tolist()
    return Segment(kind, grid.cells[rows], speech_seconds, faces)
