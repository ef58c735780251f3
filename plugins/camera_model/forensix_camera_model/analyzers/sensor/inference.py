"""Likelihood ratios from two constants of a camera module, which no scene changes.

A phone with an ultra-wide lens reports its main lens as a zoom of that one, by the ratio of their
fields of view. And a sensor exposes for a whole number of row readouts, so its exposure times lie
on a grid with a step of about 9 microseconds.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from forensix_camera_model.analyzers.sensor.extraction import SensorFeatures

type Outcome = Literal["match", "conflict", "unknown"]

# The main lens of the iPhones measured lies at 1.89 to 1.98. Factors outside this range are the
# user's zoom, or are shared by many models, as 1 and the front camera's crop are.
_LENS_ZOOM_RANGE = (1.8, 2.0)
_MIN_LENS_VIDEO_COUNT = 2  # a single video may have been zoomed into that range
_MAX_CONFLICT_US = 6  # two different times this close cannot lie on one grid
# Same camera against another phone. They are set conservatively, not fitted: models that share a
# camera module have one zoom factor, and a phone's other lenses have grids of their own.
_LENS_RATIOS = {"match": 50.0, "conflict": 0.05, "unknown": 1.0}
_EXPOSURE_RATIOS = {"match": 3.0, "conflict": 0.1, "unknown": 1.0}


class Comparison(msgspec.Struct, frozen=True):
    """A video against one camera."""

    lens: Outcome = "unknown"
    exposure: Outcome = "unknown"

    @property
    def likelihood_ratio(self) -> float:
        """Two matches count as one, since phones with one lens also have one sensor."""
        return min(_LENS_RATIOS[self.lens] * _EXPOSURE_RATIOS[self.exposure], _LENS_RATIOS["match"])


class SensorProfile(msgspec.Struct, frozen=True):
    """The constants that one camera's references show."""

    lens_zooms: list[float] = []
    exposures_us: list[int] = []

    @classmethod
    def from_videos(cls, videos: Sequence[SensorFeatures]) -> SensorProfile:
        counts = Counter(zoom for video in videos if (zoom := _get_lens_zoom(video)))
        return cls(
            sorted(zoom for zoom, count in counts.items() if count >= _MIN_LENS_VIDEO_COUNT),
            sorted({time for video in videos for time in video["exposures_us"]}),
        )

    def compare_video(self, video: SensorFeatures) -> Comparison:
        return Comparison(self._compare_lens(video), self._compare_exposures(video))

    def _compare_lens(self, video: SensorFeatures) -> Outcome:
        if not (self.lens_zooms and (zoom := _get_lens_zoom(video))):
            return "unknown"
        return "match" if zoom in self.lens_zooms else "conflict"

    def _compare_exposures(self, video: SensorFeatures) -> Outcome:
        """Take the majority of the video's times that lie near a reference's."""
        if not self.exposures_us:
            return "unknown"
        gaps = np.abs(np.subtract.outer(video["exposures_us"], self.exposures_us)).min(axis=1)
        near = gaps[gaps <= _MAX_CONFLICT_US]
        if not len(near):
            return "unknown"
        return "match" if np.mean(near == 0) > 1 / 2 else "conflict"


def _get_lens_zoom(video: SensorFeatures) -> float | None:
    zoom = video["zoom"]
    return zoom if zoom and _LENS_ZOOM_RANGE[0] < zoom < _LENS_ZOOM_RANGE[1] else None
