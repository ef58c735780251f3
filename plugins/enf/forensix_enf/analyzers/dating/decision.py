"""From a track and references to an answer: one date, dates of parts, or why there is none."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from forensix_enf.analyzers.dating import messages
from forensix_enf.analyzers.dating.ranking import (
    Alignment,
    Ranking,
    find_change_point,
    rank_alignments,
)
from forensix_enf.analyzers.dating.reference import MAX_STEP_SECONDS, Reference, extend_references
from forensix_enf.analyzers.dating.report import build_comparison_plot
from forensix_enf.analyzers.dating.results import Candidate, Dating, Part, Source
from forensix_enf.analyzers.dating.search import Query
from forensix_enf.features.track import Track
from forensix_enf.kernels.reference import SlidingSumsKernel, compute_sliding_sums

MIN_HUM_SECONDS = 30  # a grid repeats any shorter pattern many times a day
MIN_LOG_VALUES = 8  # within the recording
MAX_CANDIDATES = 5
MIN_PART_SECONDS = 90  # a recording that fits nowhere is tried in pieces at least this long
MAX_PARTS = 8

_SegmentRanker = Callable[[int, int], Ranking | None]


def date_track(
    track: Track,
    references: Sequence[Reference],
    edits: Sequence[float] = (),
    kernel: SlidingSumsKernel = compute_sliding_sums,
) -> Dating:
    """Date a recording by its track. `edits` are the times at which its hum is known to break."""
    skip_reasons = [_find_skip_reason(track, item) for item in references]
    usable = [
        item for item, skip_reason in zip(references, skip_reasons, strict=True) if not skip_reason
    ]
    sources = list(map(_build_source, references, skip_reasons, strict=True))
    seconds = int(np.isfinite(track.hz).sum())
    if track.nominal is None:
        dating = Dating(status="no_hum", summary=messages.NO_HUM)
    elif seconds < MIN_HUM_SECONDS:
        dating = Dating(
            status="too_short", summary=messages.format_too_short(seconds, MIN_HUM_SECONDS)
        )
    elif not usable:
        dating = Dating(status="unusable_reference", summary=messages.format_unusable(sources))
    else:
        dating = _search_references(
            len(track.hz),
            partial(_rank_segment, track, extend_references(usable, len(track.hz)), kernel),
            edits,
        )
    return replace(dating, references=sources)


def _find_skip_reason(track: Track, reference: Reference) -> str | None:
    if track.nominal and reference.nominal not in (None, track.nominal):
        return f"it is of a {reference.nominal} Hz grid, but the hum is at {track.nominal} Hz"
    if reference.step > min(max(len(track.hz) / MIN_LOG_VALUES, 1), MAX_STEP_SECONDS):
        return f"one value every {reference.step:g} s is too coarse for {len(track.hz)} s of audio"
    if reference.value_count < MIN_HUM_SECONDS + reference.step:
        return "it is too short to search"
    return None


def _search_references(length: int, rank_segment: _SegmentRanker, edits: Sequence[float]) -> Dating:
    overall = rank_segment(0, length)
    cuts = sorted(edits[: MAX_PARTS - 1])
    if overall and not cuts and (second := find_change_point(overall)) and overall.is_significant():
        cuts = [second]
    statistics = _summarize_ranking(overall)
    if overall and not cuts and overall.fits and overall.is_significant():
        match = _confirm_match(overall)
        return replace(
            statistics,
            status="dated",
            match=match,
            summary=messages.format_dated(match, statistics),
        )
    pieces = min(length // MIN_PART_SECONDS, MAX_PARTS)
    bounds = [0, *cuts, length] if cuts else np.linspace(0, length, pieces + 1).round().tolist()
    parts = _date_parts(bounds, rank_segment) if len(bounds) > 2 else []
    if cuts or any(part.match for part in parts):
        return replace(
            statistics,
            status="in_parts",
            parts=parts,
            summary=messages.format_in_parts(parts, cuts),
        )
    if not overall:
        return replace(statistics, status="unusable_reference", summary=messages.NOT_COVERED)
    if overall.is_plausible:
        return replace(
            statistics, status="inconclusive", summary=messages.format_inconclusive(statistics)
        )
    return replace(statistics, summary=messages.format_no_match(statistics))


def _rank_segment(
    track: Track, references: Sequence[Reference], kernel: SlidingSumsKernel, start: int, end: int
) -> Ranking | None:
    assert track.nominal
    query = Query.from_track(track.hz[start:end], track.error[start:end], track.nominal, kernel)
    return rank_alignments(query, references) if query.seconds >= MIN_HUM_SECONDS / 2 else None


def _date_parts(bounds: Sequence[float], rank_segment: _SegmentRanker) -> list[Part]:
    parts, comparison_count = [], len(bounds) - 1
    for start, end in pairwise(bounds):
        first = int(np.ceil(start))
        ranking = rank_segment(first, int(end)) if end - start >= MIN_HUM_SECONDS else None
        is_dated = (
            ranking
            and ranking.fits
            and ranking.is_significant(comparison_count)
            and not find_change_point(ranking)
        )
        match = _confirm_match(ranking, start - first) if ranking and is_dated else None
        chance = _round_chance(min(ranking.chance * comparison_count, 1)) if ranking else None
        parts.append(Part(start=round(start, 1), end=round(end, 1), match=match, chance=chance))
    return parts


def _summarize_ranking(overall: Ranking | None) -> Dating:
    """Return the statistics of the search, with a provisional status."""
    if not overall:
        return Dating(status="no_match", summary="")
    return Dating(
        status="no_match",
        summary="",
        chance=_round_chance(overall.chance),
        margin=overall.margin and round(overall.margin, 2),
        candidates=[
            _build_candidate(item, overall.query) for item in overall.alignments[:MAX_CANDIDATES]
        ],
        searched_s=overall.searched,
        plot=build_comparison_plot(overall),
    )


def _confirm_match(ranking: Ranking, lead: float = 0.0) -> Candidate:
    best = ranking.alignments[0]
    if best.reference.clock:
        best.reference.clock.require_unambiguous(best.fit.position, best.reference.path)
    return _build_candidate(best, ranking.query, lead)


def _build_candidate(alignment: Alignment, query: Query, lead: float = 0.0) -> Candidate:
    clock, position = alignment.reference.clock, alignment.fit.position + lead
    return Candidate(
        reference=str(alignment.reference.path),
        time=clock.get_time(position).isoformat() if clock else None,
        time_basis=clock.description if clock else None,
        offset_s=round(alignment.reference.timeline.get_reading(position), 1),
        rms_mhz=round(alignment.fit.rms * 1000, 2),
        misfit=round(alignment.misfit, 2),
        clock_ppm=round(alignment.fit.bias / query.nominal * 1e6),
    )


def _build_source(reference: Reference, skip_reason: str | None) -> Source:
    clock, ends = reference.clock, (0, len(reference.deviations) - 1)
    first, last = (
        clock.get_time(end).isoformat() if clock and ends[1] > 0 else None for end in ends
    )
    return Source(
        path=str(reference.path),
        sha256=reference.sha256,
        nominal_hz=reference.nominal,
        step_s=reference.step,
        first=first,
        last=last,
        time_basis=clock.description if clock else None,
        searched=not skip_reason,
        notes=[*filter(None, [skip_reason]), *reference.notes],
    )


def _round_chance(chance: float) -> float:
    return float(f"{chance:.2g}")
