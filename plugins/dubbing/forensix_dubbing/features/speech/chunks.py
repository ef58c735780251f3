"""Splitting streamed audio into overlapping chunks, and the speech features of each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from forensix.media import AudioBlock
from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.speech.activity import VoiceActivityDetector
from forensix_dubbing.features.speech.quality import measure_echo_strength, measure_modulation_db
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ, SAMPLES_PER_STEP
from forensix_dubbing.features.time_series import STEP_RATE_HZ, BoolArray, IndexArray

type SpeechEncoder = Callable[[FloatArray], FloatArray]
"""Maps mono samples to (steps, features)."""

_CHUNK_STEPS = 10 * STEP_RATE_HZ
_MARGIN_STEPS = STEP_RATE_HZ // 2  # context on either side, dropped after encoding
_MIN_CHUNK_STEPS = STEP_RATE_HZ // 5
_TARGET_RMS = 0.05


class SpeechChunk(TypedDict):
    start_step: int
    is_speech: BoolArray
    voice: FloatArray | None
    """(steps, features); None where there was no face or no speech to compare."""
    modulation_db: float
    echo_strength: float
    """As `quality` measures them; 0 without a `voice`."""


@dataclass(frozen=True)
class AudioChunk:
    start_step: int
    samples: FloatArray
    interior: slice
    """The chunk's steps without its margins."""

    @property
    def stop_step(self) -> int:
        return self.start_step + len(self.samples) // SAMPLES_PER_STEP

    def normalize_samples(self) -> FloatArray:
        """Return the samples of whole time steps, at a fixed level."""
        samples = self.samples[: (self.stop_step - self.start_step) * SAMPLES_PER_STEP]
        return np.asarray((samples - samples.mean()) * (_TARGET_RMS / (samples.std() + 1e-6)))

    def extract_speech(
        self, detector: VoiceActivityDetector, encode: SpeechEncoder | None
    ) -> SpeechChunk:
        samples = self.normalize_samples()
        is_speech = detector.detect_speech(samples)
        voice = (
            encode(samples)[self.interior] if encode and is_speech[self.interior].any() else None
        )
        return SpeechChunk(
            start_step=self.start_step + self.interior.start,
            is_speech=is_speech[self.interior],
            voice=voice,
            modulation_db=0.0 if voice is None else measure_modulation_db(samples, is_speech),
            echo_strength=0.0 if voice is None else measure_echo_strength(samples),
        )


class AudioChunker:
    """No chunk spans a gap or a join, so audio stays at the time that its timestamps give."""

    def __init__(self) -> None:
        self._samples = np.zeros(0, np.float32)
        self._end_time = 0.0
        self._margin_steps = 0

    def push_block(self, block: AudioBlock) -> Iterator[AudioChunk]:
        if block.after not in (None, "dropout"):
            yield from self.flush_buffer()
        self._samples = np.concatenate([self._samples, _downmix_channels(block.samples)])
        self._end_time = block.end
        stop = self._margin_steps + _CHUNK_STEPS
        while len(self._samples) >= (stop + 2 * _MARGIN_STEPS) * SAMPLES_PER_STEP:
            samples = self._samples[: (stop + _MARGIN_STEPS) * SAMPLES_PER_STEP]
            yield AudioChunk(self._start_step, samples, slice(self._margin_steps, stop))
            self._samples = self._samples[(stop - _MARGIN_STEPS) * SAMPLES_PER_STEP :]
            self._margin_steps, stop = _MARGIN_STEPS, _MARGIN_STEPS + _CHUNK_STEPS

    def flush_buffer(self) -> Iterator[AudioChunk]:
        if len(self._samples) >= _MIN_CHUNK_STEPS * SAMPLES_PER_STEP:
            yield AudioChunk(self._start_step, self._samples, slice(self._margin_steps, None))
        self._samples, self._margin_steps = self._samples[:0], 0

    @property
    def _start_step(self) -> int:
        return round((self._end_time - len(self._samples) / SAMPLE_RATE_HZ) * STEP_RATE_HZ)


def split_blocks(blocks: Iterable[AudioBlock]) -> Iterator[AudioChunk]:
    chunker = AudioChunker()
    for block in blocks:
        yield from chunker.push_block(block)
    yield from chunker.flush_buffer()


def slice_speech(
    chunks: Sequence[SpeechChunk], start: int, stop: int
) -> tuple[BoolArray, FloatArray] | None:
    """Return `is_speech` and `voice` for steps [start, stop), or None if no voice was encoded."""
    overlapping = [
        (chunk["start_step"], chunk["is_speech"], chunk["voice"])
        for chunk in chunks
        if chunk["voice"] is not None and start - len(chunk["voice"]) < chunk["start_step"] < stop
    ]
    if not overlapping:
        return None
    is_speech = np.zeros(stop - start, bool)
    voice = np.zeros((stop - start, overlapping[0][2].shape[1]), np.float32)
    for chunk_start, chunk_is_speech, chunk_voice in overlapping:
        first, last = max(start, chunk_start), min(stop, chunk_start + len(chunk_voice))
        source = slice(first - chunk_start, last - chunk_start)
        target = slice(first - start, last - start)
        is_speech[target], voice[target] = chunk_is_speech[source], chunk_voice[source]
    return is_speech, voice


def list_speech_steps(chunks: Sequence[SpeechChunk]) -> IndexArray:
    """Return the sorted time steps that hold speech."""
    steps = [chunk["start_step"] + np.flatnonzero(chunk["is_speech"]) for chunk in chunks]
    return np.unique(np.concatenate([np.zeros(0, np.intp), *steps]))


def _downmix_channels(channels: FloatArray) -> FloatArray:
    """Average (channels, samples), first flipping inverted channels, which would cancel."""
    loudest = channels[np.argmax((channels**2).sum(axis=1))]
    signs = np.where((channels * loudest).sum(axis=1, keepdims=True) < 0, -1, 1)
    return np.asarray((channels * signs.astype(np.float32)).mean(axis=0))
