"""From the phase analyzer's features to a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from forensix.bundles import Bundle
from forensix.results import WAS_EDITED, Answer, ErrorRate, Finding, Result
from forensix.utils.arrays import Array
from forensix.utils.formatting import format_time
from forensix_enf.analyzers.phase.calibration import Calibration, read_calibration
from forensix_enf.analyzers.phase.error_rates import classify_recording, select_error_rates
from forensix_enf.analyzers.phase.extraction import PhaseFeatures
from forensix_enf.analyzers.phase.findings import (
    report_candidates,
    report_interruptions,
    report_unexamined,
)
from forensix_enf.analyzers.phase.report import PhaseExhibit
from forensix_enf.analyzers.phase.scoring import MIN_RECURRING_STEPS, Scores, compute_scores
from forensix_enf.features import EDIT_KINDS
from forensix_enf.features.windows import MIN_WINDOW_S

MIN_EDIT_RAW_SCORE = 1.0  # no recalibration on a few rooms may call weaker evidence an edit
# Required for `continuous`, by recording type.
MIN_SENSITIVITY = {"steady": 0.15, "everyday": 0.55}
MIN_DETECTION_PROBABILITY = 0.2  # below it, a second counts as unexamined
EDGE_S = 1  # no cut is visible this close to either end
MAX_UNEXAMINED_FRACTION = 0.1
DROPOUT_CAVEAT = "The hum cannot tell a cut from a few milliseconds lost by the recorder."
CONTINUITY_CAVEAT = "A cut of close to whole mains cycles leaves no trace in the hum."
CONTINUITY_TEXT = (
    "runs without a break, consistent with an uncut recording. A cut of close to whole mains "
    "cycles can still hide, and so can audio mixed in or a trimmed end."
)


def predict_result(features: PhaseFeatures, model: Bundle) -> Result:
    if features["nominal"] is None:
        return _build_result_without_hum(features)
    scores = compute_scores(features)
    return build_result(features, scores, read_calibration(model), model.card.error_rates)


def build_result(
    features: PhaseFeatures,
    scores: Scores,
    calibration: Calibration,
    error_rates: Sequence[ErrorRate] = (),
) -> Result:
    """Decide on features that have hum."""
    score = calibration.compute_score(scores.raw_score)
    is_edited = score >= calibration.discontinuous_from and scores.raw_score >= MIN_EDIT_RAW_SCORE
    changes = report_candidates(scores.candidates, is_edited)
    is_unexamined = _mask_unexamined(features)
    inner_s = max(features["end"] - features["start"] - 2 * EDGE_S, 1)
    unexamined_fraction = min(float(is_unexamined.sum() / inner_s), 1)
    verdict, recording_type = None, classify_recording(features)
    if is_edited:
        verdict, (text, answer) = "discontinuous", _describe_edits(changes, scores)
    elif reason := _find_abstention_reason(features, changes, unexamined_fraction):
        text, answer = reason[0], Answer(WAS_EDITED, reason[1])
    elif (
        score > calibration.continuous_up_to or scores.sensitivity < MIN_SENSITIVITY[recording_type]
    ):
        text = "is too faint or unsteady to show or to exclude a cut."
        answer = Answer(WAS_EDITED, "Hum too faint")
    else:
        verdict, text = "continuous", CONTINUITY_TEXT
        answer = Answer(WAS_EDITED, "No cut in the hum", "reassuring", CONTINUITY_CAVEAT)
    rates = select_error_rates(error_rates, recording_type)
    return Result(
        status="ok" if verdict else "inconclusive",
        verdict=verdict,
        score=round(score, 2),
        scale="log10_lr",
        summary=f"The {features['nominal']} Hz hum {text}",
        answers=[answer],
        findings=[
            *changes,
            *report_interruptions(features["interruptions"]),
            *report_unexamined(is_unexamined),
        ],
        details=_build_details(features, scores, unexamined_fraction),
        exhibits={"phase": PhaseExhibit(features, [_get_time(each) for each in changes], rates)},
    )


def _build_result_without_hum(features: PhaseFeatures) -> Result:
    summary = "No mains hum was found, so the audio cannot be checked for edits."
    if not features["searched"]:
        summary = f"Finding hum needs {MIN_WINDOW_S} s of audio without a gap or digital silence."
    interruptions = [each for each in features["interruptions"] if each["kind"] != "silence"]
    return Result(
        status="not_applicable",
        summary=summary,
        answers=[Answer(WAS_EDITED, "No hum")],
        findings=report_interruptions(interruptions),
        details={"nominal_hz": None},
    )


def _describe_edits(changes: Sequence[Finding], scores: Scores) -> tuple[str, Answer]:
    """Return the end of the summary, and the answer."""
    first, time = scores.candidates[0].candidate, _get_time(changes[0])
    other_count = sum(each.kind in EDIT_KINDS for each in changes) - 1
    others = f" and at {other_count} other time{'s' * (other_count > 1)}" if other_count else ""
    caveat = DROPOUT_CAVEAT if first["is_pure_shift"] and not first["repeat"] else None
    label = f"{'Copy' if first['repeat'] else 'Cut'} at {format_time(time)}"
    label += f" (+{other_count})" if other_count else ""
    text = f"breaks at {time:.1f} s{others}, as it would at an edit."
    return text, Answer(WAS_EDITED, label, "alteration", caveat)


def _find_abstention_reason(
    features: PhaseFeatures, changes: Sequence[Finding], unexamined_fraction: float
) -> tuple[str, str] | None:
    """Return what rules out `continuous`: the end of the summary, and a short form."""
    inner_start, inner_end = features["start"] + EDGE_S, features["end"] - EDGE_S
    interruptions = [
        (f"the {each['kind'].replace('_', ' ')} at {each['start']:.1f} s", each)
        for each in features["interruptions"]
        if each["kind"] == "join" or (inner_start < each["start"] and each["end"] < inner_end)
    ]
    for name, each in interruptions:
        if each["kind"] == "join":
            return f"cannot be followed across {name}.", f"Join at {format_time(each['start'])}"
    if len(changes) >= MIN_RECURRING_STEPS:
        text = f"changes {len(changes)} times. Repeated dropouts do that, and so do many cuts."
        return text, "Hum changes repeatedly"
    if changes:
        time = _get_time(changes[0])
        text = f"changes at {time:.1f} s, but not clearly as it would at an edit."
        return text, f"Hum changes at {format_time(time)}"
    if interruptions:
        text = f"shows no break, but cannot be followed across {interruptions[0][0]}."
        return text, "Hum interrupted"
    if unexamined_fraction > MAX_UNEXAMINED_FRACTION:
        text = f"is too faint or masked to examine in {unexamined_fraction:.0%} of the audio."
        return text, "Hum too faint"
    return None


def _get_time(finding: Finding) -> float:
    return round(sum(finding.span) / 2, 2)


def _mask_unexamined(features: PhaseFeatures) -> Array:
    probability = features["detection_probability"]
    times = np.arange(len(probability)) + 0.5
    is_inner = (times > features["start"] + EDGE_S) & (times < features["end"] - EDGE_S)
    return np.asarray(is_inner & ~(probability >= MIN_DETECTION_PROBABILITY))


def _build_details(
    features: PhaseFeatures, scores: Scores, unexamined_fraction: float
) -> dict[str, Any]:
    hz = features["hz"][np.isfinite(features["hz"])]
    return {
        "nominal_hz": features["nominal"],
        "mean_hz": round(float(hz.mean()), 4) if len(hz) else None,
        "harmonics": sorted(each["order"] for each in features["harmonics"]),
        "channels": [channel + 1 for channel in features["channels"]],
        "examined_share": round(1 - unexamined_fraction, 2),
        "sensitivity": round(scores.sensitivity, 2),
        "recording_type": classify_recording(features),
    }
