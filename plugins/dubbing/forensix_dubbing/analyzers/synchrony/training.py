"""Fitting a matcher to genuine talking videos, and calibrating it on held-out speakers."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from forensix.bundles import Trained
from forensix.context import Context
from forensix.errors import ForensixError
from forensix.runtime import Network
from forensix.training.splits import group_folds
from forensix_dubbing.analyzers.synchrony.calibration import fit_calibration
from forensix_dubbing.analyzers.synchrony.matchers import cca
from forensix_dubbing.analyzers.synchrony.matchers.lstm import LstmMatcher
from forensix_dubbing.analyzers.synchrony.matching import Matcher
from forensix_dubbing.analyzers.synchrony.model import LIP_ENCODING_PARAMETER, NETWORK_FILE
from forensix_dubbing.analyzers.synchrony.pairs import Pair
from forensix_dubbing.analyzers.synchrony.trials import Trials, compute_rates_by_duration
from forensix_dubbing.methods import CLASSES, get_method
from forensix_dubbing.settings import DubbingSettings

_MAX_FOLDS = 5
_MAX_LSTM_FOLDS = 2  # each fold trains a network
_CONDITIONS = (
    "One person speaks at a time.",
    "A mismatch counts only where the eyes span 24 pixels or more, the head is turned by less than "
    "45 degrees, the mouth is uncovered, there are 9 or more distinct frames a second, "
    "compression has left the lips readable, and the speech is free of strong echo and noise.",
    "The audio and video clocks differ by at most 21%.",
    "A match concerns timing only. Regenerated lips, and speech made to fit the lips, match too.",
)


def train_synchrony(pairs: Sequence[Pair], context: Context[DubbingSettings]) -> Trained:
    """Calibrate by cross-validation over speakers, then refit the matcher to all `pairs`."""
    if not pairs:
        raise ForensixError("no genuine clip shows a talking face")
    speakers, method = [pair.speaker for pair in pairs], get_method(context.method)
    max_folds = _MAX_LSTM_FOLDS if method.lstm_projection else _MAX_FOLDS
    fold_count = min(max_folds, max(len(set(speakers)) // 2, 2))
    folds = group_folds([""] * len(pairs), speakers, fold_count, context.seed)
    pairs, trials = cca.align_pairs(pairs), Trials()
    for fold, (training_indices, held_out_indices) in enumerate(folds, 1):
        matcher, _ = fit_matcher([pairs[i] for i in training_indices], context, f"fold-{fold}")
        trials.add_pairs([pairs[i].project_features(matcher) for i in held_out_indices], matcher)
    genuine, swapped = (each[2] + each[4] or each[1] for each in (trials.genuine, trials.swapped))
    if not (genuine and swapped):
        raise ForensixError(
            f"calibration needs 4 or more clips of 2 s or longer; {len(pairs)} clips are usable"
        )
    calibration = fit_calibration(genuine, swapped, len(pairs))
    data = "speakers held out, also used to calibrate"
    return replace(
        fit_matcher(pairs, context)[1],
        parameters=msgspec.to_builtins(calibration) | {LIP_ENCODING_PARAMETER: method.lip_encoding},
        error_rates=list(compute_rates_by_duration(trials.compute_scores(calibration), data)),
        conditions=_CONDITIONS,
    )


def fit_matcher(
    pairs: Sequence[Pair], context: Context[DubbingSettings], name: str = "final"
) -> tuple[Matcher, Trained]:
    """Fit `context.method` to aligned pairs. Returns the matcher and its stored form.

    `name` distinguishes the checkpoints of one run's networks.
    """
    if projection := get_method(context.method).lstm_projection:
        from forensix_dubbing.analyzers.synchrony.matchers.lstm_training import train_network

        onnx = train_network(pairs, projection, context, f"lstm-{name}")
        lstm = LstmMatcher(Network(onnx), context.settings.join)
        return lstm, Trained(CLASSES, files={NETWORK_FILE: onnx})
    matcher = cca.fit_matcher(pairs)
    return matcher, Trained(CLASSES, arrays=matcher.arrays)
