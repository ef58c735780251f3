"""Parts of the evidence as files: full-size frames, and short excerpts around findings.

File names hold the start of the evidence's SHA-256, and an existing file is never overwritten.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from forensix.errors import ForensixError
from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, SoundNeed, read_media
from forensix.media.pictures import encode_image
from forensix.media.writing import write_media
from forensix.results import Report
from forensix.utils import progress
from forensix.utils.arrays import Array, FloatArray
from forensix.utils.files import get_cached_sha256, make_safe_name, write_atomically

_MIN_FRAME_COUNT, _MAX_FRAME_COUNT = 8, 60
_MARGIN_SECONDS = 2
_MAX_FINDING_SECONDS = 10  # a longer finding is excerpted from its start
_MAX_EXCERPT_COUNT = 20
_MAX_SIDE_PIXELS = 1280
_DEFAULT_FRAME_RATE, _MAX_FRAME_RATE = 25, 60
_VIDEO_SAMPLE_RATE = 48000
_VIDEO_OPTIONS = {"crf": "18", "preset": "veryfast"}


@dataclass(frozen=True)
class _Segment:
    start: float
    end: float
    name: str
    """The detector and the kind of its strongest finding."""
    audio_track: int | None
    """The index of the track that the detector examined; None for the main track."""


def write_key_frames(media: Media, directory: Path) -> list[Path]:
    """Write frames from across the video as JPEG files, at full size and as a player shows them.

    They are key frames, which have the best quality, plus other frames if those are too few.
    """
    if not (media.video and media.video.decodable):
        raise ForensixError(f"{media.path}: it has no video that can be decoded")
    shown = media.packets.presentation_order
    numbers = set(_select_evenly(shown[media.packets.key[shown]], _MAX_FRAME_COUNT))
    if len(numbers) < _MIN_FRAME_COUNT:
        numbers.update(_select_evenly(shown, _MIN_FRAME_COUNT))
    stem = _build_stem(media, None)

    def write_frames(decoded: Iterator[Frame | AudioBlock]) -> list[Path]:
        paths = []
        for frame in decoded:
            assert isinstance(frame, Frame)
            position = f"{frame.number:06}" if math.isnan(frame.time) else _format_time(frame.time)
            paths.append(directory / f"{stem}-frame-{position}.jpg")
            if not paths[-1].exists():
                write_atomically(paths[-1], encode_image(frame.display_rgb(), "mjpeg"))
        return paths

    return read_media(media, Needs(FrameNeed(numbers)), write_frames)


def write_finding_excerpts(media: Media, report: Report, directory: Path) -> list[Path]:
    """Write an MP4 file, or a WAV file without video, around each timed sign in `report`."""
    segments = _select_segments(report)
    has_video = bool(media.video and media.video.decodable) and media.packets.end is not None
    sounds: dict[_Segment, FloatArray] = {}
    rates: dict[_Segment, int] = {}
    for track in media.audio_tracks:
        indices = (track.index, None) if track == media.audio else (track.index,)
        if selected := [segment for segment in segments if segment.audio_track in indices]:
            rate = _VIDEO_SAMPLE_RATE if has_video else round(track.rate or 0)
            needs, reader = Needs(sound=SoundNeed(rate)), partial(_cut_audio, selected, rate)
            sounds |= read_media(media.with_audio_track(track), needs, reader)
            rates |= dict.fromkeys(selected, rate)
    paths: list[Path] = []
    main_track = media.audio.index if media.audio else None
    for segment in progress.track_items(sorted(segments, key=lambda s: s.start), "Excerpts"):
        stem = _build_stem(
            media, main_track if segment.audio_track is None else segment.audio_track
        )
        stem += f"-{_format_time(segment.start)}-{segment.name}"
        sound = sounds.get(segment)
        path = directory / f"{stem}.{'mp4' if has_video else 'wav'}"
        if has_video and not path.exists():
            _write_video(media, segment, sound, path)
        elif sound is not None and not path.exists():
            write_media(path, sound=sound, rate=rates[segment], audio_codec="pcm_s24le")
        paths += filter(Path.exists, [path])
    return paths


def _select_segments(report: Report) -> list[_Segment]:
    """Return a segment around each timed sign, unless that of a stronger one covers it."""
    signs = [
        (finding, name, result.details.get("audio_track"))
        for name, result in report.results.items()
        for finding in result.findings
    ]
    signs += [(finding, "container", None) for finding in report.observations]
    duration = (report.media and report.media.duration) or math.inf
    segments: list[_Segment] = []
    for finding, name, track in sorted(signs, key=lambda sign: sign[0].weak):
        start, end = finding.span
        end = min(end, start + _MAX_FINDING_SECONDS)
        if finding.role != "sign" or finding.start is None or start - _MARGIN_SECONDS >= duration:
            continue
        if not any(s.start <= start and end <= s.end and s.audio_track == track for s in segments):
            times = max(start - _MARGIN_SECONDS, 0), min(end + _MARGIN_SECONDS, duration)
            segments.append(_Segment(*times, make_safe_name(f"{name}-{finding.kind}"), track))
    if len(segments) > _MAX_EXCERPT_COUNT:
        progress.emit_warning(f"only {_MAX_EXCERPT_COUNT} of {len(segments)} excerpts are written")
    return segments[:_MAX_EXCERPT_COUNT]


def _cut_audio(
    segments: Iterable[_Segment], rate: int, decoded: Iterator[Frame | AudioBlock]
) -> dict[_Segment, FloatArray]:
    """Return each segment's samples, (channels, samples), with silence in any gap.

    More than two channels are mixed to one.
    """
    sounds: dict[_Segment, FloatArray] = {}
    for block in decoded:
        assert isinstance(block, AudioBlock)
        samples = block.samples
        for segment in segments:
            start, end = segment.start, segment.end
            if block.start < end and start < block.end:
                shape = (2 if len(samples) == 2 else 1, math.ceil((end - start) * rate))
                sound = sounds.setdefault(segment, np.zeros(shape, np.float32))
                offset = round((block.start - start) * rate)
                source = samples[:, max(-offset, 0) : max(sound.shape[1] - offset, 0)]
                source = source if len(source) == len(sound) else source.mean(axis=0)
                sound[:, max(offset, 0) :][:, : source.shape[-1]] = source
    return sounds


def _write_video(media: Media, segment: _Segment, sound: FloatArray | None, path: Path) -> None:
    """Resample to a constant frame rate, so that the video stays in sync with `sound`."""
    shown = media.packets.presentation_order
    times = media.packets.time[shown]
    interval = float(np.median(np.diff(times))) if len(times) > 1 else 0
    fps = min(max(round(1 / interval), 1), _MAX_FRAME_RATE) if interval > 0 else _DEFAULT_FRAME_RATE
    output_times = np.arange(segment.start, segment.end, 1 / fps) + 0.5 / fps
    indices = (np.searchsorted(times, output_times, side="right") - 1).clip(0)

    def generate_images(decoded: Iterator[Frame | AudioBlock]) -> Iterator[Array]:
        written_count = 0
        for frame in decoded:
            assert isinstance(frame, Frame)
            rgb = frame.display_rgb(_MAX_SIDE_PIXELS)
            rgb = np.pad(rgb, ((0, len(rgb) % 2), (0, rgb.shape[1] % 2), (0, 0)), "edge")
            # A frame also fills the time of any damaged frames before it.
            due_count = int(np.searchsorted(times[indices], frame.time, side="right"))
            yield from [rgb] * (due_count - written_count)
            written_count = max(due_count, written_count)

    def write_excerpt(decoded: Iterator[Frame | AudioBlock]) -> None:
        images = generate_images(decoded)
        if (first_image := next(images, None)) is not None:
            write_media(
                path,
                frames=chain([first_image], images),
                fps=fps,
                video_options=_VIDEO_OPTIONS,
                sound=sound,
                rate=_VIDEO_SAMPLE_RATE,
            )

    read_media(media, Needs(FrameNeed(set(shown[indices].tolist()))), write_excerpt)


def _select_evenly(numbers: Array, count: int) -> list[int]:
    indices = np.linspace(0, len(numbers) - 1, min(count, len(numbers))).round().astype(int)
    return list(numbers[indices].tolist())


def _build_stem(media: Media, audio_track: int | None) -> str:
    """Name the tracks if there is a choice, lest another track's file be taken for this one's."""
    stem = f"{make_safe_name(media.path.stem)}-{get_cached_sha256(media.path)[:8]}"
    for kind, index in (
        ("video", media.video.index if media.video else None),
        ("audio", audio_track),
    ):
        if index is not None and sum(track.kind == kind for track in media.tracks) > 1:
            stem += f"-track{index}"
    return stem


def _format_time(seconds: float) -> str:
    """Return a time that sorts in file names, such as `01m12.400s`."""
    minutes, milliseconds = divmod(round(max(seconds, 0) * 1000), 60_000)
    return f"{minutes:02}m{milliseconds / 1000:06.3f}s"
