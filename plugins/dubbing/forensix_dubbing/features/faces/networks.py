"""MediaPipe's face detector and face mesh."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.faces.regions import Image, Planes, Region

OUTER_EYE_CORNERS = [33, 263]  # landmark indices

_INPUT_PIXELS = 192  # the input side of both networks
_ANCHOR_GRID = (np.arange(48) + 0.5) / 48
_ANCHORS = np.stack(np.meshgrid(_ANCHOR_GRID, _ANCHOR_GRID), -1).reshape(-1, 2)
_MIN_DETECTION_LOGIT = 0.0
_MIN_PRESENCE_LOGIT = 0.0
_REGION_SCALE = 1.5  # the side of the mesh's input relative to the face
_STDERR_LOCK = threading.Lock()


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Redirect file descriptor 2: LiteRT logs its delegate there, with no option to disable it."""
    with _STDERR_LOCK, os.fdopen(os.dup(2), "wb") as saved, Path(os.devnull).open("wb") as null:
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)


class _LiteNetwork:
    """A LiteRT model, loaded at its first use. One thread at a time may run it."""

    _INPUT_SCALING: tuple[float, float]  # the factor and the shift, for 8-bit values

    def __init__(self, path: Path) -> None:
        self._path = path

    def run_batch(self, images: Image) -> list[FloatArray]:
        """Return each output, batch axis first, for (batch, 192, 192, 3) RGB images."""
        interpreter, input_index, output_indices = self._interpreter
        scale, shift = self._INPUT_SCALING
        outputs = []
        for image in images:
            interpreter.set_tensor(input_index, image[None] * np.float32(scale) + np.float32(shift))
            interpreter.invoke()
            outputs.append([interpreter.get_tensor(index) for index in output_indices])
        return [np.concatenate(batches) for batches in zip(*outputs, strict=True)]

    def _run_region(self, planes: Planes, region: Region) -> list[FloatArray]:
        image = region.crop_rgb(planes, _INPUT_PIXELS)
        return [output[0] for output in self.run_batch(image[None])]

    @cached_property
    def _interpreter(self) -> tuple[Any, int, list[int]]:
        """With the indices of its input and output tensors."""
        from ai_edge_litert.interpreter import Interpreter

        with _suppress_stderr():
            interpreter = Interpreter(model_content=self._path.read_bytes(), num_threads=1)
            interpreter.allocate_tensors()
        output_indices = [output["index"] for output in interpreter.get_output_details()]
        return interpreter, interpreter.get_input_details()[0]["index"], output_indices


class FaceDetector(_LiteNetwork):
    _INPUT_SCALING = 2 / 255, -1

    def detect_faces(self, planes: Planes, view: Region) -> Iterator[Region]:
        """Yield the faces in `view` by falling confidence, down to about 5% of its side."""
        boxes, logits = self._run_region(planes, view)
        faces: list[Region] = []
        candidates = np.flatnonzero(logits > _MIN_DETECTION_LOGIT)
        for anchor in candidates[np.argsort(-logits[candidates, 0])]:
            centre, extent, *eyes = boxes[anchor, :8].reshape(4, 2) / _INPUT_PIXELS
            points = view.map_points(np.array([centre, *eyes]) + _ANCHORS[anchor])
            face = _build_region(points[0], view.side * float(extent.max()), points[1:])
            if not any(face.is_same_face(other) for other in faces):
                faces.append(face)
                yield face


class FaceMesh(_LiteNetwork):
    _INPUT_SCALING = 1 / 255, 0

    def fit_landmarks(self, planes: Planes, face: Region) -> FloatArray | None:
        """Return (468, 3) landmarks in frame pixels, or None if the region holds no face."""
        points, presence = self._run_region(planes, face)
        if presence.item() < _MIN_PRESENCE_LOGIT:
            return None
        return face.map_points(points.reshape(-1, 3) / _INPUT_PIXELS)


def compute_face_region(landmarks: FloatArray) -> Region:
    """Return the region in which to fit the same face in the next frame."""
    planar = np.ascontiguousarray(landmarks[:, :2].T)
    low, high = planar.min(axis=1), planar.max(axis=1)
    return _build_region((low + high) / 2, float((high - low).max()), landmarks[OUTER_EYE_CORNERS])


def _build_region(centre: FloatArray, extent: float, eyes: FloatArray) -> Region:
    eye_vector = eyes[1] - eyes[0]
    angle = math.atan2(eye_vector[1], eye_vector[0])
    return Region(float(centre[0]), float(centre[1]), extent * _REGION_SCALE, angle)
