"""From the tracks of several frame grids to the segments of each, and the shifts between them."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter

import numpy as np

from forensix.utils.arrays import FloatArray

_POOL_STEPS = 4
_MIN_MEAN_SCORE = 0.15  # per step; half that of the faintest grid that is followed
_MIN_GRID_SCORE = 4.2  # standard score of a grid's best segment
_SWITCH_COST = 15.0  # summed standard scores
_MAX_CONTINUATION = 0.3  # a grid's mean score beyond a shift, relative to its own side
_MIN_SIDE_STEPS = 8
_MAX_LOCATION_WEIGHT = 1.0  # natural log ratio per standard score
_CONTRAST_WEIGHT = 1.4  # a contrast of two equal sides has this much more noise than one side
_STRONGER_WEIGHT = 0.8  # chance can yield two faint grids, so one must be stronger
_MIN_CLEAR_SCORE = 7.0  # standard score; chance rarely reaches it
_MIN_GAP_STEPS, _MAX_GAP_STEPS = 36, 360
_ONSET_WEIGHT, _ONSET_QUANTILE = 0.7, 0.25
_MAX_ONSET_CONTINUATION, _MIN_ONSET_POWER_RATIO = 0.1, 0.03
_LOCATION_QUANTILES = (0.05, 0.5, 0.95)


@dataclass(frozen=True)
class Segment:
    """The steps from `start` to `stop` follow the grid of row `track_index`."""

    track_index: int
    start: int
    stop: int
    score: float


@dataclass(frozen=True)
class Shift:
    before: Segment | None
    """None if the grid before it is not observable."""
    after: Segment
    steps: tuple[int, int, int]
    """The earliest, median and latest plausible position."""
    score: float
    """The standard score of the weaker grid: on its side, and against the other side."""


def find_segments(tracks: FloatArray) -> list[Segment]:
    """Assign each step of `tracks` (grids, steps) to one grid or none.

    The grids that chance proposed are eliminated, weakest first, as they would split the others.
    """
    tracks = tracks.copy()
    while segments := _decode_segments(tracks):
        scores = {
            each.track_index: each.score for each in sorted(segments, key=attrgetter("score"))
        }
        weakest = min(scores, key=scores.__getitem__)
        if scores[weakest] >= _MIN_GRID_SCORE:
            break
        tracks[weakest] = 0
    return segments


def _decode_segments(tracks: FloatArray) -> list[Segment]:
    """Run the Viterbi algorithm, and merge consecutive segments of one grid."""
    starts = np.arange(0, tracks.shape[1], _POOL_STEPS)
    gains = np.pad(np.add.reduceat(tracks - _MIN_MEAN_SCORE, starts, axis=1), ((0, 1), (0, 0)))
    states = np.arange(len(gains))
    totals, origins = np.where(states < len(tracks), -_SWITCH_COST / 2, 0), []
    for column in gains.T:
        switched = totals.max() - _SWITCH_COST
        origins.append(np.where(totals >= switched, states, totals.argmax()))
        totals = np.maximum(totals, switched) + column
    path = [int(totals.argmax())]
    for origin in origins[:0:-1]:
        path.append(int(origin[path[-1]]))
    assigned = [
        pair for pair in zip(path[::-1], starts.tolist(), strict=True) if pair[0] < len(tracks)
    ]
    segments = []
    for state, group in groupby(assigned, key=lambda pair: pair[0]):
        steps = [start for _, start in group]
        start, stop = steps[0], min(steps[-1] + _POOL_STEPS, tracks.shape[1])
        score = tracks[state, start:stop].sum() / (stop - start) ** 0.5
        segments.append(Segment(state, start, stop, float(score)))
    return segments


def find_shifts(tracks: FloatArray, segments: list[Segment]) -> list[Shift]:
    """Return the changes between consecutive `segments` whose grids exclude each other."""
    shifts = (_measure_shift(tracks, before, after) for before, after in pairwise(segments))
    return [shift for shift in shifts if shift]


def merge_onset(shifts: list[Shift], onset: Shift) -> list[Shift]:
    """Add `onset`, keeping only the best explanation of the start of its segment."""
    rivals = [each for each in shifts if each.after == onset.after]
    best = max([*rivals, onset], key=attrgetter("score"))
    return [best, *(each for each in shifts if each not in rivals)]


def list_gaps(segments: list[Segment], step_count: int) -> list[tuple[Segment, range]]:
    """Return the steps without a clear grid that adjoin each clear segment, if they are enough."""
    clear = [each for each in segments if each.score >= _MIN_CLEAR_SCORE]
    stops, starts = [0, *(each.stop for each in clear)], [*(e.start for e in clear), step_count]
    gaps = []
    for index, segment in enumerate(clear):
        before = range(stops[index], segment.start)[-_MAX_GAP_STEPS:]
        after = range(segment.stop, starts[index + 1])[:_MAX_GAP_STEPS]
        gaps += [(segment, gap) for gap in (before, after) if len(gap) >= _MIN_GAP_STEPS]
    return gaps


def find_onset(tracks: FloatArray, segments: list[Segment], powers: FloatArray) -> Shift | None:
    """Return the start of the first clear segment, as a shift from a grid that is not observable.

    Only one side is evidence, so the grid must be absent from audio of a similar level before
    it. `powers` has one value per step.
    """
    first = next((each for each in segments if each.score >= _MIN_CLEAR_SCORE), None)
    if first is None:
        return None
    track = tracks[first.track_index, : first.stop]
    split, earliest, latest = _locate_split(0 * track, track, 0, float(track[first.start :].mean()))
    absent, present = track[:split], track[split:]
    if min(len(absent), len(present)) < _MIN_GAP_STEPS:
        return None
    if _is_continued(present, absent, _MAX_ONSET_CONTINUATION):
        return None
    # Silence has no grid, so the level must not rise with the onset.
    sides = powers[:split][-_MAX_GAP_STEPS:], powers[split : first.stop][:_MAX_GAP_STEPS]
    before, after = (np.quantile(side, _ONSET_QUANTILE) for side in sides)
    if before <= _MIN_ONSET_POWER_RATIO * after:
        return None
    score = _ONSET_WEIGHT * _measure_contrast(present, absent)
    return Shift(None, first, (earliest, split, latest), score)


def _is_continued(own: FloatArray, other: FloatArray, max_fraction: float) -> bool:
    """Whether a grid with the scores `own` on its side of a shift is also on the `other` side."""
    return bool(other.mean() > max_fraction * own.mean() + len(other) ** -0.5)


def _measure_contrast(own: FloatArray, other: FloatArray) -> float:
    return float((own.mean() - other.mean()) / (1 / len(own) + 1 / len(other)) ** 0.5)


def _measure_shift(tracks: FloatArray, before: Segment, after: Segment) -> Shift | None:
    first, second = tracks[[before.track_index, after.track_index], before.start : after.stop]
    split, earliest, latest = _locate_split(
        first,
        second,
        float(first[: before.stop - before.start].mean()),
        float(second[after.start - before.start :].mean()),
    )
    scores = []
    for own, other in ((first[:split], first[split:]), (second[split:], second[:split])):
        if (
            len(own) < _MIN_SIDE_STEPS
            or not len(other)
            or _is_continued(own, other, _MAX_CONTINUATION)
        ):
            return None
        contrast = _CONTRAST_WEIGHT * _measure_contrast(own, other)
        scores.append(min(own.mean() * len(own) ** 0.5, contrast))
    steps = before.start + earliest, before.start + split, before.start + latest
    return Shift(before, after, steps, float(min(*scores, _STRONGER_WEIGHT * max(scores))))


def _locate_split(
    first: FloatArray, second: FloatArray, first_mean: float, second_mean: float
) -> tuple[int, int, int]:
    """Return the posterior median of the split, and its earliest and latest plausible value."""
    first_weight, second_weight = np.clip([first_mean, second_mean], 0, _MAX_LOCATION_WEIGHT)
    log_posterior = np.cumsum(
        first_weight * (first - first_weight / 2) - second_weight * (second - second_weight / 2)
    )
    cumulative = np.exp(log_posterior - log_posterior.max()).cumsum()
    earliest, median, latest = np.searchsorted(cumulative / cumulative[-1], _LOCATION_QUANTILES) + 1
    return int(median), int(earliest), int(latest)
