"""Slide a track along a reference, and refine the closest alignments."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from forensix.utils.arrays import Array
from forensix.utils.cpu import get_thread_count
from forensix_enf.kernels.reference import SlidingSumsKernel, compute_sliding_sums

# Both sides are smoothed. That removes most of a track's noise, which is in phase and so cancels
# between neighbouring seconds, and what differs between one meter's filter and another's.
SMOOTHING = np.array([1, 2, 3, 4, 5, 4, 3, 2, 1], np.float32) / 25
SMOOTHED_ERROR_FACTOR = 0.6  # of a track's standard error, after smoothing
METER_ERROR_HZ = 0.0004  # between two good measurements of one grid
TYPICAL_CLOCK_ERROR = 60e-6
DECORRELATION_SECONDS = 10  # a grid's frequency gives one independent value in this time
MIN_COVERAGE = 0.75  # of the track's weight must meet values of the reference
OUTLIER_MEDIANS = 5  # a residual counts up to this many times the median one
SHIFTS_SECONDS = np.arange(-1.5, 1.6, 0.25)
BATCH_POSITIONS = 2**17  # the arrays of a batch stay in the CPU's cache
MIN_BATCH_BLOCKS = 16


class Query(NamedTuple):
    """A smoothed track. Missing values have no weight."""

    deviations: Array
    error: Array
    weights: Array
    """They sum to 1."""
    nominal: int
    kernel: SlidingSumsKernel

    @classmethod
    def from_track(
        cls, hz: Array, error: Array, nominal: int, kernel: SlidingSumsKernel = compute_sliding_sums
    ) -> Query:
        deviations = smooth_series(hz - nominal)
        error = np.hypot(SMOOTHED_ERROR_FACTOR * smooth_series(error), METER_ERROR_HZ)
        known = np.isfinite(deviations + error)
        weights = np.where(known, error**-2, 0)
        return cls(
            np.where(known, deviations, 0),
            np.where(known, error, 1),
            weights / (weights.sum() or 1),
            nominal,
            kernel,
        )

    @property
    def seconds(self) -> int:
        return int(np.count_nonzero(self.weights))

    @property
    def spread(self) -> float:
        return float(
            np.sqrt(self.weights @ (self.deviations - self.weights @ self.deviations) ** 2)
        )

    def compute_distance(self, variance: Array, bias: Array) -> Array:
        """The residual in Hz, raised where it takes an unusual clock to explain the bias."""
        bias_penalty = (bias / (TYPICAL_CLOCK_ERROR * self.nominal)) ** 2
        distance: Array = np.sqrt(
            np.maximum(variance, 1e-12)
            * (1 + bias_penalty * (DECORRELATION_SECONDS / self.seconds))
        )
        return distance


class Fit(NamedTuple):
    position: float
    """Of the track's first second in the reference."""
    distance: float
    rms: float
    bias: float
    """Hz by which the track lies above the reference."""


def smooth_series(values: Array) -> Array:
    """NaN wherever the kernel meets a missing value or an end."""
    radius = len(SMOOTHING) // 2
    if not len(values):
        return values
    return np.convolve(np.pad(values, radius, constant_values=np.nan), SMOOTHING, "valid")


def find_best_positions(query: Query, reference: Array, count: int) -> list[tuple[float, int]]:
    """Distances and positions of the best alignments, at least half a track apart."""
    length, block = len(query.deviations), len(query.deviations) // 2
    # The track may overhang either end. Positions are searched in whole blocks.
    stop = (len(reference) + length + 1) // block * block - length
    size = max(BATCH_POSITIONS // block, MIN_BATCH_BLOCKS) * block
    batches = [range(start, min(start + size, stop)) for start in range(-length, stop, size)]
    with ThreadPoolExecutor(get_thread_count()) as executor:
        results = executor.map(partial(_find_block_minima, query, reference, block), batches)
        lowest, positions = map(np.concatenate, zip(*results, strict=True))
    lowest = np.pad(lowest, 1, constant_values=np.inf)
    minima = np.flatnonzero((lowest[1:-1] < lowest[:-2]) & (lowest[1:-1] <= lowest[2:]))
    best = minima[np.argsort(lowest[minima + 1])[:count]]
    return [(float(lowest[index + 1]), int(positions[index])) for index in best]


def _find_block_minima(
    query: Query, reference: Array, block: int, positions: range
) -> tuple[Array, Array]:
    """Return the lowest distance in each `block` of `positions`, and its position.

    The distance is that of weighted least squares with a free bias.
    """
    values = _read_smoothed(reference, positions.start, positions.stop + len(query.deviations) - 1)
    centre = np.float32(query.weights @ query.deviations)  # keeps single precision exact enough
    coverage, total, squares = query.kernel(
        query.weights, query.deviations - centre, values - centre
    )
    inverse_coverage = 1 / np.maximum(coverage, MIN_COVERAGE)
    bias = total * inverse_coverage
    distances = query.compute_distance(squares * inverse_coverage - bias**2, bias)
    distances[coverage < MIN_COVERAGE] = np.inf
    indices = np.arange(0, len(distances), block) + distances.reshape(-1, block).argmin(1)
    return distances[indices], positions.start + indices


def _read_smoothed(reference: Array, start: int, stop: int) -> Array:
    """Return `smooth_series(reference)[start:stop]`, with NaN at indices outside `reference`."""
    start, stop = start - len(SMOOTHING) // 2, stop + len(SMOOTHING) // 2
    values = np.full(stop - start, np.nan, reference.dtype)
    inside = reference[max(start, 0) : max(stop, 0)]
    values[max(-start, 0) :][: len(inside)] = inside
    return np.convolve(values, SMOOTHING, "valid")


def refine_fit(query: Query, reference: Array, position: int) -> Fit:
    """The fit to a fraction of a second, with the clock's drift, and outliers clipped."""
    length = len(query.deviations)
    _, bias = _compute_residuals(query, sample_reference(reference, np.array([position]), length))
    drift = float(
        np.clip(bias[0] / query.nominal, -5 * TYPICAL_CLOCK_ERROR, 5 * TYPICAL_CLOCK_ERROR)
    )
    starts = position + SHIFTS_SECONDS - drift * length / 2
    residuals, bias = _compute_residuals(query, sample_reference(reference, starts, length, drift))
    weights = np.where(np.isfinite(residuals), query.weights, 0)
    squares = np.nan_to_num(residuals) ** 2 * weights
    median_square = np.median(
        squares[:, weights[len(SHIFTS_SECONDS) // 2] > 0], axis=1, keepdims=True
    )
    variance = np.minimum(squares, OUTLIER_MEDIANS**2 * median_square).sum(1) / np.maximum(
        weights.sum(1), 1e-9
    )
    distance = np.where(
        weights.sum(1) > MIN_COVERAGE / 2, query.compute_distance(variance, bias), np.inf
    )
    best = distance.argmin()
    return Fit(
        float(starts[best]), float(distance[best]), float(variance[best] ** 0.5), float(bias[best])
    )


def sample_reference(reference: Array, starts: Array, length: int, drift: float = 0.0) -> Array:
    """The smoothed reference from each start, at the seconds of a clock that is slow by `drift`."""
    times = starts[:, None] + np.arange(length) * (1 + drift)
    start, stop = int(times.min()) - 1, int(times.max()) + 2
    segments: Array = np.interp(
        times, np.arange(start, stop), _read_smoothed(reference, start, stop)
    )
    return segments


def _compute_residuals(query: Query, segments: Array) -> tuple[Array, Array]:
    differences = query.deviations - segments
    weights = np.where(np.isfinite(differences), query.weights, 0)
    bias = np.nansum(weights * differences, 1) / np.maximum(weights.sum(1), 1e-9)
    return differences - bias[:, None], bias
