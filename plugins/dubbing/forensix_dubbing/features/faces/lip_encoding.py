"""Lip features of consecutive frames, from mouth patches and landmark distances."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.faces.networks import OUTER_EYE_CORNERS
from forensix_dubbing.features.faces.regions import Image, Region
from forensix_dubbing.methods import LipEncoding

PATCH_PIXELS = 48
FLOW_ROWS, _FLOW_COLUMNS = 8, 6
_PATCH_EYE_SPANS = 1.1  # the patch's side; an eye span is the distance between the outer corners
_MOUTH, _MOUTH_INTERIOR, _LIP_AREA = (
    np.s_[:, 8:44, 6:42],
    np.s_[:, 19:29, 16:32],
    np.s_[:, 17:31, 15:33],
)
_EDGE_ROWS, _EDGE_COLUMNS = 12, 6
_QUANTILES = np.array([0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.67, 0.8, 0.9, 0.97])
_BRIGHTNESS_FLOOR_GREY_LEVELS = 8
_FLOW_RIDGE = 0.03  # relative to the patch's mean squared gradient


@dataclass(frozen=True)
class LipEncoder:
    anchor_interval_seconds: float
    """The least time between two fits of the face mesh."""
    centre_landmarks: list[int]
    centre_drop: float
    """The distance of the patch's centre below the mean of those landmarks, in eye spans."""
    compute_blocks: Callable[[Image, FloatArray], list[FloatArray]]
    """Maps (frames + 1, 48, 48) patches and (frames, 20) distances to (frames, features) blocks.

    The first patch is the predecessor of the others. Block 1 is the optical flow."""

    def locate_patch(self, landmarks: FloatArray) -> Region:
        left, right = OUTER_EYE_CORNERS
        eye_vector = (landmarks[right] - landmarks[left]).tolist()
        eye_span, angle = math.hypot(*eye_vector), math.atan2(eye_vector[1], eye_vector[0])
        x, y, _ = landmarks[self.centre_landmarks].mean(axis=0).tolist()
        drop, side = self.centre_drop * eye_span, _PATCH_EYE_SPANS * eye_span
        return Region(x - drop * math.sin(angle), y + drop * math.cos(angle), side, angle)


def _encode_landmarks(patches: Image, distances: FloatArray) -> list[FloatArray]:
    """Return the landmark distances, Farneback's flow, and the brightness between the lips."""
    flow = np.array(list(map(_compute_farneback_flow, patches[:-1], patches[1:], strict=True)))
    interior = np.sort(patches[1:][_MOUTH_INTERIOR].reshape(len(distances), -1)).T
    decile = len(interior) // 10
    levels = [interior.mean(axis=0), interior.std(axis=0), interior[decile], interior[-decile]]
    return [distances, _fold_flow(flow), (np.array(levels) / (patches[1:].mean(axis=(1, 2)) + 1)).T]


def _encode_appearance(patches: Image, _: FloatArray) -> list[FloatArray]:
    """Return edge strengths, Lucas-Kanade flow, and quantiles of the lips' brightness."""
    images = patches.astype(np.float32)
    images /= images.mean(axis=(1, 2), keepdims=True) + _BRIGHTNESS_FLOOR_GREY_LEVELS
    down, across = np.gradient(images, axis=(1, 2))
    flow = _compute_lucas_kanade_flow(across, down, np.diff(images, axis=0))
    across, down = across[1:][_MOUTH], down[1:][_MOUTH]
    edges = [
        _fold_halves(np.sqrt(_pool_cells(each, _EDGE_ROWS, _EDGE_COLUMNS)))
        for each in (np.maximum(down, 0), np.maximum(-down, 0), np.abs(across))
    ]
    levels = np.sort(images[1:][_LIP_AREA].reshape(len(flow), -1))
    quantiles = levels[:, (_QUANTILES * levels.shape[1]).astype(int)]
    return [np.hstack(edges).reshape(len(flow), -1), _fold_flow(flow), quantiles]


def _compute_farneback_flow(previous: Image, current: Image) -> FloatArray:
    """Return (rows, columns, 2) displacements in pixels."""
    dense = cv2.calcOpticalFlowFarneback(
        previous,
        current,
        np.zeros((PATCH_PIXELS, PATCH_PIXELS, 2), np.float32),
        pyr_scale=0.5,
        levels=1,
        winsize=7,
        iterations=2,
        poly_n=5,
        poly_sigma=1.1,
        flags=0,
    )
    return np.asarray(cv2.resize(dense, (_FLOW_COLUMNS, FLOW_ROWS), interpolation=cv2.INTER_AREA))


def _compute_lucas_kanade_flow(
    across: FloatArray, down: FloatArray, change: FloatArray
) -> FloatArray:
    """Return (frames, rows, columns, 2) displacements in pixels, from the three gradients."""
    x, y = ((each[1:] + each[:-1]) / 2 for each in (across, down))
    xx, xy, yy, xt, yt = (
        _pool_cells(first * second, FLOW_ROWS, _FLOW_COLUMNS)
        for first, second in [(x, x), (x, y), (y, y), (x, change), (y, change)]
    )
    ridge = _FLOW_RIDGE * (xx + yy).mean(axis=(1, 2), keepdims=True) + 1e-6
    xx, yy = xx + ridge, yy + ridge
    flow: FloatArray = np.stack([xy * yt - yy * xt, xy * xt - xx * yt], -1)
    return np.asarray(flow / (xx * yy - xy**2)[..., None])


def _pool_cells(images: FloatArray, rows: int, columns: int) -> FloatArray:
    """Average (frames, height, width) images to (frames, rows, columns). `rows` divides height."""
    stacked, size = images.reshape(-1, images.shape[2]), (columns, len(images) * rows)
    pooled = cv2.resize(stacked, size, interpolation=cv2.INTER_AREA)
    return np.asarray(pooled, np.float32).reshape(-1, rows, columns)


def _fold_flow(flow: FloatArray) -> FloatArray:
    """Return (frames, features): the flow relative to the nose, with the two halves summed."""
    relative = flow - flow[:, :1].mean(axis=2, keepdims=True)
    return _fold_halves(relative, np.array([-1, 1], np.float32)).reshape(len(flow), -1)


def _fold_halves(cells: FloatArray, sign: FloatArray | float = 1.0) -> FloatArray:
    """Add `sign` times the mirrored right half of (frames, rows, columns, ...) to the left half."""
    half = cells.shape[2] // 2
    return np.asarray(cells[:, :, :half] + sign * cells[:, :, : half - 1 : -1])


# Interpolated landmarks cannot follow the jaw, so `appearance` centres its patch without it.
LIP_ENCODERS: dict[LipEncoding, LipEncoder] = {
    "landmarks": LipEncoder(0.0, [61, 291, 0, 17], 0.0, _encode_landmarks),
    "appearance": LipEncoder(0.15, [61, 291, 0, 2], 0.1, _encode_appearance),
}
