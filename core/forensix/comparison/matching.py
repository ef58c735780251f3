"""The similarity of two tracks at corresponding times.

Tracks are compared by how they change over time. Takes of one scene look alike, but only a copy
repeats the same motion or the same spectral fluctuations.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, override

import cv2
import numpy as np

from forensix.comparison import descriptors
from forensix.comparison.geometry import Transform
from forensix.utils.arrays import Array, FloatArray

GRID_CELLS = 32


@dataclass(frozen=True)
class TimeMap:
    """Time in A = `offset` + `speed` * time in B, in seconds."""

    offset: float = 0.0
    speed: float = 1.0
    is_pitch_scaled: bool = False
    """Whether the pitch of B's audio rose with `speed`, as it does when resampled."""

    def map_to_a[T: (float, FloatArray)](self, time_b: T) -> T:
        return self.offset + self.speed * time_b

    def map_to_b(self, time_a: float) -> float:
        return (time_a - self.offset) / self.speed


@dataclass(frozen=True)
class Track:
    """Feature vectors at a uniform rate."""

    values: FloatArray
    """Shape (steps, features)."""
    rate: float

    @property
    def duration(self) -> float:
        return len(self.values) / self.rate

    @cached_property
    def times(self) -> FloatArray:
        """The centre of each step, in seconds."""
        return (np.arange(len(self.values)) + 0.5) / self.rate

    def interpolate_values(self, times: FloatArray) -> FloatArray:
        positions = np.clip(times * self.rate - 0.5, 0, len(self.values) - 1)
        lower = positions.astype(int)
        result: FloatArray = self.values[lower]
        upper = self.values[np.minimum(lower + 1, len(self.values) - 1)]
        result += (upper - result) * (positions - lower).astype(np.float32)[:, None]
        return result

    def compute_difference(self, times: FloatArray, speed: float) -> FloatArray:
        """Return the central difference over two steps of a track that plays at `speed`."""
        step = 1 / self.rate / speed
        return self.interpolate_values(times + step) - self.interpolate_values(times - step)


class Agreement(NamedTuple):
    """How the changes of two tracks agree at each time. Both arrays have shape (times,)."""

    correlation: FloatArray
    activity: FloatArray
    """From 0, where neither track changes, to 1."""

    def compute_excess(self, threshold: float | FloatArray) -> FloatArray:
        return (self.correlation - threshold) * self.activity


class Matcher(ABC):
    """Two tracks, and the measure that compares them."""

    noise_energy: float
    """The squared length of a change at which the activity is 0.5."""
    min_correlation: float
    """Above this, a time step supports a match."""
    chance_correlation: float
    """Separate recordings, even of one scene, exceed this only briefly."""
    has_pitch = False

    def __init__(self, a: Track, b: Track) -> None:
        self.a, self.b = a, b

    @abstractmethod
    def compute_changes(
        self, track: Track, times: FloatArray, time_map: TimeMap | None = None
    ) -> FloatArray:
        """Return the change vectors of `track`, undoing the speed of `time_map`."""

    @abstractmethod
    def compute_static_scores(self, time_map: TimeMap, times_b: FloatArray) -> FloatArray:
        """Return the support for a match that does not depend on change."""

    def compute_agreement(self, time_map: TimeMap, times_b: FloatArray) -> Agreement:
        changes_a = self.compute_changes(self.a, time_map.map_to_a(times_b))
        changes_b = self.compute_changes(self.b, times_b, time_map)
        energy = (np.vecdot(changes_a, changes_a) + np.vecdot(changes_b, changes_b)) / 2
        correlation = np.vecdot(changes_a, changes_b) / np.maximum(energy, 1e-9)
        return Agreement(correlation, energy / (energy + self.noise_energy))

    def compute_evidence(self, time_map: TimeMap, times_b: FloatArray) -> FloatArray:
        """Return, for each time, the correlation beyond what separate recordings reach."""
        return self.compute_agreement(time_map, times_b).compute_excess(self.chance_correlation)

    def compute_scores(self, time_map: TimeMap, times_b: FloatArray) -> FloatArray:
        """Return, for each time, a score that is positive if B matches A under `time_map`."""
        scores = self.compute_agreement(time_map, times_b).compute_excess(self.min_correlation)
        return scores + self.compute_static_scores(time_map, times_b)


class VideoMatcher(Matcher):
    """Compares high-pass filtered luma on a 32 by 32 grid over the region that both show."""

    noise_energy = 30.0
    min_correlation = 0.35
    chance_correlation = 0.5
    _BLUR_SIGMA_CELLS = 2.5
    _NOISE_LEVELS = 0.4  # 8-bit levels; compression noise stays below this
    _CONTRAST_LEVELS = 4.0  # saturation level, so that a caption weighs no more than the scene
    _MIN_APPEARANCE = 0.55
    _APPEARANCE_WEIGHT = 0.5
    _MAX_BRIGHTNESS_CHANGE = 100  # 8-bit levels
    _MAX_DISSIMILARITY = 0.3
    _MIN_TEXTURED_FRACTION = 0.05

    def __init__(
        self,
        thumbnails_a: Array,
        thumbnails_b: Array,
        transform: Transform,
        mask: Array | None = None,
    ) -> None:
        """`mask`, of shape (32, 32), is true in the cells to ignore."""
        size = thumbnails_a.shape[1], thumbnails_a.shape[2]
        self.transform = transform
        self._weights = np.ones((GRID_CELLS, GRID_CELLS), np.float32)
        if mask is not None:
            self._weights[mask] = 0
        grids_a = _reduce_images(transform.warp_a(thumbnails_a, size))
        grids_b = _reduce_images(transform.warp_b(thumbnails_b, size))
        self._brightness_a, self._brightness_b = (
            Track(np.median(grids, axis=(1, 2))[:, None], descriptors.VIDEO_RATE_HZ)
            for grids in (grids_a, grids_b)
        )
        super().__init__(self._build_track(grids_a), self._build_track(grids_b))

    @override
    def compute_changes(
        self, track: Track, times: FloatArray, time_map: TimeMap | None = None
    ) -> FloatArray:
        difference = track.compute_difference(times, time_map.speed if time_map else 1)
        magnitude = np.sqrt(np.maximum(np.abs(difference) - self._NOISE_LEVELS, 0))
        return np.asarray(np.copysign(magnitude, difference))

    @override
    def compute_static_scores(self, time_map: TimeMap, times_b: FloatArray) -> FloatArray:
        appearance = self.compute_appearance(time_map, times_b)
        # The high-pass filter makes a black frame equal to a white one.
        brightness_a = self._brightness_a.interpolate_values(time_map.map_to_a(times_b))
        change = np.abs(brightness_a - self._brightness_b.interpolate_values(times_b))[:, 0]
        appearance *= change < self._MAX_BRIGHTNESS_CHANGE
        return self._APPEARANCE_WEIGHT * (appearance - self._MIN_APPEARANCE)

    @override
    def compute_evidence(self, time_map: TimeMap, times_b: FloatArray) -> FloatArray:
        """Raise the threshold as the images differ: two takes can pan or change exposure alike."""
        dissimilarity = 1 - self.compute_appearance(time_map, times_b)
        threshold = self.chance_correlation + np.minimum(dissimilarity, self._MAX_DISSIMILARITY)
        return self.compute_agreement(time_map, times_b).compute_excess(threshold)

    def compute_appearance(self, time_map: TimeMap, times_b: FloatArray) -> FloatArray:
        """Return the similarity of the images themselves: 1 if equal, about 0 if unrelated."""
        a, b = (
            np.tanh(track.interpolate_values(times) / self._CONTRAST_LEVELS)
            for track, times in [(self.a, time_map.map_to_a(times_b)), (self.b, times_b)]
        )
        energy = np.vecdot(a, a) + np.vecdot(b, b) + self.noise_energy
        return np.asarray(1 - np.vecdot(a - b, a - b) / energy)

    def has_texture(self, times_b: FloatArray) -> bool:
        """Return whether B shows enough detail at `times_b` to identify an image."""
        is_textured = np.abs(self.b.interpolate_values(times_b)) > self._CONTRAST_LEVELS
        return bool(is_textured.mean() >= self._MIN_TEXTURED_FRACTION)

    def _build_track(self, grids: FloatArray) -> Track:
        """Subtract the local mean of the unmasked cells from `grids`, in place."""

        def blur_grid(grid: Array) -> Array:
            return cv2.GaussianBlur(grid * self._weights, (0, 0), self._BLUR_SIGMA_CELLS)

        coverage = np.maximum(blur_grid(self._weights), 1e-6)
        for grid in grids:
            grid[:] = (grid - blur_grid(grid) / coverage) * self._weights
        return Track(grids.reshape(len(grids), -1), descriptors.VIDEO_RATE_HZ)


class AudioMatcher(Matcher):
    """Compares differences of log power across time and frequency (Haitsma and Kalker, 2002)."""

    noise_energy = 1.0
    min_correlation = 0.3
    chance_correlation = 0.4
    has_pitch = True
    _FLOOR_POWER = 1e-9  # -90 dBFS in one band
    _RELATIVE_FLOOR = 1e-4  # of the loud passages; codecs discard what lies below
    _LOUD_PERCENTILE = 95
    _MIN_DEVIATION = 0.05  # of a feature over time
    _SILENCE_SCORE = 0.02  # carries a match through silence

    def __init__(self, power_a: FloatArray, power_b: FloatArray) -> None:
        super().__init__(self._build_track(power_a), self._build_track(power_b))

    @override
    def compute_changes(
        self, track: Track, times: FloatArray, time_map: TimeMap | None = None
    ) -> FloatArray:
        difference = track.compute_difference(times, time_map.speed if time_map else 1)
        if time_map and time_map.is_pitch_scaled:
            bands = np.arange(difference.shape[1])
            sources = bands + descriptors.BANDS_PER_OCTAVE * np.log2(time_map.speed)
            weights = np.maximum(1 - np.abs(bands[:, None] - sources), 0)
            difference = difference @ weights.astype(np.float32)
        return np.asarray(np.tanh(difference))

    @override
    def compute_static_scores(self, time_map: TimeMap, times_b: FloatArray) -> FloatArray:
        return np.full(len(times_b), self._SILENCE_SCORE)

    def is_audible(self) -> bool:
        """Return whether both tracks rise above the noise floor."""
        return all(
            track.values.std(axis=0).max() > self._MIN_DEVIATION for track in (self.a, self.b)
        )

    def _build_track(self, power: FloatArray) -> Track:
        floor = self._RELATIVE_FLOOR * float(np.percentile(power, self._LOUD_PERCENTILE))
        log_power = np.log(power + max(floor, self._FLOOR_POWER), dtype=np.float32)
        return Track(np.diff(log_power, axis=1), descriptors.AUDIO_RATE_HZ)


def _reduce_images(images: Iterable[Array]) -> FloatArray:
    """Return the area averages of `images`, shape (images, 32, 32)."""
    size = GRID_CELLS, GRID_CELLS
    return np.array(
        [cv2.resize(x.astype(np.float32), size, interpolation=cv2.INTER_AREA) for x in images]
    )
