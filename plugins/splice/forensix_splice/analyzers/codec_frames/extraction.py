"""Following the frame grids of earlier encodings through a stream of audio."""

from contextlib import suppress
from typing import TypedDict

import av
import numpy as np

from forensix.media import AudioBlock, Media
from forensix.utils.arrays import FloatArray
from forensix_splice.analyzers.codec_frames.search import propose_grids
from forensix_splice.analyzers.codec_frames.segmentation import (
    find_onset,
    find_segments,
    find_shifts,
    list_gaps,
    merge_onset,
)
from forensix_splice.analyzers.codec_frames.tracking import STEP_SAMPLES, Track, track_grid
from forensix_splice.analyzers.codec_frames.transforms import TRANSFORMS, Grid
from forensix_splice.features.windowing import Window, Windower
from forensix_splice.kernels.reference import SumPhaseHarmonics

# Multiples of every transform's size, so that offsets stay the same from window to window.
_CORE_SAMPLES, _MARGIN_SAMPLES = 256 * 9216, 24 * 9216  # 49 s and 4.6 s at 48 kHz
_MAX_PEAK = 8  # times full scale
_SECONDS_PER_STRIDE, _MAX_STRIDE = 60, 4
# Tracking is costly, so faint proposals are followed only in short audio, which has little
# evidence to accumulate, and next to a clear grid.
_MAX_FAINT_SAMPLES = 720_000  # 15 s at 48 kHz
_FAINT_GRIDS, _FAINT_GAP_GRIDS, _MAX_GAPS = 2, 8, 2


class GridSegment(TypedDict):
    codec: str
    offset: int
    """Samples from the start of the uninterrupted audio, modulo the codec's frame size."""
    start: float
    end: float
    score: float


class GridShift(TypedDict):
    codecs: list[str]
    offsets: list[int]
    time: float
    earliest: float
    latest: float
    score: float
    is_onset: bool
    """Whether the grid before it is the file's own, which hides an earlier one."""


class CodecFrameFeatures(TypedDict):
    segments: list[GridSegment]
    shifts: list[GridShift]
    unmasked_codec: str | None
    """The file's present codec, if the position of its own grid is not known throughout."""


def choose_stride(duration: float | None) -> int:
    """Return the frame stride of the search, which is sparser in a long file."""
    return min(1 + int(duration or 0) // _SECONDS_PER_STRIDE, _MAX_STRIDE)


def read_own_grid(media: Media, first: AudioBlock) -> Grid | None:
    """Return the frame grid of the file's present encoding, in the run that `first` begins."""
    assert media.audio
    transform = TRANSFORMS.get(media.audio.codec or "")
    if transform is None:
        return None
    first_frame_samples = 0  # after a break, decoding resumes with a whole frame
    if first.after == "start":  # the decoder drops the encoder's priming samples
        with media.open() as container, suppress(av.FFmpegError, StopIteration):
            frame = next(container.decode(container.streams[media.audio.index]))
            assert isinstance(frame, av.AudioFrame)
            first_frame_samples = frame.samples
    return Grid(transform, (first_frame_samples + transform.start_offset) % transform.size)


class CodecFrameExtractor:
    """Examines one uninterrupted run of audio, at its own sample rate.

    `own_grid` is the frame grid of the file's present encoding. The search reads every
    `stride`-th frame.
    """

    def __init__(
        self,
        first: AudioBlock,
        features: CodecFrameFeatures,
        own_grid: Grid | None,
        stride: int,
        kernel: SumPhaseHarmonics,
    ) -> None:
        self._start, self._rate, self._features = first.start, first.rate, features
        self._own_grid, self._stride, self._kernel = own_grid, stride, kernel
        self._windower = Windower(_CORE_SAMPLES, _MARGIN_SAMPLES)

    def push_block(self, block: AudioBlock) -> None:
        for window in self._windower.push_values(block.samples.T):
            self._examine_window(window)

    def finish_run(self) -> None:
        for window in self._windower.flush_windows():
            self._examine_window(window)

    def _examine_window(self, window: Window) -> None:
        # Mixing channels would fill the zeros of one with the values of another.
        samples = np.ascontiguousarray(max(window.values.T, key=lambda channel: channel @ channel))
        if (peak := abs(samples).max()) > _MAX_PEAK:  # floats scaled as integers would overflow
            samples = samples / peak
        if tracks := self._track_grids(samples):
            self._record_grids(window, samples, tracks)

    def _record_grids(self, window: Window, samples: FloatArray, tracks: dict[Grid, Track]) -> None:
        """Append the segments of `tracks`, and the shifts that lie in the core of `window`."""
        grids, codecs = list(tracks), [track.codec for track in tracks.values()]
        scores = _stack_scores(tracks)
        segments = find_segments(scores)

        def convert_to_seconds(step: int) -> float:
            return (
                self._start + (window.start + min(step * STEP_SAMPLES, len(samples))) / self._rate
            )

        self._features["segments"] += [
            GridSegment(
                codec=codecs[segment.track_index],
                offset=grids[segment.track_index].offset,
                start=convert_to_seconds(segment.start),
                end=convert_to_seconds(segment.stop),
                score=segment.score,
            )
            for segment in segments
        ]
        sides = [(codec, grid.offset) for codec, grid in zip(codecs, grids, strict=True)]
        shifts = find_shifts(scores, segments)
        # An editor that keeps the start of a file often encodes it on the frames that it had.
        if own := self._own_grid:
            sides.append((own.transform.codec, own.offset))
            powers = np.add.reduceat(samples**2, np.arange(0, len(samples), STEP_SAMPLES))
            onset = find_onset(scores, segments, powers)
            if onset and codecs[onset.after.track_index] == own.transform.codec:
                shifts = merge_onset(shifts, onset)
        for shift in shifts:
            before = sides[shift.before.track_index if shift.before else -1]
            after = sides[shift.after.track_index]
            earliest, time, latest = map(convert_to_seconds, shift.steps)
            if shift.steps[1] * STEP_SAMPLES in window.core:
                self._features["shifts"].append(
                    GridShift(
                        codecs=[before[0], after[0]],
                        offsets=[before[1], after[1]],
                        time=time,
                        earliest=earliest,
                        latest=latest,
                        score=shift.score,
                        is_onset=shift.before is None,
                    )
                )

    def _track_grids(self, samples: FloatArray) -> dict[Grid, Track]:
        """Search all of `samples`, then more closely where a clear grid begins or ends."""
        own, kernel = self._own_grid, self._kernel
        faint_count = _FAINT_GRIDS if len(samples) <= _MAX_FAINT_SAMPLES else 0
        tracks = {
            grid: track_grid(samples, grid, own)
            for transform in TRANSFORMS.values()
            for grid in propose_grids(samples, transform, own, self._stride, kernel, faint_count)
        }
        if not tracks:
            return tracks
        grids, scores = list(tracks), _stack_scores(tracks)
        for segment, gap in list_gaps(find_segments(scores), scores.shape[1])[:_MAX_GAPS]:
            transform = grids[segment.track_index].transform
            start = gap.start * STEP_SAMPLES // transform.size * transform.size
            excerpt = samples[start : gap.stop * STEP_SAMPLES]
            proposed = propose_grids(excerpt, transform, own, 1, kernel, _FAINT_GAP_GRIDS)
            evidence = {grid: track_grid(excerpt, grid, own).scores.sum() for grid in proposed}
            best = max(evidence, key=evidence.__getitem__, default=None)
            if best and best not in tracks:
                tracks[best] = track_grid(samples, best, own)
        return tracks


def _stack_scores(tracks: dict[Grid, Track]) -> FloatArray:
    return np.array([track.scores for track in tracks.values()])
