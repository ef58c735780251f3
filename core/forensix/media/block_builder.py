"""Collecting decoded audio frames into blocks, and splitting them where audio is missing."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence

import av
import numpy as np
from numpy.typing import NDArray

from forensix.media.audio import AudioBlock, Break
from forensix.media.timestamp_steps import Step, find_first_step

_BLOCK_SECONDS = 4
_WINDOW_SECONDS = 2  # of timestamps compared on each side of a step
_MIN_WINDOW_FRAMES = 8
_MAX_DROPOUT_SECONDS = 0.015  # shorter than a frame of any common lossy codec
# Android recorders and fragmenting muxers stamp the first frames early, with nothing lost.
_START_UP_SECONDS = 0.1


class BlockBuilder:
    """Builds the blocks of a run of frames of one format, the first of which is at `start`."""

    def __init__(self, start: float, rate: int, after: Break) -> None:
        self._rate = rate
        self._after: Break | None = after
        self._offset = start  # presentation time minus the duration of the preceding samples
        self._frames: list[av.AudioFrame] = []
        self._frame_ends: list[int] = []  # in samples from the start of the run
        self._residuals: list[float] = []  # of one window of emitted frames, then of `_frames`
        self._sample_count = self._emitted_count = 0

    def push_frame(self, frame: av.AudioFrame, time: float | None) -> bool:
        """Append `frame`, stamped `time` seconds. Return whether `pop_blocks` has work to do."""
        if time is None:
            self._residuals.append(self._residuals[-1] if self._residuals else self._offset)
        else:
            self._residuals.append(time - self._sample_count / self._rate)
        self._sample_count += frame.samples
        self._frames.append(frame)
        self._frame_ends.append(self._sample_count)
        return self._has_lookahead()

    def pop_blocks(self, is_final: bool = False, end: float = math.inf) -> Iterator[AudioBlock]:
        """Yield the complete blocks; with `is_final` all, without the samples after `end`."""
        while self._frames and (is_final or self._has_lookahead()):
            frame_count = len(self._frames)
            block_end = self._emitted_count + _BLOCK_SECONDS * self._rate
            count = min(bisect_left(self._frame_ends, block_end) + 1, frame_count)
            frame_seconds = (self._sample_count - self._emitted_count) / self._rate / frame_count
            window = max(round(_WINDOW_SECONDS / frame_seconds), _MIN_WINDOW_FRAMES)
            history = len(self._residuals) - frame_count
            step = find_first_step(
                np.array(self._residuals), max(history, 1), window, frame_seconds
            )
            if step is None or step.index - history >= count:
                yield self._pop_block(count, end if count == frame_count else math.inf)
                del self._residuals[: max(history + count - window, 0)]
            elif self._is_start_up(step):
                self._offset += step.seconds
                self._residuals[: step.index] = [self._residuals[step.index]] * step.index
            else:
                if step.index > history:
                    yield self._pop_block(step.index - history, math.inf)
                del self._residuals[: step.index]
                self._offset += step.seconds
                self._after = "dropout" if abs(step.seconds) < _MAX_DROPOUT_SECONDS else "gap"

    def _has_lookahead(self) -> bool:
        pending_count = self._sample_count - self._emitted_count
        return pending_count >= (_BLOCK_SECONDS + _WINDOW_SECONDS) * self._rate and (
            len(self._frames) > _MIN_WINDOW_FRAMES
        )

    def _is_start_up(self, step: Step) -> bool:
        if self._emitted_count or self._after not in ("start", "join"):
            return False
        return step.index == 1 or self._frame_ends[step.index - 1] <= _START_UP_SECONDS * self._rate

    def _pop_block(self, count: int, end: float) -> AudioBlock:
        first = len(self._residuals) - len(self._frames)
        residuals = self._residuals[first : first + count]
        # The offset follows drift, but stays constant while it is within the jitter.
        self._offset = min(max(self._offset, min(residuals)), max(residuals))
        start = self._offset + self._emitted_count / self._rate
        samples = _concatenate_frames(self._frames[:count])
        if start < end < start + samples.shape[1] / self._rate:
            samples = samples[:, : max(round((end - start) * self._rate), 1)]
        block = AudioBlock(round(start, 6) + 0.0, self._rate, samples, self._after)
        self._after, self._emitted_count = None, self._frame_ends[count - 1]
        del self._frames[:count], self._frame_ends[:count]
        return block


def _concatenate_frames(frames: Sequence[av.AudioFrame]) -> NDArray[np.float32]:
    """Return the finite samples of `frames`, of shape (channels, samples)."""
    fifo = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        fifo.write(frame)
    merged = fifo.read()
    assert merged
    if merged.format.name.startswith("s64"):  # PyAV has no array type for it
        (merged,) = av.AudioResampler(format="flt").resample(merged)
    stored = merged.to_ndarray()
    if not merged.format.is_planar:
        stored = stored.reshape(merged.samples, -1).T
    samples = np.ascontiguousarray(stored, np.float32)
    if stored.dtype.kind != "f":  # FFmpeg's converter would cost a filter graph for each block
        full_scale = 2.0 ** (8 * stored.itemsize - 1)
        return np.asarray(
            (samples - full_scale if stored.dtype.kind == "u" else samples) / full_scale, np.float32
        )
    return samples if np.isfinite(samples).all() else np.nan_to_num(samples, posinf=0, neginf=0)
