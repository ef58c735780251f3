"""Fitting the probe to regenerated clips and their originals.

The probe is a Fisher discriminant: the mean difference within pairs, whitened by the covariance of
all genuine mouths. What a pair shares, such as the speaker and the camera, cannot be learned.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forensix.errors import ForensixError
from forensix.results import ErrorRate
from forensix.training import metrics
from forensix.training.splits import group_folds
from forensix_dubbing.analyzers.lip_synthesis.inference import Mouths, Probe

FALSE_ALARM_RATE = 0.02
_MIN_THRESHOLD = 2.33  # the 99th percentile of a Gaussian, for samples too small to show a tail
_MIN_PAIRED_SOURCES = 4
_RIDGE = 0.25  # relative to each feature's variance
_DISTANCE_MARGIN = 1.1
_DETAIL_QUANTILE, _DETAIL_MARGIN = 0.1, 0.95  # of the training clips


@dataclass(frozen=True)
class MouthClip(Mouths):
    source: str
    """Shared by a regenerated clip and its original."""
    generator: str | None
    """None for a genuine clip. Each generator has the same weight."""

    @property
    def is_regenerated(self) -> bool:
        return self.generator is not None


def train_probe(clips: Sequence[MouthClip], seed: int = 0) -> tuple[Probe, list[ErrorRate]]:
    """Fit the probe, and set its scale and limits by cross-validation over sources."""
    paired = {c.source for c in clips if c.is_regenerated}
    paired &= {c.source for c in clips if not c.is_regenerated}
    if len(paired) < _MIN_PAIRED_SOURCES:
        raise ForensixError(
            f"lip synthesis needs {_MIN_PAIRED_SOURCES} or more groups with both a genuine and a "
            f"regenerated clip; the dataset has {len(paired)}"
        )
    sources = [clip.source for clip in clips]
    scores, distances = np.zeros((2, len(clips)))
    for training, held_out in group_folds([str(s in paired) for s in sources], sources, seed=seed):
        probe = fit_discriminant([clips[index] for index in training])
        scores[held_out] = [probe.compute_score(clips[index].features) for index in held_out]
        distances[held_out] = [probe.measure_distance(clips[index].features) for index in held_out]
    labels = np.array([clip.is_regenerated for clip in clips])
    scale = np.sqrt(np.mean(scores[~labels] ** 2))
    threshold = max(np.quantile(scores[~labels] / scale, 1 - FALSE_ALARM_RATE), _MIN_THRESHOLD)
    probe = fit_discriminant(clips)
    probe = replace(
        probe,
        weights=probe.weights / scale,
        threshold=np.array(threshold),
        max_distance=np.array(_DISTANCE_MARGIN * distances.max()),
        min_detail=np.array(
            _DETAIL_MARGIN * np.quantile([c.detail for c in clips], _DETAIL_QUANTILE)
        ),
    )
    return probe, [compute_auc(labels.tolist(), scores.tolist(), "sources held out")]


def fit_discriminant(clips: Sequence[MouthClip]) -> Probe:
    """Return a probe without limits, whose scores on genuine samples have about unit variance."""
    originals, differences = defaultdict(list), defaultdict(list)
    for clip in (clip for clip in clips if not clip.is_regenerated):
        originals[clip.source].append(clip.features.mean(axis=0))
    for clip in (clip for clip in clips if clip.is_regenerated and clip.source in originals):
        original = np.mean(originals[clip.source], axis=0)
        differences[clip.generator].append(clip.features.mean(axis=0) - original)
    samples = np.vstack([clip.features for clip in clips if not clip.is_regenerated])
    mean, deviation = samples.mean(axis=0), samples.std(axis=0) + 1e-6
    direction = (
        np.mean([np.mean(each, axis=0) for each in differences.values()], axis=0) / deviation
    )
    covariance = np.cov((samples - mean) / deviation, rowvar=False) + _RIDGE * np.eye(len(mean))
    weights = np.linalg.solve(covariance, direction)
    no_limit = np.array(np.inf)
    return Probe(mean, deviation, weights / np.sqrt(weights @ direction), no_limit, no_limit)


def compute_auc(labels: Sequence[bool], scores: Sequence[float], data: str) -> ErrorRate:
    """`labels` is True for regenerated clips."""
    return ErrorRate(
        "AUC, regenerated lips", round(metrics.auc(labels, scores), 4), len(labels), data
    )
