"""The transform from stored pixels to displayed pixels."""

import math
import struct
from dataclasses import dataclass
from typing import Literal, Self

import av
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Geometry:
    """A player scales by `sample_aspect_ratio`, applies `mirror`, then rotates."""

    rotation: int = 0
    """Degrees anticlockwise, from 0 to 359."""
    mirror: Literal["horizontal", "vertical"] | None = None
    sample_aspect_ratio: float = 1.0
    """The width of a pixel divided by its height."""

    @classmethod
    def from_frame(cls, frame: av.VideoFrame, sample_aspect_ratio: float) -> Self:
        """Decompose the display matrix of `frame`: x' = a x + c y, y' = b x + d y."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(sample_aspect_ratio=sample_aspect_ratio)
        a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
        is_mirrored = a * d < b * c
        sign = -1 if is_mirrored else 1
        rotation = round(math.degrees(math.atan2(-sign * b, sign * a))) % 360
        if is_mirrored and rotation == 180:
            return cls(0, "vertical", sample_aspect_ratio)
        return cls(rotation, "horizontal" if is_mirrored else None, sample_aspect_ratio)

    def get_scaled_size(self, width: int, height: int, max_side: int | None) -> tuple[int, int]:
        """Return (width, height) with square pixels, reduced to `max_side`, before rotation."""
        ratio = self.sample_aspect_ratio
        size = width * max(ratio, 1), height / min(ratio, 1)
        scale = min(max_side / max(size), 1) if max_side else 1
        return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)

    def orient_image(self, image: NDArray[np.uint8], fill: int = 0) -> NDArray[np.uint8]:
        """Mirror and rotate `image`, of shape (height, width, ...); as a view if possible.

        An angle that is no multiple of 90 degrees keeps the shape, and pads with `fill`.
        """
        if self.mirror:
            image = np.flip(image, axis=1 if self.mirror == "horizontal" else 0)
        quarter_turns, remainder = divmod(self.rotation + 45, 90)
        image = np.rot90(image, quarter_turns)
        if degrees := remainder - 45:
            return _rotate_image(image, degrees, fill)
        return image


def _rotate_image(image: NDArray[np.uint8], degrees: int, fill: int) -> NDArray[np.uint8]:
    """Rotate anticlockwise about the centre, with nearest-neighbour sampling."""
    height, width = image.shape[:2]
    centre = complex(width - 1, height - 1) / 2
    target = np.arange(width) + 1j * np.arange(height)[:, None]
    source = np.round((target - centre) * np.exp(1j * math.radians(degrees)) + centre)
    rows, columns = source.imag.astype(int), source.real.astype(int)
    rotated: NDArray[np.uint8] = image[rows.clip(0, height - 1), columns.clip(0, width - 1)]
    rotated[(rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)] = fill
    return rotated
