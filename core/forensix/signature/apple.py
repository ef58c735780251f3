"""Exports and screen recordings among the files of Apple's muxer."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
from msgspec.structs import replace

from forensix.media import Media
from forensix.signature import measurements
from forensix.signature.container import find_first_box
from forensix.signature.marks import CaptureMark
from forensix.signature.traits import Signature

_KEY_PREFIX = "com.apple.quicktime."
_MAKE_KEY = f"{_KEY_PREFIX}make"
_LIVE_PHOTO_KEY = f"{_KEY_PREFIX}content.identifier"
_PHOTOS_KEY = "com.apple.photos.originating.signature"
_MAC = re.compile(r"i?Mac")  # Mac15,9, MacBookPro18,1, iMac21,1

_VGA = (640, 480)  # the earliest iPhones, and front cameras up to the iPhone 4S
_ASPECT_RATIOS = (16 / 9, 4 / 3)
_ASPECT_TOLERANCE = 0.01
_WEBCAM_SIZES = {_VGA, (1080, 720), (1280, 720), (1620, 1080), (1920, 1080)}
_MIN_FRAME_RATE = 20  # video modes fall to 24 frames per second in low light; Live Photos lower
_QUICKTIME_EPOCH = datetime.fromisoformat("1904-01-01T00:00Z")
_MAX_WRITE_DELAY_SECONDS = 5  # beyond the duration; originals measure 0 to 1 s
_MIN_SIGNS_OF_EXPORT = 2  # a third-party camera app can explain any one sign


def uses_apple_muxer(signature: Signature) -> bool:
    return "Core Media Video" in signature.container.get("video handler", ())


def read_apple_marks(media: Media, signature: Signature) -> list[CaptureMark]:
    """List the marks of a screen recorder, an app or an export."""
    if mark := _read_screen_mark(media):
        return [mark]
    keys = signature.container.get("keys", {_MAKE_KEY})  # a box dump does not list the keys
    marks = []
    if _PHOTOS_KEY in keys:
        text = "it carries the signature that Apple Photos adds to an export"
        marks.append(CaptureMark("export", text, is_conclusive=True, tool="apple_photos"))
    if _MAKE_KEY not in keys:
        return [*marks, CaptureMark("app", "it lacks the make tag that Apple's camera writes")]
    signs = list(_describe_export_signs(media, _LIVE_PHOTO_KEY in keys))
    marks += [CaptureMark("export", text) for text in signs]
    is_export = len(marks) >= _MIN_SIGNS_OF_EXPORT
    return [replace(mark, is_conclusive=True) for mark in marks] if is_export else marks


def _read_screen_mark(media: Media) -> CaptureMark | None:
    if media.tags.get(f"{_KEY_PREFIX}author") == "ReplayKitRecording":
        text = "its author tag is that of the iOS screen recorder"
        return CaptureMark("screen_recording", text, True, "ios_screen_recording")
    if not _MAC.match(media.tags.get(f"{_KEY_PREFIX}model", "")):
        return None
    if measurements.get_stored_size(media.boxes) in _WEBCAM_SIZES:
        text = "its model tag names a Mac, which records its screen and its webcam alike"
        return CaptureMark("screen_recording", text)
    text = "its model tag names a Mac, and its frame size is not a webcam's"
    return CaptureMark("screen_recording", text, True, "macos_screen_recording")


def _describe_export_signs(media: Media, is_live: bool) -> Iterator[str]:
    width, height = measurements.get_stored_size(media.boxes)
    if height and not _is_recording_size(width, height):
        yield f"no recording mode stores frames of {width}x{height}"
    intervals = measurements.compute_frame_intervals(media)
    if not is_live and intervals.size and (rate := 1 / np.median(intervals)) < _MIN_FRAME_RATE:
        yield f"no recording mode has {rate:.0f} frames per second"
    if text := measurements.describe_low_bit_rate(media.boxes):
        yield text
    if text := _describe_time_difference(media):
        yield text
    top_level = [box.kind for box in media.boxes if box.kind in ("moov", "mdat")]
    if top_level[:1] == ["moov"]:
        yield "its index precedes the media data, as in a copy prepared for sharing"
    if is_live and measurements.find_sample_entry(media.boxes, "soun").kind == "mp4a":
        yield "its audio is AAC, whereas a Live Photo records PCM"


def _is_recording_size(width: int, height: int) -> bool:
    """Cameras store landscape frames, and a rotation for the player."""
    has_sensor_shape = any(abs(width / height - r) < _ASPECT_TOLERANCE for r in _ASPECT_RATIOS)
    return (width, height) == _VGA or (height >= measurements.HD_LINES and has_sensor_shape)


def _describe_time_difference(media: Media) -> str | None:
    """An export copies the capture date, and stamps the movie header with its own time."""
    created = measurements.get_integer_field(find_first_box(media.boxes, "moov/mvhd"), "created")
    try:
        captured = datetime.fromisoformat(media.tags.get(f"{_KEY_PREFIX}creationdate", ""))
    except ValueError:
        return None
    if not created or captured.tzinfo is None:
        return None
    delay_seconds = created - (captured - _QUICKTIME_EPOCH) / timedelta(seconds=1)
    if abs(delay_seconds) <= (media.duration or 0) + _MAX_WRITE_DELAY_SECONDS:
        return None
    order = "after" if delay_seconds > 0 else "before"
    return f"its container was written {_format_delay(abs(delay_seconds))} {order} the capture time"


def _format_delay(seconds: float) -> str:
    for unit, unit_seconds in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:.0f} {unit}"
    return f"{seconds:.0f} seconds"
