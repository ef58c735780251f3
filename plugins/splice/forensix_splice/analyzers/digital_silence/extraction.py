"""Finding digital silence, and measuring the audio around it."""

from typing import TypedDict

import numpy as np

from forensix.dsp.runs import find_runs
from forensix.media import AudioBlock
from forensix.utils.arrays import FloatArray
from forensix_splice.features.windowing import Window, Windower

_FRAME_SECONDS = 0.01
_CORE_FRAMES = 1000
_SILENCE_DB = -90.0  # dBFS; one 16-bit step, which allows for dither
_MIN_SILENCE_FRAMES = 5
_EDGE_SECONDS, _EDGE_SAMPLES = 0.08, 1536  # the longer; a lossy codec smears an edge over a frame
_BACKGROUND_QUANTILE = 0.1
_PAUSE_MARGIN_DB = 10.0  # over the background
_MIN_PAUSE_FRAMES = 15


class Silence(TypedDict):
    """Digital silence with audio on both sides. Levels are in dBFS."""

    start: float
    end: float
    edge_db: float
    """The highest level just outside it, on the quieter side."""
    background_db: float
    context_seconds: float
    """The duration of the audio on its shorter side."""
    pause_seconds: float
    """The total of the pauses that kept their background noise."""


class SilenceExtractor:
    """Examines one uninterrupted run of audio, and appends to `silences`."""

    def __init__(self, first: AudioBlock, silences: list[Silence]) -> None:
        self._start, self._silences = first.start, silences
        self._frame_size = round(_FRAME_SECONDS * first.rate)
        self._frame_seconds = self._frame_size / first.rate
        self._windower = Windower(_CORE_FRAMES * self._frame_size, 0)
        self._levels: list[FloatArray] = []

    def push_block(self, block: AudioBlock) -> None:
        self._levels += map(
            self._measure_levels, self._windower.push_values((block.samples**2).max(0))
        )

    def finish_run(self) -> None:
        levels = np.concatenate(
            [*self._levels, *map(self._measure_levels, self._windower.flush_windows())]
        )
        is_silent = levels < _SILENCE_DB
        if is_silent.all():
            return
        background = float(np.quantile(levels[~is_silent], _BACKGROUND_QUANTILE))
        pauses = np.diff(find_runs(~is_silent & (levels < background + _PAUSE_MARGIN_DB)))
        pause_seconds = float(pauses[pauses >= _MIN_PAUSE_FRAMES].sum() * self._frame_seconds)
        edge = round(max(_EDGE_SECONDS / self._frame_seconds, _EDGE_SAMPLES / self._frame_size))
        first, last = np.flatnonzero(~is_silent)[[0, -1]].tolist()
        self._silences += [
            Silence(
                start=self._start + start * self._frame_seconds,
                end=self._start + stop * self._frame_seconds,
                edge_db=float(min(levels[:start][-edge:].max(), levels[stop:][:edge].max())),
                background_db=background,
                context_seconds=min(start - first, last - stop) * self._frame_seconds,
                pause_seconds=pause_seconds,
            )
            for start, stop in find_runs(is_silent)
            if first < start < last and stop - start >= _MIN_SILENCE_FRAMES
        ]

    def _measure_levels(self, window: Window) -> FloatArray:
        """Return the level of each frame in dBFS, from squared samples."""
        count = len(window.values) // self._frame_size
        power = window.values[: count * self._frame_size].reshape(count, self._frame_size).mean(1)
        return np.asarray(10 * np.log10(power + 1e-20))
