"""The paper's inputs: random patches of evenly spaced frames, and of the audio."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.context import Context
from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, Packets, SoundNeed
from forensix.utils.arrays import Array
from forensix_camera_model.features import sampling
from forensix_camera_model.features.sampling import AUDIO, VIDEO, ContentFeatures
from forensix_camera_model.kernels import PATCH_SIZE
from forensix_camera_model.kernels.reference import build_colour_matrix
from forensix_camera_model.methods import MEL_FRAME_COUNT, MelOptions, get_method
from forensix_camera_model.settings import CameraSettings

_EARLY_STOP_FRAME_DIVISOR = 5  # early stopping uses few patches, so fewer frames are decoded
_MIN_KEY_FRAME_COUNT = 5  # with this many, early stopping decodes no other frames
_ATTEMPTS_PER_PATCH = 3


def get_needs(media: Media, context: Context[CameraSettings]) -> Needs:
    options = get_method(context).cnn
    frames = _select_frames(media.packets, context) if options.uses_video else None
    return Needs(
        FrameNeed(frames) if frames else None,
        SoundNeed(options.mel.sample_rate, tracks="main") if options.mel else None,
    )


def extract_features(
    media: Media, decoded: Iterator[Frame | AudioBlock], context: Context[CameraSettings]
) -> ContentFeatures:
    """Extract RGB patches of shape (n, 3, 256, 256) and audio segments of shape (n, samples)."""
    options = get_method(context).cnn
    count, kernel = context.settings.patches_per_frame, context.kernel("rgb_patches")
    sample_frame = partial(_sample_frame, count=count, kernel=kernel)
    patches, segments = sampling.sample_streams(decoded, sample_frame, context.seed)
    rows: dict[str, Array] = {VIDEO: np.array(patches, np.uint8)} if options.uses_video else {}
    if options.mel:
        rows[AUDIO] = np.array(segments, np.float32)
    return sampling.build_content_features(media, rows)


def get_patch(modality: str, rows: Array, index: int, mel: MelOptions | None) -> Array:
    """Return patch `index`. Waveforms and spectrograms are cropped at a seeded offset."""
    row = rows[index % len(rows)]
    if modality == VIDEO:
        return np.asarray(row)
    assert mel
    length = mel.patch_length if row.ndim == 1 else MEL_FRAME_COUNT
    start = np.random.default_rng(index).integers(len(row) - length + 1)
    return np.asarray(row[start : start + length])


def compute_log_mel(segment: Array, mel: MelOptions, filters: Array) -> Array:
    """Return shape (frames, bands), as `networks.LogMel` does. `filters` is (FFT bins, bands)."""
    start = (mel.fft_length - mel.window_length) // 2  # the window is centred in the FFT's frame
    frames = sliding_window_view(segment, mel.fft_length)[:: mel.hop_length]
    window = np.hanning(mel.window_length + 1)[:-1].astype(np.float32)
    windowed = frames[:, start : start + len(window)] * window
    # NumPy's float32 FFT is several times faster with this norm than with its default.
    magnitudes = mel.fft_length * np.abs(np.fft.rfft(windowed, mel.fft_length, norm="forward"))
    return np.asarray(np.log(magnitudes @ filters + mel.floor))


def select_cheapest_frames(packets: Packets, count: int) -> list[int]:
    """Return, from each of `count` equal segments, the frame nearest after a key frame."""
    displayed, depth = packets.presentation_order, packets.depth
    segments = np.array_split(displayed, min(count, len(displayed))) if len(displayed) else []
    return [int(segment[depth[segment].argmin()]) for segment in segments]


def _select_frames(packets: Packets, context: Context[CameraSettings]) -> list[int]:
    count = context.settings.frames
    if context.model and context.settings.stop_early:
        count = math.ceil(count / _EARLY_STOP_FRAME_DIVISOR)
        if len(key_frames := sampling.select_key_frames(packets, count)) >= _MIN_KEY_FRAME_COUNT:
            return key_frames
    return select_cheapest_frames(packets, count)


def _sample_frame(
    frame: Frame, random: np.random.Generator, count: int, kernel: Callable[..., Array]
) -> list[Array]:
    sizes = (PATCH_SIZE, PATCH_SIZE // 2, PATCH_SIZE // 2)
    planes = list(map(_pad_plane, frame.yuv(), sizes, strict=True))
    luma, max_corner = planes[0], (np.array(planes[0].shape) - PATCH_SIZE) // 2
    usable = (
        (y, x)
        for y, x in 2 * random.integers(max_corner + 1, size=(_ATTEMPTS_PER_PATCH * count, 2))
        if sampling.is_informative(luma[y : y + PATCH_SIZE : 2, x : x + PATCH_SIZE : 2])
    )
    corners = np.array(list(islice(usable, count)))
    if not len(corners):
        return []
    return list(kernel(*planes, corners, build_colour_matrix(frame.picture)))


def _pad_plane(plane: Array, min_size: int) -> Array:
    """Mirror a plane that is smaller than `min_size` pixels in either dimension."""
    padding = [(0, max(min_size - length, 0)) for length in plane.shape]
    return np.pad(plane, padding, "symmetric") if np.any(padding) else plane
