"""Decoding the requested frames, from only the packets that they depend on."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from av.codec.context import ThreadType
from av.video.reformatter import VideoReformatter

from forensix.media.decoding_modes import Mode, build_request_mask, configure_codec, plan_modes
from forensix.media.file import Media
from forensix.media.frame_damage import CorruptFrames, build_frame_observation
from forensix.media.frames import Frame, FrameNeed
from forensix.results import Finding
from forensix.utils.cpu import get_thread_count

_MAX_CODECS = 3
# In these codecs, no frame of any temporal layer depends on a non-reference frame.
_SKIPPING_CODECS = ("h264", "mpeg2video", "mpeg4")


@dataclass(frozen=True)
class _Codec:
    """A codec context. It decodes one run of consecutive packets at a time."""

    context: av.VideoCodecContext
    mode: Mode
    in_flight: deque[int]
    """The indices of the packets that its threads may still be decoding."""
    stored_format: av.VideoFormat | None


class VideoDecoder:
    """Gives each run of packets its own codec, so that one run drains while the next starts."""

    def __init__(self, media: Media, needs: Sequence[FrameNeed]) -> None:
        self._packets = media.packets
        self._sample_aspect_ratio = media.sample_aspect_ratio
        # Planned once, so that no frame depends on when another reader stops.
        self._modes = plan_modes(media, needs)
        self._codec: _Codec | None = None
        self._draining_codecs: deque[_Codec] = deque()
        self._idle_codecs: list[_Codec] = []
        self._reformatter = VideoReformatter()
        self._unassigned_times: deque[int] = deque()
        self._index = -1
        self._size: tuple[int, int] | None = None
        self._size_changes: list[Finding] = []
        self._corrupt_frames = CorruptFrames(media.timeline)
        self.set_needs(needs)

    def start_part(self, open_codec: Callable[[Mode], av.VideoCodecContext]) -> None:
        """Create codecs with `open_codec` from the next packet on. Call `flush` first."""
        self._open_codec, self._idle_codecs = open_codec, []

    def set_needs(self, needs: Sequence[FrameNeed]) -> None:
        """Decode only for `needs` from the next packet on."""
        self._is_requested = build_request_mask(self._packets, needs)
        self._is_needed = self._packets.select_dependencies(np.flatnonzero(self._is_requested))
        self._last_index = int(np.flatnonzero(self._is_needed).max(initial=-1))

    @property
    def is_finished(self) -> bool:
        return self._index >= self._last_index

    def list_observations(self) -> list[Finding]:
        return [*self._size_changes, *self._corrupt_frames.list_observations()]

    def push(self, packet: av.Packet[Any]) -> Iterator[Frame]:
        self._index = index = self._index + 1
        if index >= len(self._is_needed) or not self._is_needed[index]:
            self._end_run()
            return
        if self._codec and self._codec.mode != self._modes[index]:
            self._end_run()
        if not self._codec:
            yield from self._drain_codecs(keep_count=min(get_thread_count(), _MAX_CODECS) - 1)
            self._codec = self._acquire_codec(self._modes[index])
        codec = self._codec
        if self._packets.has_decode_order_timestamps:
            self._unassigned_times.append(index)
        elif codec.context.name in _SKIPPING_CODECS:
            codec.context.skip_frame = "DEFAULT" if self._is_requested[index] else "NONREF"
        if packet.is_corrupt:
            self._corrupt_frames.mark_flagged(index)
        codec.in_flight.append(index)
        packet.pts = index  # the decoder copies it to the frame, through any reordering
        if pictures := self._decode_packet(codec, packet):
            yield from self._drain_codecs()
            yield from self._build_frames(pictures)

    def flush(self) -> Iterator[Frame]:
        self._end_run()
        yield from self._drain_codecs()

    def _acquire_codec(self, mode: Mode) -> _Codec:
        for codec in self._idle_codecs:
            if codec.mode == mode:
                self._idle_codecs.remove(codec)
                return codec
        context = self._open_codec(mode)
        configure_codec(context, mode, self._packets)
        delay = 1 if context.thread_type == ThreadType.SLICE else context.thread_count
        return _Codec(context, mode, deque(maxlen=delay), context.format)

    def _end_run(self) -> None:
        if self._codec:
            self._draining_codecs.append(self._codec)
        self._codec = None

    def _drain_codecs(self, keep_count: int = 0) -> Iterator[Frame]:
        while len(self._draining_codecs) > keep_count:
            codec = self._draining_codecs.popleft()
            pictures = self._decode_packet(codec, None)
            codec.context.flush_buffers()
            codec.in_flight.clear()
            self._idle_codecs.append(codec)
            yield from self._build_frames(pictures)

    def _decode_packet(self, codec: _Codec, packet: av.Packet[Any] | None) -> list[av.VideoFrame]:
        try:
            pictures = codec.context.decode(packet)
        except av.FFmpegError:
            self._corrupt_frames.mark_corrupt(codec.in_flight[0])
            return []
        if codec.mode != Mode.HARDWARE:
            return pictures
        # NVDEC interleaves the chroma planes. Readers get the format that software would give.
        return [self._reformatter.reformat(each, format=codec.stored_format) for each in pictures]

    def _build_frames(self, pictures: list[av.VideoFrame]) -> Iterator[Frame]:
        for picture in pictures:
            if (index := picture.pts) is None:
                continue
            time = float(self._packets.time[self._assign_time_index(index)])
            if picture.is_corrupt:
                self._corrupt_frames.mark_corrupt(index)
            if index in self._corrupt_frames or self._packets.hidden[index]:
                continue
            size = (picture.width, picture.height)
            if self._size not in (None, size):
                text = f"The frame size changes to {picture.width}x{picture.height}"
                indices = range(index, index + 1)
                self._size_changes.append(
                    build_frame_observation(self._packets, indices, "format_change", text, "remark")
                )
            self._size = size
            yield Frame(index, time, picture, self._sample_aspect_ratio)

    def _assign_time_index(self, index: int) -> int:
        """Return the packet whose time applies: with decode-order timestamps, the next unused."""
        unassigned = self._unassigned_times
        while self._packets.key[index] and unassigned and unassigned[0] < index:
            unassigned.popleft()  # its frame was lost
        return unassigned.popleft() if unassigned else index
