"""Aligns one continuous segment of a track with the references, and tests the best alignment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forensix.utils.arrays import Array
from forensix_enf.analyzers.dating.chance import COMPETITOR_COUNT, estimate_false_match_probability
from forensix_enf.analyzers.dating.reference import Reference
from forensix_enf.analyzers.dating.search import (
    METER_ERROR_HZ,
    Fit,
    Query,
    find_best_positions,
    refine_fit,
    sample_reference,
    smooth_series,
)

MAX_CHANCE = 0.01
# The chance is overestimated for a steep track, whose competitors lie far apart.
WIDE_MARGIN, MAX_CHANCE_WITH_WIDE_MARGIN = 2.5, 0.03
MAX_MISFIT = 3.0  # residual over the one expected from the track's errors
TYPICAL_MISFIT = 1.6
MAX_CLOCK_ERROR = 300e-6
MAX_UNEXPLAINED_FRACTION = 0.5  # of the track's own spread; a flat track fits any flat segment
# Two logs' clocks, or a coarse log's stamps, may differ by this much.
MAX_CLOCK_DIFFERENCE_SECONDS = 20
LAGS_SECONDS = np.arange(-30, 31)
# How much closer two shifted parts must fit to count as evidence of a cut.
MIN_LAG_CHANGE_GAIN = 2.5
MIN_OUTLIER_SECONDS = 10
MIN_OUTLIER_FRACTION = 0.8
MAX_PLAUSIBLE_CHANCE = 0.05
COST_FLOOR_PER_SECOND = 0.05  # keeps near-perfect fits from being compared
OUTLIER_STANDARD_ERRORS = 5.0


class Alignment(NamedTuple):
    reference: Reference
    fit: Fit
    expected: float
    """The residual that the true alignment would leave, in Hz."""

    @property
    def misfit(self) -> float:
        return self.fit.rms / self.expected


class Ranking(NamedTuple):
    query: Query
    alignments: list[Alignment]
    """Best first."""
    chance: float
    searched: int

    @property
    def margin(self) -> float | None:
        best, *competitors = self.alignments
        return competitors[0].fit.distance / best.fit.distance if competitors else None

    @property
    def fits(self) -> bool:
        best = self.alignments[0]
        return (
            best.misfit <= MAX_MISFIT and abs(best.fit.bias) <= MAX_CLOCK_ERROR * self.query.nominal
        )

    @property
    def is_plausible(self) -> bool:
        """Whether the best alignment fits well enough that it may be the true one."""
        return self.fits and (
            self.alignments[0].misfit <= TYPICAL_MISFIT or self.chance <= MAX_PLAUSIBLE_CHANCE
        )

    def is_significant(self, comparison_count: int = 1) -> bool:
        explained = self.alignments[0].fit.rms <= MAX_UNEXPLAINED_FRACTION * self.query.spread
        wide = (self.margin or 0) >= WIDE_MARGIN
        limit = MAX_CHANCE_WITH_WIDE_MARGIN if wide else MAX_CHANCE
        return explained and self.chance * comparison_count <= limit

    def sample_best(self, shifts: Array) -> Array:
        """Return the reference at the best alignment plus `shifts` (s), on the recorder's clock."""
        reference, fit, _ = self.alignments[0]
        drift, length = fit.bias / self.query.nominal, len(self.query.deviations)
        return (
            sample_reference(reference.deviations, fit.position + shifts, length, drift) + fit.bias
        )


def rank_alignments(query: Query, references: Sequence[Reference]) -> Ranking | None:
    """Rank the alignments of `query`. Returns None if no reference covers the track."""
    coarse_positions = [
        (distance, position, reference)
        for reference in references
        for distance, position in find_best_positions(
            query, reference.deviations, COMPETITOR_COUNT + 1
        )
    ]
    coarse_positions = sorted(coarse_positions, key=lambda row: row[0])[: COMPETITOR_COUNT + 1]
    expected = {step: _predict_residual(query, step) for step in {item.step for item in references}}
    alignments = [
        Alignment(item, refine_fit(query, item.deviations, at), expected[item.step])
        for _, at, item in coarse_positions
    ]
    alignments = sorted(
        (p for p in alignments if np.isfinite(p.fit.distance)), key=lambda p: p.fit.distance
    )
    if not alignments:
        return None
    best, *competitors = alignments
    competitors = [
        item for item in competitors if not _is_same_instant(best, item, len(query.deviations))
    ]
    counts = [item.value_count for item in references]
    positions = sum(max(count - len(query.deviations), 1) for count in counts)
    distances = [item.fit.distance for item in competitors]
    chance = estimate_false_match_probability(query, best.fit.distance, distances, positions)
    return Ranking(query, [best, *competitors], chance, sum(counts))


def find_change_point(ranking: Ranking) -> int | None:
    """The second at which the track departs from the best alignment, as it does at an edit."""
    query, best = ranking.query, ranking.alignments[0]
    residuals = np.where(
        query.weights > 0, query.deviations - ranking.sample_best(LAGS_SECONDS), np.nan
    )
    errors = np.hypot(query.error, max(best.expected, best.fit.rms))
    squares = (residuals / errors) ** 2
    unshifted = squares[len(LAGS_SECONDS) // 2]
    return _find_lag_change(
        np.where(np.isfinite(squares) & np.isfinite(unshifted), squares, unshifted)
    ) or _find_outlier_boundary(unshifted)


def _find_lag_change(squares: Array) -> int | None:
    """Where two parts fit far better with a shift between them than with none."""
    before = np.nancumsum(squares, axis=1)
    costs = before.min(0) + (before[:, -1:] - before).min(0)
    noise = COST_FLOOR_PER_SECOND * np.isfinite(squares[0]).sum()
    return (
        int(costs.argmin())
        if before[:, -1].min() > MIN_LAG_CHANGE_GAIN * costs.min() + noise
        else None
    )


def _find_outlier_boundary(squares: Array) -> int | None:
    """The start or end of a segment that the reference does not explain."""
    is_outlier = (
        np.convolve(squares > OUTLIER_STANDARD_ERRORS**2, np.ones(MIN_OUTLIER_SECONDS), "same")
        >= MIN_OUTLIER_FRACTION * MIN_OUTLIER_SECONDS
    )
    edges = np.flatnonzero(np.diff(is_outlier))
    return int(edges[np.abs(edges - len(is_outlier) / 2).argmin()]) if len(edges) else None


def _predict_residual(query: Query, step: float) -> float:
    """Return the expected RMS residual (Hz) against a log with a value every `step` seconds."""
    variance = query.weights @ query.error**2
    if step > 1:
        seconds, known = np.arange(len(query.deviations)), np.flatnonzero(query.weights)
        filled = np.interp(seconds, known, query.deviations[known])
        logged = np.arange(0, len(filled) + step, step)
        coarse = smooth_series(np.interp(seconds, logged, np.interp(logged, seconds, filled)))
        variance += np.nansum(query.weights * (filled - coarse) ** 2)
    return float(np.sqrt(variance))


def _is_same_instant(best: Alignment, other: Alignment, length: int) -> bool:
    """Whether two references show one moment, so that neither is the other's competitor."""
    if best.reference is other.reference:
        return False
    first, second = best.reference.clock, other.reference.clock
    if first and second:
        times = [first.get_time(best.fit.position), second.get_time(other.fit.position)]
        if not all(time.tzinfo for time in times):
            times = [time.replace(tzinfo=None) for time in times]
        return abs((times[0] - times[1]).total_seconds()) <= MAX_CLOCK_DIFFERENCE_SECONDS
    best_values, other_values = (
        sample_reference(p.reference.deviations, np.array([p.fit.position]), length)
        for p in (best, other)
    )
    return bool(np.nanstd(best_values - other_values) <= METER_ERROR_HZ)
