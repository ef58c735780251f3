"""Reading packets, and the index of a video's packets."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard, Stream
from numpy.typing import NDArray

from forensix.utils.arrays import Array

PACKET_ROW = np.dtype(
    [
        ("track", np.int32),
        ("time", float),  # seconds; NaN without a timestamp
        ("duration", float),
        ("position", np.int64),  # byte offset in the file, or 0
        ("size", np.int64),
        ("key", bool),
        ("hidden", bool),
        ("format_hash", np.int64),  # of the bytes that `_FORMAT_PATTERNS` matches, or 0
    ]
)
# The bytes of a key frame that hold the frame size: a sequence header, or the frame header.
_FORMAT_PATTERNS = {
    codec: re.compile(pattern, re.DOTALL)
    for codec, pattern in {
        "h264": rb"\0\0.[\x27\x47\x67](.{12})",
        "hevc": rb"\0\0.\x42\x01(.{28})",
        "av1": rb"^(?:\x12\0)?\x0a(.{12})",
        "vp8": rb"^...\x9d\x01\x2a(.{4})",
        "vp9": rb"^.\x49\x83\x42(.{4})",
        "mpeg2video": rb"\0\0\x01\xb3(.{3})",
    }.items()
}
_FORMAT_SEARCH_BYTES = 160


@dataclass(frozen=True)
class Packets:
    """One entry for each video packet in decoding order; `Frame.number` indexes the arrays."""

    time: NDArray[np.float64]
    """Presentation time in seconds; NaN in a stream without timestamps."""
    size: NDArray[np.int64]
    key: NDArray[np.bool_]
    hidden: NDArray[np.bool_]
    """Not presented: trimmed by an edit list, or repeated only as a reference frame."""
    format_changes: tuple[int, ...] = ()
    """The key frames whose parameters, such as the frame size, differ from the previous one's."""
    has_decode_order_timestamps: bool = False
    """As in AVI: only decoding tells which frame is shown at which of these times."""

    @classmethod
    def create_empty(cls) -> Self:
        return cls.from_rows(np.empty(0, PACKET_ROW), False)

    @classmethod
    def from_rows(cls, rows: Array, may_be_decode_order: bool) -> Self:
        """Build the index from `PACKET_ROW` records."""
        headers = np.flatnonzero(rows["format_hash"])
        changes = headers[1:][np.diff(rows["format_hash"][headers]) != 0]
        is_decode_order = may_be_decode_order and bool((np.diff(rows["time"]) > 0).all())
        time, size, key, hidden = (rows[name].copy() for name in ("time", "size", "key", "hidden"))
        return cls(time, size, key, hidden, tuple(changes.tolist()), is_decode_order)

    def __len__(self) -> int:
        return len(self.time)

    @property
    def presentation_order(self) -> NDArray[np.intp]:
        """The indices of the presented frames, in order of time."""
        order = np.argsort(self.time, kind="stable")
        return order[~self.hidden[order]]

    @property
    def end(self) -> float | None:
        """The time of the last frame plus the median interval; None without timestamps."""
        times = self.time[self.presentation_order]
        if not len(times) or np.isnan(times[-1]):
            return None
        return float(times[-1] + (np.median(np.diff(times)) if len(times) > 1 else 0))

    @property
    def depth(self) -> NDArray[np.intp]:
        """The distance of each packet from the previous key frame, in packets."""
        numbers = np.arange(len(self))
        return numbers - np.maximum.accumulate(numbers * self.key)

    @property
    def closed_gop_starts(self) -> NDArray[np.bool_]:
        """A mask of the key frames that have no leading frames."""
        earliest_remaining = np.minimum.accumulate(self.time[::-1])[::-1]
        return self.key & (self.time <= earliest_remaining)

    def select_dependencies(self, numbers: Iterable[int]) -> NDArray[np.bool_]:
        """Return a mask of the packets that must be decoded to get the frames `numbers`."""
        keys = np.union1d([0], np.flatnonzero(self.key))
        requested = np.fromiter(numbers, np.intp)
        groups = np.searchsorted(keys, requested, side="right") - 1
        is_leading = self.time[requested] < self.time[keys[groups]]  # refers to the previous GOP
        starts, size = keys[np.maximum(groups - is_leading, 0)], len(self) + 1
        edges = np.bincount(starts, minlength=size) - np.bincount(requested + 1, minlength=size)
        return edges.cumsum()[:-1] > 0


def demux_packets(
    container: InputContainer,
    streams: Sequence[Stream],
    on_damage: Callable[[], None] = lambda: None,
) -> Iterator[av.Packet[Any]]:
    """Yield the packets of `streams`. A read error calls `on_damage` and ends the iteration."""
    requested = {stream.index for stream in streams}
    for stream in container.streams:
        if stream.index not in requested:
            stream.discard = Discard.all
    try:
        yield from (packet for packet in container.demux(*streams) if packet.size)
    except av.FFmpegError:
        on_damage()
    except IndexError:
        return  # PyAV's end of file, when a stream has appeared since the header


def index_packets(packets: Iterable[av.Packet[Any]], streams: Sequence[Stream]) -> dict[int, Array]:
    """Return the `PACKET_ROW` records of `packets` for the index of each of `streams`."""
    patterns = {
        stream.index: _FORMAT_PATTERNS.get(stream.codec_context.codec.canonical_name)
        for stream in streams
        if stream.codec_context
    }

    def build_row(packet: av.Packet[Any]) -> tuple[int, float, int, int, int, bool, bool, int]:
        track, is_key, format_hash = packet.stream_index, packet.is_keyframe, 0
        pattern = patterns.get(track) if is_key else None
        if pattern and (match := pattern.search(packet, 0, _FORMAT_SEARCH_BYTES)):
            format_hash = zlib.crc32(match[1]) + 1
        if (ticks := packet.pts) is None:
            ticks = packet.dts
        time = np.nan if ticks is None else ticks
        duration, position = packet.duration or 0, packet.pos or 0
        return track, time, duration, position, packet.size, is_key, packet.is_discard, format_hash

    rows = np.fromiter(map(build_row, packets), PACKET_ROW)
    tracks = {stream.index: rows[rows["track"] == stream.index] for stream in streams}
    for stream in streams:
        track_rows = tracks[stream.index]
        for column in ("time", "duration"):
            track_rows[column] *= stream.time_base.numerator
            track_rows[column] /= stream.time_base.denominator or 1
    return tracks
