"""Rotated square regions of a video frame, and their crops."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from forensix.utils.arrays import FloatArray

type Image = NDArray[np.uint8]
type Planes = list[Image]
"""The luma plane, then the Cb and Cr planes at half size."""

_SAME_FACE_DISTANCE = 0.3
_MAX_OVERSAMPLING = 4
_NEUTRAL_CHROMA = 128


@dataclass(frozen=True)
class Region:
    """A square in frame pixels, given by its centre. `angle` follows the tilt of the head."""

    x: float
    y: float
    side: float
    angle: float
    """Of the region's x axis, in radians, clockwise."""

    def compute_matrix(self, size: int = 1) -> NDArray[np.float64]:
        """Return the (2, 3) affine map from a crop of `size` pixels a side to the frame."""
        cos, sin = (self.side / size * function(self.angle) for function in (math.cos, math.sin))
        half = size / 2
        return np.array(
            [[cos, -sin, self.x - half * (cos - sin)], [sin, cos, self.y - half * (sin + cos)]]
        )

    def map_points(self, points: FloatArray) -> FloatArray:
        """Map (..., 2 or 3) points from fractions of the side to pixels. Depth is only scaled."""
        matrix = self.compute_matrix()
        planar = points[..., :2] @ matrix[:, :2].T + matrix[:, 2]
        return np.concatenate([planar, points[..., 2:] * self.side], -1, dtype=np.float32)

    def measure_distance(self, other: Region) -> float:
        """Return the distance between the centres, as a fraction of the larger side."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)

    def is_same_face(self, other: Region) -> bool:
        return self.measure_distance(other) < _SAME_FACE_DISTANCE

    def crop_rgb(self, planes: Planes, size: int) -> Image:
        """Return a (size, size, 3) crop, without anti-aliasing."""
        matrix = self.compute_matrix(size)
        luma, blue, red = planes
        crops = [
            _warp_plane(luma, matrix, size, 0),
            _warp_plane(red, matrix / 2, size, _NEUTRAL_CHROMA),
            _warp_plane(blue, matrix / 2, size, _NEUTRAL_CHROMA),
        ]
        return np.asarray(cv2.cvtColor(cv2.merge(crops), cv2.COLOR_YCrCb2RGB))

    def crop_plane(self, plane: Image, size: int) -> Image:
        """Return an anti-aliased (size, size) crop of one plane."""
        oversampled_size = size * min(math.ceil(self.side / size), _MAX_OVERSAMPLING)
        crop = _warp_plane(plane, self.compute_matrix(oversampled_size), oversampled_size, 0)
        return np.asarray(cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA))


def _warp_plane(plane: Image, matrix: NDArray[np.float64], size: int, fill_value: int) -> Image:
    """Warp only the crop's bounding box, since OpenCV copies a plane that is a rotated view."""
    starts, stops = [], []
    for (across, down, origin), length in zip(matrix.tolist(), plane.shape[::-1], strict=True):
        centre, radius = origin + size * (across + down) / 2, size * (abs(across) + abs(down)) / 2
        starts.append(min(max(int(centre - radius) - 1, 0), length - 1))
        stops.append(max(int(centre + radius) + 2, 1))
    box = plane[starts[1] : stops[1], starts[0] : stops[0]]
    matrix = matrix - [[0, 0, starts[0]], [0, 0, starts[1]]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(box, matrix, (size, size), None, flags, 0, (fill_value,)))
