"""Which of two related files is the earlier generation: copying loses information.

Processing can imitate each cue: sharpening adds detail, hiss bandwidth, and a frame a wider view.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from forensix.comparison.descriptors import THUMBNAIL_PIXELS, VideoDescriptor
from forensix.comparison.frames import FramePair, compute_detail_ratio
from forensix.comparison.geometry import Transform
from forensix.comparison.results import Difference, GenerationCue, Side
from forensix.media import AudioBlock, Frame, Media, Needs, SoundNeed, read_media
from forensix.signature import read_signature
from forensix.signature.rewriting import list_software_marks
from forensix.utils.arrays import Array, FloatArray

_MIN_CUE_COUNT = 2
_MIN_DETAIL_RATIO = 1.3
_MIN_BORDER_AREA = 0.08  # fraction of the frame
_MIN_BORDER_TEXTURE = 0.4  # relative to the shared region; bars and blurred fill have less
_MIN_BANDWIDTH_RATIO = 1.12
_BANDWIDTH_BLOCKS = 8  # about half a minute
_BANDWIDTH_FFT_SIZE = 1024
_BANDWIDTH_RANGE = 1e-4  # power relative to the median of the lowest 4 kHz
_REFERENCE_BAND_HZ = 4000


def select_earlier(cues: Sequence[GenerationCue]) -> Side | None:
    """Return the side that several cues favour and none opposes, if there is one."""
    sides = {cue.earlier for cue in cues}
    return sides.pop() if len(cues) >= _MIN_CUE_COUNT and len(sides) == 1 else None


def list_file_cues(a: Media, b: Media) -> Iterator[GenerationCue]:
    """Yield a cue if only one file carries the marks of general-purpose software."""
    marks_a, marks_b = (list_software_marks(read_signature(media)) for media in (a, b))
    if bool(marks_a) != bool(marks_b):
        text = "only {later} shows software processing: " + (marks_a or marks_b)[0]
        yield _create_cue("a" if marks_b else "b", text)


def list_edit_cues(differences: Sequence[Difference]) -> Iterator[GenerationCue]:
    """Yield a cue if one file is a single excerpt of the other."""
    kinds = {difference.kind for difference in differences}
    if kinds == {"removed"}:
        yield _create_cue("a", "{earlier} holds everything in {later}, and more")
    if kinds == {"inserted"}:
        yield _create_cue("b", "{earlier} holds everything in {later}, and more")


def list_video_cues(
    a: VideoDescriptor, b: VideoDescriptor, transform: Transform, pair: FramePair | None
) -> Iterator[GenerationCue]:
    """Yield cues from the amount of detail and from the field of view."""
    if pair and (ratio := compute_detail_ratio(pair, transform)):
        text = "{earlier} has more fine detail in the region that both show"
        yield from _compare_values(1, ratio, _MIN_DETAIL_RATIO, text)
    sides: list[tuple[Side, Side, Array, FloatArray]] = [
        ("a", "b", a.thumbnails, transform.region_a),
        ("b", "a", b.thumbnails, transform.region_b),
    ]
    for side, other, thumbnails, region in sides:
        if np.ptp(region, axis=0).prod() > 1 - _MIN_BORDER_AREA:
            continue
        if _has_textured_border(thumbnails, region):
            yield _create_cue(side, "{earlier} shows more of the scene")
        else:
            yield _create_cue(other, "{later} has a plain border around the shared region")


def list_audio_cues(a: Media, b: Media) -> Iterator[GenerationCue]:
    """Yield a cue from the bandwidth, which lossy encoders reduce."""
    text = "{earlier}'s audio reaches higher frequencies"
    bandwidths = _measure_bandwidth(a), _measure_bandwidth(b)
    if all(bandwidths):
        yield from _compare_values(*bandwidths, _MIN_BANDWIDTH_RATIO, text)


def _compare_values(
    value_a: float, value_b: float, min_ratio: float, text: str
) -> Iterator[GenerationCue]:
    if max(value_a, value_b) >= min_ratio * min(value_a, value_b):
        yield _create_cue("a" if value_a > value_b else "b", text)


def _create_cue(earlier: Side, text: str) -> GenerationCue:
    later = "B" if earlier == "a" else "A"
    return GenerationCue(earlier, text.format(earlier=earlier.upper(), later=later))


def _has_textured_border(thumbnails: Array, region: FloatArray) -> bool:
    """Return whether the frame outside `region` continues the scene."""
    images = thumbnails[:: len(thumbnails) // 20 + 1].astype(np.float32)
    gradients = np.hypot(*np.gradient(images, axis=(1, 2))).mean(axis=0)
    (left, top), (right, bottom) = (region * THUMBNAIL_PIXELS).round().astype(int)
    is_shared = np.zeros(gradients.shape, bool)
    is_shared[top:bottom, left:right] = True
    border, shared = np.median(gradients[~is_shared]), np.median(gradients[is_shared])
    return bool(border > _MIN_BORDER_TEXTURE * shared)


def _measure_bandwidth(media: Media) -> float:
    """Return the highest frequency, in Hz, at which the first audio has power; 0 if silent."""

    def read_blocks(decoded: Iterator[Frame | AudioBlock]) -> list[AudioBlock]:
        return [item for item in islice(decoded, _BANDWIDTH_BLOCKS) if isinstance(item, AudioBlock)]

    blocks = read_media(media, Needs(sound=SoundNeed()), read_blocks)
    samples = np.concatenate([b.samples[0] for b in blocks if b.rate == blocks[0].rate] or [[]])
    if len(samples) < _BANDWIDTH_FFT_SIZE:
        return 0
    frames = samples[len(samples) % _BANDWIDTH_FFT_SIZE :].reshape(-1, _BANDWIDTH_FFT_SIZE)
    power = np.mean(np.abs(np.fft.rfft(frames * np.blackman(_BANDWIDTH_FFT_SIZE))) ** 2, axis=0)
    frequencies = np.fft.rfftfreq(_BANDWIDTH_FFT_SIZE, 1 / blocks[0].rate)
    floor = _BANDWIDTH_RANGE * np.median(power[frequencies < _REFERENCE_BAND_HZ])
    return float(frequencies[power > floor].max(initial=0))
