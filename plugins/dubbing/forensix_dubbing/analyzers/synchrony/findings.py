"""The findings and `details` of a synchrony analysis."""

from collections.abc import Iterator
from typing import Any

from forensix.results import Finding, Role
from forensix_dubbing.analyzers.synchrony.inference import Synchrony
from forensix_dubbing.analyzers.synchrony.segmentation import MIN_SEGMENT_SECONDS, Segment
from forensix_dubbing.features.faces.readability import Defect

_MIN_REPORTED_OFFSET_SECONDS = 0.1
_TEXT_BY_KIND = {
    "dubbed": "Lips talk here, but none match the voice.",
    "voice_over": "A voice runs over lips that barely move: narration, or a speaker off screen.",
    "undecided": "No match is shown here, but there is too little evidence of a mismatch.",
}
_ROLE_BY_KIND: dict[str, Role] = {
    "dubbed": "sign",
    "voice_over": "remark",
    "undecided": "unexamined",
}
_CAUSE_BY_DEFECT = {
    Defect.SMALL_FACE: "the face is too small",
    Defect.TURNED_HEAD: "the head is turned away",
    Defect.COVERED_MOUTH: "the mouth is covered or indistinct",
    Defect.STALLED_VIDEO: "the video stalls or has too few distinct frames",
    Defect.BLURRED_LIPS: "the lips are too blurred to read",
    Defect.DEGRADED_AUDIO: "echo, reverberation, music, noise or another voice obscures the speech",
    Defect.DISPLACED_AUDIO: "the speech appears to match the lips at another time or speed",
}


def list_findings(synchrony: Synchrony) -> Iterator[Finding]:
    """Yield the findings, those for dubbing first."""
    segments = sorted(
        synchrony.segments,
        key=lambda s: (s.kind != "dubbed", -max(s.log10_lr, 0), -s.speech_seconds),
    )
    for segment in segments:
        if segment.kind != "matched" and segment.speech_seconds >= MIN_SEGMENT_SECONDS:
            text = _TEXT_BY_KIND[segment.kind]
            if segment.defect:
                text = f"No match is shown here, but {_CAUSE_BY_DEFECT[segment.defect]}."
            for span in sorted(segment.spans, key=lambda span: span[0] - span[1]):
                yield Finding(segment.kind, text, *span, _ROLE_BY_KIND[segment.kind])
    if drift := describe_drift(synchrony):
        text = (
            f"The audio runs {drift} than the video. A clock error, a wrong sample or frame rate, "
            "lost frames or a change of speed cause this; it is not dubbing."
        )
        yield Finding("drift", text, role="remark")
    for segment in segments:
        if offset := describe_offset(synchrony, segment):
            amount = f"{offset} at the start" if drift else f"steadily {offset}"
            text = f"The audio is {amount}, which is not dubbing."
            yield Finding("offset", text, segment.spans[0][0], segment.spans[-1][1], "remark")


def describe_drift(synchrony: Synchrony) -> str | None:
    """Return a phrase such as "4.3% faster", or None without drift."""
    percent = _get_drift_percent(synchrony)
    return (
        f"{abs(percent):.{1 if abs(percent) >= 1 else 2}f}% {'faster' if percent > 0 else 'slower'}"
        if percent
        else None
    )


def describe_offset(synchrony: Synchrony, segment: Segment) -> str | None:
    """Return a phrase such as "400 ms late", or None if no offset is noticeable."""
    offset = synchrony.get_offset_seconds(segment)
    if offset is None or round(abs(offset), 3) < _MIN_REPORTED_OFFSET_SECONDS:
        return None
    return f"{abs(offset) * 1000:.0f} ms {'late' if offset > 0 else 'early'}"


def describe_defect(synchrony: Synchrony) -> str | None:
    """Return why the longest unreadable segment could not be tested, as a clause."""
    unreadable = [segment for segment in synchrony.segments if segment.defect]
    longest = max(unreadable, key=lambda segment: segment.speech_seconds, default=None)
    return _CAUSE_BY_DEFECT[longest.defect] if longest else None


def build_details(synchrony: Synchrony) -> dict[str, Any]:
    return {
        "offset_ms": _get_offset_ms(synchrony, synchrony.longest_match),
        "drift_percent": _get_drift_percent(synchrony) if synchrony.longest_match else None,
        "compared_seconds": round(synchrony.compared_seconds, 1),
        "stretches": [
            {
                "kind": segment.kind,
                "spans": segment.spans,
                "faces": [index + 1 for index in segment.face_indices],
                "score": synchrony.clip_score(segment.log10_lr),
                "offset_ms": _get_offset_ms(synchrony, segment),
                "defect": segment.defect.name.lower() if segment.defect else None,
            }
            for segment in synchrony.segments
        ],
    }


def _get_drift_percent(synchrony: Synchrony) -> float:
    return round(100 * (synchrony.warp.speed - 1), 2) + 0.0


def _get_offset_ms(synchrony: Synchrony, segment: Segment | None) -> int | None:
    offset = synchrony.get_offset_seconds(segment) if segment else None
    return None if offset is None else round(offset * 1000)
