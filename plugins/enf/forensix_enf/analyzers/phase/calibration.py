"""The trainable part of a model: a line from raw score to likelihood ratio, and two thresholds."""

from typing import Literal, Self

import msgspec
import numpy as np

from forensix.bundles import Bundle
from forensix.training.calibration import LikelihoodRatio
from forensix.utils.arrays import Array
from forensix_enf.features.networks import load_shipped_model

RAW_SCORE_RANGE = (-1.5, 3.0)  # the networks' training data cannot support more
# The thresholds aim at these error rates, but never require less evidence than these log10 ratios.
FALSE_ALARM_RATE, MIN_DISCONTINUOUS_SCORE = 0.01, 1.3
FALSE_CONTINUITY_RATE, MAX_CONTINUOUS_SCORE = 0.08, -0.2


class Calibration(msgspec.Struct, frozen=True):
    ratio: LikelihoodRatio
    discontinuous_from: float
    continuous_up_to: float
    fitted_to: Literal["networks", "bayes_factors"] = "bayes_factors"
    """The source of the raw scores. Models of version 0.1.0 predate the networks."""

    @classmethod
    def from_scores(cls, raw_scores: Array, is_edited: Array) -> Self:
        raw_scores = np.clip(raw_scores, *RAW_SCORE_RANGE)
        ratio = LikelihoodRatio.fit(raw_scores, is_edited)
        scores = ratio(raw_scores)
        upper = float(np.quantile(scores[~is_edited], 1 - FALSE_ALARM_RATE))
        lower = float(np.quantile(scores[is_edited], FALSE_CONTINUITY_RATE))
        upper, lower = max(upper, MIN_DISCONTINUOUS_SCORE), min(lower, MAX_CONTINUOUS_SCORE)
        return cls(ratio, upper, lower, "networks")

    def compute_score(self, raw_score: float) -> float:
        """Return the calibrated log10 likelihood ratio."""
        return float(self.ratio(np.clip(raw_score, *RAW_SCORE_RANGE)))


def read_calibration(model: Bundle) -> Calibration:
    """Return the model's calibration. A line fitted to Bayes factors is replaced."""
    calibration = msgspec.convert(model.card.parameters, Calibration)
    if calibration.fitted_to == "networks":
        return calibration
    return msgspec.structs.replace(calibration, ratio=read_calibration(load_shipped_model()).ratio)
