"""The spatial transform between two videos: mirror or quarter turn, scale and shift."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from forensix.comparison.keypoints import Keypoints
from forensix.utils.arrays import Array, FloatArray

_QUERY_FRAME_COUNT = 8
_MAX_DISTANCE_RATIO = 0.8  # Lowe's ratio test
_MIN_SIMILARITY = 0.9  # cosine of a descriptor that votes for a frame
_MIN_INLIERS = 6
_INLIER_DISTANCE = 0.015  # fraction of the frame
_RANSAC_ITERATIONS = 300
_MAX_SHEAR = 0.25  # relative to the scale
_MAX_SCALE = 5.0
_MIN_OVERLAP = 0.15  # fraction of each side of either frame
_ECC_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)


@dataclass(frozen=True)
class Transform:
    """Maps a point of B to A. Coordinates are fractions of the displayed width and height."""

    matrix: FloatArray
    """Shape (3, 3), homogeneous."""

    @classmethod
    def create_identity(cls, *, is_mirrored: bool = False) -> Self:
        return cls(np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]]) if is_mirrored else np.eye(3))

    @classmethod
    def from_affine(cls, affine: Array, center: Array) -> Self | None:
        """Drop the shear of `affine`, (2, 3), keeping `center` fixed. None if it is implausible."""
        linear = affine[:, :2]
        is_kept = np.eye(2, dtype=bool) ^ (abs(linear[0, 1]) > abs(linear[0, 0]))
        scales = np.abs(linear[is_kept])
        if not (1 / _MAX_SCALE < scales.min() <= scales.max() < _MAX_SCALE):
            return None
        if np.abs(linear[~is_kept]).min() > _MAX_SHEAR * scales.max():
            return None
        shift = affine[:, 2] + (linear * ~is_kept) @ center
        transform = cls(np.vstack([np.c_[linear * is_kept, shift], [0, 0, 1]]))
        sides = [np.ptp(region, axis=0) for region in (transform.region_a, transform.region_b)]
        return transform if np.min(sides) >= _MIN_OVERLAP else None

    @classmethod
    def compute_median(cls, transforms: Sequence[Self]) -> Self | None:
        """Return the median of those `transforms` that have the most frequent orientation."""
        signs = [tuple(np.sign(transform.matrix[:2, :2]).ravel()) for transform in transforms]
        if not signs:
            return None
        mode = max(signs, key=signs.count)
        matrices = [t.matrix for t, sign in zip(transforms, signs, strict=True) if sign == mode]
        return cls.from_affine(np.median(matrices, axis=0)[:2], np.zeros(2))

    @property
    def is_mirrored(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)

    @property
    def is_rotated(self) -> bool:
        """Whether B is turned by one or two quarter turns."""
        return bool(self.matrix[0, 0] == 0 or (np.diag(self.matrix)[:2] < 0).all())

    @property
    def region_a(self) -> FloatArray:
        """The part of A that both show, as [[left, top], [right, bottom]]."""
        return _map_unit_square(self.matrix)

    @property
    def region_b(self) -> FloatArray:
        return _map_unit_square(np.linalg.inv(self.matrix))

    def compute_distance(self, other: Transform) -> float:
        return float(np.abs(self.matrix - other.matrix).max())

    def warp_a(self, images: Array, size: tuple[int, int]) -> Iterator[Array]:
        """Yield the shared region of each of A's `images`, resampled to `size` (width, height)."""
        return _warp_images(images, self._get_region_matrix(), size)

    def warp_b(self, images: Array, size: tuple[int, int]) -> Iterator[Array]:
        """Yield the shared region of each of B's `images`, oriented like A's."""
        return _warp_images(images, np.linalg.inv(self.matrix) @ self._get_region_matrix(), size)

    def refine_alignment(self, images_a: Array, images_b: Array) -> Transform | None:
        """Maximise the correlation of simultaneous images, each array (count, height, width)."""
        estimates, size = [], (images_a.shape[2], images_a.shape[1])
        for images in zip(self.warp_b(images_b, size), self.warp_a(images_a, size), strict=True):
            with suppress(cv2.error):  # a uniform image has no optimum
                _, residual = cv2.findTransformECC(
                    *images, np.eye(2, 3, dtype=np.float32), cv2.MOTION_AFFINE, _ECC_CRITERIA
                )
                to_a = self._get_region_matrix() @ _get_pixel_matrix(size)
                matrix = to_a @ np.vstack([residual, [0, 0, 1]]) @ np.linalg.inv(to_a) @ self.matrix
                estimates.append(Transform.from_affine(matrix[:2], self.region_b.mean(axis=0)))
        return Transform.compute_median(list(filter(None, estimates)))

    def _get_region_matrix(self) -> FloatArray:
        (left, top), (right, bottom) = self.region_a
        return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def estimate_transform(
    frames_a: Sequence[Keypoints], frames_b: Sequence[Keypoints]
) -> Transform | None:
    """Match key points between sampled frames; the median cancels the camera's own motion."""
    frames_a, frames_b = (
        [frame for frame in frames if len(frame.positions) >= _MIN_INLIERS]
        for frames in (frames_a, frames_b)
    )
    if not (frames_a and frames_b):
        return None
    is_swapped = len(frames_a) < len(frames_b)  # the shorter file supplies the queries
    queries, database = (frames_a, frames_b) if is_swapped else (frames_b, frames_a)
    step = -(-len(queries) // _QUERY_FRAME_COUNT)
    estimates = []
    for matches in _match_frames(queries[::step], database):
        fits = [_fit_transform(*(points[::-1] if is_swapped else points)) for points in matches]
        estimates.append(max(fits, key=lambda fit: fit[0])[1])
    return Transform.compute_median(list(filter(None, estimates)))


def _match_frames(
    queries: Sequence[Keypoints], database: Sequence[Keypoints]
) -> Iterator[list[tuple[Array, Array]]]:
    """For each query and its mirror image, yield matching positions in it and its nearest frame."""
    descriptors = np.concatenate([frame.compute_descriptors() for frame in database])
    starts = np.cumsum([0, *(len(frame.positions) for frame in database)])
    for query in queries:
        matches = []
        for is_mirrored in (False, True):
            similarity = query.compute_descriptors(is_mirrored=is_mirrored) @ descriptors.T
            votes = np.maximum.reduceat(similarity, starts[:-1], axis=1) - _MIN_SIMILARITY
            index = int(np.maximum(votes, 0).sum(axis=0).argmax())
            distances = 1 - similarity[:, starts[index] : starts[index + 1]]  # squared, halved
            nearest, second = np.partition(distances, 1, axis=1)[:, :2].T
            is_distinct = nearest < _MAX_DISTANCE_RATIO**2 * second
            targets = database[index].positions[distances.argmin(axis=1)]
            matches.append((query.positions[is_distinct], targets[is_distinct]))
        yield matches


def _fit_transform(points_b: Array, points_a: Array) -> tuple[int, Transform | None]:
    """Return the inlier count and the transform that RANSAC finds."""
    if len(points_b) < _MIN_INLIERS:
        return 0, None
    affine, inliers = cv2.estimateAffine2D(
        points_b, points_a, ransacReprojThreshold=_INLIER_DISTANCE, maxIters=_RANSAC_ITERATIONS
    )
    if affine is None or inliers.sum() < _MIN_INLIERS:
        return 0, None
    transform = Transform.from_affine(affine, points_b[inliers.ravel() > 0].mean(axis=0))
    return int(inliers.sum()) if transform else 0, transform


def _map_unit_square(matrix: FloatArray) -> FloatArray:
    corners = np.array([[0, 0, 1], [1, 1, 1]]) @ matrix[:2].T
    return np.asarray(np.sort(corners, axis=0).clip(0, 1))


def _get_pixel_matrix(size: Sequence[int]) -> FloatArray:
    """Return the matrix from pixel indices to fractions of an image of `size` (width, height)."""
    width, height = size
    return np.array([[1 / width, 0, 0.5 / width], [0, 1 / height, 0.5 / height], [0, 0, 1]])


def _warp_images(images: Array, matrix: FloatArray, size: tuple[int, int]) -> Iterator[Array]:
    pixels = (
        np.linalg.inv(_get_pixel_matrix(images.shape[2:0:-1])) @ matrix @ _get_pixel_matrix(size)
    )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for image in images:
        yield cv2.warpAffine(image, pixels[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
