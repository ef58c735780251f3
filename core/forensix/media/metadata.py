"""The reader that describes the file itself: its properties, observations and thumbnails."""

import hashlib
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from forensix.media.audio import AudioBlock
from forensix.media.damage import UNDERSTATED_LENGTH
from forensix.media.file import Media
from forensix.media.frames import Frame, FrameNeed
from forensix.media.geometry import Geometry
from forensix.media.observations import (
    compute_frame_intervals,
    describe_file,
    describe_unexamined_tracks,
    describe_video,
)
from forensix.media.packets import Packets, demux_packets
from forensix.media.pictures import encode_jpeg
from forensix.media.subscriptions import Needs
from forensix.results import Finding, MediaRecord, StreamHash, VideoRecord
from forensix.sections import Picture
from forensix.utils.formatting import format_time

_THUMBNAIL_COUNT = 6
_THUMBNAIL_PIXELS = 320
_MAX_THUMBNAIL_DEPTH = 300  # packets to decode after a key frame
_MAX_FORMAT_CHANGES = 50  # each is decoded, to compare its frame size
_HDR_TRANSFERS = (16, 18)  # PQ and HLG


class MetadataReader:
    """A reader of the decoding pass. With `full` it adds thumbnails and the hash of each track."""

    def __init__(self, media: Media, full: bool) -> None:
        self.key_frames: list[Picture] = []
        self._media, self._is_full = media, full
        self._thumbnail_numbers = _select_thumbnails(media.packets) if full else []
        self._first_frame: Frame | None = None

    @property
    def needs(self) -> Needs:
        if not self._media.video:
            return Needs()
        packets = self._media.packets
        shown = packets.presentation_order
        first = shown[packets.key[shown]][:1].tolist() or shown[:1].tolist()
        changes = packets.format_changes[:_MAX_FORMAT_CHANGES]
        return Needs(FrameNeed({*first, *self._thumbnail_numbers, *changes}, approximate=True))

    def read(self, decoded: Iterator[Frame | AudioBlock]) -> None:
        for frame in decoded:
            assert isinstance(frame, Frame)
            self._first_frame = self._first_frame or frame
            if frame.number in self._thumbnail_numbers:
                has_time = not np.isnan(frame.time)
                caption = format_time(frame.time) if has_time else f"frame {frame.number}"
                thumbnail = encode_jpeg(frame.display_rgb(_THUMBNAIL_PIXELS))
                self.key_frames.append(Picture(caption, thumbnail))

    def build_record(self, observations: Sequence[Finding]) -> MediaRecord:
        """Describe the file. `observations`, from decoding, can correct its duration."""
        media = self._media
        stored_ends = [each.span[1] for each in observations if each.kind == UNDERSTATED_LENGTH]
        duration = max([media.timeline.duration or 0, *stored_ends])
        return MediaRecord(
            media.format,
            round(duration, 3) if duration and not media.is_still else None,
            media.tags,
            list(media.tracks),
            self._build_video_record(),
            _compute_stream_hashes(media) if self._is_full and media.tracks else [],
        )

    def list_observations(self, decoded_audio_tracks: Collection[int | None]) -> list[Finding]:
        """Return what is known from the index and the first frame.

        `decoded_audio_tracks` holds the indices of the tracks that detectors requested.
        """
        media = self._media
        examined = {*decoded_audio_tracks, *(t.index for t in (media.video, media.audio) if t)}
        observations = [*describe_file(media), *describe_unexamined_tracks(media, examined)]
        if not media.is_still and (video := self._build_video_record()):
            geometry = self._first_frame.geometry if self._first_frame else Geometry()
            observations += describe_video(video, geometry, media.packets)
        return observations

    def _build_video_record(self) -> VideoRecord | None:
        if not self._media.video:
            return None
        packets = self._media.packets
        intervals = compute_frame_intervals(packets)
        rate = round(1 / float(intervals.mean()), 3) if intervals.any() else None
        counts = self._media.timeline.stored_frame_count, len(packets.presentation_order)
        if self._first_frame is None:
            return VideoRecord(*counts, rate)
        picture = self._first_frame.picture
        return VideoRecord(
            *counts,
            rate,
            rotation=self._first_frame.geometry.rotation,
            bit_depth=picture.format.components[0].bits,
            hdr=picture.color_trc in _HDR_TRANSFERS,
            interlaced=picture.interlaced_frame,
        )


def _select_thumbnails(packets: Packets) -> list[int]:
    """Return evenly spaced frames: key frames if there are enough, since they cost least."""
    shown = packets.presentation_order
    candidates = shown[packets.key[shown]]
    if len(candidates) < _THUMBNAIL_COUNT:
        candidates = shown[packets.depth[shown] < _MAX_THUMBNAIL_DEPTH]
    indices = np.linspace(0, len(candidates) - 1, min(_THUMBNAIL_COUNT, len(candidates)))
    return list(candidates[indices.round().astype(int)].tolist())


def _compute_stream_hashes(media: Media) -> list[StreamHash]:
    hashes = {track.index: hashlib.sha256() for track in media.tracks if track.kind != "attachment"}
    for part in media.parts[: media.timeline.part_count]:
        with media.open(part) as container:
            streams = [stream for stream in container.streams if stream.index in hashes]
            for packet in demux_packets(container, streams):
                hashes[packet.stream_index].update(packet)
    return [StreamHash(index, digest.hexdigest()) for index, digest in hashes.items()]
