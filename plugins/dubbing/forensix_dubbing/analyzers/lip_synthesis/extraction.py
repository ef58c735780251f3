"""Sampling crops of the talking mouth, and their DINOv2 features."""

import math
from collections import defaultdict
from functools import cache

import cv2
import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.analyzers.lip_synthesis.dinov2 import DinoEncoder
from forensix_dubbing.features import pretrained
from forensix_dubbing.features.faces.networks import OUTER_EYE_CORNERS
from forensix_dubbing.features.faces.regions import Image, Planes, Region
from forensix_dubbing.features.faces.tracking import TrackedFrame
from forensix_dubbing.features.recording import MouthSample

INTERVAL_SECONDS = 0.64
_MAX_INTERVALS = 32  # sampled in one file
_MIN_OPENING_RANGE = 0.01  # eye spans, within an interval
_INNER_LIPS, _EYES = [13, 14], [[33, 133], [263, 362]]  # landmark indices
_EYE_SPAN_PIXELS = 112  # also the side of the square from which the crop is taken
_CENTRE_BELOW_EYES = 86 / 112  # eye spans
_CROP_ROWS, _EYE_ROWS = np.s_[14:98], np.s_[44:70]
_DETAIL_SIGMA_PIXELS = 0.8


class MouthSampler:
    """Takes, in evenly spaced intervals, the widest opening of the mouth that moves most."""

    def __init__(
        self, duration_seconds: float, pretrained_directory: str | None, device: str
    ) -> None:
        self._stride = max(math.ceil(duration_seconds / INTERVAL_SECONDS / _MAX_INTERVALS), 1)
        self._pretrained_directory, self._device = pretrained_directory, device
        self._interval = 0
        self._openings: dict[int, list[float]] = defaultdict(list)
        self._widest: dict[int, tuple[float, Planes, FloatArray]] = {}
        self._samples: list[MouthSample] = []

    def observe_frame(self, frame: TrackedFrame) -> None:
        if (interval := int(frame.time // INTERVAL_SECONDS)) != self._interval:
            self._close_interval()
            self._interval = interval
        if not frame.is_anchor or interval % self._stride:
            return
        for track_id, landmarks in frame.faces.items():
            opening = _measure_distance(landmarks, _INNER_LIPS)
            opening /= _measure_distance(landmarks, OUTER_EYE_CORNERS)
            if opening > max(self._openings[track_id], default=-1):
                self._widest[track_id] = frame.time, frame.planes, landmarks
            self._openings[track_id].append(opening)

    def finish_samples(self) -> list[MouthSample]:
        self._close_interval()
        return self._samples

    def _close_interval(self) -> None:
        ranges = {track: max(values) - min(values) for track, values in self._openings.items()}
        if max(ranges.values(), default=0) >= _MIN_OPENING_RANGE:
            time, planes, landmarks = self._widest[max(ranges, key=ranges.__getitem__)]
            encoder = _load_encoder(self._pretrained_directory, self._device)
            sample = MouthSample(
                time=time,
                eye_span_pixels=_measure_distance(landmarks, OUTER_EYE_CORNERS),
                detail=measure_detail(planes, landmarks),
                features=encoder.encode_image(crop_mouth(planes, landmarks)).mean(axis=0),
            )
            self._samples.append(sample)
        self._openings.clear()
        self._widest.clear()


def crop_mouth(planes: Planes, landmarks: FloatArray) -> Image:
    """Return an (84, 112, 3) RGB crop, aligned on the eyes, which a generator leaves in place."""
    region, size = _locate_region(landmarks, _CENTRE_BELOW_EYES), _EYE_SPAN_PIXELS
    half = Region(region.x / 2, region.y / 2, region.side / 2, region.angle)
    blue, red = (cv2.resize(half.crop_plane(each, size // 2), (size, size)) for each in planes[1:])
    merged = cv2.merge([region.crop_plane(planes[0], size), red, blue])
    return np.asarray(cv2.cvtColor(merged, cv2.COLOR_YCrCb2RGB)[_CROP_ROWS])


def measure_detail(planes: Planes, landmarks: FloatArray) -> float:
    """Return `MouthSample.detail`. It is measured at the eyes, so a blurred mouth has no effect."""
    luma = _locate_region(landmarks, 0).crop_plane(planes[0], _EYE_SPAN_PIXELS).astype(np.float32)
    return float(
        np.abs(luma - cv2.GaussianBlur(luma, (0, 0), _DETAIL_SIGMA_PIXELS))[_EYE_ROWS].mean()
    )


def _locate_region(landmarks: FloatArray, drop_eye_spans: float) -> Region:
    """Return a square of one eye span, centred `drop_eye_spans` below the middle of the eyes."""
    left_eye, right_eye = landmarks[_EYES, :2].mean(axis=1)
    angle = math.atan2(*(right_eye - left_eye)[::-1])
    side = _measure_distance(landmarks, OUTER_EYE_CORNERS)
    down = np.array([-math.sin(angle), math.cos(angle)])
    x, y = ((left_eye + right_eye) / 2 + drop_eye_spans * side * down).tolist()
    return Region(x, y, side, angle)


def _measure_distance(landmarks: FloatArray, indices: list[int]) -> float:
    return float(np.linalg.norm(landmarks[indices[0]] - landmarks[indices[1]]))


@cache
def _load_encoder(pretrained_directory: str | None, device: str) -> DinoEncoder:
    return DinoEncoder(pretrained.DINOV2.find(pretrained_directory), device)
