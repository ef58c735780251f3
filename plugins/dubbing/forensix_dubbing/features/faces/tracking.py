"""Tracking faces within shots: the mesh runs on anchor frames, and is interpolated between them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.faces.networks import FaceDetector, FaceMesh, compute_face_region
from forensix_dubbing.features.faces.regions import Image, Planes, Region

_MAX_FACES = 8
_DETECTION_INTERVAL_SECONDS = 0.95
_TILED_DETECTION_PERIOD = 8  # one detection pass in this many also searches tiles for small faces
_WIDE_VIEW_SCALE, _TILE_SCALE = 1.6, 0.4  # relative to the frame's longer side
_TILE_STRIDE = 0.8  # relative to the tile's side
_MIN_TILE_PIXELS = 200  # a smaller tile shows no face that the whole frame does not
_MAX_FRAME_INTERVAL_SECONDS = 0.3  # within one track
_MAX_FIT_DISTANCE = 0.08  # from the centre of the mesh's input, as a fraction of its side
_THUMBNAIL_PIXELS, _THUMBNAIL_OVERSAMPLING = 24, 4
_MIN_CUT_DIFFERENCE = 18.0  # mean absolute difference of consecutive thumbnails, in grey levels
_MIN_CUT_RATIO = 3.0  # of that difference to the previous one

type Faces = dict[int, FloatArray]
"""(468, 3) landmarks in frame pixels, by track identifier."""


@dataclass(frozen=True)
class TrackedFrame:
    time: float
    planes: Planes
    faces: Faces
    is_anchor: bool
    """Whether the landmarks were fitted to this frame, and not interpolated."""


class FaceTracker:
    def __init__(
        self, detector: FaceDetector, mesh: FaceMesh, anchor_interval_seconds: float
    ) -> None:
        self.cuts: list[float] = []
        self._detector, self._mesh = detector, mesh
        self._anchor_interval_seconds = anchor_interval_seconds
        self._pending: list[tuple[float, Planes]] = []
        self._faces: Faces = {}  # in the last anchor frame
        self._track_count = self._detection_count = 0
        self._anchor_time = self._detection_time = self._time = -math.inf
        self._shape: tuple[int, ...] = ()
        self._thumbnail: Image | None = None
        self._difference = 0.0

    def push_frame(self, time: float, planes: Planes, is_join: bool) -> Iterator[TrackedFrame]:
        """Yield the frames that are complete. A face gets a new track after a cut or a loss.

        `is_join` says that the container joins two parts before this frame.
        """
        if self._detect_new_shot(time, planes[0]) or is_join:
            yield from self.flush_frames()
            self._faces, self._detection_count = {}, 0
            self._anchor_time = self._detection_time = -math.inf
        self._pending.append((time, planes))
        if time - self._anchor_time >= self._anchor_interval_seconds:
            yield from self.flush_frames(may_detect=True)

    def flush_frames(self, may_detect: bool = False) -> Iterator[TrackedFrame]:
        """Make the last pending frame an anchor, and yield all pending frames."""
        if not self._pending:
            return
        *between, (time, planes) = self._pending
        faces: Faces = {}
        for track_id, landmarks in self._faces.items():
            self._add_face(planes, track_id, compute_face_region(landmarks), faces)
        is_due = time - self._detection_time >= _DETECTION_INTERVAL_SECONDS
        if may_detect and (is_due or len(faces) < len(self._faces)):
            self._detection_time = time
            self._add_new_faces(planes, faces)
        for frame_time, frame_planes in between:
            weight = (frame_time - self._anchor_time) / (time - self._anchor_time)
            interpolated = {
                track_id: landmarks + weight * (faces[track_id] - landmarks)
                for track_id, landmarks in self._faces.items()
                if track_id in faces
            }
            yield TrackedFrame(frame_time, frame_planes, interpolated, False)
        self._pending, self._faces, self._anchor_time = [], faces, time
        yield TrackedFrame(time, planes, faces, True)

    def _add_face(self, planes: Planes, track_id: int, region: Region, faces: Faces) -> bool:
        """Add the face near `region` to `faces`. Return False if it is absent or a duplicate."""
        landmarks = self._mesh.fit_landmarks(planes, region)
        if landmarks is None:
            return False
        fitted = compute_face_region(landmarks)
        if _contains_face(faces, fitted):
            return False
        if fitted.measure_distance(region) > _MAX_FIT_DISTANCE:  # the mesh is accurate if centred
            landmarks = self._mesh.fit_landmarks(planes, fitted)
        if landmarks is not None:
            faces[track_id] = landmarks
        return landmarks is not None

    def _add_new_faces(self, planes: Planes, faces: Faces) -> None:
        with_tiles = self._detection_count % _TILED_DETECTION_PERIOD == 0
        for view in iterate_views(planes[0], lambda: bool(faces), with_tiles):
            for region in self._detector.detect_faces(planes, view):
                if len(faces) >= _MAX_FACES or _contains_face(faces, region):
                    continue
                # A first fit centres the region, so that the track starts without a transient.
                if (landmarks := self._mesh.fit_landmarks(planes, region)) is not None:
                    centred = compute_face_region(landmarks)
                    self._track_count += self._add_face(planes, self._track_count, centred, faces)
        self._detection_count += 1

    def _detect_new_shot(self, time: float, luma: Image) -> bool:
        side = _THUMBNAIL_PIXELS * _THUMBNAIL_OVERSAMPLING
        rows, columns = (np.linspace(0, length - 1, side, dtype=int) for length in luma.shape)
        size = (_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS)
        thumbnail = cv2.resize(luma[rows[:, None], columns], size, interpolation=cv2.INTER_AREA)
        difference = 0.0
        if self._thumbnail is not None:
            difference = float(cv2.absdiff(thumbnail, self._thumbnail).mean())
        is_cut = difference > max(_MIN_CUT_DIFFERENCE, _MIN_CUT_RATIO * self._difference)
        if is_cut:
            self.cuts.append(time)
        is_gap = luma.shape != self._shape or time - self._time > _MAX_FRAME_INTERVAL_SECONDS
        self._thumbnail, self._difference = np.asarray(thumbnail, np.uint8), difference
        self._shape, self._time = luma.shape, time
        return is_cut or is_gap


def iterate_views(luma: Image, has_face: Callable[[], bool], with_tiles: bool) -> Iterator[Region]:
    """Yield the whole frame, a wider view unless `has_face()` by then, and optionally tiles."""
    height, width = luma.shape
    side = max(height, width)
    yield Region(width / 2, height / 2, side, 0.0)
    if not has_face():
        yield Region(width / 2, height / 2, _WIDE_VIEW_SCALE * side, 0.0)
    tile_side = side * _TILE_SCALE
    if with_tiles and tile_side >= _MIN_TILE_PIXELS:
        for y in _compute_tile_centres(height, tile_side):
            for x in _compute_tile_centres(width, tile_side):
                yield Region(x, y, tile_side, 0.0)


def _contains_face(faces: Faces, region: Region) -> bool:
    return any(region.is_same_face(compute_face_region(each)) for each in faces.values())


def _compute_tile_centres(length: int, tile_side: float) -> list[float]:
    count = max(math.ceil((length - tile_side) / (_TILE_STRIDE * tile_side)), 0) + 1
    if count == 1:
        return [length / 2]
    return [float(x) for x in np.linspace(tile_side / 2, length - tile_side / 2, count)]
