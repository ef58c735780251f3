"""Spectral statistics of a camera's image processing and microphone."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.media import Frame
from forensix.utils.arrays import Array
from forensix_camera_model.features.sampling import is_informative

SAMPLE_RATE = 44_100

_TILE_SIZE = 32
_MAX_TILE_COUNT = 600
_MIN_TILES_PER_RANGE = 6
_BRIGHTNESS_RANGES = 4
_RING_COUNT = 8
# Added before taking logs, so that coefficients quantised to zero do not dominate.
_POWER_FLOOR, _DETAIL_FLOOR, _AUDIO_FLOOR = 0.02, 0.5, 1e-8
_FFT_LENGTH = 2048
_FRAMES_PER_ROW = 4
_BAND_EDGES_HZ = np.r_[np.geomspace(60, 4000, 36, endpoint=False), np.linspace(4000, 22_000, 25)]


def compute_frame_statistics(frame: Frame, random: np.random.Generator) -> list[Array]:
    """Return a feature vector per brightness range; none if too few tiles are informative.

    A vector has three parts, from smooth to textured tiles. Smooth ones show the noise and its
    reduction, textured ones the demosaicing and sharpening.
    """
    rows, columns = frame.picture.height // _TILE_SIZE, frame.picture.width // _TILE_SIZE
    if not rows * columns:
        return []
    row, column = np.divmod(random.permutation(rows * columns)[:_MAX_TILE_COUNT], columns)
    planes = [
        sliding_window_view(plane, (size, size))[row * size, column * size]
        for plane, size in zip(
            frame.yuv(), (_TILE_SIZE, _TILE_SIZE // 2, _TILE_SIZE // 2), strict=True
        )
    ]
    usable = is_informative(planes[0])
    if not (ranges := min(usable.sum() // _MIN_TILES_PER_RANGE, _BRIGHTNESS_RANGES)):
        return []
    luma, blue, red = (tiles[usable].astype(np.float32) for tiles in planes)
    tiles = np.hstack(
        [
            *map(_compute_log_spectra, (luma, blue, red)),
            _compute_demosaicing_features(luma, blue, red),
        ]
    )
    activity = tiles[:, :4].mean(axis=1)
    features = []
    for indices in np.array_split(np.argsort(luma.mean(axis=(1, 2)), kind="stable"), ranges):
        thirds = np.array_split(indices[np.argsort(activity[indices], kind="stable")], 3)
        features.append(np.concatenate([tiles[third].mean(axis=0) for third in thirds]))
    return features


def compute_band_spectra(segment: Array) -> Array:
    """Return shape (rows, 56): the log band power of each 0.1 s of a mono segment."""
    frames = sliding_window_view(segment, _FFT_LENGTH)[:: _FFT_LENGTH // 2]
    power = np.abs(np.fft.rfft(frames * np.hanning(_FFT_LENGTH).astype(np.float32))) ** 2
    edges = np.unique(np.round(_BAND_EDGES_HZ * _FFT_LENGTH / SAMPLE_RATE).astype(int))
    bands = np.log(np.add.reduceat(power, edges, axis=1)[:, :-1] / np.diff(edges) + _AUDIO_FLOOR)
    return np.array(
        [part.mean(axis=0) for part in np.array_split(bands, len(bands) // _FRAMES_PER_ROW)], "f"
    )


def _compute_demosaicing_features(luma: Array, blue: Array, red: Array) -> Array:
    """Return shape (tiles, 19): high-pass levels and correlations of the 2x2 sites and chroma.

    Demosaicing interpolates some sites and copies others, whatever the scene.
    """
    detail = _apply_laplacian(luma)[:, 1:-1, 1:-1]
    sites = [detail[:, y::2, x::2] for y in (0, 1) for x in (0, 1)]
    cells = np.stack([*sites, _apply_laplacian(blue), _apply_laplacian(red)], axis=1).reshape(
        len(luma), 6, -1
    )
    covariance = cells @ cells.transpose(0, 2, 1) / cells.shape[2] + _DETAIL_FLOOR * np.eye(6)
    deviation = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
    correlation = covariance / deviation[:, :, None] / deviation[:, None]
    levels = np.log(deviation[:, :4])
    upper = np.triu_indices(6, 1)
    return np.hstack([levels - levels.mean(axis=1, keepdims=True), correlation[:, *upper]])


def _apply_laplacian(tiles: Array) -> Array:
    neighbours = tiles[:, :-2, 1:-1] + tiles[:, 2:, 1:-1] + tiles[:, 1:-1, :-2] + tiles[:, 1:-1, 2:]
    return np.asarray(4 * tiles[:, 1:-1, 1:-1] - neighbours)


def _compute_log_spectra(tiles: Array) -> Array:
    """Return shape (tiles, bands). For such small tiles, matrix products beat the FFT."""
    size = tiles.shape[-1]
    transform = _build_dft_matrix(size)
    centred = tiles - tiles.mean(axis=(1, 2), keepdims=True)
    half = np.ascontiguousarray(transform[:, : size // 2 + 1]).view(np.float32)
    rows = (centred.reshape(-1, size) @ half).view(np.complex64).reshape(len(tiles), size, -1)
    squares = np.square((transform.T @ rows).view(np.float32)).reshape(len(tiles), -1)
    return np.asarray(np.log(squares @ _build_band_matrix(size).repeat(2, axis=0) + _POWER_FLOOR))


@cache
def _build_dft_matrix(size: int) -> Array:
    """Return shape (samples, frequencies): the DFT under a Hann window of unit energy."""
    taper = np.hanning(size + 2)[1:-1]
    return np.fft.fft(np.diag(taper / np.linalg.norm(taper))).astype(np.complex64)


@cache
def _build_band_matrix(size: int) -> Array:
    """Return weights that average FFT bins over rotation-invariant axial and diagonal rings."""
    vertical, horizontal = np.meshgrid(
        np.abs(np.fft.fftfreq(size)), np.fft.rfftfreq(size), indexing="ij"
    )
    high, low = np.maximum(vertical, horizontal).ravel(), np.minimum(vertical, horizontal).ravel()
    rings = _RING_COUNT * size // _TILE_SIZE
    band = 2 * (np.ceil(high * 2 * rings) - 1) + (low > high / 2)
    members = band[:, None] == np.arange(2 * rings)
    return np.asarray(members / members.sum(axis=0), np.float32)
