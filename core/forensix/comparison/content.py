"""Whether, and where, two files share video and audio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.comparison.alignment import (
    SYNC_TOLERANCE_SECONDS,
    Aligner,
    Segment,
    map_times,
    sample_times,
)
from forensix.comparison.descriptors import VIDEO_RATE_HZ, Descriptor, VideoDescriptor
from forensix.comparison.geometry import Transform, estimate_transform
from forensix.comparison.matching import AudioMatcher, TimeMap, VideoMatcher
from forensix.comparison.overlays import compute_overlay_mask

_MIN_EVIDENCE = 0.3  # excess correlation, integrated over seconds
_MIN_STILL_APPEARANCE = 0.95
_MAX_STILL_DISAGREEMENT = 0.6  # activity that does not correlate, throughout half a second
_STILL_RUN_LENGTH, _MAX_STILL_TIMES = 5, 2000
_MAX_TRIVIAL_DISTANCE = 0.012  # fraction of the frame
_TRIVIAL_TRANSFORM_WEIGHT = 1.03  # so that estimation error is not reported as a crop
_REFINEMENT_FRAME_COUNT = 5


@dataclass(frozen=True)
class SharedContent:
    """The matching segments of each stream, in B's order; none where a stream is unrelated."""

    video: list[Segment]
    audio: list[Segment]
    video_matcher: VideoMatcher | None
    audio_matcher: AudioMatcher | None
    """None unless both files have the stream."""


@dataclass(frozen=True)
class _VideoAlignment:
    matcher: VideoMatcher
    segments: list[Segment]
    score: float
    evidence: float


def find_shared_content(a: Descriptor, b: Descriptor) -> SharedContent:
    """Align the audio, then the video; each resolves the other's ambiguous passages."""
    audio_matcher, audio_aligner, audio = None, None, []
    if a.audio is not None and b.audio is not None:
        audio_matcher = AudioMatcher(a.audio, b.audio)
    if audio_matcher and audio_matcher.is_audible():
        audio_aligner = Aligner(audio_matcher)
        audio = _accept_audio(audio_aligner, [])
    if not (a.video and b.video):
        return SharedContent([], audio, None, audio_matcher)
    plain = _search_transforms(a.video, b.video, audio)
    masked = _align_without_overlays(a.video, b.video, plain, audio)
    if masked.evidence >= _MIN_EVIDENCE:
        video = masked.segments
    elif audio:
        video = _select_synchronous(masked.segments, audio)
    elif audio_aligner:
        video = []  # other audio with a similar view is another take
    else:
        video = [each for each in plain.segments if _is_same_still_image(plain.matcher, each)]
    if audio_aligner and video:
        audio = _accept_audio(audio_aligner, video)
    return SharedContent(video, audio, plain.matcher, audio_matcher)


def _accept_audio(aligner: Aligner, video: list[Segment]) -> list[Segment]:
    segments = aligner.find_segments(video)
    if aligner.compute_evidence(segments) >= _MIN_EVIDENCE:
        return segments
    return _select_synchronous(segments, video)


def _select_synchronous(segments: Sequence[Segment], guide: Sequence[Segment]) -> list[Segment]:
    """Return the segments of which most of the duration is aligned as in `guide`."""
    selected = []
    for segment in segments:
        times = np.linspace(segment.start, segment.end, endpoint=False)
        errors = np.abs(segment.time_map.map_to_a(times) - map_times(guide, times))
        if np.mean(errors < SYNC_TOLERANCE_SECONDS) > 0.5:
            selected.append(segment)
    return selected


def _is_same_still_image(matcher: VideoMatcher, segment: Segment) -> bool:
    """Return whether `segment` shows one detailed image, in which nothing moves differently."""
    _, times = sample_times([segment], VIDEO_RATE_HZ, _MAX_STILL_TIMES)
    if (
        len(times) < _STILL_RUN_LENGTH
        or segment.duration < min(matcher.a.duration, matcher.b.duration) / 2
    ):
        return False
    disagreement = -matcher.compute_agreement(segment.time_map, times).compute_excess(1)
    runs = sliding_window_view(disagreement, _STILL_RUN_LENGTH)
    return bool(
        runs.min(axis=1).max() < _MAX_STILL_DISAGREEMENT
        and np.median(matcher.compute_appearance(segment.time_map, times)) >= _MIN_STILL_APPEARANCE
        and matcher.has_texture(times)
    )


def _align_video(
    matcher: VideoMatcher, hints: list[Segment], audio: list[Segment]
) -> _VideoAlignment:
    aligner = Aligner(matcher, [*hints, *audio])
    segments = aligner.find_segments(audio)
    score, evidence = aligner.compute_score(segments), aligner.compute_evidence(segments)
    return _VideoAlignment(matcher, segments, score, evidence)


def _search_transforms(
    a: VideoDescriptor, b: VideoDescriptor, audio: list[Segment]
) -> _VideoAlignment:
    """Return the best alignment under the estimated transform and the trivial ones."""

    def align_under(transform: Transform) -> _VideoAlignment:
        return _align_video(VideoMatcher(a.thumbnails, b.thumbnails, transform), [], audio)

    estimate = estimate_transform(a.keypoints, b.keypoints)
    mirrorings = [estimate.is_mirrored] if estimate else [False, True]
    trivial = [Transform.create_identity(is_mirrored=flag) for flag in mirrorings]
    alignments = []
    if estimate and estimate.compute_distance(trivial[0]) > _MAX_TRIVIAL_DISTANCE:
        alignments.append(align_under(estimate))
        if segments := alignments[0].segments or audio:
            times_a, times_b = sample_times(segments, VIDEO_RATE_HZ, _REFINEMENT_FRAME_COUNT)
            if refined := estimate.refine_alignment(
                a.get_thumbnails(times_a), b.get_thumbnails(times_b)
            ):
                alignments.append(align_under(refined))
    for alignment in map(align_under, trivial):
        alignments.append(replace(alignment, score=_TRIVIAL_TRANSFORM_WEIGHT * alignment.score))
    return max(alignments, key=lambda alignment: alignment.score)


def _align_without_overlays(
    a: VideoDescriptor, b: VideoDescriptor, plain: _VideoAlignment, audio: list[Segment]
) -> _VideoAlignment:
    """Align again without the cells that differ persistently, if there are any."""
    matcher = plain.matcher
    unshifted = Segment(0, min(matcher.a.duration, matcher.b.duration), TimeMap())
    mask = compute_overlay_mask(matcher, plain.segments or audio or [unshifted])
    if mask is None:
        return plain
    masked_matcher = VideoMatcher(a.thumbnails, b.thumbnails, matcher.transform, mask)
    masked = _align_video(masked_matcher, plain.segments, audio)
    return masked if masked.score > plain.score else plain
