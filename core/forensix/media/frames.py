"""A decoded video frame, and a plugin's request for frames."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from forensix.media.geometry import Geometry

_NEUTRAL_CHROMA = 128
_thread_state = threading.local()


@dataclass(frozen=True)
class FrameNeed:
    """A request for video frames."""

    numbers: Collection[int] | None = None
    """Indices into `Media.packets`; None requests every frame."""
    side_data: bool = False
    """Motion vectors and block QP, from the codecs that export them."""
    approximate: bool = False
    """Allows the frames of a large, long video to be decoded without the loop filter."""


@dataclass(frozen=True)
class Frame:
    """A video frame. Plugins share it, so do not modify it or the arrays that it returns.

    `rgb`, `yuv` and `luma` return stored pixels; the `display_` methods return what a player
    shows. All return 8 bits, whatever the stored depth. Planes are views, with any strides.
    """

    number: int
    """The index into `Media.packets`."""
    time: float
    """Seconds on the presentation timeline; NaN in a stream without timestamps."""
    picture: av.VideoFrame
    sample_aspect_ratio: float = 1.0
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False, compare=False)

    @property
    def type(self) -> str:
        """I, P or B."""
        return PictureType(self.picture.pict_type).name

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry.from_frame(self.picture, self.sample_aspect_ratio)

    def rgb(self) -> NDArray[np.uint8]:
        """Return an array of shape (height, width, 3)."""
        return np.asarray(self._convert_picture("rgb24").to_ndarray(), np.uint8)

    def yuv(self) -> list[NDArray[np.uint8]]:
        """Return the luma plane, and the two chroma planes at half its height and width."""
        return _get_planes(self._convert_picture("yuv420p"))

    def luma(self, width: int | None = None, height: int | None = None) -> NDArray[np.uint8]:
        """Return the full-range luma plane, area-averaged to shape (`height`, `width`)."""
        size = width or self.picture.width, height or self.picture.height
        return _get_planes(self._convert_picture("gray", size))[0]

    def display_rgb(self, max_side: int | None = None) -> NDArray[np.uint8]:
        """Return the displayed image, (height, width, 3), with no side over `max_side` pixels."""
        image = self._convert_picture("rgb24", self._get_display_size(max_side)).to_ndarray()
        return np.ascontiguousarray(self.geometry.orient_image(np.asarray(image, np.uint8)))

    def display_luma(self, max_side: int | None = None) -> NDArray[np.uint8]:
        """Return the displayed full-range luma plane, with no side over `max_side` pixels."""
        return self.geometry.orient_image(self.luma(*self._get_display_size(max_side)))

    def display_yuv(self, max_side: int | None = None) -> list[NDArray[np.uint8]]:
        """Return the planes of `yuv` as displayed, with no side over `max_side` pixels."""
        luma, *chroma = _get_planes(
            self._convert_picture("yuv420p", self._get_display_size(max_side))
        )
        orient_image = self.geometry.orient_image
        return [orient_image(luma), *(orient_image(plane, _NEUTRAL_CHROMA) for plane in chroma)]

    def reformat(self, pixel_format: str, **options: Any) -> av.VideoFrame:
        """Convert `picture` with the `options` of PyAV's `reformat`, safely among threads."""
        # A reformatter is not thread-safe, and is slow to configure: keep one for each thread
        # and pixel format.
        reformatters = vars(_thread_state)
        if pixel_format not in reformatters:
            reformatters[pixel_format] = VideoReformatter()
        reformatter: VideoReformatter = reformatters[pixel_format]
        with self._lock:  # concurrent conversions of one source frame fail at random
            return reformatter.reformat(self.picture, format=pixel_format, threads=1, **options)

    def _get_display_size(self, max_side: int | None) -> tuple[int, int]:
        return self.geometry.get_scaled_size(self.picture.width, self.picture.height, max_side)

    def _convert_picture(
        self, pixel_format: str, size: tuple[int, int] | None = None
    ) -> av.VideoFrame:
        if size is None or size == (self.picture.width, self.picture.height):
            return self.reformat(pixel_format)
        return self.reformat(pixel_format, width=size[0], height=size[1], interpolation="AREA")


def _get_planes(frame: av.VideoFrame) -> list[NDArray[np.uint8]]:
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]
