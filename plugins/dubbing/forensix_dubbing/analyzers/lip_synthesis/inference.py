"""A linear probe for regenerated lips. It is one-sided: a low score is no evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from forensix.bundles import Bundle
from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.recording import MouthSample

MIN_SAMPLE_COUNT = 3
MIN_EYE_SPAN_PIXELS = 40
_ARRAY_PREFIX = "lip_synthesis."


@dataclass(frozen=True)
class LipSynthesis:
    score: float
    """In standard deviations above the mean of genuine clips."""
    is_regenerated: bool
    start: float
    end: float
    """The times of the first and last sample, in seconds."""


@dataclass(frozen=True)
class Mouths:
    """The usable samples of one clip."""

    features: FloatArray
    """(samples, features)."""
    detail: float
    """Their median `MouthSample.detail`."""


@dataclass(frozen=True)
class Probe:
    mean: FloatArray
    deviation: FloatArray
    """Of each feature, over genuine samples."""
    weights: FloatArray
    """For standardized features."""
    threshold: FloatArray
    max_distance: FloatArray
    """The largest `measure_distance` that the training clips cover."""
    min_detail: FloatArray = field(default_factory=lambda: np.array(0.0))
    """The compression gate: the least `Mouths.detail` that the training clips cover."""

    def is_applicable(self, mouths: Mouths) -> bool:
        is_near = self.measure_distance(mouths.features) <= self.max_distance
        return bool(is_near and mouths.detail >= self.min_detail)

    def compute_score(self, features: FloatArray) -> float:
        """Score the (samples, features) of one clip."""
        return float(self._standardize_mean(features) @ self.weights)

    def measure_distance(self, features: FloatArray) -> float:
        """Return the RMS distance of a clip from the genuine mean, in standard deviations."""
        return float(np.sqrt(np.mean(self._standardize_mean(features) ** 2)))

    @property
    def arrays(self) -> dict[str, FloatArray]:
        return {_ARRAY_PREFIX + name: value for name, value in vars(self).items()}

    def _standardize_mean(self, features: FloatArray) -> FloatArray:
        return np.asarray((features.mean(axis=0) - self.mean) / self.deviation)


def load_probe(model: Bundle) -> Probe | None:
    """Return None for a model that was trained without regenerated clips."""
    arrays = {
        name.removeprefix(_ARRAY_PREFIX): array
        for name, array in model.arrays.items()
        if name.startswith(_ARRAY_PREFIX)
    }
    return Probe(**arrays) if arrays else None


def stack_samples(samples: Sequence[MouthSample]) -> Mouths | None:
    """Combine the samples whose faces are large enough. Return None if they are few."""
    usable = [sample for sample in samples if sample["eye_span_pixels"] >= MIN_EYE_SPAN_PIXELS]
    if len(usable) < MIN_SAMPLE_COUNT:
        return None
    detail = float(np.median([sample["detail"] for sample in usable]))
    return Mouths(np.array([sample["features"] for sample in usable]), detail)


def analyze_lip_synthesis(samples: Sequence[MouthSample], probe: Probe) -> LipSynthesis | None:
    """Return None if the mouths are too few, small or compressed, or unlike all training clips."""
    mouths = stack_samples(samples)
    if mouths is None or not probe.is_applicable(mouths):
        return None
    score = probe.compute_score(mouths.features)
    start, end = (round(sample["time"], 2) for sample in (samples[0], samples[-1]))
    return LipSynthesis(round(score, 2), bool(score > probe.threshold), start, end)
