"""An evidence file: its tracks, tags, boxes, headers and timeline, each read at most once."""

import copy
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Self

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition

from forensix.errors import MediaError, NotMediaError
from forensix.media.boxes import Box, read_boxes
from forensix.media.container import formats
from forensix.media.container.file_view import FileView, Part
from forensix.media.container.formats import MEDIA_SUFFIXES
from forensix.media.container.parts import JPEG_MAGIC, find_embedded_video, find_parts
from forensix.media.container.tracks import describe_stream, rank_tracks
from forensix.media.headers import Headers, capture_log, read_headers
from forensix.media.packets import Packets, demux_packets
from forensix.media.timeline import Timeline
from forensix.media.timeline.indexing import build_timeline
from forensix.results import Track
from forensix.utils import limits

__all__ = ["MEDIA_SUFFIXES", "Media", "is_media"]

MAX_AUDIO_TRACKS = 16
_MAX_CHANNELS = 64  # libswresample's limit
_JPEG_SUFFIXES = (".jpg", ".jpeg")
_HEADER_PACKETS = 4
_HEADER_BYTES = 16
_WAV_PACKET_BYTES = 1 << 15  # with the default size, the cost is mostly overhead for each packet
_OVERSIZE_MESSAGE = re.compile(r"Picture size (\d+)x(\d+) (?:exceeds|is invalid)")
_UNKNOWN_FORMAT = "it is not sound or video in a known format, or its header is damaged"


class Media:
    """A file opened read-only. Nothing in it can make FFmpeg open another file or a URL.

    `audio_track` and `video_track` are track indices that replace the default choice. With
    `apply_edit_lists=False`, an MP4 or QuickTime file presents every stored sample. With
    `device="cuda"`, long runs of H.264 and HEVC frames are decoded on the GPU.
    """

    parts: tuple[Part, ...] = ()
    """The byte ranges that are complete files. All else but the timeline describes the first."""
    video: Track | None = None
    """The examined video track. It may have no decoder: see `Track.decodable`."""
    audio_tracks: tuple[Track, ...] = ()
    """The decodable audio tracks to examine, the main one first."""
    is_motion_photo = False
    """Whether this is the video embedded in the still image at `path`."""
    has_second_view = False
    sample_aspect_ratio = 1.0
    origin = 0.0
    """The stored timestamp, in seconds, that a player shows as 0:00."""
    duration: float | None = None
    """Seconds, as the header declares or FFmpeg estimates; `timeline.duration` is verified."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        audio_track: int | None = None,
        video_track: int | None = None,
        apply_edit_lists: bool = True,
        device: str = "cpu",
    ) -> None:
        self.path = Path(path)
        self.apply_edit_lists = apply_edit_lists
        self.device = device
        self.format = ""
        self.tags: dict[str, str] = {}
        self.tracks: tuple[Track, ...] = ()
        self._locate_parts()
        self.size = self.parts[0].size
        is_still = self.is_still or self.path.suffix.lower() == ".png"
        self.max_pixels = limits.MAX_STILL_PIXELS if is_still else limits.MAX_VIDEO_PIXELS
        if self.format != formats.HEIF_FORMAT:  # whose image is a grid of tiles, not a track
            self._read_container(audio_track, video_track)
            self._check_tracks()

    @property
    def audio(self) -> Track | None:
        """The main audio track, or the one that this run of a plugin examines."""
        return next(iter(self.audio_tracks), None)

    @property
    def is_still(self) -> bool:
        """Whether it is an image. HEIF has no tracks; other formats are a video of one frame."""
        return formats.is_still_format(self.format)

    @cached_property
    def boxes(self) -> tuple[Box, ...]:
        """The top-level boxes of an MP4, QuickTime or HEIF file; empty for other containers."""
        with self.open_file() as file:
            return read_boxes(file)

    @property
    def truncated_boxes(self) -> frozenset[str]:
        """Those of `mdat`, `moof` and `moov` that extend past the end of the file."""
        return frozenset(box.kind for box in self.boxes if box.truncated) & {"mdat", "moof", "moov"}

    @cached_property
    def headers(self) -> Headers | None:
        """The video's parameter sets and first SEI messages."""
        if not self.video:
            return None
        if not self.video.decodable:
            return Headers()
        with self.open() as container:
            stream = container.streams[self.video.index]
            assert isinstance(stream, av.VideoStream)
            packets = list(islice(demux_packets(container, [stream]), _HEADER_PACKETS))
            return read_headers(stream, packets)

    @cached_property
    def timeline(self) -> Timeline:
        """The mapping from stored packets to presentation time."""
        if not (self.video or self.audio):
            return Timeline(duration=self.duration)
        openers = [partial(self.open, part) for part in self.parts]
        boxes = self.boxes if self.apply_edit_lists else ()
        return build_timeline(openers, self.video, self.audio_tracks, boxes)

    @property
    def packets(self) -> Packets:
        """The video's packets in decoding order; empty without video."""
        return self.timeline.video_packets

    def with_audio_track(self, track: Track) -> Self:
        """Return a view whose `audio` is `track`. It shares everything that has been read."""
        if self.audio_tracks == (track,):
            return self
        _ = self.timeline, self.headers
        view = copy.copy(self)
        view.audio_tracks = (track,)
        return view

    @contextmanager
    def open(
        self, part: Part | None = None, use_hardware: bool = False, **options: str
    ) -> Iterator[InputContainer]:
        """Open a new PyAV container on `part`, by default the first, with demuxer `options`.

        With `use_hardware` its video decodes on NVDEC, or in software where NVDEC cannot.
        """
        options = {
            "ignore_editlist": str(int(not self.apply_edit_lists)),
            "merge_pmt_versions": "1",  # a transport stream keeps its tracks when its PIDs change
            "max_size": str(_WAV_PACKET_BYTES),
            **options,
            "protocol_whitelist": "none",
            "format_whitelist": formats.get_format_whitelist(),
            "max_pixels": str(self.max_pixels),
        }
        forced_format = self.format if self.is_still else None
        hwaccel = HWAccel("cuda") if use_hardware else None
        with self.open_file(part) as file:
            try:
                container = av.open(
                    file, "r", forced_format, options=dict(options), hwaccel=hwaccel
                )
            except (av.FFmpegError, OSError) as error:
                raise self._explain_open_failure() from error
            with container:
                yield container

    def open_file(self, part: Part | None = None) -> io.BufferedReader[FileView]:
        """Open the bytes of `part`, by default the first, as a binary file."""
        # FFmpeg gets the suffix as a hint, and no name that it could take for a URL or pattern.
        suffix = self.path.suffix.lower()
        name = "evidence" + (suffix if suffix in MEDIA_SUFFIXES else "")
        return io.BufferedReader(FileView(self.path, part or self.parts[0], name))

    def _locate_parts(self) -> None:
        size = _get_file_size(self.path)
        with self.open_file(Part(0, size)) as file:
            is_jpeg = file.read(len(JPEG_MAGIC)) == JPEG_MAGIC
            boxes = read_boxes(file)  # the box limits apply before FFmpeg parses the file
            kinds = {box.kind for box in boxes}
            is_heif = "meta" in kinds and "moov" not in kinds
            if (is_jpeg or is_heif) and (video := find_embedded_video(file, size)):
                self.parts, self.is_motion_photo = (video,), True
            else:
                self.parts = find_parts(file, size)
                if is_heif:
                    self.format = formats.HEIF_FORMAT
                elif is_jpeg and self.path.suffix.lower() in _JPEG_SUFFIXES:
                    self.format = "jpeg_pipe"  # data after the image can mislead FFmpeg's probe
        if self.parts[0].size == size:
            self.boxes = boxes

    def _read_container(self, audio_track: int | None, video_track: int | None) -> None:
        boxes = self.boxes
        with self.open() as container:
            is_probed = not self.format
            self.format = container.format.name
            if is_probed and not formats.is_probe_reliable(self.format, container.probe_score):
                raise NotMediaError(_UNKNOWN_FORMAT)
            self.tags = dict(container.metadata)
            self.tracks = tuple(describe_stream(stream, boxes) for stream in container.streams)
            self.origin = formats.get_origin(container)
            self.duration = (container.duration or 0) / av.time_base or None
            audio_tracks = rank_tracks(self.tracks, "audio", audio_track)[:MAX_AUDIO_TRACKS]
            self.audio_tracks = tuple(track for track in audio_tracks if track.decodable)
            self.video = next(iter(rank_tracks(self.tracks, "video", video_track)), None)
            if self.video:
                stream = container.streams[self.video.index]
                self.sample_aspect_ratio = float(getattr(stream, "sample_aspect_ratio", None) or 1)
                self.has_second_view = bool(stream.disposition & Disposition.multilayer)

    def _check_tracks(self) -> None:
        if video := self.video:
            is_size_unknown = video.codec and not video.decodable
            width, height = self._find_rejected_size() if is_size_unknown else (0, 0)
            width, height = width or video.width, height or video.height
            if width * height > self.max_pixels:
                raise MediaError(
                    f"its frame size, {width}x{height}, is over the limit of "
                    f"{self.max_pixels} pixels"
                )
        if self.audio and (rate := self.audio.rate or 0) < limits.MIN_SAMPLE_RATE:
            raise MediaError(
                f"its sample rate, {rate:g} Hz, is under the limit of {limits.MIN_SAMPLE_RATE} Hz"
            )
        if (channels := max((t.channels for t in self.audio_tracks), default=0)) > _MAX_CHANNELS:
            raise MediaError(f"its {channels} audio channels are over the limit of {_MAX_CHANNELS}")
        tracks = [track for track in self.tracks if track.kind in ("audio", "video")]
        # A known codec without a frame size or channels is a chance match, unless it has boxes.
        if not any(track.decodable or not track.codec or self.boxes for track in tracks):
            raise NotMediaError("it holds no audio or video that can be decoded")

    def _find_rejected_size(self) -> tuple[int, int]:
        """Return the frame size that FFmpeg refused, which only its log states, or (0, 0)."""
        with capture_log() as log, suppress(MediaError), self.open():
            pass
        match = _OVERSIZE_MESSAGE.search("".join(text for _, _, text in log))
        return (int(match[1]), int(match[2])) if match else (0, 0)

    def _explain_open_failure(self) -> MediaError:
        kinds = {box.kind for box in self.boxes}
        if "ftyp" in kinds and "moov" not in kinds:
            return MediaError("it has no index (moov box): the recording or the copy was cut short")
        if "ftyp" in kinds:
            return MediaError("its index (moov box) is damaged or cut short")
        with self.open_file() as file:
            if description := formats.identify_unsupported_format(file.read(_HEADER_BYTES)):
                return MediaError(
                    f"it is {description}, which FFmpeg cannot read; "
                    "export it as WAV with its vendor's software"
                )
        return NotMediaError(_UNKNOWN_FORMAT)


def is_media(path: Path) -> bool:
    """Return whether `path` is media by its suffix or content, even if it cannot be read."""
    if path.name.startswith("._"):  # AppleDouble: another file's extended attributes
        return False
    try:
        return path.suffix.lower() in MEDIA_SUFFIXES or bool(Media(path))
    except MediaError as error:
        return not isinstance(error, NotMediaError)


def _get_file_size(path: Path) -> int:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise MediaError(f"cannot open it: {error.strerror}") from error
    if path.is_dir():
        permission = "" if os.access(path, os.R_OK) else " without read permission"
        raise MediaError(f"it is a directory{permission}")
    if not path.is_file():
        raise NotMediaError("it is not a regular file")
    if not size:
        raise NotMediaError("the file is empty")
    return size
