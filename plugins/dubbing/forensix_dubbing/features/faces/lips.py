"""One face track: its lip features, and the conditions under which they were measured."""

import math
from typing import NamedTuple, TypedDict

import cv2
import numpy as np
from numpy.typing import NDArray

from forensix.media.pictures import encode_jpeg
from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.faces.lip_encoding import FLOW_ROWS, PATCH_PIXELS, LipEncoder
from forensix_dubbing.features.faces.networks import OUTER_EYE_CORNERS, compute_face_region
from forensix_dubbing.features.faces.readability import (
    classify_defects,
    find_distinct_frames,
    measure_lip_visibility,
    measure_movement,
)
from forensix_dubbing.features.faces.regions import Image, Planes
from forensix_dubbing.features.faces.tracking import TrackedFrame
from forensix_dubbing.features.time_series import (
    STEP_RATE_HZ,
    interpolate_series,
    normalize_blocks,
)

# Landmark pairs: the inner and outer opening at and beside the centre; width; lips; jaw.
# fmt: off
_LANDMARK_PAIRS = np.array([
    (13, 14), (0, 17), (82, 87), (312, 317), (81, 178), (311, 402), (80, 88), (310, 318),
    (37, 84), (267, 314), (39, 181), (269, 405), (61, 291), (78, 308), (0, 13), (14, 17),
    (2, 0), (2, 17), (2, 152), (17, 152),
]).T
# fmt: on
_LOWER_LIP_VERTICAL_FLOW = np.s_[:, 4:7, 1:, 1]
_BATCH_FRAMES = 32
_THUMBNAIL_PIXELS = 96
_MIN_TRACK_SECONDS = 0.4
_GAIN_SIGMA_STEPS = 5


class FaceTrack(TypedDict):
    """One face within one shot. Each array has one entry per time step."""

    start_step: int
    lips: FloatArray
    """(steps, features)."""
    movement: FloatArray
    """The amplitude of the mouth's opening at the syllable rate, in thousandths of an eye span."""
    clarity: FloatArray
    """The correlation of flow and landmarks on that movement. Compression and blur reduce it."""
    defects: NDArray[np.int8]
    """`Defect` codes."""
    eye_span_pixels: float
    thumbnail: str


class MouthFrame(NamedTuple):
    time: float
    is_anchor: bool
    patch: Image
    change: float
    """The mean absolute difference from the previous frame, in grey levels."""
    eye_vector: FloatArray
    pair_vectors: FloatArray
    """(20, 3) differences of `_LANDMARK_PAIRS`, in pixels."""


class LipMeter:
    """Accumulates one track's measurements, retaining no image but a batch of mouth patches."""

    def __init__(self, encoder: LipEncoder, planes: Planes, landmarks: FloatArray) -> None:
        self._encoder, self._region = encoder, encoder.locate_patch(landmarks)
        self._thumbnail = compute_face_region(landmarks).crop_rgb(planes, _THUMBNAIL_PIXELS)
        self._patch = self._patch_before_batch = self._region.crop_plane(planes[0], PATCH_PIXELS)
        self._batch: list[MouthFrame] = []
        self._conditions: list[FloatArray] = []
        self._blocks: list[list[FloatArray]] = []

    def measure_frame(self, frame: TrackedFrame, landmarks: FloatArray) -> None:
        luma, region = frame.planes[0], self._encoder.locate_patch(landmarks)
        # Cropped at the previous position, so that the landmarks' motion does not count as change.
        change = cv2.mean(cv2.absdiff(self._region.crop_plane(luma, PATCH_PIXELS), self._patch))[0]
        self._region, self._patch = region, region.crop_plane(luma, PATCH_PIXELS)
        left_eye, right_eye = landmarks[OUTER_EYE_CORNERS]
        first_points, second_points = landmarks[_LANDMARK_PAIRS]
        vectors = right_eye - left_eye, first_points - second_points
        self._batch.append(MouthFrame(frame.time, frame.is_anchor, self._patch, change, *vectors))
        if len(self._batch) == _BATCH_FRAMES:
            self._encode_batch()

    def build_track(self) -> FaceTrack | None:
        """Resample the measurements to time steps. Return None if the track is too short."""
        self._encode_batch()
        times, is_anchor, changes, *conditions = np.hstack(self._conditions)
        if times[-1] - times[0] < _MIN_TRACK_SECONDS:
            return None
        start_step = math.ceil(times[0] * STEP_RATE_HZ)
        step_times = np.arange(start_step, math.floor(times[-1] * STEP_RATE_HZ) + 1) / STEP_RATE_HZ
        blocks = [np.concatenate(batches) for batches in zip(*self._blocks, strict=True)]
        self._blocks.clear()
        blocks[1] = blocks[1].cumsum(axis=0)
        opening, *conditions = conditions
        eye_span, yaw_sine, visibility = (np.interp(step_times, times, c) for c in conditions)
        jaw = blocks[1].reshape(len(times), FLOW_ROWS, -1, 2)[_LOWER_LIP_VERTICAL_FLOW].mean((1, 2))
        fitted = is_anchor > 0
        movement, clarity = measure_movement(
            step_times, times[fitted], opening[fitted], jaw[fitted]
        )
        distinct_times = times[find_distinct_frames(changes)]
        resampled = (interpolate_series(step_times, times, block) for block in blocks)
        return FaceTrack(
            start_step=start_step,
            lips=normalize_blocks(resampled, _GAIN_SIGMA_STEPS),
            movement=movement,
            clarity=clarity,
            defects=classify_defects(step_times, distinct_times, eye_span, yaw_sine, visibility),
            eye_span_pixels=float(np.median(eye_span)),
            thumbnail=encode_jpeg(self._thumbnail),
        )

    def _encode_batch(self) -> None:
        if not self._batch:
            return
        times, is_anchor, patches, changes, eyes, pairs = map(
            np.array, zip(*self._batch, strict=True)
        )
        eye_spans = np.linalg.norm(eyes, axis=1)
        distances = np.linalg.norm(pairs, axis=2) / eye_spans[:, None]
        blocks = self._encoder.compute_blocks(np.r_[[self._patch_before_batch], patches], distances)
        self._blocks.append([block.astype(np.float32) for block in blocks])
        opening, yaw_sines = distances[:, :2].mean(axis=1), np.abs(eyes[:, 2]) / eye_spans
        visibility = measure_lip_visibility(patches)
        self._conditions.append(
            np.array([times, is_anchor, changes, opening, eye_spans, yaw_sines, visibility])
        )
        self._batch, self._patch_before_batch = [], patches[-1]
