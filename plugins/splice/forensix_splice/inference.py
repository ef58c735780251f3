"""From the analyzers' traces to one calibrated result."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from forensix.bundles import Bundle
from forensix.errors import ForensixError, NotApplicableError
from forensix.results import WAS_EDITED, Answer, Finding, Result
from forensix.training.calibration import LikelihoodRatio
from forensix.utils.formatting import format_list, format_time
from forensix_splice.analyzers import Features
from forensix_splice.analyzers.codec_frames import inference as codec_frames
from forensix_splice.analyzers.copy_move import inference as copy_move
from forensix_splice.analyzers.digital_silence import inference as digital_silence
from forensix_splice.analyzers.joins import inference as joins
from forensix_splice.analyzers.video_frames import inference as video_frames
from forensix_splice.features.traces import MIN_LISTED_STRENGTH, REMARK, Trace
from forensix_splice.methods import EDITED

# Weaker traces are as common in edited files as in untouched ones; stronger ones are all rare.
_STRENGTH_RANGE = (0.7, 1.5)
_MAX_FINDINGS = 50


class Calibration(msgspec.Struct, frozen=True):
    """The model: it maps the strength of a file's strongest trace to a log10 likelihood ratio."""

    ratio: LikelihoodRatio
    min_strength: float
    """From which the verdict is `edited`."""

    @classmethod
    def fit(cls, strengths: ArrayLike, is_edited: ArrayLike, min_strength: float) -> Calibration:
        clipped = np.clip(np.asarray(strengths), *_STRENGTH_RANGE)
        return cls(LikelihoodRatio.fit(clipped, is_edited), min_strength)

    def compute_score(self, strength: float) -> float:
        return round(float(self.ratio(np.clip(strength, *_STRENGTH_RANGE))), 2)

    def indicates_edit(self, strength: float) -> bool:
        return strength >= self.min_strength and self.compute_score(strength) > 0


def load_calibration(model: Bundle) -> Calibration:
    try:
        return msgspec.convert(model.card.parameters, Calibration)
    except msgspec.ValidationError as error:
        raise ForensixError(f"the model {model.name} has invalid parameters: {error}") from error


def list_traces(features: Features) -> list[Trace]:
    """Return the traces of all analyzers, strongest first."""
    traces = joins.list_traces(features["joins"])
    if audio := features["audio"]:
        traces += codec_frames.list_traces(audio["codec_frames"], audio["seconds"])
        traces += copy_move.list_traces(audio["repeats"], audio["codec"])
        traces += digital_silence.list_traces(audio["silences"])
    if video := features["video"]:
        traces += video_frames.list_traces(video)
    return sorted(traces, key=lambda trace: (-trace.strength, trace.start))


def get_max_strength(traces: Sequence[Trace]) -> float:
    return max([0.0, *(trace.strength for trace in traces)])


def predict_result(features: Features, calibration: Calibration) -> Result:
    """Return `edited` or `inconclusive`. These methods never clear a file."""
    if not (features["audio"] or features["video"]):
        raise NotApplicableError("No audio and no sequence of video frames could be decoded.")
    traces = list_traces(features)
    edits = [trace for trace in traces if calibration.indicates_edit(trace.strength)]
    signs = [trace for trace in traces if trace.strength >= MIN_LISTED_STRENGTH]
    remarks = [trace for trace in traces if trace.strength == REMARK]
    return Result(
        status="ok" if edits else "inconclusive",
        verdict=EDITED if edits else None,
        score=calibration.compute_score(get_max_strength(traces)),
        scale="log10_lr",
        summary=f"{_summarize_traces(edits, signs)} {_summarize_coverage(features)}",
        findings=[
            _build_finding(trace, calibration)
            for trace in (*signs[:_MAX_FINDINGS], *remarks[:_MAX_FINDINGS])
        ],
        answers=[_build_answer(edits)],
        details=_build_details(features, edits),
        exhibits={"features": features, "traces": signs[:_MAX_FINDINGS]},
    )


def _build_finding(trace: Trace, calibration: Calibration) -> Finding:
    start, end = round(trace.start, 3), round(trace.end, 3)
    if trace.strength == REMARK:
        return Finding(trace.kind, trace.text, start, end, "remark")
    is_weak = not calibration.indicates_edit(trace.strength)
    return Finding(trace.kind, trace.text, start, end, weak=is_weak)


def _locate_trace(trace: Trace) -> str:
    return f"{trace.label} at {format_time(trace.start)}"


def _build_answer(edits: Sequence[Trace]) -> Answer:
    if not edits:
        return Answer(WAS_EDITED, "No trace found", caveat="Many edits leave none of these traces.")
    others = f" (+{len(edits) - 1})" if len(edits) > 1 else ""
    return Answer(WAS_EDITED, _locate_trace(edits[0]) + others, "alteration")


def _summarize_traces(edits: Sequence[Trace], signs: Sequence[Trace]) -> str:
    if edits:
        others = f", the strongest of {len(edits)} traces" if len(edits) > 1 else ""
        return f"Consistent with an edit: {_locate_trace(edits[0]).lower()}{others}."
    found = "Only weak traces of an edit were found" if signs else "No trace of an edit was found"
    return f"{found}, which does not show that there was none."


def _summarize_coverage(features: Features) -> str:
    parts = []
    if audio := features["audio"]:
        codecs = [
            codec_frames.get_codec_name(name)
            for name in codec_frames.list_earlier_codecs(audio["codec_frames"])
        ]
        grid = (
            f"shifts of the frame grid of its earlier {format_list(codecs)} encoding"
            if codecs
            else "an earlier AAC or MP3 frame grid (none is clear, and cuts show only in one)"
        )
        parts.append(f"{audio['seconds']:.1f} s of audio, for copies, inserted silence and {grid}")
    if video := features["video"]:
        parts.append(f"{len(video['times'])} video frames, for jumps, freezes and loops")
    return f"Examined: {'; '.join(parts)}."


def _build_details(features: Features, edits: Sequence[Trace]) -> dict[str, Any]:
    audio, video = features["audio"], features["video"]
    return {
        "audio_seconds": round(audio["seconds"], 3) if audio else 0,
        "video_frames": len(video["times"]) if video else 0,
        "earlier_codecs": codec_frames.list_earlier_codecs(audio["codec_frames"]) if audio else [],
        "edit_count": len(edits),
    }
