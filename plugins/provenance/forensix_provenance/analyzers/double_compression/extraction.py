"""Select a run of video frames, and measure each one as it is decoded."""

from typing import TypedDict, final

import numpy as np

from forensix.media import Frame, Media
from forensix.utils.arrays import Array, FloatArray
from forensix_provenance.analyzers.double_compression import frame_statistics

MIN_FRAME_COUNT = 40  # five periods of the shortest GOP that is looked for
_CODECS_WITH_SIDE_DATA = ("h264", "mpeg2video", "mpeg4")
_MAX_RUN_FRAMES, _MIN_RUN_FRAMES = 400, 150
_PIXEL_BUDGET = 300 * 1920 * 1080  # a few seconds of decoding
_TILES_PER_PLANE = 240  # enough for steady means, and the same work at any picture size


@final
class FrameSeries(TypedDict):
    """Statistics of consecutive frames. Arrays have shape (frames,) unless stated otherwise."""

    time: FloatArray
    frame_type: FloatArray
    """0 for I-frames, 1 for P-frames and 2 for B-frames."""
    size: FloatArray
    intra: FloatArray
    skipped: FloatArray
    direction: FloatArray
    qp: FloatArray
    key: Array
    luma: FloatArray
    """Motion and residual in squared grey levels, with shape (2, frames, tiles); also `chroma`."""
    chroma: FloatArray
    first_frame: int
    """The index of the first measured frame among the presented frames."""
    frames_in_file: int
    may_schedule_qp: bool


@final
class SkippedSeries(TypedDict):
    skip_reason: str


class FrameSeriesExtractor:
    """Measures the first frames of the longest segment between joins, in presentation order."""

    def __init__(self, media: Media) -> None:
        assert media.video
        self._media = media
        self._skip_reason = _find_skip_reason(media)
        budget_frames = _PIXEL_BUDGET // max(media.video.width * media.video.height, 1)
        count = (
            0 if self._skip_reason else min(max(budget_frames, _MIN_RUN_FRAMES), _MAX_RUN_FRAMES)
        )
        self._first_frame, segment = _select_longest_segment(media)
        self.numbers = frozenset(segment[:count].tolist())
        self._rows: list[tuple[float, ...]] = []
        self._changes: list[FloatArray] = []
        self._tiles: frame_statistics.Tiles | None = None
        self._luma_tile_count = 0
        self._shape: tuple[int, ...] | None = None

    def push(self, frame: Frame) -> None:
        planes = frame.yuv()
        self._shape = self._shape or planes[1].shape
        if planes[1].shape != self._shape or min(self._shape) < frame_statistics.TILE_PIXELS:
            return
        samples = [frame_statistics.sample_tiles(plane, _TILES_PER_PLANE) for plane in planes]
        tiles, self._luma_tile_count = np.concatenate(samples, axis=2), samples[0].shape[2]
        before = tiles if self._tiles is None else self._tiles
        self._changes.append(frame_statistics.compute_tile_changes(before, tiles))
        self._tiles = tiles
        frame_type = {"I": 0, "B": 2}.get(frame.type, 1)
        size = self._media.packets.size[frame.number]
        coding = (
            *frame_statistics.compute_block_fractions(frame.picture),
            frame_statistics.compute_mean_qp(frame.picture),
        )
        self._rows.append((frame.number, frame.time, frame_type, size, *coding))

    def build_features(self) -> FrameSeries | SkippedSeries:
        if self._skip_reason:
            return {"skip_reason": self._skip_reason}
        if len(self._rows) < MIN_FRAME_COUNT:
            return {"skip_reason": f"Only {len(self._rows)} frames could be decoded and measured."}
        number, time, frame_type, size, intra, skipped, direction, qp = np.array(self._rows).T
        luma, chroma = np.split(np.stack(self._changes, axis=1), [self._luma_tile_count], axis=2)
        return {
            "time": time,
            "frame_type": frame_type,
            "size": size,
            "intra": intra,
            "skipped": skipped,
            "direction": direction,
            "qp": qp,
            "key": self._media.packets.key[number.astype(int)],
            "luma": luma,
            "chroma": chroma,
            "first_frame": self._first_frame,
            "frames_in_file": len(self._media.packets.presentation_order),
            "may_schedule_qp": _may_schedule_qp(self._media),
        }


def _select_longest_segment(media: Media) -> tuple[int, Array]:
    """Return the first frame index and the packet indices of the longest run without a join."""
    order = media.packets.presentation_order
    starts = np.searchsorted(media.packets.time[order], media.timeline.joins).tolist()
    return max(zip([0, *starts], np.split(order, starts), strict=True), key=lambda s: len(s[1]))


def _may_schedule_qp(media: Media) -> bool:
    """Return False if an x264 SEI message shows that no zones set the QP on a schedule."""
    messages = media.headers.user_data if media.headers else ()
    return not any(b"x264" in text and b"zones" not in text for text in messages)


def _find_skip_reason(media: Media) -> str | None:
    """Return why the video cannot be examined, if its packet index shows that."""
    assert media.video
    if media.video.codec not in _CODECS_WITH_SIDE_DATA:
        return f"The {media.video.codec} decoder gives no block types or QP."
    if len(media.packets.presentation_order) < MIN_FRAME_COUNT:
        return f"A period cannot be established in fewer than {MIN_FRAME_COUNT} frames."
    if media.packets.key.all():
        return "Every frame is a key frame, so none is predicted."
    return None
