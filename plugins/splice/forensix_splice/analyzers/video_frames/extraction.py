"""Reducing each decoded frame, and searching each uninterrupted run of frames."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import TypedDict

import numpy as np

from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, read_media
from forensix.media.pictures import encode_jpeg
from forensix.utils.arrays import Array, FloatArray
from forensix_splice.analyzers.video_frames.freezes import Freeze, find_freezes
from forensix_splice.analyzers.video_frames.jump_features import CONTEXT_FRAMES
from forensix_splice.analyzers.video_frames.jumps import (
    Jump,
    classify_transition,
    measure_jump,
    select_candidates,
)
from forensix_splice.analyzers.video_frames.loops import Loop, find_loops
from forensix_splice.analyzers.video_frames.series import (
    LUMA_HEIGHT,
    LUMA_WIDTH,
    FrameSeries,
    reduce_frames,
)
from forensix_splice.features.windowing import Window, Windower

_WINDOW_FRAMES = 256
_MIN_RUN_FRAMES, _MAX_RUN_FRAMES = 12, 2**17  # the latter is 73 minutes at 30 frames per second
_DEFAULT_FPS = 25  # of a stream without timestamps
_PICTURE_PIXELS = 320


class VideoFeatures(TypedDict):
    jumps: list[Jump]
    freezes: list[Freeze]
    loops: list[Loop]
    times: FloatArray
    """This array and the next three have one value for each examined frame."""
    types: Array
    """The first letter of the frame type, as a code point."""
    sizes: Array
    motion: FloatArray
    pictures: dict[str, str]
    """JPEG files in base 64, by frame number."""


class VideoExtractor:
    """Takes frames in presentation order. It compares none across a join or a change of size."""

    def __init__(self, media: Media) -> None:
        self._media = media
        self._segment: tuple[int, int, int] | None = None
        self._rows: list[tuple[int, float, int]] = []  # number, time and type, for the current run
        self._windower = Windower(_WINDOW_FRAMES, CONTEXT_FRAMES)
        self._log_odds: dict[int, float] = {}  # by the index of a frame in the current run
        self._reduced: list[tuple[FloatArray, ...]] = []
        self._plotted: list[FloatArray] = []
        self._jumps: list[Jump] = []
        self._freezes: list[Freeze] = []
        self._loops: list[Loop] = []
        self._frame_count = 0

    def push_frame(self, frame: Frame) -> None:
        if self._media.packets.hidden[frame.number]:
            return
        time = self._get_time(frame)
        part = bisect_right(self._media.timeline.joins, time + 1e-3)  # joins are rounded
        segment = part, frame.picture.width, frame.picture.height
        if segment != self._segment or len(self._rows) == _MAX_RUN_FRAMES:
            self._finish_run()
        self._segment = segment
        self._frame_count += 1
        self._rows.append((frame.number, time, ord(frame.type[0])))
        for window in self._windower.push_values(frame.luma(LUMA_WIDTH, LUMA_HEIGHT)[None]):
            self._examine_window(window)

    def build_features(self) -> VideoFeatures | None:
        """Return the features, or None if no run was long enough to examine."""
        self._finish_run()
        if not self._plotted:
            return None
        numbers, times, types, motion = np.hstack(self._plotted)
        return VideoFeatures(
            jumps=self._jumps,
            freezes=self._freezes,
            loops=self._loops,
            times=times,
            types=types.astype(np.uint8),
            sizes=self._media.packets.size[numbers.astype(int)],
            motion=motion,
            pictures={},
        )

    def _get_time(self, frame: Frame) -> float:
        if np.isnan(frame.time):
            return self._frame_count / _DEFAULT_FPS
        return frame.time

    def _examine_window(self, window: Window) -> None:
        luma, core = window.values, slice(window.core.start, window.core.stop)
        self._reduced.append(tuple(values[core] for values in reduce_frames(luma)))
        for index in select_candidates(luma):
            if index in window.core:
                self._log_odds[window.start + index] = classify_transition(luma, index)

    def _finish_run(self) -> None:
        if len(self._rows) >= _MIN_RUN_FRAMES:
            for window in self._windower.flush_windows():
                self._examine_window(window)
            numbers, times, types = np.array(self._rows).T
            reduced = map(np.concatenate, zip(*self._reduced, strict=True))
            series = FrameSeries(numbers.astype(int), times, *reduced)
            self._jumps += [measure_jump(series, *each) for each in sorted(self._log_odds.items())]
            self._freezes += find_freezes(series)
            self._loops += find_loops(series)
            self._plotted.append(np.array([numbers, times, types, series.motion]))
        self._rows, self._reduced, self._log_odds = [], [], {}
        self._windower = Windower(_WINDOW_FRAMES, CONTEXT_FRAMES)


def read_pictures(media: Media, numbers: Iterable[int]) -> dict[str, str]:
    """Decode a few frames again. Which ones a report shows is known only after the last frame."""

    def encode_frames(frames: Iterator[Frame | AudioBlock]) -> dict[str, str]:
        return {
            str(frame.number): encode_jpeg(frame.display_rgb(_PICTURE_PIXELS))
            for frame in frames
            if isinstance(frame, Frame)
        }

    requested = set(numbers)
    return read_media(media, Needs(FrameNeed(requested)), encode_frames) if requested else {}
