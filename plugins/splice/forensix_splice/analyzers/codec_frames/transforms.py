"""The analysis transforms of AAC and MP3, as a window and a phase for each bin.

An encoder quantizes many MDCT coefficients to zero. At the encoder's own frame offset, the complex
transform whose real part is that MDCT therefore has too many purely imaginary values. At any other
offset its phase is uniform.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forensix.utils.arrays import Array, FloatArray

_FULL_SCALE = 32768  # coefficients are in 16-bit steps
_KBD_ALPHA = 4
_TAPER_SAMPLES = 32
_FAR_SIDE_LOBE_SAMPLES = 128  # of a grid that was encoded twice
_FREQUENCY_DECAY = 1.0  # natural log of the weight at 0 Hz over that at the Nyquist frequency
SIDE_LOBE_SAMPLES = 48
"""How far from a strong grid the score is raised, equally on both sides."""


@dataclass(frozen=True, eq=False)
class Transform:
    codec: str
    size: int
    """Samples from one frame to the next. A frame is twice as long."""
    windows: FloatArray
    """The shapes that an encoder may choose, (shapes, 2 `size`), scaled to an orthonormal MDCT."""
    window_codecs: tuple[str, ...]
    """The codec of each shape. Vorbis has AAC's transform, with a window of its own."""
    rotation: Array
    """Per bin of `transform_frames`, the factor that makes its real part the codec's value."""
    short_size: int
    """The short blocks that an encoder uses at transients begin at multiples of this."""
    start_offset: int
    """Where frames begin, relative to the start of a decoded packet."""
    search_step: int
    """Samples between the window positions of the search."""


class Grid(NamedTuple):
    """Frames of `transform` that begin at `offset`, modulo its size."""

    transform: Transform
    offset: int

    def reflect_about(self, center: Grid | None) -> Grid | None:
        """Return the grid on the other side of `center`, if this one may be its side lobe."""
        if center is None or center.transform is not self.transform:
            return None
        size = self.transform.size
        distance = (self.offset - center.offset + size // 2) % size - size // 2
        reflected = Grid(self.transform, (center.offset - distance) % size)
        return reflected if abs(distance) <= _FAR_SIDE_LOBE_SAMPLES else None


def _build_aac() -> Transform:
    size = 1024
    sine = np.sin(np.pi * (np.arange(2 * size) + 0.5) / (2 * size))
    kaiser = np.kaiser(size + 1, np.pi * _KBD_ALPHA).cumsum()
    rising = np.sqrt(kaiser[:size] / kaiser[-1])
    frequencies = np.pi * (2 * np.arange(size) + 0.5) / size
    rotation = np.exp(-0.5j * frequencies * (size + 1)).astype(np.complex64)
    windows = _scale_windows([sine, np.r_[rising, rising[::-1]], np.sin(np.pi / 2 * sine**2)])
    codecs = ("aac", "aac", "vorbis")
    return Transform(
        "aac", size, windows, codecs, rotation, short_size=64, start_offset=0, search_step=128
    )


def _build_mp3() -> Transform:
    """Model the hybrid filter bank as sine-windowed cosines and sines, in alternate bins.

    Its exact basis functions correlate with these at 0.992 or more.
    """
    size = 576
    sine = np.sin(np.pi * np.arange(2 * size) / (2 * size))
    rotation = np.repeat([1j, 1], size // 2).astype(np.complex64)
    return Transform(
        "mp3",
        size,
        _scale_windows([taper_edges(sine)]),
        ("mp3",),
        rotation,
        short_size=192,
        start_offset=240,
        search_step=96,
    )


def weigh_bins(size: int, own_grid: Grid | None) -> FloatArray:
    """Return a weight for each bin of `transform_frames`.

    A present encoding, whose grid is `own_grid`, preserves low frequencies best.
    """
    frequencies = 1 - abs(1 - (2 * np.arange(size, dtype=np.float32) + 0.5) / size)
    return np.asarray(np.exp(-_FREQUENCY_DECAY * frequencies * (own_grid is not None)))


def taper_edges(window: FloatArray) -> FloatArray:
    """Round the ends of `window`, whose spectral leakage would align the phases of empty bins."""
    distance = np.minimum(np.arange(len(window)), np.arange(len(window), 0, -1))
    taper = np.sin(np.pi / 2 * np.minimum(distance / _TAPER_SAMPLES, 1)) ** 2
    return np.asarray(window * taper, np.float32)


def _scale_windows(windows: list[FloatArray]) -> FloatArray:
    scale = np.float32(_FULL_SCALE * 2 / len(windows[0]) ** 0.5)
    return np.asarray(np.array(windows, np.float32) * scale)


TRANSFORMS = {transform.codec: transform for transform in (_build_aac(), _build_mp3())}
