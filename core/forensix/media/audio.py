"""A block of decoded audio, a plugin's request for audio, and resampling."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import soxr
from numpy.typing import NDArray

type Break = Literal["start", "join", "gap", "dropout", "damage", "format_change"]
type TrackPolicy = Literal["each", "best", "main"]


@dataclass(frozen=True)
class SoundNeed:
    """A request for audio blocks."""

    rate: int | None = None
    """The sample rate in Hz; None keeps the file's."""
    tracks: TrackPolicy = "each"
    """With several audio tracks, `each` runs the plugin on all and reports an alteration in any;
    `best` runs it on all and reports the most reassuring result; `main` runs it on one."""
    track_index: int | None = None
    """The track to decode, by default `Media.audio`. In an analysis the engine sets it."""


@dataclass(frozen=True)
class AudioBlock:
    """A few seconds of contiguous audio. Plugins share the samples, so do not modify them."""

    start: float
    """Seconds on the presentation timeline."""
    rate: int
    samples: NDArray[np.float32]
    """Shape (channels, samples), with full scale at 1. Channels are never mixed."""
    after: Break | None = None
    """What separates it from the previous block, if anything. A dropout is a gap under 15 ms."""

    @property
    def continues(self) -> bool:
        return self.after is None

    @property
    def end(self) -> float:
        return self.start + int(self.samples.shape[1]) / self.rate


class Resampler:
    """Converts blocks to `rate` Hz, and resets its filters at every break."""

    def __init__(self, rate: int | None) -> None:
        self._rate = rate
        self._streams: list[soxr.ResampleStream] = []  # one for each channel
        self._after: Break | None = None
        self._next_time = 0.0  # of the next output sample
        self._buffered_seconds = 0.0

    def push(self, block: AudioBlock) -> Iterator[AudioBlock]:
        if not block.continues:
            yield from self.flush()
        if self._rate in (None, block.rate):
            yield block
            return
        if not self._streams:
            self._after, self._buffered_seconds = block.after, 0.0
            self._streams = [soxr.ResampleStream(block.rate, self._rate, 1) for _ in block.samples]
        self._next_time = block.start - self._buffered_seconds
        self._buffered_seconds += block.end - block.start
        yield from self._resample_chunk(block.samples, is_last=False)

    def flush(self) -> Iterator[AudioBlock]:
        if self._streams:
            yield from self._resample_chunk(
                np.empty((len(self._streams), 0), np.float32), is_last=True
            )
            self._streams = []

    def _resample_chunk(self, source: NDArray[np.float32], is_last: bool) -> Iterator[AudioBlock]:
        assert self._rate
        pairs = zip(self._streams, source, strict=True)
        samples = np.stack([stream.resample_chunk(channel, is_last) for stream, channel in pairs])
        if length := samples.shape[1]:
            yield AudioBlock(round(self._next_time, 6), self._rate, samples, self._after)
            self._after = None
            self._next_time += length / self._rate
            self._buffered_seconds -= length / self._rate
