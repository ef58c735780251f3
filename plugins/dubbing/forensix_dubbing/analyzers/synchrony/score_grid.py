"""The scores of every visible face against the voice, cell by cell."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forensix.utils.arrays import FloatArray
from forensix_dubbing.analyzers.synchrony.matching import (
    CELL_STEPS,
    OFFSETS_SECONDS,
    Matcher,
    MatchScores,
    score_offsets,
)
from forensix_dubbing.features.faces.lips import FaceTrack
from forensix_dubbing.features.faces.readability import Defect
from forensix_dubbing.features.recording import Recording
from forensix_dubbing.features.speech.chunks import SpeechChunk, list_speech_steps, slice_speech
from forensix_dubbing.features.time_series import STEP_RATE_HZ, BoolArray, IndexArray, slice_padded

NO_SPEAKER = -1
_MIN_VISIBLE_CLARITY = 0.9
_MAX_ECHO_STRENGTH = 0.25  # speech without echo measures under 0.1
# Clear speech measures 5 to 12. A weighted matcher discounts moderate noise by itself.
_MIN_MODULATION_DB, _MIN_WEIGHTED_MODULATION_DB = 4.2, 3.2


@dataclass(frozen=True)
class ScoreGrid:
    """The cells with speech and a face. Tracks that are never visible together share a slot."""

    cells: IndexArray
    """(cells,) positions on the file's timeline."""
    speech_seconds: FloatArray
    """(cells,)."""
    face_index: IndexArray
    """(cells, slots) indices into `Recording.faces`, or NO_SPEAKER."""
    movement: FloatArray
    clarity: FloatArray
    """(cells, slots): 0 for noise, about 1 for lips that are read well."""
    defects: NDArray[np.int8]
    """(cells, slots) `Defect` codes of the video or the audio."""
    is_noisy: BoolArray
    """(cells,) whether other sound fills the gaps between syllables."""
    scores: MatchScores
    """(cells, slots, offsets)."""
    is_weighted: bool
    """Whether `clarity` also shows that the movement is speech."""

    @property
    def has_covered_mouth(self) -> BoolArray:
        """(cells,)."""
        return np.asarray((self.defects == Defect.COVERED_MOUTH).any(axis=1))


def build_score_grid(recording: Recording, matcher: Matcher) -> ScoreGrid:
    faces, chunks = recording["faces"], recording["speech"]
    spans = [
        (f["start_step"] // CELL_STEPS, -(-(f["start_step"] + len(f["lips"])) // CELL_STEPS))
        for f in faces
    ]
    slots = _assign_slots(spans)
    speech_steps = list_speech_steps(chunks)
    cells, step_counts = np.unique(speech_steps // CELL_STEPS, return_counts=True)
    has_face = np.isin(cells, np.concatenate([np.arange(*span) for span in spans]))
    cells, shape = cells[has_face], (int(has_face.sum()), max(slots) + 1)
    grid = ScoreGrid(
        cells,
        speech_seconds=(step_counts[has_face] / STEP_RATE_HZ).astype(np.float32),
        face_index=np.full(shape, NO_SPEAKER),
        movement=np.zeros(shape, np.float32),
        clarity=np.zeros(shape, np.float32),
        defects=np.zeros(shape, np.int8),
        is_noisy=_flag_cells(cells, (c for c in chunks if c["modulation_db"] < _MIN_MODULATION_DB)),
        scores=MatchScores(*np.zeros((2, *shape, len(OFFSETS_SECONDS)), np.float32)),
        is_weighted=matcher.is_weighted,
    )
    for index, (face, (first, stop), slot) in enumerate(zip(faces, spans, slots, strict=True)):
        if speech := slice_speech(chunks, first * CELL_STEPS, stop * CELL_STEPS):
            is_speech, voice = speech
            rows = np.flatnonzero((first <= cells) & (cells < stop))
            track_cells, lips_start = cells[rows] - first, face["start_step"] - first * CELL_STEPS
            scores = score_offsets(matcher, voice, is_speech, face["lips"], lips_start)[track_cells]
            grid.scores.totals[rows, slot] = scores.totals
            grid.scores.seconds[rows, slot] = scores.seconds
            grid.face_index[rows, slot] = index
            for target, series in [
                (grid.movement, face["movement"]),
                (grid.clarity, _get_clarity(face, matcher)),
                (grid.defects, face["defects"]),
            ]:
                padded = slice_padded(series, -lips_start, len(voice) - lips_start)
                target[rows, slot] = padded.reshape(-1, CELL_STEPS).max(axis=1)[track_cells]
    if matcher.is_weighted:  # a beard or a shadow, through which speech is plainly visible
        is_visible = (grid.defects == Defect.COVERED_MOUTH) & (grid.clarity >= _MIN_VISIBLE_CLARITY)
        grid.defects[is_visible] = Defect.NONE
    is_degraded = _flag_cells(cells, (chunk for chunk in chunks if _is_degraded(chunk, matcher)))
    grid.defects[is_degraded] = Defect.DEGRADED_AUDIO
    return grid


def _flag_cells(cells: IndexArray, chunks: Iterable[SpeechChunk]) -> BoolArray:
    """Flag the `cells` that hold speech of `chunks`."""
    return np.isin(cells, list_speech_steps(list(chunks)) // CELL_STEPS)


def _get_clarity(face: FaceTrack, matcher: Matcher) -> FloatArray:
    return np.sqrt(matcher.get_weights(face["lips"])) if matcher.is_weighted else face["clarity"]


def _is_degraded(chunk: SpeechChunk, matcher: Matcher) -> bool:
    min_modulation_db = _MIN_WEIGHTED_MODULATION_DB if matcher.is_weighted else _MIN_MODULATION_DB
    return chunk["modulation_db"] < min_modulation_db or chunk["echo_strength"] > _MAX_ECHO_STRENGTH


def _assign_slots(spans: Sequence[tuple[int, int]]) -> list[int]:
    """Give each (start, stop) span, in order of start, the first slot that is free."""
    slot_stops: dict[int, int] = {}
    slots = []
    for start, stop in spans:
        free_slots = (slot for slot, slot_stop in slot_stops.items() if slot_stop <= start)
        slots.append(next(free_slots, len(slot_stops)))
        slot_stops[slots[-1]] = stop
    return slots
