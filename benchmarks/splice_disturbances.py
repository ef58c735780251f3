"""Sudden changes in a video that are no removal of frames, as examples for the jump classifier.

Each function takes luma of shape (frames, height, width), and alters it from the middle frame on.
"""

import numpy as np
from scipy import ndimage


def change_exposure(frames, other, rng):
    span = _draw_span(frames, rng)
    frames[span] = 255 * (frames[span] / 255) ** rng.uniform(0.7, 1.4) * rng.uniform(0.7, 1.3)


def switch_light(frames, other, rng):
    offsets = np.indices(frames.shape[1:]) - (rng.random(2) * frames.shape[1:])[:, None, None]
    spot = np.exp(-(offsets**2).sum(axis=0) / rng.uniform(8, 40) ** 2)
    frames[_draw_span(frames, rng)] *= 1 + rng.uniform(-0.6, 1) * spot


def change_focus(frames, other, rng):
    span = _draw_span(frames, rng)
    frames[span] = ndimage.gaussian_filter(frames[span], rng.uniform(0.3, 1.2), axes=(1, 2))


def show_caption(frames, other, rng):
    """Blend in a rectangle of noise or of the `other` video, like a caption or a filmed screen."""
    size = rng.integers((2, 3), (14, 14 if rng.random() < 0.4 else 60))
    top, left = rng.integers(frames.shape[1:] - size)
    area = np.s_[top : top + size[0], left : left + size[1]]
    text = rng.normal(rng.choice([0, 255]), rng.uniform(0, 60), size)
    covered = frames[_draw_span(frames, rng), *area]
    covered += min(rng.uniform(0.3, 1.5), 1) * (
        (other[0][area] if rng.random() < 0.4 else text) - covered
    )


def reset_stabiliser(frames, other, rng):
    _warp_frames(frames, np.exp(rng.normal(0, 0.008)), rng.normal(0, 0.3, 2))


def switch_lens(frames, other, rng):
    """Zoom, shift and change the exposure a little, as a phone does between two cameras."""
    _warp_frames(frames, np.exp(rng.normal(0, 0.08)), rng.normal(0, 0.7, 2))
    frames[len(frames) // 2 :] *= rng.uniform(0.9, 1.1)


def cut_to_other_shot(frames, other, rng):
    frames[len(frames) // 2 :] = other[len(frames) // 2 :]


def _warp_frames(frames, scale: float, shift: np.ndarray) -> None:
    offset = (1 - scale) * np.array(frames.shape[1:]) / 2 + shift
    for frame in frames[len(frames) // 2 :]:
        frame[:] = ndimage.affine_transform(
            frame, scale * np.eye(2), offset, order=1, mode="nearest"
        )


def _draw_span(frames, rng) -> slice:
    """Return one or two frames, as of a flash, or the rest."""
    middle = len(frames) // 2
    return slice(middle, middle + rng.choice([1, 2, middle], p=[0.2, 0.2, 0.6]))


DISTURBANCES = (
    change_exposure,
    switch_light,
    change_focus,
    show_caption,
    reset_stabiliser,
    switch_lens,
    cut_to_other_shot,
)
