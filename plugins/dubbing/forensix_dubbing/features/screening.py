"""Choosing the video frames to decode, from the audio and the key frames alone."""

from collections.abc import Iterator, Sequence

import numpy as np

from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, SoundNeed, read_media
from forensix.utils.arrays import FloatArray
from forensix_dubbing.features import pretrained
from forensix_dubbing.features.faces.networks import FaceDetector
from forensix_dubbing.features.faces.tracking import iterate_views
from forensix_dubbing.features.speech.activity import load_activity_detector
from forensix_dubbing.features.speech.chunks import split_blocks
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ
from forensix_dubbing.features.time_series import STEP_RATE_HZ, BoolArray, IndexArray

_SPEECH_MARGIN_SECONDS = 10  # the lips of displaced audio lie outside the speech
_PROBE_INTERVAL_SECONDS = 4
_MAX_SKIPPED_SECONDS = 10.5  # between two key frames without a face; x264 allows 250 frames
_MIN_CONTRAST_GREY_LEVELS = 4  # a blank key frame may be the start of a fade into a face

type Span = tuple[float, float]
"""A start and an end in seconds."""


def find_speech_spans(media: Media, pretrained_directory: str | None) -> list[Span]:
    """Return the audio chunks, of about 10 s, that hold speech. No video is decoded."""

    def read_chunks(decoded: Iterator[Frame | AudioBlock]) -> list[Span]:
        detector = load_activity_detector(pretrained_directory)
        return [
            (chunk.start_step / STEP_RATE_HZ, chunk.stop_step / STEP_RATE_HZ)
            for chunk in split_blocks(item for item in decoded if isinstance(item, AudioBlock))
            if detector.has_speech(chunk.normalize_samples())
        ]

    return read_media(media, Needs(sound=SoundNeed(SAMPLE_RATE_HZ)), read_chunks)


def screen_frames(
    media: Media, speech_spans: Sequence[Span], pretrained_directory: str | None
) -> IndexArray:
    """Return the numbers of the frames near `speech_spans` that may show a face."""
    numbers, packets = media.packets.presentation_order, media.packets
    starts, ends = np.sort(speech_spans, axis=0).T
    started = np.searchsorted(starts, packets.time[numbers] + _SPEECH_MARGIN_SECONDS)
    ended = np.searchsorted(ends, packets.time[numbers] - _SPEECH_MARGIN_SECONDS)
    numbers = numbers[started > ended]
    keys = numbers[packets.key[numbers]]
    probes = np.union1d(thin_frames(media, keys, 1 / _PROBE_INTERVAL_SECONDS), keys[-1:])
    if len(probes) < 2:
        return numbers
    empty_times = _list_times_before_first_face(media, probes, pretrained_directory)
    return numbers[~_is_between_probes(packets.time[numbers], empty_times)]


def thin_frames(media: Media, numbers: IndexArray, max_rate_hz: float) -> IndexArray:
    """Keep the first of `numbers` in each interval of 1 / `max_rate_hz` seconds."""
    _, indices = np.unique(media.packets.time[numbers] * max_rate_hz // 1, return_index=True)
    return numbers[indices]


def _list_times_before_first_face(
    media: Media, probes: IndexArray, pretrained_directory: str | None
) -> FloatArray:
    def read_probes(decoded: Iterator[Frame | AudioBlock]) -> FloatArray:
        detector = FaceDetector(pretrained.FACE_DETECTOR.find(pretrained_directory))
        times: list[float] = []
        for frame in (item for item in decoded if isinstance(item, Frame)):
            planes = frame.display_yuv()
            views = iterate_views(planes[0], lambda: False, with_tiles=True)
            if any(any(detector.detect_faces(planes, view)) for view in views):
                break
            if planes[0][::8, ::8].std() >= _MIN_CONTRAST_GREY_LEVELS:
                times.append(frame.time)
        return np.array(times)

    return read_media(media, Needs(FrameNeed(probes.tolist())), read_probes)


def _is_between_probes(times: FloatArray, probe_times: FloatArray) -> BoolArray:
    """Flag the `times` that lie between two sorted `probe_times` that are close together."""
    edges = np.r_[-np.inf, probe_times, np.inf]
    intervals = np.diff(edges)[np.searchsorted(probe_times, times, side="right")]
    return np.asarray(intervals <= _MAX_SKIPPED_SECONDS)
