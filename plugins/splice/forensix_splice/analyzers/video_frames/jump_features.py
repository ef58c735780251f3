"""The classifier's description of one frame transition, relative to the transitions around it.

Each transition is explained in three stages: as it is, by a change of brightness and contrast in
each block, and by motion as well. Lighting and a stabiliser's correction leave a small residual at
the last stage. Removed frames leave a large one, and they break the motion field.
"""

import numpy as np

from forensix.utils.arrays import Array, FloatArray

CONTEXT_FRAMES = 6
"""Frames on each side of the transition."""

_COMPENSATED_RADIUS = 3  # transitions on each side that are motion-compensated
_BLOCK_HEIGHT, _BLOCK_WIDTH = 6, 8  # pixels
_NOISE_LEVELS = 0.05  # grey levels
_NOISE_PIXELS = 0.02
_SPECTRUM_FLOOR = 0.1  # squared grey levels, about the rounding noise
_REGULARIZATION = 1.0  # squared grey levels per pixel; flat blocks get no motion and no gain
_BLOCK_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)
_HISTOGRAM_STEP = 36  # pixels, in sorted order


def compute_jump_features(luma: Array) -> FloatArray:
    """Describe the middle transition of `luma`, shape (2 `CONTEXT_FRAMES`, height, width)."""
    frames = luma.astype(np.float32)
    near = frames[CONTEXT_FRAMES - _COMPENSATED_RADIUS - 1 :][: 2 * _COMPENSATED_RADIUS + 2]
    earlier, later = near[:-1], near[1:]
    shifts, peaks = _estimate_translations(near)
    aligned = np.array([_translate_frame(*pair) for pair in zip(earlier, shifts, strict=True)])
    photometric, _ = _fit_blocks(earlier, later, with_motion=False)
    compensated, flow = _fit_blocks(aligned, later, with_motion=True)
    residuals = abs(_split_blocks(later - earlier)).mean(axis=-1), photometric, compensated
    middle = _COMPENSATED_RADIUS
    parts = [
        _describe_distances(frames),
        *map(_describe_residuals, residuals),
        _describe_flow(flow + shifts[:, None]),
        _describe_similarity(earlier[middle], aligned[middle], later[middle]),
        np.array([peaks[middle], np.delete(peaks, middle).min(), np.median(peaks)]),
    ]
    return np.concatenate(parts, dtype=np.float32)


def _split_blocks(frames: FloatArray) -> FloatArray:
    """Reshape (..., height, width) to (..., blocks, pixels)."""
    *leading, height, width = frames.shape
    shape = height // _BLOCK_HEIGHT, _BLOCK_HEIGHT, width // _BLOCK_WIDTH, _BLOCK_WIDTH
    blocks = frames.reshape(*leading, *shape).swapaxes(-2, -3)
    return blocks.reshape(*leading, -1, _BLOCK_HEIGHT * _BLOCK_WIDTH)


def _estimate_translations(frames: FloatArray) -> tuple[Array, FloatArray]:
    """Return each transition's translation in whole pixels (y, x), and its phase correlation."""
    size = np.array(frames.shape[1:])
    window = np.sqrt(np.outer(*map(np.hanning, size)), dtype=np.float32)
    spectra = np.fft.rfft2(
        (frames - frames.mean(axis=(1, 2), keepdims=True)) * window, norm="ortho"
    )
    cross = spectra[1:] * spectra[:-1].conj()
    surfaces = np.fft.irfft2(cross / (abs(cross) + _SPECTRUM_FLOOR)).reshape(len(cross), -1)
    positions = np.transpose(np.unravel_index(surfaces.argmax(axis=1), size))
    return (positions + size // 2) % size - size // 2, surfaces.max(axis=1)


def _translate_frame(frame: FloatArray, shift: Array) -> FloatArray:
    for axis, distance in enumerate(shift):
        frame = frame.take(np.arange(frame.shape[axis]) - distance, axis, mode="clip")
    return frame


def _fit_blocks(
    earlier: FloatArray, later: FloatArray, with_motion: bool
) -> tuple[FloatArray, FloatArray]:
    """Regress each block's change on its luma and, `with_motion`, its gradients (Lucas-Kanade).

    Returns the RMS residual (transitions, blocks) and the flow (transitions, blocks, 2 or 0).
    """
    mean = (earlier + later) / 2
    gradients = np.gradient(mean, axis=(1, 2)) if with_motion else ()
    columns = _split_blocks(np.stack([later - earlier, mean, *gradients], axis=1)).swapaxes(1, 2)
    columns = columns - columns.mean(axis=-1, keepdims=True)
    products = columns @ columns.swapaxes(-1, -2) / columns.shape[-1]
    covariance, target = products[..., 1:, 1:], products[..., 1:, :1]
    weights = np.linalg.solve(covariance + _REGULARIZATION * np.eye(len(gradients) + 1), target)
    variance = products[..., 0, 0] - (weights * target).sum(axis=(-1, -2))
    return np.sqrt(variance.clip(0)), -weights[..., 1:, 0]


def _describe_distances(frames: FloatArray) -> FloatArray:
    """Compare the transition with each other one, and with longer spans beside and across it."""
    pixels = frames.reshape(len(frames), -1)
    pixels = pixels - pixels.mean(axis=1, keepdims=True)
    changes = np.diff(pixels, axis=0)
    after, middle = CONTEXT_FRAMES, CONTEXT_FRAMES - 1
    spans = np.array([(-2, 0), (-1, 1), (-2, 1), (-6, 5), (-3, -1), (0, 2), (-6, -1), (0, 5)])
    differences = np.r_[changes, pixels[after + spans[:, 1]] - pixels[after + spans[:, 0]]]
    levels = np.log(abs(differences).mean(axis=1) + _NOISE_LEVELS)
    directions = changes / (np.linalg.norm(changes, axis=1, keepdims=True) + 1)
    pairs = middle + np.array([(-1, 0), (0, 1), (-1, 1), (-3, -1), (1, 3), (-2, -1), (1, 2)])
    cosines = (directions[pairs[:, 0]] * directions[pairs[:, 1]]).sum(axis=1)
    return np.r_[levels[middle], np.delete(levels, middle) - levels[middle], cosines]


def _describe_residuals(residuals: FloatArray) -> FloatArray:
    """Summarize `residuals` (transitions, blocks) over the frame, and block by block."""
    middle = _COMPENSATED_RADIUS
    totals = np.log(residuals.mean(axis=1) + _NOISE_LEVELS)
    sides = totals[:middle], totals[middle + 1 :]
    contrasts = [totals[middle] - reduce(side) for side in sides for reduce in (max, min)]
    levels = np.log(residuals + _NOISE_LEVELS)
    excess = levels[middle] - np.delete(levels, middle, axis=0).max(axis=0)
    step = abs(levels[:middle].mean(axis=0) - levels[middle + 1 :].mean(axis=0))
    ranks = (np.array(_BLOCK_QUANTILES) * residuals.shape[1]).astype(int)
    quantiles = np.sort([excess, levels[middle], np.median(levels, axis=0)])[:, ranks]
    return np.r_[totals[middle], contrasts, step.mean(), quantiles.ravel()]


def _describe_flow(flow: FloatArray) -> FloatArray:
    """Summarize `flow` (transitions, blocks, 2): its size, and its change across the transition."""
    middle = _COMPENSATED_RADIUS
    before, during, after = flow[middle - 1 : middle + 2]
    fields = np.array(
        [
            during,
            during - np.median(during, axis=0),
            before,
            after,
            after - before,
            before - flow[0],
            after - flow[-1],
        ]
    )
    sizes = np.log(np.hypot(fields[..., 0], fields[..., 1]).mean(axis=1) + _NOISE_PIXELS)
    return np.r_[sizes, _correlate_values(during, before + after), _correlate_values(before, after)]


def _describe_similarity(earlier: FloatArray, aligned: FloatArray, later: FloatArray) -> FloatArray:
    """Measure whether two frames show one scene, and the change of their brightness and focus."""
    frames = np.array([earlier, aligned, later])
    centered = frames - frames.mean(axis=(1, 2), keepdims=True)
    edges = np.diff(frames, axis=2)
    similarities = [
        _correlate_values(each[index], each[2]) for each in (centered, edges) for index in (0, 1)
    ]
    first, second = np.sort(frames[::2].reshape(2, -1))[:, ::_HISTOGRAM_STEP]
    sharpness = np.log(abs(edges[::2]).mean(axis=(1, 2)) + _NOISE_LEVELS)
    differences = [
        abs(first - second).mean(),
        abs(first.mean() - second.mean()),
        abs(sharpness[1] - sharpness[0]),
        centered.std(),
    ]
    return np.r_[
        np.log(1.001 - np.array(similarities)),
        np.log(np.array(differences) + _NOISE_LEVELS),
        sharpness.mean(),
    ]


def _correlate_values(first: FloatArray, second: FloatArray) -> float:
    norm = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.vdot(first, second) / (norm + 1e-3))
