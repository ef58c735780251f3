"""Error rates against another speaker's voice, by the duration of speech."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from forensix.results import ErrorRate
from forensix.training import metrics
from forensix_dubbing.analyzers.synchrony.calibration import Calibration
from forensix_dubbing.analyzers.synchrony.matching import (
    CELL_SECONDS,
    CELL_STEPS,
    Matcher,
    MatchScores,
)
from forensix_dubbing.analyzers.synchrony.pairs import Pair, swap_lips

DURATIONS_SECONDS = (1, 2, 4)
_DURATION_TOLERANCE_SECONDS = 0.1
_SWAPS_PER_VOICE = 4


class TrialScore(NamedTuple):
    duration_seconds: int
    is_swapped: bool
    log10_lr: float


@dataclass
class Trials:
    """Pooled segments by duration, with the lips' own voice and with another."""

    genuine: dict[int, list[MatchScores]] = field(default_factory=lambda: defaultdict(list))
    swapped: dict[int, list[MatchScores]] = field(default_factory=lambda: defaultdict(list))

    def add_pairs(self, pairs: Sequence[Pair], matcher: Matcher) -> Trials:
        """Add genuine pairs that `matcher` has projected, and negatives made from them."""
        random = np.random.default_rng(0)
        negatives = [pair for _ in range(_SWAPS_PER_VOICE) for pair in swap_lips(pairs, random)]
        for segments, class_pairs in [(self.genuine, pairs), (self.swapped, negatives)]:
            for pair in class_pairs:
                scores = pair.compute_scores(matcher)
                for duration in DURATIONS_SECONDS:
                    segments[duration] += split_by_duration(scores, pair, duration)
        return self

    def compute_scores(self, calibration: Calibration) -> list[TrialScore]:
        return [
            TrialScore(duration, is_swapped, float(calibration.compute_log10_lr(segment)))
            for is_swapped, by_duration in [(False, self.genuine), (True, self.swapped)]
            for duration, segments in by_duration.items()
            for segment in segments
        ]


def compute_rates_by_duration(scores: Sequence[TrialScore], data: str) -> Iterator[ErrorRate]:
    """Yield the EER and AUC for each duration. `samples` counts the genuine segments."""
    for duration in DURATIONS_SECONDS:
        selected = [score for score in scores if score.duration_seconds == duration]
        labels = [score.is_swapped for score in selected]
        if len(set(labels)) == 2:
            for name, measure in [("EER", metrics.equal_error_rate), ("AUC", metrics.auc)]:
                value = round(measure(labels, [score.log10_lr for score in selected]), 4)
                yield ErrorRate(f"{name}, {duration} s of speech", value, labels.count(False), data)


def split_by_duration(
    scores: MatchScores, pair: Pair, duration_seconds: float
) -> Iterator[MatchScores]:
    """Yield consecutive pooled segments of `pair`, each with `duration_seconds` of speech."""
    start, total_seconds = 0, 0.0
    for cell, seconds in enumerate(
        pair.is_speech.reshape(-1, CELL_STEPS).mean(axis=1) * CELL_SECONDS
    ):
        total_seconds += seconds
        if total_seconds >= duration_seconds - _DURATION_TOLERANCE_SECONDS:
            yield scores[start : cell + 1].pool_cells()
            start, total_seconds = cell + 1, 0.0
