"""Scores of lips against a voice, in cells of 0.2 s and at every offset."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from forensix.utils.arrays import Array, FloatArray
from forensix_dubbing.features.time_series import STEP_RATE_HZ, BoolArray, slice_padded
from forensix_dubbing.kernels.reference import correlate_cells

CELL_STEPS = 10
CELL_SECONDS = CELL_STEPS / STEP_RATE_HZ
MAX_OFFSET_STEPS = 3 * STEP_RATE_HZ
OFFSETS_SECONDS = np.arange(-MAX_OFFSET_STEPS, MAX_OFFSET_STEPS + 1) / STEP_RATE_HZ
"""Positive where the audio is late."""


class Matcher(Protocol):
    @property
    def max_search_steps(self) -> int:
        """The largest offset that is affordable in a search of the whole file."""

    @property
    def is_weighted(self) -> bool:
        """Whether `get_weights` measures how much the features resemble speech, or only masks."""

    def project_lips(self, lips: FloatArray) -> FloatArray:
        """Reduce (steps, features) to what `score_cells` needs, while the file is decoded."""

    def project_voice(self, voice: FloatArray) -> FloatArray: ...

    def get_weights(self, features: FloatArray) -> FloatArray:
        """Return how many ordinary time steps each step of projected `features` is worth."""

    def score_cells(self, voice: FloatArray, lips: FloatArray, seconds: FloatArray) -> FloatArray:
        """Return mean scores times the `seconds` compared, shaped as by `correlate_cells`."""


@dataclass(frozen=True)
class MatchScores:
    """Two arrays of one shape: cells on the first axis, offsets on the last."""

    totals: FloatArray
    """The mean score times `seconds`."""
    seconds: FloatArray
    """The duration of speech that was compared with lips, times the weights of both."""

    def __getitem__(self, index: slice | Array | tuple[Array, Array]) -> MatchScores:
        return MatchScores(self.totals[index], self.seconds[index])

    def pool_cells(self) -> MatchScores:
        return MatchScores(self.totals.sum(axis=0), self.seconds.sum(axis=0))


def score_offsets(
    matcher: Matcher,
    voice: FloatArray,
    is_speech: BoolArray,
    lips: FloatArray,
    lips_start: int,
    offset_range: tuple[int, int] = (-MAX_OFFSET_STEPS, MAX_OFFSET_STEPS),
) -> MatchScores:
    """Score whole cells of `voice` against `lips`, which begin `lips_start` steps after it.

    `offset_range` is in steps, inclusive. Steps at which `lips` is all zero are not compared.
    """
    min_offset, max_offset = offset_range
    lips = slice_padded(lips, -max_offset - lips_start, len(voice) - min_offset - lips_start)
    voice = voice * is_speech[:, None]
    voice_weights, lip_weights = (matcher.get_weights(each)[:, None] for each in (voice, lips))
    seconds = correlate_cells(voice_weights, lip_weights, CELL_STEPS) / STEP_RATE_HZ
    totals = matcher.score_cells(voice, lips, seconds)
    return MatchScores(totals[:, ::-1], seconds[:, ::-1])
