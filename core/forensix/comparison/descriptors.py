"""Reduction of a file's video and audio to the time series that alignment compares."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.comparison.keypoints import Keypoints
from forensix.errors import MediaError
from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, SoundNeed, read_media
from forensix.utils.arrays import Array, FloatArray

VIDEO_RATE_HZ = 10
THUMBNAIL_PIXELS = 96
AUDIO_RATE_HZ = 25
SAMPLE_RATE_HZ = 8000
BANDS_PER_OCTAVE = 10
MAX_SECONDS = 4 * 3600  # the thumbnails take 330 MB an hour

_LOWEST_BAND_HZ, _BAND_COUNT = 220, 40
_FFT_SIZE = 1024
_FFT_BATCH = 1024
_KEYPOINT_INTERVAL_SECONDS = 1.0
_MIN_KEYPOINT_FRAMES, _MAX_KEYPOINT_FRAMES = 4, 600
_DEFAULT_FPS = 25.0  # for a stream without timestamps


@dataclass(frozen=True)
class VideoDescriptor:
    thumbnails: Array
    """Shape (steps, 96, 96), 8 bits: the displayed luma, averaged over each 0.1 s."""
    keypoints: list[Keypoints]
    """Of evenly spaced frames."""
    size: tuple[int, int]
    """The displayed width and height of the first frame, in pixels."""

    def get_thumbnails(self, times: FloatArray) -> Array:
        """Return the thumbnail at each of `times`, in seconds."""
        steps = (times * VIDEO_RATE_HZ).astype(int)
        return np.asarray(self.thumbnails.take(steps, axis=0, mode="clip"))


@dataclass(frozen=True)
class Descriptor:
    video: VideoDescriptor | None
    audio: FloatArray | None
    """Shape (steps, 40): the power in logarithmically spaced bands, every 40 ms."""


def compute_descriptor(media: Media) -> Descriptor:
    """Decode the main video and audio tracks of `media` in one pass."""
    has_video = bool(media.video and media.video.decodable and len(media.packets))
    needs = Needs(
        FrameNeed() if has_video else None, SoundNeed(SAMPLE_RATE_HZ) if media.audio else None
    )

    def read_streams(decoded: Iterator[Frame | AudioBlock]) -> Descriptor:
        video, blocks = _VideoAccumulator(media), []
        for item in decoded:
            if isinstance(item, Frame):
                video.add_frame(item)
            else:
                blocks.append(item)
        return Descriptor(video.build_descriptor(), compute_band_power(blocks))

    return read_media(media, needs, read_streams)


def compute_band_power(blocks: list[AudioBlock]) -> FloatArray | None:
    """Return `Descriptor.audio` of `blocks` at 8 kHz; None without audio. A gap is silence."""
    duration = max((block.end for block in blocks), default=0)
    _check_duration(duration)
    hop = SAMPLE_RATE_HZ // AUDIO_RATE_HZ
    if (step_count := int(duration * AUDIO_RATE_HZ)) < 1:
        return None
    padding = (_FFT_SIZE - hop) // 2
    samples = np.zeros(step_count * hop + 2 * _FFT_SIZE, np.float32)
    for block in blocks:
        start = padding + round(block.start * SAMPLE_RATE_HZ)
        mono = np.nan_to_num(block.samples.mean(axis=0)[max(-start, 0) :], posinf=0, neginf=0)
        samples[max(start, 0) :][: len(mono)] = mono
    window = np.hanning(_FFT_SIZE).astype(np.float32)
    window *= _FFT_SIZE / window.sum()  # NumPy's unscaled transform is several times slower
    frequencies = np.maximum(np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE_HZ), 1)
    bands = BANDS_PER_OCTAVE * np.log2(frequencies / _LOWEST_BAND_HZ)
    filters = np.maximum(1 - np.abs(bands[:, None] - np.arange(_BAND_COUNT)), 0).astype(np.float32)
    frames = sliding_window_view(samples, _FFT_SIZE)[::hop][:step_count]
    return np.concatenate(
        [
            np.abs(np.fft.rfft(frames[start : start + _FFT_BATCH] * window, norm="forward")) ** 2
            @ filters
            for start in range(0, step_count, _FFT_BATCH)
        ]
    )


class _VideoAccumulator:
    """Averages frames into uniform time steps, weighting each by how long it is displayed."""

    def __init__(self, media: Media) -> None:
        self._frame_seconds = 1 / ((media.video and media.video.rate) or _DEFAULT_FPS)
        self._end = media.packets.end or len(media.packets) * self._frame_seconds
        _check_duration(self._end)
        count = np.clip(
            self._end // _KEYPOINT_INTERVAL_SECONDS, _MIN_KEYPOINT_FRAMES, _MAX_KEYPOINT_FRAMES
        )
        self._keypoint_interval = float(self._end / count)
        self._keypoints: list[Keypoints] = []
        self._next_keypoint_time = self._keypoint_interval / 2
        self._thumbnails: list[Array] = []
        self._sum = np.zeros((THUMBNAIL_PIXELS, THUMBNAIL_PIXELS), np.float32)
        self._position = 0.0  # in steps
        self._image: Array | None = None
        self._size = (0, 0)

    def add_frame(self, frame: Frame) -> None:
        time = frame.time
        if np.isnan(time):
            time = self._position / VIDEO_RATE_HZ + self._frame_seconds * (self._image is not None)
        if self._image is None:
            self._size = frame.display_luma().shape[::-1]
        self._hold_image(min(time, self._end))
        self._image = frame.geometry.orient_image(frame.luma(THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
        if time >= self._next_keypoint_time:
            self._keypoints.append(Keypoints.from_frame(frame))
            self._next_keypoint_time = time + self._keypoint_interval - self._frame_seconds / 2

    def build_descriptor(self) -> VideoDescriptor | None:
        if self._image is None:
            return None
        self._hold_image(max(round(self._end * VIDEO_RATE_HZ), 1) / VIDEO_RATE_HZ)
        return VideoDescriptor(np.stack(self._thumbnails), self._keypoints, self._size)

    def _hold_image(self, end_seconds: float) -> None:
        """Extend the current image up to `end_seconds`. The first image also fills the start."""
        end = round(end_seconds * VIDEO_RATE_HZ, 6)
        while self._image is not None and self._position < end:
            boundary = min(len(self._thumbnails) + 1, end)
            self._sum += np.float32(boundary - self._position) * self._image
            self._position = boundary
            if boundary == len(self._thumbnails) + 1:
                self._thumbnails.append(self._sum.round().astype(np.uint8))
                self._sum[:] = 0


def _check_duration(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise MediaError(f"it lasts {seconds:.0f} s; comparison is limited to {MAX_SECONDS} s")
