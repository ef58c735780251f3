"""The cheapest way to decode each group of pictures that still serves every reader."""

from collections.abc import Sequence
from enum import IntEnum

import av
import numpy as np
from numpy.typing import NDArray

from forensix.media.file import Media
from forensix.media.frames import FrameNeed
from forensix.media.packets import Packets
from forensix.utils.cpu import get_thread_count

_MAX_THREADS = 16
_PROGRESSIVE = 1  # AV_FIELD_PROGRESSIVE
_ACCELERATED_CODECS = ("h264", "hevc")
_MIN_UNFILTERED_PIXELS = 1920 * 1080 * 3 // 4  # in smaller frames, block edges are too coarse
_MAX_UNFILTERED_DEPTH = 64  # packets after a key frame, over which the error accumulates
_EXACT_PACKETS = 400  # at the start of a file, where detectors take their samples
_MIN_HARDWARE_PIXELS = 200 * 1920 * 1080  # a CUDA context for each codec must pay for itself


class Mode(IntEnum):
    EXACT = 0
    SIDE_DATA = 1
    """Exact, with motion vectors and block QP."""
    UNFILTERED = 2
    """Without the loop filter, except in key frames."""
    HARDWARE = 3
    """Exact, on NVDEC, which exports no side data."""


def build_request_mask(packets: Packets, needs: Sequence[FrameNeed]) -> NDArray[np.bool_]:
    """Return a mask of the presented frames that any of `needs` requests."""
    mask = np.zeros(len(packets), bool)
    for need in needs:
        mask[slice(None) if need.numbers is None else list(need.numbers)] = True
    return mask & ~packets.hidden


def plan_modes(media: Media, needs: Sequence[FrameNeed]) -> list[Mode]:
    """Return the mode of each packet. It changes only where no frame refers to an earlier one."""
    packets, modes = media.packets, np.full(len(media.packets), Mode.EXACT)
    if media.device == "cuda":
        frame_count = build_request_mask(packets, needs).sum()
        if frame_count * _get_accelerated_pixels(media) >= _MIN_HARDWARE_PIXELS:
            modes[:] = Mode.HARDWARE
    elif not any(needs_filter(media, need) for need in needs):
        modes[_find_unfiltered_packets(media)] = Mode.UNFILTERED
    has_side_data = build_request_mask(packets, [need for need in needs if need.side_data])
    modes[_extend_to_groups(packets, has_side_data)] = Mode.SIDE_DATA
    return list(map(Mode, modes.tolist()))


def needs_filter(media: Media, need: FrameNeed | None) -> bool:
    """Return whether `need` requests an exact frame that approximate readers get unfiltered."""
    if need is None or (need.approximate and not need.side_data):
        return False
    is_affected = _find_unfiltered_packets(media) & (~media.packets.key | need.side_data)
    return bool(is_affected.any() and is_affected[build_request_mask(media.packets, [need])].any())


def _find_unfiltered_packets(media: Media) -> NDArray[np.bool_]:
    """The mask depends on the file alone, so that no result depends on the other readers."""
    packets = media.packets
    if media.device == "cuda" or _get_accelerated_pixels(media) < _MIN_UNFILTERED_PIXELS:
        return np.zeros(len(packets), bool)
    is_exact = (np.arange(len(packets)) < _EXACT_PACKETS) | (packets.depth > _MAX_UNFILTERED_DEPTH)
    return ~_extend_to_groups(packets, is_exact)


def _get_accelerated_pixels(media: Media) -> int:
    """Return the pixel count of a frame, or 0 if the video must be decoded the plain way."""
    video = media.video
    # With decode-order timestamps, an open GOP cannot be told from a closed one.
    if not video or media.packets.has_decode_order_timestamps:
        return 0
    return video.width * video.height if video.codec in _ACCELERATED_CODECS else 0


def _extend_to_groups(packets: Packets, mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    groups = np.cumsum(packets.closed_gop_starts)
    return np.bincount(groups, mask)[groups] > 0


def configure_codec(codec: av.VideoCodecContext, mode: Mode, packets: Packets) -> None:
    """Set the threads and options of `codec`, which has not been opened."""
    thread_count = get_thread_count()
    codec.thread_count = min(thread_count + (thread_count > 1), _MAX_THREADS)
    codec.thread_type = "AUTO"
    if mode == Mode.SIDE_DATA:
        codec.options |= {"export_side_data": "mvs+venc_params"}
        if not _outputs_frames_at_once(codec, packets):
            codec.thread_type = "SLICE"
    elif mode == Mode.UNFILTERED:
        codec.options |= {"skip_loop_filter": "nointra"}  # "nokey" spares only IDR frames


def _outputs_frames_at_once(codec: av.VideoCodecContext, packets: Packets) -> bool:
    """Return whether each frame leaves the decoder in the call that decodes all of it.

    Otherwise one frame thread exports the motion vectors that another is still writing.
    """
    is_reordered = codec.has_b_frames or not (np.diff(packets.time) > 0).all()
    return codec.name == "h264" and codec.field_order == _PROGRESSIVE and not is_reordered
