"""Dating as part of the plugin's analysis."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from forensix.errors import ForensixError
from forensix.results import Finding, Result
from forensix_enf.analyzers.dating.decision import date_track
from forensix_enf.analyzers.dating.reference import Reference
from forensix_enf.analyzers.dating.results import Dating
from forensix_enf.analyzers.dating.sources import read_references
from forensix_enf.features import EDIT_KINDS
from forensix_enf.features.track import Track
from forensix_enf.kernels.reference import SlidingSumsKernel, compute_sliding_sums
from forensix_enf.settings import ClockOptions, EnfSettings


def add_dating(
    result: Result, features: Mapping[str, Any], settings: EnfSettings, kernel: SlidingSumsKernel
) -> Result:
    """Add the dating to `result`. The verdict on edits is unchanged, even if dating fails."""
    try:
        clock = ClockOptions.from_strings(
            settings.timezone, settings.date_order, settings.start, settings.log_timezone
        )
        references = read_references(settings.reference, clock)
        dating = date_features(features, result.findings, references, kernel)
    except ForensixError as error:
        dating = Dating(status="error", summary=f"Not dated: {error}.")
    finding = Finding("dating", dating.summary)
    edit_count = sum(item.kind in EDIT_KINDS for item in result.findings)
    index = min(edit_count, 3)  # after the strongest edits, and early enough to be seen at a glance
    return replace(
        result,
        findings=[*result.findings[:index], finding, *result.findings[index:]],
        details={**result.details, "dating": dating.to_details()},
        exhibits={**result.exhibits, "dating": dating},
    )


def date_features(
    features: Mapping[str, Any],
    findings: Sequence[Finding],
    references: Sequence[Reference],
    kernel: SlidingSumsKernel = compute_sliding_sums,
) -> Dating:
    """Date a recording from the detector's features, and what it found in them."""
    edits = [sum(f.span) / 2 for f in findings if f.kind in (*EDIT_KINDS, "join")]
    return date_track(Track.from_features(features), references, edits, kernel)
