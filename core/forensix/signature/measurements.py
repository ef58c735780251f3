"""The measurements that the Apple and Android rules share."""

from collections.abc import Sequence

import numpy as np

from forensix.media import Media
from forensix.media.boxes import Box, find_boxes
from forensix.signature.container import find_first_box, find_first_track
from forensix.utils.arrays import FloatArray

HD_LINES = 720
# By sample entry, per frame. The leanest H.264 reference recordings have 0.13; HEVC needs half.
_MIN_BITS_PER_PIXEL = {"avc1": 0.09, "hvc1": 0.045}


def find_sample_entry(boxes: Sequence[Box], handler: str) -> Box:
    """Return the first sample entry of a `vide` or `soun` track; an empty box without one."""
    track = find_first_track(boxes, handler)
    return find_first_box(track.children if track else (), "mdia/minf/stbl/stsd/*")


def get_integer_field(box: Box, name: str) -> int:
    return int(box.fields.get(name, 0))


def get_stored_size(boxes: Sequence[Box]) -> tuple[int, int]:
    """Return the video's width and height in pixels, before rotation."""
    entry = find_sample_entry(boxes, "vide")
    return get_integer_field(entry, "width"), get_integer_field(entry, "height")


def compute_frame_intervals(media: Media) -> FloatArray:
    """Return the seconds between displayed frames; empty for a box dump."""
    if not media.video:
        return np.zeros(0)
    intervals = np.diff(media.packets.time[media.packets.presentation_order])
    return intervals[intervals > 0]


def describe_low_bit_rate(boxes: Sequence[Box]) -> str | None:
    """Describe a bit rate below any camera's, if the file is complete and has one."""
    track, entry = find_first_track(boxes, "vide"), find_sample_entry(boxes, "vide")
    data = list(find_boxes(boxes, "mdat"))
    if not track or not data or any(box.truncated for box in data):
        return None
    width, height = get_stored_size(boxes)
    sizes = find_first_box(track.children, "mdia/minf/stbl/stsz")
    pixel_count = get_integer_field(sizes, "samples") * width * height
    bit_count = 8 * sum(box.size for box in data)
    if bit_count >= pixel_count * _MIN_BITS_PER_PIXEL.get(entry.kind, 0):
        return None
    return f"its bit rate, {bit_count / pixel_count:.2f} bits per pixel, is below any camera's"
