"""Silero's voice activity detector."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from forensix.runtime import Network
from forensix.utils.arrays import FloatArray
from forensix_dubbing.features import pretrained
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ, SAMPLES_PER_STEP
from forensix_dubbing.features.time_series import STEP_RATE_HZ, BoolArray, smooth_series

_HOP_SAMPLES, _CONTEXT_SAMPLES = 512, 64
_STATE_SHAPE = (2, 1, 128)
_SMOOTHING_SIGMA_STEPS = 4  # the closure before a plosive is part of the speech
_MIN_SPEECH_PROBABILITY = 0.4
_MIN_SPEECH_HOPS = 6


class VoiceActivityDetector:
    def __init__(self, path: Path) -> None:
        self._network = Network(path.read_bytes())

    def detect_speech(self, samples: FloatArray) -> BoolArray:
        """Return one flag per time step of mono `samples` at SAMPLE_RATE_HZ."""
        probabilities = list(self._iterate_probabilities(samples))
        hop_times = np.arange(len(probabilities)) * _HOP_SAMPLES / SAMPLE_RATE_HZ
        step_times = np.arange(len(samples) // SAMPLES_PER_STEP) / STEP_RATE_HZ
        by_step = np.interp(step_times, hop_times, probabilities)
        return smooth_series(by_step, _SMOOTHING_SIGMA_STEPS) > _MIN_SPEECH_PROBABILITY

    def has_speech(self, samples: FloatArray) -> bool:
        """Test for 0.2 s of speech, reading `samples` no further than necessary."""
        hits = (p for p in self._iterate_probabilities(samples) if p > _MIN_SPEECH_PROBABILITY)
        return len(list(islice(hits, _MIN_SPEECH_HOPS))) == _MIN_SPEECH_HOPS

    def _iterate_probabilities(self, samples: FloatArray) -> Iterator[float]:
        padded = np.pad(samples, (_CONTEXT_SAMPLES, _HOP_SAMPLES))[None]
        state, sample_rate = np.zeros(_STATE_SHAPE, np.float32), np.array(SAMPLE_RATE_HZ)
        for start in range(0, len(samples), _HOP_SAMPLES):
            window = padded[:, start : start + _CONTEXT_SAMPLES + _HOP_SAMPLES]
            probability, state = self._network.run_batch(window, state, sample_rate)
            yield probability.item()


@cache
def load_activity_detector(pretrained_directory: str | None) -> VoiceActivityDetector:
    return VoiceActivityDetector(pretrained.SILERO.find(pretrained_directory))
