"""Recalibrate the phase analyzer on labelled clips."""

from collections.abc import Sequence

import msgspec
import numpy as np

from forensix.bundles import Trained
from forensix.dataset import Example
from forensix.errors import ForensixError
from forensix.results import ErrorRate
from forensix.training.splits import group_folds
from forensix.utils.arrays import Array
from forensix_enf.analyzers.phase.calibration import Calibration
from forensix_enf.analyzers.phase.error_rates import (
    Decision,
    classify_recording,
    measure_error_rates,
)
from forensix_enf.analyzers.phase.inference import build_result
from forensix_enf.analyzers.phase.scoring import compute_scores
from forensix_enf.methods import LABELS

MIN_CLIPS_PER_CLASS = 20  # fewer cannot support the likelihood ratio that a verdict needs
FOLD_COUNT = 10
CONDITIONS = (
    "The rates count only clips in which hum was found.",
    "Mains hum at 50 or 60 Hz, within 0.8 Hz, in a segment of at least 2 s.",
    "Edits that join two segments of audio, each with its hum. Audio mixed in is not an edit.",
    "The hum has not been removed, added afterwards or matched on purpose.",
    "The likelihood ratio assumes edits of random length; a cut of whole cycles may hide.",
)


def train_model(examples: Sequence[Example]) -> Trained:
    examples = [example for example in examples if example.features["nominal"]]
    is_edited = np.array([example.label == LABELS[1] for example in examples], bool)
    if (count := _count_smaller_class(is_edited)) < MIN_CLIPS_PER_CLASS:
        raise ForensixError(
            f"calibration needs {MIN_CLIPS_PER_CLASS} clips with hum in each class, not {count}; "
            "`forensix enf tamper` makes them"
        )
    raw_scores = np.array([compute_scores(example.features).raw_score for example in examples])
    return Trained(
        classes=LABELS,
        parameters=msgspec.to_builtins(Calibration.from_scores(raw_scores, is_edited)),
        error_rates=_cross_validate(examples, raw_scores, is_edited),
        conditions=CONDITIONS,
    )


def _count_smaller_class(is_edited: Array) -> int:
    return int(np.bincount(is_edited, minlength=2).min())


def _cross_validate(
    examples: Sequence[Example], raw_scores: Array, is_edited: Array
) -> list[ErrorRate]:
    """Measure each group with a calibration fitted without it; nothing if groups are too few."""
    labels, groups = [each.label for each in examples], [each.group for each in examples]
    folds = group_folds(labels, groups, FOLD_COUNT) if len(set(groups)) > 1 else []
    if any(_count_smaller_class(is_edited[train]) < MIN_CLIPS_PER_CLASS for train, _ in folds):
        return []
    decisions = []
    for train, test in folds:
        calibration = Calibration.from_scores(raw_scores[train], is_edited[train])
        for index in test.tolist():
            features = examples[index].features
            verdict = build_result(features, compute_scores(features), calibration).verdict
            decisions.append(Decision(classify_recording(features), is_edited[index], verdict))
    data = f"the training clips, with each group left out of the calibration ({len(folds)} folds)"
    return measure_error_rates(decisions, data, data)
