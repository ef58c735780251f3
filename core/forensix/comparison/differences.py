"""The edits that turn A into B, derived from their alignment."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from forensix.comparison.alignment import SYNC_TOLERANCE_SECONDS, Segment, map_times
from forensix.comparison.content import SharedContent
from forensix.comparison.descriptors import AUDIO_RATE_HZ, Descriptor
from forensix.comparison.results import Difference, DifferenceKind, Stream
from forensix.utils.arrays import FloatArray

type Interval = tuple[float, float]

_MIN_CUT_SECONDS = 0.15
_MIN_END_SECONDS = 0.45  # encoders pad and trim the ends of a stream by less
_MAX_TRANSITION_SECONDS = 0.35  # the steps that straddle a cut match neither side
_MIN_MISMATCH_SECONDS = 0.5
_MIN_SPEED_CHANGE = 0.02
_SILENT_POWER = 1e-6  # -60 dBFS
_SILENT_POWER_RATIO = 1e-3  # of the track's mean power
_MUTED_POWER_RATIO = 1e-2  # of the power in A


def list_differences(a: Descriptor, b: Descriptor, content: SharedContent) -> list[Difference]:
    """Return the differences in the order of A's timeline.

    Cuts follow from the video's alignment if there is one, and the audio is checked against it.
    """
    matcher = content.video_matcher if content.video else content.audio_matcher
    assert matcher
    stream: Stream = "video" if content.video else "audio"
    segments = _join_segments(content.video or content.audio)
    differences = [
        *_list_gaps(segments, matcher.a.duration, matcher.b.duration, stream),
        *_list_moves(segments, stream),
        *_list_speed_changes(segments, stream),
    ]
    for segment in segments:
        if content.video:
            differences += _list_audio_changes(a.audio, b.audio, segment, content.audio)
        elif a.video and b.video:
            differences.append(_build_difference("replaced", "video", segment))
    return sorted(differences, key=lambda difference: (difference.start, difference.end))


def _join_segments(segments: Sequence[Segment]) -> list[Segment]:
    """Merge segments that continue each other, and close the brief gaps at cuts."""
    joined = list(segments[:1])
    for segment in segments[1:]:
        last = joined.pop()
        gap_b, gap_a = segment.start - last.end, segment.range_a[0] - last.range_a[1]
        continuation = replace(segment, time_map=last.time_map)
        error = np.abs(np.subtract(segment.range_a, continuation.range_a)).max()
        if error < _MIN_CUT_SECONDS and gap_b < _MIN_MISMATCH_SECONDS:
            joined.append(replace(last, end=segment.end))
        elif (gap := min(gap_b, abs(gap_a))) < _MAX_TRANSITION_SECONDS:
            joined.append(replace(last, end=last.end + gap / 2))
            joined.append(replace(segment, start=segment.start - gap / 2))
        else:
            joined += [last, segment]
    return joined


def _list_gaps(
    segments: Sequence[Segment], duration_a: float, duration_b: float, stream: Stream
) -> Iterator[Difference]:
    """Yield what only A has (removed), what only B has (inserted), or both at once (replaced)."""
    gaps_a = _find_gaps((segment.range_a for segment in segments), duration_a)
    for start, end in _find_gaps(((s.start, s.end) for s in segments), duration_b):
        neighbor = next((s for s in reversed(segments) if s.end <= start), segments[0])
        gap = Segment(start, end, neighbor.time_map)
        if equal := [g for g in gaps_a if np.allclose(g, gap.range_a, 0, _MAX_TRANSITION_SECONDS)]:
            gaps_a.remove(equal[0])
            if gap.duration >= _MIN_MISMATCH_SECONDS:
                yield _build_difference("replaced", stream, gap)
        else:
            time = neighbor.range_a[neighbor.end <= start]
            yield Difference.from_ranges("inserted", stream, (time, time), (start, end))
    for start, end in gaps_a:
        neighbor = min(segments, key=lambda s: abs(s.range_a[1] - start) if start else s.range_a[0])
        time = neighbor.end if start else neighbor.start
        yield Difference.from_ranges("removed", stream, (start, end), (time, time))


def _find_gaps(intervals: Iterable[Interval], duration: float) -> list[Interval]:
    """Return the parts of 0 to `duration` that `intervals` leave uncovered, if long enough."""
    gaps, position = [], 0.0
    for start, end in [*sorted(intervals), (duration, duration)]:
        is_at_end = position == 0 or start >= duration
        if start - position >= (_MIN_END_SECONDS if is_at_end else _MIN_CUT_SECONDS):
            gaps.append((position, start))
        position = max(position, end)
    return gaps


def _list_moves(segments: Sequence[Segment], stream: Stream) -> Iterator[Difference]:
    """Yield the segments outside the longest subsequence that keeps A's order."""
    chains: list[list[Segment]] = []
    for segment in segments:
        limit = segment.range_a[0] + _MAX_TRANSITION_SECONDS
        earlier = [chain for chain in chains if chain[-1].range_a[1] <= limit]
        chains.append([*max(earlier, key=_sum_durations, default=[]), segment])
    ordered = max(chains, key=_sum_durations)
    for segment in (segment for segment in segments if segment not in ordered):
        start, end = segment.range_a
        overlaps = [(max(start, s.range_a[0]), min(end, s.range_a[1])) for s in ordered]
        repeats = [(low, high) for low, high in overlaps if high - low > _MAX_TRANSITION_SECONDS]
        for low, high in repeats:
            times_b = segment.time_map.map_to_b(low), segment.time_map.map_to_b(high)
            yield Difference.from_ranges("repeated", stream, (low, high), times_b)
        if not repeats:
            yield _build_difference("reordered", stream, segment)


def _sum_durations(segments: Sequence[Segment]) -> float:
    return sum(segment.duration for segment in segments)


def _list_speed_changes(segments: Sequence[Segment], stream: Stream) -> Iterator[Difference]:
    for segment in segments:
        change = segment.time_map.speed - 1
        if abs(change) > max(_MIN_SPEED_CHANGE, _MIN_CUT_SECONDS / segment.duration):
            yield _build_difference("sped_up" if change > 0 else "slowed_down", stream, segment)


def _list_audio_changes(
    power_a: FloatArray | None, power_b: FloatArray | None, video: Segment, audio: Sequence[Segment]
) -> Iterator[Difference]:
    """Yield the parts of the `video` segment whose audio is not A's, or not at A's time."""
    times = np.arange(video.start + 0.5 / AUDIO_RATE_HZ, video.end, 1 / AUDIO_RATE_HZ)
    delays = video.time_map.map_to_a(times) - map_times(audio, times)
    states = np.select([np.isnan(delays), np.abs(delays) > SYNC_TOLERANCE_SECONDS], [1, 2], 0)
    end = video.start
    for state, run in groupby(states):
        start, end = end, min(end + len(list(run)) / AUDIO_RATE_HZ, video.end)
        part = Segment(start, end, video.time_map)
        if not state or part.duration < _MIN_MISMATCH_SECONDS:
            continue
        if _is_audible(power_b, (start, end)):
            yield _build_difference("revoiced" if state == 1 else "audio_shifted", "audio", part)
        elif _is_audible(power_a, part.range_a) and _is_muted(power_a, power_b, part):
            yield _build_difference("muted", "audio", part)


def _compute_power(power: FloatArray | None, interval: Interval) -> float:
    """Return the mean power in `interval`; a track is silent outside its extent."""
    start, end = (max(round(time * AUDIO_RATE_HZ), 0) for time in interval)
    return 0.0 if power is None else float(power[start:end].sum()) / max(end - start, 1)


def _is_audible(power: FloatArray | None, interval: Interval) -> bool:
    mean_power = 0 if power is None else float(power.sum()) / len(power)
    return _compute_power(power, interval) > max(_SILENT_POWER, _SILENT_POWER_RATIO * mean_power)


def _is_muted(power_a: FloatArray | None, power_b: FloatArray | None, part: Segment) -> bool:
    """Return whether B is far quieter than A, and not merely on the other side of a threshold."""
    level_a = _compute_power(power_a, part.range_a)
    return _compute_power(power_b, (part.start, part.end)) < _MUTED_POWER_RATIO * level_a


def _build_difference(kind: DifferenceKind, stream: Stream, segment: Segment) -> Difference:
    times_b = segment.start, segment.end
    return Difference.from_ranges(kind, stream, segment.range_a, times_b, segment.time_map.speed)
