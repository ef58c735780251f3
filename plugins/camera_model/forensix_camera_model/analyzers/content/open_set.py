"""Open-set calibration: from a classifier's scores to probabilities and an "unknown" decision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from forensix.bundles import Bundle
from forensix.training.calibration import LikelihoodRatio, fit_temperature, softmax
from forensix.utils.arrays import Array
from forensix_camera_model.features.sampling import AUDIO, JOINT, VIDEO

ANY_PLATFORM = "any"
CALIBRATORS_KEY = "judges"
"""The bundle parameter that holds a calibrator for each platform."""
MIN_VERDICT_PROBABILITY = 0.8

# The z-score above which a video is unknown. The first bound keeps 93% of known videos; the
# threshold moves towards the second as other cameras' videos lie further out.
_THRESHOLD_BOUNDS = (1.5, 3.5)
_THRESHOLD_QUANTILE, _THRESHOLD_FACTOR = 0.2, 0.75  # of the other cameras' z-scores
_MIN_OUTLIER_Z_SCORE = 2.0
_MIN_EXCLUSION_Z_SCORE = 3.0  # in each modality
_MIN_NOVELTY_STD = 0.1  # a few held-out videos can agree by chance
_MIN_TRIAL_COUNT = 2


@dataclass(frozen=True)
class ClassScores:
    """A classifier's output for one video."""

    logits: Mapping[str, Array]
    """Shape (cameras,), by modality, and for `JOINT` if the classifier fuses them itself."""
    novelty: Mapping[str, Array]
    """Shape (measures, cameras), by modality: the log distance from each camera."""
    votes: Array = field(default_factory=lambda: np.zeros(0, int))
    """Shape (cameras,): the patches classified as each camera."""


@dataclass(frozen=True)
class Trial:
    """A held-out video."""

    camera: int
    scores: ClassScores
    impostor_novelty: Mapping[str, Array]
    """Shape (measures,), by modality: the novelty with its own camera left out."""


@dataclass(frozen=True)
class Decision:
    probabilities: Array
    """Shape (cameras,), given that the video is from one of them."""
    known_probability: float
    """That the video is from one of them."""
    is_unknown: bool
    by_modality: Mapping[str, Array]
    """`probabilities` from each modality alone."""
    votes: Array
    outlier_modalities: tuple[str, ...] = ()
    """Those that, alone, lie far from the first candidate's references."""
    is_comparable: bool = True
    """Whether a reference is encoded like the video, so that a large distance is informative."""
    platform: str = ANY_PLATFORM
    """The platform of the references that were compared."""
    is_far: bool = False
    """Whether video and audio each lie far enough from every camera to support an exclusion."""
    background: int | None = None
    """The class index of the background population."""

    @property
    def closest_camera(self) -> int:
        return _find_closest_camera(self.probabilities, self.background)

    @property
    def camera(self) -> int | None:
        """The class index to report, if any."""
        probability = self.probabilities[self.closest_camera] * self.known_probability
        is_clear = probability >= MIN_VERDICT_PROBABILITY and not self.is_unknown
        return self.closest_camera if is_clear else None

    def apply_ratios(self, ratios: Array) -> Decision:
        """Update by independent likelihood ratios of each class against an unknown camera."""
        weights = self.probabilities * ratios
        known = self.known_probability * float(weights.sum())
        return replace(
            self,
            probabilities=weights / weights.sum(),
            known_probability=known / (known + 1 - self.known_probability),
        )

    def discount_novelty(self) -> Decision:
        """Attribute the distance from the references to the scene, not to another camera."""
        known = max(self.known_probability, 1 / 2)
        return replace(self, known_probability=known, is_unknown=False, outlier_modalities=())


class _ModalityCalibration(msgspec.Struct, frozen=True):
    temperature: float
    measure: int
    """The row of `ClassScores.novelty` that best separated known videos from impostors."""
    mean: float
    std: float = msgspec.field(name="spread")


class _ViewCalibration(msgspec.Struct, frozen=True):
    temperature: float
    threshold: float = msgspec.field(name="limit")
    known_ratio: LikelihoodRatio = msgspec.field(name="known")


class OpenSetCalibrator(msgspec.Struct, frozen=True):
    """The calibration of one model for each view: a modality alone, or `JOINT`."""

    modalities: dict[str, _ModalityCalibration] = msgspec.field(name="streams")
    views: dict[str, _ViewCalibration]
    background: int | None = None
    """The class index of the background population. Its videos are the impostor trials."""

    @classmethod
    def fit(cls, trials: Sequence[Trial], background: int | None) -> OpenSetCalibrator:
        calibrator = cls({}, {}, background)
        for view in (VIDEO, AUDIO, JOINT):
            usable = [trial for trial in trials if _has_view(trial.scores, view)]
            if min(map(len, calibrator._split_trials(usable))) >= _MIN_TRIAL_COUNT:
                if view != JOINT:
                    calibrator.modalities[view] = calibrator._fit_modality(usable, view)
                calibrator.views[view] = calibrator._fit_view(usable, view)
        return calibrator

    def make_decision(self, scores: ClassScores) -> Decision | None:
        """Return None if the video has no calibrated modality."""
        if (name := self._select_view(scores)) is None:
            return None
        view = self.views[name]
        probabilities = softmax(self._fuse_logits(scores, name), view.temperature)
        first = _find_closest_camera(probabilities, self.background)
        z_score = self._standardize(scores.novelty, name)[first]
        by_modality = {
            modality: softmax(scores.logits[modality], self.modalities[modality].temperature)
            for modality in _list_modalities(name)
        }
        z_scores = {each: self._standardize(scores.novelty, each) for each in by_modality}
        outliers = tuple(
            modality
            for modality, each in z_scores.items()
            if each[first] > max(self.views[modality].threshold, _MIN_OUTLIER_Z_SCORE)
        )
        log_ratio = float(view.known_ratio(z_score))
        if AUDIO in z_scores:  # video statistics separate scenes too, so they cannot add certainty
            log_ratio = min(log_ratio, float(self.views[AUDIO].known_ratio(z_scores[AUDIO][first])))
        odds = len(probabilities) * 10**log_ratio  # another camera counts as one more class
        cameras = np.arange(len(probabilities)) != self.background
        distance = min(each[cameras].min() for each in z_scores.values())
        return Decision(
            probabilities,
            known_probability=odds / (1 + odds),
            is_unknown=bool(z_score > view.threshold),
            by_modality=by_modality,
            votes=scores.votes,
            outlier_modalities=outliers,
            is_far=bool(name == JOINT and distance > _MIN_EXCLUSION_Z_SCORE),
            background=self.background,
        )

    def rejects_impostor(self, trial: Trial) -> bool:
        """Return whether the video would be unknown if its camera were not a reference."""
        view = self._select_view(trial.scores)
        assert view
        return bool(self._standardize(trial.impostor_novelty, view) > self.views[view].threshold)

    def _select_view(self, scores: ClassScores) -> str | None:
        usable = (v for v in (JOINT, VIDEO, AUDIO) if v in self.views and _has_view(scores, v))
        return next(usable, None)

    def _split_trials(self, trials: Sequence[Trial]) -> tuple[list[Trial], list[Trial]]:
        """Return the genuine and the impostor trials. Without a background, each is both."""
        genuine = [trial for trial in trials if trial.camera != self.background]
        return genuine, [t for t in trials if self.background in (None, t.camera)]

    def _fit_modality(self, trials: Sequence[Trial], modality: str) -> _ModalityCalibration:
        genuine_trials, impostor_trials = self._split_trials(trials)
        genuine = np.array([t.scores.novelty[modality][:, t.camera] for t in genuine_trials])
        impostor = np.array([trial.impostor_novelty[modality] for trial in impostor_trials])
        mean, std = genuine.mean(axis=0), np.maximum(genuine.std(axis=0, ddof=1), _MIN_NOVELTY_STD)
        best = int(np.argmax((np.median(impostor, axis=0) - mean) / std))
        logits = [trial.scores.logits[modality] for trial in trials]
        temperature = fit_temperature(logits, [trial.camera for trial in trials])
        return _ModalityCalibration(temperature, best, float(mean[best]), float(std[best]))

    def _fit_view(self, trials: Sequence[Trial], view: str) -> _ViewCalibration:
        logits = [self._fuse_logits(trial.scores, view) for trial in trials]
        genuine_trials, impostor_trials = self._split_trials(trials)
        genuine = [self._standardize(t.scores.novelty, view)[t.camera] for t in genuine_trials]
        impostor = [self._standardize(trial.impostor_novelty, view) for trial in impostor_trials]
        is_genuine = np.arange(len(genuine) + len(impostor)) < len(genuine)
        threshold = np.quantile(impostor, _THRESHOLD_QUANTILE) * _THRESHOLD_FACTOR
        return _ViewCalibration(
            fit_temperature(logits, [trial.camera for trial in trials]),
            float(np.clip(threshold, *_THRESHOLD_BOUNDS)),
            LikelihoodRatio.fit([*genuine, *impostor], is_genuine),
        )

    def _fuse_logits(self, scores: ClassScores, view: str) -> Array:
        if view in scores.logits:
            return scores.logits[view]
        scaled = [scores.logits[name] / each.temperature for name, each in self.modalities.items()]
        return np.asarray(np.sum(scaled, axis=0))

    def _standardize(self, novelty: Mapping[str, Array], view: str) -> Array:
        """Convert novelty to z-scores of known videos, combined over the view's modalities."""
        calibrations = {name: self.modalities[name] for name in _list_modalities(view)}
        z_scores = [(novelty[n][c.measure] - c.mean) / c.std for n, c in calibrations.items()]
        return np.asarray(np.sum(z_scores, axis=0) / np.sqrt(len(z_scores)))


def load_calibrators(model: Bundle) -> dict[str, OpenSetCalibrator]:
    """Return a model's calibrators by platform."""
    return msgspec.convert(model.card.parameters[CALIBRATORS_KEY], dict[str, OpenSetCalibrator])


def _list_modalities(view: str) -> tuple[str, ...]:
    return (VIDEO, AUDIO) if view == JOINT else (view,)


def _has_view(scores: ClassScores, view: str) -> bool:
    return scores.novelty.keys() >= set(_list_modalities(view))


def _find_closest_camera(probabilities: Array, background: int | None) -> int:
    return int(np.where(np.arange(len(probabilities)) == background, -1, probabilities).argmax())
