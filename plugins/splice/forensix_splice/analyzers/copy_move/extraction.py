"""Collecting audio at a low rate, and searching it for repeats."""

from typing import TypedDict

import numpy as np
import soxr

from forensix.dsp.hashing import FindBandPeaks
from forensix.dsp.repeats import find_repeats
from forensix.media import AudioBlock
from forensix_splice.features.windowing import Window, Windower

_RATE = 4000  # Hz; speech codecs preserve the waveform best under 2 kHz
_SECTION_SECONDS = 2 * 3600  # both occurrences must lie in one section; 115 MB


class RepeatFeatures(TypedDict):
    """The fields of `forensix.dsp.repeats.Repeat`, on the file's timeline."""

    start: float
    end: float
    lag: float
    correlation: float
    is_periodic: bool


class CopyMoveExtractor:
    """Examines one uninterrupted run of audio, and appends to `repeats`."""

    def __init__(
        self, first: AudioBlock, repeats: list[RepeatFeatures], kernel: FindBandPeaks
    ) -> None:
        self._start, self._repeats, self._kernel = first.start, repeats, kernel
        self._resampler = soxr.ResampleStream(first.rate, _RATE, 1)
        self._windower = Windower(_SECTION_SECONDS * _RATE, 0)

    def push_block(self, block: AudioBlock) -> None:
        for window in self._windower.push_values(
            self._resampler.resample_chunk(block.samples.mean(0))
        ):
            self._examine_window(window)

    def finish_run(self) -> None:
        remainder = self._resampler.resample_chunk(np.empty(0, np.float32), last=True)
        for window in (*self._windower.push_values(remainder), *self._windower.flush_windows()):
            self._examine_window(window)

    def _examine_window(self, window: Window) -> None:
        origin = self._start + window.start / _RATE
        self._repeats += [
            RepeatFeatures(
                start=origin + repeat.start,
                end=origin + repeat.end,
                lag=repeat.lag,
                correlation=repeat.correlation,
                is_periodic=repeat.is_periodic,
            )
            for repeat in find_repeats(window.values, _RATE, self._kernel)
        ]
