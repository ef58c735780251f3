"""A compact perceptual fingerprint, from a few key frames and the audio.

It is a set of 64-bit locality-sensitive hashes: of SIFT descriptors, and of the spectrogram around
onsets. Related files share hashes within a small Hamming distance. So do takes of one scene, so a
fingerprint only proposes candidates.
"""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from forensix.comparison.descriptors import AUDIO_RATE_HZ, SAMPLE_RATE_HZ, compute_band_power
from forensix.comparison.keypoints import Keypoints
from forensix.comparison.matching import Track
from forensix.errors import MediaError
from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, SoundNeed, read_media
from forensix.utils.arrays import Array, FloatArray

type Hashes = NDArray[np.uint64]

HASH_BITS = 64

_PREFIX = "1:"  # the format's version
_HASH_TYPE = np.dtype("<u8")
_MAX_KEY_FRAMES = 8
_MAX_VIDEO_HASHES, _MAX_AUDIO_HASHES = 640, 400
_MAX_AUDIO_SECONDS = 1200
_ONSET_SPACING_STEPS = 3  # an onset is the largest rise within this many steps of 40 ms
_PATCH_STEPS = np.arange(-6, 18)  # around an onset
_SLOPE_BANDS = 3
_RELATIVE_FLOOR = 1e-3  # of the mean band power
_MIN_ONSET_STRENGTH = 0.05  # mean rise of the log power


def compute_fingerprint(media: Media) -> str:
    """Return the fingerprint of `media` as text of at most 12 kB; empty for a still image."""
    if media.is_still:
        return ""
    keys = [n for n in media.packets.presentation_order.tolist() if media.packets.key[n]]
    indices = np.linspace(0, len(keys) - 1, min(len(keys), _MAX_KEY_FRAMES)).round().astype(int)
    frame_need = FrameNeed([keys[index] for index in indices]) if keys else None
    frames: list[Keypoints] = []
    blocks: list[AudioBlock] = []

    def read_streams(decoded: Iterator[Frame | AudioBlock]) -> None:
        for item in decoded:
            if isinstance(item, Frame):
                frames.append(Keypoints.from_frame(item))
            elif item.end <= _MAX_AUDIO_SECONDS:
                blocks.append(item)

    with suppress(MediaError):  # what was decoded before the damage still identifies the file
        read_media(media, Needs(frame_need, SoundNeed(SAMPLE_RATE_HZ)), read_streams)
    return encode_fingerprint(frames, compute_band_power(blocks))


def encode_fingerprint(frames: Sequence[Keypoints], band_power: FloatArray | None) -> str:
    parts = [_hash_frame(frame, _MAX_VIDEO_HASHES // len(frames)) for frame in frames]
    parts += [] if band_power is None else [_hash_audio(band_power)]
    hashes = np.unique(np.concatenate([np.empty(0, _HASH_TYPE), *parts]))
    return _PREFIX + b64encode(hashes.astype(_HASH_TYPE).tobytes()).decode()


def decode_fingerprint(fingerprint: str) -> Hashes:
    """Return the hashes; none if `fingerprint` is damaged or has another version."""
    with suppress(ValueError):
        if fingerprint.startswith(_PREFIX):
            return np.frombuffer(b64decode(fingerprint.removeprefix(_PREFIX)), _HASH_TYPE)
    return np.empty(0, _HASH_TYPE)


def _hash_frame(frame: Keypoints, count: int) -> Hashes:
    """Hash the `count` largest key points. A point and its mirror image share one hash."""
    largest = np.argsort(-frame.sizes, kind="stable")[:count]
    pair = [frame.compute_descriptors(is_mirrored=flag)[largest] for flag in (False, True)]
    # Remove the structure that all descriptors have: the mean of each cell and each orientation.
    cells = np.reshape(pair, (2, -1, 16, 8))
    cells = cells - cells.mean(axis=2, keepdims=True)
    hashes = _compute_hashes((cells - cells.mean(axis=3, keepdims=True)).reshape(2, -1, 128))
    return np.asarray(hashes.min(axis=0))


def _hash_audio(band_power: FloatArray) -> Hashes:
    """Hash the spectral slopes around the strongest onsets, less their mean over time."""
    floor = _RELATIVE_FLOOR * band_power.mean() + np.finfo(np.float32).tiny
    padded = np.pad(np.log(band_power + floor), [(1, 1), (0, 0)], "edge")
    log_power = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4
    slopes = Track(log_power[:, _SLOPE_BANDS:] - log_power[:, :-_SLOPE_BANDS], AUDIO_RATE_HZ)
    times = _find_onsets(log_power)[:, None] + _PATCH_STEPS / AUDIO_RATE_HZ
    patches = slopes.interpolate_values(times.ravel()).reshape(*times.shape, slopes.values.shape[1])
    patches -= patches.mean(axis=1, keepdims=True)
    return _compute_hashes(patches.reshape(len(times), patches.shape[1] * patches.shape[2]))


def _find_onsets(log_power: FloatArray) -> FloatArray:
    """Return the times, in seconds, of the largest rises, interpolated between steps."""
    padded = np.pad(log_power, [(1, 1), (0, 0)], "edge")
    rises = np.maximum(padded[2:] - padded[:-2], 0).mean(axis=1)
    radius = _ONSET_SPACING_STEPS
    windows = sliding_window_view(np.pad(rises, radius), 2 * radius + 1)
    steps = np.flatnonzero((windows.argmax(axis=1) == radius) & (rises > _MIN_ONSET_STRENGTH))
    steps = steps[np.argsort(-rises[steps], kind="stable")[:_MAX_AUDIO_HASHES]]
    before, peak, after = windows[steps, radius - 1 : radius + 2].T
    vertices = steps + (before - after) / (before - 2 * peak + after) / 2
    return np.asarray((vertices + 0.5) / AUDIO_RATE_HZ)


def _compute_hashes(vectors: Array) -> Hashes:
    """Return the signs of 64 fixed random projections of the last axis (Charikar, 2002)."""
    size = vectors.shape[-1]
    # Fingerprints are stored, so the projections must not depend on NumPy's random generator.
    noise = np.frombuffer(hashlib.shake_128(b"forensix").digest(size * HASH_BITS), np.int8)
    signs = vectors @ (noise.reshape(size, HASH_BITS) + np.float32(0.5)) > 0
    return np.packbits(signs, axis=-1).view(_HASH_TYPE)[..., 0]
