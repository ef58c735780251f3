"""From the evidence and the library to a maker, and whether the file is its original."""

from dataclasses import dataclass
from typing import Literal

from forensix.signature import Library, Match, Reference
from forensix.signature.rewriting import (
    has_foreign_timescale,
    list_foreign_marks,
    list_software_marks,
    uses_common_software,
)
from forensix.utils.formatting import format_time
from forensix_camera_model.analyzers.structure.catalogue import Catalogue
from forensix_camera_model.analyzers.structure.claims import list_claimed_makers
from forensix_camera_model.analyzers.structure.extraction import Evidence
from forensix_camera_model.analyzers.structure.makers import (
    ANDROID,
    NON_ANDROID_MAKERS,
    parse_maker,
)
from forensix_camera_model.analyzers.structure.matching import (
    MIN_ENCODER_SIMILARITY,
    MIN_MUXER_SIMILARITY,
    MIN_SIMILARITY_MARGIN,
    Comparison,
    compare_signature,
)

type Originality = Literal["consistent", "inconsistent", "inconclusive"]

# Some of their cameras record through FFmpeg's muxer.
_RECORD_WITH_FFMPEG = frozenset({"DJI", "Insta360"})
_MAX_HIDDEN_SECONDS = 0.25  # Live Photo originals hide a few frames at their ends
_FINDING_KINDS = {"export": "export", "screen_recording": "screen_recording", "app": "rewritten"}


@dataclass(frozen=True)
class Assessment:
    comparison: Comparison
    maker: str | None
    original: Originality
    kind: str
    """What decided `original`, as the kind of a finding."""
    reasons: list[str]
    traces: tuple[str, ...] = ()
    """The boxes and keys that single out an Android maker."""


type _Outcome = tuple[Originality, str, list[str]]


def assess_evidence(evidence: Evidence, catalogue: Catalogue) -> Assessment:
    comparison = compare_signature(evidence.signature, catalogue)
    match = comparison.camera
    if match is None:
        return Assessment(comparison, None, *_assess_unmatched(evidence, comparison))
    if objection := _find_objection(evidence, comparison, match, catalogue):
        return Assessment(comparison, None, *objection)
    maker, traces = match.name, list[str]()
    if maker == ANDROID:
        maker, traces = catalogue.identify_android_maker(evidence.signature)
    outcome = _check_claims(evidence, maker, catalogue) or _assess_originality(evidence)
    return Assessment(comparison, maker, *outcome, tuple(traces))


def _assess_unmatched(evidence: Evidence, comparison: Comparison) -> _Outcome:
    """No camera's muxer fits: the file is known software's, or simply unknown."""
    makers = list_claimed_makers(evidence.claims)
    if contradiction := _find_contradiction(makers):
        return contradiction
    marks = list_software_marks(evidence.signature)
    if not marks and (conclusive := [mark for mark in evidence.marks if mark.is_conclusive]):
        return "inconsistent", _FINDING_KINDS[conclusive[0].kind], [m.text for m in conclusive]
    if not marks and comparison.software_match:
        marks = ["its container matches the output of an editor or a platform"]
    if not marks:
        text = "its structure does not single out any maker in the library"
        return "inconclusive", "unknown_structure", [text]
    if excused := sorted(_RECORD_WITH_FFMPEG.intersection(makers)):
        text = f"some {excused[0]} cameras record through FFmpeg"
        return "inconclusive", "unknown_structure", [*marks, text]
    return "inconsistent", "rewritten", marks


def _find_objection(
    evidence: Evidence, comparison: Comparison, match: Match, catalogue: Catalogue
) -> _Outcome | None:
    """Why a camera whose muxer fits must still not be named."""
    name, makers = match.name, list_claimed_makers(evidence.claims)
    originals = catalogue.list_members(name)
    if marks := list_foreign_marks(evidence.signature, originals):
        return "inconsistent", "rewritten", marks
    if any(mark.kind != "export" for mark in evidence.marks):
        return _assess_app_output(evidence, name, originals)
    if (encoder := comparison.encoder) and name in comparison.streams and encoder != name:
        text = f"its container matches {name} but its stream matches {encoder}"
        return "inconclusive", "layers_disagree", [text]
    same_encoder = comparison.get_stream_similarity(name) >= MIN_ENCODER_SIMILARITY
    if uses_common_software(evidence.signature) and not same_encoder:
        text = f"{name} records with common software, and the stream is not like its own"
        return "inconclusive", "shared_muxer", [text]
    supported = makers == [name] if makers else same_encoder
    if not supported and not catalogue.is_attested(name):
        text = f"its structure is known from one {name} source only, and others may share it"
        return _find_contradiction(makers) or ("inconclusive", "single_source", [text])
    return None


def _assess_app_output(evidence: Evidence, family: str, originals: list[Reference]) -> _Outcome:
    """Assess a file that a screen recorder or an app wrote through a phone's muxer."""
    first, texts = evidence.marks[0], [mark.text for mark in evidence.marks]
    if first.is_conclusive:
        return "inconsistent", _FINDING_KINDS[first.kind], texts
    if first.kind == "screen_recording":
        return "inconclusive", _FINDING_KINDS[first.kind], texts
    if has_foreign_timescale(evidence.signature, originals):
        return "inconsistent", "rewritten", [f"an app exported it through {family}'s muxer", *texts]
    return "inconclusive", "shared_muxer", [f"any app can use {family}'s muxer", *texts]


def _assess_originality(evidence: Evidence) -> _Outcome:
    """Assess a file whose structure and tags agree on the maker."""
    if evidence.join_times:
        time = format_time(evidence.join_times[0])
        text = f"an edit list or a timestamp restart joins parts at {time}"
        # Camcorders restart the timestamps of a transport stream; no camera's edit list skips.
        return "inconsistent" if evidence.trimmed_seconds else "inconclusive", "join", [text]
    if evidence.marks:
        original: Originality = (
            "inconsistent" if evidence.marks[0].is_conclusive else "inconclusive"
        )
        return original, "export", [mark.text for mark in evidence.marks]
    if evidence.trimmed_seconds > _MAX_HIDDEN_SECONDS:
        text = f"an edit list hides {evidence.trimmed_seconds:.1f} s of video, as after a trim"
        return "inconclusive", "trim", [text]
    if evidence.is_truncated:
        return "inconclusive", "truncated", ["the file is truncated"]
    return "consistent", "", []


def _check_claims(evidence: Evidence, maker: str, catalogue: Catalogue) -> _Outcome | None:
    """Return why the tags do not fit `maker`, if they do not."""
    makers = list_claimed_makers(evidence.claims)
    if contradiction := _find_contradiction(makers):
        return contradiction
    for claimed in (name for name in makers if name != maker):
        if maker != ANDROID or claimed in NON_ANDROID_MAKERS:
            return "inconsistent", "tags_disagree", [f"the tags name another maker, {claimed}"]
        if not _is_compatible_with(claimed, evidence, catalogue):
            text = f"the tags name {claimed}, which the references cannot confirm"
            return "inconclusive", "claim_unconfirmed", [text]
    return None


def _is_compatible_with(maker: str, evidence: Evidence, catalogue: Catalogue) -> bool:
    """Whether an Android file without traces is as like this maker's files as any other's."""
    labelled = Library(r for r in catalogue.list_members(ANDROID) if r.label != ANDROID)
    matches = labelled.rank_classes(evidence.signature, "container")
    return maker not in catalogue.traces and any(
        match.name == maker
        and match.similarity
        >= max(MIN_MUXER_SIMILARITY, matches[0].similarity - MIN_SIMILARITY_MARGIN)
        for match in matches
    )


def _find_contradiction(makers: list[str]) -> _Outcome | None:
    """Only names that we know can clash: an unknown make may own a known brand."""
    known = [maker for maker in makers if parse_maker(maker)]
    text = f"the tags name both {' and '.join(known)}"
    return ("inconsistent", "tags_disagree", [text]) if len(known) > 1 else None
