"""App output and screen recordings among the files of Android's muxer."""

import struct
from collections.abc import Iterator, Sequence

import numpy as np

from forensix.media import Media
from forensix.media.boxes import Box
from forensix.signature import measurements
from forensix.signature.container import find_first_box, find_first_track
from forensix.signature.marks import CaptureMark
from forensix.signature.traits import Signature

_CAPTURE_RATE_KEY = "com.android.capture.fps"  # MediaRecorder writes it for a camera source
# Android's camcorder profiles below 720 lines. Messengers scale to sizes of their own.
_SMALL_SIZES = {(176, 144), (320, 240), (352, 288), (640, 480), (720, 480), (800, 480)}
_MAX_STANDARD_ASPECT_RATIO = 16 / 9 + 0.01  # displays, and "full screen" camera modes, are wider
_MAX_SENSOR_FRAME_RATE = 31  # frames per second; a display refreshes at 60 or more
_INTERVAL_TOLERANCE = 0.1
_MIN_STEADY_FRACTION = 0.95  # a screen recorder emits a frame only when the display changes
_CAMERA_SAMPLE_RATES_HZ = {8000, 16_000, 48_000}  # editors mix at 44.1 kHz
_MICROPHONE_CODECS = ("samr", "sawb")  # AMR: MediaRecorder's default, and no editor's output
_BIT_RATE_STEP = 50  # an encoder is given a round rate; a copied track states a measured one
_MATRIX_BYTES_FROM_END = 44  # in `tkhd`, the matrix is followed by the width and height


def uses_android_muxer(signature: Signature) -> bool:
    return "VideoHandle" in signature.container.get("video handler", ())


def read_android_marks(
    media: Media, signature: Signature, *, names_model: bool
) -> list[CaptureMark]:
    """List the marks of an app or a screen recorder. None of them is conclusive."""
    audio = measurements.find_sample_entry(media.boxes, "soun")
    texts = (
        []
        if audio.kind in _MICROPHONE_CODECS
        else [measurements.describe_low_bit_rate(media.boxes)]
    )
    marks = [CaptureMark("app", text) for text in texts if text]
    if names_model or _CAPTURE_RATE_KEY in signature.container.get("keys", ()):
        return marks
    is_rotated = _is_rotated(media.boxes)
    marks += _read_size_marks(media, is_rotated)
    return marks + [CaptureMark("app", text) for text in _describe_audio(audio, is_rotated)]


def _is_rotated(boxes: Sequence[Box]) -> bool:
    """A camera stores the sensor's orientation. Editors and screen recorders store upright."""
    track = find_first_track(boxes, "vide")
    header = find_first_box(track.children if track else (), "tkhd").payload
    if len(header) < _MATRIX_BYTES_FROM_END:
        return False
    (horizontal_scale,) = struct.unpack_from(">i", header, -_MATRIX_BYTES_FROM_END)
    return bool(horizontal_scale <= 0)


def _read_size_marks(media: Media, is_rotated: bool) -> Iterator[CaptureMark]:
    width, height = measurements.get_stored_size(media.boxes)
    short_side, long_side = sorted((width, height))
    if (width, height) in _SMALL_SIZES:
        return
    is_wide = long_side > short_side * _MAX_STANDARD_ASPECT_RATIO
    if short_side >= measurements.HD_LINES:
        if is_rotated or (width > height and (not is_wide or _has_sensor_timing(media))):
            return
        if is_wide:
            text = f"its stored size, {width}x{height}, is a display's"
            yield CaptureMark("screen_recording", text)
            return
    yield CaptureMark("app", f"its stored size, {width}x{height}, is not a usual recording size")


def _has_sensor_timing(media: Media) -> bool:
    intervals = measurements.compute_frame_intervals(media)
    if not intervals.size or 1 / (median := np.median(intervals)) > _MAX_SENSOR_FRAME_RATE:
        return False
    return bool(np.mean(abs(intervals / median - 1) < _INTERVAL_TOLERANCE) >= _MIN_STEADY_FRACTION)


def _describe_audio(entry: Box, is_rotated: bool) -> Iterator[str]:
    rate = measurements.get_integer_field(entry, "rate")
    if rate and rate not in _CAMERA_SAMPLE_RATES_HZ and not is_rotated:
        yield f"its audio is sampled at {rate} Hz, which is usual for editors"
    if (
        measurements.get_integer_field(find_first_box(entry.children, "esds"), "mean_rate")
        % _BIT_RATE_STEP
    ):
        yield "its audio track seems copied from another file"
