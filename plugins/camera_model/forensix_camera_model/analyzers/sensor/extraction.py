"""Reads exposure times and zoom factors from Apple's timed metadata track `live-photo-info`.

The record is undocumented. Its layout is ExifTool's, and the two fields were identified by their
values. Live Photos have the track, and so do many ordinary iPhone videos.
"""

import struct
from collections.abc import Iterator
from itertools import islice
from statistics import mode
from typing import TypedDict

from forensix.media import Media
from forensix.media.boxes import find_boxes
from forensix.media.packets import demux_packets

_KEY_DECLARATION = b"keydmdtacom.apple.quicktime.live-photo-info"
_SAMPLE = struct.Struct("<4x4sIf24xf")  # key, version, exposure time in seconds, zoom factor
_RECORD_VERSION = 3
_MAX_SAMPLE_COUNT = 300
_MAX_ZOOM = 1000


class SensorFeatures(TypedDict):
    exposures_us: list[int]
    """The distinct exposure times, in microseconds."""
    zoom: float | None
    """The most frequent zoom factor."""


def read_sensor_features(media: Media) -> SensorFeatures:
    records = list(_read_records(media))
    return SensorFeatures(
        exposures_us=sorted({exposure for exposure, _ in records}),
        zoom=mode(zoom for _, zoom in records) if records else None,
    )


def _read_records(media: Media) -> Iterator[tuple[int, float]]:
    """Yield the exposure time in microseconds and the zoom factor of each valid sample."""
    if not (found := _find_track(media)):
        return
    index, expected_key = found
    with media.open() as container:
        packets = demux_packets(container, container.streams[index : index + 1])
        for sample in map(bytes, islice(packets, _MAX_SAMPLE_COUNT)):
            key, version, exposure, zoom = _SAMPLE.unpack_from(sample.ljust(_SAMPLE.size, b"\0"))
            is_record = key == expected_key and version == _RECORD_VERSION
            if is_record and 0 < exposure <= 1 and 0 < zoom < _MAX_ZOOM:
                yield round(exposure * 1e6), round(zoom, 5)


def _find_track(media: Media) -> tuple[int, bytes] | None:
    """Return the track's index, and the local key with which its samples mark the record."""
    for index, track in enumerate(find_boxes(media.boxes, "moov/trak")):
        for entry in track.find("mdia/minf/stbl/stsd/mebx"):
            head, declaration, _ = entry.payload.partition(_KEY_DECLARATION)
            if declaration:  # the type of the box that encloses it
                return index, head[-8:-4]
    return None
