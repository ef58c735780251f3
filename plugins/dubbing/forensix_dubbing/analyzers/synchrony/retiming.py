"""Searching for a clock rate and an offset, over the whole file, at which the voice matches.

Under a clock error the best offset of each cell lies on a straight line, so the search is a Radon
transform of the (cells, offsets) scores.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.utils.arrays import FloatArray
from forensix_dubbing.analyzers.synchrony.calibration import Calibration
from forensix_dubbing.analyzers.synchrony.matching import (
    CELL_STEPS,
    Matcher,
    MatchScores,
    score_offsets,
)
from forensix_dubbing.features.recording import Recording
from forensix_dubbing.features.speech.chunks import SpeechChunk, slice_speech
from forensix_dubbing.features.time_series import STEP_RATE_HZ, IndexArray

_MAX_DRIFT = 0.21  # covers 25 against 30 frames a second
_WINDOW_STEPS = 12 * STEP_RATE_HZ
_COARSE_ERROR_STEPS, _FINE_ERROR_STEPS = 3.0, 1.0  # between adjacent rates, across the window
_MAX_INITIAL_OFFSET_STEPS = 10
_WINDOW_GROWTH = 4
_FINE_RANGE_STEPS = 25
_FINE_RATE_COUNT = 41
# By how much a wandering offset changes from one cell to the next.
_WALK_MOVES_STEPS, _WALK_TRENDS_STEPS, _WALK_SIGMA_STEPS = np.arange(-6, 7), (-1, 0, 1), 1.3
_MIN_DRIFT_LOG_ODDS = 5.0  # against the best constant offset


@dataclass(frozen=True)
class TimeWarp:
    """Audio step n belongs to video step `speed * n - offset_steps`."""

    speed: float = 1.0
    """Above 1 where the audio plays faster than the video."""
    offset_steps: float = 0.0

    def retime_speech(self, chunks: list[SpeechChunk]) -> list[SpeechChunk]:
        """Move the speech to the video's timeline, by nearest-neighbour resampling."""
        retimed = []
        for chunk in chunks:
            edges = chunk["start_step"] + np.array([0, len(chunk["is_speech"])])
            start, stop = np.rint(self.speed * edges - self.offset_steps).astype(int).tolist()
            source = (np.arange(start, stop) + self.offset_steps) / self.speed - edges[0]
            indices = np.rint(source).astype(int).clip(0, len(chunk["is_speech"]) - 1)
            moved = chunk.copy()
            moved["start_step"], moved["is_speech"] = start, chunk["is_speech"][indices]
            moved["voice"] = None if chunk["voice"] is None else chunk["voice"][indices]
            retimed.append(moved)
        return retimed

    def get_offset_seconds(self, video_seconds: float) -> float:
        """Return by how much the audio that belongs to this video time is late."""
        return (video_seconds + self.offset_steps / STEP_RATE_HZ) / self.speed - video_seconds

    def compose_with(self, residual: TimeWarp) -> TimeWarp:
        offset_steps = residual.speed * self.offset_steps + residual.offset_steps
        return TimeWarp(residual.speed * self.speed, offset_steps)


@dataclass(frozen=True)
class WarpSearch:
    recording: Recording
    matcher: Matcher
    calibration: Calibration

    def find_warp(self, cells: IndexArray) -> tuple[TimeWarp, float]:
        """Search with up to 12 s of speech around the median of `cells`, which are sorted.

        Returns the best warp, and the log odds that any warp matches. Half of the prior lies on
        equal clock rates, and half on warps that are synchronous at the start of the file.
        """
        start, stop = _select_window(cells, _WINDOW_STEPS)
        drift_step = _COARSE_ERROR_STEPS / (stop - start)
        count = int(_MAX_DRIFT / drift_step)
        drifts = np.arange(-count, count + 1) * drift_step
        offsets, centre = self._list_offsets(start, stop), (start + stop) / 2
        scores = self._score_lines(self.recording["speech"], start, stop, drifts, offsets)
        if not scores.seconds.any():
            return TimeWarp(), -np.inf
        log_odds = self.calibration.adapt_noise(scores).compute_log_odds(scores)
        is_synchronous = np.abs(np.add.outer(drifts * centre, offsets)) <= _MAX_INITIAL_OFFSET_STEPS
        offset_prior = 1 / len(offsets) + is_synchronous / (2 * _MAX_INITIAL_OFFSET_STEPS + 1)
        drift_prior = 1 / len(drifts) + (drifts == 0)
        peak = log_odds.max()
        odds = drift_prior / 2 @ (np.exp(log_odds - peak) * offset_prior / 2).sum(axis=1)
        warp = _select_warp(log_odds, drifts, offsets, centre, _MIN_DRIFT_LOG_ODDS)
        return warp, float(peak + np.log(odds))

    def refine_warp(self, warp: TimeWarp, cells: IndexArray, extent: IndexArray) -> TimeWarp:
        """Refine the result of `find_warp(cells)` on windows that grow to cover cells `extent`."""
        centre, length = np.mean(_select_window(cells, _WINDOW_STEPS)), _WINDOW_STEPS
        first, last = extent[0] * CELL_STEPS, (extent[-1] + 1) * CELL_STEPS
        while True:
            length *= _WINDOW_GROWTH
            edges = np.clip([centre - length / 2, centre + length / 2], first, last)
            start, stop = np.rint(warp.speed * edges - warp.offset_steps).astype(int).tolist()
            stop += (start - stop) % CELL_STEPS
            indices = np.arange(_FINE_RATE_COUNT) - _FINE_RATE_COUNT // 2
            drifts = indices * _FINE_ERROR_STEPS / (stop - start)
            speech = warp.retime_speech(self.recording["speech"])
            offsets = np.arange(-_FINE_RANGE_STEPS, _FINE_RANGE_STEPS + 1)
            scores = self._score_lines(speech, start, stop, drifts, offsets)
            log_odds = self.calibration.compute_log_odds(scores)
            # A warp without drift keeps its speed of exactly 1 unless the evidence is strong.
            margin = _MIN_DRIFT_LOG_ODDS if warp.speed == 1 else 0.0
            residual = _select_warp(log_odds, drifts, offsets, (start + stop) / 2, margin)
            warp = warp.compose_with(residual)
            if edges[0] == first and edges[1] == last:
                return warp

    def score_displacement(self, cells: IndexArray) -> float:
        """Return the log odds that `cells` match under a warp or under a wandering offset."""
        return max(self._score_wandering_offset(cells), self.find_warp(cells)[1])

    def _score_wandering_offset(self, cells: IndexArray) -> float:
        """Return the log odds of a match whose offset is a random walk, as after lost frames.

        This is the forward algorithm on the window of `find_warp`, averaged over the walk's trend.
        """
        start, stop = _select_window(cells, _WINDOW_STEPS)
        offsets = self._list_offsets(start, stop)
        scores = self._score_cells(self.recording["speech"], start, stop, offsets)
        if not scores.seconds.any():
            return -np.inf
        calibration = self.calibration.adapt_noise(scores.pool_cells())
        odds = np.exp(calibration.compute_cell_log_odds(scores), dtype=float)
        is_near = np.abs(offsets) <= _MAX_INITIAL_OFFSET_STEPS + _MAX_DRIFT * abs(start)
        prior = (1 / len(offsets) + is_near / max(int(is_near.sum()), 1)) / 2
        totals = []
        for trend in _WALK_TRENDS_STEPS:
            kernel = np.exp(-0.5 * ((_WALK_MOVES_STEPS - trend) / _WALK_SIGMA_STEPS) ** 2)
            forward = prior
            for cell_odds in odds:
                forward = np.convolve(forward * cell_odds, kernel / kernel.sum(), "same")
            totals.append(forward.sum())
        return float(np.log(np.mean(totals)))

    def _list_offsets(self, start: int, stop: int) -> IndexArray:
        """Return every offset at which audio steps [start, stop) meet any lips."""
        lips_start, lips = self._active_lips
        limit = self.matcher.max_search_steps
        first, last = max(start - lips_start - len(lips), -limit), min(stop - lips_start, limit)
        return np.arange(first, last + 1)

    def _score_cells(
        self, speech: list[SpeechChunk], start: int, stop: int, offsets: IndexArray
    ) -> MatchScores:
        """Return (cells, offsets) scores of steps [start, stop), for consecutive `offsets`."""
        window = slice_speech(speech, start, stop)
        if window is None or not len(offsets):
            return MatchScores(*np.zeros((2, (stop - start) // CELL_STEPS, len(offsets))))
        is_speech, voice = window
        lips_start, lips = self._active_lips
        offset_range = int(offsets[0]), int(offsets[-1])
        return score_offsets(self.matcher, voice, is_speech, lips, lips_start - start, offset_range)

    def _score_lines(
        self,
        speech: list[SpeechChunk],
        start: int,
        stop: int,
        drifts: FloatArray,
        offsets: IndexArray,
    ) -> MatchScores:
        """Return pooled (drifts, offsets) scores of the speech in steps [start, stop).

        `offsets` are consecutive steps, and hold at the centre of the window.
        """
        if not len(offsets):
            return MatchScores(*np.zeros((2, len(drifts), 0)))
        cell_centres = np.arange(start, stop, CELL_STEPS) + (CELL_STEPS - start - stop) / 2
        shifts = np.rint(-np.outer(drifts, cell_centres)).astype(int)
        reach = int(np.abs(shifts).max())
        padded_offsets = np.arange(offsets[0] - reach, offsets[-1] + reach + 1)
        scores = self._score_cells(speech, start, stop, padded_offsets)
        return MatchScores(
            _sum_lines(scores.totals, shifts + reach, len(offsets)),
            _sum_lines(scores.seconds, shifts + reach, len(offsets)),
        )

    @cached_property
    def _active_lips(self) -> tuple[int, FloatArray]:
        """The first step and the features of the lips that move most at each step."""
        faces = self.recording["faces"]
        start = min(face["start_step"] for face in faces)
        length = max(face["start_step"] + len(face["lips"]) for face in faces) - start
        lips = np.zeros((length, faces[0]["lips"].shape[1]), np.float32)
        movement = np.full(length, -1, np.float32)
        for face in faces:
            steps = face["start_step"] - start + np.arange(len(face["lips"]))
            is_greater = face["movement"] > movement[steps]
            lips[steps[is_greater]] = face["lips"][is_greater]
            movement[steps[is_greater]] = face["movement"][is_greater]
        return start, lips


def _select_warp(
    log_odds: FloatArray, drifts: FloatArray, offsets: IndexArray, centre: float, margin: float
) -> TimeWarp:
    """Return the best of (drifts, offsets) at step `centre`. A drift must win by `margin`."""
    penalized = log_odds - margin * (drifts != 0)[:, None]
    drift_index, offset_index = divmod(int(penalized.argmax()), len(offsets))
    drift = float(drifts[drift_index])
    return TimeWarp(1 + drift, float(offsets[offset_index] + drift * centre))


def _select_window(cells: IndexArray, max_steps: int) -> tuple[int, int]:
    """Return a (start, stop) in steps, of whole cells, around the median of `cells`."""
    length = min(max_steps // CELL_STEPS, int(cells[-1] - cells[0]) + 1)
    start = int(np.clip(cells[len(cells) // 2] - length // 2, cells[0], cells[-1] + 1 - length))
    return start * CELL_STEPS, (start + length) * CELL_STEPS


def _sum_lines(values: FloatArray, first_columns: IndexArray, width: int) -> FloatArray:
    """Return (lines, width) sums of the rows of `values`, each from `first_columns[line, row]`."""
    windows = sliding_window_view(np.ascontiguousarray(values), width, axis=1)
    rows = np.arange(len(values))
    return np.array([windows[rows, columns].sum(axis=0) for columns in first_columns])
